/* The point-to-point calls other than the plain blocking ones. */
#include "recorder/messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool history_create(struct comm *comm, struct mpiq_history *history, const uint64_t **notes)
{
    int saved_errno = errno;
    struct message_ring *ring = calloc(1, sizeof *ring);
    errno = saved_errno;
    if (!ring) {
        distrust_traffic(comm);
        return false;
    }
    *notes = ring->notes;
    history->messages = ring->messages;
    return true;
}

/* Where the arguments of a combined send and receive are. The send's come first. */
struct exchange {
    int data, source, tag, comm;
};

static struct exchange exchange_of(const struct function *function)
{
    int comm = function->arity - 2;
    bool replaces = comm == 7;
    return (struct exchange){replaces ? BUFFER : TAG + 1, comm - 2, comm - 1, comm};
}

static void describe_arguments(struct frame *frame, const struct function *function,
                               struct mpiq_request *operation, const word *data)
{
    describe_data(operation, datatype_of(frame->thread, data[DATATYPE]), data[BUFFER],
                  count_of(function, data[COUNT]));
}

/* MPI has no synchronous MPI_Sendrecv, so --sync-sends makes one from its parts. */
static int exchange_synchronously(const word *arguments, struct exchange at)
{
    const word *in = arguments + at.data;
    MPI_Comm comm = AS(MPI_Comm, arguments[at.comm]);
    MPI_Request send;
    int result = MPI(Issend)(AS(void *, arguments[BUFFER]), (int)arguments[COUNT],
                             AS(MPI_Datatype, arguments[DATATYPE]), (int)arguments[PEER],
                             (int)arguments[TAG], comm, &send);
    result = true_result(result);
    if (result != MPI_SUCCESS)
        return result;
    result = MPI(Recv)(AS(void *, in[BUFFER]), (int)in[COUNT], AS(MPI_Datatype, in[DATATYPE]),
                       (int)arguments[at.source], (int)arguments[at.tag], comm,
                       AS(MPI_Status *, arguments[at.comm + 1]));
    int sent = MPI(Wait)(&send, MPI_STATUS_IGNORE);
    return true_result(result != MPI_SUCCESS ? result : sent);
}

int record_sendrecv(struct frame *frame, const struct function *function, word *arguments)
{
    struct exchange at = exchange_of(function);
    struct mpiq_request *send = &frame->operations[0], *receive = &frame->operations[1];
    bool synchronous = recorder.sync_sends && at.data != BUFFER && !function->large;
    describe_arguments(frame, function, send, arguments);
    describe_arguments(frame, function, receive, arguments + at.data);
    records_open();
    struct comm *comm = comm_find(arguments[at.comm]);
    if (!comm)
        return record_unknown(frame, function, arguments);
    post_blocking(frame, send, comm, MPIDBG_REQUEST_SEND,
                  synchronous ? MPIDBG_OP_INFO_SYNCHRONOUS : 0, arguments[PEER], arguments[TAG]);
    post_blocking(frame, receive, comm, MPIDBG_REQUEST_RECEIVE, 0, arguments[at.source],
                  arguments[at.tag]);
    enter_blocking(frame, comm, MPIDBG_CALL_WAIT_ALL, 2);
    records_close();

    MPI_Status spare;
    const MPI_Status *status =
        status_for(&LAST_ARGUMENT(function, arguments), has_wildcard(receive), &spare);
    int result = synchronous ? exchange_synchronously(arguments, at) : forward(function, arguments);

    records_open();
    if (result == MPI_SUCCESS)
        count_receive(comm, receive, status);
    leave_blocking(frame, frame->operations, 2, result);
    records_close();
    return result;
}

/* Opens the records, and gives a described request or NULL. */
INLINE struct request *begin_request(struct frame *frame, const struct function *function,
                                     const word *data, word peer, word tag, word communicator)
{
    const struct datatype *datatype = datatype_of(frame->thread, data[DATATYPE]);
    records_open();
    struct comm *comm = comm_find(communicator);
    struct request *request = comm ? request_create(frame, function->kind, comm) : NULL;
    if (request) {
        describe_data(&request->record, datatype, data[BUFFER], count_of(function, data[COUNT]));
        describe_envelope(&request->record, comm, peer, tag);
        request->record.operation_flags = mode_of(function);
    }
    return request;
}

/* Closes the records. The request is listed from here on, though it has no handle yet. */
INLINE int finish_request(struct frame *frame, const struct function *function,
                          const word *arguments, int arity, struct request *request)
{
    show_call(frame, MPIDBG_CALL_OTHER, request->record.comm, NULL, 0);
    records_close();
    int result = forward_with(function, arity, arguments);
    records_open();
    hide_call(frame);
    if (UNLIKELY(result != MPI_SUCCESS))
        distrust_traffic(comm_of(&request->record));
    request_publish(request, result, arguments[arity - 1]);
    records_close();
    return result;
}

int record_nonblocking(struct frame *frame, const struct function *function, word *arguments)
{
    struct request *request =
        begin_request(frame, function, arguments, arguments[PEER], arguments[TAG], arguments[COMM]);
    if (!request)
        return record_unknown(frame, function, arguments);
    post(&request->record, comm_of(&request->record), function->kind == MPIDBG_REQUEST_SEND);
    return finish_request(frame, function, arguments, REQUEST + 1, request);
}

