/* The steps that all sends and receives share. Every message pays for them, so they are inlined. */
#ifndef MPIQ_RECORDER_MESSAGES_H
#define MPIQ_RECORDER_MESSAGES_H

#include "recorder/records.h"

/* The arguments that every send and receive begins with, and that a nonblocking one ends with. */
enum { BUFFER, COUNT, DATATYPE, PEER, TAG, COMM, REQUEST };

/* Needs the records open. The part of comm_for_messages that is off the hot path. */
COLD struct comm *comm_prepare_for_messages(word handle);

/* Needs the records open. A communicator that has its counters and rings, or NULL. Only such a one
 * may be given to the functions below. */
INLINE struct comm *comm_for_messages(word argument)
{
    struct comm *comm = latest_comm;
    return LIKELY(comm->entry.key == HANDLE(argument))
               ? comm
               : comm_prepare_for_messages(HANDLE(argument));
}

INLINE int mode_of(const struct function *function)
{
    return function->synchronous ? recorder.standard_mode : function->mode;
}

/* Unlike bytes_of, it may give anything for a count or a datatype that the MPI will refuse. */
INLINE int64_t message_bytes(const struct datatype *datatype, int64_t count)
{
    return (int64_t)((uint64_t)count * (uint64_t)datatype->size);
}

INLINE void describe_data(struct mpiq_request *operation, const struct datatype *datatype,
                          word buffer, int64_t count)
{
    operation->buffer = AS(const void *, buffer);
    operation->count = count;
    operation->bytes = message_bytes(datatype, count);
    operation->datatype = datatype->name;
}

/* Whether the arguments name one rank and one tag, which are then the registry's values too. */
INLINE bool is_named(const struct comm *comm, word peer, word tag)
{
    return LIKELY((unsigned)peer < (unsigned)comm->peers) && LIKELY((int)tag >= 0);
}

/* Gives is_named. */
INLINE bool describe_envelope(struct mpiq_request *operation, const struct comm *comm, word peer,
                              word tag)
{
    if (is_named(comm, peer, tag)) {
        operation->peer = (int)peer;
        operation->tag = (int)tag;
        return true;
    }
    int rank = plain_rank((int)peer);
    operation->peer = rank < comm->peers && rank != MPIDBG_ROOT ? rank : MPIDBG_UNKNOWN;
    operation->tag = plain_tag((int)tag);
    return false;
}

INLINE bool has_wildcard(const struct mpiq_request *operation)
{
    return operation->peer == MPIDBG_ANY || operation->tag == MPIDBG_ANY;
}

INLINE int wildcards_of(const struct mpiq_request *operation)
{
    return (operation->peer == MPIDBG_ANY ? MPIDBG_PAST_MESSAGE_INFO_ANY_SOURCE : 0) |
           (operation->tag == MPIDBG_ANY ? MPIDBG_PAST_MESSAGE_INFO_ANY_TAG : 0);
}

/* ---- Counting. All of these need the records open. ---- */

/* After a failure nobody can tell whether a message went. */
INLINE void distrust_traffic(struct comm *comm)
{
    comm->record.unknown |= MPIQ_UNKNOWN_TRAFFIC;
}

/* For a history that has its ring. `flags` are those of mpidbg_past_message_t. */
INLINE void remember(struct mpiq_history *history, struct mpiq_message message, int flags)
{
    struct message_ring *ring = (struct message_ring *)history->messages;
    uint64_t count = history->count;
    ring->messages[count % MPIQ_HISTORY_SLOTS] = message;
    ring->notes[count % MPIQ_HISTORY_SLOTS] = (mpiq_registry.progress << MPIQ_NOTE_SHIFT) + flags;
    mpiq_order();
    history->count++;
}

enum { SEND_MODES = MPIDBG_OP_INFO_SYNCHRONOUS | MPIDBG_OP_INFO_BUFFERED };
_Static_assert(SEND_MODES ==
                   (MPIDBG_PAST_MESSAGE_INFO_SYNCHRONOUS | MPIDBG_PAST_MESSAGE_INFO_BUFFERED),
               "a note takes the operation's bits");

/* For a message whose peer and tag are named. Gives its sequence number. */
INLINE int64_t count_send(struct comm *comm, struct mpiq_message message, int mode)
{
    ASSUME(comm->record.traffic);
    message.sequence = mpiq_count_sent(&comm->record, message.peer, message.tag);
    remember(&comm->record.sent, message, mode);
    return message.sequence;
}

INLINE void count_envelope(struct comm *comm, const struct mpiq_request *operation, int peer,
                           int tag, const MPI_Status *status, int wildcards)
{
    ASSUME(comm->record.traffic);
    remember(&comm->record.received,
             (struct mpiq_message){mpiq_count_received(&comm->record, peer, tag),
                                   status ? status_bytes(status) : MPIDBG_UNKNOWN,
                                   (word)operation->call_site, peer, tag},
             wildcards);
}

