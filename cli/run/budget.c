#include "cli/run/budget.h"

#include "collect/child.h"

#include <time.h>

static double processor_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

void budget_begin_work(struct budget *budget)
{
    budget->processor_seconds = processor_seconds();
}

void budget_end_work(struct budget *budget)
{
    double now = monotonic_seconds(), from = budget->ready_at;
    if (from > now)
        from = now;
    if (from < now - budget->longest_saving)
        from = now - budget->longest_saving;
    budget->ready_at = from + (processor_seconds() - budget->processor_seconds) / budget->share;
}

bool budget_is_ready(const struct budget *budget)
{
    return monotonic_seconds() >= budget->ready_at;
}
