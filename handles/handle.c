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
static int code_of_absence(const struct model *model, int kind)
{
    enum extent extent;
    model_count(model, kind, &extent);
    if (extent == EXTENT_PARTIAL && is_on_demand(kind))
        return MPIDBG_ERR_UNAVAILABLE;
    if (extent == EXTENT_WHOLE || (extent == EXTENT_PARTIAL && !model->problem))
        return MPIDBG_ERR_NOT_FOUND;
    return model->problem ? code_of_problem(model->problem) : MPIDBG_ERR_UNAVAILABLE;
}

static int find_object(struct handle *handle, mqs_taddr_t value)
{
    if (handle->kind == HANDLE_PROCESS)
        return MPIDBG_SUCCESS;
    handle->base.object.c_object = value;
    handle->found = model_find(handle->model, handle->kind, value);
    return handle->found ? MPIDBG_SUCCESS : code_of_absence(handle->model, handle->kind);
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

int handle_open(const void *public_part, int kind, mqs_taddr_t value, void *result)
{
    const struct handle *from = public_part;
    if (!from || (from->kind != HANDLE_PROCESS && !is_on_demand(from->kind)))
        return give(result, NULL, MPIDBG_ERR_NOT_FOUND);
    return open_in(&from->base.process, from->model, kind, value, result);
}

static bool may_be_unlisted(const struct model *model, int kind)
{
    return kind == MPIDBG_OBJECT_REQUEST ||
           (is_on_demand(kind) && model->objects[kind].extent != EXTENT_WHOLE);
}

static int read_and_open(struct mpidbg_process_handle_t where, unsigned kinds, int kind,
                         mqs_taddr_t value, void *result)
{
    mqs_process_info *info = handle_process_info(&where);
    if (!info)
        return give(result, NULL, MPIDBG_ERR_NOT_SUPPORTED);
    struct model *model = read_process_with_kinds(&info->host, kinds);
    enum problem problem = model ? PROBLEM_NONE : PROBLEM_NO_MEMORY;
    if (model && may_be_unlisted(model, kind) && !model_find(model, kind, value))
        problem = read_unlisted(&info->host, kind, value, model);
    int code = problem ? give(result, NULL, code_of_problem(problem))
                       : open_in(&where, model, kind, value, result);
    model_release(model);
    return code;
}

int handle_query(struct mpidbg_process_handle_t where, int kind, mqs_taddr_t value, void *result)
{
    return read_and_open(where, 1U << kind, kind, value, result);
}

int handle_query_process(struct mpidbg_process_handle_t where, unsigned kinds, void *result)
{
    return read_and_open(where, kinds, HANDLE_PROCESS, 0, result);
}
