/* Communicators: their names, members and identities. */
#include "readers/openmpi/openmpi.h"

#include <stdio.h>

/* c_flags and c_assertions */
enum {
    COMM_IS_INTER = 0x0001,
    COMM_IS_NAMED = 0x0002,
    COMM_IS_INTRINSIC = 0x0004,
    COMM_IS_CARTESIAN = 0x0100,
    COMM_IS_GRAPH = 0x0200,
    COMM_IS_DIST_GRAPH = 0x0400,
    COMM_CAN_RECEIVE = 0x1000,
    COMM_HAS_GLOBAL_INDEX = 0x10000,
    COMM_MAY_OVERTAKE = 0x08
};

enum { NULL_COMM_INDEX = 2 };

struct model_comm *openmpi_comm(const struct openmpi *mpi, mqs_taddr_t handle)
{
    ptrdiff_t position = address_map_find(&mpi->comms, handle);
    return position < 0 ? NULL : &mpi->model->comms.items[position];
}

struct comm_notes *openmpi_notes(const struct openmpi *mpi, const struct model_comm *comm)
{
    return &mpi->notes.items[comm - mpi->model->comms.items];
}

/* Also gives the name that Open MPI makes up, which MPI_Comm_get_name hides. */
void openmpi_comm_name(struct openmpi *mpi, struct view *comm, char name[OPENMPI_NAME_WIDTH])
{
    int offset = mpi->layout->comm.name;
    if (!is_openmpi_5(mpi->layout)) {
        view_text(comm, offset, OPENMPI_NAME_WIDTH, name, OPENMPI_NAME_WIDTH);
        return;
    }
    enum problem problem =
        target_string(mpi->target, view_pointer(comm, offset), name, OPENMPI_NAME_WIDTH);
    model_note_problem(mpi->model, problem, NULL);
}

static uint64_t id_of(const struct openmpi *mpi, const struct model_comm *comm,
                      struct comm_notes *notes, int flags)
{
    if (!is_openmpi_5(mpi->layout) || (flags & COMM_HAS_GLOBAL_INDEX))
        return model_comm_id(mpi->model, comm, notes->index);
    /* Made from a session or a group: the index is local, and the context has 128 bits. */
    uint64_t digest = model_comm_id(mpi->model, comm, 0);
    for (int word = 0; word < 4; word++) {
        int part = view_int(&notes->view, mpi->layout->comm.context + 4 * word);
        digest = (digest << 7 | digest >> 57) + mpidbg_tag_digest(part);
    }
    return digest >> 2 | UINT64_C(1) << 62;
}

static int public_flags(int flags)
{
    return (flags & COMM_IS_INTER ? MPIDBG_COMM_INFO_INTERCOMM : 0) |
           (flags & COMM_IS_INTRINSIC ? MPIDBG_COMM_INFO_PREDEFINED : 0) |
           (flags & COMM_IS_CARTESIAN ? MPIDBG_COMM_INFO_CARTESIAN : 0) |
           (flags & COMM_IS_GRAPH ? MPIDBG_COMM_INFO_GRAPH : 0) |
           (flags & COMM_IS_DIST_GRAPH ? MPIDBG_COMM_INFO_DIST_GRAPH : 0);
}

static struct model_comm *add(struct openmpi *mpi, struct comm_notes notes)
{
    struct comm_notes *kept = list_append(&mpi->target->scratch, &mpi->notes);
    struct model_comm *comm = kept ? model_add_comm(mpi->model, notes.view.address) : NULL;
    if (!comm)
        return NULL;
    *kept = notes;
    comm->fortran_handle = view_int(&kept->view, mpi->layout->comm.fortran);
    comm->errhandler = view_pointer(&kept->view, mpi->layout->comm.errhandler);
    address_map_add(&mpi->target->scratch, &mpi->comms, comm->handle, mpi->model->comms.count - 1);
    return comm;
}

static void add_null_comm(struct openmpi *mpi, struct view view)
{
    struct model_comm *comm = add(mpi, (struct comm_notes){.view = view, .index = NULL_COMM_INDEX});
    if (comm) {
        comm->flags = MPIDBG_COMM_INFO_PREDEFINED | MPIDBG_COMM_INFO_COMM_NULL;
        comm->size = 0;
        snprintf(comm->name, sizeof comm->name, "MPI_COMM_NULL");
    }
}

