/* Decides when a job on this host is worth an inspection. One that looks hung gets it at once. One
 * that may merely wait for a busy rank gets what the watcher's budget allows. */
#ifndef MPIQ_CLI_RUN_SCHEDULE_H
#define MPIQ_CLI_RUN_SCHEDULE_H

#include "cli/run/inspection.h"
#include "collect/progress_sampler.h"

/* Zero it to begin. Times are by monotonic_seconds(). */
struct schedule {
    uint64_t digest, suspects_digest; /* as of the tick before */
    double suspects_since; /* when the ranks that wait, or their progress, last changed */
    double blocked_since;  /* since when no rank has been busy; 0 if one is */
    double patience;       /* how long that may last without being a sign of a hang */
    bool has_had_round;    /* with these suspects */
    int rounds;            /* in the job's life */
    enum { QUEUES_UNSEEN, QUEUES_SHORT, QUEUES_LONG } queues; /* of these suspects */
};

/* Takes in one tick's samples. */
void schedule_note_progress(struct schedule *schedule, struct inspection *inspection,
                            const struct job_progress *progress);

/* Whether the job looks hung, and a round is due whatever it costs. */
bool schedule_is_urgent(const struct schedule *schedule, const struct inspection *inspection);

/* A job's first few rounds are outside the budget: they load its symbols, which is done once. */
bool schedule_has_free_round(const struct schedule *schedule);

/* Whether a round is due if the budget allows. */
bool schedule_is_due(const struct schedule *schedule, const struct inspection *inspection);

#endif
