/* Joins recorded requests to the MPI's own. The MPI's operation gives the state and the sequence;
 * the recorded one gives what the MPI does not keep, and where the operation began. */
#include "readers/registry/merge.h"

#include <string.h>

/* A blocking call's operation has no handle, and is searched for among all of the MPI's. A thread
 * has at most two, and this bound keeps the searches linear in damaged records too. */
enum { MAX_SEARCHES = 1024 };

/* One of the program's sends, receives or probes, as the MPI has it. */
struct own_operation {
    struct mpidbg_operation_t *queued; /* NULL if it is in no communicator's queue */
    struct model_request *request;     /* NULL if it is in no list of requests */
    mqs_taddr_t comm;                  /* 0 if unknown */
    enum mpidbg_request_kind_t kind;
    bool is_paired;
};

/* No list of `own` may grow while `operations` points into them. */
struct merge {
    struct model *own, *recorded;
    LIST_OF(struct own_operation) operations;
    address_map by_handle, by_buffer; /* to positions in `operations` */
    struct own_operation **partners;  /* by position in recorded->requests */
    bool has_unpaired_send;
    bool knows_order_of_receives;
    int searches;
};

static bool is_point_to_point(enum mpidbg_request_kind_t kind)
{
    return kind == MPIDBG_REQUEST_SEND || kind == MPIDBG_REQUEST_RECEIVE ||
           kind == MPIDBG_REQUEST_PROBE;
}

static bool is_in_queue(const struct model_request *request)
{
    return is_point_to_point(request->kind) && request->operation.state != MPIDBG_STATE_INACTIVE;
}

static struct mpidbg_operation_t *operation_of(const struct own_operation *own)
{
    return own->queued ? own->queued : &own->request->operation;
}

/* ---- Listing the MPI's operations ---- */

static void list_operation(struct merge *merge, struct own_operation own)
{
    struct plugin_arena *arena = &merge->own->arena;
    const struct mpidbg_operation_t *operation = operation_of(&own);
    struct own_operation *item = list_append(arena, &merge->operations);
    if (!item)
        return;
    *item = own;
    if (operation->request)
        address_map_add(arena, &merge->by_handle, operation->request, merge->operations.count - 1);
    if (operation->buffer)
        address_map_add(arena, &merge->by_buffer, operation->buffer, merge->operations.count - 1);
}

static void list_queue(struct merge *merge, struct model_comm *comm, mqs_op_class queue)
{
    for (size_t i = 0; i < comm->queues[queue].count; i++) {
        struct mpidbg_operation_t *operation = &comm->queues[queue].items[i];
        enum mpidbg_request_kind_t kind =
            operation->flags & MPIDBG_OP_INFO_PROBE ? MPIDBG_REQUEST_PROBE : MPIDBG_REQUEST_RECEIVE;
        if (!(operation->flags & MPIDBG_OP_INFO_INTERNAL))
            list_operation(merge,
                           (struct own_operation){
                               .queued = operation,
                               .request = model_find_request(merge->own, operation->request),
                               .comm = comm->handle,
                               .kind = queue == mqs_pending_sends ? MPIDBG_REQUEST_SEND : kind,
                           });
    }
}

static void list_operations(struct merge *merge)
{
    struct model *own = merge->own;
    for (size_t i = 0; i < own->comms.count; i++) {
        list_queue(merge, &own->comms.items[i], mqs_pending_sends);
        list_queue(merge, &own->comms.items[i], mqs_pending_receives);
    }
    address_map_seal(&merge->by_handle);
    address_map queued = merge->by_handle; /* Additions come after its end. */
    for (size_t i = 0; i < own->requests.count; i++) {
        struct model_request *request = &own->requests.items[i];
        if (is_in_queue(request) && model_is_pending(request) &&
            address_map_find(&queued, request->handle) < 0)
            list_operation(merge, (struct own_operation){.request = request,
                                                         .comm = request->comm,
                                                         .kind = request->kind});
    }
    address_map_seal(&merge->by_handle);
    address_map_seal(&merge->by_buffer);
}

/* ---- Pairing. A wrong partner could make a call look stuck, and none cannot. ---- */

static bool agrees(int own, int recorded)
{
    return own == MPIDBG_UNKNOWN || own == recorded;
}

static bool may_be(const struct own_operation *own, const struct model_request *from)
{
    const struct mpidbg_operation_t *operation = operation_of(own), *wanted = &from->operation;
    return !own->is_paired && own->kind == from->kind && (!own->comm || own->comm == from->comm) &&
           agrees(operation->peer, wanted->peer) && agrees(operation->tag, wanted->tag) &&
           wanted->peer != MPIDBG_PROC_NULL &&
           !(wanted->state == MPIDBG_STATE_MATCHED && operation->state == MPIDBG_STATE_PENDING) &&
           !(own->request && own->request->flags & MPIDBG_REQUEST_INFO_FREED_HANDLE);
}

