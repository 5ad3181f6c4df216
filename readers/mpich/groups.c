/* The members of communicators and groups, as ranks in MPI_COMM_WORLD. Before 5.0 a communicator
 * has a map of its ranks, and from then on it points to groups. */
#include "readers/mpich/objects.h"

/* MPIDI_rank_map_t and MPIDI_rank_map_mode. Each mode but the last two comes as a pair: for any one
 * job, and for the process's own. */
enum { MAP_MODE = 0, MAP_JOB = 4, MAP_LENGTH = 8, MAP_OFFSET = 12, MAP_STRIDE = 16 };
enum { MAP_BLOCK = 20, MAP_TABLE = 32, MAP_SIZE = 40 };
enum { MODE_DIRECT = 0, MODE_OFFSET = 2, MODE_STRIDE = 4, MODE_BLOCKS = 6, MODE_TABLE = 8 };
enum { MODE_TABLE_OF_JOBS = 10, MODE_NONE = 11 };

/* MPIR_Group. A member has its job in the high half of 64 bits, and job 0 is our own. Before 5.0
 * there is always a table, which has a link beside each member. */
enum { GROUP_LENGTH = 8, GROUP_HAS_TABLE = 16, GROUP_TABLE = 24, GROUP_OFFSET = 24 };
enum { GROUP_STRIDE = 32, GROUP_SIZE = 40, GROUP_SIZE_FROM_4_2 = 48 };

/* Values of mpi.h. From 5.0 the groups of the world and of oneself follow the empty one. */
enum { GROUP_NULL = 0x08000000, GROUP_EMPTY = 0x48000000, GROUP_WORLD, GROUP_SELF };

/* Rank r is `offset + r / block * stride + r % block`, unless there is a table. */
struct members {
    int length;
    bool is_foreign;
    uint64_t offset, stride, block;
    mqs_taddr_t table;
    enum { NO_TABLE, TABLE_OF_RANKS, TABLE_OF_PAIRS, TABLE_OF_WORDS, TABLE_OF_LINKS } table_kind;
};

static int entry_size(const struct members *members)
{
    return members->table_kind == TABLE_OF_RANKS   ? 4
           : members->table_kind == TABLE_OF_LINKS ? 16
                                                   : 8;
}

static int64_t member_at(const struct members *members, struct view *table, int64_t rank)
{
    if (members->is_foreign)
        return MPIDBG_UNKNOWN;
    if (members->table_kind == TABLE_OF_RANKS)
        return view_int(table, 4 * rank);
    if (members->table_kind == TABLE_OF_PAIRS)
        return view_int(table, 8 * rank) ? MPIDBG_UNKNOWN : view_int(table, 8 * rank + 4);
    uint64_t member =
        members->table_kind != NO_TABLE
            ? view_unsigned(table, entry_size(members) * rank, 8)
            : members->offset + rank / members->block * members->stride + rank % members->block;
    return member >> 32 ? MPIDBG_UNKNOWN : (int64_t)member;
}

static enum problem expand(struct mpich *mpi, const struct members *members, int_list *ranks)
{
    bool is_identity = !members->is_foreign && members->table_kind == NO_TABLE &&
                       members->offset == 0 && members->stride == members->block;
    if (is_identity && (size_t)members->length == mpi->world_group.count) {
        *ranks = mpi->world_group;
        return PROBLEM_NONE;
    }
    struct view table = view_array(mpi->target, members->table,
                                   members->table_kind ? members->length : 0, entry_size(members));
    if (table.error)
        return table.error;
    int *items = plugin_arena_allocate(&mpi->model->arena, members->length, sizeof *items);
    if (!items)
        return PROBLEM_NO_MEMORY;
    for (int i = 0; i < members->length; i++) {
        int64_t rank = member_at(members, &table, i);
        if (rank != MPIDBG_UNKNOWN && (rank < 0 || rank >= mpi->model->world_size))
            return PROBLEM_DAMAGED;
        items[i] = (int)rank;
    }
    *ranks = (int_list){items, members->length, members->length, EXTENT_WHOLE};
    if (is_identity && members->length == mpi->model->world_size)
        mpi->world_group = *ranks;
    return PROBLEM_NONE;
}

/* The map lies in a structure that has no name, so even debug information cannot place it. The
 * world's is direct, and is followed by an unused one for a local group. */
