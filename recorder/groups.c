/* Groups, and a communicator's members and topology, as the MPI reports them. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#include <stdlib.h>
#include <string.h>

static int32_t *allocate_ints(size_t count)
{
    return calloc(count + 1, sizeof(int32_t));
}

int group_member(const struct mpiq_group *group, int index)
{
    return group->ranks ? group->ranks[index] : group->first + index * group->stride;
}

bool group_translate(struct mpiq_group *group, MPI_Group members, MPI_Group world)
{
    int size = 0;
    MPI(Group_size)(members, &size);
    int32_t *own = allocate_ints(size), *ranks = allocate_ints(size);
    for (int i = 0; own && i < size; i++)
        own[i] = i;
    bool known =
        own && ranks && MPI(Group_translate_ranks)(members, size, own, world, ranks) == MPI_SUCCESS;
    free(own);
    if (!known) {
        free(ranks);
        return false;
    }
    bool strided = true;
    *group = (struct mpiq_group){
        .size = size, .first = ranks[0], .stride = size > 1 ? ranks[1] - ranks[0] : 1};
    for (int i = 0; i < size; i++) {
        strided = strided && ranks[i] >= 0 && ranks[i] == group->first + (int64_t)i * group->stride;
        if (ranks[i] < 0)
            ranks[i] = MPIDBG_UNKNOWN;
    }
    if (strided)
        free(ranks);
    else
        group->ranks = ranks;
    return true;
}

bool group_copy(struct mpiq_group *group, const struct mpiq_group *from)
{
    int32_t *ranks = from->ranks ? allocate_ints(from->size) : NULL;
    if (from->ranks && !ranks)
        return false;
    *group = *from;
    group->ranks = ranks ? memcpy(ranks, from->ranks, from->size * sizeof *ranks) : NULL;
    return true;
}

uint64_t group_hash(const struct mpiq_group *group)
{
    uint64_t hash = 0;
    for (int i = 0; i < group->size; i++)
        hash = hash_mix(hash, group_member(group, i));
    return hash;
}

bool group_reaches_outside(const struct mpiq_group *group)
{
    for (int i = 0; group->ranks && i < group->size; i++)
        if (group->ranks[i] < 0)
            return true;
    return false;
}

/* ---- The program's groups ---- */

void groups_add_predefined(void)
{
    object_publish(object_create_predefined(MPIDBG_OBJECT_GROUP, HANDLE(MPI_GROUP_EMPTY),
                                            "MPI_GROUP_EMPTY", 0));
}

/* An MPI may give out one group many times. `like` has its members, or is NULL. */
static void add_group(const struct frame *frame, word handle, const struct mpiq_group *like)
{
    if (object_hold(MPIDBG_OBJECT_GROUP, handle))
        return;
    struct object *object = object_create(frame, MPIDBG_OBJECT_GROUP, handle);
    if (!object)
        return;
    struct mpiq_group *members = &object->group.members;
    if (!(like ? group_copy(members, like) : group_from_argument(members, handle)))
        members->size = MPIDBG_UNKNOWN;
    object_publish(object);
}

int record_group_create(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    if (result == MPI_SUCCESS)
        add_group(frame, handle_at(LAST_ARGUMENT(function, arguments)), NULL);
    return result;
}

/* The kind says whether it is the remote group. The record has the members already, and asking for
 * them takes Open MPI a time that grows with the square of their number. */
int record_comm_group(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    if (result != MPI_SUCCESS)
        return result;
    records_open();
    const struct mpiq_comm *comm = (struct mpiq_comm *)comm_find(arguments[0]);
    records_close();
    const struct mpiq_group *like = NULL;
    if (comm)
        like = function->kind ? &comm->remote_group : &comm->group;
    add_group(frame, handle_at(arguments[1]), like);
    return result;
}

/* ---- Topologies ---- */

/* Room for `count` numbers in `ints`, or NULL. */
static int32_t *make_room(struct mpiq_ints *ints, int count)
{
    int32_t *items = allocate_ints(count);
    *ints = (struct mpiq_ints){.items = items, .count = count};
    return items;
}

static bool describe_cartesian(MPI_Comm comm, struct mpiq_topology *topology)
{
    int count = 0;
    MPI(Cartdim_get)(comm, &count);
    int32_t *dims = make_room(&topology->dims, count);
    int32_t *periods = make_room(&topology->periods, count), *place = allocate_ints(count);
    bool known =
        dims && periods && place && MPI(Cart_get)(comm, count, dims, periods, place) == MPI_SUCCESS;
    free(place);
    return known;
}

static bool describe_graph(MPI_Comm comm, struct mpiq_topology *topology)
{
    int nodes = 0, count = 0;
    MPI(Graphdims_get)(comm, &nodes, &count);
    int32_t *index = make_room(&topology->index, nodes);
    int32_t *edges = make_room(&topology->edges, count);
    return index && edges && MPI(Graph_get)(comm, nodes, count, index, edges) == MPI_SUCCESS;
}

static bool describe_distributed_graph(MPI_Comm comm, struct mpiq_topology *topology)
{
    int in = 0, out = 0, weighted = 0;
    MPI(Dist_graph_neighbors_count)(comm, &in, &out, &weighted);
    int32_t *sources = make_room(&topology->sources, in);
    int32_t *destinations = make_room(&topology->destinations, out);
    int32_t *in_weights = make_room(&topology->source_weights, in);
    int32_t *out_weights = make_room(&topology->destination_weights, out);
    if (!weighted)
        topology->source_weights.count = topology->destination_weights.count = 0;
    return sources && destinations && in_weights && out_weights &&
           MPI(Dist_graph_neighbors)(comm, in, sources, in_weights, out, destinations,
                                     out_weights) == MPI_SUCCESS;
}

void topology_describe(struct comm *comm)
{
    MPI_Comm handle = AS(MPI_Comm, comm->record.handle);
    struct mpiq_topology *topology = &comm->record.topology;
    int kind = MPI_UNDEFINED, flag = 0;
    bool known = comm->record.remote_group.size || MPI(Topo_test)(handle, &kind) == MPI_SUCCESS;
    if (kind == MPI_CART) {
        flag = MPIDBG_COMM_INFO_CARTESIAN;
        known = describe_cartesian(handle, topology);
    } else if (kind == MPI_GRAPH) {
        flag = MPIDBG_COMM_INFO_GRAPH;
        known = describe_graph(handle, topology);
    } else if (kind == MPI_DIST_GRAPH) {
        flag = MPIDBG_COMM_INFO_DIST_GRAPH;
        known = describe_distributed_graph(handle, topology);
    }
    records_open();
    comm->record.flags |= flag;
    mpiq_order();
    if (known)
        comm->record.unknown &= ~MPIQ_UNKNOWN_TOPOLOGY;
    records_close();
}

void topology_free(struct mpiq_topology *topology)
{
    const struct mpiq_ints all[] = {topology->dims,         topology->periods,
                                    topology->index,        topology->edges,
                                    topology->sources,      topology->source_weights,
                                    topology->destinations, topology->destination_weights};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        free((void *)all[i].items);
}
