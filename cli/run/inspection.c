#include "cli/run/inspection.h"

#include "cli/run/gaps.h"
#include "cli/run/hang_report.h"
#include "collect/child.h"
#include "collect/progress_sampler.h"

#include <stdlib.h>

/* Ranks that go on standing still can become deadlocked with no counter changing, as when the last
 * other thread ends. */
static const double REPEAT_SECONDS = 2;

/* A network has given up resending by then, so a proof may take it that nothing is on its way. */
static const double LONG_PAUSE_SECONDS = 8;

/* A job that is starting or ending may fail once or twice. */
enum { FAILURES_BEFORE_WARNING = 3 };

void inspection_deinit(struct inspection *inspection)
{
    round_deinit(&inspection->baseline);
    rank_set_deinit(&inspection->standstill.probable);
}

static void restart_standstill(struct standstill *standstill)
{
    rank_set_deinit(&standstill->probable);
    *standstill = (struct standstill){.since = monotonic_seconds()};
}

void inspection_note_movement(struct inspection *inspection)
{
    restart_standstill(&inspection->standstill);
    inspection->has_had_second_round = false;
    inspection->waiting_rounds = 0;
}

bool inspection_shows_waiting(const struct inspection *inspection)
{
    /* One round may take a rank that is between two polls for a busy one. */
    return inspection->waiting_rounds >= 2;
}

/* ---- Rounds ---- */

/* The round borrows `choice`. `earlier` may be NULL. */
static struct round run_round(const struct inspection *inspection, const struct job_choice *choice,
                              bool spare_moving, const struct round *earlier)
{
    struct round_plan plan = {
        .job = choice, .request = request_for_parts(PART_ALL), .keeps_records = true};
    plan.under_run = true;
    plan.request.quiet = true;
    plan.request.guard = inspection->guard;
    plan.request.files = inspection->files;
    plan.request.spare_moving = spare_moving;
    struct round round;
    round_run_after(&round, &plan, earlier);
    return round;
}

static struct round run_round_of_all_ranks(const struct inspection *inspection,
                                           const struct job_choice *choice,
                                           const struct round *earlier)
{
    struct job_choice all = *choice;
    all.ranks = (struct rank_set){0};
    struct round round = run_round(inspection, &all, false, earlier);
    round.plan.job = NULL;
    return round;
}

static bool has_all_ranks(const struct round *round)
{
    return round->diagnosis && round->records.count == (size_t)round->diagnosis->size;
}

static bool has_moved(const struct rank_record *record)
{
    return record->samples.moved == TRUTH_YES || record->samples.steady == TRUTH_NO;
}

static bool some_rank_has_moved(const struct round *round)
{
    FOR_EACH_ITEM (record, round->records) {
        if (has_moved(*record))
            return true;
    }
    return false;
}

/* On other hosts, only a round shows that nothing has moved. */
static void note_cluster_progress(struct inspection *inspection, const struct round *round)
{
    struct watch_state *state = inspection->state;
    uint64_t digest = 0;
    bool all_seen = has_all_ranks(round);
    FOR_EACH_ITEM (item, round->records) {
        const struct rank_record *record = *item;
        bool is_partial =
            record->progress_partial && is_known(record->sees) && !(record->sees.bits & SEES_CALLS);
        all_seen &= (is_known(record->progress) && !is_partial) || record->exited;
        digest += progress_digest((int)number_or(record->rank, 0), record->progress.value);
        if (is_partial)
            tell_of_partial_progress(inspection->options, state, (int)number_or(record->rank, 0));
    }
    if (!all_seen || digest != state->cluster_digest)
        state->last_movement = monotonic_seconds();
    if (digest != state->cluster_digest)
        inspection_note_movement(inspection);
    state->cluster_digest = digest;
}

/* ---- Saying when it cannot watch ---- */

static bool is_using_mpi(const struct rank_record *record)
{
    return !record->error && record->phase != PHASE_UNINITIALIZED &&
           record->phase != PHASE_FINALIZED;
}

/* On this host, the samples of progress tell of ranks that have none. Ranks that cannot be found
 * are no loss while no other is between MPI_Init and the end of MPI_Finalize. */
