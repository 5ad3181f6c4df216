#include "collect/two_samples.h"

#include "collect/idle_threads.h"
#include "collect/resample.h"

#include <stdlib.h>

/* How much longer than --interval the pause may last for ranks that got no processor. */
static const double STARVATION_SECONDS = 5;

/* How long a rank's further stops may take together, and how long each waits for a thread to get a
 * processor. */
static const double RESAMPLING_SECONDS = 8, TURN_SECONDS = 2;

/* How many samples of a watched rank are spread over the pause, and how few prove it steady. */
enum { WATCH_SAMPLES = 48, FEWEST_WATCH_SAMPLES = 12 };

/* What is known of one rank since its first sample. */
struct history {
    struct address progress;
    struct process_usage usage; /* as the pause began */
    bool was_gone;
    bool ran;
    bool moved;

    bool is_watched;         /* its progress misses something (collect/steadiness.h) */
    bool needs_many_samples; /* and not only to be in the same call at the end as at the start */
    bool unsteady;
    bool watch_failed;
    int watch_samples;
};

struct pause {
    struct sampler *sampler;
    struct history *histories; /* by the target's index */
    char id[SAMPLES_ID_SIZE];
    int64_t milliseconds;
    struct waiting_loop_search search;
};

static bool is_readable(const struct rank_target *target)
{
    return !target->record->error;
}

/* Samples at even steps could keep pace with a loop, or with the scheduler. */
static double uneven(double mean)
{
    return mean * (0.25 + 1.5 * drand48());
}

static void note_sample(struct history *history, const struct rank_record *sample)
{
    bool comparable = is_known(history->progress) && is_known(sample->progress);
    history->moved |= (comparable && history->progress.value != sample->progress.value) ||
                      (is_known(history->progress) && sample->samples.moved == TRUTH_YES);
    history->unsteady |= history->moved || sample->samples.steady == TRUTH_NO;
    /* A worker that has crashed takes its watches with it. */
    history->watch_failed |= sample->samples.steady == WORD_ABSENT;
    history->watch_samples += comparable || !is_known(history->progress);
}

/* ---- The first sample and the pause ---- */

static void sample_first(struct pause *pause, size_t index)
{
    struct rank_target *target = &pause->sampler->targets.items[index];
    struct history *history = &pause->histories[index];
    sampler_read(pause->sampler, TASK_PROGRESS, index);
    history->progress = target->record->progress;
    history->was_gone = !is_readable(target);
    history->needs_many_samples = target->record->progress_partial || !is_known(history->progress);
    /* A rank that sends during the pause, after its receiver's last sample, and then waits for an
     * older request, may leave no trace but that it has entered the wait. */
    history->is_watched = !history->was_gone &&
                          pause->sampler->collection->request->parts & PART_THREADS &&
                          (history->needs_many_samples || target->record->sees.bits & SEES_QUEUES);
    target->record->sees = (struct word_set){0};
    target->record->progress = (struct address){0};
    target->record->progress_partial = false;
}

/* A watch begins with a stop. So where moving ranks are to be spared, those whose counter can show
 * that they move get a pause of their own first. */
static void spare_moving_ranks(struct pause *pause)
{
    struct sampler *sampler = pause->sampler;
    double end = monotonic_seconds() + sampler->collection->choice->interval;
    for (size_t i = 0; i < sampler->targets.count; i++) {
        struct history *history = &pause->histories[i];
        if (!history->is_watched || !is_known(history->progress))
            continue;
        sleep_until(end);
        struct answer answer = sampler_ask(sampler, TASK_PROGRESS, i);
        struct address now = answer.record->progress;
        history->moved = is_known(now) && now.value != history->progress.value;
        history->is_watched = !history->moved;
        answer_deinit(&answer);
    }
}

/* Gives whether any rank needs more samples before it can be called steady. */
static bool sample_watched_ranks(struct pause *pause)
{
    bool needs_more = false;
    for (size_t i = 0; i < pause->sampler->targets.count; i++) {
        struct history *history = &pause->histories[i];
        bool is_settled = is_known(history->progress) ? history->moved : history->unsteady;
        if (!history->is_watched || !history->needs_many_samples || history->watch_failed ||
            is_settled || !is_readable(&pause->sampler->targets.items[i]))
            continue;
        struct answer answer = sampler_ask(pause->sampler, TASK_PROGRESS, i);
        note_sample(history, answer.record);
        answer_deinit(&answer);
        needs_more |= !history->unsteady && history->watch_samples < FEWEST_WATCH_SAMPLES;
    }
    return needs_more;
}

