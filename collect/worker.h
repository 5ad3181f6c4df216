/* A child process that does all attaching and runs all plugin code, so that a crash or an endless
 * loop costs one answer. It dies with mpiq, and the kernel then lets its ranks go on. */
#ifndef MPIQ_COLLECT_WORKER_H
#define MPIQ_COLLECT_WORKER_H

#include "collect/child.h"
#include "snapshot/record.h"

#include <sys/types.h>

struct task {
    int kind;
    int index;
};

/* Whoever is given one owns both members. */
struct answer {
    struct rank_record *record; /* the members that the task has found out */
    void *result;               /* the worker's `result_size` bytes, or NULL */
};

/* Set the members before `child` and zero the rest. The child starts with the first task, and sees
 * `context` as it was then. */
struct worker {
    struct answer (*perform)(struct task task, void *context); /* in the child */
    void (*finish)(void *context);                             /* in the child, as it ends */
    void *context;
    size_t result_size;
    double timeout;  /* seconds for a task; 0 for no limit */
    bool in_process; /* do without the child, and so without the limit */
    /* If not NULL, it is called ten times a second while the child is silent. */
    void (*while_waiting)(void *waiting_context);
    void *waiting_context;

    pid_t child;
    int channel;
};

/* Fails if the child crashed or ran out of time; the next task gets a new one. */
bool worker_ask(struct worker *worker, struct task task, struct answer *answer,
                struct error *error);

void answer_deinit(struct answer *answer);

/* Ends and reaps the child, if there is one. The worker can be used again. */
void worker_stop(struct worker *worker);

#endif
