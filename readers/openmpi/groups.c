/* Groups, as world ranks. */
#include "readers/openmpi/objects.h"

enum { GROUP_IS_DENSE = 0x04 };

/* opal_process_name_t. A process's number in its job is its world rank. */
struct process_name {
    uint32_t job;
    uint32_t number;
};

static struct process_name name_of(struct openmpi *mpi, mqs_taddr_t proc, struct view *blamed)
{
    struct view view = view_at(mpi->target, proc, mpi->layout->proc.size);
    struct process_name name = {view_unsigned(&view, mpi->layout->proc.name, 4),
                                view_unsigned(&view, mpi->layout->proc.name + 4, 4)};
    view_require(blamed, !view.error);
    return name;
}

/* Until a peer is first contacted, its place holds its packed name, with the lowest bit set. */
static struct process_name unpack_name(const struct openmpi *mpi, uint64_t packed)
{
    if (mpi->target->pointer_size == 4)
        return (struct process_name){mpi->job, packed >> 1};
    uint32_t family = packed & 0xffff0000, job_in_family = packed >> 1 & 0x7fff;
    return (struct process_name){family | job_in_family | (mpi->job & 0x8000), packed >> 32};
}

static int world_rank_of(struct openmpi *mpi, mqs_taddr_t proc, struct view *blamed)
{
    ptrdiff_t known = address_map_find(&mpi->world_procs, proc);
    if (known >= 0)
        return (int)known;
    struct process_name name = proc & 1 ? unpack_name(mpi, proc) : name_of(mpi, proc, blamed);
    if (name.job != mpi->job)
        return MPIDBG_UNKNOWN;
    view_require(blamed, name.number < (uint32_t)mpi->model->world_size);
    return (int)name.number;
}

/* group->grp_proc_pointers. Builds with sparse groups may have none; then *count is -1. */
static struct view procs_of(struct openmpi *mpi, mqs_taddr_t address, int *count)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view group = opal_object(&mpi->opal, address, CLASS_GROUP);
    mqs_taddr_t procs = view_pointer(&group, layout->group.procs);
    *count = view_int(&group, layout->group.count);
    view_require(&group, *count >= 0 && *count <= MODEL_MAX_RANKS);
    if (group.error || !(view_int(&group, layout->group.flags) & GROUP_IS_DENSE)) {
        *count = -1;
        return group;
    }
    return view_array(mpi->target, procs, *count, mpi->target->pointer_size);
}

/* The world's own array tells the rank of each contacted peer, which saves a fetch for each. */
enum problem openmpi_read_world(struct openmpi *mpi)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view world = opal_object(&mpi->opal, opal_array_item(&mpi->comm_table, 0), CLASS_COMM);
    int size, rank = view_int(&world, layout->comm.rank), word = mpi->target->pointer_size;
    struct view procs = procs_of(mpi, view_pointer(&world, layout->comm.local_group), &size);
    view_require(&procs, rank >= 0 && rank < size);
    struct process_name own = name_of(mpi, view_pointer(&procs, (int64_t)rank * word), &procs);
    view_require(&procs, own.number == (uint32_t)rank);
    if (procs.error)
        return procs.error;
    mpi->job = own.job;
    mpi->model->world_rank = rank;
    mpi->model->world_size = size;
    for (int i = 0; i < size; i++) {
        mqs_taddr_t proc = view_pointer(&procs, (int64_t)i * word);
        if (!(proc & 1))
            address_map_add(&mpi->target->scratch, &mpi->world_procs, proc, i);
    }
    address_map_seal(&mpi->world_procs);
    return PROBLEM_NONE;
}

