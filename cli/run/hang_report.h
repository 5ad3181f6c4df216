/* What `mpiq run` prints and saves of a hung job. */
#ifndef MPIQ_CLI_RUN_HANG_REPORT_H
#define MPIQ_CLI_RUN_HANG_REPORT_H

#include "cli/round.h"
#include "cli/run/run.h"

/* Prints the round's diagnosis, or its failure, and saves its records if the user wants them. */
void report_hang(const struct run_options *options, const struct watch_state *state,
                 const struct round *round);

/* Words the state's `verdict` for a proved or probable deadlock. */
void summarize_deadlock(struct watch_state *state, const struct diagnosis *diagnosis);

#endif
