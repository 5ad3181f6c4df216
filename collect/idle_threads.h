/* Finds the threads that only another thread or process can wake (`idle` in docs/records.md). */
#ifndef MPIQ_COLLECT_IDLE_THREADS_H
#define MPIQ_COLLECT_IDLE_THREADS_H

#include "collect/thread_usage.h"
#include "snapshot/record.h"

/* A thread that has slept through a pause, in a system call that has no time-out. */
struct sleeper {
    pid_t id;
    uint64_t stack_pointer;
    bool only_if_in_poll; /* the kernel no longer names the call, so the stack must */
};
typedef VECTOR_OF(struct sleeper) sleeper_list;

/* Call it before the process is stopped, which wakes them. The caller frees the items. */
sleeper_list sleepers_find(const struct process_usage *before, const struct process_usage *after);

/* Sets `idle` in those that the record shows at the same place, and outside MPI. */
void sleepers_mark_idle(const sleeper_list *sleepers, struct rank_record *record);

#endif
