/* The handles interface: error handlers. */
#include "handles/answer.h"

int mpidbg_errhandler_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                            mqs_process_info *process_info, mqs_taddr_t errhandler,
                            struct mpidbg_errhandler_handle_t **handle)
{
    struct mpidbg_process_handle_t where = {image, image_info, process, process_info};
    return handle_query(where, MPIDBG_OBJECT_ERRHANDLER, errhandler, handle);
}

int mpidbg_errhandler_handle_free(struct mpidbg_errhandler_handle_t *handle)
{
    return handle_free(handle, MPIDBG_OBJECT_ERRHANDLER);
}

int mpidbg_errhandler_query_basic(struct mpidbg_errhandler_handle_t *handle,
                                  char errhandler_name[MPIDBG_MAX_OBJECT_NAME],
                                  enum mpidbg_errhandler_info_bitmap_t *errhandler_bitflags,
                                  int *errhandler_fortran_handle,
                                  mqs_taddr_t *errhandler_cxx_handle)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_ERRHANDLER);
    answer_name(errhandler_name, self->errhandler->name);
    *errhandler_bitflags = self->errhandler->flags;
    *errhandler_fortran_handle = self->errhandler->fortran_handle;
    *errhandler_cxx_handle = MPIDBG_ERR_NOT_SUPPORTED;
    return MPIDBG_SUCCESS;
}

int mpidbg_errhandler_query_handles(struct mpidbg_errhandler_handle_t *handle,
                                    int *errhandler_num_handles, mqs_taddr_t **errhandler_handles)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_ERRHANDLER);
    struct answer answer = ANSWER_LIST(self, self->errhandler->users);
    return answer_give(&answer, errhandler_num_handles, errhandler_handles);
}

int mpidbg_errhandler_query_callback(struct mpidbg_errhandler_handle_t *handle,
                                     mqs_taddr_t *errhandler_func_ptr)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_ERRHANDLER);
    *errhandler_func_ptr = self->errhandler->callback;
    return MPIDBG_SUCCESS;
}

int mpidbg_errhandler_query_vendor(struct mpidbg_errhandler_handle_t *handle, int *num_pairs,
                                   struct mpidbg_vendor_pair_t **pairs)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_ERRHANDLER);
    return answer_pairs(self, &self->errhandler->vendor, num_pairs, pairs);
}
