/* The handles interface: one reading of a whole process. */
#include "handles/answer.h"
#include "readers/reader.h"

#include <string.h>

int mpidbg_process_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                         mqs_process_info *process_info, struct mpidbg_process_handle_t **handle)
{
    return mpidbg_process_query_kinds(image, image_info, process, process_info, 0, handle);
}

int mpidbg_process_query_kinds(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                               mqs_process_info *process_info, unsigned kinds,
                               struct mpidbg_process_handle_t **handle)
{
    struct mpidbg_process_handle_t where = {image, image_info, process, process_info};
    return handle_query_process(where, kinds, handle);
}

int mpidbg_process_query_summary(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                                 mqs_process_info *process_info,
                                 struct mpidbg_process_handle_t **handle)
{
    struct mpidbg_process_handle_t where = {image, image_info, process, process_info};
    mqs_process_info *info = handle_process_info(&where);
    struct model *model = info ? read_progress(&info->host) : NULL;
    struct handle *created =
        model ? handle_create(&where, model->arena.host, HANDLE_PROCESS, model) : NULL;
    model_release(model);
    *handle = created ? &created->base.process : NULL;
    return created ? MPIDBG_SUCCESS : info ? MPIDBG_ERR_NO_MEM : MPIDBG_ERR_NOT_SUPPORTED;
}

int mpidbg_process_handle_free(struct mpidbg_process_handle_t *handle)
{
    return handle_free(handle, HANDLE_PROCESS);
}

int mpidbg_process_open_comm(struct mpidbg_process_handle_t *process, mqs_taddr_t comm,
                             struct mpidbg_comm_handle_t **handle)
{
    return handle_open(process, MPIDBG_OBJECT_COMM, comm, handle);
}

int mpidbg_process_open_request(struct mpidbg_process_handle_t *process, mqs_taddr_t request,
                                struct mpidbg_request_handle_t **handle)
{
    return handle_open(process, MPIDBG_OBJECT_REQUEST, request, handle);
}

int mpidbg_process_open_errhandler(struct mpidbg_process_handle_t *process, mqs_taddr_t errhandler,
                                   struct mpidbg_errhandler_handle_t **handle)
{
    return handle_open(process, MPIDBG_OBJECT_ERRHANDLER, errhandler, handle);
}

int mpidbg_process_query_problem(struct mpidbg_process_handle_t *handle, const char **problem)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    *problem = self->model->reason;
    return MPIDBG_SUCCESS;
}

int mpidbg_process_query_basic(struct mpidbg_process_handle_t *handle,
                               char runtime_name[MPIDBG_MAX_OBJECT_NAME],
                               enum mpidbg_process_info_bitmap_t *bitflags,
                               enum mpidbg_phase_t *phase, int *world_rank, int *world_size)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    answer_name(runtime_name, self->model->runtime);
    *bitflags = self->model->flags;
    *phase = self->model->phase;
    *world_rank = self->model->world_rank;
    *world_size = self->model->world_size;
    return MPIDBG_SUCCESS;
}

int mpidbg_process_query_capabilities(struct mpidbg_process_handle_t *handle,
                                      enum mpidbg_object_kind_t kind, int *capabilities)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    *capabilities = (unsigned)kind < MODEL_OBJECT_KINDS ? self->model->capabilities[kind] : 0;
    return MPIDBG_SUCCESS;
}

int mpidbg_process_query_predefined(struct mpidbg_process_handle_t *handle,
                                    enum mpidbg_object_kind_t kind, int *num_names,
                                    struct mpidbg_name_map_t **names)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    const struct model_predefined *all = self->model->predefined.items;
    size_t total = self->model->predefined.count, count = 0, text_size = 0;
    for (size_t i = 0; i < total; i++) {
        count += all[i].kind == kind;
        text_size += strlen(all[i].name) + 1;
    }
    enum extent extent = (is_on_demand(kind) ? count : total) ? EXTENT_WHOLE : EXTENT_UNKNOWN;
    struct answer answer = answer_begin(self, extent, count, sizeof **names, text_size);
    struct mpidbg_name_map_t *next = answer.items;
    for (size_t i = 0; next && i < total; i++)
        if (all[i].kind == kind)
            *next++ =
                (struct mpidbg_name_map_t){answer_attach_text(&answer, all[i].name), all[i].handle};
    return answer_give(&answer, num_names, names);
}

int mpidbg_process_query_objects(struct mpidbg_process_handle_t *handle,
                                 enum mpidbg_object_kind_t kind, int *num_objects,
                                 mqs_taddr_t **objects)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    enum extent extent;
    size_t total = model_count(self->model, kind, &extent), count = 0;
    for (size_t i = 0; i < total; i++)
        count += model_entry_at(self->model, kind, i).is_listed;
    struct answer answer = answer_begin(self, extent, count, sizeof **objects, 0);
    mqs_taddr_t *next = answer.items;
    for (size_t i = 0; next && i < total; i++) {
        struct model_entry object = model_entry_at(self->model, kind, i);
        if (object.is_listed)
            *next++ = object.handle;
    }
    return answer_give(&answer, num_objects, objects);
}

int mpidbg_process_query_fortran(struct mpidbg_process_handle_t *handle,
                                 enum mpidbg_object_kind_t kind, int fortran_handle,
                                 mqs_taddr_t *object)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    enum extent extent;
    size_t total = model_count(self->model, kind, &extent);
    /* A reader that cannot tell even the null handle's number can tell none. */
    bool lacks_numbers = false;
    for (size_t i = 0; i < total && fortran_handle != MPIDBG_UNKNOWN; i++) {
        struct model_entry candidate = model_entry_at(self->model, kind, i);
        lacks_numbers |= !candidate.is_listed && candidate.fortran_handle == MPIDBG_UNKNOWN;
        if (candidate.fortran_handle == fortran_handle) {
            *object = candidate.handle;
            return MPIDBG_SUCCESS;
        }
    }
    bool may_exist =
        is_on_demand(kind) ? extent != EXTENT_WHOLE || lacks_numbers : extent == EXTENT_UNKNOWN;
    return may_exist ? MPIDBG_ERR_UNAVAILABLE : MPIDBG_ERR_NOT_FOUND;
}

int mpidbg_process_query_progress(struct mpidbg_process_handle_t *handle, uint64_t *progress)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    *progress = self->model->progress;
    return self->model->has_progress ? MPIDBG_SUCCESS : MPIDBG_ERR_UNAVAILABLE;
}

int mpidbg_process_query_calls(struct mpidbg_process_handle_t *handle, int *num_calls,
                               struct mpidbg_call_t **calls)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    const struct mpidbg_call_t *all = self->model->calls.items;
    size_t count = self->model->calls.count, requests_size = 0;
    for (size_t i = 0; i < count; i++)
        requests_size += all[i].num_requests * sizeof(mqs_taddr_t);
    struct answer answer =
        answer_begin(self, self->model->calls.extent, count, sizeof **calls, requests_size);
    struct mpidbg_call_t *items = answer.items;
    for (size_t i = 0; i < answer.count; i++) {
        items[i] = all[i];
        items[i].requests =
            answer_attach(&answer, all[i].requests, all[i].num_requests * sizeof(mqs_taddr_t));
    }
    return answer_give(&answer, num_calls, calls);
}

int mpidbg_process_query_vendor(struct mpidbg_process_handle_t *handle, int *num_pairs,
                                struct mpidbg_vendor_pair_t **pairs)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    return answer_pairs(self, &self->model->vendor, num_pairs, pairs);
}