static const struct rank_record *find_unwatched_rank(const struct round *round, bool spans_hosts)
{
    const struct rank_record *unwatched = NULL;
    bool is_needed = false;
    FOR_EACH_ITEM (item, round->records) {
        const struct rank_record *record = *item;
        is_needed |= is_using_mpi(record);
        if (!unwatched && !record->exited &&
            (record->error || (spans_hosts && is_using_mpi(record) && !is_known(record->progress))))
            unwatched = record;
    }
    return is_needed ? unwatched : NULL;
}

static void tell_of_failures(struct inspection *inspection, const struct round *round,
                             bool spans_hosts)
{
    struct watch_state *state = inspection->state;
    const struct rank_record *rank = find_unwatched_rank(round, spans_hosts);
    bool has_failed = rank || (!round->diagnosis && round->error.code != ERROR_NO_JOB);
    inspection->failed_rounds = has_failed ? inspection->failed_rounds + 1 : 0;
    if (inspection->failed_rounds < FAILURES_BEFORE_WARNING ||
        (!spans_hosts && has_failed_reads(state)))
        return;
    if (!rank)
        tell_of_gap(state, GAP_FAILED_ROUND, "cannot watch the job, so a hang may go unnoticed: %s",
                    round->error.message);
    else if (rank->error)
        tell_of_gap(state, GAP_FAILED_ROUND,
                    "cannot watch rank %d, so a hang may go unnoticed: %.1000s",
                    (int)number_or(rank->rank, 0), rank->error);
    else
        tell_of_missing_progress(state, (int)number_or(rank->rank, 0),
                                 text_is_known(rank->problem) ? rank->problem
                                                              : "it shows no progress counter");
}

/* ---- Proved deadlocks ---- */

static bool is_deadlock(const struct round *round)
{
    return round->diagnosis && round->diagnosis->verdict == VERDICT_DEADLOCK;
}

static bool contains_all(const struct rank_set *set, const struct rank_set *part)
{
    int *ranks = rank_set_expand(part);
    bool contains = true;
    for (int i = 0; i < part->count && contains; i++)
        contains = rank_set_find(set, ranks[i]) >= 0;
    free(ranks);
    return contains;
}

/* The second round reads all ranks, so it may find more that wait behind the same ones. */
static bool confirms(const struct round *second, const struct round *first)
{
    const struct rank_set *deadlocked = &first->diagnosis->deadlocked;
    if (!is_deadlock(second) || !contains_all(&second->diagnosis->deadlocked, deadlocked))
        return false;
    FOR_EACH_ITEM (record, second->records) {
        if (rank_set_find(deadlocked, (int)number_or((*record)->rank, -1)) >= 0 &&
            !diagnosis_has_stood_still(first->diagnosis, *record))
            return false;
    }
    return true;
}

static bool report_if_confirmed(struct inspection *inspection, const struct job_choice *choice,
                                const struct round *first, const struct round *earlier)
{
    struct round second = run_round_of_all_ranks(inspection, choice, earlier);
    bool is_confirmed = confirms(&second, first);
    if (is_confirmed) {
        report_hang(inspection->options, inspection->state, &second);
        summarize_deadlock(inspection->state, second.diagnosis);
    }
    round_deinit(&second);
    return is_confirmed;
}

/* ---- Probable deadlocks ---- */

bool inspection_needs_all_ranks(const struct inspection *inspection)
{
    const struct standstill *standstill = &inspection->standstill;
    return !standstill->is_reported &&
           monotonic_seconds() - standstill->since >= inspection->options->probable_after / 2;
}

/* Gives whether the probable deadlock has lasted. That takes two rounds with the same ranks, the
 * first of them by half time. One round between them may miss it, as sampling can. */
static bool has_lasted(struct standstill *standstill, const struct rank_set *probable,
                       double seconds)
{
    if (!probable->count) {
        if (standstill->probable.count && !standstill->missed)
            standstill->missed = true;
        else
            restart_standstill(standstill);
        return false;
    }
    double now = monotonic_seconds();
    standstill->missed = false;
    if (probable->count == standstill->probable.count &&
        contains_all(&standstill->probable, probable))
        return now - standstill->since >= seconds;
    rank_set_deinit(&standstill->probable);
    standstill->probable = (struct rank_set){0};
    for (int i = 0; i < probable->count; i++)
        rank_set_append(&standstill->probable, rank_set_at(probable, i));
    if (standstill->since < now - seconds / 2)
        standstill->since = now - seconds / 2;
    return false;
}

