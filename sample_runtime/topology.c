/* Cartesian, graph and distributed-graph topologies. Ranks are never reordered. */
#include "sample_runtime/collectives.h"

#include <stdlib.h>

enum {
    CARTESIAN = MPIDBG_COMM_INFO_CARTESIAN,
    GRAPH = MPIDBG_COMM_INFO_GRAPH,
    DIST_GRAPH = MPIDBG_COMM_INFO_DIST_GRAPH,
    TOPOLOGY_ARRAYS = 8
};

static struct mpiq_ints ints(const int *items, int count)
{
    return (struct mpiq_ints){.items = items, .count = count};
}

static struct mpiq_ints *array_of(struct mpiq_topology *t, int index)
{
    struct mpiq_ints *arrays[TOPOLOGY_ARRAYS] = {
        &t->dims,    &t->periods,        &t->index,        &t->edges,
        &t->sources, &t->source_weights, &t->destinations, &t->destination_weights};
    return arrays[index];
}

/* Copies the arrays that are not NULL. `comm` is NULL for a process that the topology leaves out.
 */
static void set_topology(struct comm *comm, int kind, struct mpiq_topology topology)
{
    if (!comm)
        return;
    for (int i = 0; i < TOPOLOGY_ARRAYS; i++) {
        struct mpiq_ints *array = array_of(&topology, i);
        if (array->items)
            array->items = duplicate(array->items, array->count * sizeof *array->items);
    }
    comm->record.topology = topology;
    mpiq_order();
    comm->record.flags |= kind;
}

void topology_copy(struct comm *to, const struct comm *from)
{
    set_topology(to, from->record.flags & (CARTESIAN | GRAPH | DIST_GRAPH), from->record.topology);
}

void topology_free(struct comm *comm)
{
    for (int i = 0; i < TOPOLOGY_ARRAYS; i++)
        free((void *)array_of(&comm->record.topology, i)->items);
}

static struct comm *find(struct call *call, MPI_Comm handle, int kind)
{
    struct comm *comm = comm_find(call, handle);
    return comm && require(call, comm->record.flags & kind, MPI_ERR_TOPOLOGY) ? comm : NULL;
}

static void copy_out(int *to, int room, struct mpiq_ints from)
{
    for (int i = 0; to != MPI_UNWEIGHTED && i < room && i < from.count; i++)
        to[i] = from.items[i];
}

/* The communicator of the first `nodes` ranks. */
static struct comm *split_off(struct call *call, MPI_Comm handle, int64_t nodes, MPI_Comm *made)
{
    struct comm *comm = comm_find_intra(call, handle);
    if (!comm || !require(call, nodes >= 0 && nodes <= comm->record.group.size, MPI_ERR_ARG))
        return NULL;
    return comm_split(call, comm, comm->record.rank < nodes ? 0 : MPI_UNDEFINED, 0, made);
}

int MPI_Topo_test(MPI_Comm handle, int *kind)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    int flags = comm ? comm->record.flags : 0;
    *kind = flags & CARTESIAN    ? MPI_CART
            : flags & GRAPH      ? MPI_GRAPH
            : flags & DIST_GRAPH ? MPI_DIST_GRAPH
                                 : MPI_UNDEFINED;
    return leave(call);
}

/* ---- Cartesian ---- */

/* Whether `nodes` is a product of `factors` numbers that are at most `limit`. */
static bool can_factor(int nodes, int factors, int limit)
{
    for (int factor = 2; factors > 0 && factor <= limit && factor <= nodes; factor++)
        if (nodes % factor == 0 && can_factor(nodes / factor, factors - 1, factor))
            return true;
    return nodes == 1;
}

