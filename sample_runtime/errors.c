#include "sample_runtime/errors.h"

#include "sample_runtime/comm.h"

#include <stdio.h>
#include <stdlib.h>

struct errhandler {
    struct mpiq_errhandler record;
    MPI_Errhandler handle;
    MPI_Comm_errhandler_function *function;
    int handles; /* that the program has yet to free */
    int users;
};

static const char *const error_texts[MPI_ERR_LASTCODE] = {
    [MPI_SUCCESS] = "MPI_SUCCESS: no error",
    [MPI_ERR_BUFFER] = "MPI_ERR_BUFFER: no buffer, or no room in the attached one",
    [MPI_ERR_COUNT] = "MPI_ERR_COUNT: the count is negative",
    [MPI_ERR_TYPE] = "MPI_ERR_TYPE: not a datatype",
    [MPI_ERR_TAG] = "MPI_ERR_TAG: the tag is out of range",
    [MPI_ERR_COMM] = "MPI_ERR_COMM: not a communicator that this call can use",
    [MPI_ERR_RANK] = "MPI_ERR_RANK: no such rank",
    [MPI_ERR_REQUEST] = "MPI_ERR_REQUEST: not a request that this call can use",
    [MPI_ERR_ROOT] = "MPI_ERR_ROOT: the root is no rank of the communicator",
    [MPI_ERR_GROUP] = "MPI_ERR_GROUP: not a group that this call can use",
    [MPI_ERR_OP] = "MPI_ERR_OP: not an operation on this datatype",
    [MPI_ERR_TOPOLOGY] = "MPI_ERR_TOPOLOGY: the communicator has no such topology",
    [MPI_ERR_DIMS] = "MPI_ERR_DIMS: the dimensions do not fit",
    [MPI_ERR_ARG] = "MPI_ERR_ARG: an argument is invalid",
    [MPI_ERR_UNKNOWN] = "MPI_ERR_UNKNOWN: unknown error",
    [MPI_ERR_TRUNCATE] = "MPI_ERR_TRUNCATE: the message is longer than the receive's buffer",
    [MPI_ERR_OTHER] = "MPI_ERR_OTHER: other error",
    [MPI_ERR_INTERN] = "MPI_ERR_INTERN: internal error",
    [MPI_ERR_IN_STATUS] = "MPI_ERR_IN_STATUS: a request failed, and its status says why",
    [MPI_ERR_PENDING] = "MPI_ERR_PENDING: the request is pending",
    [MPI_ERR_KEYVAL] = "MPI_ERR_KEYVAL: not an attribute key that this call can use",
};

static const char *error_text(int code)
{
    return error_texts[code >= 0 && code < MPI_ERR_LASTCODE ? code : MPI_ERR_UNKNOWN];
}

/* A predefined handler has a handle and a name, and any other a function. */
static MPI_Errhandler create(MPI_Errhandler handle, const char *name,
                             MPI_Comm_errhandler_function *function)
{
    static int next_fortran_handle = 1;
    struct errhandler *handler = allocate(sizeof *handler);
    handler->handle = name ? handle : (MPI_Errhandler)handler;
    handler->function = function;
    handler->handles = 1;
    handler->record = (struct mpiq_errhandler){.name = name,
                                               .handle = (uintptr_t)handler->handle,
                                               .callback = (uintptr_t)function,
                                               .fortran_handle = next_fortran_handle++,
                                               .flags = name ? MPIDBG_ERRH_INFO_PREDEFINED
                                                             : MPIDBG_ERRH_INFO_COMMUNICATOR |
                                                                   MPIDBG_ERRH_INFO_C_CALLBACK};
    mpiq_append(&mpiq_registry.errhandlers, &handler->record.link);
    return handler->handle;
}

void errors_init(void)
{
    create(MPI_ERRORS_ARE_FATAL, "MPI_ERRORS_ARE_FATAL", NULL);
    create(MPI_ERRORS_RETURN, "MPI_ERRORS_RETURN", NULL);
}

