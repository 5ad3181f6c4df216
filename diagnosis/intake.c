#include "diagnosis/intake.h"

#include "diagnosis/intake_parts.h"

static void read_flags(struct intake *intake)
{
    struct rank *rank = intake->rank;
    const struct rank_record *record = intake->record;
    const struct samples_record *samples = &record->samples;
    rank->sees_matching = record->sees.bits & SEES_MATCHING;
    rank->sees_calls = record->sees.bits & SEES_CALLS;
    rank->sees_collective_messages = record->sees.bits & SEES_COLLECTIVE_MESSAGES;
    rank->has_queues = is_known(record->communicators) && (rank->sees_matching || rank->sees_calls);
    rank->thread_multiple = record->thread_multiple;
    rank->uninitialized = record->phase == PHASE_UNINITIALIZED;
    rank->finalized = record->phase == PHASE_FINALIZED;
    rank->finalizing = rank->finalized || record->phase == PHASE_FINALIZING;
    rank->moved = samples->moved == TRUTH_YES;
    rank->sampled_twice = rank->moved || samples->moved == TRUTH_NO;
    rank->stopped = samples->stopped == TRUTH_YES;
    rank->settled = samples->moved == TRUTH_NO && !rank->stopped && samples->ran == TRUTH_YES;
    rank->problem = intake_text(intake, record->problem);
}

static enum doubt doubt_about_rank(const struct intake *intake)
{
    const struct rank *rank = intake->rank;
    if (rank->moved)
        return DOUBT_MOVED;
    if (rank->uninitialized)
        return DOUBT_STARTING;
    if (!rank->has_queues)
        return rank->finalized ? NO_DOUBT : DOUBT_NO_QUEUES;
    if (intake->record->unmodelled)
        return DOUBT_UNMODELLED;
    if (intake->record->changing || record_has_partial_list(intake->record))
        return DOUBT_CHANGING;
    if (!rank->sees_matching && !rank->settled && rank->state == RANK_BLOCKED)
        return rank->sampled_twice ? DOUBT_NOT_RUN : DOUBT_ONE_SAMPLE;
    return rank->doubt;
}

uint64_t progress_mark_of(const struct rank_record *record)
{
    enum { GONE = 1 };
    if (record->exited || record->phase == PHASE_FINALIZED)
        return GONE;
    if (!is_known(record->progress))
        return 0;
    return record->progress.value + mpidbg_tag_digest((int)number_or(record->pid, 0));
}

void job_add_record(struct job *job, const struct rank_record *record, int number)
{
    struct rank *rank = vector_append(&job->ranks);
    struct intake intake = {.job = job, .rank = rank, .record = record};
    *rank = job->absent_rank;
    rank->number = number;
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
    rank->views.count = (int)job->views.count - rank->views.first;
    rank->operations.count = (int)job->operations.count - rank->operations.first;

    intake_calls(&intake);
    intake_stacks(&intake);
    rank->doubt = doubt_about_rank(&intake);
    hash_deinit(&intake.operations_by_handle);
}
