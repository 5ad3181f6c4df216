/* Finds the threads that only another thread or process can wake (`idle` in docs/records.md). */
#ifndef MPIQ_COLLECT_IDLE_THREADS_H
#define MPIQ_COLLECT_IDLE_THREADS_H

#include "collect/thread_usage.h"
#include "snapshot/record.h"

/* A thread that has slept through a pause, in a wait that has no time limit. */
struct sleeper {
    pid_t id;
    uint64_t stack_pointer;
};
typedef VECTOR_OF(struct sleeper) sleeper_list;

/* `record` is from the first stop after the pause. A stop wakes them, so a later one may find them
 * on their way back to sleep. The caller frees the items. */
sleeper_list sleepers_find(const struct process_usage *before, const struct process_usage *after,
                           const struct rank_record *record);

/* Sets `idle` in those that the record shows at the same place, and outside MPI. */
void sleepers_mark_idle(const sleeper_list *sleepers, struct rank_record *record);

#endif
