/* Joins recorded communicators, with their windows and files, to the MPI's own. */
#include "readers/registry/merge.h"

#include <string.h>

/* Marks the handle that a recorded communicator gets if the MPI has given its own to another. */
#define STAND_IN_HANDLE (UINT64_C(1) << 62)

static bool may_be_equal(const int_list *a, const int_list *b)
{
    if (a->extent != EXTENT_WHOLE || b->extent != EXTENT_WHOLE)
        return true;
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

/* The record of a freed communicator may outlive the MPI's object, whose handle is then reused. */
static bool is_same_comm(const struct model *own, const struct model_comm *comm,
                         const struct model_comm *from)
{
    if (!(from->flags & MPIDBG_COMM_INFO_FREED_HANDLE))
        return true;
    bool is_held = !merge_adds_counters(own) && !(comm->flags & MPIDBG_COMM_INFO_FREED_HANDLE) &&
                   from->flags & MPIDBG_COMM_INFO_FREED_OBJECT;
    return !is_held && !(comm->flags & MPIDBG_COMM_INFO_INTERNAL) &&
           may_be_equal(&comm->group, &from->group) &&
           may_be_equal(&comm->remote_group, &from->remote_group);
}

/* The MPI may list a window under a communicator of its own, and the recorder knows the program's.
 * So the MPI's entries for recorded windows and files only give their error handlers, and go. */
static void drop_recorded_derived(struct model *own, struct model *recorded)
{
    LIST_OF(struct mpidbg_derived_t *) objects = {0};
    address_map by_handle = {0};
    for (size_t c = 0; c < recorded->comms.count; c++) {
        struct model_comm *from = &recorded->comms.items[c];
        for (size_t i = 0; i < from->derived.count; i++) {
            struct mpidbg_derived_t **object = list_append(&own->arena, &objects);
            if (!object)
                return;
            *object = &from->derived.items[i];
            address_map_add(&own->arena, &by_handle, (*object)->handle, objects.count - 1);
        }
    }
    address_map_seal(&by_handle);
    for (size_t c = 0; objects.items && c < own->comms.count; c++) {
        struct model_comm *comm = &own->comms.items[c];
        size_t kept = 0;
        for (size_t i = 0; i < comm->derived.count; i++) {
            const struct mpidbg_derived_t *object = &comm->derived.items[i];
            ptrdiff_t position = address_map_find(&by_handle, object->handle);
            if (position < 0)
                comm->derived.items[kept++] = *object;
            else if (object->errhandler)
                objects.items[position]->errhandler = object->errhandler;
        }
        comm->derived.count = kept;
    }
}

static void add_derived(struct model *own, struct model_comm *comm, const struct model_comm *from)
{
    for (size_t i = 0; i < from->derived.count; i++) {
        struct mpidbg_derived_t *object = list_append(&own->arena, &comm->derived);
        if (object)
            *object = from->derived.items[i];
    }
    if (comm->derived.extent == EXTENT_UNKNOWN)
        comm->derived.extent = from->derived.extent;
}

/* Every rank has the recorder's id, also one whose MPI could not be read. */
static void take_identity_and_counters(struct model_comm *comm, const struct model_comm *from)
{
    comm->id = from->id;
    comm->flags |= from->flags & ~MPIDBG_COMM_INFO_FREED_OBJECT;
    comm->rank = from->rank;
    comm->size = from->size;
    comm->group = from->group;
    comm->remote_group = from->remote_group;
    comm->counter_bits = from->counter_bits;
    comm->traffic = from->traffic;
    comm->history = from->history;
    if (!comm->name[0])
        memcpy(comm->name, from->name, sizeof comm->name);
    if (comm->fortran_handle == MPIDBG_UNKNOWN)
        comm->fortran_handle = from->fortran_handle;
    if (!comm->errhandler)
        comm->errhandler = from->errhandler;
    if (from->topology.known)
        comm->topology = from->topology;
    if (from->attributes.extent >= comm->attributes.extent)
        comm->attributes = from->attributes;
    for (int queue = mqs_pending_sends; queue <= mqs_pending_receives; queue++)
        if (comm->queues[queue].extent == EXTENT_UNKNOWN)
            comm->queues[queue].extent = from->queues[queue].extent;
}

/* Its operations follow with the requests. */
static void add_whole(struct model *own, const struct model_comm *from)
{
    struct model_comm *comm = model_add_comm(own, from->handle);
    if (!comm)
        return;
    *comm = *from;
    for (int queue = 0; queue < MODEL_QUEUES; queue++)
        comm->queues[queue] = (operation_list){.extent = from->queues[queue].extent};
}

static uint64_t group_digest(const int_list *group)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < group->count; i++)
        digest = digest * 31 + mpidbg_tag_digest(group->items[i]);
    return digest;
}

/* An MPI duplicates the communicator of a window or a file, and its reader may be unable to tell
 * the duplicate from the program's. It is one that has those members, and no name or record. */
static void mark_duplicates_of_derived(struct model *own, const struct model *recorded)
{
    address_map groups = {0};
    for (size_t i = 0; i < recorded->comms.count; i++)
        if (recorded->comms.items[i].derived.count)
            address_map_add(&own->arena, &groups, group_digest(&recorded->comms.items[i].group), i);
    address_map_seal(&groups);
    for (size_t i = 0; groups.count && i < own->comms.count; i++) {
        struct model_comm *comm = &own->comms.items[i];
        if (!comm->name[0] && !(comm->flags & MPIDBG_COMM_INFO_PREDEFINED) &&
            !model_find_comm(recorded, comm->handle) &&
            address_map_find(&groups, group_digest(&comm->group)) >= 0)
            comm->flags |= MPIDBG_COMM_INFO_INTERNAL;
    }
}

void merge_comms(struct model *own, struct model *recorded)
{
    if (own->comms.extent == EXTENT_UNKNOWN)
        return;
    drop_recorded_derived(own, recorded);
    if (merge_adds_counters(own) && recorded->comms.extent == EXTENT_WHOLE)
        mark_duplicates_of_derived(own, recorded);
    for (size_t i = 0; i < recorded->comms.count; i++) {
        struct model_comm *from = &recorded->comms.items[i];
        struct model_comm *comm =
            model_find_comm(own, from->former_handle ? from->former_handle : from->handle);
        if (comm && from->flags & MPIDBG_COMM_INFO_COMM_NULL)
            continue;
        if (comm && !is_same_comm(own, comm, from)) {
            from->handle = STAND_IN_HANDLE | from->id;
            from->fortran_handle = MPIDBG_UNKNOWN;
            comm = NULL;
        }
        if (!comm) {
            /* A window's communicator is needed in any case, for the calls on that window. */
            if (merge_adds_counters(own)) {
                add_whole(own, from);
            } else if (from->derived.count) {
                from->traffic.count = from->history.count = 0;
                from->traffic.extent = from->history.extent = EXTENT_UNKNOWN;
                add_whole(own, from);
            }
            continue;
        }
        from->handle = comm->handle;
        if (from->collectives.by_kind)
            comm->collectives = from->collectives;
        comm->journals = from->journals;
        comm->past_messages = from->past_messages;
        add_derived(own, comm, from);
        if (merge_adds_counters(own))
            take_identity_and_counters(comm, from);
    }
}
