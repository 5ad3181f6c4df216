/* The collective calls that make communicators. In each, the members agree on a group and an id. */
#include "sample_runtime/collectives.h"

#include <stdlib.h>

struct vote {
    uint64_t id;
    int32_t world_rank;
    int32_t rank;
    int32_t color;
    int32_t key;
};

static int compare_votes(const void *first, const void *second)
{
    const struct vote *a = first, *b = second;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : a->rank - b->rank;
}

static struct vote *gather_votes(struct call *call, const struct comm *comm, struct vote own)
{
    struct vote *votes = allocate(comm_peers(comm)->size * sizeof *votes);
    exchange(call, one_block(&own, sizeof own), EVERYONE, equal_blocks(votes, sizeof own),
             EVERYONE);
    return votes;
}

struct comm *comm_split(struct call *call, struct comm *parent, int color, int key, MPI_Comm *made)
{
    collective_begin(call, parent, MPIQ_OTHER_COLLECTIVE, MPIDBG_UNKNOWN, sizeof(struct vote));
    int size = parent->record.group.size;
    struct vote own = {comm_propose_id(), mpiq_registry.world_rank, parent->record.rank, color,
                       key};
    struct vote *votes = gather_votes(call, parent, own);
    qsort(votes, size, sizeof *votes, compare_votes);

    int32_t *ranks = allocate(size * sizeof *ranks);
    struct mpiq_group group = {.ranks = ranks};
    uint64_t id = 0;
    for (int i = 0; i < size; i++) {
        if (votes[i].color == color) {
            ranks[group.size++] = votes[i].world_rank;
            id = votes[i].id;
        }
    }
    struct comm *comm =
        color == MPI_UNDEFINED ? NULL : comm_create(parent, id, group, (struct mpiq_group){0});
    *made = comm ? comm->handle : MPI_COMM_NULL;
    free(ranks);
    free(votes);
    collective_end(call, MPIQ_OTHER_COLLECTIVE);
    return comm;
}

int MPI_Comm_split(MPI_Comm handle, int color, int key, MPI_Comm *made)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find_intra(call, handle);
    if (require(call, color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG))
        comm_split(call, comm, color, key, made);
    return leave(call);
}

int MPI_Comm_split_type(MPI_Comm handle, int type, int key, MPI_Info info, MPI_Comm *made)
{
    (void)info;
    struct call *call = ENTER();
    struct comm *comm = comm_find_intra(call, handle);
    if (require(call, type == MPI_COMM_TYPE_SHARED || type == MPI_UNDEFINED, MPI_ERR_ARG))
        comm_split(call, comm, type, key, made); /* all ranks share one host */
    return leave(call);
}

int MPI_Comm_create(MPI_Comm handle, MPI_Group group_handle, MPI_Comm *made)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find_intra(call, handle);
    const struct mpiq_group *group = group_find(call, group_handle);
    if (group) {
        int rank = group_rank_of(group, mpiq_registry.world_rank);
        comm_split(call, comm, rank == MPI_UNDEFINED ? rank : group->ranks[0], rank, made);
    }
    return leave(call);
}

/* Gives the vote of the leader with the lower key, in both groups of an intercommunicator. Messages
 * only ever cross between the groups, so each learns its own leader's vote from the other. */
static struct vote elect(struct call *call, struct comm *comm, int key)
{
    collective_begin(call, comm, MPIQ_OTHER_COLLECTIVE, MPIDBG_UNKNOWN, sizeof(struct vote));
    int world_rank = mpiq_registry.world_rank;
    struct vote own = {comm_propose_id(), world_rank, world_rank, 0, key};
    struct vote *remote = gather_votes(call, comm, own);
    struct vote *local = gather_votes(call, comm, remote[0]);
    struct vote winner = compare_votes(local, remote) < 0 ? local[0] : remote[0];
    free(local);
    free(remote);
    collective_end(call, MPIQ_OTHER_COLLECTIVE);
    return winner;
}

int MPI_Comm_dup(MPI_Comm handle, MPI_Comm *made)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm) {
        const struct mpiq_comm *old = &comm->record;
        struct comm *copy = old->remote_group.size ? comm_create(comm, elect(call, comm, 0).id,
                                                                 old->group, old->remote_group)
                                                   : comm_split(call, comm, 0, 0, made);
        *made = copy->handle;
        topology_copy(copy, comm);
        attributes_copy(call, copy, comm);
    }
    return leave(call);
}

int MPI_Intercomm_merge(MPI_Comm handle, int high, MPI_Comm *made)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find_inter(call, handle);
    if (comm) {
        const struct mpiq_group *local = &comm->record.group, *remote = &comm->record.remote_group;
        struct vote winner = elect(call, comm, high != 0);
        const struct mpiq_group *low = winner.world_rank == local->ranks[0] ? local : remote;
        const struct mpiq_group *rest = low == local ? remote : local;
        int size = low->size + rest->size;
        int32_t *ranks = allocate(size * sizeof *ranks);
        for (int i = 0; i < size; i++)
            ranks[i] = i < low->size ? low->ranks[i] : rest->ranks[i - low->size];
        struct mpiq_group group = {.ranks = ranks, .size = size};
        *made = comm_create(comm, winner.id, group, (struct mpiq_group){0})->handle;
        free(ranks);
    }
    return leave(call);
}

/* One group of an intercommunicator, as its leader describes it to the other. */
struct side {
    uint64_t id;
    int32_t size;
    int32_t ranks[];
};

static struct comm *connect_groups(struct call *call, struct comm *comm, int leader,
                                   struct comm *bridge, int remote_leader, int tag)
{
    const struct mpiq_group *group = &comm->record.group;
    size_t bytes = sizeof(struct side) + mpiq_registry.world_size * sizeof(int32_t);
    struct side *local = allocate(bytes), *remote = allocate(bytes);
    collective_begin(call, comm, MPIQ_OTHER_COLLECTIVE, MPIDBG_UNKNOWN, 0);
    if (bridge) {
        local->id = comm_propose_id();
        local->size = group->size;
        for (int i = 0; i < group->size; i++)
            local->ranks[i] = group->ranks[i];
        exchange_with_leader(call, bridge, remote_leader, tag, local, remote, bytes);
        remote->id = remote->id < local->id ? remote->id : local->id;
    }
    broadcast(call, remote, bytes, leader);
    struct comm *made =
        comm_create(comm, remote->id, *group,
                    (struct mpiq_group){.ranks = remote->ranks, .size = remote->size});
    collective_end(call, MPIQ_OTHER_COLLECTIVE);
    free(local);
    free(remote);
    return made;
}

int MPI_Intercomm_create(MPI_Comm handle, int leader, MPI_Comm bridge_handle, int remote_leader,
                         int tag, MPI_Comm *made)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find_intra(call, handle), *bridge = NULL;
    if (comm && leader == comm->record.rank) {
        bridge = comm_find(call, bridge_handle);
        require(call, bridge && is_peer(bridge, remote_leader), MPI_ERR_RANK);
        require(call, is_tag(tag), MPI_ERR_TAG);
    }
    if (comm && require(call, is_peer(comm, leader), MPI_ERR_RANK))
        *made = connect_groups(call, comm, leader, bridge, remote_leader, tag)->handle;
    return leave(call);
}
