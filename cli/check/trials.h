/* Runs each trial of a plugin in a process of its own, so that a crash ends only that trial. */
#ifndef MPIQ_CLI_CHECK_TRIALS_H
#define MPIQ_CLI_CHECK_TRIALS_H

#include "cli/check/conduct.h"

/* Fills `conduct`. Each pass may take `timeout` seconds, or any time if that is 0. */
bool run_trials(const char *path, const struct debuggee *debuggee, int world_size, double timeout,
                struct error *error);

#endif
