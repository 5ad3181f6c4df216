/* The handles interface: requests. */
#include "handles/answer.h"

int mpidbg_request_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                         mqs_process_info *process_info, mqs_taddr_t request,
                         struct mpidbg_request_handle_t **handle)
{
    struct mpidbg_process_handle_t where = {image, image_info, process, process_info};
    return handle_query(where, MPIDBG_OBJECT_REQUEST, request, handle);
}

int mpidbg_request_handle_free(struct mpidbg_request_handle_t *handle)
{
    return handle_free(handle, MPIDBG_OBJECT_REQUEST);
}

int mpidbg_request_query_basic(struct mpidbg_request_handle_t *handle,
                               enum mpidbg_request_kind_t *kind, enum mpidbg_state_t *state,
                               enum mpidbg_request_info_bitmap_t *bitflags, mqs_taddr_t *comm,
                               int *fortran_handle)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_REQUEST);
    *kind = self->request->kind;
    *state = self->request->operation.state;
    *bitflags = self->request->flags;
    *comm = self->request->comm;
    *fortran_handle = self->request->fortran_handle;
    return MPIDBG_SUCCESS;
}

int mpidbg_request_query_operation(struct mpidbg_request_handle_t *handle,
                                   struct mpidbg_operation_t *operation)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_REQUEST);
    enum mpidbg_request_kind_t kind = self->request->kind;
    if (kind != MPIDBG_REQUEST_SEND && kind != MPIDBG_REQUEST_RECEIVE &&
        kind != MPIDBG_REQUEST_PROBE)
        return MPIDBG_ERR_UNAVAILABLE;
    *operation = self->request->operation;
    return MPIDBG_SUCCESS;
}

int mpidbg_request_query_origin(struct mpidbg_request_handle_t *handle, struct mpidbg_call_t *call)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_REQUEST);
    if (!self->request->origin)
        return MPIDBG_ERR_UNAVAILABLE;
    *call = *self->request->origin;
    call->requests = NULL;
    call->num_requests = 0;
    return MPIDBG_SUCCESS;
}

int mpidbg_request_query_status(struct mpidbg_request_handle_t *handle,
                                struct mpidbg_status_t *status)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_REQUEST);
    if (!self->request->has_status)
        return MPIDBG_ERR_UNAVAILABLE;
    *status = self->request->status;
    return MPIDBG_SUCCESS;
}

int mpidbg_request_query_address(struct mpidbg_request_handle_t *handle, mqs_taddr_t *address)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_REQUEST);
    if (!self->request->address)
        return MPIDBG_ERR_UNAVAILABLE;
    *address = self->request->address;
    return MPIDBG_SUCCESS;
}

int mpidbg_request_query_generalized(struct mpidbg_request_handle_t *handle,
                                     mqs_taddr_t *query_function, mqs_taddr_t *free_function,
                                     mqs_taddr_t *cancel_function, mqs_taddr_t *extra_state)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_REQUEST);
    if (self->request->kind != MPIDBG_REQUEST_GENERALIZED)
        return MPIDBG_ERR_UNAVAILABLE;
    *query_function = self->request->generalized.query;
    *free_function = self->request->generalized.free;
    *cancel_function = self->request->generalized.cancel;
    *extra_state = self->request->generalized.state;
    return MPIDBG_SUCCESS;
}

int mpidbg_request_query_vendor(struct mpidbg_request_handle_t *handle, int *num_pairs,
                                struct mpidbg_vendor_pair_t **pairs)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_REQUEST);
    return answer_pairs(self, &self->request->vendor, num_pairs, pairs);
}
