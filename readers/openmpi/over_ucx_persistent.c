/* The persistent requests of Open MPI's `ucx` layer. Each start of one makes a request of UCX's. */
#include "readers/openmpi/over_ucx.h"

/* mca_pml_ucx_persistent_request_t, after its ompi_request_t. It is the same in 4.1 and 5.0. */
enum {
    PERSISTENT_STARTED = 0,
    PERSISTENT_FLAGS = 8,
    PERSISTENT_BUFFER = 16,
    PERSISTENT_COUNT = 24,
    PERSISTENT_DATATYPE = 40,
    PERSISTENT_TAG = 48,
    PERSISTENT_MODE = 56,
    PERSISTENT_ENDPOINT = 64,
    PERSISTENT_MASK = 72,
    PERSISTENT_SIZE = 80
};

enum { IS_SEND = 1 };
enum { MODE_SYNCHRONOUS = 0, MODE_BUFFERED = 2 }; /* mca_pml_base_send_mode_t */

/* The pool is the first free list in the module. The table before it differs between builds. */
static mqs_taddr_t find_pool(struct over_ucx *ucx)
{
    struct target *target = ucx->mpi->target;
    mqs_taddr_t class_ = target_symbol(target, "opal_free_list_t_class");
    for (size_t at = 0; class_ && at < ucx->module.size; at += target->pointer_size)
        if (view_pointer(&ucx->module, (int64_t)at) == class_)
            return ucx->module.address + at;
    return 0;
}

static void read_datatype(struct openmpi *mpi, mqs_taddr_t address,
                          struct mpidbg_operation_t *operation)
{
    int64_t size = openmpi_describe_datatype(mpi, address, operation), bytes;
    if (size >= 0 && !__builtin_mul_overflow(size, operation->count, &bytes))
        operation->bytes = bytes;
}

/* UCX has forgotten it, but it stays in its queue until a wait or a test retires it. */
static void add_complete(struct openmpi *mpi, struct model_comm *comm,
                         struct model_request *request)
{
    struct mpidbg_operation_t *operation = &request->operation;
    if (request->has_status && !(request->flags & MPIDBG_REQUEST_INFO_CANCELLED)) {
        operation->actual_peer = request->status.source;
        operation->actual_world_peer = model_world_rank(comm, request->status.source);
        operation->actual_tag = request->status.tag;
        operation->actual_bytes = request->status.bytes;
    }
    mqs_op_class queue =
        request->kind == MPIDBG_REQUEST_SEND ? mqs_pending_sends : mqs_pending_receives;
    struct mpidbg_operation_t *entry = list_append(&mpi->model->arena, &comm->queues[queue]);
    if (entry)
        *entry = *operation;
}

static enum problem read_request(struct over_ucx *ucx, mqs_taddr_t address)
{
    struct openmpi *mpi = ucx->mpi;
    struct view base = opal_object(&mpi->opal, address, CLASS_REQUEST);
    struct view own = view_at(mpi->target, address + mpi->layout->request.size, PERSISTENT_SIZE);
    if (!openmpi_request_is_live(mpi, &base))
        return base.error;
    bool is_send = view_int(&own, PERSISTENT_FLAGS) & IS_SEND;
    int mode = view_int(&own, PERSISTENT_MODE);
    struct network_operation envelope = network_blank_operation();
    envelope.has_tag = true;
    envelope.tag = view_size(&own, PERSISTENT_TAG);
    envelope.mask = is_send ? UINT64_MAX : view_size(&own, PERSISTENT_MASK);
    envelope.endpoint = (int64_t)view_size(&own, PERSISTENT_ENDPOINT);
    view_require(&own, (int64_t)view_size(&own, PERSISTENT_COUNT) >= 0);
    if (own.error)
        return own.error;

