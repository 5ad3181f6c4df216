/* Tells the libraries of the MPI and of the system from the application's. */
#include "debugger_shim/process/process_private.h"

#include <fnmatch.h>
#include <stdlib.h>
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

bool module_starts_plain_threads(const struct module *module)
{
    static const char *const patterns[] = {"libc[.-]*", "libpthread*", "lib?san.so*", NULL};
    return matches_any(patterns, basename(module->path));
}

static bool links(const struct elf_file *user, const struct elf_file *library)
{
    uint64_t offset = elf_file_dynamic(library, DT_SONAME);
    const char *name = offset ? elf_file_dynamic_string(library, offset) : NULL;
    for (int next = 0; name && elf_file_next_dynamic(user, DT_NEEDED, &next, &offset);) {
        const char *needed = elf_file_dynamic_string(user, offset);
        if (needed && !strcmp(needed, name))
            return true;
    }
    return false;
}

static bool serves_mpi(const struct process *process, const struct module *module, bool *visited)
{
    if (module->kind == MODULE_MPI || module->kind == MODULE_TRANSPORT)
        return true;
    visited[module - process->modules.items] = true;
    for (size_t i = 0; module->file && i < process->modules.count; i++) {
        const struct module *user = &process->modules.items[i];
        if (!visited[i] && user->file && links(user->file, module->file) &&
            serves_mpi(process, user, visited))
            return true;
    }
    return false;
}

bool module_serves_mpi(const struct process *process, const struct module *module)
{
    bool *visited = xcalloc(process->modules.count, sizeof *visited);
    bool serves = serves_mpi(process, module, visited);
    free(visited);
    return serves;
}
