/* A communicator, through the handles interface. */
#include "snapshot/query/private.h"

#include <stdlib.h>

/* An open communicator and its record so far. */
struct open_comm {
    struct plugin_query *query;
    const struct handle_exports *mpidbg;
    struct mpidbg_comm_handle_t *handle;
    enum mpidbg_comm_info_bitmap_t flags;
    struct comm_record *record;
};

static const char *members_text(struct plugin_query *query, int count,
                                const struct mpidbg_process_t *members)
{
    int *ranks = xcalloc(count, sizeof *ranks);
    for (int i = 0; i < count; i++)
        ranks[i] = members[i].mpi_comm_world_rank;
    const char *group = group_text(query, ranks, count);
    free(ranks);
    return group;
}

static void add_groups(const struct open_comm *comm)
{
    int local_count, remote_count;
    struct mpidbg_process_t *local = NULL, *remote = NULL;
    bool known = comm->mpidbg->comm_query_procs(comm->handle, &local_count, &local, &remote_count,
                                                &remote) == MPIDBG_SUCCESS;
    comm->record->group = known ? members_text(comm->query, local_count, local) : UNKNOWN_TEXT;
    if (comm->flags & MPIDBG_COMM_INFO_INTERCOMM)
        comm->record->remote_group =
            known ? members_text(comm->query, remote_count, remote) : UNKNOWN_TEXT;
    int outside = 0;
    for (int i = 0; known && i < local_count + remote_count; i++)
        outside += (i < local_count ? local[i] : remote[i - local_count]).mpi_comm_world_rank < 0;
    if (outside)
        comm->record->outside_members = known_number(outside);
    plugin_free(local);
    plugin_free(remote);
}

const char *errhandler_label(struct plugin_query *query, mqs_taddr_t value)
{
    struct mpidbg_errhandler_handle_t *handle;
    char name[MPIDBG_MAX_OBJECT_NAME] = "";
    enum mpidbg_errhandler_info_bitmap_t flags = 0;
    int fortran;
    mqs_taddr_t cxx;
    if (query->mpidbg->process_open_errhandler(query->handle, value, &handle) == MPIDBG_SUCCESS) {
        query->mpidbg->errhandler_query_basic(handle, name, &flags, &fortran, &cxx);
        query->mpidbg->errhandler_handle_free(handle);
    }
    if (flags & MPIDBG_ERRH_INFO_PREDEFINED && *name)
        return shared_text(query, name);
    return shared_text(query, address_text(value).text);
}

/* ---- Topologies ---- */

/* Frees the plugin's array, which is NULL if it has no numbers. */
static number_list take_numbers(struct plugin_query *query, int code, int count, int *numbers)
{
    number_list list;
    list_for_answer(query, &list, code, numbers ? count : 0);
    for (size_t i = 0; numbers && i < list.count; i++)
        list.items[i] = known_number(numbers[i]);
    plugin_free(numbers);
    return list;
}

/* A part of a topology is of no use, so any code but success becomes a failure. */
static int whole_or_nothing(int code)
{
    return code == MPIDBG_SUCCESS ? code : MPIDBG_ERR_UNAVAILABLE;
}

static void add_distributed_graph(const struct open_comm *comm, struct topology_record *graph)
{
    struct plugin_query *query = comm->query;
    int in = 0, out = 0;
    int *sources = NULL, *source_weights = NULL, *destinations = NULL, *destination_weights = NULL;
    int code = whole_or_nothing(comm->mpidbg->comm_query_dist_graph(
        comm->handle, &in, &sources, &source_weights, &out, &destinations, &destination_weights));
    graph->kind = TOPOLOGY_DISTRIBUTED_GRAPH;
    graph->sources = take_numbers(query, code, in, sources);
    graph->destinations = take_numbers(query, code, out, destinations);
    if (code != MPIDBG_SUCCESS) {
        plugin_free(source_weights);
        plugin_free(destination_weights);
    } else if (source_weights || destination_weights) {
        graph->source_weights = take_numbers(query, code, in, source_weights);
        graph->destination_weights = take_numbers(query, code, out, destination_weights);
    }
}

