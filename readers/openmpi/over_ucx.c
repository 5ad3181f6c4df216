/* Open MPI's sends, receives and unexpected messages, from those of its UCX worker. */
#include "readers/openmpi/over_ucx.h"

#include <stdio.h>
#include <string.h>

/* UCX's tag, from its high bits to its low: MPI's tag, signed; the sender's rank; and the
 * communicator's index. A wildcard leaves its bits out of the mask. */
enum { CONTEXT_BITS = 20, RANK_BITS = 20, TAG_BITS = 24, TAG_SHIFT = CONTEXT_BITS + RANK_BITS };

/* ompi_pml_ucx has its worker and its pool of persistent requests within this many bytes. */
enum { MODULE_BEGINNING = 1024 };

enum { THREAD_SERIALIZED = 2 }; /* MPI_THREAD_SERIALIZED */
enum { MOST_ENDPOINT_SLOTS = 16 };

static int context_of(uint64_t tag)
{
    return (int)(tag & ((1 << CONTEXT_BITS) - 1));
}

static int source_of(uint64_t tag)
{
    return (int)(tag >> CONTEXT_BITS & ((1 << RANK_BITS) - 1));
}

static int mpi_tag_of(uint64_t tag)
{
    int sign = 1 << (TAG_BITS - 1);
    return ((int)(tag >> TAG_SHIFT) ^ sign) - sign;
}

/* MPI_Send and MPI_Recv keep their request on the stack. Below MPI_THREAD_SERIALIZED only the
 * thread that started MPI may call them; its opal_thread_t has a function, an argument and then the
 * pthread_t. */
static struct ucx_use use_of(struct openmpi *mpi)
{
    struct target *target = mpi->target;
    int word = target->pointer_size;
    struct view level = view_at(target, target_symbol(target, "ompi_mpi_thread_provided"), 4);
    struct view first = view_at(target, target_symbol(target, "ompi_mpi_main_thread"), word);
    struct view thread =
        view_at(target, view_pointer(&first, 0), mpi->layout->object.size + 3 * (size_t)word);
    struct ucx_use use = {.request_size = mpi->layout->request.size,
                          .thread = view_pointer(&thread, mpi->layout->object.size + 2 * word)};
    bool is_one = view_int(&level, 0) < THREAD_SERIALIZED && !level.error && !thread.error;
    use.stacks = is_one ? UCX_ONE_STACK : UCX_EVERY_STACK;
    return use;
}

/* One-sided calls, UCC and the program itself may have other workers. */
static bool read_worker(struct over_ucx *ucx, bool with_operations)
{
    struct openmpi *mpi = ucx->mpi;
    ucx_worker_list workers = {0};
    enum problem problem = ucx_find_workers(mpi->target, &workers);
    ucx->module =
        view_at(mpi->target, target_symbol(mpi->target, "ompi_pml_ucx"), MODULE_BEGINNING);
    for (size_t i = 0; i < workers.count && !ucx->worker.address; i++)
        if (ucx_worker_offset(&ucx->module, workers.items[i]) >= 0)
            ucx->worker = workers.items[i];
    if (!ucx->worker.address) {
        model_note_problem(mpi->model, problem ? problem : PROBLEM_UNKNOWN_BUILD,
                           "Open MPI runs over UCX here, but its worker cannot be found: UCX is "
                           "older than 1.12, or is shutting down, or its memory is damaged. To see "
                           "the queues, relaunch the job under `mpiq run`, which records them for "
                           "any MPI, or with `--mca pml ob1`");
        return false;
    }
    struct ucx_use use = use_of(mpi);
    ucx_read(mpi->target, ucx->worker, &use, with_operations, &ucx->network);
    model_note_problem(mpi->model, ucx->network.problem, ucx->network.reason);
    return !ucx->network.problem;
}

bool openmpi_fits_ucx(struct openmpi *mpi)
{
    struct over_ucx ucx = {.mpi = mpi};
    size_t length = strlen(mpi->model->runtime);
    snprintf(mpi->model->runtime + length, sizeof mpi->model->runtime - length, " over UCX");
    return read_worker(&ucx, false);
}

/* An ompi_proc_t ends with a flag and the endpoints of all layers. The build decides which of them
 * is this layer's, but no other can equal one of its worker's. */