static struct own_operation *find_by_handle(struct merge *merge, const struct model_request *from)
{
    ptrdiff_t at = from->lacks_handle ? -1 : address_map_find(&merge->by_handle, from->handle);
    return at >= 0 && may_be(&merge->operations.items[at], from) ? &merge->operations.items[at]
                                                                 : NULL;
}

/* For a request that the MPI carries out by another, as it does a persistent one. */
static struct own_operation *find_by_buffer(struct merge *merge, const struct model_request *from)
{
    if (!merge_adds_counters(merge->own))
        return NULL;
    ptrdiff_t at = address_map_find_only(&merge->by_buffer, from->operation.buffer);
    return at >= 0 && may_be(&merge->operations.items[at], from) ? &merge->operations.items[at]
                                                                 : NULL;
}

static bool has_envelope(const struct mpidbg_operation_t *operation)
{
    return operation->peer != MPIDBG_UNKNOWN && operation->tag != MPIDBG_UNKNOWN;
}

/* 0 if it is another operation. The buffer may differ, as MPI_Sendrecv_replace works on a copy and
 * a datatype may begin at an offset. */
static int likeness(const struct own_operation *own, const struct model_request *from)
{
    const struct mpidbg_operation_t *operation = operation_of(own), *wanted = &from->operation;
    if (!may_be(own, from))
        return 0;
    bool has_buffer = operation->buffer == wanted->buffer;
    bool has_other_size = from->kind == MPIDBG_REQUEST_SEND && operation->bytes >= 0 &&
                          wanted->bytes >= 0 && operation->bytes != wanted->bytes;
    if (has_other_size && !has_buffer)
        return 0;
    return 1 + 2 * has_buffer + !!(operation->flags & MPIDBG_OP_INFO_BLOCKING);
}

/* Of two such operations either will do: the call is stuck on one only if it is on the other. */
static bool are_alike(const struct merge *merge, const struct own_operation *a,
                      const struct own_operation *b)
{
    return has_envelope(operation_of(a)) && has_envelope(operation_of(b)) &&
           operation_of(a)->state == operation_of(b)->state &&
           (a->kind != MPIDBG_REQUEST_SEND || !merge_adds_counters(merge->own));
}

static struct own_operation *search(struct merge *merge, const struct model_request *from)
{
    struct own_operation *best = NULL;
    int best_likeness = 1;
    bool is_ambiguous = false;
    if (!(from->operation.flags & MPIDBG_OP_INFO_BLOCKING) || merge->searches++ >= MAX_SEARCHES)
        return NULL;
    for (size_t i = 0; i < merge->operations.count; i++) {
        struct own_operation *own = &merge->operations.items[i];
        int score = likeness(own, from);
        if (score < best_likeness)
            continue;
        is_ambiguous =
            best && score == best_likeness && (is_ambiguous || !are_alike(merge, best, own));
        best = own;
        best_likeness = score;
    }
    return is_ambiguous ? NULL : best;
}

static void pair_all(struct merge *merge,
                     struct own_operation *(*find)(struct merge *, const struct model_request *))
{
    for (size_t i = 0; i < merge->recorded->requests.count; i++) {
        const struct model_request *from = &merge->recorded->requests.items[i];
        if (!merge->partners[i] && is_in_queue(from) && (merge->partners[i] = find(merge, from)))
            merge->partners[i]->is_paired = true;
    }
}

/* ---- Joining ---- */

static void fill_operation(struct mpidbg_operation_t *to, const struct mpidbg_operation_t *from)
{
    to->call_site = from->call_site;
    to->flags |= from->flags & ~MPIDBG_OP_INFO_DATATYPE_DESCRIBED;
    to->peer = from->peer;
    to->world_peer = from->world_peer;
    to->tag = from->tag;
    if (!to->request)
        to->request = from->request;
    if (!to->buffer)
        to->buffer = from->buffer;
    if (to->bytes == MPIDBG_UNKNOWN)
        to->bytes = from->bytes;
    /* A count has a meaning only with its datatype. */
    if (to->count == MPIDBG_UNKNOWN || (!to->datatype[0] && from->datatype[0])) {
        to->count = from->count;
        memcpy(to->datatype, from->datatype, sizeof to->datatype);
        to->flags &= ~MPIDBG_OP_INFO_DATATYPE_DESCRIBED;
        to->flags |= from->flags & MPIDBG_OP_INFO_DATATYPE_DESCRIBED;
    }
    if (to->actual_peer == MPIDBG_UNKNOWN && from->actual_peer != MPIDBG_UNKNOWN) {
        to->actual_peer = from->actual_peer;
        to->actual_world_peer = from->actual_world_peer;
        to->actual_tag = from->actual_tag;
        to->actual_bytes = from->actual_bytes;
    }
}

