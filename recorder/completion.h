/* The Wait and Test families, to be inlined into their wrappers.
 *
 * Wait: request, status        Waitall: count, requests, statuses
 * Waitany: count, requests, index, status      Waitsome: count, requests, done, indices, statuses
 * The tests have a flag before the statuses, except for Testsome. */
#ifndef MPIQ_RECORDER_COMPLETION_H
#define MPIQ_RECORDER_COMPLETION_H

#include "recorder/messages.h"

/* One call's view of its requests. */
struct batch {
    int count;
    const handle_bits *handles;
    struct mpiq_request **records; /* NULL for a null or an unknown request */
    const MPI_Status *statuses;    /* NULL if nobody needs them */
    int findings;                  /* enum finding */
};

enum finding {
    NEEDS_STATUS = 1, /* some request's end cannot be recorded without it */
    MAY_WAIT_FOR_ANYTHING = 2,
    HAS_UNKNOWN_HANDLE = 4
};

/* ---- completion.c; all of these need the records open ---- */

/* What a call must know of a request of FORM_OTHER or, if that is NULL, of a handle that none has.
 */
COLD int examine_request(const struct frame *frame, const struct request *request, word handle);

/* Gives up a claim on a request that has ended, whatever its form. */
void retire_any_request(struct frame *frame, struct request *request, const MPI_Status *status);

COLD void retire_after_error(struct mpiq_request **records, const handle_bits *handles, int count);

/* ---- The hot path ---- */

INLINE bool is_test(const struct function *function)
{
    return function->mode == COMPLETION_TESTS;
}

/* Needs the records open. For a handle whose record, if it has one, needs a closer look. */
INLINE struct request *examine(const struct frame *frame, struct batch *batch,
                               struct request *request, word handle)
{
    if (request && request->form == FORM_UNUSED)
        request = NULL;
    if (request && request->form == FORM_WILDCARD)
        batch->findings |= has_wildcard(&request->record) ? NEEDS_STATUS : 0;
    else if (handle != recorder.null_request)
        batch->findings |= examine_request(frame, request, handle);
    return request;
}

/* Needs the records open. A test, or a wait for any or some, is often given null requests. */
INLINE void claim(const struct frame *frame, const struct function *function, struct batch *batch)
{
    bool expects_nulls =
        is_test(function) || function->kind == COMPLETE_ANY || function->kind == COMPLETE_SOME;
    for (int64_t i = 0; i < batch->count; i++) {
        word handle = batch->handles[i];
        struct request *request = NULL;
        if (!expects_nulls || handle != recorder.null_request) {
            request = INDEX_FIND(&requests_by_handle, handle, struct request);
            if (UNLIKELY(!request || request->form < FORM_SHARED))
                request = examine(frame, batch, request, handle);
            if (request)
                request->claims++;
        }
        batch->records[i] = (struct mpiq_request *)request;
    }
}

INLINE const MPI_Status *status_at(const struct batch *batch, int64_t index)
{
    return batch->statuses ? &batch->statuses[index] : NULL;
}

/* Needs the records open. A plain send or receive stays in the index, for the next request that
 * gets its handle. */
INLINE void retire(struct frame *frame, const struct function *function, const struct batch *batch,
                   struct request *request, int64_t status_index)
{
    if (request->form == FORM_SHARED) {
        request->claims--;
    } else if (UNLIKELY(request->form == FORM_OTHER || request->claims > 1)) {
        retire_any_request(frame, request, status_at(batch, status_index));
    } else {
        struct comm *comm = comm_of(&request->record);
        if (request->form == FORM_RECEIVE)
            count_named_receive(comm, &request->record, status_at(batch, status_index));
        else if (request->form == FORM_WILDCARD)
            count_receive_apart(comm, &request->record, status_at(batch, status_index));
        dequeue(&request->record);
        request->claims = 0;
        request->form = FORM_UNUSED;
        if (is_test(function))
            mpiq_note_progress();
        comm_release(comm);
    }
}

