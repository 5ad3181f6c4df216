/* What /proc says of how a live process's threads have used the processors. Stopping a process
 * wakes its sleeping threads, so take one of these after a stop and another before the next. */
#ifndef MPIQ_COLLECT_THREAD_USAGE_H
#define MPIQ_COLLECT_THREAD_USAGE_H

#include "support/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_usage {
    pid_t id;
    char state; /* the kernel's letter */
    uint64_t run_nanoseconds;
    uint64_t turns;  /* how often it was given a processor; 0 if the kernel does not count */
    uint64_t sleeps; /* how often it gave one up in order to wait */
    double read_at;  /* by monotonic_seconds() */
    uint64_t user_ticks, system_ticks;
};

struct process_usage {
    VECTOR_OF(struct thread_usage) threads; /* none if the process is gone */
    bool stopped;                           /* by a signal or a debugger */
};

/* False if the thread has ended. */
bool thread_usage_read(struct thread_usage *usage, pid_t thread);

void process_usage_read(struct process_usage *usage, pid_t pid);
void process_usage_deinit(struct process_usage *usage);

/* NULL if the thread was not there. */
const struct thread_usage *process_usage_find(const struct process_usage *usage, pid_t thread);

/* Whether every thread used a processor for long enough to poll many times, or is in a sleep that
 * a message would end. False if one is stopped, starved, new or in uninterruptible sleep. */
bool process_ran_or_slept(const struct process_usage *before, const struct process_usage *after);

/* The share of one processor that a thread has used between two readings. */
int thread_cpu_percent(const struct thread_usage *before, const struct thread_usage *after);

/* Whether it slept, and ran only for moments in between. */
bool thread_only_napped(const struct thread_usage *before, const struct thread_usage *after);

/* Whether a thread that calls sched_yield has done next to nothing else since a reading. It may
 * watch the thread for a few seconds more, until that has run for long enough to tell. */
bool thread_only_yields(const struct thread_usage *before);

#endif
