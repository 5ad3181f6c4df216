/* Adds to a record what its threads do outside MPI, and the signs that one has failed. */
#ifndef MPIQ_SNAPSHOT_ACTIVITY_H
#define MPIQ_SNAPSHOT_ACTIVITY_H

#include "snapshot/arguments.h"

/* Follows record_add_threads, for the same stacks. The process may be running again. */
void record_add_activity(struct rank_record *record, struct process *process,
                         const struct stacks *stacks, struct call_sites *sites, int world_rank);

#endif
