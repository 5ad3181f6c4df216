/* Finding a model's objects by handle, and the links between them that follow. */
#include "readers/model.h"

static ptrdiff_t position_of(const struct model *model, enum mpidbg_object_kind_t kind,
                             mqs_taddr_t handle)
{
    ptrdiff_t position = address_map_find(&model->index[kind], handle);
    /* MPICH's handles are ints, which a host may have widened with their sign. */
    if (position < 0 && handle == (mqs_taddr_t)(int32_t)handle)
        position = address_map_find(&model->index[kind], (uint32_t)handle);
    return position;
}

struct model_comm *model_find_comm(const struct model *model, mqs_taddr_t handle)
{
    ptrdiff_t position = position_of(model, MPIDBG_OBJECT_COMM, handle);
    return position < 0 ? NULL : &model->comms.items[position];
}

struct model_request *model_find_request(const struct model *model, mqs_taddr_t handle)
{
    ptrdiff_t position = position_of(model, MPIDBG_OBJECT_REQUEST, handle);
    return position < 0 ? NULL : &model->requests.items[position];
}

struct model_errhandler *model_find_errhandler(const struct model *model, mqs_taddr_t handle)
{
    ptrdiff_t position = position_of(model, MPIDBG_OBJECT_ERRHANDLER, handle);
    return position < 0 ? NULL : &model->errhandlers.items[position];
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

#define INDEX(model, kind, list)                                                                   \
    do {                                                                                           \
        (model)->index[kind].count = 0;                                                            \
        list_reserve(&(model)->arena, &(model)->index[kind], (list).count);                        \
        for (size_t i = 0; i < (list).count; i++)                                                  \
            address_map_add(&(model)->arena, &(model)->index[kind], (list).items[i].handle, i);    \
        address_map_seal(&(model)->index[kind]);                                                   \
    } while (0)

void model_finish(struct model *model)
{
    INDEX(model, MPIDBG_OBJECT_COMM, model->comms);
    INDEX(model, MPIDBG_OBJECT_REQUEST, model->requests);
    INDEX(model, MPIDBG_OBJECT_ERRHANDLER, model->errhandlers);
    list_pending_requests(model);
    list_errhandler_users(model);
}
