/* What stacks add: which requests a call waits for, where the runtime keeps no list of calls. */
#include "diagnosis/intake_parts.h"

#include <stdlib.h>

/* Whether the thread is in a loop that waits, and not on its way into or out of the call. */
static bool is_waiting(const struct rank *rank, const struct thread_record *thread)
{
    return thread->mpi_state.bits & MPI_STATE_WAITING ||
           (rank->settled && thread->mpi_state.bits & MPI_STATE_IN_WAIT_FUNCTION);
}

static bool may_wait_for(const struct call *call, const struct operation *operation)
{
    enum call_class class = call->step.type.class;
    bool sends = operation->kind == OP_SEND, receives = operation->kind == OP_RECEIVE;
    if (operation->kind == OP_MESSAGE || operation->state == OP_INACTIVE)
        return false;
    if (class == CALL_DERIVED)
        return true; /* files are written with messages that look like the program's */
    if (class == CALL_COLLECTIVE)
        return (operation->internal || call->step.type.takes_tag) && (sends || receives);
    if (operation->internal)
        return false;
    switch (class) {
    case CALL_SEND:
        return sends;
    case CALL_RECEIVE:
        return receives && !operation->probe;
    case CALL_PROBE:
        return operation->probe;
    case CALL_SENDRECV:
        return sends || receives;
    default:
        return class == CALL_WAIT || class == CALL_WAIT_ALL || class == CALL_WAIT_ANY;
    }
}

/* A wait on several requests leaves its marks on them, and the runtime lists it with no name. */
static const struct call_record *marked_wait(const struct intake *intake,
                                             const struct thread_record *thread)
{
    FOR_EACH_ITEM (listed, intake->record->calls) {
        if (!*or_empty(listed->name) &&
            (is_on_stack(thread, listed->stack_address) || !intake->rank->thread_multiple))
            return listed;
    }
    return NULL;
}

/* A runtime may list no requests of files, windows or MPI_Comm_idup, whose rounds are internal. */
static bool may_have_unlisted_requests(const struct intake *intake)
{
    FOR_SPAN (index, intake->rank->operations) {
        const struct operation *operation = &intake->job->operations.items[index];
        if (operation->kind == OP_COLLECTIVE && operation->internal)
            return true;
    }
    return intake->has_derived;
}

static void take_marked(struct intake *intake, struct call *call, const struct call_record *marked,
                        bool spinning)
{

    enum call_class class = call->step.type.class;
    FOR_EACH_ITEM (handle, marked->requests) {
        int operation = operation_with_handle(intake, *handle);
        if (operation != NONE)
            add_awaited(intake->job, call, operation, true);
    }
    call->any =
        class == CALL_WAIT_ANY || (class != CALL_WAIT_ALL && marked->kind != CALL_KIND_WAIT_ALL);
    /* A wait for all may still be marking, but needs those that it has marked. */
    bool whole = spinning && (size_t)call->awaited.count == marked->requests.count;
    whole &= class != CALL_WAIT_ANY || !may_have_unlisted_requests(intake);
    if (call->awaited.count && (whole || class == CALL_WAIT_ALL))
        call->doubt = NO_DOUBT;
}

/* How firmly a thread is tied to a request: the higher, the firmer. Its stack may have stale
 * pointers. */
enum { NOT_REFERENCED = 0, ON_STACK = 1, IN_REGISTERS = 2 };

static void note_references(const struct intake *intake, const address_list *handles, int firmness,
                            unsigned char *references)
{
    FOR_EACH_ITEM (handle, *handles) {
        int operation = operation_with_handle(intake, *handle);
        if (operation != NONE)
            references[operation - intake->rank->operations.first] = firmness;
    }
}

/* For each of the rank's operations, how firmly the thread is tied to it. */
static unsigned char *references_of(const struct intake *intake, const struct thread_record *thread)
{
    struct span operations = intake->rank->operations;
    unsigned char *references = xcalloc(operations.count, sizeof *references);
    note_references(intake, &thread->references.on_stack, ON_STACK, references);
    note_references(intake, &thread->references.in_registers, IN_REGISTERS, references);
    FOR_SPAN (index, operations) {
        if (intake->job->operations.items[index].blocking && !intake->rank->thread_multiple)
            references[index - operations.first] = IN_REGISTERS;
    }
    return references;
}

/* The call is shown with the requests that it is tied to most firmly, and may be released by any.
 */
