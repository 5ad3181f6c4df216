/* For a process that starts a job and must leave nothing of it behind. */
#ifndef MPIQ_SUPPORT_CHILDREN_H
#define MPIQ_SUPPORT_CHILDREN_H

/* Call it before starting the job: descendants whose parent ends then become this process's
 * children. Children that it has already, such as a shell's `>(tee log)`, are never ended. */
void children_adopt_orphans(void);

/* Ends and reaps every descendant: each child gets SIGTERM, and after `grace` seconds SIGKILL. */
void children_end_all(double grace);

/* A status from waitpid as a shell gives it: the exit code, or 128 plus the signal. */
int children_shell_status(int wait_status);

#endif