static void add_topology(const struct open_comm *comm)
{
    struct plugin_query *query = comm->query;
    struct topology_record *topology = &comm->record->topology;
    topology->presence = VALUE_KNOWN;
    if (comm->flags & MPIDBG_COMM_INFO_DIST_GRAPH) {
        add_distributed_graph(comm, topology);
        return;
    }
    int length = 0, *first = NULL, *second = NULL;
    int code =
        whole_or_nothing(comm->mpidbg->comm_query_topo(comm->handle, &length, &first, &second));
    if (comm->flags & MPIDBG_COMM_INFO_CARTESIAN) {
        topology->kind = TOPOLOGY_CARTESIAN;
        topology->dims = take_numbers(query, code, length, first);
        list_for_answer(query, &topology->periods, code, length);
        for (size_t i = 0; i < topology->periods.count; i++)
            topology->periods.items[i] = truth_of(second[i]);
        plugin_free(second);
    } else if (comm->flags & MPIDBG_COMM_INFO_GRAPH) {
        int edges = code == MPIDBG_SUCCESS && length > 0 ? first[length - 1] : 0;
        topology->kind = TOPOLOGY_GRAPH;
        topology->index = take_numbers(query, code, length, first);
        topology->edges = take_numbers(query, code, edges, second);
    } else if (code == MPIDBG_SUCCESS) {
        topology->kind = TOPOLOGY_NONE;
    } else {
        topology->presence = VALUE_UNKNOWN;
    }
}

/* ---- Queues ---- */

/* Picks from a plugin's queue either the program's operations or the MPI's internal ones. */
static operation_list pick_operations(struct plugin_query *query, mqs_op_class queue, int code,
                                      int count, const struct mpidbg_operation_t *operations,
                                      bool internal)
{
    int picked = 0;
    for (int i = 0; i < count; i++)
        picked += (bool)(operations[i].flags & MPIDBG_OP_INFO_INTERNAL) == internal;
    operation_list list;
    list_for_answer(query, &list, code, picked);
    for (size_t from = 0, to = 0; to < list.count; from++)
        if ((bool)(operations[from].flags & MPIDBG_OP_INFO_INTERNAL) == internal)
            fill_operation(query, &operations[from], queue, &list.items[to++]);
    return list;
}

static void add_queues(const struct open_comm *comm)
{
    struct internal_operations_record *internal = &comm->record->internal_operations;
    if (comm->query->parts & PART_EVIDENCE)
        internal->presence = VALUE_KNOWN;
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        int count = 0;
        struct mpidbg_operation_t *operations = NULL;
        int code = comm->mpidbg->comm_query_operations(comm->handle, queue, &count, &operations);
        comm->record->queues[queue] =
            pick_operations(comm->query, queue, code, count, operations, false);
        if (is_present(*internal))
            internal->queues[queue] =
                pick_operations(comm->query, queue, code, count, operations, true);
        plugin_free(operations);
    }
    sort_queues(comm->record->queues);
    sort_queues(internal->queues);
}

/* ---- Details ---- */

static void add_attributes(const struct open_comm *comm)
{
    int count = 0;
    struct mpidbg_attribute_pair_t *pairs = NULL;
    int code = comm->mpidbg->comm_query_attrs(comm->handle, &count, &pairs);
    list_for_answer(comm->query, &comm->record->attributes, code, count);
    for (size_t i = 0; i < comm->record->attributes.count; i++)
        comm->record->attributes.items[i] = (struct attribute_record){
            .presence = VALUE_KNOWN,
            .keyval = plugin_number(pairs[i].keyval),
            .name = pairs[i].keyval_name ? shared_text(comm->query, pairs[i].keyval_name) : NULL,
            .value = shared_text(comm->query, pairs[i].value)};
    plugin_free(pairs);
}

