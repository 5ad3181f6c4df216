/* MPI_Send, MPI_Recv, their modes and nonblocking forms, and the probes, to be inlined into their
 * wrappers. calls.h says what `careful` means. */
#ifndef MPIQ_RECORDER_TRANSFERS_H
#define MPIQ_RECORDER_TRANSFERS_H

#include "recorder/messages.h"

INLINE bool sends(const struct function *function)
{
    return function->kind == MPIDBG_REQUEST_SEND;
}

/* ---- Blocking calls ---- */

/* Opens the records, and takes back the call and its operation. */
INLINE struct comm *leave_blocking(struct frame *frame, struct mpiq_request *operation,
                                   bool careful)
{
    records_open_if(careful);
    hide_call_if(frame, careful);
    if (!careful || operation->link.list)
        dequeue(operation);
    return comm_of(operation);
}

INLINE int end_blocking(struct frame *frame, const struct function *function,
                        const MPI_Status *status, int result, bool careful)
{
    struct mpiq_request *operation = &frame->operations[sends(function) ? SENT : RECEIVED];
    struct comm *comm = leave_blocking(frame, operation, careful);
    if (result != MPI_SUCCESS)
        distrust_traffic(comm);
    else if (!sends(function))
        count_receive(comm, operation, status);
    mpiq_note_progress();
    comm_check_use(comm);
    records_close_if(careful);
    return end_call(frame, result, careful);
}

INLINE const struct datatype *
datatype_argument(struct frame *frame, const struct function *function, const word *arguments)
{
    return datatype_of_if(frame->thread, arguments[DATATYPE], function->careful);
}

INLINE int record_blocking(struct frame *frame, const struct function *function, word *arguments)
{
    int role = sends(function) ? SENT : RECEIVED;
    describe_data(&frame->operations[role], datatype_argument(frame, function, arguments),
                  arguments[BUFFER], count_of(function, arguments[COUNT]));
    records_open_if(function->careful);
    struct comm *comm = comm_for_messages(arguments[COMM]);
    if (UNLIKELY(!comm))
        return end_call(frame, record_unknown(frame, function, arguments), true);
    post_blocking(frame, function, role, comm, mode_of(function), arguments[PEER], arguments[TAG]);
    bool is_buffered = function->mode & MPIDBG_OP_INFO_BUFFERED && !comm->outside;
    show_call_if(frame, function->careful, is_buffered ? MPIDBG_CALL_POLL : comm->wait_kind,
                 &comm->record, frame->operation_list + role, 1);
    records_close_if(function->careful);

    bool is_wild = (int)arguments[PEER] == MPI_ANY_SOURCE || (int)arguments[TAG] == MPI_ANY_TAG;
    const MPI_Status *status =
        sends(function) ? NULL
                        : status_for(&LAST_ARGUMENT(function, arguments), is_wild, &frame->status);
    return FORWARD_AND_END(end_blocking, frame, function, arguments, status);
}

/* ---- Nonblocking calls. A send is counted before it leaves. The request is listed only once it
 * has its handle, since the record that last had this handle can then serve again. ---- */

/* What is known of a nonblocking call's message before the call. */
struct described_message {
    int64_t bytes, sequence;
    const char *datatype;
};

INLINE void describe_request(struct request *request, const struct function *function,
                             struct comm *comm, const word *arguments,
                             struct described_message message)
{
    struct mpiq_request *record = &request->record;
    record->buffer = AS(const void *, arguments[BUFFER]);
    record->count = count_of(function, arguments[COUNT]);
    record->bytes = message.bytes;
    record->datatype = message.datatype;
    record->sequence = message.sequence;
    record->operation_flags = mode_of(function);
    bool named = describe_envelope(record, comm, arguments[PEER], arguments[TAG]);
    request->form = sends(function)                  ? FORM_SEND
                    : named || !has_wildcard(record) ? FORM_RECEIVE
                                                     : FORM_WILDCARD;
    enqueue(record, comm, sends(function));
    if (UNLIKELY(comm->outside))
        request->form = FORM_OTHER;
}

/* Needs the records open. For a handle that has no record to serve again. */
void list_new_request(struct frame *frame, const struct function *function, const word *arguments,
                      int64_t bytes, int64_t sequence, const char *datatype);

