/* Reads a rank's progress counter, without stopping the rank or building a record. */
#ifndef MPIQ_COLLECT_PROGRESS_H
#define MPIQ_COLLECT_PROGRESS_H

#include "debugger_shim/plugin/plugin.h"

struct progress {
    bool has_counter;
    uint64_t counter;
    bool is_partial; /* the counter may be the same twice although messages have moved */
    enum mpidbg_phase_t phase;
    bool sees_calls;   /* it has the recorder, whose count is never partial */
    bool misses_sends; /* the rank may send, and go on to wait, with no change in the counter */
    bool is_in_poll;
    bool may_wait; /* it is in a blocking call, has finalized, or does not show its calls */
};

/* Fails if a rank between MPI_Init and the end of MPI_Finalize has no counter. */
bool progress_read(struct progress *progress, const struct plugin *plugin,
                   const struct debuggee *debuggee, struct error *error);

#endif
