/* The Wait and Test families. A test is a wait that polls once instead of sleeping. */
#include "sample_runtime/request.h"
#include "sample_runtime/transport.h"

#include <stdlib.h>

enum patience { WAIT, TEST };

/* NULL for a null or inactive request, which these calls pass over. */
static struct request *active(MPI_Request handle)
{
    struct request *request = request_of(handle);
    return request && request->record.state != MPIDBG_STATE_INACTIVE ? request : NULL;
}

/* Tells whether all the active requests are complete or, for MPIDBG_CALL_WAIT_ANY, one is. */
static bool await(struct call *call, enum patience patience, enum mpidbg_call_kind_t kind,
                  int count, const MPI_Request *handles)
{
    require(call, count >= 0, MPI_ERR_COUNT);
    for (int i = 0; i < count; i++)
        require(call, handles[i], MPI_ERR_REQUEST);
    if (call->error)
        return false;

    struct mpiq_request **records = allocate(count * sizeof *records);
    for (int i = 0; i < count; i++)
        records[i] = (struct mpiq_request *)active(handles[i]);
    call->record.requests = records;
    call->record.request_count = count;
    call_show(call, patience == WAIT ? kind : MPIDBG_CALL_POLL);

    bool (*done)(const struct call *) =
        kind == MPIDBG_CALL_WAIT_ALL ? requests_all_complete : requests_any_complete;
    if (patience == WAIT)
        call_wait(call, done);
    else
        transport_poll();
    bool result = done(call);
    call->record.request_count = 0;
    mpiq_order();
    free(records);
    return result;
}

static int retire(struct call *call, MPI_Request *handle, MPI_Status *status)
{
    struct request *request = active(*handle);
    if (!request)
        return request_status(call, NULL, status);
    if (!(request->record.flags & MPIDBG_REQUEST_INFO_PERSISTENT))
        *handle = MPI_REQUEST_NULL;
    return request_retire(call, request, status);
}

static void retire_into(struct call *call, MPI_Request *handle, MPI_Status *statuses, int index)
{
    int code = retire(call, handle, statuses == MPI_STATUSES_IGNORE ? NULL : &statuses[index]);
    require(call, code == MPI_SUCCESS, MPI_ERR_IN_STATUS);
}

static bool is_complete(MPI_Request handle)
{
    const struct request *request = request_of(handle);
    return request && request->record.state == MPIDBG_STATE_COMPLETE;
}

static bool finish_one(struct call *call, enum patience patience, MPI_Request *handle,
                       MPI_Status *status)
{
    bool done = await(call, patience, MPIDBG_CALL_WAIT_ALL, 1, handle);
    if (done)
        call->error = retire(call, handle, status);
    return done;
}

static bool finish_all(struct call *call, enum patience patience, int count, MPI_Request *handles,
                       MPI_Status *statuses)
{
    bool done = await(call, patience, MPIDBG_CALL_WAIT_ALL, count, handles);
    for (int i = 0; done && i < count; i++)
        retire_into(call, &handles[i], statuses, i);
    return done;
}

static bool finish_any(struct call *call, enum patience patience, int count, MPI_Request *handles,
                       int *index, MPI_Status *status)
{
    *index = MPI_UNDEFINED;
    if (!await(call, patience, MPIDBG_CALL_WAIT_ANY, count, handles))
        return false;
    for (int i = count; i-- > 0;)
        if (is_complete(handles[i]))
            *index = i;
    call->error = *index == MPI_UNDEFINED ? request_status(call, NULL, status)
                                          : retire(call, &handles[*index], status);
    return true;
}

static int finish_some(struct call *call, enum patience patience, int count, MPI_Request *handles,
                       int *indices, MPI_Status *statuses)
{
    if (!await(call, patience, MPIDBG_CALL_WAIT_ANY, count, handles))
        return 0;
    int done = 0;
    for (int i = 0; i < count; i++) {
        if (is_complete(handles[i])) {
            retire_into(call, &handles[i], statuses, done);
            indices[done++] = i;
        }
    }
    return done ? done : MPI_UNDEFINED;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    struct call *call = ENTER();
    finish_one(call, WAIT, request, status);
    return leave(call);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    struct call *call = ENTER();
    *flag = finish_one(call, TEST, request, status);
    return leave(call);
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
    struct call *call = ENTER();
    finish_all(call, WAIT, count, requests, statuses);
    return leave(call);
}

int MPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses)
{
    struct call *call = ENTER();
    *flag = finish_all(call, TEST, count, requests, statuses);
    return leave(call);
}

int MPI_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status)
{
    struct call *call = ENTER();
    finish_any(call, WAIT, count, requests, index, status);
    return leave(call);
}

int MPI_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status)
{
    struct call *call = ENTER();
    *flag = finish_any(call, TEST, count, requests, index, status);
    return leave(call);
}

int MPI_Waitsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    struct call *call = ENTER();
    *done = finish_some(call, WAIT, count, requests, indices, statuses);
    return leave(call);
}

int MPI_Testsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    struct call *call = ENTER();
    *done = finish_some(call, TEST, count, requests, indices, statuses);
    return leave(call);
}

int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    struct call *call = ENTER();
    *flag = await(call, TEST, MPIDBG_CALL_WAIT_ALL, 1, &request);
    if (*flag)
        call->error = request_status(call, active(request), status);
    return leave(call);
}
