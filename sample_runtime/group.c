/* Groups, which are lists of world ranks. */
#include "sample_runtime/catalog.h"
#include "sample_runtime/comm.h"

#include <stdlib.h>

struct mpiq_sample_group {
    struct mpiq_group_object record;
    int32_t ranks[];
};

void groups_init(void)
{
    static struct mpiq_group_object empty;
    catalog_add_predefined(MPIDBG_OBJECT_GROUP, &empty.object, MPI_GROUP_EMPTY, "MPI_GROUP_EMPTY");
}

int group_rank_of(const struct mpiq_group *group, int world_rank)
{
    for (int rank = 0; rank < group->size; rank++)
        if (group->ranks[rank] == world_rank)
            return rank;
    return MPI_UNDEFINED;
}

const struct mpiq_group *group_find(struct call *call, MPI_Group handle)
{
    const struct mpiq_group_object *group = catalog_find(MPIDBG_OBJECT_GROUP, handle);
    return require(call, group, MPI_ERR_GROUP) ? &group->members : NULL;
}

/* The members of `from` at the given ranks or, if `excluding`, all the others. */
static MPI_Group select_members(const struct call *call, const struct mpiq_group *from, int count,
                                const int *ranks, bool excluding)
{
    int size = excluding ? from->size - count : count;
    if (size == 0)
        return MPI_GROUP_EMPTY;
    MPI_Group group = allocate(sizeof *group + from->size * sizeof *group->ranks);
    struct mpiq_group listed = {.ranks = ranks, .size = count};
    group->record.members.ranks = group->ranks;
    for (int i = 0; i < (excluding ? from->size : count); i++)
        if (!excluding || group_rank_of(&listed, i) == MPI_UNDEFINED)
            group->ranks[group->record.members.size++] = from->ranks[excluding ? i : ranks[i]];
    return catalog_add(call, MPIDBG_OBJECT_GROUP, &group->record.object);
}

static const struct mpiq_group *find_with_ranks(struct call *call, MPI_Group handle, int count,
                                                const int *ranks)
{
    const struct mpiq_group *group = group_find(call, handle);
    for (int i = 0; group && i < count; i++)
        require(call, ranks[i] >= 0 && ranks[i] < group->size, MPI_ERR_RANK);
    return require(call, count >= 0, MPI_ERR_ARG) ? group : NULL;
}

int MPI_Comm_group(MPI_Comm handle, MPI_Group *group)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm)
        *group = select_members(call, &comm->record.group, 0, NULL, true);
    return leave(call);
}

int MPI_Comm_remote_group(MPI_Comm handle, MPI_Group *group)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find_inter(call, handle);
    if (comm)
        *group = select_members(call, &comm->record.remote_group, 0, NULL, true);
    return leave(call);
}

int MPI_Group_incl(MPI_Group handle, int count, const int *ranks, MPI_Group *made)
{
    struct call *call = ENTER();
    const struct mpiq_group *group = find_with_ranks(call, handle, count, ranks);
    if (group && require(call, count <= group->size, MPI_ERR_RANK))
        *made = select_members(call, group, count, ranks, false);
    return leave(call);
}

int MPI_Group_excl(MPI_Group handle, int count, const int *ranks, MPI_Group *made)
{
    struct call *call = ENTER();
    const struct mpiq_group *group = find_with_ranks(call, handle, count, ranks);
    if (group && require(call, count <= group->size, MPI_ERR_RANK))
        *made = select_members(call, group, count, ranks, true);
    return leave(call);
}

int MPI_Group_size(MPI_Group handle, int *size)
{
    struct call *call = ENTER();
    const struct mpiq_group *group = group_find(call, handle);
    if (group)
        *size = group->size;
    return leave(call);
}

int MPI_Group_rank(MPI_Group handle, int *rank)
{
    struct call *call = ENTER();
    const struct mpiq_group *group = group_find(call, handle);
    if (group)
        *rank = group_rank_of(group, mpiq_registry.world_rank);
    return leave(call);
}

int MPI_Group_translate_ranks(MPI_Group from_handle, int count, const int *ranks,
                              MPI_Group to_handle, int *translated)
{
    struct call *call = ENTER();
    const struct mpiq_group *from = group_find(call, from_handle),
                            *to = group_find(call, to_handle);
    for (int i = 0; from && to && i < count; i++) {
        if (ranks[i] == MPI_PROC_NULL)
            translated[i] = MPI_PROC_NULL;
        else if (require(call, ranks[i] >= 0 && ranks[i] < from->size, MPI_ERR_RANK))
            translated[i] = group_rank_of(to, from->ranks[ranks[i]]);
    }
    return leave(call);
}

int MPI_Group_free(MPI_Group *handle)
{
    struct call *call = ENTER();
    if (group_find(call, *handle) && *handle != MPI_GROUP_EMPTY) {
        mpiq_unlink(&(*handle)->record.object.link);
        free(*handle);
    }
    *handle = MPI_GROUP_NULL;
    return leave(call);
}