/* `status` may be NULL, unless the receive has a wildcard. */
INLINE void count_receive(struct comm *comm, const struct mpiq_request *operation,
                          const MPI_Status *status)
{
    int peer = operation->peer, tag = operation->tag, wildcards = 0;
    if (UNLIKELY((peer | tag) < 0)) {
        if (peer == MPIDBG_PROC_NULL)
            return;
        if (!status || !is_named(comm, status->MPI_SOURCE, status->MPI_TAG)) {
            distrust_traffic(comm);
            return;
        }
        wildcards = wildcards_of(operation);
        peer = status->MPI_SOURCE;
        tag = status->MPI_TAG;
    }
    count_envelope(comm, operation, peer, tag, status, wildcards);
}

/* ---- The same for the hot handlers. What is rare is done apart, out of line: if it were inlined,
 * every call would save and restore the registers that it needs. ---- */

/* Whether the counters for a named peer have been made. */
INLINE bool has_counters(const struct comm *comm, int peer)
{
    return LIKELY(comm->record.traffic[(unsigned)peer / MPIQ_TRAFFIC_BLOCK]);
}

void count_receive_apart(struct comm *comm, const struct mpiq_request *operation,
                         const MPI_Status *status);

/* For the frame's send, whose data, peer and tag are described and named. Gives `comm` back. */
COLD struct comm *count_send_apart(struct comm *comm, struct frame *frame, int mode);

/* For a receive whose peer and tag are named. `status` may be NULL. */
INLINE void count_named_receive(struct comm *comm, const struct mpiq_request *operation,
                                const MPI_Status *status)
{
    if (has_counters(comm, operation->peer))
        count_envelope(comm, operation, operation->peer, operation->tag, status, 0);
    else
        count_receive_apart(comm, operation, status);
}

/* ---- Queues. All of these need the records open.
 *
 * A queue stands in as the link before its first operation, so nothing need ask whether an
 * operation has one before it. The registry's own functions work on such a list too. ---- */

_Static_assert(offsetof(struct mpiq_list, first) == 0 && offsetof(struct mpiq_link, next) == 0,
               "a list can stand in for a link");

INLINE void queue_init(struct mpiq_list *queue)
{
    queue->last = (struct mpiq_link *)queue;
}

INLINE void set_next(struct mpiq_link *link, struct mpiq_link *next)
{
    mpiq_order();
    *(struct mpiq_link **)link = next;
    mpiq_order();
}

INLINE struct mpiq_list *queue_of(struct comm *comm, bool is_send)
{
    return is_send ? &comm->record.sends : &comm->record.receives;
}

INLINE void enqueue(struct mpiq_request *operation, struct comm *comm, bool is_send)
{
    struct mpiq_list *queue = queue_of(comm, is_send);
    struct mpiq_link *link = &operation->link, *last = queue->last;
    link->next = NULL;
    link->previous = last;
    link->list = queue;
    queue->last = link;
    set_next(last, link);
}

/* For an operation that is in its queue. */
INLINE void dequeue(struct mpiq_request *operation)
{
    struct mpiq_link *link = &operation->link, *next = link->next, *previous = link->previous;
    set_next(previous, next);
    if (UNLIKELY(next))
        next->previous = previous;
    else
        link->list->last = previous;
    link->list = NULL;
}

/* Counts a described operation if it is a send, and puts it at the end of its queue. */
INLINE void post(struct mpiq_request *operation, struct comm *comm, bool is_send)
{
    operation->sequence = MPIDBG_UNKNOWN;
    if (is_send && (operation->peer | operation->tag) >= 0)
        operation->sequence =
            count_send(comm,
                       (struct mpiq_message){0, operation->bytes, (word)operation->call_site,
                                             operation->peer, operation->tag},
                       operation->operation_flags & SEND_MODES);
    enqueue(operation, comm, is_send);
}

/* Gives the frame's operation of that role its communicator, origin and envelope, and gives
 * is_named. Only a send has a mode. */
INLINE bool describe_blocking(struct frame *frame, const struct function *function, int role,
                              struct comm *comm, int mode, word peer, word tag)
{
    struct mpiq_request *operation = &frame->operations[role];
    operation->comm = &comm->record;
    operation->origin = function->name;
    operation->call_site = frame->call.call_site;
    if (role == SENT)
        operation->operation_flags = mode | MPIDBG_OP_INFO_BLOCKING;
    return describe_envelope(operation, comm, peer, tag);
}

/* Posts the frame's operation of that role, whose data are described. */
INLINE void post_blocking(struct frame *frame, const struct function *function, int role,
                          struct comm *comm, int mode, word peer, word tag)
{
    struct mpiq_request *operation = &frame->operations[role];
    bool named = describe_blocking(frame, function, role, comm, mode, peer, tag);
    if (role == SENT) {
        struct mpiq_message message = {0, operation->bytes, (word)operation->call_site, (int)peer,
                                       (int)tag};
        operation->sequence = named ? count_send(comm, message, mode) : MPIDBG_UNKNOWN;
    }
    enqueue(operation, comm, role == SENT);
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

/* Like record_other, but starts with the records open, and lets the caller's arguments stay in
 * registers. */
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