static struct errhandler *lookup(uint64_t handle)
{
    FOR_EACH (errhandler, handler, mpiq_registry.errhandlers)
        if (handler->record.handle == handle)
            return handler;
    return NULL;
}

static struct errhandler *find(struct call *call, MPI_Errhandler handle)
{
    struct errhandler *handler = lookup((uintptr_t)handle);
    return require(call, handler && handler->handles > 0, MPI_ERR_ARG) ? handler : NULL;
}

static void count_references(struct errhandler *handler, int handles, int users)
{
    if (!handler || !handler->function)
        return;
    handler->handles += handles;
    handler->users += users;
    if (handler->handles > 0) {
        handler->record.flags &= ~MPIDBG_ERRH_INFO_FREED_HANDLE;
    } else if (handler->users > 0) {
        handler->record.flags |= MPIDBG_ERRH_INFO_FREED_HANDLE;
    } else {
        mpiq_unlink(&handler->record.link);
        free(handler);
    }
}

void errors_assign(struct comm *comm, uint64_t handler)
{
    uint64_t previous = comm->record.errhandler;
    count_references(lookup(handler), 0, +1);
    comm->record.errhandler = handler;
    count_references(lookup(previous), 0, -1);
}

void errors_raise(struct call *call)
{
    struct comm *comm = comm_lookup(call->error_comm);
    if (!comm)
        comm = comm_lookup(MPI_COMM_WORLD);
    struct errhandler *handler = lookup(comm->record.errhandler);
    if (handler->handle == MPI_ERRORS_ARE_FATAL)
        fatal("%s failed with %s", call->record.name, error_text(call->error));
    MPI_Comm_errhandler_function *function = handler->function;
    if (function) {
        MPI_Comm handle = comm->handle;
        int code = call->error;
        call_suspend(call);
        function(&handle, &code);
        call_resume(call);
    }
}

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *errhandler)
{
    struct call *call = ENTER();
    if (require(call, function, MPI_ERR_ARG))
        *errhandler = create(NULL, NULL, function);
    return leave(call);
}

int MPI_Comm_set_errhandler(MPI_Comm handle, MPI_Errhandler errhandler)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (find(call, errhandler))
        errors_assign(comm, (uintptr_t)errhandler);
    return leave(call);
}

int MPI_Comm_get_errhandler(MPI_Comm handle, MPI_Errhandler *errhandler)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm) {
        struct errhandler *handler = lookup(comm->record.errhandler);
        *errhandler = handler->handle;
        count_references(handler, +1, 0);
    }
    return leave(call);
}

int MPI_Comm_call_errhandler(MPI_Comm handle, int code)
{
    struct call *call = ENTER();
    if (comm_find(call, handle)) {
        call->error = code;
        errors_raise(call);
        call->error = MPI_SUCCESS;
    }
    return leave(call);
}

int MPI_Errhandler_free(MPI_Errhandler *errhandler)
{
    struct call *call = ENTER();
    count_references(find(call, *errhandler), -1, 0);
    *errhandler = MPI_ERRHANDLER_NULL;
    return leave(call);
}

int MPI_Error_class(int code, int *error_class)
{
    *error_class = code;
    return MPI_SUCCESS;
}

int MPI_Error_string(int code, char *text, int *length)
{
    *length = snprintf(text, MPI_MAX_ERROR_STRING, "%s", error_text(code));
    return MPI_SUCCESS;
}

MPI_Fint MPI_Errhandler_c2f(MPI_Errhandler errhandler)
{
    struct call *call = ENTER();
    struct errhandler *handler = lookup((uintptr_t)errhandler);
    MPI_Fint number = handler ? handler->record.fortran_handle : 0;
    leave(call);
    return number;
}

MPI_Errhandler MPI_Errhandler_f2c(MPI_Fint number)
{
    struct call *call = ENTER();
    MPI_Errhandler handle = MPI_ERRHANDLER_NULL;
    FOR_EACH (errhandler, handler, mpiq_registry.errhandlers)
        if (handler->record.fortran_handle == number)
            handle = handler->handle;
    leave(call);
    return handle;
}
