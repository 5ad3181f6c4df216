/* The life of a request: made, started, cancelled, retired and freed. */
#include "recorder/messages.h"

#include <stdlib.h>

struct record_index requests_by_handle = EMPTY_INDEX(requests_by_handle);

/* Ended requests are reused, up to a number that keeps memory in line with the live ones. */
enum { MAX_SPARE = 1024 };
static struct mpiq_link *spare_requests;
static int spare_count;

struct request *request_create(struct frame *frame, enum mpidbg_request_kind_t kind,
                               struct comm *comm)
{
    struct request *request = (struct request *)spare_requests;
    if (request) {
        spare_requests = spare_requests->previous;
        spare_count--;
    } else if ((request = calloc(1, sizeof *request))) {
        mpiq_request_init(&request->record);
    } else {
        give_up_proofs();
        return NULL;
    }
    struct mpiq_request *record = &request->record;
    request_begin(request, frame, kind, comm);
    record->generalized = NULL;
    record->handle = 0;
    record->state = MPIDBG_STATE_UNOBSERVED;
    record->flags = record->operation_flags = 0;
    record->fortran_handle = MPIDBG_UNKNOWN;
    request->claims = 0;
    request->duplicate = NULL;
    request->statusless = false;
    request->form = FORM_OTHER;
    return request;
}

static void release_what_it_holds(struct request *request)
{
    struct mpiq_request *record = &request->record;
    mpiq_unlink(&record->link);
    if (record->comm && record->kind == MPIDBG_REQUEST_COLLECTIVE)
        mpiq_collective_end(record->comm, request->collective);
    if (request->duplicate)
        comm_release(request->duplicate);
    if (record->comm)
        comm_release(comm_of(record));
}

void request_destroy(struct request *request)
{
    index_remove(&requests_by_handle, &request->entry);
    if (request->form != FORM_UNUSED)
        release_what_it_holds(request);
    if (spare_count == MAX_SPARE) {
        free(request);
        return;
    }
    request->record.link.previous = spare_requests;
    spare_requests = &request->record.link;
    spare_count++;
}

static bool is_shared(const struct request *request)
{
    return request->form == FORM_SHARED;
}

/* Turns a request into the one that stands for all the finished operations with its handle. */
static void make_shared(struct request *request, word handle)
{
    release_what_it_holds(request);
    mpiq_request_init(&request->record);
    request->form = FORM_SHARED;
    request->duplicate = NULL;
    request->record.handle = handle;
    request->record.fortran_handle = FORTRAN_REQUEST(handle);
    request->record.kind = MPIDBG_REQUEST_NONE;
    request->record.state = MPIDBG_STATE_COMPLETE;
    request->record.flags = MPIDBG_REQUEST_INFO_PREDEFINED;
    mpiq_append(&mpiq_registry.requests, &request->record.link);
}

/* Whether nothing is left to do for it once it is known to be complete. */
static bool needs_no_wait(const struct request *request)
{
    const struct mpiq_request *record = &request->record;
    return !(record->flags & MPIDBG_REQUEST_INFO_PERSISTENT) && !record->generalized &&
           (record->kind != MPIDBG_REQUEST_RECEIVE || record->peer == MPIDBG_PROC_NULL);
}

/* The MPI has given out a handle that we still know. That is so if a wait in another thread has
 * just ended its last use, or if the handle is shared; or else we have missed its end. */
static bool absorbs(struct request *old, struct request *request)
{
    if (old->claims && !is_shared(old))
        return false;
    if (needs_no_wait(old) && needs_no_wait(request)) {
        if (!is_shared(old))
            make_shared(old, old->record.handle);
        return true;
    }
    give_up_proofs();
    if (!old->claims)
        request_destroy(old);
    return false;
}

void request_publish(struct request *request, int result, word handle_pointer)
{
    if (UNLIKELY(result != MPI_SUCCESS)) {
        request_destroy(request);
        return;
    }
    word handle = handle_at(handle_pointer);
    struct request *old;
    while ((old = INDEX_FIND(&requests_by_handle, handle, struct request)) &&
           old->form == FORM_UNUSED)
        request_destroy(old);
    freed_request_reclaim_handle(handle);
    mpiq_note_progress();
    if (old && absorbs(old, request)) {
        request_destroy(request);
        return;
    }
    request->record.handle = handle;
    request->record.fortran_handle = FORTRAN_REQUEST(handle);
    index_add(&requests_by_handle, &request->entry, handle);
    if (UNLIKELY(is_shared_request(handle)) && needs_no_wait(request))
        make_shared(request, handle);
    else if (!request->record.link.list)
        mpiq_append(&mpiq_registry.requests, &request->record.link);
}

void request_retire(struct request *request, const MPI_Status *status)
{
    struct mpiq_request *record = &request->record;
    if (is_shared(request) || record->state == MPIDBG_STATE_INACTIVE)
        return;
    bool is_send = record->kind == MPIDBG_REQUEST_SEND;
    bool is_receive = record->kind == MPIDBG_REQUEST_RECEIVE;
    bool was_asked = UNLIKELY(record->flags & MPIDBG_REQUEST_INFO_CANCELLED);
    if (request->statusless)
        status = NULL;
    if (was_asked && (!status || status_cancelled(status))) {
        /* A send has been counted already. */
        if (is_send || (is_receive && !status))
            distrust_traffic(comm_of(record));
    } else if (is_receive && record->state != MPIDBG_STATE_MATCHED) {
        count_receive(comm_of(record), record, status);
    }
    mpiq_note_progress();
    if (!(record->flags & MPIDBG_REQUEST_INFO_PERSISTENT)) {
        request_destroy(request);
        return;
    }
    mpiq_unlink(&record->link);
    record->state = MPIDBG_STATE_INACTIVE;
    record->flags &= ~MPIDBG_REQUEST_INFO_CANCELLED;
    mpiq_append(&mpiq_registry.requests, &record->link);
}

