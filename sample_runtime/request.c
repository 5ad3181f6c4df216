#include "sample_runtime/request.h"

#include "sample_runtime/matching.h"
#include "sample_runtime/transport.h"

#include <stdlib.h>

_Static_assert(MPI_ANY_SOURCE == MPIDBG_ANY && MPI_ANY_TAG == MPIDBG_ANY &&
                   MPI_PROC_NULL == MPIDBG_PROC_NULL,
               "peers and tags go into the records as they are");

int64_t request_buffered_bytes;

struct request *request_create(const struct call *call, enum mpidbg_request_kind_t kind,
                               struct comm *comm)
{
    struct request *request = allocate(sizeof *request);
    mpiq_request_init(&request->record);
    request->record.kind = kind;
    request->record.state = MPIDBG_STATE_INACTIVE;
    request->record.origin = call->record.name;
    request->record.call_site = call->record.call_site;
    if (comm) {
        request->record.comm = &comm->record;
        comm->references++;
    }
    return request;
}

void request_set_data(struct request *request, struct data data)
{
    request->data = data;
    request->record.buffer = data.base;
    request->record.bytes = data_bytes(data);
    if (data.type)
        data.type->references++;
}

static void destroy(struct request *request)
{
    mpiq_unlink(&request->record.link);
    if (request->record.operation_flags & MPIDBG_OP_INFO_BUFFERED)
        request_buffered_bytes -= request->record.bytes;
    if (request->data.type)
        datatype_release(request->data.type);
    if (request->record.comm)
        comm_release((struct comm *)request->record.comm);
    free(request->copy);
    free(request);
}

void request_complete(struct request *request)
{
    mpiq_order();
    request->record.state = MPIDBG_STATE_COMPLETE;
    mpiq_note_progress();
    if (request->record.flags & MPIDBG_REQUEST_INFO_FREED_HANDLE)
        destroy(request);
    transport_wake();
}

static int free_generalized(struct call *call, struct request *request)
{
    call_suspend(call);
    int code = request->free_state(request->extra_state);
    call_resume(call);
    return code;
}

int request_status(struct call *call, struct request *request, MPI_Status *status)
{
    MPI_Status result = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    if (request && request->query) {
        call_suspend(call);
        result.MPI_ERROR = request->query(request->extra_state, &result);
        call_resume(call);
    } else if (request) {
        const struct mpiq_request *record = &request->record;
        if (record->actual_peer != MPIDBG_UNKNOWN)
            result = (MPI_Status){record->actual_peer, record->actual_tag, record->error,
                                  .private_bytes = record->actual_bytes};
        result.private_cancelled = (record->flags & MPIDBG_REQUEST_INFO_CANCELLED) != 0;
        if (record->error)
            call->error_comm = ((struct comm *)record->comm)->handle;
    }
    if (status != MPI_STATUS_IGNORE)
        *status = result;
    return result.MPI_ERROR;
}

int request_retire(struct call *call, struct request *request, MPI_Status *status)
{
    int code = request_status(call, request, status);
    struct mpiq_request *record = &request->record;
    mpiq_note_progress();
    if (record->flags & MPIDBG_REQUEST_INFO_PERSISTENT) {
        mpiq_change_begin();
        mpiq_unlink(&record->link);
        record->state = MPIDBG_STATE_INACTIVE;
        record->flags &= ~MPIDBG_REQUEST_INFO_CANCELLED;
        record->actual_bytes = record->actual_peer = record->actual_tag = MPIDBG_UNKNOWN;
        record->error = MPI_SUCCESS;
        mpiq_append(&mpiq_registry.requests, &record->link);
        mpiq_change_end();
        return code;
    }
    int free_code = request->free_state ? free_generalized(call, request) : MPI_SUCCESS;
    destroy(request);
    return code ? code : free_code;
}

static int count_in_state(const struct call *call, bool complete)
{
    int count = 0;
    for (int i = 0; i < call->record.request_count; i++) {
        const struct mpiq_request *request = call->record.requests[i];
        count += request && (request->state == MPIDBG_STATE_COMPLETE) == complete;
    }
    return count;
}

bool requests_all_complete(const struct call *call)
{
    return count_in_state(call, false) == 0;
}

bool requests_any_complete(const struct call *call)
{
    return count_in_state(call, true) > 0 || requests_all_complete(call);
}

void request_finish_all(struct call *call, struct request **requests, int count, MPI_Status *status)
{
    struct mpiq_request **records = allocate(count * sizeof *records);
    for (int i = 0; i < count; i++)
        records[i] = &requests[i]->record;
    call->record.requests = records;
    mpiq_order();
    call->record.request_count = count;
    call_wait(call, requests_all_complete);
    call->record.request_count = 0;
    mpiq_order();
    free(records);
    for (int i = 0; i < count; i++) {
        int code = request_retire(call, requests[i], status);
        require(call, code == MPI_SUCCESS, code);
    }
}

static struct request *find(struct call *call, MPI_Request handle)
{
    struct request *request = request_of(handle);
    return require(call, request, MPI_ERR_REQUEST) ? request : NULL;
}

