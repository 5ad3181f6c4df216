/* The MPI calls that a thread's machine code has before and after its present call. They tell a
 * call that a rank has left out from one that it has made, or has yet to make. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_CALLS_AROUND_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_CALLS_AROUND_H

#include "debugger_shim/arguments/constant_envelope.h"
#include "debugger_shim/stacks/mpi_calls.h"

struct nearby_call {
    struct mpi_function function;
    const char *location; /* of the call, or of the one that leads to it; NULL if unknown */
    bool soon;     /* a later one within the present turn of every loop that the thread is in */
    uint64_t site; /* its address if it is a transfer or a collective, or else 0 */
    struct constant_envelope envelope;
};

typedef VECTOR_OF(struct nearby_call) nearby_call_vector;

/* In each list a function stands once, with its nearest call. The nearest transfers and collectives
 * each stand by themselves. */
struct calls_around {
    /* Some of the calls that lie on every way to the present one, so that the thread has made them.
     */
    nearby_call_vector earlier;
    /* Those that can be reached from it. Conditions are not evaluated, so they may never be made.
     */
    nearby_call_vector later;
    bool is_partial; /* some later code was not followed, such as a call through a pointer */
    bool in_loop;
};

/* Locations in the result last as long as the process's files. */
struct calls_around find_calls_around(struct process *process, struct call_sites *sites,
                                      const struct stack *stack, const struct mpi_call *call);
void calls_around_deinit(struct calls_around *calls);

#endif