int_list openmpi_group_members(struct openmpi *mpi, mqs_taddr_t address, enum problem *problem)
{
    *problem = PROBLEM_NONE;
    if (address && address == mpi->latest_group) /* duplicates share their group */
        return mpi->latest_group_ranks;
    int count;
    struct view procs = procs_of(mpi, address, &count);
    bool listed = count >= 0 && !procs.error;
    int *ranks = listed ? plugin_arena_allocate(&mpi->model->arena, count, sizeof *ranks) : NULL;
    for (int i = 0; ranks && i < count && !procs.error; i++) {
        mqs_taddr_t proc = view_pointer(&procs, (int64_t)i * mpi->target->pointer_size);
        ranks[i] = world_rank_of(mpi, proc, &procs);
    }
    *problem = procs.error;
    if (!ranks || procs.error)
        return (int_list){0};
    mpi->latest_group = address;
    return mpi->latest_group_ranks = (int_list){ranks, count, count, EXTENT_WHOLE};
}

int_list openmpi_read_group(struct openmpi *mpi, mqs_taddr_t address)
{
    enum problem problem;
    int_list members = openmpi_group_members(mpi, address, &problem);
    model_note_problem(mpi->model, problem, NULL);
    return members;
}

static void read_group_object(struct openmpi *mpi, struct view *view, struct model_object *group)
{
    enum { EMPTY_GROUP_INDEX = 1 };
    enum problem problem;
    group->members = openmpi_group_members(mpi, view->address, &problem);
    if (group->members.extent != EXTENT_WHOLE)
        mpi->model->capabilities[MPIDBG_OBJECT_GROUP] &= ~MPIDBG_OBJECT_CAP_PROCS;
    if (group->fortran_handle == EMPTY_GROUP_INDEX)
        openmpi_name_predefined(mpi, MPIDBG_OBJECT_GROUP, group, "MPI_GROUP_EMPTY");
}

/* The group of each reference that a communicator or a window has, and the one in which Open MPI 5
 * collects the processes that have failed. */
static address_map list_holders(struct openmpi *mpi)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct plugin_arena *scratch = &mpi->target->scratch;
    address_map held = {0};
    for (size_t i = 0; i < mpi->model->comms.count; i++) {
        struct view *comm = &mpi->notes.items[i].view;
        address_map_add(scratch, &held, view_pointer(comm, layout->comm.local_group), 0);
        address_map_add(scratch, &held, view_pointer(comm, layout->comm.remote_group), 0);
    }
    struct opal_array windows = opal_array(&mpi->opal, "ompi_mpi_windows");
    for (size_t i = 1; i < windows.length; i++) {
        struct view window = opal_object(&mpi->opal, opal_array_item(&windows, i), CLASS_WINDOW);
        address_map_add(scratch, &held, view_pointer(&window, layout->window.group), 0);
    }
    struct view failed =
        view_at(mpi->target, target_symbol(mpi->target, "ompi_group_all_failed_procs"),
                mpi->target->pointer_size);
    address_map_add(scratch, &held, view_pointer(&failed, 0), 0);
    address_map_seal(&held);
    return held;
}

/* MPI_Comm_group hands out the communicator's own group, with one more reference. So the program
 * has no handle to a group whose references are all of communicators and windows. */
void openmpi_read_groups(struct openmpi *mpi)
{
    const struct object_table table = {
        .kind = MPIDBG_OBJECT_GROUP,
        .capabilities = MPIDBG_OBJECT_CAP_PROCS,
        .symbol = "ompi_group_f_to_c_table",
        .null_name = "MPI_GROUP_NULL",
        .class_ = CLASS_GROUP,
        .fortran = mpi->layout->group.fortran,
        .read = read_group_object,
    };
    openmpi_read_table(mpi, &table);
    address_map held = list_holders(mpi);
    object_list *groups = &mpi->model->objects[MPIDBG_OBJECT_GROUP];
    for (size_t i = 0; i < groups->count; i++) {
        struct model_object *group = &groups->items[i];
        if (!(group->flags & MPIDBG_OBJECT_INFO_PREDEFINED) &&
            openmpi_is_held_only_by(mpi, group->handle, &held))
            group->flags |= MPIDBG_OBJECT_INFO_INTERNAL;
    }
}
