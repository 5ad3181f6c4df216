#include "collect/idle_threads.h"

/* A thread that a stop has just woken needs less than this to go back to sleep. */
enum { SETTLING_NANOSECONDS = 500000 };

static bool has_slept(const struct thread_usage *then, const struct thread_usage *now)
{
    uint64_t allowed = then->state == 'R' ? SETTLING_NANOSECONDS : 0;
    return now->state == 'S' && now->run_nanoseconds <= then->run_nanoseconds + allowed;
}

sleeper_list sleepers_find(const struct process_usage *before, const struct process_usage *after,
                           const struct rank_record *record)
{
    sleeper_list sleepers = {0};
    FOR_EACH_ITEM (thread, record->threads) {
        const struct thread_usage *then = process_usage_find(before, (pid_t)thread->id.value);
        const struct thread_usage *now = process_usage_find(after, (pid_t)thread->id.value);
        if (thread->activity.untimed && then && now && has_slept(then, now))
            *vector_append(&sleepers) = (struct sleeper){now->id, thread->stack.low.value};
    }
    return sleepers;
}

void sleepers_mark_idle(const sleeper_list *sleepers, struct rank_record *record)
{
    FOR_EACH_ITEM (thread, record->threads) {
        if (is_present(thread->mpi_call) || is_present(thread->in_callback))
            continue;
        FOR_EACH_ITEM (sleeper, *sleepers)
            thread->idle |= sleeper->id == thread->id.value &&
                            sleeper->stack_pointer == thread->stack.low.value;
    }
}
