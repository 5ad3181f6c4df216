/* The point-to-point calls, and the parts of them, that transfers.h leaves out. */
#include "recorder/catalog.h"
#include "recorder/transfers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* ---- Making a communicator ready for messages ---- */

static struct comm no_comm = {.entry.key = UINT64_MAX};
struct comm *latest_comm = &no_comm;

void forget_latest_comm(void)
{
    latest_comm = &no_comm;
}

/* Gives a history its ring unless it has one, and says whether it could. */
static bool prepare_history(struct mpiq_history *history, const uint64_t **notes)
{
    if (history->messages)
        return true;
    int saved_errno = errno;
    struct message_ring *ring = calloc(1, sizeof *ring);
    errno = saved_errno;
    if (!ring)
        return false;
    *notes = ring->notes;
    history->messages = ring->messages;
    return true;
}

struct comm *comm_prepare_for_messages(word handle)
{
    struct comm *comm = comm_find(handle);
    if (!comm)
        return NULL;
    if (!comm->record.sends.last) {
        queue_init(&comm->record.sends);
        queue_init(&comm->record.receives);
    }
    if (comm->record.traffic ||
        (prepare_history(&comm->record.sent, &comm->journal.sent_notes) &&
         prepare_history(&comm->record.received, &comm->journal.received_notes) &&
         mpiq_traffic_create(&comm->record, 0)))
        return latest_comm = comm;
    distrust_traffic(comm);
    return NULL;
}

/* ---- What the hot handlers do apart ---- */

void count_receive_apart(struct comm *comm, const struct mpiq_request *operation,
                         const MPI_Status *status)
{
    count_receive(comm, operation, status);
}

struct comm *count_send_apart(struct comm *comm, struct frame *frame, int mode)
{
    struct mpiq_request *send = &frame->operations[SENT];
    struct mpiq_message message = {0, send->bytes, (word)frame->call.call_site, send->peer,
                                   send->tag};
    send->sequence = count_send(comm, message, mode);
    return comm;
}

int end_blocking_apart(struct frame *frame, const struct function *function,
                       const MPI_Status *status, int result)
{
    return end_blocking(frame, function, status, false, true_result(result), true);
}

int end_nonblocking_apart(struct frame *frame, const struct function *function, word communicator,
                          word handle_pointer, int result)
{
    return end_nonblocking(frame, function, communicator, handle_pointer, true_result(result),
                           true);
}

void list_request_apart(struct frame *frame, const struct function *function, word communicator,
                        word handle_pointer)
{
    enum { MOST_KEPT = 1024 };
    struct comm *comm = comm_for_messages(communicator);
    if (!comm)
        return;
    struct request *request =
        INDEX_FIND(&requests_by_handle, handle_at(handle_pointer), struct request);
    bool is_new = !request || request->form != FORM_UNUSED;
    if (!is_new)
        request_begin(request, frame, function->kind, comm);
    else if (!(request = request_create(frame, function->kind, comm)))
        return;
    describe_request(request, function, comm, draft_of(frame, function));
    if (is_new && requests_by_handle.count >= MOST_KEPT)
        request->form = FORM_OTHER; /* Its record then ends with it. */
    if (is_new)
        request_publish(request, MPI_SUCCESS, handle_pointer);
}

/* ---- Combined and persistent calls ---- */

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
    struct mpiq_request *send = &frame->operations[SENT], *receive = &frame->operations[RECEIVED];
    bool synchronous = recorder.sync_sends && at.data != BUFFER && !function->large;
    describe_arguments(frame, function, send, arguments);
    describe_arguments(frame, function, receive, arguments + at.data);
    records_open();
    struct comm *comm = comm_for_messages(arguments[at.comm]);
    if (!comm)
        return record_unknown(frame, function, arguments);
    post_blocking(frame, function, SENT, comm, synchronous ? MPIDBG_OP_INFO_SYNCHRONOUS : 0,
                  arguments[PEER], arguments[TAG]);
    post_blocking(frame, function, RECEIVED, comm, 0, arguments[at.source], arguments[at.tag]);
    show_call(frame, comm->wait_kind, &comm->record, frame->operation_list + SENT, 2);
    records_close();

    const MPI_Status *status =
        status_for(&LAST_ARGUMENT(function, arguments), has_wildcard(receive), &frame->status);
    int result = synchronous ? exchange_synchronously(arguments, at) : forward(function, arguments);

    leave_blocking(frame, send, true);
    mpiq_unlink(&receive->link);
    if (result == MPI_SUCCESS)
        count_receive(comm, receive, status);
    else
        distrust_traffic(comm);
    mpiq_note_progress();
    comm_check_use(comm);
    records_close();
    return result;
}

/* Opens the records, and gives a described request or NULL. */
INLINE struct request *begin_request(struct frame *frame, const struct function *function,
                                     const word *data, word peer, word tag, word communicator)
{
    const struct datatype *datatype = datatype_of(frame->thread, data[DATATYPE]);
    records_open();
    struct comm *comm = comm_for_messages(communicator);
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
    int64_t bytes = bytes_of(datatype_of(frame->thread, arguments[DATATYPE]),
                             count_of(function, arguments[COUNT]));
    struct request *request =
        begin_request(frame, function, arguments + at.data, arguments[at.source], arguments[at.tag],
                      arguments[at.comm]);
    if (!request)
        return record_unknown(frame, function, arguments);
    struct comm *comm = comm_of(&request->record);
    if (is_named(comm, arguments[PEER], arguments[TAG]))
        count_send(comm,
                   (struct mpiq_message){0, bytes, (word)frame->call.call_site,
                                         (int)arguments[PEER], (int)arguments[TAG]},
                   0);
    request->statusless = true;
    post(&request->record, comm, false);
    return finish_request(frame, function, arguments, function->arity, request);
}

/* ---- What probes find ---- */

/* Messages that a matching probe has taken, until they are received. */
static struct record_index messages_by_handle = EMPTY_INDEX(messages_by_handle);

void keep_message(struct frame *frame, word handle, const MPI_Status *status)
{
    const struct mpiq_request *probe = &frame->operations[PROBED];
    struct comm *comm = comm_of(probe);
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
    message->record.handle = handle;
    message->record.fortran_handle = FORTRAN_OBJECT(handle);
    index_add(&messages_by_handle, &message->entry, handle);
    mpiq_append(&catalog.matched, &message->record.link);
}

/* A loop may find one message again and again, and only the first time is noted. */
void remember_probed(const struct frame *frame, const MPI_Status *status)
{
    const struct mpiq_request *probe = &frame->operations[PROBED];
    struct comm *comm = comm_of(probe);
    struct mpiq_history *history = &comm->journal.probed;
    int peer = status->MPI_SOURCE;
    if ((unsigned)peer >= (unsigned)comm->peers ||
        !prepare_history(history, &comm->journal.probed_notes))
        return;
    /* In place of a sequence number, which debuggers do not read here, it has the next receive's.
     */
    struct mpiq_message found = {(int64_t)comm->record.received.count, status_bytes(status),
                                 (word)probe->call_site, peer, status->MPI_TAG};
    if (history->count && memcmp(&history->messages[(history->count - 1) % MPIQ_HISTORY_SLOTS],
                                 &found, sizeof found) == 0)
        return;
    remember(history, found, wildcards_of(probe));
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
    mpiq_unlink(&request->record.link);
    request->record.handle = 0;
    request->record.fortran_handle = MPIDBG_UNKNOWN;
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
