/* UCX's requests. It keeps no list of sends, nor of receives that have matched, so they are found
 * among all the elements of the worker's pool. */
#include "readers/model.h"
#include "readers/ucx/reading.h"

/* ucs_mpool_chunk_t */
enum { CHUNK_NEXT = 0, CHUNK_ELEMENTS = 8, CHUNK_COUNT = 16, CHUNK_SIZE = 20 };
enum { LARGEST_ALIGNMENT = 4096 };

/* ucp_operation_id_t, in the low bits of a protocol's selection. */
enum { OPERATION_SEND, OPERATION_SYNCHRONOUS_SEND, OPERATION_BITS = 0x0f };

enum { CLASS_CONTIGUOUS = 0 };                 /* ucp_dt_class_t */
enum { STATUS_OK = 0, STATUS_TRUNCATED = -9 }; /* ucs_status_t */

/* Of the flags that mean the same in every release, a blocking call's request has its kind and at
 * most those that tell of its buffer's registration and of its protocol's start. */
enum { COMMON_FLAGS = (1 << 18) - 1, OF_A_BLOCKING_SEND = 1 << 3 | 1 << 7 };

enum problem ucx_list_pool(struct ucx *ucx)
{
    const struct ucx_layout *layout = &ucx->layout;
    mqs_taddr_t pool = ucx->worker.address + layout->worker.request_pool;
    uint64_t size = view_size(&ucx->pool, layout->pool.element_size), total = 0;
    uint64_t alignment = view_size(&ucx->pool, layout->pool.alignment);
    if (alignment == 0 || alignment > LARGEST_ALIGNMENT || (alignment & (alignment - 1)))
        return PROBLEM_DAMAGED;
    uint64_t stride = (size + alignment - 1) / alignment * alignment;
    enum problem problem = PROBLEM_NONE;
    struct walk walk = {0};
    for (mqs_taddr_t next = view_pointer(&ucx->pool, layout->pool.chunks); next && !problem;) {
        struct view chunk = view_at(ucx->target, next, CHUNK_SIZE);
        mqs_taddr_t first = view_pointer(&chunk, CHUNK_ELEMENTS);
        int count = view_int(&chunk, CHUNK_COUNT);
        view_require(&chunk, walk_step(&walk, next) && count > 0 && first > next &&
                                 first - next <= CHUNK_SIZE + 2 * alignment);
        total += chunk.error ? 0 : count;
        if (chunk.error || total > MODEL_MAX_OBJECTS) {
            problem = chunk.error ? chunk.error : PROBLEM_TOO_LARGE;
            break;
        }
        /* An element begins with the pool's address while it is in use, and else with a link. */
        struct view elements = view_array(ucx->target, first, count, stride);
        for (uint64_t at = 0; at < elements.size && !elements.error; at += stride)
            if (view_pointer(&elements, (int64_t)at) == pool)
                address_map_add(&ucx->target->scratch, &ucx->pooled, first + at + UCX_WORD, 0);
        problem = elements.error;
        next = view_pointer(&chunk, CHUNK_NEXT);
    }
    address_map_seal(&ucx->pooled);
    return problem;
}

static uint64_t flags_of(const struct ucx *ucx, struct view *request)
{
    return view_unsigned(request, ucx->layout.request.flags, 4);
}

static struct network_operation blank_request(const struct ucx *ucx, struct view *request)
{
    struct network_operation operation = network_blank_operation();
    operation.request = request->address + ucx->layout.request.size;
    operation.is_released = flags_of(ucx, request) & UCX_RELEASED;
    if (flags_of(ucx, request) & UCX_COMPLETED)
        operation.state = MPIDBG_STATE_COMPLETE;
    return operation;
}

/* ucp_datatype_iter_t. Only contiguous data has its buffer there in every release. */
static void read_iterator(struct ucx *ucx, struct view *request, int offset,
                          struct network_operation *operation)
{
    const struct ucx_layout *layout = &ucx->layout;
    operation->bytes = (int64_t)view_size(request, offset + layout->iterator.length);
    if (view_unsigned(request, offset + layout->iterator.class_, 1) == CLASS_CONTIGUOUS)
        operation->buffer = view_pointer(request, offset + layout->iterator.buffer);
}