int MPI_Dims_create(int nodes, int ndims, int *dims)
{
    struct call *call = ENTER();
    int open = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] == 0)
            open++;
        else if (require(call, dims[i] > 0 && nodes % dims[i] == 0, MPI_ERR_DIMS))
            nodes /= dims[i];
    }
    require(call, nodes == 1 || (nodes > 0 && open > 0), MPI_ERR_DIMS);
    /* Each open dimension is as short as it can be while no later one is longer. */
    for (int i = 0; i < ndims && !call->error; i++) {
        if (dims[i] != 0)
            continue;
        open--;
        for (dims[i] = 1; nodes % dims[i] || !can_factor(nodes / dims[i], open, dims[i]);)
            dims[i]++;
        nodes /= dims[i];
    }
    return leave(call);
}

int MPI_Cart_create(MPI_Comm handle, int ndims, const int *dims, const int *periods, int reorder,
                    MPI_Comm *made)
{
    (void)reorder;
    struct call *call = ENTER();
    int64_t nodes = 1;
    require(call, ndims >= 0, MPI_ERR_DIMS);
    for (int i = 0; i < ndims && require(call, dims[i] > 0 && nodes < INT32_MAX, MPI_ERR_DIMS); i++)
        nodes *= dims[i];
    set_topology(
        split_off(call, handle, nodes, made), CARTESIAN,
        (struct mpiq_topology){.dims = ints(dims, ndims), .periods = ints(periods, ndims)});
    return leave(call);
}

/* How far apart the ranks of neighbours along one dimension are. */
static int stride(const struct comm *comm, int dimension)
{
    const struct mpiq_ints *dims = &comm->record.topology.dims;
    int result = 1;
    for (int i = dimension + 1; i < dims->count; i++)
        result *= dims->items[i];
    return result;
}

static int coordinate(const struct comm *comm, int rank, int dimension)
{
    return rank / stride(comm, dimension) % comm->record.topology.dims.items[dimension];
}

static void copy_coordinates(const struct comm *comm, int rank, int room, int *coords)
{
    for (int i = 0; i < room && i < comm->record.topology.dims.count; i++)
        coords[i] = coordinate(comm, rank, i);
}

/* The rank that differs from `rank` only in having this coordinate, or MPI_PROC_NULL. */
static int move(const struct comm *comm, int rank, int dimension, int to)
{
    int length = comm->record.topology.dims.items[dimension];
    if (comm->record.topology.periods.items[dimension])
        to = (to % length + length) % length;
    if (to < 0 || to >= length)
        return MPI_PROC_NULL;
    return rank + (to - coordinate(comm, rank, dimension)) * stride(comm, dimension);
}

int MPI_Cart_sub(MPI_Comm handle, const int *remain, MPI_Comm *made)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, CARTESIAN);
    if (comm) {
        const struct mpiq_topology *whole = &comm->record.topology;
        int *dims = allocate(whole->dims.count * sizeof *dims);
        int *periods = allocate(whole->dims.count * sizeof *periods);
        int kept = 0, corner = comm->record.rank;
        for (int i = 0; i < whole->dims.count; i++) {
            if (remain[i]) {
                corner = move(comm, corner, i, 0);
                dims[kept] = whole->dims.items[i];
                periods[kept++] = whole->periods.items[i];
            }
        }
        struct mpiq_topology part = {.dims = ints(dims, kept), .periods = ints(periods, kept)};
        set_topology(comm_split(call, comm, corner, 0, made), CARTESIAN, part);
        free(dims);
        free(periods);
    }
    return leave(call);
}

int MPI_Cartdim_get(MPI_Comm handle, int *ndims)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, CARTESIAN);
    if (comm)
        *ndims = comm->record.topology.dims.count;
    return leave(call);
}

int MPI_Cart_get(MPI_Comm handle, int room, int *dims, int *periods, int *coords)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, CARTESIAN);
    if (comm) {
        copy_out(dims, room, comm->record.topology.dims);
        copy_out(periods, room, comm->record.topology.periods);
        copy_coordinates(comm, comm->record.rank, room, coords);
    }
    return leave(call);
}

int MPI_Cart_coords(MPI_Comm handle, int rank, int room, int *coords)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, CARTESIAN);
    if (comm && require(call, is_peer(comm, rank), MPI_ERR_RANK))
        copy_coordinates(comm, rank, room, coords);
    return leave(call);
}