static enum problem read_comm(struct openmpi *mpi, mqs_taddr_t address, uint32_t index)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view view = opal_object(&mpi->opal, address, CLASS_COMM);
    int flags = view_int(&view, layout->comm.flags);
    int own_index =
        view_int(&view, is_openmpi_5(layout) ? layout->comm.index : layout->comm.context);
    /* While a new communicator's index is being agreed, its parent holds the place. */
    if (view.error || (uint32_t)own_index != index)
        return view.error;
    if (index == NULL_COMM_INDEX)
        add_null_comm(mpi, view);
    if (index == NULL_COMM_INDEX || !(flags & COMM_CAN_RECEIVE))
        return PROBLEM_NONE;

    mqs_taddr_t local_group = view_pointer(&view, layout->comm.local_group);
    struct view group = opal_object(&mpi->opal, local_group, CLASS_GROUP);
    int size = view_int(&group, layout->group.count), rank = view_int(&view, layout->comm.rank);
    view_require(&group, rank >= 0 && rank < size && size <= MODEL_MAX_RANKS);
    if (group.error)
        return group.error;
    bool may_overtake = view_int(&view, layout->comm.assertions) & COMM_MAY_OVERTAKE;
    struct model_comm *comm =
        add(mpi, (struct comm_notes){.view = view, .index = index, .may_overtake = may_overtake});
    if (!comm)
        return PROBLEM_NO_MEMORY;

    comm->flags = public_flags(flags);
    comm->rank = rank;
    comm->size = size;
    if (flags & COMM_IS_NAMED)
        openmpi_comm_name(mpi, &view, comm->name);
    comm->group = openmpi_read_group(mpi, local_group);
    if (flags & COMM_IS_INTER)
        comm->remote_group =
            openmpi_read_group(mpi, view_pointer(&view, layout->comm.remote_group));
    comm->id = id_of(mpi, comm, openmpi_notes(mpi, comm), flags);
    openmpi_count_progress(mpi, local_group, comm->id);
    openmpi_count_progress(mpi, address + 3, view_pointer(&view, layout->comm.pml));
    return PROBLEM_NONE;
}

/* An intercommunicator has a private communicator of its local group. */
static void mark_local_halves(struct openmpi *mpi)
{
    for (size_t i = 0; i < mpi->model->comms.count; i++) {
        if (!(mpi->model->comms.items[i].flags & MPIDBG_COMM_INFO_INTERCOMM))
            continue;
        mqs_taddr_t address = view_pointer(&mpi->notes.items[i].view, mpi->layout->comm.local_comm);
        struct model_comm *half = openmpi_comm(mpi, address);
        if (half && !(half->flags & MPIDBG_COMM_INFO_PREDEFINED))
            half->flags |= MPIDBG_COMM_INFO_INTERNAL;
    }
}

void openmpi_read_comms(struct openmpi *mpi)
{
    mpi->model->comms.extent = EXTENT_WHOLE;
    for (size_t index = 0; index < mpi->comm_table.length; index++) {
        mqs_taddr_t address = opal_array_item(&mpi->comm_table, index);
        if (address)
            openmpi_count_progress(mpi, address + 2, index);
        if (address > 1) /* 1 reserves a place */
            openmpi_limit(mpi, &mpi->model->comms.extent, read_comm(mpi, address, index));
    }
    address_map_seal(&mpi->comms);
    mark_local_halves(mpi);
}

/* MPI_Comm_free only drops the program's reference. It is gone if those left are all known. */
void openmpi_mark_freed_comms(struct openmpi *mpi)
{
    for (size_t i = 0; i < mpi->model->comms.count; i++) {
        struct model_comm *comm = &mpi->model->comms.items[i];
        struct comm_notes *notes = &mpi->notes.items[i];
        if (!(comm->flags & MPIDBG_COMM_INFO_PREDEFINED) &&
            view_int(&notes->view, mpi->layout->object.references) <= notes->holders)
            comm->flags |= MPIDBG_COMM_INFO_FREED_HANDLE;
    }
}
