/* Finding a model's objects by handle, and the links between them that follow. */
#include "readers/model.h"

static struct model_entry comm_entry(void *object)
{
    const struct model_comm *comm = object;
    return (struct model_entry){object, comm->handle, comm->fortran_handle,
                                !(comm->flags & MPIDBG_COMM_INFO_COMM_NULL)};
}

static struct model_entry request_entry(void *object)
{
    const struct model_request *request = object;
    return (struct model_entry){object, request->handle, request->fortran_handle,
                                !(request->flags & MPIDBG_REQUEST_INFO_PREDEFINED)};
}

static struct model_entry errhandler_entry(void *object)
{
    const struct model_errhandler *errhandler = object;
    return (struct model_entry){object, errhandler->handle, errhandler->fortran_handle,
                                !errhandler->is_null};
}

static struct model_entry object_entry(void *object)
{
    const struct model_object *found = object;
    return (struct model_entry){object, found->handle, found->fortran_handle,
                                !(found->flags & MPIDBG_OBJECT_INFO_NULL)};
}

/* The list of one kind, whatever the type of its items. */
struct any_list {
    void *items;
    size_t count, item_size;
    enum extent extent;
    struct model_entry (*entry)(void *object);
};

#define ANY_LIST(list, entry)                                                                      \
    (struct any_list)                                                                              \
    {                                                                                              \
        (list).items, (list).count, sizeof *(list).items, (list).extent, entry                     \
    }

static struct any_list list_of(const struct model *model, int kind)
{
    switch (kind) {
    case MPIDBG_OBJECT_COMM:
        return ANY_LIST(model->comms, comm_entry);
    case MPIDBG_OBJECT_REQUEST:
        return ANY_LIST(model->requests, request_entry);
    case MPIDBG_OBJECT_ERRHANDLER:
        return ANY_LIST(model->errhandlers, errhandler_entry);
    default: /* A status has no list, so its place among these stays empty. */
        return ANY_LIST(model->objects[is_on_demand(kind) ? kind : MPIDBG_OBJECT_STATUS],
                        object_entry);
    }
}

size_t model_count(const struct model *model, int kind, enum extent *extent)
{
    struct any_list list = list_of(model, kind);
    *extent = list.extent;
    return list.count;
}

struct model_entry model_entry_at(const struct model *model, int kind, size_t position)
{
    struct any_list list = list_of(model, kind);
    return list.entry((char *)list.items + position * list.item_size);
}

void *model_find(const struct model *model, int kind, mqs_taddr_t handle)
{
    ptrdiff_t position = address_map_find(&model->index[kind], handle);
    /* MPICH's handles are ints, which a host may have widened with their sign. */
    if (position < 0 && handle == (mqs_taddr_t)(int32_t)handle)
        position = address_map_find(&model->index[kind], (uint32_t)handle);
    return position < 0 ? NULL : model_entry_at(model, kind, (size_t)position).object;
}

struct model_comm *model_find_comm(const struct model *model, mqs_taddr_t handle)
{
    return model_find(model, MPIDBG_OBJECT_COMM, handle);
}

struct model_request *model_find_request(const struct model *model, mqs_taddr_t handle)
{
    return model_find(model, MPIDBG_OBJECT_REQUEST, handle);
}

struct model_errhandler *model_find_errhandler(const struct model *model, mqs_taddr_t handle)
{
    return model_find(model, MPIDBG_OBJECT_ERRHANDLER, handle);
}

struct model_object *model_find_object(const struct model *model, enum mpidbg_object_kind_t kind,
                                       mqs_taddr_t handle)
{
    return is_on_demand(kind) ? model_find(model, kind, handle) : NULL;
}

static void append(struct model *model, address_list *list, mqs_taddr_t handle)
{
    mqs_taddr_t *item = list_append(&model->arena, list);
    if (item)
        *item = handle;
}

static void list_pending_requests(struct model *model)
{
    for (size_t i = 0; i < model->comms.count; i++)
        model->comms.items[i].requests = (address_list){.extent = model->requests.extent};
    for (size_t i = 0; i < model->requests.count; i++) {
        const struct model_request *request = &model->requests.items[i];
        struct model_comm *comm = request->comm ? model_find_comm(model, request->comm) : NULL;
        if (comm && model_is_pending(request))
            append(model, &comm->requests, request->handle);
    }
}

static void add_user(struct model *model, mqs_taddr_t errhandler, mqs_taddr_t user)
{
    struct model_errhandler *used = errhandler ? model_find_errhandler(model, errhandler) : NULL;
    if (used && used->users.extent != EXTENT_UNKNOWN)
        append(model, &used->users, user);
}

static void list_errhandler_users(struct model *model)
{
    bool sees_all = model->capabilities[MPIDBG_OBJECT_ERRHANDLER] & MPIDBG_ERRH_CAP_HANDLE_LIST;
    for (size_t i = 0; i < model->errhandlers.count; i++) {
        struct model_errhandler *errhandler = &model->errhandlers.items[i];
        bool is_known = sees_all || (errhandler->flags & MPIDBG_ERRH_INFO_COMMUNICATOR);
        errhandler->users =
            (address_list){.extent = is_known ? model->comms.extent : EXTENT_UNKNOWN};
    }
    for (size_t i = 0; i < model->comms.count; i++) {
        const struct model_comm *comm = &model->comms.items[i];
        if (!(comm->flags & (MPIDBG_COMM_INFO_COMM_NULL | MPIDBG_COMM_INFO_INTERNAL)))
            add_user(model, comm->errhandler, comm->handle);
        for (size_t j = 0; j < comm->derived.count; j++)
            add_user(model, comm->derived.items[j].errhandler, comm->derived.items[j].handle);
    }
}

static void index_kind(struct model *model, int kind)
{
    address_map *index = &model->index[kind];
    size_t count = list_of(model, kind).count;
    index->count = 0;
    list_reserve(&model->arena, index, count);
    for (size_t i = 0; i < count; i++)
        address_map_add(&model->arena, index, model_entry_at(model, kind, i).handle, i);
    address_map_seal(index);
}

void model_finish(struct model *model)
{
    for (int kind = 0; kind < MODEL_OBJECT_KINDS; kind++)
        index_kind(model, kind);
    model_mark_circular_datatypes(model);
    list_pending_requests(model);
    list_errhandler_users(model);
}
