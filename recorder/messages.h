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

/* Needs the records open. Gives the message's sequence number. */
INLINE int64_t count_send(struct comm *comm, const struct mpiq_request *operation)
{
    int peer = operation->peer, tag = operation->tag;
    if (UNLIKELY((peer | tag) < 0))
        return MPIDBG_UNKNOWN;
    int64_t sequence = mpiq_count_sent(&comm->record, peer, tag);
    mpiq_remember(
        &comm->record, &comm->record.sent,
        (struct mpiq_message){sequence, operation->bytes, (word)operation->call_site, peer, tag});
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
    mpiq_remember(&comm->record, &comm->record.received,
                  (struct mpiq_message){mpiq_count_received(&comm->record, peer, tag),
                                        status ? status_bytes(status) : MPIDBG_UNKNOWN,
                                        (word)operation->call_site, peer, tag});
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

#endif
