/* Communicators: their names, their identities, and which of them are the program's. */
#include "readers/mpich/mpich.h"

#include <stdio.h>

enum { NAME_WIDTH = 128, KIND_INTER = 1 };

struct mpich_comm *mpich_comm_at(const struct mpich *mpi, mqs_taddr_t address)
{
    ptrdiff_t position = address_map_find(&mpi->comm_at, address);
    return position < 0 ? NULL : &mpi->comms.items[position];
}

struct mpich_comm *mpich_comm_of_context(const struct mpich *mpi, int context)
{
    ptrdiff_t position =
        context < 0 ? -1
                    : address_map_find(&mpi->comm_context, context & ~MPICH_CONTEXT_COLLECTIVE);
    return position < 0 ? NULL : &mpi->comms.items[position];
}

struct model_comm *mpich_owner(const struct mpich *mpi, const struct mpich_comm *comm)
{
    return comm && comm->owner >= 0 ? &mpi->model->comms.items[comm->owner] : NULL;
}

int mpich_world_rank(const struct mpich_comm *comm, int rank)
{
    if (rank < 0)
        return rank;
    const int_list *peers = !comm ? NULL : comm->is_inter ? &comm->remote_group : &comm->group;
    return peers && (size_t)rank < peers->count ? peers->items[rank] : MPIDBG_UNKNOWN;
}

static unsigned lowest_member(const int_list *group)
{
    unsigned lowest = MODEL_MAX_RANKS; /* A member of another job is negative, so it is larger. */
    for (size_t i = 0; i < group->count; i++)
        if ((unsigned)group->items[i] < lowest)
            lowest = group->items[i];
    return lowest;
}

/* Each side of an intercommunicator chooses the context id on which it receives. Both know both,
 * and take that of the side with the lowest world rank. */
static uint64_t id_of(const struct mpich *mpi, const struct mpich_comm *comm,
                      const struct model_comm *shown)
{
    bool is_ours =
        !comm->is_inter || lowest_member(&comm->group) < lowest_member(&comm->remote_group);
    int context = is_ours ? comm->receive_context : comm->send_context;
    return model_comm_id(mpi->model, shown, (uint32_t)context >> MPICH_CONTEXT_SHIFT);
}

static enum problem show(struct mpich *mpi, struct mpich_comm *comm)
{
    const struct mpich_layout *layout = &mpi->layout;
    uint32_t handle = view_unsigned(&comm->view, MPICH_OBJECT_HANDLE, 4);
    struct model_comm *shown = model_add_comm(mpi->model, handle);
    if (!shown)
        return PROBLEM_NO_MEMORY;
    comm->owner = (ptrdiff_t)mpi->model->comms.count - 1;
    shown->fortran_handle = (int)handle;
    if (handle == MPICH_COMM_WORLD || handle == MPICH_COMM_SELF)
        shown->flags |= MPIDBG_COMM_INFO_PREDEFINED;
    if (comm->is_inter)
        shown->flags |= MPIDBG_COMM_INFO_INTERCOMM;
    view_text(&comm->view, layout->comm.name, NAME_WIDTH, shown->name, sizeof shown->name);
    shown->rank = comm->rank;
    shown->size = (int)comm->group.count;
    shown->group = comm->group;
    shown->remote_group = comm->remote_group;
    shown->remote_group.extent = EXTENT_WHOLE;
    shown->id = id_of(mpi, comm, shown);
    model_add_pair(mpi->model, &shown->vendor, "context_id", "%d", comm->receive_context);
    return PROBLEM_NONE;
}

/* Collectives that work through flags in shared memory send no message, but they count their calls
 * in the communicator, as nonblocking ones count their tags. Waiting changes nothing there. */
static void digest_counters(struct mpich *mpi, struct view *comm)
{
    for (int at = mpi->layout.comm.errhandler; at + 8 <= mpi->layout.comm.size; at += 8)
        mpich_digest(mpi, view_unsigned(comm, at, 8));
}