struct network_operation ucx_receive(struct ucx *ucx, struct view *request)
{
    const struct ucx_layout *layout = &ucx->layout;
    struct network_operation receive = blank_request(ucx, request);
    receive.has_tag = true;
    receive.tag = view_size(request, layout->receive.tag);
    receive.mask = view_size(request, layout->receive.mask);
    receive.endpoint = MPIDBG_ANY;
    if (layout->receive.iterator != LAYOUT_ABSENT) {
        read_iterator(ucx, request, layout->receive.iterator, &receive);
    } else {
        receive.bytes = (int64_t)view_size(request, layout->receive.length);
        receive.buffer = view_pointer(request, layout->receive.buffer);
    }
    view_require(request, receive.bytes >= 0 &&
                              view_pointer(request, layout->receive.worker) == ucx->worker.address);
    return receive;
}

static struct network_operation matched_receive(struct ucx *ucx, struct view *request)
{
    const struct ucx_layout *layout = &ucx->layout;
    /* A receive that found its message waiting ends at once, and UCX notes only what it got. */
    bool ended_at_once =
        (flags_of(ucx, request) & (UCX_COMPLETED | UCX_HAS_CALLBACK)) == UCX_COMPLETED;
    struct network_operation receive =
        ended_at_once ? blank_request(ucx, request) : ucx_receive(ucx, request);
    int64_t status = view_signed(request, layout->request.status, 1);
    receive.matched_tag = view_size(request, layout->receive.matched_tag);
    receive.matched_bytes = (int64_t)view_size(request, layout->receive.matched_length);
    receive.has_match = (status == STATUS_OK || status == STATUS_TRUNCATED) &&
                        receive.matched_bytes >= 0 &&
                        (ended_at_once || !((receive.matched_tag ^ receive.tag) & receive.mask));
    if (receive.state != MPIDBG_STATE_COMPLETE) {
        receive.state = MPIDBG_STATE_MATCHED;
        /* The receive of a message that a probe has taken has no tag of its own. */
        receive.has_tag = receive.tag != 0 || receive.mask != UINT64_MAX;
        network_digest(ucx->network, view_size(request, layout->receive.remaining));
    }
    return receive;
}

/* Once the receiver has asked for the data, the place of the tag is used for its address. */
static void note_transfer(struct network_operation *send, bool keeps_tag)
{
    send->has_tag = keeps_tag;
    send->tag = keeps_tag ? send->tag : 0;
    if (send->state == MPIDBG_STATE_PENDING)
        send->state = MPIDBG_STATE_MATCHED;
}

static void read_older_send(struct ucx *ucx, struct view *request, struct network_operation *send)
{
    const struct ucx_layout *layout = &ucx->layout;
    mqs_taddr_t step = view_pointer(request, layout->send.next_step);
    bool is_synchronous = flags_of(ucx, request) & UCX_SYNCHRONOUS;
    send->bytes = (int64_t)view_size(request, layout->send.length);
    send->buffer = view_pointer(request, layout->send.buffer);
    send->flags |= is_synchronous ? MPIDBG_OP_INFO_SYNCHRONOUS : 0;
    if (ucx->put_step && step == ucx->put_step)
        note_transfer(send, false);
    else if (send->token && !is_synchronous && ucx->announce_step && step != ucx->announce_step)
        note_transfer(send, true);
}

/* Gives false for a request that is not a tagged send. */
static bool read_protocol_send(struct ucx *ucx, struct view *request,
                               struct network_operation *send)
{
    const struct ucx_layout *layout = &ucx->layout;
    mqs_taddr_t protocol = view_pointer(request, layout->send.protocol);
    struct view selection = view_at(ucx->target, protocol + layout->protocol.selection, 1);
    int operation = (int)view_unsigned(&selection, 0, 1) & OPERATION_BITS;
    view_require(request, !selection.error);
    read_iterator(ucx, request, layout->send.iterator, send);
    if (operation == OPERATION_SYNCHRONOUS_SEND)
        send->flags |= MPIDBG_OP_INFO_SYNCHRONOUS;
    else if (operation == layout->protocol.rendezvous_send)
        note_transfer(send, false);
    else if (operation != OPERATION_SEND)
        return false;
    return true;
}

/* Gives false for a request that is not a tagged send. */
static bool read_send(struct ucx *ucx, struct view *request, struct network_operation *send)
{
    const struct ucx_layout *layout = &ucx->layout;
    uint64_t flags = flags_of(ucx, request);
    mqs_taddr_t endpoint = view_pointer(request, layout->send.endpoint);
    *send = blank_request(ucx, request);
    send->has_tag = true;
    send->tag = view_size(request, layout->send.tag);
    send->token = view_size(request, layout->request.id);
    if (flags & UCX_HAS_CALLBACK)
        send->callback = view_pointer(request, layout->send.callback);
    if (flags & UCX_TAG_SEND)
        read_older_send(ucx, request, send);
    else if (!(flags & UCX_PROTOCOL_SEND) || !read_protocol_send(ucx, request, send))
        return false;
    if (flags & UCX_ACKNOWLEDGED)
        note_transfer(send, send->has_tag);
    /* A finished send may outlive its endpoint. */
    if (ucx_worker_of_endpoint(ucx->target, endpoint) == ucx->worker.address)
        send->endpoint = (int64_t)endpoint;
    view_require(request, send->bytes >= 0 && (send->endpoint != MPIDBG_UNKNOWN ||
                                               send->state == MPIDBG_STATE_COMPLETE));
    return true;
}

