#include "debugger_shim/process/activity.h"

#include "debugger_shim/process/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A turn of an MPI's progress loop takes microseconds. */
enum { ENOUGH_NANOSECONDS = 2000000 };

/* For kernels without schedstat: fields 14 and 15 of stat, in clock ticks. */
static uint64_t ticks_in_nanoseconds(pid_t thread)
{
    char name[32];
    snprintf(name, sizeof name, "task/%d/stat", thread);
    char *text = procfs_read(thread, name, NULL);
    char *field = text ? strrchr(text, ')') : NULL;
    for (int number = 2; field && number < 14; number++)
        field = strchr(field + 1, ' ');
    uint64_t ticks = field ? strtoull(field, &field, 10) : 0;
    ticks += field ? strtoull(field, NULL, 10) : 0;
    free(text);
    return ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

static uint64_t run_nanoseconds(pid_t thread)
{
    char *text = procfs_read(thread, "schedstat", NULL);
    uint64_t nanoseconds = text ? strtoull(text, NULL, 10) : 0;
    free(text);
    return nanoseconds ? nanoseconds : ticks_in_nanoseconds(thread);
}

void activity_sample(struct activity *activity, pid_t pid)
{
    *activity = (struct activity){0};
    pid_list threads = procfs_threads(pid);
    for (size_t i = 0; i < threads.count; i++) {
        struct task_status status;
        pid_t id = threads.items[i];
        if (!procfs_status(id, &status) || procfs_state_is_dead(status.state))
            continue;
        *vector_append(&activity->threads) =
            (struct thread_activity){id, status.state, run_nanoseconds(id)};
        activity->stopped |= status.state == 'T' || status.state == 't';
    }
    free(threads.items);
}

void activity_deinit(struct activity *activity)
{
    free(activity->threads.items);
    *activity = (struct activity){0};
}

static const struct thread_activity *find_thread(const struct activity *activity, pid_t id)
{
    for (size_t i = 0; i < activity->threads.count; i++)
        if (activity->threads.items[i].id == id)
            return &activity->threads.items[i];
    return NULL;
}

bool activity_ran_or_slept(const struct activity *before, const struct activity *after,
                           pid_t thread)
{
    const struct thread_activity *then = find_thread(before, thread);
    const struct thread_activity *now = find_thread(after, thread);
    if (!then || !now || after->stopped)
        return false;
    return now->state == 'S' || now->run_nanoseconds >= then->run_nanoseconds + ENOUGH_NANOSECONDS;
}
