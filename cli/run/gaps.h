/* Tells the user when a hang may go unnoticed: once for each reason, however long the job runs. */
#ifndef MPIQ_CLI_RUN_GAPS_H
#define MPIQ_CLI_RUN_GAPS_H

#include "cli/run/run.h"

enum watch_gap {
    GAP_NO_PROGRESS = 1 << 0,
    GAP_PARTIAL_PROGRESS = 1 << 1,
    GAP_OTHER_HOSTS = 1 << 2,
    GAP_FAILED_ROUND = 1 << 3,
    GAP_SLOW_RANK = 1 << 4,
    GAP_CRASH = 1 << 5,
};

void tell_of_gap(struct watch_state *state, enum watch_gap gap, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For a rank whose progress cannot be read, and for one whose counter misses some messages. */
void tell_of_missing_progress(struct watch_state *state, int rank, const char *reason);
void tell_of_partial_progress(const struct run_options *options, struct watch_state *state,
                              int rank);

#endif