static void start(struct call *call, MPI_Request handle)
{
    struct request *request = find(call, handle);
    if (request && require(call, request->record.state == MPIDBG_STATE_INACTIVE, MPI_ERR_REQUEST))
        matching_start(request);
}

int MPI_Start(MPI_Request *handle)
{
    struct call *call = ENTER();
    start(call, *handle);
    return leave(call);
}

int MPI_Startall(int count, MPI_Request *handles)
{
    struct call *call = ENTER();
    for (int i = 0; i < count; i++)
        start(call, handles[i]);
    return leave(call);
}

int MPI_Cancel(MPI_Request *handle)
{
    struct call *call = ENTER();
    struct request *request = find(call, *handle);
    if (request && request->cancel) {
        bool complete = request->record.state == MPIDBG_STATE_COMPLETE;
        call_suspend(call);
        int code = request->cancel(request->extra_state, complete);
        call_resume(call);
        require(call, code == MPI_SUCCESS, code);
    } else if (request && request->record.kind == MPIDBG_REQUEST_RECEIVE &&
               request->record.state == MPIDBG_STATE_PENDING) {
        request->record.flags |= MPIDBG_REQUEST_INFO_CANCELLED;
        request_complete(request);
    }
    return leave(call);
}

int MPI_Request_free(MPI_Request *handle)
{
    struct call *call = ENTER();
    struct request *request = find(call, *handle);
    if (!request)
        return leave(call);
    *handle = MPI_REQUEST_NULL;
    if (request->record.state == MPIDBG_STATE_PENDING ||
        request->record.state == MPIDBG_STATE_MATCHED) {
        request->record.flags |= MPIDBG_REQUEST_INFO_FREED_HANDLE;
    } else {
        if (request->free_state)
            call->error = free_generalized(call, request);
        destroy(request);
    }
    return leave(call);
}

int MPI_Grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *free_state,
                       MPI_Grequest_cancel_function *cancel, void *extra_state, MPI_Request *handle)
{
    struct call *call = ENTER();
    if (require(call, query && free_state && cancel, MPI_ERR_ARG)) {
        struct request *request = request_create(call, MPIDBG_REQUEST_GENERALIZED, NULL);
        request->query = query;
        request->free_state = free_state;
        request->cancel = cancel;
        request->extra_state = extra_state;
        request->generalized = (struct mpiq_generalized){(uintptr_t)query, (uintptr_t)free_state,
                                                         (uintptr_t)cancel, (uintptr_t)extra_state};
        request->record.generalized = &request->generalized;
        request->record.state = MPIDBG_STATE_PENDING;
        mpiq_append(&mpiq_registry.requests, &request->record.link);
        *handle = (MPI_Request)request;
    }
    return leave(call);
}

int MPI_Grequest_complete(MPI_Request handle)
{
    struct call *call = ENTER();
    struct request *request = find(call, handle);
    if (request && require(call, request->query, MPI_ERR_REQUEST)) {
        if (request->record.flags & MPIDBG_REQUEST_INFO_FREED_HANDLE)
            call->error = free_generalized(call, request);
        request_complete(request);
    }
    return leave(call);
}

int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count)
{
    struct call *call = ENTER();
    int64_t size = data_bytes(data_describe(call, NULL, 1, type));
    if (size > 0)
        *count = status->private_bytes % size ? MPI_UNDEFINED : status->private_bytes / size;
    else
        *count = 0;
    return leave(call);
}

int MPI_Status_set_elements(MPI_Status *status, MPI_Datatype type, int count)
{
    struct call *call = ENTER();
    status->private_bytes = data_bytes(data_describe(call, NULL, count, type));
    return leave(call);
}

int MPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = status->private_cancelled;
    return MPI_SUCCESS;
}

int MPI_Status_set_cancelled(MPI_Status *status, int flag)
{
    status->private_cancelled = flag != 0;
    return MPI_SUCCESS;
}

/* A request gets its Fortran handle when the program first asks for it. */
MPI_Fint MPI_Request_c2f(MPI_Request handle)
{
    static int next_fortran_handle = 1;
    struct call *call = ENTER();
    struct request *request = request_of(handle);
    if (request && request->record.fortran_handle == MPIDBG_UNKNOWN)
        request->record.fortran_handle = next_fortran_handle++;
    MPI_Fint number = request ? request->record.fortran_handle : 0;
    leave(call);
    return number;
}

static void search_for_fortran_handle(struct mpiq_list list, MPI_Fint number, MPI_Request *handle)
{
    FOR_EACH (request, request, list)
        if (request->record.fortran_handle == number)
            *handle = (MPI_Request)request;
}

MPI_Request MPI_Request_f2c(MPI_Fint number)
{
    struct call *call = ENTER();
    MPI_Request handle = MPI_REQUEST_NULL;
    search_for_fortran_handle(mpiq_registry.requests, number, &handle);
    FOR_EACH (comm, comm, mpiq_registry.comms) {
        search_for_fortran_handle(comm->record.sends, number, &handle);
        search_for_fortran_handle(comm->record.receives, number, &handle);
    }
    leave(call);
    return handle;
}
