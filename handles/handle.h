/* What lies behind the handles interface's handles, and how answers are handed to the host. */
#ifndef MPIQ_HANDLES_HANDLE_H
#define MPIQ_HANDLES_HANDLE_H

#include "readers/model.h"
#include "readers/slot.h"

struct handle {
    /* The public part. All begin with the same four members, and an object's value follows them. */
    union {
        struct mpidbg_process_handle_t process;
        struct mpidbg_comm_handle_t comm;
        struct mpidbg_request_handle_t request;
        struct mpidbg_status_handle_t status;
        struct mpidbg_errhandler_handle_t errhandler;
        struct mpidbg_object_handle_t object;
    } base;
    int kind; /* an mpidbg_object_kind_t, or HANDLE_PROCESS */
    const mqs_basic_callbacks *host;
    struct model *model; /* NULL for a status */
    union {
        const void *found; /* whichever of the next four the kind has */
        const struct model_object *object;
        const struct model_comm *comm;
        const struct model_request *request;
        const struct model_errhandler *errhandler;
        struct mpidbg_status_t status;
    };
};

enum { HANDLE_PROCESS = -1 };

/* NULL unless the host's pointer is a handle of this kind. */
const struct handle *handle_of(const void *public_part, int kind);

/* Declares `self` in an accessor, or leaves it with an error. */
#define REQUIRE_HANDLE(self, public_part, kind)                                                    \
    const struct handle *const self = handle_of(public_part, kind);                                \
    if (!(self))                                                                                   \
    return MPIDBG_ERR_NOT_FOUND

/* The plugin's info for a process: the one that the host passed, or else the one in its slot. */
mqs_process_info *handle_process_info(const struct mpidbg_process_handle_t *where);

/* A new handle that shares the model, or NULL. */
struct handle *handle_create(const struct mpidbg_process_handle_t *where,
                             const mqs_basic_callbacks *host, int kind, struct model *model);
int handle_free(void *public_part, int kind);

/* Each gives a handle: of an object in a new reading; of a new reading with these on-demand kinds;
 * or of an object in the reading of another handle. `result` is the address of the host's pointer.
 */
int handle_query(struct mpidbg_process_handle_t where, int kind, mqs_taddr_t value, void *result);
int handle_query_process(struct mpidbg_process_handle_t where, unsigned kinds, void *result);
int handle_open(const void *public_part, int kind, mqs_taddr_t value, void *result);

int code_of_problem(enum problem problem);

/* MPIDBG_SUCCESS, MPIDBG_INCOMPLETE or MPIDBG_ERR_UNAVAILABLE. */
int code_of_extent(enum extent extent);

#endif