    struct model_request *request = openmpi_add_request(mpi, &base);
    if (!request)
        return PROBLEM_NO_MEMORY;
    struct mpidbg_operation_t *operation = &request->operation;
    request->kind = is_send ? MPIDBG_REQUEST_SEND : MPIDBG_REQUEST_RECEIVE;
    if (is_send) {
        request->has_status = false;
        operation->flags = (mode == MODE_SYNCHRONOUS ? MPIDBG_OP_INFO_SYNCHRONOUS : 0) |
                           (mode == MODE_BUFFERED ? MPIDBG_OP_INFO_BUFFERED : 0);
    }
    operation->buffer = view_pointer(&own, PERSISTENT_BUFFER);
    operation->count = (int64_t)view_size(&own, PERSISTENT_COUNT);
    read_datatype(mpi, view_pointer(&own, PERSISTENT_DATATYPE), operation);
    struct model_comm *comm = over_ucx_read_envelope(ucx, &envelope, is_send, operation);
    request->comm = comm ? comm->handle : 0;
    if (operation->flags & MPIDBG_OP_INFO_INTERNAL)
        request->flags |= MPIDBG_REQUEST_INFO_INTERNAL;
    openmpi_note_wait(mpi, &base);

    if (view_pointer(&own, PERSISTENT_STARTED)) {
        address_map_add(&mpi->target->scratch, &ucx->started,
                        view_pointer(&own, PERSISTENT_STARTED), mpi->model->requests.count - 1);
    } else if (operation->state == MPIDBG_STATE_COMPLETE && comm) {
        add_complete(mpi, comm, request);
    } else if (operation->state == MPIDBG_STATE_PENDING) {
        operation->state = MPIDBG_STATE_UNOBSERVED; /* in the middle of its start or its end */
    }
    return PROBLEM_NONE;
}

/* A request that was never handed out looks inactive too, so only the free list tells them apart.
 * That begins with an object, a counter and the first free item, and ends at a ghost item in it. */
static enum problem list_free_items(struct openmpi *mpi, struct view *pool,
                                    const address_map *items, address_map *free_items)
{
    const struct openmpi_layout *layout = mpi->layout;
    int word = mpi->target->pointer_size;
    mqs_taddr_t item = view_pointer(pool, layout->object.size + word);
    while (item - pool->address >= pool->size) {
        if (address_map_find(items, item) < 0 || free_items->count >= items->count ||
            mpi->target->scratch.exhausted)
            return PROBLEM_DAMAGED;
        address_map_add(&mpi->target->scratch, free_items, item, 0);
        struct view link = view_at(mpi->target, item, layout->list_item.size);
        item = view_pointer(&link, layout->list_item.next);
    }
    address_map_seal(free_items);
    return pool->error;
}

/* It follows the pool in the module, and stands for every send that ended at once. */
static void add_finished_send(struct openmpi *mpi, mqs_taddr_t address)
{
    struct view view = opal_object(&mpi->opal, address, CLASS_REQUEST);
    struct model_request *request = view.error ? NULL : openmpi_add_request(mpi, &view);
    openmpi_limit(mpi, &mpi->model->requests.extent, view.error);
    if (request) {
        request->flags = MPIDBG_REQUEST_INFO_PREDEFINED;
        request->has_status = false;
    }
}

void over_ucx_read_persistent(struct over_ucx *ucx)
{
    struct openmpi *mpi = ucx->mpi;
    enum extent *extent = &mpi->model->requests.extent;
    struct view pool = opal_object(&mpi->opal, find_pool(ucx), CLASS_FREE_LIST);
    view_require(&pool, view_size(&pool, mpi->layout->free_list.item_size) ==
                            (uint64_t)mpi->layout->request.size + PERSISTENT_SIZE);
    address_map items = {0}, free_items = {0};
    enum problem problem =
        pool.error ? pool.error : opal_free_list_items(&mpi->opal, pool.address, &items);
    address_map_seal(&items);
    if (!problem)
        problem = list_free_items(mpi, &pool, &items, &free_items);
    openmpi_limit(mpi, extent, problem);
    if (problem)
        return;
    for (size_t i = 0; i < items.count; i++)
        if (address_map_find(&free_items, items.items[i].address) < 0)
            openmpi_limit(mpi, extent, read_request(ucx, items.items[i].address));
    address_map_seal(&ucx->started);
    add_finished_send(mpi, pool.address + pool.size);
}