INLINE void retire_one(struct frame *frame, const struct function *function,
                       const struct batch *batch, int index, int status_index)
{
    if ((unsigned)index >= (unsigned)batch->count || !batch->records[index])
        return;
    struct request *request = (struct request *)batch->records[index];
    batch->records[index] = NULL;
    retire(frame, function, batch, request, status_index);
}

/* Says whether no request is still claimed. */
INLINE bool retire_completed(struct frame *frame, const struct function *function,
                             const word *arguments, const struct batch *batch)
{
    if (function->kind == COMPLETE_SOME) {
        for (int i = 0; i < *AS(int *, arguments[2]); i++)
            retire_one(frame, function, batch, AS(int *, arguments[3])[i], i);
        return false;
    }
    if (is_test(function) && !*AS(int *, arguments[function->arity - 2]))
        return false;
    if (function->kind == COMPLETE_ANY) {
        retire_one(frame, function, batch, *AS(int *, arguments[2]), 0);
        return false;
    }
    for (int64_t i = 0; i < batch->count; i++)
        if (batch->records[i])
            retire(frame, function, batch, (struct request *)batch->records[i], i);
    return true;
}

INLINE int end_completion(struct frame *frame, const struct function *function,
                          const word *arguments, const struct batch *batch, int result,
                          bool careful)
{
    records_open_if(careful);
    hide_call_if(frame, careful);
    if (result != MPI_SUCCESS)
        retire_after_error(batch->records, batch->handles, batch->count);
    if (result != MPI_SUCCESS || !retire_completed(frame, function, arguments, batch))
        for (int64_t i = 0; i < batch->count; i++)
            if (batch->records[i])
                ((struct request *)batch->records[i])->claims--;
    if (UNLIKELY(batch->findings & HAS_UNKNOWN_HANDLE))
        freed_requests_end_wait(frame->thread);
    if (!is_test(function))
        mpiq_note_progress();
    records_close_if(careful);
    return end_call(frame, result, careful);
}

/* For a call that has no requests or, if `is_lost`, no room for them. */
INLINE int complete_unrecorded(struct frame *frame, const struct function *function,
                               const word *arguments, bool is_lost)
{
    if (is_lost)
        give_up_proofs();
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    int result = forward(function, arguments);
    hide_call(frame);
    return end_call(frame, result, true);
}

INLINE int record_completion(struct frame *frame, const struct function *function, word *arguments)
{
    bool one = function->kind == COMPLETE_ONE;
    struct batch batch = {.count = one ? 1 : (int)arguments[0],
                          .handles = AS(handle_bits *, arguments[!one])};
    bool has_requests = batch.count > 0 && batch.handles;
    if (LIKELY(has_requests))
        batch.records = one ? &frame->one_request
                            : scratch_room(&frame->requests, batch.count * sizeof *batch.records);
    if (UNLIKELY(!batch.records))
        return complete_unrecorded(frame, function, arguments, has_requests);

    records_open_if(function->careful);
    claim(frame, function, &batch);
    enum mpidbg_call_kind_t kind =
        one || function->kind == COMPLETE_ALL ? MPIDBG_CALL_WAIT_ALL : MPIDBG_CALL_WAIT_ANY;
    if (is_test(function))
        kind = MPIDBG_CALL_POLL;
    else if (UNLIKELY(batch.findings & MAY_WAIT_FOR_ANYTHING))
        kind = MPIDBG_CALL_OTHER;
    show_call_if(frame, function->careful, kind, NULL, batch.records, batch.count);
    records_close_if(function->careful);

    /* MPI_STATUSES_IGNORE has the same value as MPI_STATUS_IGNORE in every ABI. */
    word *statuses = &LAST_ARGUMENT(function, arguments);
    MPI_Status *spare = NULL;
    if (batch.findings & NEEDS_STATUS && *statuses == (word)MPI_STATUS_IGNORE)
        spare = one || function->kind == COMPLETE_ANY
                    ? &frame->status
                    : scratch_room(&frame->statuses, batch.count * sizeof *spare);
    batch.statuses = status_for(statuses, spare, spare);
    return FORWARD_AND_END(end_completion, frame, function, arguments, arguments, &batch);
}

#endif
