/* Requests: the program's, those of blocking calls, and those of collectives' messages.
 *
 *     INACTIVE --start--> PENDING --> (MATCHED) --> COMPLETE --retire--> freed, or INACTIVE again
 */
#ifndef MPIQ_SAMPLE_REQUEST_H
#define MPIQ_SAMPLE_REQUEST_H

#include "sample_runtime/comm.h"
#include "sample_runtime/data.h"

/* An MPI_Request is the address of one of these. An unexpected message is one too. */
struct request {
    struct mpiq_request record;
    struct data data;     /* it holds a reference to the datatype */
    void *copy;           /* the packed data of a send, or of an eager unexpected message */
    uint64_t remote_send; /* of an unexpected message whose sender waits */
    /* Of a generalized request. */
    struct mpiq_generalized generalized;
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free_state;
    MPI_Grequest_cancel_function *cancel;
    void *extra_state;
};

/* An inactive request, for the caller to describe further. `comm` may be NULL. */
struct request *request_create(const struct call *call, enum mpidbg_request_kind_t kind,
                               struct comm *comm);

void request_set_data(struct request *request, struct data data);

/* NULL for MPI_REQUEST_NULL. */
static inline struct request *request_of(MPI_Request handle)
{
    return handle == MPI_REQUEST_NULL ? NULL : (struct request *)handle;
}

/* Also frees a request whose handle the program has freed. */
void request_complete(struct request *request);

/* Of a complete request, or with NULL the empty status. Both give the request's error. */
int request_status(struct call *call, struct request *request, MPI_Status *status);
int request_retire(struct call *call, struct request *request, MPI_Status *status);

/* Waits in a shown call for requests that the program has no handles to, and retires them. The
 * status is that of the last. */
void request_finish_all(struct call *call, struct request **requests, int count,
                        MPI_Status *status);

/* For call_wait: about the requests that the call shows. */
bool requests_all_complete(const struct call *call);
bool requests_any_complete(const struct call *call);

/* The bytes of buffered sends that have yet to leave. */
extern int64_t request_buffered_bytes;

#endif
