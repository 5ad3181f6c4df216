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
    .worker_library_symbols = NAMES("openblas_get_config", "openblas_get_config64_",
                                    "scipy_openblas_get_config", "scipy_openblas_get_config64_"),

    .yielding_functions = NAMES("sched_yield", "pthread_yield", "poll", "epoll_wait"),
    .sleeping_functions = NAMES("sleep", "usleep", "nanosleep", "clock_nanosleep", "pause"),
    .polling_functions =
        NAMES("clock_gettime", "gettimeofday", "tls_get_addr", "pthread_self", "pthread_mutex_lock",
              "pthread_mutex_trylock", "pthread_mutex_unlock", "pthread_spin_lock",
              "pthread_spin_unlock", "errno_location", "time", "omp_get_wtime", "omp_get_wtime_",
              "gfortran_system_clock_4", "gfortran_system_clock_8",
              "ZNSt6chrono3_V212steady_clock3nowEv", "ZNSt6chrono3_V212system_clock3nowEv"),
    .copying_functions = NAMES("memcpy", "memmove", "memcpy_chk", "memmove_chk", "process_vm_readv",
                               "process_vm_writev"),
};
