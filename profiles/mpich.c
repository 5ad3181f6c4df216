/* MPICH and its relatives: MVAPICH, Intel MPI and Cray MPICH. */
#include "profiles/runtimes.h"

const struct profile mpich_profile = {
    .kind = MODULE_MPI,
    .libraries = NAMES("libmpich*", "libmpifort*", "libmpicxx*", "libmpi_cray*", "libmpi_gnu*",
                       "libmpi_intel*", "libmpi_nvidia*", "libmpi_gtl*"),
    .rank_library_prefixes = NAMES("libmpich", "libmvapich"),
    .entry_prefixes = NAMES("pmpir_"),
    .inner_entry_prefixes = NAMES("MPII_", "internal_"),
    .internal_prefixes = NAMES("MPID", "MPIR_", "MPII_", "MPIC_"),

    .daemon_processes = NAMES("hydra_pmi_proxy"),

    .recorder = RECORDER_MPICH,
    /* The family's ABI has a number of its own. Debian adds the family's name to other libraries.
     */
    .linked_libraries = NAMES("libmpi*.so.12", "lib*-mpich*.so*"),
    .launchers = NAMES("mpi*.hydra", "mpi*.mpich", "mpirun_rsh"),
};
