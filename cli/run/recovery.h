/* Keeps the watcher alive when reading a rank crashes or takes too long.
 *
 * Other commands leave that risk to a worker, but Yama would not let a child of the watcher read
 * the ranks. So the watcher executes itself anew. That frees whatever it held, lets a stopped rank
 * go on, and keeps its place above the job. It then leaves that rank alone for a while. */
#ifndef MPIQ_CLI_RUN_RECOVERY_H
#define MPIQ_CLI_RUN_RECOVERY_H

#include "cli/run/run.h"

/* The state of the watcher, if this process is one that has executed itself anew; or NULL. */
struct watch_state *recovery_inherited_state(void);

/* Tells the user what has ended the watcher's previous life, if it had one, and prepares for the
 * next failure. Gives the guard for all reads; or NULL if the watcher crashes wherever it looks. */
const struct rank_guard *recovery_begin(const struct run_options *options,
                                        struct watch_state *state);

#endif
