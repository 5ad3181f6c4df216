/* Signs that a thread has failed: it runs the handler of a fatal signal, or the destructors that a
 * C++ exception passes on its way. They are for people, and no proof uses them. So the process may
 * be running again when they are read. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_FAILURES_H
#define MPIQ_DEBUGGER_SHIM_STACKS_FAILURES_H

#include "debugger_shim/stacks/stacks.h"

struct crash {
    const char *signal;        /* "SIGSEGV" */
    const struct frame *frame; /* that the signal interrupted */
};

/* Of several signals, one inside the other's handler, it gives the first. */
bool find_crash(struct process *process, const struct stack *stack, struct crash *crash);

/* Each text is empty if it is unknown. */
struct exception {
    char type[200];    /* "std::runtime_error" */
    char message[200]; /* what() of the standard library's own types */
};

/* Finds an exception that has been thrown, and not yet caught. */
bool find_exception_in_flight(struct process *process, const struct stack *stack,
                              struct exception *exception);

#endif
