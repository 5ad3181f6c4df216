#include "diagnosis/intake.h"

#include "diagnosis/intake_parts.h"

static void read_flags(struct intake *intake)
{
    struct rank *rank = intake->rank;
    const struct rank_record *record = intake->record;
    const struct samples_record *samples = &record->samples;
    rank->counts_arrivals = record->sees.bits & SEES_MATCHING;
    rank->sees_matching = record->sees.bits & (SEES_MATCHING | SEES_QUEUES);
    rank->sees_all_requests = record->sees.bits & SEES_ALL_REQUESTS;
    rank->bypassed = record->recorder_bypassed;
    rank->progress_partial = record->progress_partial;
    rank->inbound_drained = record->inbound == INBOUND_DRAINED;
    rank->is_receiving = record->inbound == INBOUND_PENDING;
    rank->sees_calls = record->sees.bits & SEES_CALLS;
    rank->sees_collective_messages = record->sees.bits & SEES_COLLECTIVE_MESSAGES;
    rank->has_queues = is_known(record->communicators) && (rank->sees_matching || rank->sees_calls);
    rank->thread_multiple = record->thread_multiple;
    rank->uninitialized = record->phase == PHASE_UNINITIALIZED;
    rank->finalized = record->phase == PHASE_FINALIZED;
    rank->finalizing = rank->finalized || record->phase == PHASE_FINALIZING;
    /* A callback that MPI_Finalize runs may still send. */
    FOR_EACH_ITEM (thread, record->threads)
        rank->finalizing &= rank->finalized || !is_known(thread->in_callback);
    rank->moved = samples->moved == TRUTH_YES;
    rank->sampled_twice = rank->moved || samples->moved == TRUTH_NO;
    rank->stopped = samples->stopped == TRUTH_YES;
    rank->settled = samples->moved == TRUTH_NO && !rank->stopped && samples->ran == TRUTH_YES;
    rank->steady = samples->steady == TRUTH_YES && samples->ran == TRUTH_YES && !rank->moved;
    rank->pause_ms = number_or(samples->pause_ms, 0);
    rank->problem = intake_text(intake, record->problem);
}

/* Why equal samples may not show that a rank stands still. */
static doubt_set sampling_doubts(const struct intake *intake)
{
    const struct rank *rank = intake->rank;
    bool is_live = is_known(intake->record->samples);
    if (!is_held(rank))
        return 0;
    /* Counters that balance need no second sample, unless they are narrow enough to have wrapped. A
     * core cannot do better, so the report says what it assumes. */
    if (rank->counts_arrivals && rank->has_queues)
        return rank->narrow_counters && is_live && !rank->settled ? DOUBT(NARROW_COUNTERS) : 0;
    if (!is_live || (rank->has_queues && !rank->sampled_twice))
        return DOUBT(ONE_SAMPLE);
    if (intake->record->samples.ran != TRUTH_YES || rank->stopped)
        return DOUBT(NOT_RUN);
    if (rank->sees_calls)
        return 0;
    /* Nothing numbers its calls, so it must be seen to stay in one. */
    return (rank->steady ? 0 : DOUBT(UNSTEADY)) | (rank->progress_partial ? DOUBT(NO_COUNTERS) : 0);
}

static doubt_set doubts_about_rank(const struct intake *intake)
{
    const struct rank *rank = intake->rank;
    if (rank->moved)
        return DOUBT(MOVED);
    if (rank->uninitialized)
        return DOUBT(STARTING);
    if (!rank->has_queues && rank->finalized)
        return 0;
    doubt_set doubts = rank->doubts | sampling_doubts(intake);
    if (!rank->has_queues)
        return doubts | DOUBT(NO_QUEUES);
    if (intake->record->unmodelled)
        doubts |= DOUBT(UNMODELLED);
    if (rank->bypassed && !rank->counts_arrivals)
        doubts |= DOUBT(BYPASSED);
    if (intake->record->changing || record_has_partial_list(intake->record))
        doubts |= DOUBT(CHANGING);
    return doubts;
}

uint64_t progress_mark_of(const struct rank_record *record)
{
    enum { GONE = 1 };
    if (record->exited || record->phase == PHASE_FINALIZED)
        return GONE;
    if (!is_known(record->progress))
        return 0;
    uint64_t mark = record->progress.value + mpidbg_tag_digest((int)number_or(record->pid, 0));
    /* Without counters, a rank can send and go on to a wait with no change in its `progress`. */
    if (record->sees.bits & SEES_QUEUES && !(record->sees.bits & SEES_CALLS)) {
        FOR_EACH_ITEM (thread, record->threads) {
            int64_t caller = number_or(thread->mpi_call.frame, -1);
            if (caller >= 0 && caller < thread->frames.count)
                mark += thread->frames.items[caller].address.value;
        }
    }
    return mark;
}

void job_add_record(struct job *job, const struct rank_record *record, int number)
{
    struct rank *rank = job_add_rank(job, number);
    struct intake intake = {.job = job, .rank = rank, .record = record};
    rank->host = intake_text(&intake, record->host);
    rank->pid = number_or(record->pid, 0);
    rank->error = intake_text(&intake, record->error);
    rank->sample_id = intake_text(&intake, record->samples.id);
    rank->progress_mark = progress_mark_of(record);
    if (record->exited)
        rank->state = RANK_EXITED;
    if (*rank->error || rank->state == RANK_EXITED)
        return;
    read_flags(&intake);
    if (rank->stopped && rank->has_queues && !rank->sees_matching) {
        rank->error = intake_text(&intake, "it is stopped, so what it would do cannot be seen");
        return;
    }

    rank->views.first = (int)job->views.count;
    rank->operations.first = (int)job->operations.count;
    FOR_EACH_ITEM (comm, record->communicators)
        intake_communicator(&intake, comm);
    FOR_EACH_ITEM (request, record->requests)
        intake_request(&intake, request);

    rank->operations.count = (int)job->operations.count - rank->operations.first;

    intake_calls(&intake);
    intake_messages(&intake);
    intake_stacks(&intake);
    intake_activity(&intake);
    rank->doubts = doubts_about_rank(&intake);
    hash_deinit(&intake.operations_by_handle);
    hash_deinit(&intake.views_by_handle);
}