static struct lock_record lock_of(const struct mpidbg_derived_t *given)
{
    if (given->kind != MPIDBG_OBJECT_WINDOW || given->lock == MPIDBG_LOCK_NONE)
        return (struct lock_record){0};
    if (given->lock == MPIDBG_UNKNOWN)
        return (struct lock_record){.presence = VALUE_UNKNOWN};
    return (struct lock_record){.presence = VALUE_KNOWN,
                                .mode = given->lock == MPIDBG_LOCK_SHARED ? LOCK_MODE_SHARED
                                                                          : LOCK_MODE_EXCLUSIVE,
                                .target = plugin_number(given->lock_target)};
}

void fill_derived(struct plugin_query *query, const struct mpidbg_derived_t *given,
                  struct derived_record *derived)
{
    *derived = (struct derived_record){
        .presence = VALUE_KNOWN,
        .id = given->id == MPIDBG_UNKNOWN ? UNKNOWN_TEXT : id_text(query, given->id),
        .handle = known_address(given->handle),
        .name = record_text_bounded(query->record, given->name, sizeof given->name),
        .collectives = plugin_number(given->collectives),
        .errhandler = given->errhandler ? errhandler_label(query, given->errhandler) : NULL,
        .lock = lock_of(given)};
}

static void add_windows_and_files(const struct open_comm *comm)
{
    int count = 0, windows = 0;
    struct mpidbg_derived_t *objects = NULL;
    int code = comm->mpidbg->comm_query_derived_details(comm->handle, &count, &objects);
    count = (int)answer_size(code, count);
    for (int i = 0; i < count; i++)
        windows += objects[i].kind == MPIDBG_OBJECT_WINDOW;
    list_for_answer(comm->query, &comm->record->windows, code, windows);
    list_for_answer(comm->query, &comm->record->files, code, count - windows);
    struct derived_record *window = comm->record->windows.items, *file = comm->record->files.items;
    for (int i = 0; i < count; i++) {
        struct derived_record *derived =
            objects[i].kind == MPIDBG_OBJECT_WINDOW ? window++ : file++;
        fill_derived(comm->query, &objects[i], derived);
        *hash_insert(&comm->query->ids, NULL, objects[i].handle) = derived->id;
    }
    plugin_free(objects);
}

static void add_collectives(const struct open_comm *comm)
{
    struct collectives_record *collectives = &comm->record->collectives;
    int64_t started;
    int in_progress, root;
    char name[MPIDBG_MAX_SHORT_NAME];
    if (comm->mpidbg->comm_query_collective(comm->handle, &started, &in_progress, name, &root) !=
        MPIDBG_SUCCESS) {
        collectives->presence = VALUE_UNKNOWN;
        return;
    }
    *collectives = (struct collectives_record){
        .presence = VALUE_KNOWN,
        .started = plugin_number(started),
        .in_progress = in_progress == MPIDBG_UNKNOWN ? WORD_UNKNOWN : truth_of(in_progress),
        .name = shared_name(comm->query, name, sizeof name),
        .root = plugin_number(root)};

    int count = 0;
    struct mpidbg_call_t *calls = NULL;
    int code = comm->mpidbg->comm_query_recent_collectives(comm->handle, &count, &calls);
    list_for_answer(comm->query, &collectives->recent, code, count);
    for (size_t i = 0; i < collectives->recent.count; i++)
        fill_origin(comm->query, &calls[i], true, &collectives->recent.items[i]);
    plugin_free(calls);
}

static void add_details(const struct open_comm *comm)
{
    add_attributes(comm);
    int count = 0;
    mqs_taddr_t *requests = NULL;
    int code = comm->mpidbg->comm_query_requests(comm->handle, &count, &requests);
    comm->record->requests = take_handles(comm->query, code, count, requests);
    add_windows_and_files(comm);
    add_collectives(comm);
    add_journals(comm->query, comm->handle, comm->record);
    struct mpidbg_vendor_pair_t *pairs = NULL;
    comm->mpidbg->comm_query_vendor(comm->handle, &count, &pairs);
    comm->record->vendor = take_vendor(comm->query, count, pairs);
}

/* ---- Evidence ---- */

