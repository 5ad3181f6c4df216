/* The names that MPIs have in common, by the standard or by custom. */
#include "profiles/runtimes.h"

/* The ABI of MPI 5.0, which a runtime offers in a library of its own. */
static const struct abi abi = {
    .libraries = NAMES("libmpi_abi*"),
    .any_source = -1,
    .any_tag = -2,
    .proc_null = -3,
    .root = -4,
    .handle_size = 8,
    .world = {.value = 0x101, .fortran = 0x101},
    .null_request = {.value = 0x180, .fortran = 0x180},
};

const struct profile standard_profile = {
    .kind = MODULE_MPI,
    .abi = &abi,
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

    .recorder = RECORDER_STANDARD,
    .linked_libraries = NAMES("libmpi_abi.so*"),
};
