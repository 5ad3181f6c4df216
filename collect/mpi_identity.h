/* Asks a process's MPI for its rank and size, where its launcher's variables do not settle them.
 * The process is not stopped. */
#ifndef MPIQ_COLLECT_MPI_IDENTITY_H
#define MPIQ_COLLECT_MPI_IDENTITY_H

#include "collect/collect.h"
#include "collect/host_processes.h"
#include "support/hash_table.h"

struct mpi_identity {
    int rank;
    int size; /* 0 if the MPI does not tell, as before MPI_Init */
};

struct process_key {
    unsigned long long pid, started;
};

/* Set the first two members and zero the rest. Of the request, `guard` and `find_own_plugin` count.
 */
struct mpi_identities {
    const struct job_choice *choice;
    struct collect_request request;
    HASH_TABLE_OF(struct process_key, struct mpi_identity) known;
};

/* Asks those of the processes that have not answered before. */
void mpi_identities_ask(struct mpi_identities *identities, struct host_process *const *processes,
                        size_t count);
struct mpi_identity mpi_identity_of(const struct mpi_identities *identities,
                                    const struct host_process *process);
void mpi_identities_deinit(struct mpi_identities *identities);

#endif