/* Notes the ranks whose threads have all had their chance, and tells whether waiting longer could
 * help another. */
static bool some_rank_is_starved(struct pause *pause)
{
    bool starved = false;
    for (size_t i = 0; i < pause->sampler->targets.count; i++) {
        const struct rank_target *target = &pause->sampler->targets.items[i];
        struct history *history = &pause->histories[i];
        if (history->ran || !is_readable(target))
            continue;
        struct process_usage now;
        process_usage_read(&now, target->pid);
        history->ran = process_ran_or_slept(&history->usage, &now);
        starved |= !history->ran && now.threads.count && !now.stopped &&
                   (is_known(history->progress) || (history->is_watched && !history->unsteady));
        process_usage_deinit(&now);
    }
    return starved;
}

/* The samples of watched ranks take a third of the time at most, as the ranks need processors. */
static void let_ranks_run(struct pause *pause, double seconds)
{
    double end = monotonic_seconds() + seconds;
    for (bool is_over = false; !is_over;) {
        double began = monotonic_seconds();
        bool needs_more = sample_watched_ranks(pause);
        double now = monotonic_seconds(), step = seconds / WATCH_SAMPLES;
        double next = now + uneven(step > 2 * (now - began) ? step : 2 * (now - began));
        if (now < end)
            sleep_until(next < end ? next : end);
        else if (now > end + STARVATION_SECONDS || (!needs_more && !some_rank_is_starved(pause)))
            is_over = true;
        else
            sleep_until(now + uneven(needs_more ? 0.001 : 0.02));
    }
    some_rank_is_starved(pause);
}

/* Usage counts only from the end of the last first sample: by then, whatever any rank had sent
 * before its own first sample was on its way. */
struct pause *sample_and_pause(struct sampler *sampler)
{
    size_t count = sampler->targets.count;
    struct pause *pause = xcalloc(1, sizeof *pause);
    pause->sampler = sampler;
    pause->histories = xcalloc(count, sizeof *pause->histories);
    samples_id_create(pause->id);
    for (size_t i = 0; i < count; i++)
        sample_first(pause, i);
    if (sampler->collection->request->spare_moving)
        spare_moving_ranks(pause);
    for (size_t i = 0; i < count; i++)
        if (pause->histories[i].is_watched)
            sampler_read(sampler, TASK_WATCH, i);
    for (size_t i = 0; i < count; i++)
        if (!pause->histories[i].was_gone)
            process_usage_read(&pause->histories[i].usage, sampler->targets.items[i].pid);
    double began = monotonic_seconds();
    let_ranks_run(pause, sampler->collection->choice->interval);
    pause->milliseconds = (int64_t)((monotonic_seconds() - began) * 1000);
    return pause;
}

void pause_destroy(struct pause *pause)
{
    if (!pause)
        return;
    for (size_t i = 0; i < pause->sampler->targets.count; i++)
        process_usage_deinit(&pause->histories[i].usage);
    free(pause->histories);
    free(pause);
}

/* ---- The second sample ---- */

struct further_stops {
    struct pause *pause;
    size_t index;
    double deadline;
};

/* A thread that yields runs for only microseconds in a turn. */
static bool wait_until_one_runs(const pid_t *threads, size_t count)
{
    enum { ENOUGH_NANOSECONDS = 20000, ENOUGH_TURNS = 3 };
    struct thread_usage *before = xcalloc(count, sizeof *before), now;
    for (size_t i = 0; i < count; i++)
        thread_usage_read(&before[i], threads[i]);
    bool ran = false;
    for (double end = monotonic_seconds() + TURN_SECONDS; !ran && monotonic_seconds() < end;) {
        sleep_until(monotonic_seconds() + uneven(0.001));
        for (size_t i = 0; i < count && !ran; i++)
            ran = !thread_usage_read(&now, threads[i]) || now.state == 'S' ||
                  now.run_nanoseconds >= before[i].run_nanoseconds + ENOUGH_NANOSECONDS ||
                  now.turns >= before[i].turns + ENOUGH_TURNS;
    }
    free(before);
    return ran;
}

static struct rank_record *stop_again(const pid_t *threads, size_t count, void *context)
{
    const struct further_stops *stops = context;
    if (monotonic_seconds() > stops->deadline || !wait_until_one_runs(threads, count))
        return NULL;
    struct answer answer = sampler_ask(stops->pause->sampler, TASK_FULL, stops->index);
    if (!answer.record->error && answer.record->samples.stopped != TRUTH_YES)
        return answer.record;
    answer_deinit(&answer);
    return NULL;
}

