/* The handles interface: statuses. */
#include "handles/handle.h"
#include "readers/reader.h"

int mpidbg_status_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                        mqs_process_info *process_info, mqs_taddr_t status,
                        struct mpidbg_status_handle_t **handle)
{
    struct mpidbg_process_handle_t where = {image, image_info, process, process_info};
    mqs_process_info *info = handle_process_info(&where);
    *handle = NULL;
    if (!info)
        return MPIDBG_ERR_NOT_SUPPORTED;
    struct mpidbg_status_t contents;
    enum problem problem = read_status(&info->host, status, &contents);
    if (problem)
        return code_of_problem(problem);
    struct handle *self = handle_create(&where, info->host.basic, MPIDBG_OBJECT_STATUS, NULL);
    if (!self)
        return MPIDBG_ERR_NO_MEM;
    self->status = contents;
    self->base.status.c_status = status;
    *handle = &self->base.status;
    return MPIDBG_SUCCESS;
}

int mpidbg_status_handle_free(struct mpidbg_status_handle_t *handle)
{
    return handle_free(handle, MPIDBG_OBJECT_STATUS);
}

int mpidbg_status_query_basic(struct mpidbg_status_handle_t *handle, struct mpidbg_status_t *status)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_STATUS);
    *status = self->status;
    return MPIDBG_SUCCESS;
}
