#include "cli/run/schedule.h"

#include "collect/child.h"

/* A proof may need a pause of 8 s, and then a few tries. */
static const double PROOF_SECONDS = 20;

static const double PATIENCE_LIMIT = 60;

/* Reading long queues takes so long that it pays only for ranks that have waited this long. */
static const double LONG_QUEUE_SECONDS = 60;

void schedule_note_progress(struct schedule *schedule, struct inspection *inspection,
                            const struct job_progress *progress)
{
    double now = monotonic_seconds();
    bool has_changed = progress->suspects_digest != schedule->suspects_digest;
    if (has_changed || progress->digest != schedule->digest)
        inspection_note_movement(inspection);
    if (has_changed) {
        schedule->suspects_since = now;
        schedule->has_had_round = false;
        schedule->queues = QUEUES_UNSEEN;
    }
    /* The job has come out of a standstill by itself, as from a slow collective. */
    if (progress->moved && schedule->blocked_since > 0) {
        double twice = 2 * (now - schedule->blocked_since);
        if (twice > schedule->patience)
            schedule->patience = twice < PATIENCE_LIMIT ? twice : PATIENCE_LIMIT;
    }
    if (progress->is_busy)
        schedule->blocked_since = 0;
    else if (schedule->blocked_since == 0)
        schedule->blocked_since = now;
    schedule->digest = progress->digest;
    schedule->suspects_digest = progress->suspects_digest;
}

static bool has_rested(const struct schedule *schedule, const struct inspection *inspection)
{
    return !schedule->has_had_round || monotonic_seconds() >= inspection->next_round;
}

bool schedule_is_urgent(const struct schedule *schedule, const struct inspection *inspection)
{
    const struct standstill *standstill = &inspection->standstill;
    if (!has_rested(schedule, inspection))
        return false;
    if (standstill->probable.count && !standstill->is_reported)
        return true;
    double blocked = monotonic_seconds() - schedule->blocked_since;
    return schedule->blocked_since > 0 && blocked >= schedule->patience &&
           blocked < schedule->patience + inspection->options->probable_after + PROOF_SECONDS &&
           !inspection_shows_waiting(inspection);
}

bool schedule_has_free_round(const struct schedule *schedule)
{
    enum { FREE_ROUNDS = 4 };
    return schedule->rounds < FREE_ROUNDS && schedule->queues != QUEUES_LONG;
}

bool schedule_is_due(const struct schedule *schedule, const struct inspection *inspection)
{
    double waited = monotonic_seconds() - schedule->suspects_since;
    return has_rested(schedule, inspection) &&
           (schedule->queues != QUEUES_LONG || waited >= LONG_QUEUE_SECONDS);
}
