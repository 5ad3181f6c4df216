#include "support/children.h"

#include "support/memory.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef VECTOR_OF(pid_t) pid_vector;

static pid_vector inherited;

static bool contains(const pid_vector *pids, pid_t pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->items[i] == pid)
            return true;
    return false;
}

static pid_vector list_children(void)
{
    pid_vector children = {0};
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list)
        return children;
    char *word = NULL;
    size_t room = 0;
    while (getdelim(&word, &room, ' ', list) > 0)
        if (atoi(word) > 0 && !contains(&inherited, atoi(word)))
            *vector_append(&children) = atoi(word);
    free(word);
    fclose(list);
    return children;
}

void children_adopt_orphans(void)
{
    inherited = list_children();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Gives whether there were any. A launcher takes a second SIGTERM as a reason not to clean up. */
static bool signal_or_reap_children(int number, pid_vector *asked)
{
    pid_vector children = list_children();
    bool found = false;
    for (size_t i = 0; i < children.count; i++) {
        /* waitpid also proves that the number is that of a child, whoever mounted /proc. */
        pid_t child = children.items[i], reaped = waitpid(child, NULL, WNOHANG);
        found |= reaped >= 0;
        if (reaped == 0 && (number == SIGKILL || !contains(asked, child))) {
            kill(child, number);
            *vector_append(asked) = child;
        }
    }
    free(children.items);
    return found;
}

void children_end_all(double grace)
{
    /* A child that a debugger holds, or that is in uninterruptible sleep, may never be reaped. */
    const double pause = 0.01, limit = grace + 5;
    pid_vector asked = {0};
    for (int round = 0; round * pause < limit; round++) {
        if (!signal_or_reap_children(round * pause < grace ? SIGTERM : SIGKILL, &asked))
            break;
        usleep(pause * 1e6);
    }
    free(asked.items);
}

int children_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
