/* Which threads wait for other threads of their process. docs/proof.md has the evidence that each
 * kind of wait needs before it may count in a proof. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_SIBLING_WAITS_H
#define MPIQ_DEBUGGER_SHIM_STACKS_SIBLING_WAITS_H

#include "debugger_shim/stacks/stacks.h"

/* Fills the stack's `system_call` and `futex_words`. The process must be stopped. */
void capture_wait(struct process *process, const struct thread *thread, struct stack *stack);

/* Whether the thread is in a wait on a futex that has no time limit. */
bool is_in_untimed_futex_wait(const struct stack *stack);

enum sibling_wait_kind { WAITS_FOR_NO_SIBLING, WAITS_FOR_MUTEX, WAITS_IN_JOIN, WAITS_IN_OPENMP };

struct sibling_wait {
    enum sibling_wait_kind kind;
    const struct stack *other; /* the mutex's holder, or the thread that is joined; may be NULL */
    bool is_proved; /* only a thread that runs the program's code, or a signal's handler, ends it */
};

struct sibling_wait find_sibling_wait(struct process *process, const struct stacks *stacks,
                                      const struct stack *stack);

/* Whether the thread runs only the code in which an OpenMP runtime waits for work, or at a barrier.
 * Such a thread may spin for a long time before it sleeps. */
bool is_in_openmp_wait(const struct stack *stack);

/* Whether the thread is in a function of the C library whose name has this part. */
bool is_in_c_function(const struct stack *stack, const char *part);

/* Whether the process has a handler for a timer's signal. False for a core, which does not tell. */
bool catches_timer_signals(const struct process *process);

/* Whether a signal that nobody means as an order to stop may run a handler of the program's. */
bool may_handle_signals(const struct process *process);

#endif
