/* What stacks add: which requests a call waits for, where the runtime keeps no list of calls. */
#include "diagnosis/intake_parts.h"

#include <stdlib.h>

static bool may_wait_for(const struct call *call, const struct operation *operation)
{
    enum call_class class = call->step.type.class;
    bool sends = operation->kind == OP_SEND, receives = operation->kind == OP_RECEIVE;
    if (operation->kind == OP_MESSAGE || operation->state == OP_INACTIVE)
        return false;
    if (class == CALL_DERIVED)
        return true; /* files are written with messages that look like the program's */
    /* A send that is on no known communicator may be the program's or a collective's. */
    if (class == CALL_COLLECTIVE)
        return (operation->internal || operation->view == NONE || call->step.type.takes_tag) &&
               (sends || receives);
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
        return class == CALL_WAIT || class == CALL_WAIT_ALL || class == CALL_WAIT_ANY ||
               class == CALL_POLL;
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

static void take_marked(struct intake *intake, struct call *call, const struct call_record *marked)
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
    bool whole = call->waiting && (size_t)call->awaited.count == marked->requests.count;
    whole &= class != CALL_WAIT_ANY || intake->rank->sees_all_requests;
    if (call->awaited.count && (whole || class == CALL_WAIT_ALL))
        call->doubts = 0;
}

/* How firmly a thread is tied to a request: the higher, the firmer. Its stack may have stale
 * pointers. */
enum { NOT_REFERENCED = 0, ON_STACK = 1, IN_OTHER_REGISTERS = 2, IN_REGISTERS = 3 };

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
    /* Only with counters has it been shown that a request in a register is the call's own. */
    note_references(intake, &thread->references.in_registers,
                    intake->rank->counts_arrivals ? IN_REGISTERS : IN_OTHER_REGISTERS, references);
    FOR_SPAN (index, operations) {
        if (intake->job->operations.items[index].blocking && !intake->rank->thread_multiple)
            references[index - operations.first] = IN_REGISTERS;
    }
    return references;
}

/* The call is shown with the requests that it is tied to most firmly, and may be released by any.
 */
static void take_referenced(struct intake *intake, struct call *call,
                            const struct thread_record *thread)
{
    struct job *job = intake->job;
    const struct rank *rank = intake->rank;
    enum call_class class = call->step.type.class;
    unsigned char *references = references_of(intake, thread);
    int firmest = NONE, firmest_complete = NONE;
    bool in_background = false, has_own_message = false;
    FOR_SPAN (index, rank->operations) {
        const struct operation *operation = &job->operations.items[index];
        int *firm = is_incomplete(operation) ? &firmest : &firmest_complete;
        if (may_wait_for(call, operation) && references[index - rank->operations.first] > *firm)
            *firm = references[index - rank->operations.first];
        in_background |= operation->kind == OP_COLLECTIVE && !operation->internal;
        has_own_message |=
            is_transfer(operation) && operation->internal && is_incomplete(operation);
    }
    bool pinned = firmest == IN_REGISTERS && class != CALL_WAIT_ALL && class != CALL_WAIT_ANY;
    FOR_SPAN (index, rank->operations) {
        const struct operation *operation = &job->operations.items[index];
        int firmness = references[index - rank->operations.first];
        if (is_incomplete(operation) && may_wait_for(call, operation) && (firmness || !pinned))
            add_awaited(job, call, index, firmness == firmest);
    }
    free(references);

    /* The call must be waiting for one of these, and for nothing that the runtime cannot list. A
     * collective's pending message is this call's only if nothing else can have started one. */
    bool own_request = is_single_transfer(class) || class == CALL_SENDRECV;
    bool only_collective = !in_background && intake->threads_in_mpi <= 1;
    bool listed = own_request || (waits_for_requests(class) && rank->sees_all_requests) ||
                  (only_collective &&
                   (class == CALL_COLLECTIVE || (has_own_message && !rank->counts_arrivals)));
    bool waits_for_one = class != CALL_WAIT_ALL && class != CALL_WAIT_ANY;
    bool alone = pinned && (is_single_transfer(class) || class == CALL_WAIT) && !rank->sees_calls;
    /* A complete request may be the one that it has waited for, unless it went on spinning. */
    bool may_be_released = firmest_complete >= firmest && !(rank->settled && call->waiting);
    /* A runtime with counters marks the requests of a wait for several, once it has begun to wait.
     */
    if (firmest == NONE || (!waits_for_one && rank->counts_arrivals))
        return;
    call->any = true;
    if (may_be_released)
        call->doubts |= DOUBT(MATCHED);
    else if (alone || (call->waiting && (pinned || listed)))
        call->doubts = 0;
}

/* Members agree on a new communicator's id in nonblocking collectives. The call may be released by
 * any of those, or by any message of one. */
static void take_background(struct intake *intake, struct call *call)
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
    if (collective && call->waiting)
        call->doubts = finished && !intake->rank->settled ? DOUBT(MATCHED) : 0;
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

void infer_poll(struct intake *intake, struct call *call)
{
    FOR_SPAN (index, intake->rank->operations) {
        const struct operation *operation = &intake->job->operations.items[index];
        if (is_incomplete(operation) && may_wait_for(call, operation))
            add_awaited(intake->job, call, index, true);
    }
}

void infer_wait(struct intake *intake, struct call *call, const struct thread_record *thread)
{
    enum call_class class = call->step.type.class;
    if (!waits_for_requests(class) && !is_collective(class))
        return;
    const struct call_record *marked = marked_wait(intake, thread);

    if (is_collective(class) && thread->mpi_state.bits & MPI_STATE_MAKING_COMMUNICATOR &&
        !call->step.type.takes_tag)
        take_background(intake, call);
    else if (marked && class != CALL_SENDRECV) /* which marks only one half at a time */
        take_marked(intake, call, marked);
    else
        take_referenced(intake, call, thread);
    if (is_collective(class) && call->view == NONE)
        call->view = view_in_use(intake, call, thread);
    if (call->view != NONE && !*call->communicator)
        call->communicator = intake->job->views.items[call->view].id;
}