static enum problem read_comm(struct mpich *mpi, struct view view)
{
    const struct mpich_layout *layout = &mpi->layout;
    int width = layout->series >= 50 ? 4 : 2;
    struct mpich_comm comm = {
        .send_context = (int)view_unsigned(&view, layout->comm.context, width),
        .receive_context = (int)view_unsigned(&view, layout->comm.receive_context, width),
        .rank = view_int(&view, layout->comm.rank),
        .is_inter = view_int(&view, layout->comm.kind) == KIND_INTER,
        .owner = -1,
    };
    comm.is_inner = comm.receive_context & MPICH_CONTEXT_INNER;
    if (comm.receive_context == MPICH_CONTEXT_TO_COME)
        return PROBLEM_NONE;
    view_require(&view, view_unsigned(&view, layout->comm.kind, 4) <= KIND_INTER &&
                            comm.send_context >= 0 && comm.receive_context >= 0);
    comm.view = view;
    enum problem problem = view.error ? view.error : mpich_read_groups(mpi, &comm);
    if (!problem && !comm.is_inner)
        problem = show(mpi, &comm);
    struct mpich_comm *kept = problem ? NULL : list_append(&mpi->target->scratch, &mpi->comms);
    if (!kept)
        return problem ? problem : PROBLEM_NO_MEMORY;
    *kept = comm;
    mpi->has_intercomms |= comm.is_inter;
    size_t position = mpi->comms.count - 1;
    address_map_add(&mpi->target->scratch, &mpi->comm_at, view.address, position);
    address_map_add(&mpi->target->scratch, &mpi->comm_context, comm.receive_context, position);
    digest_counters(mpi, &view);
    return PROBLEM_NONE;
}

static void add_null_comm(struct mpich *mpi)
{
    struct model_comm *comm = model_add_comm(mpi->model, MPICH_COMM_NULL);
    if (comm) {
        comm->fortran_handle = MPICH_COMM_NULL;
        comm->flags = MPIDBG_COMM_INFO_PREDEFINED | MPIDBG_COMM_INFO_COMM_NULL;
        comm->size = 0;
        snprintf(comm->name, sizeof comm->name, "MPI_COMM_NULL");
    }
}

void mpich_read_comms(struct mpich *mpi)
{
    enum extent *extent = &mpi->model->comms.extent;
    size_t size = mpi->layout.comm.size;
    *extent = EXTENT_WHOLE;
    for (int i = 0; i < 2; i++) {
        struct view builtin = view_at(mpi->target, mpi->world + i * size, mpi->world ? size : 0);
        if (mpi->world && (view_int(&builtin, 0) == MPICH_COMM_WORLD + i || builtin.error))
            mpich_limit(mpi, extent, read_comm(mpi, builtin));
    }
    add_null_comm(mpi);
    view_list objects = {0};
    mpich_limit(mpi, extent, mpich_live_objects(mpi, mpi->comm_pool, &objects));
    for (size_t i = 0; i < objects.count; i++)
        mpich_limit(mpi, extent, read_comm(mpi, objects.items[i]));
    address_map_seal(&mpi->comm_at);
    address_map_seal(&mpi->comm_context);

    for (size_t i = 0; i < mpi->comms.count; i++) {
        struct mpich_comm *comm = &mpi->comms.items[i];
        const struct mpich_comm *owner =
            mpich_comm_of_context(mpi, comm->receive_context & ~MPICH_CONTEXT_INNER);
        if (comm->is_inner && owner)
            comm->owner = owner->owner;
    }
}

/* A window makes a communicator for itself, and that is the first one to which it points. */
void mpich_mark_windows_comms(struct mpich *mpi)
{
    view_list windows = {0};
    mqs_taddr_t pool = mpich_find_pool(mpi, "MPIR_Win_mem", MPICH_WINDOW, 0);
    model_note_problem(mpi->model, mpich_live_objects(mpi, pool, &windows), NULL);
    for (size_t i = 0; i < windows.count; i++) {
        enum { SEARCHED_SIZE = 128 };
        struct model_comm *comm = NULL;
        for (int at = 8; at < SEARCHED_SIZE && !comm; at += 8)
            comm = mpich_owner(mpi, mpich_comm_at(mpi, view_pointer(&windows.items[i], at)));
        if (comm && !(comm->flags & MPIDBG_COMM_INFO_PREDEFINED))
            comm->flags |= MPIDBG_COMM_INFO_INTERNAL;
    }
}

/* MPI_Comm_free only drops the program's reference. It is gone if those left are all known. */
void mpich_mark_freed_comms(struct mpich *mpi)
{
    for (size_t i = 0; i < mpi->comms.count; i++) {
        struct mpich_comm *comm = &mpi->comms.items[i];
        struct model_comm *shown = comm->is_inner ? NULL : mpich_owner(mpi, comm);
        if (shown && !(shown->flags & MPIDBG_COMM_INFO_PREDEFINED) &&
            view_int(&comm->view, MPICH_OBJECT_REFERENCES) <= comm->holders)
            shown->flags |= MPIDBG_COMM_INFO_FREED_HANDLE;
    }
}
