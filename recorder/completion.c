/* The parts of the Wait and Test families that plain sends and receives do not need. */
#include "recorder/completion.h"

int examine_request(const struct frame *frame, const struct request *request, word handle)
{
    if (!request) {
        freed_request_await(frame->thread, handle);
        return MAY_WAIT_FOR_ANYTHING | HAS_UNKNOWN_HANDLE;
    }
    const struct mpiq_request *record = &request->record;
    bool needs_status = (record->kind == MPIDBG_REQUEST_RECEIVE && has_wildcard(record)) ||
                        record->flags & MPIDBG_REQUEST_INFO_CANCELLED;
    return (needs_status ? NEEDS_STATUS : 0) |
           (record->comm && comm_of(record)->outside ? MAY_WAIT_FOR_ANYTHING : 0);
}

/* A duplicate may be asked about only now, and only with the records closed. */
static void describe_duplicate(struct frame *frame, struct request *request)
{
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    records_close();
    comm_describe(request->duplicate, comm_of(&request->record));
    records_open();
    hide_call(frame);
}

void retire_any_request(struct frame *frame, struct request *request, const MPI_Status *status)
{
    if (request->duplicate)
        describe_duplicate(frame, request);
    if (--request->claims == 0)
        request_retire(request, status);
}

/* After an error, a request has ended if its handle is gone; of a persistent one we cannot tell. */
void retire_after_error(struct mpiq_request **records, const handle_bits *handles, int count)
{
    for (int i = 0; i < count; i++) {
        struct request *request = (struct request *)records[i];
        if (!request)
            continue;
        if (request->record.comm)
            distrust_traffic(comm_of(&request->record));
        if (request->record.flags & MPIDBG_REQUEST_INFO_PERSISTENT)
            give_up_proofs();
        if (handles[i] == request->record.handle)
            continue;
        records[i] = NULL;
        request->record.flags &= ~MPIDBG_REQUEST_INFO_PERSISTENT;
        if (--request->claims == 0)
            request_retire(request, NULL);
    }
}
