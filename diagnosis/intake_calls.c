/* The calls that a rank's threads are in, from the runtime's list joined to the stacks. */
#include "diagnosis/intake_parts.h"

#include <stdlib.h>
#include <string.h>

/* Stacks are searched for each call, and operations for each thread; this keeps both bounded. */
enum { THREAD_LIMIT = 1024 };

/* Whether the thread is in a loop that waits, and not at work or on its way into or out of the
 * call. */
static bool is_waiting(const struct rank *rank, const struct thread_record *thread)
{
    return thread->mpi_state.bits & MPI_STATE_WAITING ||
           (rank->settled && thread->mpi_state.bits & MPI_STATE_IN_WAIT_FUNCTION);
}

static struct call *add_call(struct intake *intake, const struct call_record *named,
                             const struct thread_record *thread)
{
    struct job *job = intake->job;
    struct call *call = vector_append(&job->calls);
    *call = (struct call){.rank = intake->rank->number,
                          .view = NONE,
                          .thread = number_or(named->thread, number_or(thread->id, 0)),
                          .location = intake_text(intake, named->location),
                          .communicator = job->empty,
                          .step = intake_step(intake, named),
                          .waiting = is_waiting(intake->rank, thread),
                          .doubts = DOUBT(OPAQUE_CALL),
                          .awaited.first = (int)job->awaited.count,
                          .absent = NONE,
                          .holder = NONE};
    intake_caller(intake, call, thread);
    call->blocked = call->step.type.class != CALL_LOCAL && call->step.type.class != CALL_POLL;
    call->any = call->step.type.class == CALL_WAIT_ANY;
    call->polls = call->step.type.class == CALL_POLL && thread->polling;
    /* Where the MPI's own queues can be read, its waiting loop is known too. */
    if (intake->rank->sees_matching && !call->waiting && call->step.type.class != CALL_FINALIZE)
        call->doubts |= DOUBT(NOT_WAITING);
    intake_calls_around(intake, call, &thread->mpi_call);
    intake->rank->calls.count++;
    return call;
}

/* The number of threads if it is none of them. */
static size_t thread_of(const struct rank_record *record, const struct call_record *listed)
{
    int64_t id = number_or(listed->thread, 0);
    size_t i = 0;
    for (; i < record->threads.count; i++) {
        const struct thread_record *thread = &record->threads.items[i];
        if (id > 0 ? number_or(thread->id, 0) == id : is_on_stack(thread, listed->stack_address))
            break;
    }
    return i;
}

static void take_requests(struct intake *intake, struct call *call, const address_list *requests)
{
    FOR_EACH_ITEM (handle, *requests) {
        int operation = operation_with_handle(intake, *handle);
        if (operation != NONE)
            add_awaited(intake->job, call, operation, true);
    }
    /* A request that is not listed may have completed. */
    bool all_listed = (size_t)call->awaited.count == requests->count;
    if (call->awaited.count && (all_listed || !call->any))
        call->doubts = 0;
}

static void take_poll(struct intake *intake, struct call *call)
{
    if (!call->awaited.count)
        infer_poll(intake, call);
    call->any = true;
    call->doubts = DOUBT(POLLING);
}

static void add_listed_call(struct intake *intake, const struct call_record *listed,
                            const struct thread_record *thread)
{
    const struct stack_call_record *seen = &thread->mpi_call;
    struct call *call = add_call(intake, listed, thread);
    call->communicator = intake_text(intake, listed->communicator);
    call->view = view_with_id(intake, call->communicator, listed->object);
    call->any = listed->kind == CALL_KIND_WAIT_ANY;
    bool on_requests = call->any || listed->kind == CALL_KIND_WAIT_ALL;
    bool collective = listed->kind == CALL_KIND_COLLECTIVE;
    call->blocked =
        listed->kind != CALL_KIND_POLL && (call->blocked || listed->kind != CALL_KIND_OTHER);
    if (call->polls && !call->blocked) {
        take_requests(intake, call, &listed->requests);
        take_poll(intake, call);
        if (!listed->requests.count && seen->arguments)
            intake_arguments(intake, call, seen->arguments);
    }
    if (!call->blocked)
        return;
    if (collective && !waits_for_group(call->step.type.class))
        call->step.type.class = CALL_COLLECTIVE;
    note_step(intake->job, call->view, &call->step);
    if (on_requests || collective)
        take_requests(intake, call, &listed->requests);
    if (!call->awaited.count && intake->rank->sees_matching)
        infer_wait(intake, call, thread);
}

