/* Requests, in the queues of their communicators and outside them. */
#include "readers/registry/reading.h"

static bool is_peer(const struct model_comm *comm, int peer)
{
    return peer == MPIDBG_ANY || peer == MPIDBG_PROC_NULL || peer == MPIDBG_UNKNOWN ||
           (comm && peer >= 0 && peer < registry_peer_count(comm));
}

static int world_peer(const struct model_comm *comm, int peer)
{
    return comm ? model_world_rank(comm, peer) : peer;
}

static bool is_point_to_point(int kind)
{
    return kind == MPIDBG_REQUEST_SEND || kind == MPIDBG_REQUEST_RECEIVE ||
           kind == MPIDBG_REQUEST_PROBE;
}

/* False if no runtime could have written the record. */
static bool read_operation(struct reading *reading, struct view *record, int kind,
                           const struct model_comm *comm, struct mpidbg_operation_t *operation)
{
    const struct registry_layout *layout = &reading->layout;
    mqs_taddr_t handle = view_unsigned(record, layout->request.handle, 8);
    *operation = model_blank_operation();
    operation->request = handle ? handle : record->address;
    operation->state = view_int(record, layout->request.state);
    operation->call_site = view_pointer(record, layout->request.call_site);
    if ((unsigned)operation->state > MPIDBG_STATE_UNOBSERVED ||
        (unsigned)kind > MPIDBG_REQUEST_OTHER)
        return false;
    if (!is_point_to_point(kind))
        return !record->error;

    operation->bytes = view_signed(record, layout->request.bytes, 8);
    operation->count = view_signed(record, layout->request.count, 8);
    operation->buffer = view_pointer(record, layout->request.buffer);
    operation->flags = view_int(record, layout->request.operation_flags);
    operation->peer = view_int(record, layout->request.peer);
    operation->tag = view_int(record, layout->request.tag);
    if (kind == MPIDBG_REQUEST_PROBE)
        operation->flags |= MPIDBG_OP_INFO_PROBE;
    if (operation->state != MPIDBG_STATE_INACTIVE)
        operation->sequence = view_signed(record, layout->request.sequence, 8);
    if (kind != MPIDBG_REQUEST_SEND &&
        (operation->state == MPIDBG_STATE_MATCHED || operation->state == MPIDBG_STATE_COMPLETE)) {
        operation->actual_peer = view_int(record, layout->request.actual_peer);
        operation->actual_tag = view_int(record, layout->request.actual_tag);
        operation->actual_bytes = view_signed(record, layout->request.actual_bytes, 8);
    }
    if (record->error || !is_peer(comm, operation->peer) || !is_peer(comm, operation->actual_peer))
        return false;
    operation->world_peer = world_peer(comm, operation->peer);
    operation->actual_world_peer = world_peer(comm, operation->actual_peer);
    registry_name_datatype(reading, record, operation);
    return true;
}

static void read_origin(struct reading *reading, struct view *record, struct model_request *request)
{
    const struct registry_layout *layout = &reading->layout;
    if (!view_pointer(record, layout->request.origin))
        return;
    struct mpidbg_call_t *origin = plugin_arena_allocate(&reading->model->arena, 1, sizeof *origin);
    if (!origin)
        return;
    *origin = model_blank_call();
    origin->call_site = request->operation.call_site;
    origin->comm = request->comm;
    registry_text(reading, record, layout->request.origin, origin->name, sizeof origin->name);
    if (request->kind == MPIDBG_REQUEST_COLLECTIVE) {
        origin->kind = MPIDBG_CALL_COLLECTIVE;
        origin->sequence = view_signed(record, layout->request.sequence, 8);
        origin->bytes = view_signed(record, layout->request.bytes, 8);
        origin->root = view_int(record, layout->request.peer);
    }
    request->origin = origin;
}

static void read_generalized(struct reading *reading, mqs_taddr_t address,
                             struct model_request *request)
{
    const struct registry_layout *layout = &reading->layout;
    struct view view = view_at(reading->target, address, layout->generalized.record_size);
    request->generalized.query = view_unsigned(&view, layout->generalized.query_function, 8);
    request->generalized.free = view_unsigned(&view, layout->generalized.free_function, 8);
    request->generalized.cancel = view_unsigned(&view, layout->generalized.cancel_function, 8);
    request->generalized.state = view_unsigned(&view, layout->generalized.extra_state, 8);
    registry_check(reading, &view);
}

static void add_request(struct reading *reading, struct view *record, int kind,
                        const struct model_comm *comm, const struct mpidbg_operation_t *operation)
{
    const struct registry_layout *layout = &reading->layout;
    struct model_request *request = model_add_request(reading->model, operation->request);
    if (!request)
        return;
    address_map_add(&reading->target->scratch, &reading->requests, record->address,
                    reading->model->requests.count - 1);
    request->kind = kind;
    request->lacks_handle = !view_unsigned(record, layout->request.handle, 8);
    request->comm = comm ? comm->handle : 0;
    request->operation = *operation;
    request->fortran_handle = view_int(record, layout->request.fortran_handle);
    request->flags = view_int(record, layout->request.flags);
    if (operation->flags & MPIDBG_OP_INFO_INTERNAL)
        request->flags |= MPIDBG_REQUEST_INFO_INTERNAL;
    if (reading->depth != DEPTH_ALL)
        return;
    request->has_status = operation->state == MPIDBG_STATE_COMPLETE;
    if (request->has_status)
        request->status = (struct mpidbg_status_t){
            .bytes = view_signed(record, layout->request.actual_bytes, 8),
            .source = view_int(record, layout->request.actual_peer),
            .tag = view_int(record, layout->request.actual_tag),
            .error = view_int(record, layout->request.error),
            .flags =
                request->flags & MPIDBG_REQUEST_INFO_CANCELLED ? MPIDBG_STATUS_INFO_CANCELLED : 0,
        };
    read_origin(reading, record, request);
    mqs_taddr_t generalized = view_pointer(record, layout->request.generalized);
    if (generalized)
        read_generalized(reading, generalized, request);
    registry_read_vendor(reading, record, layout->request.vendor, &request->vendor);
    registry_check(reading, record);
}

