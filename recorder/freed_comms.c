/* The end of a communicator. Its record outlives it for a while, because a peer may still wait for
 * a message or a collective on it, and only this rank's counts can show that none is coming. */
#include "recorder/records.h"

#include <stdlib.h>
#include <string.h>

/* The latest records are all kept, and older ones only if they have counted messages. */
enum { LATEST_KEPT = 8, MOST_KEPT = 24 };

static struct comm *kept[MOST_KEPT + 1]; /* oldest first */
static int kept_count;

/* Freed communicators whose records still have the MPI's handle. */
static struct record_index freed_by_handle = EMPTY_INDEX(freed_by_handle);

static void drop_kept(int position)
{
    struct comm *comm = kept[position];
    memmove(&kept[position], &kept[position + 1],
            (--kept_count - position) * sizeof(struct comm *));
    index_remove(&freed_by_handle, &comm->entry);
    mpiq_comm_deinit(&comm->record);
    derived_drop_freed(comm);
    journal_deinit(&comm->journal.journal);
    free(comm->journal.probed.messages);
    for (int i = 0; i < KEPT_COUNTS; i++) {
        free(comm->kept_counts[i].sent.memory);
        free(comm->kept_counts[i].received.memory);
    }
    free((void *)comm->record.group.ranks);
    free((void *)comm->record.remote_group.ranks);
    free(comm);
}

static bool has_counted_messages(const struct comm *comm)
{
    return comm->record.sent.count || comm->record.received.count;
}

void comm_destroy(struct comm *comm)
{
    struct mpiq_comm *record = &comm->record;
    record->flags |= MPIDBG_COMM_INFO_FREED_OBJECT;
    record->unknown |= MPIQ_UNKNOWN_TOPOLOGY;
    record->fortran_handle = MPIDBG_UNKNOWN;
    mpiq_order();
    attributes_free(comm);
    errhandler_release(&record->errhandler);
    topology_free(&record->topology);

    kept[kept_count++] = comm;
    int no_longer_latest = kept_count - 1 - LATEST_KEPT;
    if (no_longer_latest >= 0 && !has_counted_messages(kept[no_longer_latest]))
        drop_kept(no_longer_latest);
    else if (kept_count > MOST_KEPT)
        drop_kept(0);
}

void comm_forget(struct comm *comm)
{
    /* A callback frees the communicator of a blocking call, which must then see to its end. */
    const struct mpiq_request *operations = this_thread->first_frame.operations;
    for (int i = 0; i < FRAME_OPERATIONS; i++)
        if (operations[i].link.list && comm_of(&operations[i]) == comm)
            become_careful();
    forget_latest_comm();
    index_remove(&comms_by_handle, &comm->entry);
    index_add(&freed_by_handle, &comm->entry, comm->record.handle);
    attributes_free(comm);
    comm->record.flags |= MPIDBG_COMM_INFO_FREED_HANDLE;
    comm_release(comm);
}

void comm_reclaim_handle(word handle)
{
    struct comm *stale = comm_find(handle);
    if (stale)
        comm_forget(stale);
    struct comm *freed = INDEX_FIND(&freed_by_handle, handle, struct comm);
    if (!freed)
        return;
    index_remove(&freed_by_handle, &freed->entry);
    freed->record.handle = (word)&freed->record;
    freed->record.fortran_handle = MPIDBG_UNKNOWN;
}
