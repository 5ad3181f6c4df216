/* Finds the polling loop of a thread that was caught between two polls. A loop that sleeps spends
 * a thousandth of its time in MPI_Test, so no sample finds it there, but its machine code shows it.
 */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_POLLING_LOOPS_H
#define MPIQ_DEBUGGER_SHIM_STACKS_POLLING_LOOPS_H

#include "debugger_shim/stacks/mpi_names.h"
#include "debugger_shim/stacks/stacks.h"

/* A call of MPI_Test, MPI_Iprobe or their like. */
struct poll_site {
    struct mpi_function function;
    const struct module *module;
    uint64_t return_address;
    uint64_t return_to_loop; /* differs from that if the loop polls through another function */
};

struct polling_loop {
    struct poll_site poll;
    /* The frame of the function that has the poll, if there is one now, or else of the loop's. */
    const struct frame *frame;
    bool frame_has_poll;
};

struct polling_hints {
    bool is_asleep;    /* the thread's present call is a sleep */
    bool has_requests; /* so of a loop's several polls a test is meant, and otherwise a probe */
};

/* Whether the innermost loop around a thread outside MPI has a way round that polls, and otherwise
 * calls only what sleeps, yields, takes a lock or reads a clock. The program's own functions are
 * followed, within bounds. */
bool find_polling_loop(struct process *process, const struct stack *stack,
                       struct polling_hints hints, struct polling_loop *loop);

#endif
