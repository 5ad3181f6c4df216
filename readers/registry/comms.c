/* Communicators: identity, groups, collectives, topologies, attributes, windows and files. */
#include "readers/registry/reading.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool allocate_ints(struct reading *reading, int_list *list, int count)
{
    list->items = count ? plugin_arena_allocate(&reading->model->arena, count, sizeof(int)) : NULL;
    if (count && !list->items)
        return false;
    list->count = list->capacity = count;
    list->extent = EXTENT_WHOLE;
    return true;
}

static bool copy_ints(struct reading *reading, mqs_taddr_t address, int count, int_list *list)
{
    if (count == 0)
        return allocate_ints(reading, list, 0);
    struct view items = view_array(reading->target, address, count, sizeof(int32_t));
    if (!registry_check(reading, &items) || !allocate_ints(reading, list, count))
        return false;
    for (int i = 0; i < count; i++)
        list->items[i] = view_int(&items, (int64_t)i * 4);
    return true;
}

bool registry_read_group(struct reading *reading, struct view *record, int at, int_list *group)
{
    const struct registry_layout *layout = &reading->layout;
    int world_size = reading->model->world_size;
    int size = view_int(record, at + layout->group.size);
    int64_t first = view_int(record, at + layout->group.first);
    int64_t stride = view_int(record, at + layout->group.stride);
    mqs_taddr_t ranks = view_pointer(record, at + layout->group.ranks);
    if (size < 0 || size > MODEL_MAX_RANKS)
        return false;
    if (ranks) {
        if (!copy_ints(reading, ranks, size, group))
            return false;
        for (int i = 0; i < size; i++)
            if (group->items[i] != MPIDBG_UNKNOWN &&
                (group->items[i] < 0 || group->items[i] >= world_size))
                return false;
        return true;
    }
    int64_t last = first + (size - 1) * stride;
    if (size && (first < 0 || last < 0 || first >= world_size || last >= world_size ||
                 (size > 1 && stride == 0)))
        return false;
    if (!allocate_ints(reading, group, size))
        return false;
    for (int i = 0; i < size; i++)
        group->items[i] = first + i * stride;
    return true;
}

static bool read_identity(struct reading *reading, struct view *record, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    comm->fortran_handle = view_int(record, layout->comm.fortran_handle);
    comm->flags = view_int(record, layout->comm.flags);
    if (comm->flags & MPIDBG_COMM_INFO_FREED_OBJECT) {
        comm->former_handle = comm->handle;
        comm->handle = record->address + 1; /* The address itself may be the former handle. */
    }
    comm->id = view_unsigned(record, layout->comm.id, 8);
    comm->rank = view_int(record, layout->comm.rank);
    comm->errhandler = view_unsigned(record, layout->comm.errhandler, 8);
    view_text(record, layout->comm.name, sizeof comm->name, comm->name, sizeof comm->name);
    if (!registry_read_group(reading, record, layout->comm.group, &comm->group) ||
        !registry_read_group(reading, record, layout->comm.remote_group, &comm->remote_group))
        return false;
    comm->size = comm->group.count;
    return registry_check(reading, record) && comm->id <= INT64_MAX && comm->rank >= 0 &&
           comm->rank < comm->size;
}

static struct mpidbg_call_t read_collective(struct reading *reading, struct view *record,
                                            const struct model_comm *comm, int64_t sequence)
{
    const struct registry_layout *layout = &reading->layout;
    int at = layout->comm.recent_collectives +
             (int)(sequence % MPIQ_RECENT_COLLECTIVES) * layout->collective.record_size;
    struct mpidbg_call_t call = model_blank_call();
    call.kind = MPIDBG_CALL_COLLECTIVE;
    call.comm = comm->handle;
    call.sequence = sequence;
    call.root = view_int(record, at + layout->collective.root);
    registry_text(reading, record, at + layout->collective.name, call.name, sizeof call.name);
    return call;
}

