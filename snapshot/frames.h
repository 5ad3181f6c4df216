/* A thread's frames in the record: their names and lines, and which of them are the user's own. */
#ifndef MPIQ_SNAPSHOT_FRAMES_H
#define MPIQ_SNAPSHOT_FRAMES_H

#include "debugger_shim/stacks/mpi_calls.h"
#include "snapshot/record.h"

/* Gives the index of the frame that made the MPI call, or SIZE_MAX if the stack lacks it. */
size_t thread_add_frames(struct rank_record *record, struct thread_record *thread,
                         struct process *process, const struct stack *stack,
                         const struct mpi_call *call);

#endif