static void fill_request(struct model_request *to, const struct model_request *from)
{
    to->origin = from->origin;
    to->operation.call_site = from->operation.call_site;
    to->flags |= from->flags & MPIDBG_REQUEST_INFO_PERSISTENT;
    if (to->operation.state != MPIDBG_STATE_COMPLETE)
        to->flags |= from->flags & MPIDBG_REQUEST_INFO_CANCELLED;
    if (!to->comm)
        to->comm = from->comm;
    if (to->fortran_handle == MPIDBG_UNKNOWN)
        to->fortran_handle = from->fortran_handle;
    if (!to->generalized.query)
        to->generalized = from->generalized;
}

/* What `own` still lacks of a recorded request, once that is joined. */
enum { LACKS_REQUEST = 1, LACKS_QUEUE_ENTRY = 2 };

/* To take the recorder's order, an operation leaves the MPI's queue and is appended again. */
static int join_pair(struct merge *merge, struct own_operation *own, struct model_request *from)
{
    struct mpidbg_operation_t *operation = operation_of(own);
    fill_operation(operation, &from->operation);
    if (!from->lacks_handle && !model_find_request(merge->own, from->handle))
        operation->request = from->handle; /* It is the one that the program knows. */
    from->operation = *operation;
    from->handle = operation->request;
    if (own->request) {
        if (own->request->handle != from->handle && !own->request->address)
            own->request->address = own->request->handle;
        own->request->handle = from->handle;
        own->request->operation = from->operation;
        fill_request(own->request, from);
    }
    bool moves = own->queued && merge_adds_counters(merge->own) &&
                 (own->kind == MPIDBG_REQUEST_SEND || merge->knows_order_of_receives);
    if (moves)
        own->queued->state = MPIDBG_STATE_INACTIVE;
    return (own->request ? 0 : LACKS_REQUEST) | (moves || !own->queued ? LACKS_QUEUE_ENTRY : 0);
}

static bool may_match(int wanted, int offered)
{
    return wanted < 0 || offered == MPIDBG_UNKNOWN || wanted == offered;
}

/* A probe is in no queue of the MPI's. It waits as long as no unexpected message matches it. */
static bool probe_finds_nothing(struct merge *merge, const struct model_request *probe)
{
    const struct model_comm *comm = model_find_comm(merge->own, probe->comm);
    const operation_list *messages = comm ? &comm->queues[mqs_unexpected_messages] : NULL;
    if (!messages || messages->extent != EXTENT_WHOLE || !has_envelope(&probe->operation) ||
        probe->operation.peer == MPIDBG_PROC_NULL || merge->searches++ >= MAX_SEARCHES)
        return false;
    for (size_t i = 0; i < messages->count; i++)
        if (!(messages->items[i].flags & MPIDBG_OP_INFO_INTERNAL) &&
            may_match(probe->operation.peer, messages->items[i].peer) &&
            may_match(probe->operation.tag, messages->items[i].tag))
            return false;
    return true;
}

/* The MPI lists every incomplete send. One that has a handle has reached the MPI, and is over if
 * none of those can be it. */
static bool send_is_over(const struct merge *merge, const struct model_request *send)
{
    return !send->lacks_handle && !merge->has_unpaired_send &&
           merge->own->requests.extent == EXTENT_WHOLE;
}

/* The MPI has a request with the same handle, which is no partner. */
static int join_namesake(struct model_request *request, struct model_request *from)
{
    bool is_unexplained =
        request->kind == MPIDBG_REQUEST_OTHER && request->flags & MPIDBG_REQUEST_INFO_INTERNAL;
    if (from->flags & MPIDBG_REQUEST_INFO_PREDEFINED) {
        if (request->flags & MPIDBG_REQUEST_INFO_INTERNAL)
            from->handle = 0;
    } else if (is_unexplained || (request->kind == MPIDBG_REQUEST_OTHER && is_in_queue(from))) {
        if (request->operation.state == MPIDBG_STATE_COMPLETE)
            from->operation.state = MPIDBG_STATE_COMPLETE;
        from->address = request->address;
        *request = *from;
        return is_in_queue(from) ? LACKS_QUEUE_ENTRY : 0;
    } else if (is_in_queue(request)) {
        from->handle = 0; /* A wait has retired it, and the MPI has used the handle again. */
    } else if (!(request->flags & MPIDBG_REQUEST_INFO_PREDEFINED)) {
        if (is_point_to_point(from->kind) && request->kind == from->kind)
            fill_operation(&request->operation, &from->operation);
        fill_request(request, from);
    }
    return 0;
}