static bool find_map(struct mpich *mpi)
{
    struct view world = view_at(mpi->target, mpi->world, mpi->layout.comm.size);
    for (int at = mpi->layout.comm.errhandler;
         !mpi->map && at + 2 * MAP_SIZE <= mpi->layout.comm.size && !world.error; at += 8)
        if (view_int(&world, at + MAP_MODE) == MODE_DIRECT + 1 &&
            view_int(&world, at + MAP_JOB) == 0 &&
            view_int(&world, at + MAP_LENGTH) == mpi->model->world_size &&
            view_int(&world, at + MAP_SIZE + MAP_MODE) == MODE_NONE)
            mpi->map = at;
    return mpi->map;
}

static enum problem read_map(struct mpich *mpi, struct view comm, int at, int length,
                             int_list *ranks)
{
    int mode = view_int(&comm, at + MAP_MODE), form = mode & ~1;
    struct members members = {.length = length, .stride = 1, .block = 1};
    view_require(&comm,
                 mode >= 0 && mode < MODE_NONE && view_int(&comm, at + MAP_LENGTH) == length);
    members.is_foreign = mode != MODE_TABLE_OF_JOBS && view_int(&comm, at + MAP_JOB) != 0;
    if (form == MODE_OFFSET || form == MODE_STRIDE || form == MODE_BLOCKS)
        members.offset = view_int(&comm, at + MAP_OFFSET);
    if (form == MODE_STRIDE || form == MODE_BLOCKS)
        members.stride = view_int(&comm, at + MAP_STRIDE);
    if (form == MODE_BLOCKS)
        members.block = view_int(&comm, at + MAP_BLOCK);
    if (form >= MODE_TABLE) {
        members.table = view_pointer(&comm, at + MAP_TABLE);
        members.table_kind = form == MODE_TABLE ? TABLE_OF_RANKS : TABLE_OF_PAIRS;
    }
    view_require(&comm, members.block > 0);
    return comm.error ? comm.error : expand(mpi, &members, ranks);
}

static enum problem read_group(struct mpich *mpi, mqs_taddr_t address, int length, int_list *ranks)
{
    struct view group = view_at(mpi->target, address, GROUP_SIZE);
    struct members members = {.length = length, .block = 1};
    /* A topology that leaves out the last ranks keeps the whole group of its parent. */
    view_require(&group, view_int(&group, GROUP_LENGTH) >= length);
    if (mpi->layout.series < 50 || view_bool(&group, GROUP_HAS_TABLE)) {
        members.table = view_pointer(&group, GROUP_TABLE);
        members.table_kind = mpi->layout.series < 50 ? TABLE_OF_LINKS : TABLE_OF_WORDS;
    } else {
        members.offset = view_unsigned(&group, GROUP_OFFSET, 8);
        members.stride = view_unsigned(&group, GROUP_STRIDE, 8);
    }
    return group.error ? group.error : expand(mpi, &members, ranks);
}

static enum problem read_members(struct mpich *mpi, struct mpich_comm *comm, int size,
                                 int remote_size)
{
    const struct mpich_layout *layout = &mpi->layout;
    struct view *view = &comm->view;
    int handle = view_int(view, MPICH_OBJECT_HANDLE);
    /* MPI_Finalize frees the groups of these two before it waits for the other ranks. */
    if (handle == MPICH_COMM_WORLD || handle == MPICH_COMM_SELF) {
        struct members members = {.length = size, .stride = 1, .block = 1};
        members.offset = handle == MPICH_COMM_SELF ? mpi->model->world_rank : 0;
        return expand(mpi, &members, &comm->group);
    }
    enum problem problem;
    if (layout->series >= 50) {
        problem = read_group(mpi, view_pointer(view, layout->comm.local_group), size, &comm->group);
        if (!problem && comm->is_inter)
            problem = read_group(mpi, view_pointer(view, layout->comm.remote_group), remote_size,
                                 &comm->remote_group);
        return problem;
    }
    if (!find_map(mpi))
        return PROBLEM_DAMAGED;
    problem = read_map(mpi, *view, mpi->map + (comm->is_inter ? MAP_SIZE : 0), size, &comm->group);
    if (!problem && comm->is_inter)
        problem = read_map(mpi, *view, mpi->map, remote_size, &comm->remote_group);
    return problem;
}