int record_persistent(struct frame *frame, const struct function *function, word *arguments)
{
    struct request *request =
        begin_request(frame, function, arguments, arguments[PEER], arguments[TAG], arguments[COMM]);
    if (!request)
        return record_unknown(frame, function, arguments);
    request->record.flags = MPIDBG_REQUEST_INFO_PERSISTENT;
    request->record.state = MPIDBG_STATE_INACTIVE;
    return finish_request(frame, function, arguments, REQUEST + 1, request);
}

/* The request stands for the receive, which it needs in any case; the send is only counted. */
int record_isendrecv(struct frame *frame, const struct function *function, word *arguments)
{
    struct exchange at = exchange_of(function);
    struct mpiq_request *send = &frame->operations[0];
    describe_arguments(frame, function, send, arguments);
    struct request *request =
        begin_request(frame, function, arguments + at.data, arguments[at.source], arguments[at.tag],
                      arguments[at.comm]);
    if (!request)
        return record_unknown(frame, function, arguments);
    struct comm *comm = comm_of(&request->record);
    send->call_site = frame->call.call_site;
    send->operation_flags = 0;
    describe_envelope(send, comm, arguments[PEER], arguments[TAG]);
    count_send(comm, send);
    request->statusless = true;
    post(&request->record, comm, false);
    return finish_request(frame, function, arguments, function->arity, request);
}

/* Messages that a matching probe has taken, until they are received. */
static struct record_index messages_by_handle = EMPTY_INDEX(messages_by_handle);

static void keep_message(struct frame *frame, struct comm *comm, word handle,
                         const MPI_Status *status)
{
    const struct mpiq_request *probe = &frame->operations[0];
    count_receive(comm, probe, status);
    mpiq_note_progress();
    if ((unsigned)status->MPI_SOURCE >= (unsigned)comm->peers)
        return;
    struct request *message = request_create(frame, MPIDBG_REQUEST_RECEIVE, comm);
    if (!message)
        return;
    message->record.peer = message->record.actual_peer = status->MPI_SOURCE;
    message->record.tag = message->record.actual_tag = status->MPI_TAG;
    message->record.actual_bytes = status_bytes(status);
    message->record.state = MPIDBG_STATE_MATCHED;
    index_add(&messages_by_handle, &message->entry, handle);
}

/* A loop may find one message again and again, and only the first time is noted. */
static void remember_probed(struct comm *comm, const struct mpiq_request *probe,
                            const MPI_Status *status)
{
    struct mpiq_history *history = &comm->journal.probed;
    int peer = status->MPI_SOURCE;
    if ((unsigned)peer >= (unsigned)comm->peers)
        return;
    /* In place of a sequence number, which debuggers do not read here, it has the next receive's.
     */
    struct mpiq_message found = {(int64_t)comm->record.received.count, status_bytes(status),
                                 (word)probe->call_site, peer, status->MPI_TAG};
    if (history->count && memcmp(&history->messages[(history->count - 1) % MPIQ_HISTORY_SLOTS],
                                 &found, sizeof found) == 0)
        return;
    remember(comm, history, &comm->journal.probed_notes, found, wildcards_of(probe));
}

/* source, tag, comm, [flag], [message], status. The kind is that of the call. */
int record_probe(struct frame *frame, const struct function *function, word *arguments)
{
    struct mpiq_request *probe = &frame->operations[0];
    bool polls = function->kind == MPIDBG_CALL_POLL, matches = function->arity - polls == 5;
    describe_data(probe, &(struct datatype){0}, 0, 0);
    records_open();
    struct comm *comm = comm_find(arguments[2]);
    if (!comm) {
        records_close();
        return forward_locally(frame, function, arguments);
    }
    post_blocking(frame, probe, comm, MPIDBG_REQUEST_PROBE, 0, arguments[0], arguments[1]);
    enter_blocking(frame, comm, function->kind, 1);
    records_close();

    MPI_Status spare;
    const MPI_Status *status = status_for(&LAST_ARGUMENT(function, arguments), matches, &spare);
    int result = forward(function, arguments);

    records_open();
    hide_call(frame);
    mpiq_unlink(&probe->link);
    bool has_found = result == MPI_SUCCESS && status && (!polls || *AS(int *, arguments[3]));
    if (has_found && matches)
        keep_message(frame, comm, handle_at(arguments[3 + polls]), status);
    else if (has_found && has_wildcard(probe))
        remember_probed(comm, probe, status);
    if (!polls)
        mpiq_note_progress();
    comm_check_use(comm);
    records_close();
    return result;
}

/* buffer, count, datatype, message, and a status or, if the kind says so, a request. */
int record_mrecv(struct frame *frame, const struct function *function, word *arguments)
{
    const struct datatype *datatype = datatype_of(frame->thread, arguments[DATATYPE]);
    records_open();
    struct request *request =
        arguments[3] ? INDEX_FIND(&messages_by_handle, handle_at(arguments[3]), struct request)
                     : NULL;
    if (!request)
        return record_unknown(frame, function, arguments);
    index_remove(&messages_by_handle, &request->entry);
    describe_data(&request->record, datatype, arguments[BUFFER],
                  count_of(function, arguments[COUNT]));
    request->record.origin = frame->call.name;
    request->record.call_site = frame->call.call_site;
    post(&request->record, comm_of(&request->record), false);
    if (function->kind == MPIDBG_CALL_POLL)
        return finish_request(frame, function, arguments, function->arity, request);

    request->record.operation_flags = MPIDBG_OP_INFO_BLOCKING;
    int result = record_unknown(frame, function, arguments);
    records_open();
    request_destroy(request);
    records_close();
    return result;
}
