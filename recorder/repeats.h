/* MPI_Send, its modes, and MPI_Recv, to be inlined into their wrappers.
 *
 * A message's latency grows with each instruction before the send and after the receive. Programs
 * that latency matters to mostly repeat a call in a loop, so the records of the last send and of
 * the last receive are kept, and are posted again for a call that differs only in its buffer or
 * tag. Whatever can be is done after the send and before the receive, while the message is on its
 * way.
 *
 * Nothing is kept under MPI_THREAD_MULTIPLE, so repeats need no lock. */
#ifndef MPIQ_RECORDER_REPEATS_H
#define MPIQ_RECORDER_REPEATS_H

#include "recorder/messages.h"

struct repeat {
    const struct function *function; /* NULL if there is nothing to repeat */
    const void *stack;               /* which also tells threads apart */
    word comm, datatype;
    int peer, tag; /* as the program gave them */
    struct thread *thread;
    struct frame *frame;
    struct mpiq_list *queue;
    struct mpiq_traffic *traffic; /* NULL for a receive with a wildcard */
    uint64_t digest;
    /* The next message is written to its slot beforehand, where no debugger reads it yet. */
    struct mpiq_history *history;
    struct mpiq_message *staged;
    uint64_t staged_count;
    struct mpiq_request operation;
    struct mpiq_request *waited;
    struct mpiq_call call;
};

/* A receive and a send. */
extern struct repeat repeats[2] __attribute__((visibility("hidden")));

/* Needs the records open. Lets the call that `frame` shows be repeated, if it can be. */
void repeat_keep(struct frame *frame, const struct function *function, const word *arguments);

INLINE bool sends(const struct function *function)
{
    return function->kind == MPIDBG_REQUEST_SEND;
}

/* Any call that is no repeat. */
INLINE int record_blocking(struct frame *frame, const struct function *function, word *arguments)
{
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
    if (!sends(function))
        repeat_keep(frame, function, arguments);
    records_close();

    MPI_Status spare;
    const MPI_Status *status = sends(function) ? NULL
                                               : status_for(&LAST_ARGUMENT(function, arguments),
                                                            has_wildcard(operation), &spare);
    int result = forward(function, arguments);

    records_open();
    if (LIKELY(result == MPI_SUCCESS) && sends(function))
        repeat_keep(frame, function, arguments);
    else if (LIKELY(result == MPI_SUCCESS))
        count_receive(comm, operation, status);
    leave_blocking(frame, operation, 1, result);
    records_close();
    return result;
}

/* A call through a language binding never is, since `site` is then not the program's. */
INLINE bool is_repeat(const struct function *function, const word *arguments, const void *site,
                      const void *stack)
{
    const struct repeat *last = &repeats[sends(function)];
    return LIKELY(last->function == function) && LIKELY(last->stack == stack) &&
           LIKELY(last->operation.call_site == site) &&
           (LIKELY(last->tag == (int)arguments[TAG]) ||
            ((int)arguments[TAG] >= 0 && last->traffic)) &&
           LIKELY(last->peer == (int)arguments[PEER]) &&
           LIKELY(last->operation.count == count_of(function, arguments[COUNT])) &&
           LIKELY(last->datatype == HANDLE(arguments[DATATYPE])) &&
           LIKELY(last->comm == HANDLE(arguments[COMM])) && LIKELY(last->thread->idle);
}

INLINE void set_repeated_tag(struct repeat *repeat, int tag)
{
    repeat->tag = tag;
    repeat->operation.tag = plain_tag(tag);
    repeat->digest = mpidbg_tag_digest(tag);
    repeat->staged_count = UINT64_MAX;
}

INLINE void stage_message(struct repeat *repeat, bool is_send)
{
    struct mpiq_request *operation = &repeat->operation;
    int64_t sequence = (is_send ? repeat->traffic->sent : repeat->traffic->taken) + 1;
    if (is_send)
        operation->sequence = sequence;
    repeat->staged_count = repeat->history->count;
    repeat->staged = &repeat->history->messages[repeat->staged_count % MPIQ_HISTORY_SLOTS];
    *repeat->staged =
        (struct mpiq_message){sequence, is_send ? operation->bytes : MPIDBG_UNKNOWN,
                              (word)operation->call_site, operation->peer, operation->tag};
}

/* What mpiq_count_sent, or mpiq_count_received, and mpiq_remember would do. */
INLINE void count_staged(struct repeat *repeat, bool is_send)
{
    *(is_send ? &repeat->traffic->sent : &repeat->traffic->taken) += 1;
    *(is_send ? &repeat->traffic->sent_digest : &repeat->traffic->received_digest) +=
        repeat->digest;
    mpiq_order();
    repeat->history->count = repeat->staged_count + 1;
}

/* Ends a repeat that has failed, has a wildcard, or has been forgotten meanwhile. */
void repeat_finish_slowly(struct repeat *repeat, const MPI_Status *status, int result);

INLINE int record_repeat(const struct function *function, word *arguments)
{
    bool is_send = sends(function);
    struct repeat *repeat = &repeats[is_send];
    if (UNLIKELY(repeat->tag != (int)arguments[TAG]))
        set_repeated_tag(repeat, (int)arguments[TAG]);
    mpiq_change_begin();
    if (is_send ? UNLIKELY(repeat->history->count != repeat->staged_count) : !!repeat->traffic)
        stage_message(repeat, is_send);
    if (is_send)
        count_staged(repeat, true);
    mpiq_append(repeat->queue, &repeat->operation.link);
    repeat->operation.buffer = AS(const void *, arguments[BUFFER]);
    repeat->thread->idle = NULL;
    if (UNLIKELY(repeat->frame->stack != repeat->stack))
        repeat->thread->record.stack_address = repeat->frame->stack = repeat->stack;
    mpiq_set_call(&repeat->thread->record, &repeat->call);
    mpiq_change_end();

    MPI_Status spare;
    const MPI_Status *status =
        is_send ? NULL : status_for(&LAST_ARGUMENT(function, arguments), !repeat->traffic, &spare);
    int result = call_with(function->binding->real, function->arity, arguments);

    if (UNLIKELY(result != MPI_SUCCESS) || UNLIKELY(!repeat->function) ||
        UNLIKELY(!is_send && !repeat->traffic)) {
        repeat_finish_slowly(repeat, status, result);
        return result;
    }
    mpiq_change_begin();
    if (!is_send && status)
        repeat->staged->bytes = status_bytes(status);
    if (!is_send)
        count_staged(repeat, false);
    mpiq_unlink(&repeat->operation.link);
    repeat->thread->record.call = NULL;
    repeat->thread->idle = repeat->frame;
    mpiq_note_progress();
    mpiq_change_end();
    if (is_send)
        stage_message(repeat, true);
    return MPI_SUCCESS;
}

#endif