static void add_endpoints_of(struct openmpi *mpi, mqs_taddr_t proc, int peer,
                             address_map *endpoints)
{
    const struct openmpi_layout *layout = mpi->layout;
    int word = mpi->target->pointer_size, first = layout->proc.size + word;
    struct view object = view_at(mpi->target, proc, layout->proc.size);
    struct view class_ =
        view_at(mpi->target, view_pointer(&object, layout->object.class_), layout->class_.size);
    uint64_t slots = (view_size(&class_, layout->class_.instance_size) - first) / word;
    struct view array =
        view_array(mpi->target, proc + first, slots <= MOST_ENDPOINT_SLOTS ? (int)slots : 0, word);
    for (size_t at = 0; at < array.size; at += word)
        if (view_pointer(&array, (int64_t)at))
            address_map_add(&mpi->target->scratch, endpoints, view_pointer(&array, (int64_t)at),
                            peer);
}

/* A send has replaced its peer's packed name, whose lowest bit is set, in this very group. */
static int peer_of_endpoint(struct over_ucx *ucx, const struct model_comm *comm, int64_t endpoint)
{
    struct openmpi *mpi = ucx->mpi;
    const struct openmpi_layout *layout = mpi->layout;
    address_map *endpoints = &ucx->endpoints[comm - mpi->model->comms.items];
    if (endpoints->extent == EXTENT_UNKNOWN) {
        mqs_taddr_t address =
            view_pointer(&openmpi_notes(mpi, comm)->view, layout->comm.remote_group);
        struct view group = opal_object(&mpi->opal, address, CLASS_GROUP);
        int count = view_int(&group, layout->group.count), word = mpi->target->pointer_size;
        struct view procs =
            view_array(mpi->target, view_pointer(&group, layout->group.procs), count, word);
        for (int peer = 0; peer < count && !procs.error; peer++)
            if (!(view_pointer(&procs, (int64_t)peer * word) & 1))
                add_endpoints_of(mpi, view_pointer(&procs, (int64_t)peer * word), peer, endpoints);
        address_map_seal(endpoints);
        endpoints->extent = EXTENT_WHOLE;
    }
    ptrdiff_t peer = address_map_find(endpoints, (mqs_taddr_t)endpoint);
    return peer < 0 ? MPIDBG_UNKNOWN : (int)peer;
}

static struct model_comm *comm_of(const struct over_ucx *ucx, uint64_t tag)
{
    ptrdiff_t position = address_map_find(&ucx->contexts, context_of(tag));
    return position < 0 ? NULL : &ucx->mpi->model->comms.items[position];
}

static int world_rank_in(const struct model_comm *comm, int peer)
{
    return comm ? model_world_rank(comm, peer) : peer == MPIDBG_ANY ? peer : MPIDBG_UNKNOWN;
}

struct model_comm *over_ucx_read_envelope(struct over_ucx *ucx,
                                          const struct network_operation *from, bool is_send,
                                          struct mpidbg_operation_t *operation)
{
    struct model_comm *comm = from->has_tag     ? comm_of(ucx, from->tag)
                              : from->has_match ? comm_of(ucx, from->matched_tag)
                                                : NULL;
    int tag = mpi_tag_of(from->has_tag ? from->tag : from->matched_tag);
    bool is_any_tag = !(from->mask >> TAG_SHIFT & 1);
    /* A communicator may have been freed under a send, and another have got its index. */
    if (is_send && comm && source_of(from->tag) != comm->rank)
        comm = NULL;
    if (from->has_tag) {
        operation->tag = is_any_tag ? MPIDBG_ANY : tag;
        if (!is_send)
            operation->peer = source_of(from->mask) ? source_of(from->tag) : MPIDBG_ANY;
        else if (comm)
            operation->peer = peer_of_endpoint(ucx, comm, from->endpoint);
        operation->world_peer = world_rank_in(comm, operation->peer);
    }
    if (from->has_match) {
        operation->actual_peer = source_of(from->matched_tag);
        operation->actual_world_peer = world_rank_in(comm, operation->actual_peer);
        operation->actual_tag = mpi_tag_of(from->matched_tag);
        operation->actual_bytes = from->matched_bytes;
    }
    if (from->has_match && !from->has_tag) { /* What it asked for is gone, but fits what it got. */
        operation->peer = operation->actual_peer;
        operation->world_peer = operation->actual_world_peer;
        operation->tag = operation->actual_tag;
    }
    if (tag < 0 || (comm && (comm->flags & MPIDBG_COMM_INFO_INTERNAL)))
        operation->flags |= MPIDBG_OP_INFO_INTERNAL;
    return comm;
}

