/* The calls that threads are in. */
#include "readers/registry/reading.h"

static bool read_waited(struct reading *reading, struct view *record, struct mpidbg_call_t *call)
{
    const struct registry_layout *layout = &reading->layout;
    int width = reading->target->pointer_size;
    int count = view_int(record, layout->call.request_count);
    if (count == 0)
        return true;
    struct view pointers = view_array(reading->target, view_pointer(record, layout->call.requests),
                                      count <= MODEL_MAX_OBJECTS ? count : -1, width);
    if (!registry_check(reading, &pointers))
        return false;
    call->requests = plugin_arena_allocate(&reading->model->arena, count, sizeof *call->requests);
    for (int i = 0; call->requests && i < count; i++) {
        mqs_taddr_t address = view_pointer(&pointers, (int64_t)i * width);
        if (!address)
            continue;
        ptrdiff_t position = address_map_find(&reading->requests, address);
        if (position < 0)
            return false;
        call->requests[call->num_requests++] = reading->model->requests.items[position].handle;
    }
    return true;
}

/* False for a pointer to something that is in no list. */
static bool read_objects(struct reading *reading, struct view *record, struct mpidbg_call_t *call)
{
    mqs_taddr_t comm = view_pointer(record, reading->layout.call.comm);
    mqs_taddr_t object = view_pointer(record, reading->layout.call.object);
    ptrdiff_t position = address_map_find(&reading->comms, comm);
    if (position >= 0)
        call->comm = reading->model->comms.items[position].handle;
    else if (comm)
        return false;
    position = address_map_find(&reading->derived, object);
    if (position >= 0)
        call->object = reading->derived_handles.items[position];
    return position >= 0 || !object;
}

static bool read_call(struct reading *reading, mqs_taddr_t address, struct mpidbg_call_t *call)
{
    const struct registry_layout *layout = &reading->layout;
    struct view record = view_at(reading->target, address, layout->call.record_size);
    registry_text(reading, &record, layout->call.name, call->name, sizeof call->name);
    call->call_site = view_pointer(&record, layout->call.call_site);
    call->kind = view_int(&record, layout->call.kind);
    if (call->kind == MPIDBG_CALL_COLLECTIVE || call->kind == MPIDBG_CALL_WINDOW ||
        call->kind == MPIDBG_CALL_FILE) {
        call->sequence = view_signed(&record, layout->call.sequence, 8);
        call->bytes = view_signed(&record, layout->call.bytes, 8);
        call->root = view_int(&record, layout->call.root);
    }
    /* A call that is retiring its requests has some that are gone: what it waits for is unknown. */
    bool has_objects = reading->depth == DEPTH_SUMMARY || (read_objects(reading, &record, call) &&
                                                           read_waited(reading, &record, call));
    if ((unsigned)call->kind > MPIDBG_CALL_FINALIZE || !has_objects || record.error) {
        call->kind = MPIDBG_CALL_OTHER;
        call->num_requests = 0;
    }
    if (call->num_requests == 0)
        call->requests = NULL;
    return registry_check(reading, &record);
}

void registry_read_calls(struct reading *reading)
{
    const struct registry_layout *layout = &reading->layout;
    struct model *model = reading->model;
    view_list threads = registry_list(reading, &reading->root, layout->registry.threads,
                                      layout->thread.record_size);
    if (threads.count || model->flags & MPIDBG_PROCESS_INFO_SEES_CALLS)
        model->calls.extent = threads.extent;
    for (size_t i = 0; i < threads.count; i++) {
        struct view *thread = &threads.items[i];
        struct mpidbg_call_t call = model_blank_call();
        mqs_taddr_t address = view_pointer(thread, layout->thread.call);
        call.thread = view_signed(thread, layout->thread.id, 8);
        call.stack_address = view_pointer(thread, layout->thread.stack_address);
        if (!registry_check(reading, thread) || (address && !read_call(reading, address, &call))) {
            model->calls.extent = EXTENT_PARTIAL;
        } else if (address) {
            struct mpidbg_call_t *item = list_append(&model->arena, &model->calls);
            if (item)
                *item = call;
        }
    }
}
