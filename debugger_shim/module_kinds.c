/* Tells libraries apart by their names. */
#include "debugger_shim/modules.h"

#include <fnmatch.h>
#include <string.h>

static const char *const mpi_patterns[] = {
    "libmpi.so*",        "libmpi_mpifh*", "libmpi_usempi*",   "libmpi_cxx*",
    "libmpi_abi*",       "libmpi_cray*",  "libmpi_gnu*",      "libmpi_intel*",
    "libmpi_nvidia*",    "libmpi_ibm*",   "libmpi_gtl*",      "libmpich*",
    "libmpifort*",       "libmpicxx*",    "libmpiq_record_*", "libmpiq_sample*",
    "libmpiq_registry*", "libopen-pal*",  "libopen-rte*",     "libopen-orte*",
    "libompi*",          "libmca_*",      "mca_*.so",         NULL,
};

static const char *const transport_patterns[] = {
    "libuc[cmpst].so*", "libuc[cmst]_*", "libfabric*",     "lib*-fi.so*", "libpmi*",
    "libprrte*",        "libpsm*",       "libinfinipath*", "libibverbs*", "librdmacm*",
    "libmlx[45]*",      "libefa*",       "libcxi*",        "libxpmem*",   "libhcoll*",
    "libsharp*",        "libportals*",   "libugni*",       NULL,
};

static const char *const system_patterns[] = {
    "libc.so*",    "libc-2.*",        "ld-*.so*",     "ld64.so*",     "ld.so*",     "[[]vdso]",
    "libpthread*", "libm.so*",        "libm-2.*",     "libdl[.-]*",   "librt[.-]*", "libstdc++*",
    "libc++*",     "libgcc_s*",       "libgomp*",     "libgfortran*", "libomp.so*", "libiomp*",
    "libatomic*",  "lib[atl]san.so*", "libubsan.so*", "libquadmath*", NULL,
};

static bool matches_any(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

enum module_kind module_kind_of(const char *path)
{
    const char *name = basename(path);
    if (matches_any(mpi_patterns, name))
        return MODULE_MPI;
    if (matches_any(transport_patterns, name))
        return MODULE_TRANSPORT;
    return matches_any(system_patterns, name) ? MODULE_SYSTEM : MODULE_APPLICATION;
}
