/* The C library, the languages' runtimes and the sanitizers. */
#include "profiles/runtimes.h"

const struct profile system_profile = {
    .kind = MODULE_SYSTEM,
    .libraries =
        NAMES("libc.so*", "libc-2.*", "ld-*.so*", "ld64.so*", "ld.so*", "[[]vdso]", "libpthread*",
              "libm.so*", "libm-2.*", "libdl[.-]*", "librt[.-]*", "libstdc++*", "libc++*",
              "libgcc_s*", "libgomp*", "libgfortran*", "libomp.so*", "libiomp*", "libatomic*",
              "lib[atl]san.so*", "libubsan.so*", "libquadmath*"),
    .c_library_prefixes = NAMES("libc.", "libc-", "libpthread", "ld-"),
    .plain_thread_starters = NAMES("libc[.-]*", "libpthread*", "lib?san.so*"),
    /* NumPy starts these in most Python programs, where mpi4py asks for MPI_THREAD_MULTIPLE. */
    .worker_thread_libraries = NAMES("lib*openblas*"),
};
