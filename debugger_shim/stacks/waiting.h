/* Whether a thread that is inside an MPI call waits there, or works. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_WAITING_H
#define MPIQ_DEBUGGER_SHIM_STACKS_WAITING_H

#include "debugger_shim/stacks/mpi_calls.h"

enum mpi_activity {
    MPI_ACTIVITY_UNKNOWN, /* such as on its way into or out of the call */
    MPI_ACTIVITY_WAITING, /* in the MPI's progress function, or in a loop that polls or pauses */
    MPI_ACTIVITY_COPYING,
};

/* The call's position must be INSIDE_MPI. A thread that progress has led into the handling of a
 * message may still count as waiting here; the profiles tell that from its frames' names. */
enum mpi_activity find_mpi_activity(struct process *process, const struct stack *stack,
                                    const struct mpi_call *call);

#endif
