/* `mpiq run` is these processes, each the parent of the next:
 *
 *   supervisor   passes signals on, ends the job, and gives the exit status
 *   watcher      reads the ranks and prints the diagnosis; whatever becomes of it, the job goes on
 *   keeper       ends when the launcher does, which hands the launcher's status to the supervisor
 *   launcher     the user's command, in the supervisor's process group
 *
 * The watcher is above the ranks because Yama lets a process read only its descendants. */
#ifndef MPIQ_CLI_RUN_RUN_H
#define MPIQ_CLI_RUN_RUN_H

#include "cli/command.h"
#include "cli/run/preload.h"
#include "cli/run/watch_state.h"

enum { STATUS_STALLED = 124, STATUS_RUN_FAILED = 125 };

struct run_options {
    const struct invocation *invocation;
    const char *snapshot;  /* or NULL */
    const char *hosts;     /* or NULL */
    double stall_timeout;  /* 0 for none */
    double rank_timeout;   /* 0 unless the user has set one */
    double probable_after; /* how long a probable deadlock must last */
    bool ends_on_probable;
    int deadlock_status;
    bool keep;
    bool fails_fast; /* a hung job ends the whole command */
};

/* Runs the command and gives mpiq's exit status, unless it ends by the command's own signal. */
int supervise(const struct run_options *options, const struct launch *launch);

/* Returns once it has reported a hang that ends the whole command, with STATUS_DEADLOCK or
 * STATUS_STALLED. A hung job that the command has started it ends itself, and watches on. */
int watch(const struct run_options *options, struct watch_state *state);

#endif