static void read_collectives(struct reading *reading, struct view *record, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    struct model_collectives *collectives = &comm->collectives;
    int64_t started = view_signed(record, layout->comm.collectives, 8);
    view_require(record, started >= 0);
    if (!registry_check(reading, record))
        return;
    collectives->started = started;
    collectives->recent.extent = EXTENT_WHOLE;
    for (int age = MPIQ_RECENT_COLLECTIVES - 2; age >= 0; age--) {
        struct mpidbg_call_t *call =
            age < started ? list_append(&reading->model->arena, &collectives->recent) : NULL;
        if (!call)
            continue;
        *call = read_collective(reading, record, comm, started - age);
        collectives->root = call->root;
        memcpy(collectives->name, call->name, sizeof call->name);
    }
    collectives->by_kind = true;
    collectives->in_progress = 0;
    for (int kind = 0; kind < MPIQ_COLLECTIVE_KINDS; kind++) {
        bool active = view_int(record, layout->comm.collectives_active + 4 * kind) != 0;
        collectives->in_progress |= active;
        if (kind == MPIQ_OTHER_COLLECTIVE)
            continue;
        collectives->active[kind] = active;
        collectives->calls[kind] =
            view_int(record, layout->comm.collective_calls + 4 * kind) & INT32_MAX;
    }
}

static bool read_ints(struct reading *reading, struct view *record, int member, int_list *list)
{
    const struct registry_layout *layout = &reading->layout;
    int at = layout->comm.topology + member;
    return copy_ints(reading, view_pointer(record, at + layout->ints.items),
                     view_int(record, at + layout->ints.count), list);
}

static bool read_neighbours(struct reading *reading, struct view *record, int ranks_at,
                            int weights_at, int_list *ranks, int_list *weights)
{
    return read_ints(reading, record, ranks_at, ranks) &&
           read_ints(reading, record, weights_at, weights) &&
           (weights->count == 0 || weights->count == ranks->count);
}

static bool read_topology(struct reading *reading, struct view *record, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    struct model_topology *shape = &comm->topology;
    if (comm->flags & MPIDBG_COMM_INFO_CARTESIAN)
        return read_ints(reading, record, layout->topology.dims, &shape->dims) &&
               read_ints(reading, record, layout->topology.periods, &shape->periods) &&
               shape->dims.count == shape->periods.count;
    if (comm->flags & MPIDBG_COMM_INFO_GRAPH)
        return read_ints(reading, record, layout->topology.index, &shape->index) &&
               read_ints(reading, record, layout->topology.edges, &shape->edges) &&
               shape->index.count &&
               shape->index.items[shape->index.count - 1] == (int)shape->edges.count;
    if (comm->flags & MPIDBG_COMM_INFO_DIST_GRAPH)
        return read_neighbours(reading, record, layout->topology.sources,
                               layout->topology.source_weights, &shape->sources,
                               &shape->source_weights) &&
               read_neighbours(reading, record, layout->topology.destinations,
                               layout->topology.destination_weights, &shape->destinations,
                               &shape->destination_weights);
    return true;
}

static void read_attributes(struct reading *reading, struct view *owner, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    view_list records =
        registry_list(reading, owner, layout->comm.attributes, layout->attribute.record_size);
    comm->attributes.extent = records.extent;
    for (size_t i = 0; i < records.count; i++) {
        struct view *record = &records.items[i];
        struct model_attribute *attribute = list_append(&reading->model->arena, &comm->attributes);
        if (!attribute)
            return;
        int64_t value = view_signed(record, layout->attribute.value, 8);
        attribute->keyval = view_int(record, layout->attribute.keyval);
        attribute->name = registry_name(reading, record, layout->attribute.name);
        if (view_int(record, layout->attribute.is_integer))
            snprintf(attribute->value, sizeof attribute->value, "%" PRId64, value);
        else
            snprintf(attribute->value, sizeof attribute->value, "0x%" PRIx64,
                     reading->target->pointer_size == 4 ? (uint32_t)value : (uint64_t)value);
        if (!registry_check(reading, record)) {
            comm->attributes.count--;
            comm->attributes.extent = EXTENT_PARTIAL;
        }
    }
}

bool registry_read_derived(struct reading *reading, struct view *record,
                           struct mpidbg_derived_t *derived)
{
    const struct registry_layout *layout = &reading->layout;
    *derived = (struct mpidbg_derived_t){
        .id = view_signed(record, layout->derived.id, 8),
        .collectives = view_signed(record, layout->derived.collectives, 8),
        .handle = view_unsigned(record, layout->derived.handle, 8),
        .errhandler = view_unsigned(record, layout->derived.errhandler, 8),
        .kind = view_int(record, layout->derived.kind),
        .lock = view_int(record, layout->derived.lock),
        .lock_target = view_int(record, layout->derived.lock_target),
    };
    view_text(record, layout->derived.name, sizeof derived->name, derived->name,
              sizeof derived->name);
    if ((unsigned)derived->lock > MPIDBG_LOCK_EXCLUSIVE)
        derived->lock = MPIDBG_UNKNOWN;
    return !record->error &&
           (derived->kind == MPIDBG_OBJECT_WINDOW || derived->kind == MPIDBG_OBJECT_FILE);
}

