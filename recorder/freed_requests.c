/* The latest requests that the program has freed. Nothing tells when one ends, so they prove
 * nothing; but one may be why MPI_Finalize hangs, or a wait on a copy of its handle. */
#include "recorder/records.h"

enum { KEPT_FREED_REQUESTS = 16 };

struct freed_request {
    struct mpiq_freed_request record;
    struct entry entry;
};

static struct freed_request kept[KEPT_FREED_REQUESTS];
static unsigned freed_count;

static struct record_index freed_requests_by_handle = EMPTY_INDEX(freed_requests_by_handle);

void freed_request_add(const struct frame *frame, const struct request *request)
{
    struct freed_request *freed = &kept[freed_count++ % KEPT_FREED_REQUESTS];
    const struct mpiq_comm *comm = request->record.comm;
    mpiq_unlink(&freed->record.request.link);
    index_remove(&freed_requests_by_handle, &freed->entry);
    freed->record = (struct mpiq_freed_request){.request = request->record,
                                                .freed_site = frame->call.call_site,
                                                .comm = comm ? (int64_t)comm->id : MPIDBG_UNKNOWN};
    index_add(&freed_requests_by_handle, &freed->entry, request->record.handle);
    mpiq_append(&mpiq_registry.freed_requests, &freed->record.request.link);
}

void freed_request_reclaim_handle(word handle)
{
    struct entry *entry = index_find(&freed_requests_by_handle, handle);
    if (entry)
        index_remove(&freed_requests_by_handle, entry);
}

void freed_request_await(const struct thread *thread, word handle)
{
    struct freed_request *freed =
        INDEX_FIND(&freed_requests_by_handle, handle, struct freed_request);
    if (freed)
        freed->record.awaited_by = thread->record.id;
}

void freed_requests_end_wait(const struct thread *thread)
{
    for (int i = 0; i < KEPT_FREED_REQUESTS; i++)
        if (kept[i].record.awaited_by == thread->record.id)
            kept[i].record.awaited_by = 0;
}
