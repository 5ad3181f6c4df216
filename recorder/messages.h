/* The steps that all sends and receives share. Every message pays for them, so they are inlined. */
#ifndef MPIQ_RECORDER_MESSAGES_H
#define MPIQ_RECORDER_MESSAGES_H

#include "recorder/records.h"

/* The arguments that every send and receive begins with, and that a nonblocking one ends with. */
enum { BUFFER, COUNT, DATATYPE, PEER, TAG, COMM, REQUEST };

INLINE int mode_of(const struct function *function)
{
    return function->mode |
           (function->synchronous && recorder.sync_sends ? MPIDBG_OP_INFO_SYNCHRONOUS : 0);
}

INLINE void describe_data(struct mpiq_request *operation, const struct datatype *datatype,
                          word buffer, int64_t count)
{
    operation->buffer = AS(const void *, buffer);
    operation->count = count;
    operation->bytes = bytes_of(datatype, count);
    operation->datatype = datatype->name;
}

INLINE void describe_envelope(struct mpiq_request *operation, const struct comm *comm, word peer,
                              word tag)
{
    int rank = (int)peer;
    if (UNLIKELY((unsigned)rank >= (unsigned)comm->peers))
        rank = rank == MPI_ANY_SOURCE || rank == MPI_PROC_NULL ? plain_rank(rank) : MPIDBG_UNKNOWN;
    operation->peer = rank;
    operation->tag = plain_tag((int)tag);
}

INLINE bool has_wildcard(const struct mpiq_request *operation)
{
    return operation->peer == MPIDBG_ANY || operation->tag == MPIDBG_ANY;
}

/* Needs the records open. After a failure nobody can tell whether a message went. */
INLINE void distrust_traffic(struct comm *comm)
{
    comm->record.unknown |= MPIQ_UNKNOWN_TRAFFIC;
}

/* Needs the records open. Gives a history its memory, and says whether it could. */
bool history_create(struct comm *comm, struct mpiq_history *history, const uint64_t **notes);

/* Needs the records open. `flags` are those of mpidbg_past_message_t. */
INLINE void remember(struct comm *comm, struct mpiq_history *history, const uint64_t **notes,
                     struct mpiq_message message, int flags)
{
    if (UNLIKELY(!history->messages) && !history_create(comm, history, notes))
        return;
    struct message_ring *ring = (struct message_ring *)history->messages;
    uint64_t count = history->count;
    ring->messages[count % MPIQ_HISTORY_SLOTS] = message;
    ring->notes[count % MPIQ_HISTORY_SLOTS] = mpiq_registry.progress << MPIQ_NOTE_SHIFT | flags;
    mpiq_order();
    history->count = count + 1;
}

INLINE int wildcards_of(const struct mpiq_request *operation)
{
    return (operation->peer == MPIDBG_ANY ? MPIDBG_PAST_MESSAGE_INFO_ANY_SOURCE : 0) |
           (operation->tag == MPIDBG_ANY ? MPIDBG_PAST_MESSAGE_INFO_ANY_TAG : 0);
}

enum { SEND_MODES = MPIDBG_OP_INFO_SYNCHRONOUS | MPIDBG_OP_INFO_BUFFERED };
_Static_assert(SEND_MODES ==
                   (MPIDBG_PAST_MESSAGE_INFO_SYNCHRONOUS | MPIDBG_PAST_MESSAGE_INFO_BUFFERED),
               "a note takes the operation's bits");

/* Needs the records open. Gives the message's sequence number. */
INLINE int64_t count_send(struct comm *comm, const struct mpiq_request *operation)
{
    int peer = operation->peer, tag = operation->tag;
    if (UNLIKELY((peer | tag) < 0))
        return MPIDBG_UNKNOWN;
    int64_t sequence = mpiq_count_sent(&comm->record, peer, tag);
    remember(
        comm, &comm->record.sent, &comm->journal.sent_notes,
        (struct mpiq_message){sequence, operation->bytes, (word)operation->call_site, peer, tag},
        operation->operation_flags & SEND_MODES);
    return sequence;
}

