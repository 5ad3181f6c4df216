/* Ends one job among those that a command runs, and leaves the command alone. */
#ifndef MPIQ_CLI_RUN_END_JOB_H
#define MPIQ_CLI_RUN_END_JOB_H

#include "collect/local_jobs.h"

/* For a launcher to end its ranks on other hosts, and to remove its files. */
enum { GRACE_SECONDS = 3 };

/* Kills the job's ranks on this host, so that its launcher reports a failure and cleans up. One
 * that does not end then gets SIGTERM, as does whatever it leaves behind, and SIGKILL when the
 * grace is over. Returns once all have ended, or will not. It signals nothing that is not below
 * `command`. `job` is NULL if no rank is on this host. */
void end_job(pid_t command, pid_t launcher, const struct local_job *job);

#endif
