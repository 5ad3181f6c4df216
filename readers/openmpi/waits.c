/* A wait for several requests, and any wait in a threaded process, marks its incomplete requests
 * with the address of an ompi_wait_sync_t on its stack. That begins with the number of completions
 * still needed. */
#include "readers/openmpi/openmpi.h"

static void add_wait(struct openmpi *mpi, const struct address_entry *marks, size_t count)
{
    struct model *model = mpi->model;
    struct view sync = view_at(mpi->target, marks->address, 4);
    int needed = view_int(&sync, 0);
    openmpi_limit(mpi, &model->calls.extent, sync.error);
    if (needed <= 0)
        return;
    mqs_taddr_t *requests = plugin_arena_allocate(&model->arena, count, sizeof *requests);
    struct mpidbg_call_t *call = requests ? list_append(&model->arena, &model->calls) : NULL;
    if (!call)
        return;
    for (size_t i = 0; i < count; i++)
        requests[i] = model->requests.items[marks[i].position].handle;
    *call = model_blank_call();
    call->stack_address = marks->address;
    /* A wait that needs one completion may have marked other requests, which are not listed. */
    bool needs_all = (size_t)needed >= count &&
                     (needed > 1 || model->flags & MPIDBG_PROCESS_INFO_SEES_ALL_REQUESTS);
    call->kind = needs_all ? MPIDBG_CALL_WAIT_ALL : MPIDBG_CALL_WAIT_ANY;
    call->requests = requests;
    call->num_requests = (int)count;
}

void openmpi_read_waits(struct openmpi *mpi)
{
    address_map *marks = &mpi->waited;
    address_map_seal(marks);
    mpi->model->calls.extent = mpi->model->requests.extent;
    for (size_t first = 0, end = 0; first < marks->count; first = end) {
        while (end < marks->count && marks->items[end].address == marks->items[first].address)
            end++;
        add_wait(mpi, &marks->items[first], end - first);
    }
}