static int join_unpaired(struct merge *merge, struct model_request *from)
{
    bool adds_operations = merge_adds_counters(merge->own);
    struct model_request *namesake = model_find_request(merge->own, from->handle);
    /* The recorder's number is a count, which must not pass for the MPI's. */
    if (is_point_to_point(from->kind))
        from->operation.sequence = MPIDBG_UNKNOWN;
    if (namesake)
        return join_namesake(namesake, from);
    if (!is_in_queue(from))
        return LACKS_REQUEST;
    if (!adds_operations) {
        from->handle = from->lacks_handle ? 0 : from->handle;
        return 0;
    }
    if (from->kind == MPIDBG_REQUEST_PROBE && probe_finds_nothing(merge, from))
        from->operation.state = MPIDBG_STATE_PENDING;
    if (from->kind == MPIDBG_REQUEST_SEND && send_is_over(merge, from))
        from->operation.state = MPIDBG_STATE_COMPLETE;
    return LACKS_REQUEST | LACKS_QUEUE_ENTRY;
}

static void drop_moved(operation_list *queue)
{
    size_t kept = 0;
    for (size_t i = 0; i < queue->count; i++)
        if (queue->items[i].state != MPIDBG_STATE_INACTIVE)
            queue->items[kept++] = queue->items[i];
    queue->count = kept;
}

static void add_what_lacks(struct model *own, const struct model_request *from, int lacks)
{
    struct model_request *request = lacks & LACKS_REQUEST && own->requests.extent != EXTENT_UNKNOWN
                                        ? model_add_request(own, from->handle)
                                        : NULL;
    if (request)
        *request = *from;
    struct model_comm *comm = lacks & LACKS_QUEUE_ENTRY ? model_find_comm(own, from->comm) : NULL;
    mqs_op_class queue =
        from->kind == MPIDBG_REQUEST_SEND ? mqs_pending_sends : mqs_pending_receives;
    struct mpidbg_operation_t *entry = comm ? list_append(&own->arena, &comm->queues[queue]) : NULL;
    if (entry)
        *entry = from->operation;
}

static bool has_unpaired(const struct merge *merge, enum mpidbg_request_kind_t kind)
{
    for (size_t i = 0; i < merge->operations.count; i++)
        if (merge->operations.items[i].kind == kind && !merge->operations.items[i].is_paired)
            return true;
    return false;
}

/* A request that the MPI's reader cannot explain may be a send too. */
static bool has_unpaired_send(const struct merge *merge)
{
    if (has_unpaired(merge, MPIDBG_REQUEST_SEND))
        return true;
    for (size_t i = 0; i < merge->own->requests.count; i++)
        if (merge->own->requests.items[i].kind == MPIDBG_REQUEST_OTHER &&
            merge->own->requests.items[i].flags & MPIDBG_REQUEST_INFO_INTERNAL)
            return true;
    return false;
}

void merge_requests(struct model *own, struct model *recorded)
{
    size_t count = recorded->requests.count;
    struct merge merge = {.own = own, .recorded = recorded};
    merge.partners = plugin_arena_allocate(&own->arena, count, sizeof(struct own_operation *));
    int *lacks = plugin_arena_allocate(&own->arena, count, sizeof *lacks);
    if (!merge.partners || !lacks)
        return;
    if (own->requests.extent == EXTENT_UNKNOWN && merge_adds_counters(own) &&
        recorded->requests.extent != EXTENT_UNKNOWN)
        own->requests.extent = EXTENT_PARTIAL;
    for (size_t i = 0; i < count; i++) {
        struct model_request *from = &recorded->requests.items[i];
        from->comm = merged_comm_handle(recorded, from->comm);
        if (from->origin)
            from->origin->comm = from->comm;
    }

    list_operations(&merge);
    pair_all(&merge, find_by_handle);
    pair_all(&merge, find_by_buffer);
    pair_all(&merge, search);
    merge.has_unpaired_send = has_unpaired_send(&merge);
    /* The MPI keeps only the order of the receives that are still posted. */
    merge.knows_order_of_receives = !has_unpaired(&merge, MPIDBG_REQUEST_RECEIVE) &&
                                    !(own->flags & MPIDBG_PROCESS_INFO_THREAD_MULTIPLE);
    for (size_t i = 0; i < count; i++) {
        struct model_request *from = &recorded->requests.items[i];
        lacks[i] = merge.partners[i] ? join_pair(&merge, merge.partners[i], from)
                                     : join_unpaired(&merge, from);
    }

    for (size_t i = 0; i < own->comms.count; i++) {
        drop_moved(&own->comms.items[i].queues[mqs_pending_sends]);
        drop_moved(&own->comms.items[i].queues[mqs_pending_receives]);
    }
    for (size_t i = 0; i < count; i++)
        add_what_lacks(own, &recorded->requests.items[i], lacks[i]);
}