int MPI_Cart_rank(MPI_Comm handle, const int *coords, int *rank)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, CARTESIAN);
    *rank = 0;
    for (int i = 0; comm && i < comm->record.topology.dims.count && !call->error; i++) {
        *rank = move(comm, *rank, i, coords[i]);
        require(call, *rank != MPI_PROC_NULL, MPI_ERR_ARG);
    }
    return leave(call);
}

int MPI_Cart_shift(MPI_Comm handle, int direction, int distance, int *source, int *dest)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, CARTESIAN);
    if (comm && require(call, direction >= 0 && direction < comm->record.topology.dims.count,
                        MPI_ERR_DIMS)) {
        int rank = comm->record.rank, here = coordinate(comm, rank, direction);
        *source = move(comm, rank, direction, here - distance);
        *dest = move(comm, rank, direction, here + distance);
    }
    return leave(call);
}

/* ---- Graph ---- */

int MPI_Graph_create(MPI_Comm handle, int nodes, const int *index, const int *edges, int reorder,
                     MPI_Comm *made)
{
    (void)reorder;
    struct call *call = ENTER();
    struct comm *comm = split_off(call, handle, nodes, made);
    if (comm)
        set_topology(comm, GRAPH,
                     (struct mpiq_topology){.index = ints(index, nodes),
                                            .edges = ints(edges, index[nodes - 1])});
    return leave(call);
}

int MPI_Graphdims_get(MPI_Comm handle, int *nodes, int *edges)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, GRAPH);
    if (comm) {
        *nodes = comm->record.topology.index.count;
        *edges = comm->record.topology.edges.count;
    }
    return leave(call);
}

int MPI_Graph_get(MPI_Comm handle, int index_room, int edge_room, int *index, int *edges)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, GRAPH);
    if (comm) {
        copy_out(index, index_room, comm->record.topology.index);
        copy_out(edges, edge_room, comm->record.topology.edges);
    }
    return leave(call);
}

static struct mpiq_ints neighbors_of(struct call *call, MPI_Comm handle, int rank)
{
    struct comm *comm = find(call, handle, GRAPH);
    if (!comm || !require(call, is_peer(comm, rank), MPI_ERR_RANK))
        return ints(NULL, 0);
    const struct mpiq_topology *graph = &comm->record.topology;
    int first = rank ? graph->index.items[rank - 1] : 0;
    return ints(graph->edges.items + first, graph->index.items[rank] - first);
}

int MPI_Graph_neighbors_count(MPI_Comm handle, int rank, int *count)
{
    struct call *call = ENTER();
    *count = neighbors_of(call, handle, rank).count;
    return leave(call);
}

int MPI_Graph_neighbors(MPI_Comm handle, int rank, int room, int *neighbors)
{
    struct call *call = ENTER();
    copy_out(neighbors, room, neighbors_of(call, handle, rank));
    return leave(call);
}

/* ---- Distributed graph ---- */

/* A weighted graph has arrays of weights, even where they are empty. */
static struct mpiq_ints weights_of(const int *weights, int count)
{
    return weights == MPI_UNWEIGHTED ? ints(NULL, 0)
                                     : ints(count ? weights : MPI_WEIGHTS_EMPTY, count);
}

int MPI_Dist_graph_create_adjacent(MPI_Comm handle, int indegree, const int *sources,
                                   const int *source_weights, int outdegree, const int *dests,
                                   const int *dest_weights, MPI_Info info, int reorder,
                                   MPI_Comm *made)
{
    (void)info, (void)reorder;
    struct call *call = ENTER();
    struct comm *comm = comm_find_intra(call, handle);
    struct mpiq_topology graph = {.sources = ints(sources, indegree),
                                  .source_weights = weights_of(source_weights, indegree),
                                  .destinations = ints(dests, outdegree),
                                  .destination_weights = weights_of(dest_weights, outdegree)};
    if (require(call, indegree >= 0 && outdegree >= 0, MPI_ERR_ARG))
        set_topology(comm_split(call, comm, 0, 0, made), DIST_GRAPH, graph);
    return leave(call);
}