static void add(struct ucx *ucx, network_operation_list *list, struct view *request,
                const struct network_operation *operation)
{
    const struct ucx_layout *layout = &ucx->layout;
    ucx_limit(ucx, list, request->error);
    if (request->error)
        return;
    if (!network_add(ucx->target, ucx->network, list, operation))
        list->extent = EXTENT_PARTIAL;
    if (list == &ucx->network->matched)
        return;
    /* A long transfer moves through its data. */
    network_digest(ucx->network,
                   view_size(request, flags_of(ucx, request) & UCX_PROTOCOL_SEND
                                          ? layout->send.iterator + layout->iterator.offset
                                          : layout->send.offset));
}

static void read_pooled(struct ucx *ucx, mqs_taddr_t address)
{
    struct network *network = ucx->network;
    struct view request = view_at(ucx->target, address, ucx->layout.request.size);
    uint64_t flags = flags_of(ucx, &request);
    struct network_operation operation;
    /* If the walk of the queues was cut short, a receive that it missed may still be posted. */
    bool may_be_posted = !(flags & UCX_COMPLETED) && network->posted.extent != EXTENT_WHOLE;
    if ((flags & (UCX_TAG_RECEIVE | UCX_FRAGMENT)) == UCX_TAG_RECEIVE && !may_be_posted) {
        operation = matched_receive(ucx, &request);
        add(ucx, &network->matched, &request, &operation);
    } else if (!(flags & (UCX_TAG_RECEIVE | UCX_FRAGMENT)) &&
               read_send(ucx, &request, &operation)) {
        add(ucx, &network->sends, &request, &operation);
    } else {
        operation = blank_request(ucx, &request);
        add(ucx, &network->others, &request, &operation);
    }
}

void ucx_read_requests(struct ucx *ucx)
{
    ucx->announce_step = target_symbol(ucx->target, "ucp_proto_progress_tag_rndv_rts");
    ucx->put_step = target_symbol(ucx->target, "ucp_rndv_progress_rma_put_zcopy");
    for (size_t i = 0; i < ucx->pooled.count; i++) {
        mqs_taddr_t address = ucx->pooled.items[i].address;
        bool is_repeat = i > 0 && address == ucx->pooled.items[i - 1].address;
        if (!is_repeat && address_map_find(&ucx->posted, address) < 0)
            read_pooled(ucx, address);
    }
}

/* A stack also holds what is left of earlier requests. Those were marked complete and lost their
 * id, but later frames may have overwritten any part of them, so every member must agree. */
bool ucx_read_stack_request(struct ucx *ucx, struct view *request)
{
    struct network *network = ucx->network;
    uint64_t kind = flags_of(ucx, request) & COMMON_FLAGS & ~(uint64_t)OF_A_BLOCKING_SEND;
    uint64_t id = view_size(request, ucx->layout.request.id);
    struct network_operation operation;
    if (address_map_find(&ucx->posted, request->address) >= 0)
        return true;
    if ((kind & ~(uint64_t)UCX_NOT_FOR_OFFLOAD) == UCX_TAG_RECEIVE && id == 0) {
        operation = matched_receive(ucx, request);
        operation.flags |= MPIDBG_OP_INFO_BLOCKING;
        if (request->error || !operation.has_match || network->posted.extent != EXTENT_WHOLE)
            return false;
        add(ucx, &network->matched, request, &operation);
        return true;
    }
    /* An id is the request's own address, or else an odd number that is counted up from 1. */
    bool has_sound_id = id == 0 || id == request->address || ((id & 1) && id >> 40 == 0);
    if ((kind != UCX_TAG_SEND && kind != UCX_PROTOCOL_SEND) || !has_sound_id)
        return false;
    bool is_send = read_send(ucx, request, &operation);
    /* Only a live request has its own address as its id, so then a failed read is a loss. */
    if (request->error ? id != request->address : !is_send)
        return false;
    operation.flags |= MPIDBG_OP_INFO_BLOCKING;
    add(ucx, &network->sends, request, &operation);
    return true;
}