static void start(struct frame *frame, struct request *request)
{
    struct mpiq_request *record = &request->record;
    if (record->state != MPIDBG_STATE_INACTIVE)
        return;
    record->call_site = frame->call.call_site;
    if (record->kind == MPIDBG_REQUEST_SEND || record->kind == MPIDBG_REQUEST_RECEIVE) {
        mpiq_unlink(&record->link);
        post(record, comm_of(record), record->kind == MPIDBG_REQUEST_SEND);
    }
    record->state = MPIDBG_STATE_UNOBSERVED;
}

static int start_each(struct frame *frame, const struct function *function, word *arguments,
                      int count)
{
    const handle_bits *handles = AS(const handle_bits *, LAST_ARGUMENT(function, arguments));
    struct request **started = NULL;
    if (handles && count > 0 &&
        !(started = scratch_room(&frame->requests, count * sizeof *started)))
        give_up_proofs();
    if (!started)
        return record_other(frame, function, arguments);
    records_open();
    for (int i = 0; i < count; i++)
        if ((started[i] = request_find(handles[i])))
            start(frame, started[i]);
    records_close();
    int result = forward_locally(frame, function, arguments);
    if (result != MPI_SUCCESS)
        give_up_proofs();
    records_open();
    /* Open MPI replaces a persistent request whose last buffered send is still on its way. */
    for (int i = 0; i < count; i++)
        if (started[i] && started[i]->record.handle != handles[i]) {
            index_remove(&requests_by_handle, &started[i]->entry);
            started[i]->record.handle = handles[i];
            index_add(&requests_by_handle, &started[i]->entry, handles[i]);
        }
    mpiq_note_progress();
    records_close();
    return result;
}

int record_start(struct frame *frame, const struct function *function, word *arguments)
{
    return start_each(frame, function, arguments, 1);
}

int record_startall(struct frame *frame, const struct function *function, word *arguments)
{
    return start_each(frame, function, arguments, (int)arguments[0]);
}

int record_cancel(struct frame *frame, const struct function *function, word *arguments)
{
    records_open();
    struct request *request = arguments[0] ? request_find(handle_at(arguments[0])) : NULL;
    if (request && !is_shared(request) && request->record.state != MPIDBG_STATE_INACTIVE) {
        request->record.flags |= MPIDBG_REQUEST_INFO_CANCELLED;
        request->form = FORM_OTHER;
        /* A wait that has begun may have asked for no status, and then cannot tell the outcome. */
        if (request->claims && request->record.comm)
            distrust_traffic(comm_of(&request->record));
    }
    return record_unknown(frame, function, arguments);
}

/* Nothing will tell us when a freed request ends, so it leaves its queue now. */
int record_request_free(struct frame *frame, const struct function *function, word *arguments)
{
    records_open();
    struct request *request = arguments[0] ? request_find(handle_at(arguments[0])) : NULL;
    if (request && !is_shared(request) && !request->claims) {
        const struct mpiq_request *record = &request->record;
        if (record->state == MPIDBG_STATE_UNOBSERVED && record->comm &&
            (record->kind == MPIDBG_REQUEST_RECEIVE ||
             record->flags & MPIDBG_REQUEST_INFO_CANCELLED))
            distrust_traffic(comm_of(record));
        freed_request_add(frame, request);
        request_destroy(request);
    }
    records_close();
    return forward_locally(frame, function, arguments);
}

int record_grequest_start(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    records_open();
    struct request *request = request_create(frame, MPIDBG_REQUEST_GENERALIZED, NULL);
    if (request) {
        request->generalized =
            (struct mpiq_generalized){arguments[0], arguments[1], arguments[2], arguments[3]};
        request->record.generalized = &request->generalized;
        request->record.state = MPIDBG_STATE_PENDING;
        request->record.actual_peer = request->record.actual_tag = MPIDBG_UNKNOWN;
        request->record.actual_bytes = MPIDBG_UNKNOWN;
        request_publish(request, result, LAST_ARGUMENT(function, arguments));
    }
    records_close();
    return result;
}

int record_grequest_complete(struct frame *frame, const struct function *function, word *arguments)
{
    records_open();
    struct request *request = request_find(HANDLE(arguments[0]));
    if (request && request->record.generalized)
        request->record.state = MPIDBG_STATE_COMPLETE;
    return record_unknown(frame, function, arguments);
}

/* A persistent request whose messages the MPI matches apart from all others. */
int record_opaque_request(struct frame *frame, const struct function *function, word *arguments)
{
    int result = record_other(frame, function, arguments);
    records_open();
    struct request *request =
        request_create(frame, function->kind, comm_find(ARGUMENT(function, arguments, object)));
    if (request) {
        request->record.flags = MPIDBG_REQUEST_INFO_PERSISTENT;
        request->record.state = MPIDBG_STATE_INACTIVE;
        request_publish(request, result, LAST_ARGUMENT(function, arguments));
    }
    records_close();
    return result;
}
