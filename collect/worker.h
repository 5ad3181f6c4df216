/* A child process that does all attaching and runs all plugin code, so that a crash or an endless
 * loop costs one answer. It dies with mpiq, and the kernel then lets its ranks go on. */
#ifndef MPIQ_CLI_WORKER_H
#define MPIQ_CLI_WORKER_H

#include "collect/child.h"

#include <jansson.h>
#include <sys/types.h>

struct task {
    int kind;
    int index;
};

/* Set the first five members and zero the rest. The child starts with the first task, and sees
 * `context` as it was then. */
struct worker {
    json_t *(*perform)(struct task task, void *context); /* in the child; gives a new object */
    void (*finish)(void *context);                       /* in the child, as it ends */
    void *context;
    double timeout;  /* seconds for a task; 0 for no limit */
    bool in_process; /* do without the child; a task that takes too long raises SIGALRM */

    pid_t child;
    int channel;
};

/* The task's answer. NULL if the child crashed or ran out of time; the next task gets a new one. */
json_t *worker_ask(struct worker *worker, struct task task, struct error *error);

/* Ends and reaps the child, if there is one. The worker can be used again. */
void worker_stop(struct worker *worker);

#endif
