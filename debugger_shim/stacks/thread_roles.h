/* Which threads cannot make an MPI call. The answer is false when in doubt. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_THREAD_ROLES_H
#define MPIQ_DEBUGGER_SHIM_STACKS_THREAD_ROLES_H

#include "debugger_shim/stacks/stacks.h"

/* Whether the MPI started it for its own code, or it is an idle worker of a library that never
 * calls MPI. */
bool is_runtime_thread(struct process *process, const struct stack *stack);

#endif
