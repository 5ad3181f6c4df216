/* What a communicator is, for the reports of one that has no name. */
#ifndef MPIQ_SNAPSHOT_COMM_DESCRIPTION_H
#define MPIQ_SNAPSHOT_COMM_DESCRIPTION_H

#include "snapshot/record.h"

struct comm_description {
    char text[160];
};

/* "same ranks as MPI_COMM_WORLD", "Cartesian 4 x 4, made at grid.c:12", "ranks 0-3"; "" if nothing
 * is known. `job_size` is 0 if unknown. */
struct comm_description comm_describe(const struct comm_record *comm, int64_t job_size);

#endif
