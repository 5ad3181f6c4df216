#include "cli/round.h"

#include "collect/sampler.h"

struct running_round {
    struct round *round;
    const struct diagnosis *earlier; /* of the first round if this is the second, or else NULL */
    char joint_id[SAMPLES_ID_SIZE];
    int64_t gap_ms; /* from the end of the first round to the start of this one */
};

static void take_record(struct rank_record *record, void *context)
{
    const struct running_round *running = context;
    struct round *round = running->round;
    /* Ranks that have not moved since the first round stood still together, whatever their hosts.
     * One id for all their samples lets the saved records prove that too. */
    struct samples_record *samples = &record->samples;
    if (running->earlier && is_known(*samples) && samples->moved != TRUTH_YES &&
        diagnosis_has_stood_still(running->earlier, record)) {
        samples->id = record_text(record, running->joint_id);
        int64_t own_ms = number_or(samples->pause_ms, 0);
        if (own_ms >= 0 && own_ms < INT64_MAX - running->gap_ms)
            samples->pause_ms = known_number(running->gap_ms + own_ms);
    }
    diagnosis_add(round->diagnosis, record);
    if (round->writer)
        snapshot_writer_add(round->writer, record);
    if (round->plan.keeps_records)
        *vector_append(&round->records) = record;
    else
        record_destroy(record);
}

static struct record_origin origin_of(const struct round_plan *plan)
{
    static const enum origin_kind sources[] = {
        [JOB_ONLY] = FROM_THIS_HOST, [JOB_LAUNCHER] = FROM_THIS_HOST,  [JOB_PIDS] = FROM_PIDS,
        [JOB_CORES] = FROM_CORES,    [JOB_SNAPSHOTS] = FROM_SNAPSHOTS, [JOB_SLURM] = FROM_SLURM,
        [JOB_HOSTS] = FROM_HOSTS};
    return (struct record_origin){sources[plan->job->source], plan->job->ranks.count > 0,
                                  plan->under_run};
}

bool round_run_after(struct round *round, const struct round_plan *plan,
                     const struct round *earlier)
{
    *round = (struct round){.plan = *plan};
    if (plan->output) {
        round->writer = snapshot_writer_create_held(plan->output, &round->error);
        if (!round->writer)
            return false;
    }
    struct running_round running = {.round = round};
    if (earlier) {
        running.earlier = earlier->diagnosis;
        running.gap_ms = (int64_t)((monotonic_seconds() - earlier->ended) * 1000);
    }
    round->diagnosis = earlier ? diagnosis_create_after(earlier->diagnosis) : diagnosis_create();
    round->diagnosis->origin = origin_of(plan);
    samples_id_create(running.joint_id);
    struct collect_request request = plan->request;
    request.two_samples = true;
    request.deliver = take_record;
    request.context = &running;
    if (!collect(plan->job, &request, &round->totals, &round->error)) {
        round_deinit(round);
        return false;
    }
    round->ended = monotonic_seconds();
    diagnosis_finish(round->diagnosis);
    records_sort_by_rank(&round->records);
    return true;
}

bool round_run(struct round *round, const struct round_plan *plan)
{
    return round_run_after(round, plan, NULL);
}

bool round_run_second_if_useful(struct round *round)
{
    enum job_source source = round->plan.job->source;
    if (!round->diagnosis->wants_second_round || source == JOB_SNAPSHOTS || source == JOB_CORES)
        return false;
    struct round_plan plan = round->plan;
    plan.request.quiet = true; /* the first round has warned */
    plan.request.spare_moving = false;
    struct round second;
    bool is_better = round_run_after(&second, &plan, round) &&
                     second.diagnosis->unread.count <= round->diagnosis->unread.count;
    round_deinit(is_better ? round : &second);
    if (is_better)
        *round = second;
    return is_better;
}

bool round_commit(struct round *round, struct error *error)
{
    struct snapshot_writer *writer = round->writer;
    round->writer = NULL;
    return snapshot_writer_commit(writer, error);
}

void round_deinit(struct round *round)
{
    if (round->writer)
        snapshot_writer_abandon(round->writer);
    if (round->diagnosis)
        diagnosis_destroy(round->diagnosis);
    record_vector_deinit(&round->records);
    *round = (struct round){.plan = round->plan, .error = round->error};
}