static void copy_facts(const struct network_operation *from, struct mpidbg_operation_t *operation)
{
    operation->state = from->state;
    operation->flags |= from->flags;
    if (from->bytes != MPIDBG_UNKNOWN)
        operation->bytes = from->bytes;
    if (from->buffer)
        operation->buffer = from->buffer;
    if (from->token)
        operation->sequence = (int64_t)from->token;
}

static void enqueue(struct openmpi *mpi, struct model_comm *comm, mqs_op_class queue,
                    const struct mpidbg_operation_t *operation)
{
    struct mpidbg_operation_t *entry = list_append(&mpi->model->arena, &comm->queues[queue]);
    if (entry)
        *entry = *operation;
}

/* An ompi_request_t follows each pooled request of UCX's. MPI_Ssend and MPI_Bsend leave it as its
 * last user did, and are known by their callbacks. */
static struct model_request *add_pooled(struct over_ucx *ucx, const struct network_operation *from)
{
    struct openmpi *mpi = ucx->mpi;
    struct view view = opal_object(&mpi->opal, from->request, CLASS_REQUEST);
    struct model_request *request = view.error ? NULL : openmpi_add_request(mpi, &view);
    openmpi_limit(mpi, &mpi->model->requests.extent, view.error);
    if (!request)
        return NULL;
    openmpi_note_wait(mpi, &view);
    bool is_buffered = from->callback && from->callback == ucx->buffered_callback;
    bool is_blocking = from->callback && from->callback == ucx->blocking_callback;
    request->operation.flags |=
        (is_buffered ? MPIDBG_OP_INFO_BUFFERED : 0) | (is_blocking ? MPIDBG_OP_INFO_BLOCKING : 0);
    if (is_buffered || from->is_released)
        request->flags |= MPIDBG_REQUEST_INFO_FREED_HANDLE;
    mqs_taddr_t comm = view_pointer(&view, mpi->layout->request.object);
    bool names_its_comm = from->callback && ucx->blocking_callback && !is_buffered && !is_blocking;
    if (!from->has_tag && names_its_comm && openmpi_comm(mpi, comm))
        request->comm = comm;
    return request;
}

/* A send whose data is moving may have lost its tag, and with it its communicator. */
static void find_destination(struct over_ucx *ucx, const struct network_operation *from,
                             const struct model_comm *comm, struct mpidbg_operation_t *send)
{
    const struct model_comm *world = comm_of(ucx, 0);
    if (comm) {
        send->peer = peer_of_endpoint(ucx, comm, from->endpoint);
        send->world_peer = model_world_rank(comm, send->peer);
    } else if (world) {
        send->world_peer = peer_of_endpoint(ucx, world, from->endpoint);
    }
}

static struct model_request *request_for(struct over_ucx *ucx, const struct network_operation *from)
{
    struct openmpi *mpi = ucx->mpi;
    ptrdiff_t persistent = address_map_find(&ucx->started, from->request);
    if (persistent >= 0)
        return &mpi->model->requests.items[persistent];
    if (from->flags & MPIDBG_OP_INFO_BLOCKING)
        return model_add_request(mpi->model, from->request);
    return add_pooled(ucx, from);
}

