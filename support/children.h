/* For a process that starts a job and must leave nothing of it behind. */
#ifndef MPIQ_SUPPORT_CHILDREN_H
#define MPIQ_SUPPORT_CHILDREN_H

/* From now on, descendants whose parent ends become this process's children. */
void children_adopt_orphans(void);

/* Kills and reaps every child, and so, after children_adopt_orphans, every descendant. */
void children_kill_all(void);

/* A status from waitpid as a shell gives it: the exit code, or 128 plus the signal. */
int children_shell_status(int wait_status);

#endif