/* A stop finds a thread at one instruction, and the pause tells where it spends its time. */
static void add_processor_shares(const struct process_usage *before,
                                 const struct process_usage *after, struct rank_record *record)
{
    enum { MOSTLY_ASLEEP_PERCENT = 20, MOSTLY_AWAKE_PERCENT = 50 };
    FOR_EACH_ITEM (thread, record->threads) {
        const struct thread_usage *then = process_usage_find(before, (pid_t)thread->id.value);
        const struct thread_usage *now = process_usage_find(after, (pid_t)thread->id.value);
        struct activity_record *activity = &thread->activity;
        if (!then || !now || !is_known(*activity))
            continue;
        int percent = thread_cpu_percent(then, now);
        bool napped = thread_only_napped(then, now);
        activity->cpu_percent = known_number(percent);
        if (activity->kind == ACTIVITY_COMPUTING && napped && percent < MOSTLY_ASLEEP_PERCENT)
            activity->kind = ACTIVITY_SLEEPING;
        else if (activity->kind == ACTIVITY_SLEEPING && !napped && percent >= MOSTLY_AWAKE_PERCENT)
            activity->kind = ACTIVITY_COMPUTING;
    }
}

static void read_whole_rank(struct pause *pause, size_t index)
{
    struct rank_target *target = &pause->sampler->targets.items[index];
    struct history *history = &pause->histories[index];
    struct process_usage usage;
    process_usage_read(&usage, target->pid);
    struct rank_record *sample = sampler_ask(pause->sampler, TASK_FULL, index).record;
    sleeper_list sleepers = sleepers_find(&history->usage, &usage, sample);
    struct further_stops stops = {pause, index, monotonic_seconds() + RESAMPLING_SECONDS};
    note_sample(history, sample);
    if (!history->unsteady && !sample->error && sample->samples.stopped != TRUTH_YES) {
        struct resampling resampling = {stop_again, &stops, &history->usage, &usage,
                                        &pause->search};
        sample = resample(&resampling, sample);
        note_sample(history, sample);
    }
    sleepers_mark_idle(&sleepers, sample);
    add_processor_shares(&history->usage, &usage, sample);
    target->record->progress = (struct address){0};
    target->record->progress_partial = false;
    target->record->samples = (struct samples_record){0};
    record_update(target->record, sample);
    free(sleepers.items);
    process_usage_deinit(&usage);
}

static enum truth has_moved(const struct history *history, const struct rank_record *record)
{
    if (history->moved)
        return TRUTH_YES;
    return is_known(history->progress) && is_known(record->progress) ? TRUTH_NO : WORD_UNKNOWN;
}

/* Samples that are alike show nothing of a rank that did not run. */
static enum truth is_steady(const struct history *history, bool ran)
{
    if (!history->is_watched)
        return WORD_ABSENT;
    if (history->unsteady)
        return TRUTH_NO;
    bool is_shown =
        ran && !history->watch_failed &&
        (!history->needs_many_samples || history->watch_samples >= FEWEST_WATCH_SAMPLES);
    return is_shown ? TRUTH_YES : WORD_UNKNOWN;
}

void sample_after_pause(struct pause *pause, size_t index)
{
    struct rank_target *target = &pause->sampler->targets.items[index];
    struct history *history = &pause->histories[index];
    struct rank_record *record = target->record;
    bool spare_moving = pause->sampler->collection->request->spare_moving;
    if (spare_moving) {
        sampler_read(pause->sampler, TASK_PROGRESS, index);
        note_sample(history, record);
    }
    if (is_readable(target) && !(spare_moving && history->moved))
        read_whole_rank(pause, index);

    bool stopped = record->samples.stopped == TRUTH_YES, ran = history->ran && !stopped;
    record->samples = (struct samples_record){0};
    if (is_readable(target))
        record->samples = (struct samples_record){.presence = VALUE_KNOWN,
                                                  .id = record_text(record, pause->id),
                                                  .moved = has_moved(history, record),
                                                  .ran = truth_of(ran),
                                                  .stopped = truth_of(stopped),
                                                  .pause_ms = known_number(pause->milliseconds),
                                                  .steady = is_steady(history, ran)};
    else if (history->was_gone && record->exited)
        record->samples =
            (struct samples_record){.presence = VALUE_KNOWN, .id = record_text(record, pause->id)};
}
