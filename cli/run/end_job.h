/* Ends one job among those that a command runs, and leaves the command alone. */
#ifndef MPIQ_CLI_RUN_END_JOB_H
#define MPIQ_CLI_RUN_END_JOB_H

#include <sys/types.h>

/* For a launcher to end its ranks on other hosts, and to remove its files. */
enum { GRACE_SECONDS = 3 };

/* Sends SIGTERM to `launcher`, then to whatever it leaves behind, and SIGKILL when the grace is
 * over. Returns once all have ended, or will not. It signals nothing that is not below `command`.
 */
void end_job(pid_t command, pid_t launcher);

#endif
