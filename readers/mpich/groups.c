/* The members of communicators, as ranks in MPI_COMM_WORLD. Before 5.0 a communicator has a map of
 * its ranks, and from then on it points to groups. */
#include "readers/mpich/mpich.h"

/* MPIDI_rank_map_t and MPIDI_rank_map_mode. Each mode but the last two comes as a pair: for any one
 * job, and for the process's own. */
enum { MAP_MODE = 0, MAP_JOB = 4, MAP_LENGTH = 8, MAP_OFFSET = 12, MAP_STRIDE = 16 };
enum { MAP_BLOCK = 20, MAP_TABLE = 32, MAP_SIZE = 40 };
enum { MODE_DIRECT = 0, MODE_OFFSET = 2, MODE_STRIDE = 4, MODE_BLOCKS = 6, MODE_TABLE = 8 };
enum { MODE_TABLE_OF_JOBS = 10, MODE_NONE = 11 };

/* MPIR_Group of 5.0. A member has its job in the high half of 64 bits, and job 0 is our own. */
enum { GROUP_LENGTH = 8, GROUP_HAS_TABLE = 16, GROUP_TABLE = 24, GROUP_OFFSET = 24 };
enum { GROUP_STRIDE = 32, GROUP_SIZE = 40 };

/* Rank r is `offset + r / block * stride + r % block`, unless there is a table. */
struct members {
    int length;
    bool is_foreign;
    uint64_t offset, stride, block;
    mqs_taddr_t table;
    enum { NO_TABLE, TABLE_OF_RANKS, TABLE_OF_PAIRS, TABLE_OF_WORDS } table_kind;
};

static int64_t member_at(const struct members *members, struct view *table, int64_t rank)
{
    if (members->is_foreign)
        return MPIDBG_UNKNOWN;
    if (members->table_kind == TABLE_OF_RANKS)
        return view_int(table, 4 * rank);
    if (members->table_kind == TABLE_OF_PAIRS)
        return view_int(table, 8 * rank) ? MPIDBG_UNKNOWN : view_int(table, 8 * rank + 4);
    uint64_t member =
        members->table_kind == TABLE_OF_WORDS
            ? view_unsigned(table, 8 * rank, 8)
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
    struct view table =
        view_array(mpi->target, members->table, members->table_kind ? members->length : 0,
                   members->table_kind == TABLE_OF_RANKS ? 4 : 8);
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
    if (view_bool(&group, GROUP_HAS_TABLE)) {
        members.table = view_pointer(&group, GROUP_TABLE);
        members.table_kind = TABLE_OF_WORDS;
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