static struct peer_traffic_record peer_traffic(const struct plugin_query *query,
                                               const struct mpidbg_traffic_t *given)
{
    struct peer_traffic_record peer = {.presence = VALUE_KNOWN,
                                       .peer = plugin_number(given->peer),
                                       .world_peer = plugin_number(given->world_peer),
                                       .sent = plugin_number(given->sent)};
    if (query->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING) {
        peer.arrived = plugin_number(given->arrived);
    } else {
        peer.received = plugin_number(given->received);
        peer.sent_digest = known_address(given->sent_digest);
        peer.received_digest = known_address(given->received_digest);
    }
    return peer;
}

/* A peer that is left out counts as all zeros, so a part of the list is no use. */
static void add_traffic(const struct open_comm *comm)
{
    struct traffic_record *traffic = &comm->record->traffic;
    int bits, count;
    struct mpidbg_traffic_t *peers = NULL;
    traffic->presence = VALUE_UNKNOWN;
    if (comm->mpidbg->comm_query_traffic(comm->handle, &bits, &count, &peers) == MPIDBG_SUCCESS) {
        traffic->presence = VALUE_KNOWN;
        traffic->bits = known_number(bits);
        list_for_answer(comm->query, &traffic->peers, MPIDBG_SUCCESS, count);
        for (size_t i = 0; i < traffic->peers.count; i++)
            traffic->peers.items[i] = peer_traffic(comm->query, &peers[i]);
    }
    plugin_free(peers);
}

/* ---- The whole communicator ---- */

static void add_state(const struct open_comm *comm)
{
    unsigned parts = comm->query->parts;
    add_groups(comm);
    mqs_taddr_t errhandler;
    bool known = comm->mpidbg->comm_query_errhandler(comm->handle, &errhandler) == MPIDBG_SUCCESS;
    comm->record->errhandler = known ? errhandler_label(comm->query, errhandler) : UNKNOWN_TEXT;
    add_topology(comm);
    if (parts & (PART_QUEUES | PART_EVIDENCE))
        add_queues(comm);
    /* Calls refer to the ids of windows and files. */
    if (parts & (PART_COMM_DETAILS | PART_EVIDENCE))
        add_details(comm);
    if (parts & PART_EVIDENCE) {
        add_traffic(comm);
        add_history(comm->query, comm->handle, comm->record);
    }
}

bool fill_comm(struct plugin_query *query, mqs_taddr_t value, struct comm_record *record)
{
    struct open_comm comm = {.query = query, .mpidbg = query->mpidbg, .record = record};
    if (comm.mpidbg->process_open_comm(query->handle, value, &comm.handle) != MPIDBG_SUCCESS)
        return false;
    char name[MPIDBG_MAX_OBJECT_NAME] = "";
    int rank = MPIDBG_UNKNOWN, size = MPIDBG_UNKNOWN, fortran = MPIDBG_UNKNOWN;
    mqs_taddr_t cxx;
    comm.mpidbg->comm_query_basic(comm.handle, name, &comm.flags, &rank, &size, &fortran, &cxx);
    uint64_t id;
    bool has_id = comm.mpidbg->comm_query_id(comm.handle, &id) == MPIDBG_SUCCESS;

    record->presence = VALUE_KNOWN;
    record->id = has_id ? id_text(query, id) : UNKNOWN_TEXT;
    *hash_insert(&query->ids, NULL, value) = record->id;
    record->name = record_text_bounded(query->record, name, sizeof name);
    record->handle = known_address(value);
    record->fortran_handle = plugin_number(fortran);
    record->rank = plugin_number(rank);
    record->size = plugin_number(size);
    record->predefined = comm.flags & MPIDBG_COMM_INFO_PREDEFINED;
    record->freed = comm.flags & (MPIDBG_COMM_INFO_FREED_HANDLE | MPIDBG_COMM_INFO_FREED_OBJECT);
    record->destroyed = comm.flags & MPIDBG_COMM_INFO_FREED_OBJECT;
    record->internal = comm.flags & MPIDBG_COMM_INFO_INTERNAL;
    record->null = comm.flags & MPIDBG_COMM_INFO_COMM_NULL;
    if (!record->null)
        add_state(&comm);
    comm.mpidbg->comm_handle_free(comm.handle);
    return true;
}
