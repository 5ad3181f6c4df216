/* A stop catches a thread at one instruction, which may not show what it is doing: between two
 * polls, or just outside the loop in which it waits. A rank that has not moved is therefore stopped
 * a few more times where that may tell more. */
#ifndef MPIQ_COLLECT_RESAMPLE_H
#define MPIQ_COLLECT_RESAMPLE_H

#include "collect/thread_usage.h"
#include "snapshot/record.h"

/* What the ranks of one job have shown so far. Zero it to begin. */
struct waiting_loop_search {
    bool found;       /* some thread was in a waiting loop, so a profile knows this runtime's */
    int futile_ranks; /* that were stopped again to find one, in vain */
};

struct resampling {
    /* Lets one of these threads run, stops the rank again and gives its new record; or gives NULL
     * if it cannot, or has taken too long. */
    struct rank_record *(*sample)(const pid_t *threads, size_t count, void *context);
    void *context;
    const struct process_usage *before, *after; /* the pause */
    struct waiting_loop_search *search;
};

/* Takes over the record of a rank that has not moved, and gives the most telling one, with
 * `polling` set, and `idle` for a thread that spins in its OpenMP runtime. If a later sample shows
 * that the rank has moved, it gives that. */
struct rank_record *resample(const struct resampling *resampling, struct rank_record *record);

#endif
