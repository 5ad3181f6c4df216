#include "handles/handle.h"

#include "readers/reader.h"

#include <string.h>

int code_of_problem(enum problem problem)
{
    switch (problem) {
    case PROBLEM_NONE:
        return MPIDBG_SUCCESS;
    case PROBLEM_NO_MEMORY:
        return MPIDBG_ERR_NO_MEM;
    case PROBLEM_NOT_FOUND:
        return MPIDBG_ERR_NOT_FOUND;
    case PROBLEM_UNREADABLE:
    case PROBLEM_DAMAGED:
        return MPIDBG_ERR_UNREADABLE;
    case PROBLEM_TOO_LARGE:
    case PROBLEM_BAD_CALL:
        return MPIDBG_ERR_OUT_OF_RANGE;
    case PROBLEM_NO_RUNTIME:
    case PROBLEM_UNKNOWN_BUILD:
        return MPIDBG_ERR_NOT_SUPPORTED;
    default:
        return MPIDBG_ERR_UNAVAILABLE;
    }
}

int code_of_extent(enum extent extent)
{
    if (extent == EXTENT_UNKNOWN)
        return MPIDBG_ERR_UNAVAILABLE;
    return extent == EXTENT_WHOLE ? MPIDBG_SUCCESS : MPIDBG_INCOMPLETE;
}

const struct handle *handle_of(const void *public_part, int kind)
{
    const struct handle *handle = public_part;
    return handle && handle->kind == kind ? handle : NULL;
}

mqs_process_info *handle_process_info(const struct mpidbg_process_handle_t *where)
{
    return where->process_info ? where->process_info : slot_process_info(where->process);
}

struct handle *handle_create(const struct mpidbg_process_handle_t *where,
                             const mqs_basic_callbacks *host, int kind, struct model *model)
{
    struct handle *handle = host->mqs_malloc_fp(sizeof *handle);
    if (!handle)
        return NULL;
    *handle = (struct handle){.base.process = *where, .kind = kind, .host = host, .model = model};
    if (model)
        model->references++;
    return handle;
}

int handle_free(void *public_part, int kind)
{
    REQUIRE_HANDLE(self, public_part, kind);
    model_release(self->model);
    self->host->mqs_free_fp(public_part);
    return MPIDBG_SUCCESS;
}

/* "No such object" is an answer only if the list that lacks it could be read to its end. */
static int code_of_absence(const struct model *model, enum extent extent)
{
    if (extent == EXTENT_WHOLE || (extent == EXTENT_PARTIAL && !model->problem))
        return MPIDBG_ERR_NOT_FOUND;
    return model->problem ? code_of_problem(model->problem) : MPIDBG_ERR_UNAVAILABLE;
}

static int find_object(struct handle *handle, mqs_taddr_t value)
{
    const struct model *model = handle->model;
    switch (handle->kind) {
    case MPIDBG_OBJECT_COMM:
        handle->base.comm.c_comm = value;
        handle->comm = model_find_comm(model, value);
        return handle->comm ? MPIDBG_SUCCESS : code_of_absence(model, model->comms.extent);
    case MPIDBG_OBJECT_REQUEST:
        handle->base.request.c_request = value;
        handle->request = model_find_request(model, value);
        return handle->request ? MPIDBG_SUCCESS : code_of_absence(model, model->requests.extent);
    case MPIDBG_OBJECT_ERRHANDLER:
        handle->base.errhandler.c_errhandler = value;
        handle->errhandler = model_find_errhandler(model, value);
        return handle->errhandler ? MPIDBG_SUCCESS
                                  : code_of_absence(model, model->errhandlers.extent);
    default:
        return MPIDBG_SUCCESS;
    }
}

static int give(void *result, void *public_part, int code)
{
    memcpy(result, &public_part, sizeof public_part);
    return code;
}

static int open_in(const struct mpidbg_process_handle_t *where, struct model *model, int kind,
                   mqs_taddr_t value, void *result)
{
    struct handle *handle = handle_create(where, model->arena.host, kind, model);
    int code = handle ? find_object(handle, value) : MPIDBG_ERR_NO_MEM;
    if (code == MPIDBG_SUCCESS)
        return give(result, handle, code);
    handle_free(handle, kind);
    return give(result, NULL, code);
}

int handle_open(const void *process_handle, int kind, mqs_taddr_t value, void *result)
{
    const struct handle *process = handle_of(process_handle, HANDLE_PROCESS);
    if (!process)
        return give(result, NULL, MPIDBG_ERR_NOT_FOUND);
    return open_in(&process->base.process, process->model, kind, value, result);
}

int handle_query(struct mpidbg_process_handle_t where, int kind, mqs_taddr_t value, void *result)
{
    mqs_process_info *info = handle_process_info(&where);
    if (!info)
        return give(result, NULL, MPIDBG_ERR_NOT_SUPPORTED);
    struct model *model = read_process(&info->host, DEPTH_ALL);
    enum problem problem = model ? PROBLEM_NONE : PROBLEM_NO_MEMORY;
    if (model && kind == MPIDBG_OBJECT_REQUEST && !model_find_request(model, value))
        problem = read_unlisted_request(&info->host, value, model);
    int code = problem ? give(result, NULL, code_of_problem(problem))
                       : open_in(&where, model, kind, value, result);
    model_release(model);
    return code;
}