struct edge {
    int source, dest, weight;
};

/* Every process's edges. The caller frees them. */
static struct edge *gather_edges(struct call *call, const struct edge *own, int *count)
{
    int size = call->record.comm->group.size, own_count = *count;
    int *counts = allocate(size * sizeof *counts), *offsets = allocate(size * sizeof *offsets);
    exchange(call, one_block(&own_count, sizeof(int)), EVERYONE, equal_blocks(counts, sizeof(int)),
             EVERYONE);
    *count = 0;
    for (int rank = 0; rank < size; *count += counts[rank++])
        offsets[rank] = *count;
    struct edge *all = allocate(*count * sizeof *all);
    for (int rank = 0; rank < size; rank++) {
        counts[rank] *= sizeof *all;
        offsets[rank] *= sizeof *all;
    }
    exchange(call, one_block(own, own_count * sizeof *own), EVERYONE,
             (struct blocks){.first.base = all, .counts = counts, .offsets = offsets}, EVERYONE);
    free(counts);
    free(offsets);
    return all;
}

static void set_own_edges(struct comm *comm, const struct edge *edges, int count, bool weighted)
{
    int *sources = allocate(4 * count * sizeof *sources), *source_weights = sources + count;
    int *dests = source_weights + count, *dest_weights = dests + count;
    int in = 0, out = 0;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        if (edge->dest == comm->record.rank) {
            sources[in] = edge->source;
            source_weights[in++] = edge->weight;
        }
        if (edge->source == comm->record.rank) {
            dests[out] = edge->dest;
            dest_weights[out++] = edge->weight;
        }
    }
    struct mpiq_topology graph = {.sources = ints(sources, in), .destinations = ints(dests, out)};
    if (weighted) {
        graph.source_weights = ints(source_weights, in);
        graph.destination_weights = ints(dest_weights, out);
    }
    set_topology(comm, DIST_GRAPH, graph);
    free(sources);
}

int MPI_Dist_graph_create(MPI_Comm handle, int count, const int *sources, const int *degrees,
                          const int *dests, const int *weights, MPI_Info info, int reorder,
                          MPI_Comm *made)
{
    (void)info, (void)reorder;
    struct call *call = ENTER();
    struct comm *comm = comm_find_intra(call, handle);
    int total = 0;
    for (int i = 0; i < count && require(call, degrees[i] >= 0, MPI_ERR_ARG); i++)
        total += degrees[i];
    if (call->error)
        return leave(call);

    bool weighted = weights != MPI_UNWEIGHTED;
    struct edge *own = allocate(total * sizeof *own);
    for (int i = 0, edge = 0; i < count; i++)
        for (int end = edge + degrees[i]; edge < end; edge++)
            own[edge] = (struct edge){sources[i], dests[edge], weighted ? weights[edge] : 0};
    struct comm *graph = comm_split(call, comm, 0, 0, made);
    struct edge *all = gather_edges(call, own, &total);
    set_own_edges(graph, all, total, weighted);
    free(all);
    free(own);
    return leave(call);
}

int MPI_Dist_graph_neighbors_count(MPI_Comm handle, int *indegree, int *outdegree, int *weighted)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, DIST_GRAPH);
    if (comm) {
        *indegree = comm->record.topology.sources.count;
        *outdegree = comm->record.topology.destinations.count;
        *weighted = comm->record.topology.source_weights.items != NULL;
    }
    return leave(call);
}

int MPI_Dist_graph_neighbors(MPI_Comm handle, int source_room, int *sources, int *source_weights,
                             int dest_room, int *dests, int *dest_weights)
{
    struct call *call = ENTER();
    struct comm *comm = find(call, handle, DIST_GRAPH);
    if (comm) {
        const struct mpiq_topology *graph = &comm->record.topology;
        copy_out(sources, source_room, graph->sources);
        copy_out(source_weights, source_room, graph->source_weights);
        copy_out(dests, dest_room, graph->destinations);
        copy_out(dest_weights, dest_room, graph->destination_weights);
    }
    return leave(call);
}
