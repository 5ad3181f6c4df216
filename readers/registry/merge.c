/* Adds the recorder's knowledge to a model of the MPI's own structures. The MPI's queues, states,
 * ids and counters stay, since they see matching; the recorder brings calls and where things began.
 */
#include "readers/reader.h"

#include <string.h>

/* A recorded call's frame is at most this far above the MPI's own frames in the same thread. */
enum { STACK_REACH = 1 << 18 };

static bool is_blocking(const struct model_request *request)
{
    return request && request->operation.flags & MPIDBG_OP_INFO_BLOCKING;
}

/* A blocking call has no handle to go by, so find the MPI's operation with the same envelope. */
static struct mpidbg_operation_t *own_operation(struct model *own, const struct model *recorded,
                                                const struct model_request *request)
{
    const struct mpidbg_operation_t *wanted = &request->operation;
    struct model_comm *comm = model_find_comm(own, request->comm);
    struct mpidbg_operation_t *found = NULL;
    if (!comm)
        return NULL;
    operation_list *queue =
        &comm->queues[request->kind == MPIDBG_REQUEST_SEND ? mqs_pending_sends
                                                           : mqs_pending_receives];
    for (size_t i = 0; i < queue->count; i++) {
        struct mpidbg_operation_t *operation = &queue->items[i];
        const struct model_request *owner = model_find_request(own, operation->request);
        if (operation->peer != wanted->peer || operation->tag != wanted->tag ||
            operation->flags & MPIDBG_OP_INFO_INTERNAL || operation->call_site ||
            (operation->flags ^ wanted->flags) & MPIDBG_OP_INFO_PROBE ||
            model_find_request(recorded, operation->request) ||
            (owner && owner->flags & MPIDBG_REQUEST_INFO_FREED_HANDLE))
            continue;
        if (operation->buffer == wanted->buffer)
            return operation;
        found = operation; /* MPI_Sendrecv_replace works on a copy */
    }
    return found;
}

static void copy_origin(struct model *own, struct model_request *to,
                        const struct model_request *from)
{
    to->operation.call_site = from->operation.call_site;
    to->origin = from->origin ? plugin_arena_allocate(&own->arena, 1, sizeof *to->origin) : NULL;
    if (to->origin)
        *to->origin = *from->origin;
}

/* The MPI's name for a request that a recorded call waits on; 0 if it has none at the moment. */
static mqs_taddr_t own_handle(struct model *own, const struct model *recorded, mqs_taddr_t handle)
{
    const struct model_request *request = model_find_request(recorded, handle);
    if (!is_blocking(request))
        return handle;
    struct mpidbg_operation_t *operation = own_operation(own, recorded, request);
    if (!operation)
        return 0;
    operation->call_site = request->operation.call_site;
    operation->flags |= MPIDBG_OP_INFO_BLOCKING;
    struct model_request *owner = model_find_request(own, operation->request);
    if (owner) {
        owner->operation.flags |= MPIDBG_OP_INFO_BLOCKING;
        copy_origin(own, owner, request);
    }
    return operation->request;
}

/* What the MPI itself knows that the thread of a recorded call waits on, or NULL. */
static const struct mpidbg_call_t *own_wait(const struct mpidbg_call_t *calls, size_t count,
                                            const struct mpidbg_call_t *call)
{
    const struct mpidbg_call_t *nearest = NULL;
    for (size_t i = 0; i < count; i++)
        if (calls[i].stack_address && call->stack_address - calls[i].stack_address < STACK_REACH &&
            (!nearest || calls[i].stack_address > nearest->stack_address))
            nearest = &calls[i];
    return nearest;
}

static void translate_requests(struct model *own, const struct model *recorded,
                               struct mpidbg_call_t *call)
{
    const mqs_taddr_t *handles = call->requests;
    int count = call->num_requests;
    call->num_requests = 0;
    call->requests = plugin_arena_allocate(&own->arena, count, sizeof *call->requests);
    /* An operation that the MPI lacks has ended or not yet begun. The call still needs the rest. */
    for (int i = 0; call->requests && i < count; i++)
        if ((call->requests[call->num_requests] = own_handle(own, recorded, handles[i])))
            call->num_requests++;
    if (call->num_requests == 0) {
        call->requests = NULL;
        call->kind = call->kind == MPIDBG_CALL_POLL ? MPIDBG_CALL_POLL : MPIDBG_CALL_OTHER;
    }
}

static void add_calls(struct model *own, const struct model *recorded)
{
    const struct mpidbg_call_t *own_calls = own->calls.items;
    size_t own_count = own->calls.count;
    if (recorded->calls.extent != EXTENT_WHOLE)
        return;
    memset(&own->calls, 0, sizeof own->calls);
    own->calls.extent = EXTENT_WHOLE;
    own->flags |= MPIDBG_PROCESS_INFO_SEES_CALLS;
    for (size_t i = 0; i < recorded->calls.count; i++) {
        struct mpidbg_call_t *call = list_append(&own->arena, &own->calls);
        if (!call)
            return;
        *call = recorded->calls.items[i];
        const struct mpidbg_call_t *wait = own_wait(own_calls, own_count, call);
        if (call->num_requests) {
            translate_requests(own, recorded, call);
        } else if (wait &&
                   (call->kind == MPIDBG_CALL_OTHER || wait->kind == MPIDBG_CALL_WAIT_ALL)) {
            call->requests = wait->requests;
            call->num_requests = wait->num_requests;
            if (call->kind == MPIDBG_CALL_OTHER)
                call->kind = wait->kind;
        }
    }
}

