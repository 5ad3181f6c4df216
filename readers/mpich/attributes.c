/* The attributes cached on a communicator. MPICH keeps its topology as one of them. */
#include "readers/mpich/process.h"
#include "readers/sort.h"

#include <inttypes.h>
#include <stdio.h>

/* MPIR_Attribute, MPIR_Attr_type and MPII_Keyval */
enum { ATTRIBUTE_KEYVAL = 8, ATTRIBUTE_NEXT = 16, ATTRIBUTE_TYPE = 24, ATTRIBUTE_VALUE = 40 };
enum { ATTRIBUTE_SIZE = 48, SET_AS_POINTER = 0, SET_AS_INT = 3 };
enum { KEYVAL_EXTRA_STATE = 16, KEYVAL_ON_DELETE = 88, KEYVAL_SIZE = 96 };

/* MPIR_Topology */
enum { TOPOLOGY_KIND = 0, TOPOLOGY_SIZE = 64, KIND_GRAPH = 1, KIND_CARTESIAN, KIND_DIST_GRAPH };
enum { TOPOLOGY_NODES = 8, GRAPH_EDGE_COUNT = 12, GRAPH_INDEX = 16, GRAPH_EDGES = 24 };
enum { CARTESIAN_DIMENSIONS = 12, CARTESIAN_SIZES = 16, CARTESIAN_PERIODS = 24 };
enum { IN_DEGREE = 8, SOURCES = 16, SOURCE_WEIGHTS = 24, OUT_DEGREE = 32, DESTINATIONS = 40 };
enum { DESTINATION_WEIGHTS = 48, IS_WEIGHTED = 56 };

static int_list read_ints(struct mpich *mpi, struct view *topology, int pointer, int count_at)
{
    int count = view_int(topology, count_at);
    view_require(topology, count >= 0 && count <= MODEL_MAX_RANKS);
    struct view array =
        view_array(mpi->target, view_pointer(topology, pointer), topology->error ? 0 : count, 4);
    view_require(topology, !array.error);
    int_list list = {.extent = EXTENT_WHOLE};
    for (int64_t i = 0; i < count && !topology->error; i++) {
        int *item = list_append(&mpi->model->arena, &list);
        if (item)
            *item = view_int(&array, 4 * i);
    }
    return list;
}

/* Leaves the communicator as it was, unless a topology of its size lies at the address. */
static enum problem read_topology(struct mpich *mpi, struct model_comm *comm, mqs_taddr_t address)
{
    struct view view = view_at(mpi->target, address, TOPOLOGY_SIZE);
    struct model_topology topology = {.known = true};
    int kind = view_int(&view, TOPOLOGY_KIND), flag = 0;
    view_require(&view, kind == KIND_DIST_GRAPH || view_int(&view, TOPOLOGY_NODES) == comm->size);
    if (kind == KIND_CARTESIAN) {
        flag = MPIDBG_COMM_INFO_CARTESIAN;
        topology.dims = read_ints(mpi, &view, CARTESIAN_SIZES, CARTESIAN_DIMENSIONS);
        topology.periods = read_ints(mpi, &view, CARTESIAN_PERIODS, CARTESIAN_DIMENSIONS);
    } else if (kind == KIND_GRAPH) {
        flag = MPIDBG_COMM_INFO_GRAPH;
        topology.index = read_ints(mpi, &view, GRAPH_INDEX, TOPOLOGY_NODES);
        topology.edges = read_ints(mpi, &view, GRAPH_EDGES, GRAPH_EDGE_COUNT);
        view_require(&view,
                     topology.index.count && topology.index.items[topology.index.count - 1] ==
                                                 (int)topology.edges.count);
    } else if (kind == KIND_DIST_GRAPH) {
        flag = MPIDBG_COMM_INFO_DIST_GRAPH;
        topology.sources = read_ints(mpi, &view, SOURCES, IN_DEGREE);
        topology.destinations = read_ints(mpi, &view, DESTINATIONS, OUT_DEGREE);
        if (view_int(&view, IS_WEIGHTED)) {
            topology.source_weights = read_ints(mpi, &view, SOURCE_WEIGHTS, IN_DEGREE);
            topology.destination_weights = read_ints(mpi, &view, DESTINATION_WEIGHTS, OUT_DEGREE);
        }
    }
    view_require(&view, flag);
    if (!view.error) {
        comm->flags |= flag;
        comm->topology = topology;
    }
    return view.error;
}

/* MPICH and its MPI-IO keep data of their own in attributes, and delete it with their own code. */
static bool is_librarys(const struct mpich *mpi, struct view *keyval)
{
    return mpich_owns_function(mpi, view_pointer(keyval, KEYVAL_ON_DELETE)) &&
           !view_pointer(keyval, KEYVAL_EXTRA_STATE);
}

