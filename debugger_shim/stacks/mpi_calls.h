/* Which MPI call a stack shows its thread to be in. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_MPI_CALLS_H
#define MPIQ_DEBUGGER_SHIM_STACKS_MPI_CALLS_H

#include "debugger_shim/stacks/callees.h"
#include "debugger_shim/stacks/mpi_names.h"

enum thread_position {
    OUTSIDE_MPI,
    INSIDE_MPI,
    IN_CALLBACK, /* the program's own code, which MPI or a signal called during an MPI call */
};

/* The innermost call that the program made. */
struct mpi_call {
    enum thread_position position;
    struct mpi_function function; /* may be unknown */
    size_t caller;                /* a frame's index; their count if unwinding stopped in MPI */
    struct tail_chain hidden;     /* the functions between that frame and MPI, which left none */
    bool line_is_ambiguous;       /* several such ways lead to MPI */
};

struct mpi_call find_mpi_call(struct process *process, const struct stack *stack);

/* Whether the MPI's frame `caller`, which is not the innermost, has passed control to the program.
 */
bool leaves_mpi(struct process *process, const struct stack *stack, size_t caller);

#endif
