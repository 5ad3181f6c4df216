/* The names that MPIs have in common, by the standard or by custom. */
#include "profiles/runtimes.h"

const struct profile standard_profile = {
    .kind = MODULE_MPI,
    .libraries = NAMES("libmpi.so*", "libmpi_abi*"),
    /* The C library, the Fortran bindings in their three forms, and the C++ bindings. */
    .marking_symbols = NAMES("PMPI_Init", "pmpi_init_", "pmpi_init_f08_", "pmpi_sizeof_real32_r1_",
                             "_ZN3MPI10COMM_WORLDE"),
    .rank_library_prefixes = NAMES("libmpi.", "libmpi_", "libmpi-"),
    .python_bindings = NAMES("/mpi4py/"),
    .mpi_symbols = NAMES("MPIR_dll_name", "MPI_Init", "PMPI_Init"),
    .entry_prefixes = NAMES("mpi_", "pmpi_"),
    .launcher_processes = NAMES("mpirun", "mpiexec"),
    .daemon_processes = NAMES("slurmstepd"),
};