/* Gives whether that ends the job. */
static bool report_if_lasting(struct inspection *inspection, const struct round *round)
{
    const struct run_options *options = inspection->options;
    if (inspection->standstill.is_reported ||
        !has_lasted(&inspection->standstill, &round->diagnosis->probable, options->probable_after))
        return false;
    inspection->standstill.is_reported = true;
    report_hang(options, inspection->state, round);
    summarize_deadlock(inspection->state, round->diagnosis);
    if (!options->ends_on_probable)
        complain("the job goes on, as this deadlock is not proved. `mpiq run --end-on probable` "
                 "would have ended it.");
    return options->ends_on_probable;
}

/* ---- The baseline ---- */

static bool some_rank_is_stopped(const struct round *round)
{
    FOR_EACH_ITEM (record, round->records) {
        if ((*record)->samples.stopped == TRUTH_YES)
            return true;
    }
    return false;
}

static bool covers_still_ranks(const struct round *baseline, const struct round *round)
{
    FOR_EACH_ITEM (record, round->records) {
        if ((*record)->samples.moved == TRUTH_NO &&
            !diagnosis_has_stood_still(baseline->diagnosis, *record))
            return false;
    }
    return true;
}

/* Ends the round, or keeps it. Beside ranks that keep moving, a baseline that lacks some still
 * ranks is kept until it has been used: or else none would grow old enough. */
static void update_baseline(struct inspection *inspection, struct round *round, bool was_used)
{
    struct round *baseline = &inspection->baseline;
    bool is_whole_and_still = has_all_ranks(round) && !some_rank_has_moved(round);
    if (some_rank_is_stopped(round)) {
        round_deinit(baseline);
    } else if (round->diagnosis &&
               (!baseline->diagnosis ||
                ((was_used || is_whole_and_still) && !covers_still_ranks(baseline, round)))) {
        round_deinit(baseline);
        record_vector_deinit(&round->records);
        *baseline = (struct round){.diagnosis = round->diagnosis, .ended = round->ended};
        *round = (struct round){0};
    }
    round_deinit(round);
}

/* ---- One inspection ---- */

bool inspect(struct inspection *inspection, const struct job_choice *choice, bool spans_hosts)
{
    double began = monotonic_seconds();
    bool uses_baseline =
        inspection->baseline.diagnosis && began - inspection->baseline.ended >= LONG_PAUSE_SECONDS;
    const struct round *earlier = uses_baseline ? &inspection->baseline : NULL;
    struct round first = {0}, round = run_round(inspection, choice, true, earlier);
    tell_of_failures(inspection, &round, spans_hosts);
    if (spans_hosts)
        note_cluster_progress(inspection, &round);
    if (spans_hosts && round.diagnosis && round.diagnosis->wants_second_round &&
        !inspection->has_had_second_round) {
        first = round;
        earlier = &first;
        round = run_round(inspection, choice, false, earlier);
        inspection->has_had_second_round = round.diagnosis && !round.diagnosis->unread.count;
    }

    bool is_waiting = round.diagnosis && round.diagnosis->verdict == VERDICT_WAITING &&
                      !round.diagnosis->probable.count;
    inspection->waiting_rounds = is_waiting ? inspection->waiting_rounds + 1 : 0;

    bool ends_job = false;
    if (some_rank_has_moved(&round))
        restart_standstill(&inspection->standstill);
    if (is_deadlock(&round))
        ends_job = report_if_confirmed(inspection, choice, &round, earlier);
    else if (has_all_ranks(&round))
        ends_job = report_if_lasting(inspection, &round);
    update_baseline(inspection, &round, uses_baseline);
    round_deinit(&first);

    /* Where a round is slow, the ranks get at least as long again to themselves. */
    double now = monotonic_seconds();
    inspection->next_round = now + (now - began > REPEAT_SECONDS ? now - began : REPEAT_SECONDS);
    return ends_job;
}

void inspection_report_stall(struct inspection *inspection, const struct job_choice *choice)
{
    struct round round = run_round_of_all_ranks(inspection, choice, NULL);
    report_hang(inspection->options, inspection->state, &round);
    round_deinit(&round);
}
