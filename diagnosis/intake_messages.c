/* What a record tells of past messages and idle requests, and what a buffer's detach waits for. */
#include "diagnosis/intake_parts.h"

static void add_past(struct intake *intake, int view, const past_message_list *messages,
                     bool is_probe)
{
    FOR_EACH_ITEM (message, *messages) {
        *vector_append(&intake->job->past_transfers) =
            (struct past_transfer){.view = view,
                                   .peer = intake_peer(message->world_peer),
                                   .tag = intake_tag(message->tag),
                                   .order = number_or(message->order, 0),
                                   .location = intake_text(intake, message->location),
                                   .is_send = message->direction == DIRECTION_SENT,
                                   .is_probe = is_probe,
                                   .buffered = message->buffered,
                                   .any_source = message->any_source,
                                   .any_tag = message->any_tag};
    }
}

/* A runtime may give the sender only as a position. */
static int sender_of(struct job *job, int view, const struct envelope_record *actual)
{
    int sender = intake_peer(actual->world_peer), position = intake_peer(actual->peer);
    if (view == NONE)
        return position;
    return sender >= 0 || position < 0 ? sender
                                       : group_member(job->views.items[view].peers, position);
}

/* A receive that has its message, and is or may be a wildcard. */
static void add_unwaited(struct intake *intake, int view, const struct operation_record *receive)
{
    int peer = intake_peer(receive->peer), tag = intake_tag(receive->tag);
    if (!receive->actual || (peer >= 0 && tag >= 0))
        return;
    *vector_append(&intake->job->past_transfers) = (struct past_transfer){
        .view = view,
        .peer = peer >= 0 && view != NONE ? intake_peer(receive->world_peer)
                                          : sender_of(intake->job, view, receive->actual),
        .tag = intake_tag(receive->actual->tag),
        .order = INT64_MAX,
        .location = intake_text(intake, receive->location),
        .any_source = peer == ANY,
        .any_tag = tag == ANY,
        .unwaited = true,
        .may_be_wildcard = peer != ANY && tag != ANY};
}

static void add_idle(struct intake *intake, int view, const struct request_record *request,
                     bool freed)
{
    const struct operation_record *operation = &request->operation;
    *vector_append(&intake->job->idle_requests) =
        (struct idle_request){.view = view,
                              .peer = intake_peer(operation->world_peer),
                              .tag = intake_tag(operation->tag),
                              .location = intake_text(intake, operation->location),
                              .freed_location = intake_text(intake, request->freed_location),
                              .is_send = request->kind == REQUEST_SEND,
                              .freed = freed,
                              .started = operation->state != STATE_INACTIVE,
                              .synchronous = operation->synchronous,
                              .awaited = request->awaited};
}

static int view_of_request(struct intake *intake, const struct request_record *request)
{
    return view_with_id(intake, intake_text(intake, request->communicator), NULL);
}

static bool is_transfer_request(const struct request_record *request)
{
    return !request->internal &&
           (request->kind == REQUEST_SEND || request->kind == REQUEST_RECEIVE);
}

static void add_requests(struct intake *intake)
{
    FOR_EACH_ITEM (request, intake->record->requests) {
        int operation = operation_with_handle(intake, request->handle);
        if (!is_transfer_request(request))
            continue;
        /* An MPI may free its own request for a buffered send. */
        if (operation != NONE)
            intake->job->operations.items[operation].freed =
                request->freed && !request->operation.buffered;
        if (request->operation.state == STATE_INACTIVE)
            add_idle(intake, view_of_request(intake, request), request, false);
        else if (request->kind == REQUEST_RECEIVE)
            add_unwaited(intake, view_of_request(intake, request), &request->operation);
    }
    FOR_EACH_ITEM (request, intake->record->freed_requests) {
        if (is_transfer_request(request) || request->awaited)
            add_idle(intake, view_of_request(intake, request), request, true);
    }
}

static bool is_pending_send(const struct operation *operation)
{
    return operation->kind == OP_SEND && is_incomplete(operation) && !operation->internal;
}

/* A call that drains the buffer waits for at least one of the buffered sends. Where the runtime
 * does not say which those are, it may be any pending send. */
static void await_buffered_sends(struct intake *intake, struct call *call)
{
    struct job *job = intake->job;
    const struct rank *rank = intake->rank;
    bool flagged = false;
    FOR_SPAN (i, rank->operations)
        flagged |= is_pending_send(&job->operations.items[i]) && job->operations.items[i].buffered;
    call->awaited.first = (int)job->awaited.count;
    FOR_SPAN (i, rank->operations) {
        struct operation *send = &job->operations.items[i];
        if (!is_pending_send(send) || (flagged && !send->buffered))
            continue;
        send->buffered = false; /* the buffer no longer spares it the wait for its receive */
        add_awaited(job, call, i, true);
    }
    call->any = true;
    /* Its last send may have ended just now, unless the thread went on waiting between samples. */
    if (call->awaited.count && call->waiting && rank->settled &&
        (flagged || rank->sees_all_requests))
        call->doubts &= ~DOUBT(OPAQUE_CALL);
}

void intake_messages(struct intake *intake)
{
    struct job *job = intake->job;
    struct rank *rank = intake->rank;
    rank->past_transfers.first = (int)job->past_transfers.count;
    rank->idle_requests.first = (int)job->idle_requests.count;
    FOR_EACH_ITEM (comm, intake->record->communicators) {
        if (!comm->history.count && !comm->probed.count)
            continue;
        int view = view_with_id(intake, intake_text(intake, comm->id), NULL);
        add_past(intake, view, &comm->history, false);
        add_past(intake, view, &comm->probed, true);
    }
    add_requests(intake);
    rank->past_transfers.count = (int)job->past_transfers.count - rank->past_transfers.first;
    rank->idle_requests.count = (int)job->idle_requests.count - rank->idle_requests.first;

    FOR_SPAN (i, rank->calls) {
        struct call *call = &job->calls.items[i];
        /* Another thread might be sending past the buffer, or waiting for those sends itself. */
        if (call->step.type.drains_buffer && call->blocked && !call->awaited.count &&
            rank->sees_matching && rank->calls.count == 1)
            await_buffered_sends(intake, call);
    }
}
