/* The names that MPIs have in common, by the standard or by custom. */
#include "profiles/runtimes.h"

const struct profile standard_profile = {
    .kind = MODULE_MPI,
    .libraries = NAMES("libmpi.so*", "libmpi_abi*"),
    .rank_library_prefixes = NAMES("libmpi.", "libmpi_", "libmpi-"),
    .python_bindings = NAMES("/mpi4py/"),
    .mpi_symbols = NAMES("MPIR_dll_name", "MPI_Init", "PMPI_Init"),
    .entry_prefixes = NAMES("mpi_", "pmpi_"),
    .launcher_processes = NAMES("mpirun", "mpiexec"),
    .daemon_processes = NAMES("slurmstepd"),
};