INLINE void list_request(struct frame *frame, const struct function *function,
                         const word *arguments, struct described_message message)
{
    struct request *request =
        INDEX_FIND(&requests_by_handle, handle_at(arguments[REQUEST]), struct request);
    if (request && (sends(function) || UNLIKELY((int)arguments[PEER] == MPI_PROC_NULL)) &&
        request->form == FORM_SHARED)
        return;
    if (UNLIKELY(!request || request->form != FORM_UNUSED)) {
        /* Passing copies, and leaving out the datatype, frees registers on the other path. */
        const word copy[] = {
            [BUFFER] = arguments[BUFFER], [COUNT] = (word)count_of(function, arguments[COUNT]),
            [PEER] = arguments[PEER],     [TAG] = arguments[TAG],
            [COMM] = arguments[COMM],     [REQUEST] = arguments[REQUEST]};
        list_new_request(frame, function, copy, message.bytes, message.sequence, message.datatype);
        return;
    }
    struct comm *comm = comm_for_messages(arguments[COMM]);
    if (UNLIKELY(!comm))
        return;
    request_begin(request, frame, function->kind, comm);
    describe_request(request, function, comm, arguments, message);
}

INLINE int end_nonblocking(struct frame *frame, const struct function *function,
                           const word *arguments, struct described_message message, int result,
                           bool careful)
{
    struct comm *comm;
    records_open_if(careful);
    hide_call_if(frame, careful);
    if (result == MPI_SUCCESS)
        list_request(frame, function, arguments, message);
    else if ((comm = comm_find(arguments[COMM])))
        distrust_traffic(comm);
    mpiq_note_progress();
    records_close_if(careful);
    return end_call(frame, result, careful);
}

INLINE int record_nonblocking(struct frame *frame, const struct function *function, word *arguments)
{
    const struct datatype *datatype = datatype_argument(frame, function, arguments);
    struct described_message message = {
        message_bytes(datatype, count_of(function, arguments[COUNT])), MPIDBG_UNKNOWN,
        datatype->name};
    show_call_if(frame, function->careful, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    if (sends(function)) {
        records_open_if(function->careful);
        struct comm *comm = comm_for_messages(arguments[COMM]);
        if (LIKELY(comm) && is_named(comm, arguments[PEER], arguments[TAG]))
            message.sequence =
                count_send(comm,
                           (struct mpiq_message){0, message.bytes, (word)frame->call.call_site,
                                                 (int)arguments[PEER], (int)arguments[TAG]},
                           mode_of(function));
        records_close_if(function->careful);
    }
    return FORWARD_AND_END(end_nonblocking, frame, function, arguments, arguments, message);
}

/* ---- Probes: source, tag, comm, [flag], [message], status. The kind is that of the call. ---- */

INLINE bool polls(const struct function *function)
{
    return function->kind == MPIDBG_CALL_POLL;
}

INLINE bool takes_message(const struct function *function)
{
    return function->arity - polls(function) == 5;
}

/* Both need the records open. They note what the frame's probe has taken, or has only seen. */
void keep_message(struct frame *frame, word handle, const MPI_Status *status);
void remember_probed(const struct frame *frame, const MPI_Status *status);

INLINE int end_probe(struct frame *frame, const struct function *function, const word *arguments,
                     const MPI_Status *status, int result, bool careful)
{
    struct comm *comm = leave_blocking(frame, &frame->operations[PROBED], careful);
    if (result == MPI_SUCCESS && (!polls(function) || *AS(int *, arguments[3])) && status) {
        if (takes_message(function))
            keep_message(frame, handle_at(arguments[3 + polls(function)]), status);
        else if (has_wildcard(&frame->operations[PROBED]))
            remember_probed(frame, status);
    }
    if (!polls(function))
        mpiq_note_progress();
    comm_check_use(comm);
    records_close_if(careful);
    return end_call(frame, result, careful);
}

INLINE int record_probe(struct frame *frame, const struct function *function, word *arguments)
{
    records_open_if(function->careful);
    struct comm *comm = comm_for_messages(arguments[2]);
    if (UNLIKELY(!comm)) {
        records_close();
        show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
        int result = forward(function, arguments);
        hide_call(frame);
        return end_call(frame, result, true);
    }
    post_blocking(frame, function, PROBED, comm, 0, arguments[0], arguments[1]);
    show_call_if(frame, function->careful,
                 polls(function) && !comm->outside ? MPIDBG_CALL_POLL : comm->wait_kind,
                 &comm->record, frame->operation_list + PROBED, 1);
    records_close_if(function->careful);

    const MPI_Status *status =
        status_for(&LAST_ARGUMENT(function, arguments), takes_message(function), &frame->status);
    return FORWARD_AND_END(end_probe, frame, function, arguments, arguments, status);
}

#endif
