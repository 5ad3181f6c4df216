/* A communicator's process topology. */
#include "readers/openmpi/openmpi.h"

/* The `count` ints that a member of `owner` points to. A failure becomes the owner's. */
static int_list ints_at(struct openmpi *mpi, struct view *owner, int offset, int count)
{
    struct view array = view_array(mpi->target, view_pointer(owner, offset), count, 4);
    view_require(owner, !array.error);
    int *items =
        owner->error ? NULL : plugin_arena_allocate(&mpi->model->arena, count, sizeof *items);
    if (!items)
        return (int_list){0};
    for (int i = 0; i < count; i++)
        items[i] = view_int(&array, 4 * (int64_t)i);
    return (int_list){items, count, count, EXTENT_WHOLE};
}

static enum problem read_cartesian(struct openmpi *mpi, mqs_taddr_t address,
                                   struct model_topology *topology)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view cartesian = opal_object(&mpi->opal, address, CLASS_CARTESIAN);
    int count = view_int(&cartesian, layout->cartesian.count);
    topology->dims = ints_at(mpi, &cartesian, layout->cartesian.dims, count);
    topology->periods = ints_at(mpi, &cartesian, layout->cartesian.periods, count);
    return cartesian.error;
}

static enum problem read_graph(struct openmpi *mpi, mqs_taddr_t address,
                               struct model_topology *topology)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view graph = opal_object(&mpi->opal, address, CLASS_GRAPH);
    int_list index =
        ints_at(mpi, &graph, layout->graph.index, view_int(&graph, layout->graph.count));
    int edges = index.count ? index.items[index.count - 1] : 0;
    topology->index = index;
    topology->edges = ints_at(mpi, &graph, layout->graph.edges, edges);
    return graph.error;
}

static enum problem read_dist_graph(struct openmpi *mpi, mqs_taddr_t address,
                                    struct model_topology *topology)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view graph = opal_object(&mpi->opal, address, CLASS_DIST_GRAPH);
    int in = view_int(&graph, layout->dist_graph.in_count);
    int out = view_int(&graph, layout->dist_graph.out_count);
    topology->sources = ints_at(mpi, &graph, layout->dist_graph.in, in);
    topology->destinations = ints_at(mpi, &graph, layout->dist_graph.out, out);
    if (view_bool(&graph, layout->dist_graph.weighted)) {
        topology->source_weights = ints_at(mpi, &graph, layout->dist_graph.in_weights, in);
        topology->destination_weights = ints_at(mpi, &graph, layout->dist_graph.out_weights, out);
    }
    return graph.error;
}

void openmpi_read_topology(struct openmpi *mpi, struct model_comm *comm)
{
    const struct openmpi_layout *layout = mpi->layout;
    int kinds = MPIDBG_COMM_INFO_CARTESIAN | MPIDBG_COMM_INFO_GRAPH | MPIDBG_COMM_INFO_DIST_GRAPH;
    enum problem problem = PROBLEM_NONE;
    if (comm->flags & kinds) {
        mqs_taddr_t address = view_pointer(&openmpi_notes(mpi, comm)->view, layout->comm.topology);
        struct view module = opal_object(&mpi->opal, address, CLASS_TOPOLOGY);
        mqs_taddr_t data = view_pointer(&module, layout->topology.data);
        if (comm->flags & MPIDBG_COMM_INFO_CARTESIAN)
            problem = read_cartesian(mpi, data, &comm->topology);
        else if (comm->flags & MPIDBG_COMM_INFO_GRAPH)
            problem = read_graph(mpi, data, &comm->topology);
        else
            problem = read_dist_graph(mpi, data, &comm->topology);
    }
    comm->topology.known = openmpi_extent(mpi, problem) == EXTENT_WHOLE;
}