enum problem mpich_read_groups(struct mpich *mpi, struct mpich_comm *comm)
{
    int size = view_int(&comm->view, mpi->layout.comm.local_size);
    int remote_size = comm->is_inter ? view_int(&comm->view, mpi->layout.comm.remote_size) : size;
    if (comm->rank < 0 || comm->rank >= size || size > MODEL_MAX_RANKS || remote_size < 1 ||
        remote_size > MODEL_MAX_RANKS)
        return PROBLEM_DAMAGED;
    enum problem problem = read_members(mpi, comm, size, remote_size);
    if (!problem && comm->group.items[comm->rank] != mpi->model->world_rank)
        return PROBLEM_DAMAGED;
    return problem;
}

/* ---- Groups as objects ---- */

/* Before 5.0 a communicator has its groups just before its kind, once something has asked for
 * them. */
static void note_groups_of_comms(struct mpich *mpi, address_map *held)
{
    const struct mpich_layout *layout = &mpi->layout;
    int local = layout->series >= 50 ? layout->comm.local_group : layout->comm.kind - 16;
    int remote = layout->series >= 50 ? layout->comm.remote_group : layout->comm.kind - 8;
    for (size_t i = 0; i < mpi->comms.count; i++) {
        struct mpich_comm *comm = &mpi->comms.items[i];
        address_map_add(&mpi->target->scratch, held, view_pointer(&comm->view, local), i);
        if (comm->is_inter)
            address_map_add(&mpi->target->scratch, held, view_pointer(&comm->view, remote), i);
    }
}

/* MPI_Comm_group gives the program the communicator's own group. So a group is internal while all
 * its references are known to be MPICH's, whether or not the program once had it. */
static enum problem read_group_object(struct mpich *mpi, struct view *view)
{
    uint32_t handle = view_unsigned(view, MPICH_OBJECT_HANDLE, 4);
    int length = view_int(view, GROUP_LENGTH);
    view_require(view, length >= 0 && length <= MODEL_MAX_RANKS);
    if (view->error)
        return view->error;
    struct model_object *group = mpich_add_object(mpi, MPIDBG_OBJECT_GROUP, handle);
    if (!group)
        return PROBLEM_NO_MEMORY;
    size_t held = address_map_count(&mpi->held_groups, view->address) + mpich_is_builtin(handle);
    if (view_unsigned(view, MPICH_OBJECT_REFERENCES, 4) <= held)
        group->flags |= MPIDBG_OBJECT_INFO_INTERNAL;
    if (length == 0)
        group->members.extent = EXTENT_WHOLE;
    else
        read_group(mpi, view->address, length, &group->members);
    return PROBLEM_NONE;
}

void mpich_read_group_objects(struct mpich *mpi)
{
    int size = mpi->layout.series >= 42 ? GROUP_SIZE_FROM_4_2 : GROUP_SIZE;
    mpi->model->capabilities[MPIDBG_OBJECT_GROUP] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_PROCS;
    mpich_add_predefined(mpi, MPIDBG_OBJECT_GROUP, GROUP_NULL, "MPI_GROUP_NULL",
                         MPIDBG_OBJECT_INFO_NULL);
    struct model_object *empty =
        mpich_add_predefined(mpi, MPIDBG_OBJECT_GROUP, GROUP_EMPTY, "MPI_GROUP_EMPTY", 0);
    if (empty)
        empty->members.extent = EXTENT_WHOLE;

    note_groups_of_comms(mpi, &mpi->held_groups);
    mpich_note_groups_of_windows(mpi, &mpi->held_groups);
    mpich_note_groups_of_sessions(mpi, &mpi->held_groups);
    address_map_seal(&mpi->held_groups);
    for (uint32_t handle = GROUP_WORLD; mpi->layout.series >= 50 && handle <= GROUP_SELF;
         handle++) {
        struct view builtin =
            view_at(mpi->target, mpich_find_static(mpi, "MPIR_Group_builtin", handle, size), size);
        mpich_limit_objects(mpi, MPIDBG_OBJECT_GROUP, read_group_object(mpi, &builtin));
    }
    mpich_read_pool(mpi, MPIDBG_OBJECT_GROUP,
                    mpich_find_pool(mpi, "MPIR_Group_mem", MPICH_GROUP, size), read_group_object);
}