static void add_operations(struct over_ucx *ucx, const network_operation_list *list,
                           mqs_op_class queue)
{
    struct openmpi *mpi = ucx->mpi;
    bool is_send = queue == mqs_pending_sends;
    for (size_t i = 0; i < list->count; i++) {
        const struct network_operation *from = &list->items[i];
        struct model_request *request = request_for(ucx, from);
        if (!request)
            continue;
        request->kind = is_send ? MPIDBG_REQUEST_SEND : MPIDBG_REQUEST_RECEIVE;
        copy_facts(from, &request->operation);
        struct model_comm *comm = over_ucx_read_envelope(ucx, from, is_send, &request->operation);
        comm = comm ? comm : openmpi_comm(mpi, request->comm);
        if (is_send && request->operation.peer == MPIDBG_UNKNOWN)
            find_destination(ucx, from, comm, &request->operation);
        if (request->operation.flags & MPIDBG_OP_INFO_INTERNAL)
            request->flags |= MPIDBG_REQUEST_INFO_INTERNAL;
        if (is_send) /* Only its error and whether it was cancelled are ever set. */
            request->has_status = false;
        if (!comm)
            continue;
        request->comm = comm->handle;
        enqueue(mpi, comm, queue, &request->operation);
    }
}

/* A message may come before its communicator is made here, or after it was freed. */
static void add_unexpected(struct over_ucx *ucx)
{
    const network_operation_list *list = &ucx->network.unexpected;
    for (size_t i = 0; i < list->count; i++) {
        struct mpidbg_operation_t message = model_blank_operation();
        copy_facts(&list->items[i], &message);
        struct model_comm *comm = over_ucx_read_envelope(ucx, &list->items[i], false, &message);
        if (comm)
            enqueue(ucx->mpi, comm, mqs_unexpected_messages, &message);
    }
}

static void add_unexplained(struct over_ucx *ucx)
{
    const network_operation_list *list = &ucx->network.others;
    for (size_t i = 0; i < list->count; i++) {
        struct model_request *request = model_add_request(ucx->mpi->model, list->items[i].request);
        if (!request)
            return;
        request->kind = MPIDBG_REQUEST_OTHER;
        request->flags = MPIDBG_REQUEST_INFO_INTERNAL;
        request->operation.flags = MPIDBG_OP_INFO_INTERNAL;
        request->operation.state = list->items[i].state;
    }
}

static enum extent lesser(enum extent a, enum extent b)
{
    return a < b ? a : b;
}

static void state_extents(struct over_ucx *ucx)
{
    struct model *model = ucx->mpi->model;
    const struct network *network = &ucx->network;
    enum extent receives = lesser(network->posted.extent, network->matched.extent);
    for (size_t i = 0; i < model->comms.count; i++) {
        operation_list *queues = model->comms.items[i].queues;
        queues[mqs_pending_sends].extent = lesser(model->requests.extent, network->sends.extent);
        queues[mqs_pending_receives].extent = lesser(model->requests.extent, receives);
        queues[mqs_unexpected_messages].extent = network->unexpected.extent;
    }
    model->requests.extent = lesser(lesser(model->requests.extent, network->others.extent),
                                    lesser(receives, network->sends.extent));
}

void openmpi_read_over_ucx(struct openmpi *mpi)
{
    struct model *model = mpi->model;
    struct plugin_arena *scratch = &mpi->target->scratch;
    struct over_ucx ucx = {.mpi = mpi};
    read_worker(&ucx, true);
    ucx.blocking_callback = target_symbol(mpi->target, "mca_pml_ucx_send_completion_empty");
    ucx.buffered_callback = target_symbol(mpi->target, "mca_pml_ucx_bsend_completion");
    ucx.endpoints = plugin_arena_allocate(scratch, model->comms.count + 1, sizeof *ucx.endpoints);
    if (!ucx.endpoints)
        return;
    for (size_t i = 0; i < model->comms.count; i++)
        if (!(model->comms.items[i].flags & MPIDBG_COMM_INFO_COMM_NULL))
            address_map_add(scratch, &ucx.contexts, mpi->notes.items[i].index, i);
    address_map_seal(&ucx.contexts);

    model->requests.extent = EXTENT_WHOLE;
    over_ucx_read_persistent(&ucx);
    add_operations(&ucx, &ucx.network.matched, mqs_pending_receives);
    add_operations(&ucx, &ucx.network.posted, mqs_pending_receives);
    add_operations(&ucx, &ucx.network.sends, mqs_pending_sends);
    add_unexpected(&ucx);
    add_unexplained(&ucx);
    state_extents(&ucx);
    model->flags |= network_process_flags(&ucx.network);
    model->progress += ucx.network.progress;
}
