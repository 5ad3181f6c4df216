/* MPI_Send, MPI_Recv, their modes and nonblocking forms, and the probes, to be inlined into their
 * wrappers. calls.h says what `careful` means. */
#ifndef MPIQ_RECORDER_TRANSFERS_H
#define MPIQ_RECORDER_TRANSFERS_H

#include "recorder/messages.h"

INLINE bool sends(const struct function *function)
{
    return function->kind == MPIDBG_REQUEST_SEND;
}

INLINE const struct datatype *datatype_argument(struct frame *frame,
                                                const struct function *function, word *arguments)
{
    word handle = HANDLE(arguments[DATATYPE]);
    struct datatype *datatype = datatype_slot(frame->thread, handle, function->careful);
    if (!is_cached(datatype, handle, function->careful))
        SET_ASIDE(frame, function, arguments, datatype = datatype_describe(datatype, handle));
    return datatype;
}

/* Needs the records open. As comm_for_messages. */
INLINE struct comm *comm_argument(struct frame *frame, const struct function *function,
                                  word *arguments)
{
    struct comm *comm = latest_comm;
    word handle = HANDLE(arguments[COMM]);
    if (UNLIKELY(comm->entry.key != handle))
        SET_ASIDE(frame, function, arguments, comm = comm_prepare_for_messages(handle));
    return comm;
}

/* Reading arguments back from a record takes fewer instructions than keeping them in registers. */
INLINE void reload_arguments(word *arguments, const struct mpiq_request *operation)
{
    arguments[BUFFER] = (word)operation->buffer;
    arguments[COUNT] = (word)operation->count;
}

/* Needs the records open. Counts a described send, and gives its communicator back. */
INLINE struct comm *count_send_of(struct frame *frame, const struct function *function,
                                  word *arguments, struct comm *comm, bool named)
{
    struct mpiq_request *operation = &frame->operations[SENT];
    struct mpiq_message message = {0, operation->bytes, (word)frame->call.call_site,
                                   (int)arguments[PEER], (int)arguments[TAG]};
    if (!named)
        operation->sequence = MPIDBG_UNKNOWN;
    else if (has_counters(comm, message.peer))
        operation->sequence = count_send(comm, message, mode_of(function));
    else
        SET_ASIDE(frame, function, arguments,
                  comm = count_send_apart(comm, frame, mode_of(function)));
    return comm;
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
                        const MPI_Status *status, bool named, int result, bool careful)
{
    struct mpiq_request *operation = &frame->operations[sends(function) ? SENT : RECEIVED];
    struct comm *comm = leave_blocking(frame, operation, careful);
    if (result != MPI_SUCCESS)
        distrust_traffic(comm);
    else if (!sends(function) && named)
        count_named_receive(comm, operation, status);
    else if (!sends(function))
        count_receive_apart(comm, operation, status);
    mpiq_note_progress();
    if (careful)
        comm_check_use(comm);
    records_close_if(careful);
    return end_call(frame, result, careful);
}

/* For a call that began without care, and must end with it. */
COLD int end_blocking_apart(struct frame *frame, const struct function *function,
                            const MPI_Status *status, int result);

/* Needs the records open. `named` is what is_named gives for the call. */
INLINE int make_blocking_call(struct frame *frame, const struct function *function, word *arguments,
                              struct comm *comm, bool named)
{
    int role = sends(function) ? SENT : RECEIVED;
    describe_blocking(frame, function, role, comm, mode_of(function), arguments[PEER],
                      arguments[TAG]);
    if (sends(function))
        comm = count_send_of(frame, function, arguments, comm, named);
    enqueue(&frame->operations[role], comm, sends(function));
    bool is_buffered = function->mode & MPIDBG_OP_INFO_BUFFERED && !comm->outside;
    show_call_if(frame, function->careful, is_buffered ? MPIDBG_CALL_POLL : comm->wait_kind,
                 &comm->record, frame->operation_list + role, 1);
    records_close_if(function->careful);

    reload_arguments(arguments, &frame->operations[role]);
    const MPI_Status *status =
        sends(function) ? NULL
                        : status_for(&LAST_ARGUMENT(function, arguments), !named, &frame->status);
    int result = call_real(function, arguments);
    if (may_end_quickly(function, result))
        return end_blocking(frame, function, status, named, MPI_SUCCESS, false);
    return function->careful
               ? end_blocking(frame, function, status, named, true_result(result), true)
               : end_blocking_apart(frame, function, status, result);
}