static void take_referenced(struct intake *intake, struct call *call,
                            const struct thread_record *thread, bool spinning)
{
    struct job *job = intake->job;
    const struct rank *rank = intake->rank;
    enum call_class class = call->step.type.class;
    unsigned char *references = references_of(intake, thread);
    int firmest = NONE, firmest_complete = NONE;
    bool in_background = false;
    FOR_SPAN (index, rank->operations) {
        const struct operation *operation = &job->operations.items[index];
        int *firm = is_incomplete(operation) ? &firmest : &firmest_complete;
        if (may_wait_for(call, operation) && references[index - rank->operations.first] > *firm)
            *firm = references[index - rank->operations.first];
        in_background |= operation->kind == OP_COLLECTIVE && !operation->internal;
    }
    bool pinned = firmest == IN_REGISTERS;
    FOR_SPAN (index, rank->operations) {
        const struct operation *operation = &job->operations.items[index];
        int firmness = references[index - rank->operations.first];
        if (is_incomplete(operation) && may_wait_for(call, operation) && (firmness || !pinned))
            add_awaited(job, call, index, firmness == firmest);
    }
    free(references);

    /* MPI_Wait, or a collective, may be waiting for a request that the runtime cannot list. */
    bool own_request = is_single_transfer(class);
    bool listed =
        own_request || class == CALL_SENDRECV || (class == CALL_COLLECTIVE && !in_background);
    bool alone = pinned && (own_request || class == CALL_WAIT) && !rank->sees_calls;
    /* A complete request may be the one that it has waited for, unless it went on spinning. */
    bool may_be_released = firmest_complete >= firmest && !(rank->settled && spinning);
    if (class == CALL_WAIT_ALL || class == CALL_WAIT_ANY || firmest == NONE)
        return;
    call->any = true;
    if (may_be_released)
        call->doubt = DOUBT_MATCHED;
    else if (alone || (spinning && (pinned || listed)))
        call->doubt = NO_DOUBT;
}

/* Members agree on a new communicator's id in nonblocking collectives. The call may be released by
 * any of those, or by any message of one. */
static void take_background(struct intake *intake, struct call *call, bool spinning)
{
    bool collective = false, finished = false;
    FOR_SPAN (index, intake->rank->operations) {
        const struct operation *operation = &intake->job->operations.items[index];
        bool is_round = is_transfer(operation) && operation->internal;
        if (!is_round && operation->kind != OP_COLLECTIVE)
            continue;
        if (is_incomplete(operation))
            add_awaited(intake->job, call, index, is_round);
        collective |= !is_round && is_incomplete(operation);
        finished |= !is_round && operation->state == OP_COMPLETE;
    }
    call->any = true;
    if (collective && spinning)
        call->doubt = finished && !intake->rank->settled ? DOUBT_MATCHED : NO_DOUBT;
}

/* The program's communicator that a collective is on. */
static int view_in_use(struct intake *intake, const struct call *call,
                       const struct thread_record *thread)
{
    const struct job *job = intake->job;
    int view = NONE;
    FOR_SPAN (i, call->awaited) {
        if (job->awaited.items[i].likely && view == NONE)
            view = job->operations.items[job->awaited.items[i].operation].view;
    }
    FOR_EACH_ITEM (id, thread->references.communicators) {
        if (text_is_known(*id) && (view == NONE || job->views.items[view].internal)) {
            int other = view_with_id(intake, intake_text(intake, *id), NULL);
            if (other != NONE && !job->views.items[other].internal)
                view = other;
        }
    }
    return view;
}

void infer_wait(struct intake *intake, struct call *call, const struct thread_record *thread)
{
    enum call_class class = call->step.type.class;
    if (!waits_for_requests(class) && !is_collective(class))
        return;
    const struct call_record *marked = marked_wait(intake, thread);
    bool spinning = is_waiting(intake->rank, thread);
    if (is_collective(class) && thread->mpi_state.bits & MPI_STATE_MAKING_COMMUNICATOR &&
        !call->step.type.takes_tag)
        take_background(intake, call, spinning);
    else if (marked && class != CALL_SENDRECV) /* which marks only one half at a time */
        take_marked(intake, call, marked, spinning);
    else
        take_referenced(intake, call, thread, spinning);
    if (is_collective(class) && call->view == NONE)
        call->view = view_in_use(intake, call, thread);
    if (call->view != NONE && !*call->communicator)
        call->communicator = intake->job->views.items[call->view].id;
}