static void add_derived(struct model *own, struct model_comm *comm, const struct model_comm *from)
{
    for (size_t i = 0; i < from->derived.count; i++) {
        struct mpidbg_derived_t object = from->derived.items[i], *item = NULL;
        for (size_t j = 0; comm->derived.items && j < comm->derived.count; j++)
            if (comm->derived.items[j].handle == object.handle)
                item = &comm->derived.items[j];
        if (item && item->errhandler)
            object.errhandler = item->errhandler;
        if (item || (item = list_append(&own->arena, &comm->derived)))
            *item = object;
    }
    if (comm->derived.extent == EXTENT_UNKNOWN)
        comm->derived.extent = from->derived.extent;
}

/* The MPI may list a window under a communicator of its own; the recorder knows the program's. */
static void drop_misplaced_derived(struct model_comm *comm, const struct model *recorded)
{
    size_t kept = 0;
    for (size_t i = 0; i < comm->derived.count; i++) {
        bool elsewhere = false;
        for (size_t c = 0; c < recorded->comms.count; c++) {
            const struct model_comm *other = &recorded->comms.items[c];
            for (size_t j = 0; other->handle != comm->handle && j < other->derived.count; j++)
                elsewhere |= other->derived.items[j].handle == comm->derived.items[i].handle;
        }
        if (!elsewhere)
            comm->derived.items[kept++] = comm->derived.items[i];
    }
    comm->derived.count = kept;
}

static void copy_collectives(struct model *own, struct model_collectives *to,
                             const struct model_collectives *from)
{
    size_t count = from->recent.count;
    *to = *from;
    to->recent.items =
        count ? plugin_arena_allocate(&own->arena, count, sizeof *to->recent.items) : NULL;
    to->recent.count = to->recent.capacity = to->recent.items ? count : 0;
    if (to->recent.items)
        memcpy(to->recent.items, from->recent.items, count * sizeof *to->recent.items);
}

static void add_to_comm(struct model *own, struct model_comm *comm, const struct model *recorded)
{
    const struct model_comm *from = model_find_comm(recorded, comm->handle);
    drop_misplaced_derived(comm, recorded);
    if (!from || from->flags & MPIDBG_COMM_INFO_COMM_NULL)
        return;
    if (from->collectives.by_kind)
        copy_collectives(own, &comm->collectives, &from->collectives);
    add_derived(own, comm, from);
    for (int queue = mqs_pending_sends; queue <= mqs_pending_receives; queue++)
        for (size_t i = 0; i < comm->queues[queue].count; i++) {
            struct mpidbg_operation_t *operation = &comm->queues[queue].items[i];
            const struct model_request *request = model_find_request(recorded, operation->request);
            if (request && !(operation->flags & MPIDBG_OP_INFO_INTERNAL))
                operation->call_site = request->operation.call_site;
        }
}

static bool is_in_queues(const struct model_request *request)
{
    return request->operation.state != MPIDBG_STATE_INACTIVE &&
           (request->kind == MPIDBG_REQUEST_SEND || request->kind == MPIDBG_REQUEST_RECEIVE ||
            request->kind == MPIDBG_REQUEST_PROBE);
}

static void add_requests(struct model *own, const struct model *recorded)
{
    for (size_t i = 0; i < own->requests.count; i++) {
        struct model_request *request = &own->requests.items[i];
        const struct model_request *from = model_find_request(recorded, request->handle);
        if (!from || from->flags & MPIDBG_REQUEST_INFO_PREDEFINED ||
            request->flags & MPIDBG_REQUEST_INFO_INTERNAL)
            continue;
        copy_origin(own, request, from);
        if (!request->comm)
            request->comm = from->comm;
    }
}

static void add_missing_requests(struct model *own, const struct model *recorded)
{
    for (size_t i = 0; i < recorded->requests.count; i++) {
        const struct model_request *from = &recorded->requests.items[i];
        if (is_in_queues(from) || model_find_request(own, from->handle))
            continue;
        struct model_request *request = model_add_request(own, from->handle);
        if (!request)
            return;
        *request = *from;
        request->vendor = (pair_list){0};
        copy_origin(own, request, from);
    }
}

void model_add_recorded(struct model *own, const struct model *recorded)
{
    /* Not UNMODELLED: the MPI's own counters miss nothing, whatever the recorder does. */
    own->flags |= recorded->flags & (MPIDBG_PROCESS_INFO_CHANGING | MPIDBG_PROCESS_INFO_FINALIZING);
    if (own->has_progress && recorded->has_progress)
        own->progress += recorded->progress << 32 | recorded->progress >> 32;
    if (recorded->phase != MPIDBG_PHASE_INITIALIZED)
        return;
    for (size_t i = 0; i < own->comms.count; i++)
        add_to_comm(own, &own->comms.items[i], recorded);
    add_requests(own, recorded);
    add_calls(own, recorded);
    if (own->requests.extent != EXTENT_UNKNOWN)
        add_missing_requests(own, recorded);
    model_finish(own);
}