INLINE int record_blocking(struct frame *frame, const struct function *function, word *arguments)
{
    const struct datatype *datatype = datatype_argument(frame, function, arguments);
    describe_data(&frame->operations[sends(function) ? SENT : RECEIVED], datatype,
                  arguments[BUFFER], count_of(function, arguments[COUNT]));
    records_open_if(function->careful);
    struct comm *comm = comm_argument(frame, function, arguments);
    if (UNLIKELY(!comm))
        return end_call(frame, record_unknown(frame, function, arguments), true);
    /* Each branch is compiled for its case. */
    if (is_named(comm, arguments[PEER], arguments[TAG]))
        return make_blocking_call(frame, function, arguments, comm, true);
    return make_blocking_call(frame, function, arguments, comm, false);
}

/* ---- Nonblocking calls. A send is counted before it leaves. The request is listed only once it
 * has its handle, since the record that last had this handle can then serve again. ---- */

/* Until then the frame's operation, which is in no list, has what is known of the request. */
INLINE struct mpiq_request *draft_of(struct frame *frame, const struct function *function)
{
    return &frame->operations[sends(function) ? SENT : RECEIVED];
}

INLINE void describe_request(struct request *request, const struct function *function,
                             struct comm *comm, const struct mpiq_request *draft)
{
    struct mpiq_request *record = &request->record;
    record->buffer = draft->buffer;
    record->count = draft->count;
    record->bytes = draft->bytes;
    record->datatype = draft->datatype;
    record->sequence = sends(function) ? draft->sequence : MPIDBG_UNKNOWN;
    record->operation_flags = mode_of(function);
    bool named = describe_envelope(record, comm, (word)draft->peer, (word)draft->tag);
    request->form = sends(function) ? FORM_SEND : named ? FORM_RECEIVE : FORM_WILDCARD;
    enqueue(record, comm, sends(function));
    if (UNLIKELY(comm->outside))
        request->form = FORM_OTHER;
}

/* Needs the records open. For a handle that has no record to serve again, or for a communicator
 * other than the latest. */
void list_request_apart(struct frame *frame, const struct function *function, word communicator,
                        word handle_pointer);

INLINE void list_request(struct frame *frame, const struct function *function, word communicator,
                         word handle_pointer)
{
    const struct mpiq_request *draft = draft_of(frame, function);
    struct request *request =
        INDEX_FIND(&requests_by_handle, handle_at(handle_pointer), struct request);
    struct comm *comm = latest_comm;
    if (LIKELY(request && request->form == FORM_UNUSED) &&
        LIKELY(comm->entry.key == HANDLE(communicator))) {
        request_begin(request, frame, function->kind, comm);
        describe_request(request, function, comm, draft);
    } else if (!request || request->form != FORM_SHARED ||
               !(sends(function) || draft->peer == MPI_PROC_NULL)) {
        list_request_apart(frame, function, communicator, handle_pointer);
    }
}

INLINE int end_nonblocking(struct frame *frame, const struct function *function, word communicator,
                           word handle_pointer, int result, bool careful)
{
    struct comm *comm;
    records_open_if(careful);
    hide_call_if(frame, careful);
    if (result == MPI_SUCCESS)
        list_request(frame, function, communicator, handle_pointer);
    else if ((comm = comm_find(communicator)))
        distrust_traffic(comm);
    mpiq_note_progress();
    records_close_if(careful);
    return end_call(frame, result, careful);
}

/* For a call that began without care, and must end with it. */
COLD int end_nonblocking_apart(struct frame *frame, const struct function *function,
                               word communicator, word handle_pointer, int result);

INLINE int record_nonblocking(struct frame *frame, const struct function *function, word *arguments)
{
    struct mpiq_request *draft = draft_of(frame, function);
    const struct datatype *datatype = datatype_argument(frame, function, arguments);
    describe_data(draft, datatype, arguments[BUFFER], count_of(function, arguments[COUNT]));
    draft->peer = (int)arguments[PEER]; /* These two stay in the MPI's terms. */
    draft->tag = (int)arguments[TAG];
    show_call_if(frame, function->careful, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    if (sends(function)) {
        records_open_if(function->careful);
        struct comm *comm = comm_argument(frame, function, arguments);
        count_send_of(frame, function, arguments, comm,
                      LIKELY(comm) && is_named(comm, arguments[PEER], arguments[TAG]));
        records_close_if(function->careful);
        reload_arguments(arguments, draft);
    }
    word communicator = arguments[COMM], handle_pointer = arguments[REQUEST];
    int result = call_real(function, arguments);
    if (may_end_quickly(function, result))
        return end_nonblocking(frame, function, communicator, handle_pointer, MPI_SUCCESS, false);
    return function->careful
               ? end_nonblocking(frame, function, communicator, handle_pointer, true_result(result),
                                 true)
               : end_nonblocking_apart(frame, function, communicator, handle_pointer, result);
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
    if (careful)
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