static bool belongs_in(mqs_op_class queue, int kind)
{
    if (queue == mqs_pending_sends)
        return kind == MPIDBG_REQUEST_SEND;
    return kind == MPIDBG_REQUEST_RECEIVE || kind == MPIDBG_REQUEST_PROBE;
}

static void read_queue(struct reading *reading, struct view *owner, int offset, mqs_op_class class,
                       struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    operation_list *queue = &comm->queues[class];
    view_list records = registry_list(reading, owner, offset, layout->request.record_size);
    bool unexpected = class == mqs_unexpected_messages;
    queue->extent = records.extent;
    list_reserve(&reading->model->arena, queue, records.count);
    if (!unexpected && records.count > reading->model->requests.count)
        list_reserve(&reading->model->arena, &reading->model->requests, 2 * records.count);
    for (size_t i = 0; i < records.count; i++) {
        struct view *record = &records.items[i];
        struct mpidbg_operation_t operation;
        int kind = unexpected ? MPIDBG_REQUEST_SEND : view_int(record, layout->request.kind);
        /* A record of another list has that list after it, so nothing further can be trusted. */
        if (view_pointer(record, layout->link.list) != owner->address + offset ||
            !(unexpected || belongs_in(class, kind)) ||
            !read_operation(reading, record, kind, comm, &operation)) {
            registry_damage(reading, &queue->extent);
            break;
        }
        if (unexpected)
            operation.request = operation.buffer = 0;
        else
            add_request(reading, record, kind, comm, &operation);
        if (operation.state == MPIDBG_STATE_INACTIVE)
            continue;
        struct mpidbg_operation_t *item = list_append(&reading->model->arena, queue);
        if (!item)
            return;
        *item = operation;
    }
    if (!unexpected && queue->extent != EXTENT_WHOLE)
        reading->model->requests.extent = EXTENT_PARTIAL;
}

void registry_read_queues(struct reading *reading, struct view *record, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    read_queue(reading, record, layout->comm.sends, mqs_pending_sends, comm);
    read_queue(reading, record, layout->comm.receives, mqs_pending_receives, comm);
    if (reading->model->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING)
        read_queue(reading, record, layout->comm.unexpected, mqs_unexpected_messages, comm);
}

void registry_read_other_requests(struct reading *reading)
{
    const struct registry_layout *layout = &reading->layout;
    struct model *model = reading->model;
    view_list records = registry_list(reading, &reading->root, layout->registry.requests,
                                      layout->request.record_size);
    if (records.extent != EXTENT_WHOLE)
        model->requests.extent = EXTENT_PARTIAL;
    for (size_t i = 0; i < records.count; i++) {
        struct view *record = &records.items[i];
        struct mpidbg_operation_t operation;
        ptrdiff_t position =
            address_map_find(&reading->comms, view_pointer(record, layout->request.comm));
        const struct model_comm *comm = position < 0 ? NULL : &model->comms.items[position];
        int kind = view_int(record, layout->request.kind);
        if (read_operation(reading, record, kind, comm, &operation))
            add_request(reading, record, kind, comm, &operation);
        else
            registry_damage(reading, &model->requests.extent);
    }
    address_map_seal(&reading->requests);
}

static bool read_freed_request(struct reading *reading, struct view *record,
                               struct mpidbg_freed_request_t *freed)
{
    const struct registry_layout *layout = &reading->layout;
    const struct model_comm *comm =
        registry_comm_with_id(reading, view_signed(record, layout->freed_request.comm, 8));
    *freed = (struct mpidbg_freed_request_t){
        .origin = model_blank_call(),
        .freed_site = view_pointer(record, layout->freed_request.freed_site),
        .kind = view_int(record, layout->request.kind),
        .flags = view_int(record, layout->request.flags) | MPIDBG_REQUEST_INFO_FREED_HANDLE,
        .awaited = view_signed(record, layout->freed_request.awaited_by, 8) != 0,
    };
    /* A peer means nothing once its communicator is gone. */
    int kind = comm || !is_point_to_point(freed->kind) ? freed->kind : MPIDBG_REQUEST_OTHER;
    if (!read_operation(reading, record, kind, comm, &freed->operation))
        return false;
    freed->operation.sequence = MPIDBG_UNKNOWN;
    freed->origin.call_site = freed->operation.call_site;
    freed->origin.comm = comm ? comm->handle : 0;
    registry_text(reading, record, layout->request.origin, freed->origin.name,
                  sizeof freed->origin.name);
    return !record->error;
}

void registry_read_freed_requests(struct reading *reading)
{
    const struct registry_layout *layout = &reading->layout;
    struct model *model = reading->model;
    if (!layout->has_journals)
        return;
    view_list records =
        registry_list(reading, &reading->root, layout->links.registry_freed_requests,
                      layout->freed_request.record_size);
    /* An empty list says nothing of a runtime that keeps no journals. */
    if (records.count || reading->keeps_journals)
        model->freed_requests.extent = records.extent;
    for (size_t i = 0; i < records.count; i++) {
        struct mpidbg_freed_request_t freed, *item;
        if (!read_freed_request(reading, &records.items[i], &freed))
            registry_damage(reading, &model->freed_requests.extent);
        else if ((item = list_append(&model->arena, &model->freed_requests)))
            *item = freed;
    }
}