static void read_derived(struct reading *reading, struct view *owner, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    view_list records =
        registry_list(reading, owner, layout->comm.derived, layout->derived.record_size);
    comm->derived.extent = records.extent;
    for (size_t i = 0; i < records.count; i++) {
        struct view *record = &records.items[i];
        struct mpidbg_derived_t derived;
        if (!registry_read_derived(reading, record, &derived)) {
            registry_damage(reading, &comm->derived.extent);
            continue;
        }
        struct mpidbg_derived_t *item = list_append(&reading->model->arena, &comm->derived);
        if (!item)
            return;
        *item = derived;
        struct plugin_arena *scratch = &reading->target->scratch;
        mqs_taddr_t *handle = list_append(scratch, &reading->derived_handles);
        if (!handle)
            return;
        *handle = derived.handle;
        address_map_add(scratch, &reading->derived, record->address,
                        reading->derived_handles.count - 1);
    }
}

static void read_details(struct reading *reading, struct view *record, struct model_comm *comm,
                         int unknown)
{
    if (!(unknown & MPIQ_UNKNOWN_TOPOLOGY)) {
        comm->topology.known = read_topology(reading, record, comm) && !record->error;
        if (!comm->topology.known)
            model_note_problem(reading->model, PROBLEM_DAMAGED, NULL);
    }
    read_attributes(reading, record, comm);
    if (unknown & MPIQ_UNKNOWN_ATTRIBUTES)
        comm->attributes.extent = comm->attributes.count ? EXTENT_PARTIAL : EXTENT_UNKNOWN;
    if (!(unknown & MPIQ_UNKNOWN_DERIVED))
        read_derived(reading, record, comm);
    if (!(unknown & MPIQ_UNKNOWN_TRAFFIC))
        registry_read_traffic(reading, record, comm);
    registry_read_vendor(reading, record, reading->layout.comm.vendor, &comm->vendor);
}

const struct model_comm *registry_comm_with_id(const struct reading *reading, int64_t id)
{
    ptrdiff_t position = id < 0 ? -1 : address_map_find(&reading->comm_ids, (uint64_t)id + 1);
    return position < 0 ? NULL : &reading->model->comms.items[position];
}

/* A journal names other communicators, so all of those are read first. */
static void read_all_journals(struct reading *reading, const view_list *records)
{
    for (size_t i = 0; i < records->count; i++) {
        ptrdiff_t position = address_map_find(&reading->comms, records->items[i].address);
        if (position >= 0)
            registry_read_journals(reading, &records->items[i],
                                   &reading->model->comms.items[position]);
    }
}

void registry_read_comms(struct reading *reading)
{
    const struct registry_layout *layout = &reading->layout;
    struct model *model = reading->model;
    view_list records =
        registry_list(reading, &reading->root, layout->registry.comms, layout->comm.record_size);
    model->comms.extent = records.extent;
    for (size_t i = 0; i < records.count; i++) {
        struct view *record = &records.items[i];
        struct model_comm *comm =
            model_add_comm(model, view_unsigned(record, layout->comm.handle, 8));
        if (!comm)
            return;
        if (!read_identity(reading, record, comm)) {
            model->comms.count--;
            registry_damage(reading, &model->comms.extent);
            continue;
        }
        address_map_add(&reading->target->scratch, &reading->comms, record->address,
                        model->comms.count - 1);
        address_map_add(&reading->target->scratch, &reading->comm_ids, comm->id + 1,
                        model->comms.count - 1);
        int unknown = view_int(record, layout->comm.unknown);
        registry_read_queues(reading, record, comm);
        if (!(unknown & MPIQ_UNKNOWN_COLLECTIVES))
            read_collectives(reading, record, comm);
        if (reading->depth == DEPTH_ALL)
            read_details(reading, record, comm, unknown);
    }
    address_map_seal(&reading->comms);
    address_map_seal(&reading->derived);
    address_map_seal(&reading->comm_ids);
    if (reading->depth == DEPTH_ALL && layout->has_journals)
        read_all_journals(reading, &records);
    if (model->comms.extent != EXTENT_WHOLE)
        model->requests.extent = EXTENT_PARTIAL;
}
