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

enum progress_scope {
    PROGRESS_FULL,    /* the counter of the rank's record, for which all its queues are read */
    PROGRESS_SUMMARY, /* the recorder's own count where there is one, which costs next to nothing */
};

/* The same for a process that plugin_start_handles has set up. */
bool progress_read_again(struct progress *progress, mqs_process *process, enum progress_scope scope,
                         struct error *error);

#endif