static void add_call_on_stack(struct intake *intake, const struct thread_record *thread)
{
    struct call_record named = {.name = thread->mpi_call.name,
                                .location = thread->mpi_call.location};
    struct call *call = add_call(intake, &named, thread);
    if (call->polls)
        take_poll(intake, call);
    else if (call->blocked && intake->rank->sees_matching)
        infer_wait(intake, call, thread);
    if ((call->blocked || call->polls) && thread->mpi_call.arguments)
        intake_arguments(intake, call, thread->mpi_call.arguments);
}

/* A thread that is between two polls counts as if it were in the next. */
static void add_next_poll(struct intake *intake, const struct thread_record *thread)
{
    struct thread_record in_poll = thread_in_next_poll(thread);
    add_call_on_stack(intake, &in_poll);
    free(in_poll.frames.items);
}

/* Some runtimes do not say how far MPI_Finalize has come. The program's callbacks run before it
 * waits for anything, so a thread that waits there is past them. */
static void infer_finalizing(struct rank *rank, const struct call *call)
{
    if (call->step.type.class != CALL_FINALIZE || rank->finalizing || rank->counts_arrivals ||
        rank->sees_calls)
        return;
    rank->finalizing = true;
    if (!call->waiting)
        rank->doubts |= rank->sees_matching ? DOUBT(NOT_WAITING) : DOUBT(OPAQUE_CALL);
}

/* Sets the rank's state from its calls. `free_threads` has the doubts about threads outside MPI. */
static void settle_state(struct intake *intake, doubt_set free_threads)
{
    struct rank *rank = intake->rank;
    rank->state = RANK_ACTIVE;
    FOR_SPAN (index, rank->calls) {
        struct call *call = &intake->job->calls.items[index];
        call->blocked &= !rank->finalized;
        infer_finalizing(rank, call);
        if (call->blocked)
            rank->state = RANK_BLOCKED;
        else if (!call->polls)
            free_threads |= DOUBT(BUSY_THREADS);
        rank->polls |= call->polls;
    }
    /* Between two polls any thread may take its turn. Without queues, the thread level is unknown.
     */
    bool threads_may_call = rank->thread_multiple || rank->polls || !rank->has_queues;
    if (is_held(rank) && !rank->finalizing && threads_may_call)
        rank->doubts |= free_threads;
}

void intake_calls(struct intake *intake)
{
    static const struct thread_record unseen_thread;
    struct rank *rank = intake->rank;
    const struct rank_record *record = intake->record;
    rank->calls.first = (int)intake->job->calls.count;
    if (!rank->sees_calls)
        name_private_communicators(intake);
    if (record->threads.count > THREAD_LIMIT || record->calls.count > THREAD_LIMIT) {
        rank->error = intake_text(intake, "it has more than 1024 threads");
        return;
    }

    FOR_EACH_ITEM (thread, record->threads) {
        intake->threads_in_mpi += is_known(thread->mpi_call);
        rank->program_threads += thread->role != THREAD_OF_RUNTIME;
    }

    bool has_listed_call[THREAD_LIMIT + 1] = {false};
    FOR_EACH_ITEM (listed, record->calls) {
        size_t index = thread_of(record, listed);
        const struct thread_record *thread =
            index < record->threads.count ? &record->threads.items[index] : &unseen_thread;
        bool calling_back = is_present(thread->in_callback) && !is_present(thread->mpi_call);
        if (*or_empty(listed->name) && !calling_back) {
            add_listed_call(intake, listed, thread);
            has_listed_call[index] = true;
        }
    }

    bool stacks_seen = false;
    doubt_set free_threads = record->threads.count ? 0 : DOUBT(BUSY_THREADS);
    FOR_EACH_ITEM (thread, record->threads) {
        stacks_seen |= thread->frames.count > 0;
        if (rank->sees_matching && thread->mpi_state.bits & MPI_STATE_MATCHING)
            rank->doubts |= DOUBT(CHANGING);
        if (has_listed_call[thread - record->threads.items] || thread->role == THREAD_OF_RUNTIME)
            continue;
        if (is_known(thread->mpi_call))
            add_call_on_stack(intake, thread);
        else if (thread->polling && is_known(thread->next_poll))
            add_next_poll(intake, thread);
        else
            free_threads |= doubts_about_thread(intake, thread);
    }

    settle_state(intake, free_threads);
    if (!rank->calls.count && !stacks_seen && !rank->sees_calls) {
        rank->state = RANK_UNREAD;
        rank->error = intake_text(intake, "its stacks could not be read");
    }
}
