/* Keeps one kind of the watcher's work to a share of one processor, by the pauses that follow it.
 */
#ifndef MPIQ_CLI_RUN_BUDGET_H
#define MPIQ_CLI_RUN_BUDGET_H

#include <stdbool.h>

/* Set the first two members and zero the rest. Times are by monotonic_seconds(). */
struct budget {
    double share;
    double longest_saving; /* the share of at most this many idle seconds can be spent at once */

    double ready_at;
    double processor_seconds; /* of the process, as the work began */
};

/* These enclose the work. Whatever was overspent before it is forgiven, so that the pause is never
 * longer than this one piece of work calls for. */
void budget_begin_work(struct budget *budget);
void budget_end_work(struct budget *budget);

bool budget_is_ready(const struct budget *budget);

#endif