static enum problem read_attribute(struct mpich *mpi, struct model_comm *comm, struct view *view)
{
    struct view keyval = view_at(mpi->target, view_pointer(view, ATTRIBUTE_KEYVAL), KEYVAL_SIZE);
    int handle = view_int(&keyval, MPICH_OBJECT_HANDLE);
    mqs_taddr_t value = view_pointer(view, ATTRIBUTE_VALUE);
    view_require(&keyval, mpich_kind_of(handle) == MPICH_KEYVAL);
    if (view->error || keyval.error)
        return view->error ? view->error : keyval.error;

    /* Without that symbol, the topology is the library's attribute that reads as one. */
    struct view topology_keyval =
        view_at(mpi->target, target_symbol(mpi->target, "MPIR_Topology_keyval"), 4);
    if (view_int(&topology_keyval, 0) == handle)
        return read_topology(mpi, comm, value);
    if (is_librarys(mpi, &keyval)) {
        if (topology_keyval.error)
            read_topology(mpi, comm, value);
        return PROBLEM_NONE;
    }

    struct model_attribute *attribute = list_append(&mpi->model->arena, &comm->attributes);
    if (!attribute)
        return PROBLEM_NO_MEMORY;
    int type = view_int(view, ATTRIBUTE_TYPE);
    attribute->keyval = handle;
    if (type == SET_AS_POINTER)
        snprintf(attribute->value, sizeof attribute->value, "0x%lx", value);
    else
        snprintf(attribute->value, sizeof attribute->value, "%" PRId64,
                 type == SET_AS_INT ? (int32_t)value : (int64_t)value);
    return PROBLEM_NONE;
}

/* These are not in the world's list: MPI_Comm_get_attr takes them from MPIR_Process. */
static void add_predefined(struct mpich *mpi, struct model_comm *world)
{
    static const struct {
        const char *name;
        int keyval, offset;
        bool is_unset_if_negative;
    } predefined[] = {
        {"MPI_TAG_UB", 0x64400001, PROCESS_TAG_UB, false},
        {"MPI_HOST", 0x64400003, PROCESS_HOST, false},
        {"MPI_IO", 0x64400005, PROCESS_IO, false},
        {"MPI_WTIME_IS_GLOBAL", 0x64400007, PROCESS_WTIME_IS_GLOBAL, false},
        {"MPI_UNIVERSE_SIZE", 0x64400009, PROCESS_UNIVERSE_SIZE, true},
        {"MPI_LASTUSEDCODE", 0x6440000b, PROCESS_LAST_USED_CODE, false},
        {"MPI_APPNUM", 0x6440000d, PROCESS_APPNUM, true},
    };
    struct view process = mpich_process(mpi);
    for (size_t i = 0; i < sizeof predefined / sizeof *predefined; i++) {
        int value = view_int(&process, mpi->layout.process.attributes + predefined[i].offset);
        if (value < 0 && predefined[i].is_unset_if_negative)
            continue;
        struct model_attribute *attribute = list_append(&mpi->model->arena, &world->attributes);
        if (attribute) {
            attribute->name = predefined[i].name;
            attribute->keyval = predefined[i].keyval;
            snprintf(attribute->value, sizeof attribute->value, "%d", value);
        }
    }
}

static int compare_keyvals(const void *first, const void *second)
{
    const struct model_attribute *a = first, *b = second;
    return COMPARE((uint32_t)a->keyval, (uint32_t)b->keyval);
}

void mpich_read_attributes(struct mpich *mpi, struct mpich_comm *comm)
{
    enum { MAX_ATTRIBUTES = 1 << 16 };
    struct model_comm *shown = mpich_owner(mpi, comm);
    enum problem problem = PROBLEM_NONE;
    struct walk walk = {0};
    if (comm->view.address == mpi->world)
        add_predefined(mpi, shown);
    mqs_taddr_t address = view_pointer(&comm->view, mpi->layout.comm.attributes);
    while (address && !problem) {
        struct view attribute = view_at(mpi->target, address, ATTRIBUTE_SIZE);
        view_require(&attribute, walk_step(&walk, address) && walk.steps < MAX_ATTRIBUTES);
        problem = read_attribute(mpi, shown, &attribute);
        address = view_pointer(&attribute, ATTRIBUTE_NEXT);
    }
    shown->attributes.extent = EXTENT_WHOLE;
    mpich_limit(mpi, &shown->attributes.extent, problem);
    shown->topology.known |= !problem;
    sort_items(shown->attributes.items, shown->attributes.count, sizeof *shown->attributes.items,
               compare_keyvals);
}
