/* The Wait and Test families. */
#include "recorder/messages.h"

/* One call's view of its requests. Its statuses are its last argument. */
struct batch {
    int count;
    const handle_bits *handles;
    struct mpiq_request **records; /* NULL for a null or an unknown request */
    const MPI_Status *statuses;    /* NULL if nobody needs them */
};

INLINE bool needs_status(const struct mpiq_request *record)
{
    return (record->kind == MPIDBG_REQUEST_RECEIVE && has_wildcard(record)) ||
           record->flags & MPIDBG_REQUEST_INFO_CANCELLED;
}

/* Shows the call, and says whether any request's end cannot be recorded without its status. */
INLINE bool claim(struct frame *frame, const struct batch *batch, enum mpidbg_call_kind_t kind)
{
    bool statuses_needed = false;
    word null = HANDLE(MPI_REQUEST_NULL);
    records_open();
    for (int i = 0; i < batch->count; i++) {
        struct request *request =
            batch->handles[i] == null ? NULL : request_find(batch->handles[i]);
        batch->records[i] = request ? &request->record : NULL;
        if (request) {
            request->claims++;
            statuses_needed |= needs_status(&request->record);
        }
        if (UNLIKELY(!request && batch->handles[i] != null))
            freed_request_await(frame->thread, batch->handles[i]);
        if (kind != MPIDBG_CALL_POLL &&
            UNLIKELY(request ? request->record.comm && comm_of(&request->record)->outside
                             : batch->handles[i] != null))
            kind = MPIDBG_CALL_OTHER;
    }
    show_call(frame, kind, NULL, batch->records, batch->count);
    records_close();
    return statuses_needed;
}

/* A duplicate may be asked about only now, and only with the records closed. */
static void describe_duplicate(struct frame *frame, struct request *request)
{
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    records_close();
    comm_describe(request->duplicate, comm_of(&request->record));
    records_open();
    hide_call(frame);
}

INLINE void retire(struct frame *frame, const struct batch *batch, int index, int status_index)
{
    if ((unsigned)index >= (unsigned)batch->count || !batch->records[index])
        return;
    struct request *request = (struct request *)batch->records[index];
    batch->records[index] = NULL;
    if (UNLIKELY(request->duplicate))
        describe_duplicate(frame, request);
    if (--request->claims == 0)
        request_retire(request, batch->statuses ? &batch->statuses[status_index] : NULL);
}

/* After an error, a request has ended if its handle is gone; of a persistent one we cannot tell. */
static void retire_after_error(const struct batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        struct request *request = (struct request *)batch->records[i];
        if (!request)
            continue;
        if (request->record.comm)
            distrust_traffic(comm_of(&request->record));
        if (request->record.flags & MPIDBG_REQUEST_INFO_PERSISTENT)
            give_up_proofs();
        if (batch->handles[i] == request->record.handle)
            continue;
        batch->records[i] = NULL;
        request->record.flags &= ~MPIDBG_REQUEST_INFO_PERSISTENT;
        if (--request->claims == 0)
            request_retire(request, NULL);
    }
}

/* Wait: request, status        Waitall: count, requests, statuses
 * Waitany: count, requests, index, status      Waitsome: count, requests, done, indices, statuses
 * The tests have a flag before the statuses, except for Testsome. */
INLINE void retire_completed(struct frame *frame, const struct batch *batch, enum completion shape,
                             const word *arguments, const int *flag)
{
    if (shape == COMPLETE_SOME) {
        for (int i = 0; i < *AS(int *, arguments[2]); i++)
            retire(frame, batch, AS(int *, arguments[3])[i], i);
    } else if (flag && !*flag) {
        return;
    } else if (shape == COMPLETE_ANY) {
        retire(frame, batch, *AS(int *, arguments[2]), 0);
    } else {
        for (int i = 0; i < batch->count; i++)
            retire(frame, batch, i, i);
    }
}

INLINE int complete(struct frame *frame, const struct function *function, word *arguments,
                    enum completion shape, bool polls)
{
    bool one = shape == COMPLETE_ONE, one_status = one || shape == COMPLETE_ANY;
    struct batch batch = {one ? 1 : (int)arguments[0], AS(handle_bits *, arguments[!one]), 0, 0};
    if (UNLIKELY(batch.count <= 0 || !batch.handles))
        return forward_locally(frame, function, arguments);
    batch.records = scratch_room(&frame->requests, batch.count * sizeof *batch.records);
    if (UNLIKELY(!batch.records)) {
        give_up_proofs();
        return record_other(frame, function, arguments);
    }
    enum mpidbg_call_kind_t kind =
        one || shape == COMPLETE_ALL ? MPIDBG_CALL_WAIT_ALL : MPIDBG_CALL_WAIT_ANY;
    bool needed = claim(frame, &batch, polls ? MPIDBG_CALL_POLL : kind);

    /* MPI_STATUSES_IGNORE has the same value as MPI_STATUS_IGNORE in both ABIs. */
    int arity = (one ? 2 : 2 + shape) + (polls && shape != COMPLETE_SOME);
    word *statuses = &arguments[arity - 1];
    MPI_Status *spare = NULL;
    if (needed && *statuses == (word)MPI_STATUS_IGNORE)
        spare = scratch_room(&frame->statuses, (one_status ? 1 : batch.count) * sizeof *spare);
    batch.statuses = status_for(statuses, spare, spare);
    int result = forward_with(function, arity, arguments);

    records_open();
    hide_call(frame);
    if (LIKELY(result == MPI_SUCCESS))
        retire_completed(frame, &batch, shape, arguments, polls ? AS(int *, statuses[-1]) : NULL);
    else
        retire_after_error(&batch);
    for (int i = 0; i < batch.count; i++)
        if (batch.records[i])
            ((struct request *)batch.records[i])->claims--;
    if (UNLIKELY(freed_requests_by_handle.count))
        freed_requests_end_wait(frame->thread);
    if (!polls)
        mpiq_note_progress();
    records_close();
    return result;
}

/* Programs poll millions of times, so each shape gets code of its own. */
INLINE int complete_by_shape(struct frame *frame, const struct function *function, word *arguments,
                             bool polls)
{
    switch (function->kind) {
    case COMPLETE_ONE:
        return complete(frame, function, arguments, COMPLETE_ONE, polls);
    case COMPLETE_ALL:
        return complete(frame, function, arguments, COMPLETE_ALL, polls);
    case COMPLETE_ANY:
        return complete(frame, function, arguments, COMPLETE_ANY, polls);
    default:
        return complete(frame, function, arguments, COMPLETE_SOME, polls);
    }
}

int record_wait(struct frame *frame, const struct function *function, word *arguments)
{
    return complete_by_shape(frame, function, arguments, false);
}

int record_test(struct frame *frame, const struct function *function, word *arguments)
{
    return complete_by_shape(frame, function, arguments, true);
}
