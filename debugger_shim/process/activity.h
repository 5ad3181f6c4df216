/* Evidence from /proc that a live process had the chance to go on between two samples. Take one
 * set of these after the first sample lets it go, and another before the second stops it. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_ACTIVITY_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_ACTIVITY_H

#include "support/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_activity {
    pid_t id;
    char state; /* the kernel's letter */
    uint64_t run_nanoseconds;
};

struct activity {
    VECTOR_OF(struct thread_activity) threads; /* none if the process is gone */
    bool stopped;                              /* by a signal or a debugger */
};

void activity_sample(struct activity *activity, pid_t pid);
void activity_deinit(struct activity *activity);

/* True if the thread used the processor for long enough to poll many times, or is in a sleep that
 * a message would end. False for one that is stopped, starved or in uninterruptible sleep. */
bool activity_ran_or_slept(const struct activity *before, const struct activity *after,
                           pid_t thread);

#endif
