/* Watches a running rank whose `progress` is partial or missing for other signs of movement. Two
 * samples of a healthy loop may be alike, so it takes many, and none of them stops the rank. */
#ifndef MPIQ_COLLECT_STEADINESS_H
#define MPIQ_COLLECT_STEADINESS_H

#include "debugger_shim/stacks/stacks.h"

/* In rising order of certainty. */
enum change {
    CHANGE_NONE,
    CHANGE_POSSIBLE,      /* memory differs that something else might write, or it cannot be told */
    CHANGE_CALL_RETURNED, /* a thread has left or entered a blocking MPI call */
};

struct steadiness;

/* Begins with the blocking calls that these stacks of the process show. */
struct steadiness *steadiness_create(struct process *process, const struct stacks *stacks,
                                     bool watches_shared_memory);
/* Accepts NULL. */
void steadiness_destroy(struct steadiness *steadiness);

/* Takes one more sample of the running process, and gives the greatest change so far. */
enum change steadiness_sample(struct steadiness *steadiness, struct process *process);

/* The same, for a process of which there are newer stacks to compare too. */
enum change steadiness_compare(struct steadiness *steadiness, struct process *process,
                               const struct stacks *stacks);

#endif