/* Needs the records open. `status` may be NULL, unless the receive has a wildcard. */
INLINE void count_receive(struct comm *comm, const struct mpiq_request *operation,
                          const MPI_Status *status)
{
    int peer = status ? status->MPI_SOURCE : operation->peer;
    int tag = status ? status->MPI_TAG : operation->tag;
    if (UNLIKELY((unsigned)peer >= (unsigned)comm->peers || tag < 0)) {
        if (operation->peer != MPIDBG_PROC_NULL)
            distrust_traffic(comm);
        return;
    }
    remember(comm, &comm->record.received, &comm->journal.received_notes,
             (struct mpiq_message){mpiq_count_received(&comm->record, peer, tag),
                                   status ? status_bytes(status) : MPIDBG_UNKNOWN,
                                   (word)operation->call_site, peer, tag},
             wildcards_of(operation));
}

/* Needs the records open. Puts a described operation at the end of its queue. */
INLINE void post(struct mpiq_request *operation, struct comm *comm, bool is_send)
{
    operation->sequence = is_send ? count_send(comm, operation) : MPIDBG_UNKNOWN;
    mpiq_append(is_send ? &comm->record.sends : &comm->record.receives, &operation->link);
}

/* Needs the records open. Posts one of the frame's own operations, whose data are described. */
INLINE void post_blocking(struct frame *frame, struct mpiq_request *operation, struct comm *comm,
                          enum mpidbg_request_kind_t kind, int mode, word peer, word tag)
{
    operation->comm = &comm->record;
    operation->kind = kind;
    operation->operation_flags = mode | MPIDBG_OP_INFO_BLOCKING;
    operation->origin = frame->call.name;
    operation->call_site = frame->call.call_site;
    describe_envelope(operation, comm, peer, tag);
    post(operation, comm, kind == MPIDBG_REQUEST_SEND);
}

/* Needs the records open. */
INLINE void enter_blocking(struct frame *frame, struct comm *comm, enum mpidbg_call_kind_t kind,
                           int operations)
{
    show_call(frame, UNLIKELY(comm->outside) ? MPIDBG_CALL_OTHER : kind, &comm->record,
              frame->operation_list, operations);
}

/* Needs the records open. */
INLINE void leave_blocking(struct frame *frame, struct mpiq_request *operations, int count,
                           int result)
{
    struct comm *comm = comm_of(operations);
    hide_call(frame);
    for (int i = 0; i < count; i++)
        mpiq_unlink(&operations[i].link);
    if (UNLIKELY(result != MPI_SUCCESS))
        distrust_traffic(comm);
    mpiq_note_progress();
    comm_check_use(comm);
}

/* The status that a receive will fill: the program's, or `spare` if only we need one, or NULL. */
INLINE const MPI_Status *status_for(word *argument, bool needed, MPI_Status *spare)
{
    if (*argument != (word)MPI_STATUS_IGNORE)
        return AS(const MPI_Status *, *argument);
    if (!needed)
        return NULL;
    *argument = (word)spare;
    return spare;
}

/* Like record_other, but lets the caller's arguments stay in registers. */
INLINE int record_unknown(struct frame *frame, const struct function *function, word *arguments)
{
    records_close();
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    int result = forward(function, arguments);
    records_open();
    hide_call(frame);
    mpiq_note_progress();
    records_close();
    return result;
}

/* MPI_Send, its modes, and MPI_Recv. */
INLINE int record_blocking(struct frame *frame, const struct function *function, word *arguments)
{
    bool is_send = function->kind == MPIDBG_REQUEST_SEND;
    struct mpiq_request *operation = &frame->operations[0];
    describe_data(operation, datatype_of(frame->thread, arguments[DATATYPE]), arguments[BUFFER],
                  count_of(function, arguments[COUNT]));
    records_open();
    struct comm *comm = comm_find(arguments[COMM]);
    if (UNLIKELY(!comm))
        return record_unknown(frame, function, arguments);
    post_blocking(frame, operation, comm, function->kind, mode_of(function), arguments[PEER],
                  arguments[TAG]);
    enter_blocking(
        frame, comm,
        function->mode & MPIDBG_OP_INFO_BUFFERED ? MPIDBG_CALL_POLL : MPIDBG_CALL_WAIT_ALL, 1);
    records_close();

    MPI_Status spare;
    const MPI_Status *status =
        is_send ? NULL
                : status_for(&LAST_ARGUMENT(function, arguments), has_wildcard(operation), &spare);
    int result = forward(function, arguments);

    records_open();
    if (LIKELY(result == MPI_SUCCESS) && !is_send)
        count_receive(comm, operation, status);
    leave_blocking(frame, operation, 1, result);
    records_close();
    return result;
}

#endif
