#include "collect/thread_usage.h"

#include "collect/child.h"
#include "debugger_shim/process/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A turn of an MPI's progress loop takes microseconds. */
enum {
    MANY_POLLS_NANOSECONDS = 2000000,
    FEW_POLLS_NANOSECONDS = 50000,
    MOMENT_NANOSECONDS = 500000
};

/* The state is field 3 of stat, and the times are fields 14 and 15. */
static bool read_stat(struct thread_usage *usage)
{
    char name[32];
    snprintf(name, sizeof name, "task/%d/stat", usage->id);
    char *text = procfs_read(usage->id, name, NULL);
    char *field = text ? strrchr(text, ')') : NULL;
    if (field && field[1])
        usage->state = field[2];
    for (int number = 2; field && number < 14; number++)
        field = strchr(field + 1, ' ');
    if (field) {
        usage->user_ticks = strtoull(field, &field, 10);
        usage->system_ticks = strtoull(field, NULL, 10);
    }
    free(text);
    return usage->state && !procfs_state_is_dead(usage->state);
}

bool thread_usage_read(struct thread_usage *usage, pid_t thread)
{
    *usage = (struct thread_usage){.id = thread, .read_at = monotonic_seconds()};
    struct task_status status;
    if (!read_stat(usage) || !procfs_status(thread, &status))
        return false;
    usage->sleeps = status.sleeps;
    /* "TIME_RUN TIME_WAITED TURNS", in kernels that keep these. */
    char *text = procfs_read(thread, "schedstat", NULL), *field;
    if (text) {
        usage->run_nanoseconds = strtoull(text, &field, 10);
        strtoull(field, &field, 10);
        usage->turns = strtoull(field, NULL, 10);
    }
    free(text);
    if (!usage->run_nanoseconds)
        usage->run_nanoseconds =
            (usage->user_ticks + usage->system_ticks) * (1000000000 / sysconf(_SC_CLK_TCK));
    return true;
}

void process_usage_read(struct process_usage *usage, pid_t pid)
{
    *usage = (struct process_usage){0};
    pid_list threads = procfs_threads(pid);
    FOR_EACH_ITEM (id, threads) {
        struct thread_usage thread;
        if (!thread_usage_read(&thread, *id))
            continue;
        *vector_append(&usage->threads) = thread;
        usage->stopped |= thread.state == 'T' || thread.state == 't';
    }
    free(threads.items);
}

void process_usage_deinit(struct process_usage *usage)
{
    free(usage->threads.items);
    *usage = (struct process_usage){0};
}

const struct thread_usage *process_usage_find(const struct process_usage *usage, pid_t thread)
{
    FOR_EACH_ITEM (candidate, usage->threads) {
        if (candidate->id == thread)
            return candidate;
    }
    return NULL;
}

bool process_ran_or_slept(const struct process_usage *before, const struct process_usage *after)
{
    FOR_EACH_ITEM (now, after->threads) {
        const struct thread_usage *then = process_usage_find(before, now->id);
        if (!then || (now->state != 'S' &&
                      now->run_nanoseconds < then->run_nanoseconds + MANY_POLLS_NANOSECONDS))
            return false;
    }
    return after->threads.count && !after->stopped;
}

int thread_cpu_percent(const struct thread_usage *before, const struct thread_usage *after)
{
    double seconds = after->read_at - before->read_at;
    double run = (double)(after->run_nanoseconds - before->run_nanoseconds) * 1e-9;
    return run < seconds ? (int)(100 * run / seconds + 0.5) : 100;
}

bool thread_only_napped(const struct thread_usage *before, const struct thread_usage *after)
{
    uint64_t sleeps = after->sleeps - before->sleeps;
    return (sleeps || before->state == 'S') &&
           after->run_nanoseconds - before->run_nanoseconds < (sleeps + 1) * MOMENT_NANOSECONDS;
}

/* Where other threads take the processor over, its turns are short. Where none does, much of its
 * time is spent in the kernel, which only the clock's ticks measure. A few of those fall there by
 * chance in a loop that works, too. */
bool thread_only_yields(const struct thread_usage *before)
{
    enum { FEWEST_SYSTEM_TICKS = 6, ENOUGH_TICKS = 30 };
    static const double PATIENCE_SECONDS = 4;
    struct thread_usage now;
    for (double end = monotonic_seconds() + PATIENCE_SECONDS;
         thread_usage_read(&now, before->id) && now.read_at < end;
         sleep_until(now.read_at + 0.01)) {
        uint64_t run = now.run_nanoseconds - before->run_nanoseconds;
        uint64_t user = now.user_ticks - before->user_ticks;
        uint64_t system = now.system_ticks - before->system_ticks;
        if (run < (now.turns - before->turns) * FEW_POLLS_NANOSECONDS ||
            (system >= FEWEST_SYSTEM_TICKS && 4 * system > user))
            return true;
        if (user + system >= ENOUGH_TICKS)
            break;
    }
    return false;
}
