#include "support/children.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

void children_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Gives the number of children that it found. */
static int kill_or_reap_children(void)
{
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list)
        return 0;
    char *word = NULL;
    size_t room = 0;
    int found = 0;
    while (getdelim(&word, &room, ' ', list) > 0) {
        /* waitpid also proves that the number is that of a child, whoever mounted /proc. */
        pid_t pid = atoi(word);
        pid_t reaped = pid > 0 ? waitpid(pid, NULL, WNOHANG) : -1;
        found += reaped > 0 || (reaped == 0 && kill(pid, SIGKILL) == 0);
    }
    free(word);
    fclose(list);
    return found;
}

void children_kill_all(void)
{
    /* A child that a debugger holds, or that is in uninterruptible sleep, may never be reaped. */
    enum { ROUNDS = 1000, PAUSE_NANOSECONDS = 5 * 1000 * 1000 };
    for (int round = 0; round < ROUNDS && kill_or_reap_children() > 0; round++)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}

int children_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
