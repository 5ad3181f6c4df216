/* A communicator, through the handles interface. */
#include "snapshot/query/private.h"

#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>

/* An open communicator and its JSON so far. */
struct comm {
    const struct reading *reading;
    const struct handle_exports *mpidbg;
    struct mpidbg_comm_handle_t *handle;
    enum mpidbg_comm_info_bitmap_t flags;
    json_t *json;
};

static json_t *members_json(int count, struct mpidbg_process_t *members)
{
    int *ranks = xcalloc(count, sizeof *ranks);
    for (int i = 0; i < count; i++)
        ranks[i] = members[i].mpi_comm_world_rank;
    json_t *group = group_json(ranks, count);
    free(ranks);
    return group;
}

static void add_groups(const struct comm *comm)
{
    int local_count, remote_count;
    struct mpidbg_process_t *local = NULL, *remote = NULL;
    bool known = comm->mpidbg->comm_query_procs(comm->handle, &local_count, &local, &remote_count,
                                                &remote) == MPIDBG_SUCCESS;
    set_member(comm->json, "group", known ? members_json(local_count, local) : NULL);
    if (comm->flags & MPIDBG_COMM_INFO_INTERCOMM)
        set_member(comm->json, "remote_group", known ? members_json(remote_count, remote) : NULL);
    plugin_free(local);
    plugin_free(remote);
}

/* A predefined handler's name, or else its handle. */
static json_t *errhandler_label(const struct reading *reading, mqs_taddr_t value)
{
    struct mpidbg_errhandler_handle_t *handle;
    char name[MPIDBG_MAX_OBJECT_NAME] = "";
    enum mpidbg_errhandler_info_bitmap_t flags = 0;
    int fortran;
    mqs_taddr_t cxx;
    if (reading->mpidbg->process_open_errhandler(reading->handle, value, &handle) ==
        MPIDBG_SUCCESS) {
        reading->mpidbg->errhandler_query_basic(handle, name, &flags, &fortran, &cxx);
        reading->mpidbg->errhandler_handle_free(handle);
    }
    return flags & MPIDBG_ERRH_INFO_PREDEFINED && *name ? text_json(name) : address_json(value);
}

/* Frees the plugin's array. */
static json_t *numbers_json(int *numbers, int count, bool as_flags)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, as_flags ? json_boolean(numbers[i]) : json_integer(numbers[i]));
    plugin_free(numbers);
    return list;
}

static json_t *distributed_graph_json(const struct comm *comm)
{
    int in, out, *sources, *source_weights, *destinations, *destination_weights;
    if (comm->mpidbg->comm_query_dist_graph(comm->handle, &in, &sources, &source_weights, &out,
                                            &destinations, &destination_weights) != MPIDBG_SUCCESS)
        return json_pack("{ss sn sn}", "kind", "distributed-graph", "sources", "destinations");
    json_t *graph = json_pack("{ss so so}", "kind", "distributed-graph", "sources",
                              numbers_json(sources, in, false), "destinations",
                              numbers_json(destinations, out, false));
    if (source_weights || destination_weights) {
        set_member(graph, "source_weights",
                   numbers_json(source_weights, source_weights ? in : 0, false));
        set_member(graph, "destination_weights",
                   numbers_json(destination_weights, destination_weights ? out : 0, false));
    }
    return graph;
}

static json_t *topology_json(const struct comm *comm)
{
    if (comm->flags & MPIDBG_COMM_INFO_DIST_GRAPH)
        return distributed_graph_json(comm);
    int length, *first, *second;
    bool known =
        comm->mpidbg->comm_query_topo(comm->handle, &length, &first, &second) == MPIDBG_SUCCESS;
    if (comm->flags & MPIDBG_COMM_INFO_CARTESIAN)
        return json_pack("{ss so? so?}", "kind", "cartesian", "dims",
                         known ? numbers_json(first, length, false) : NULL, "periods",
                         known ? numbers_json(second, length, true) : NULL);
    if (comm->flags & MPIDBG_COMM_INFO_GRAPH) {
        int edges = known && length ? first[length - 1] : 0;
        return json_pack("{ss so? so?}", "kind", "graph", "index",
                         known ? numbers_json(first, length, false) : NULL, "edges",
                         known ? numbers_json(second, edges, false) : NULL);
    }
    return known ? json_pack("{ss}", "kind", "none") : NULL;
}

static void add_queues(const struct comm *comm)
{
    json_t *internal = comm->reading->wanted.parts & PART_EVIDENCE ? json_object() : NULL;
    for (mqs_op_class queue = mqs_pending_sends; queue <= mqs_unexpected_messages; queue++) {
        int count = 0;
        struct mpidbg_operation_t *operations = NULL;
        int code = comm->mpidbg->comm_query_operations(comm->handle, queue, &count, &operations);
        json_t *lists[2] = {set_list(comm->json, queue_names[queue], code),
                            internal ? set_list(internal, queue_names[queue], code) : NULL};
        for (int i = 0; i < count; i++) {
            json_t *list = lists[(operations[i].flags & MPIDBG_OP_INFO_INTERNAL) != 0];
            if (list)
                json_array_append_new(list, operation_json(comm->reading, &operations[i], queue));
        }
        for (size_t i = 0; queue != mqs_pending_receives && i < COUNT_OF(lists); i++)
            sort_by_peer(lists[i]);
        plugin_free(operations);
    }
    if (internal)
        set_member(comm->json, "internal_operations", internal);
}

static void add_attributes(const struct comm *comm)
{
    int count = 0;
    struct mpidbg_attribute_pair_t *pairs = NULL;
    json_t *list = set_list(comm->json, "attributes",
                            comm->mpidbg->comm_query_attrs(comm->handle, &count, &pairs));
    for (int i = 0; list && i < count; i++)
        json_array_append_new(
            list, json_pack("{so so* so?}", "keyval", number_json(pairs[i].keyval), "name",
                            pairs[i].keyval_name ? text_json(pairs[i].keyval_name) : NULL, "value",
                            pairs[i].value ? text_json(pairs[i].value) : NULL));
    plugin_free(pairs);
}

static json_t *derived_json(const struct reading *reading, const struct mpidbg_derived_t *object)
{
    json_t *id = object->id == MPIDBG_UNKNOWN ? json_null() : id_json(object->id);
    note_id(reading, object->handle, id);
    json_t *json = json_pack("{so so so so}", "id", id, "handle", address_json(object->handle),
                             "name", text_json_bounded(object->name, sizeof object->name),
                             "collectives", number_json(object->collectives));
    if (object->errhandler)
        set_member(json, "errhandler", errhandler_label(reading, object->errhandler));
    if (object->kind == MPIDBG_OBJECT_WINDOW && object->lock == MPIDBG_UNKNOWN)
        set_member(json, "lock", NULL);
    else if (object->kind == MPIDBG_OBJECT_WINDOW && object->lock != MPIDBG_LOCK_NONE)
        set_member(json, "lock",
                   json_pack("{ss so}", "mode",
                             object->lock == MPIDBG_LOCK_SHARED ? "shared" : "exclusive", "target",
                             rank_json(object->lock_target)));
    return json;
}

static void add_derived(const struct comm *comm)
{
    int count = 0;
    struct mpidbg_derived_t *objects = NULL;
    int code = comm->mpidbg->comm_query_derived_details(comm->handle, &count, &objects);
    json_t *windows = set_list(comm->json, "windows", code);
    json_t *files = set_list(comm->json, "files", code);
    for (int i = 0; windows && i < count; i++)
        json_array_append_new(objects[i].kind == MPIDBG_OBJECT_WINDOW ? windows : files,
                              derived_json(comm->reading, &objects[i]));
    plugin_free(objects);
}

static json_t *collectives_json(const struct comm *comm)
{
    int64_t started;
    int in_progress, root;
    char name[MPIDBG_MAX_SHORT_NAME];
    if (comm->mpidbg->comm_query_collective(comm->handle, &started, &in_progress, name, &root) !=
        MPIDBG_SUCCESS)
        return NULL;
    return json_pack("{so so so so}", "started", number_json(started), "in_progress",
                     in_progress == MPIDBG_UNKNOWN ? json_null() : json_boolean(in_progress),
                     "name", name_json(name, sizeof name), "root", rank_json(root));
}

static void add_recent_collectives(const struct comm *comm, json_t *collectives)
{
    int count = 0;
    struct mpidbg_call_t *calls = NULL;
    json_t *list =
        set_list(collectives, "recent",
                 comm->mpidbg->comm_query_recent_collectives(comm->handle, &count, &calls));
    for (int i = 0; list && i < count; i++)
        json_array_append_new(list, origin_json(comm->reading, &calls[i], true));
    plugin_free(calls);
}

static void add_details(const struct comm *comm)
{
    add_attributes(comm);
    int count = 0;
    mqs_taddr_t *requests = NULL;
    int code = comm->mpidbg->comm_query_requests(comm->handle, &count, &requests);
    set_handles(comm->json, "requests", code, count, requests);
    add_derived(comm);
    json_t *collectives = collectives_json(comm);
    if (collectives)
        add_recent_collectives(comm, collectives);
    set_member(comm->json, "collectives", collectives);
    struct mpidbg_vendor_pair_t *pairs = NULL;
    comm->mpidbg->comm_query_vendor(comm->handle, &count, &pairs);
    set_vendor(comm->json, count, pairs);
}

static json_t *peer_traffic_json(const struct comm *comm, const struct mpidbg_traffic_t *peer)
{
    json_t *json = json_pack("{so so so}", "peer", rank_json(peer->peer), "world_peer",
                             rank_json(peer->world_peer), "sent", number_json(peer->sent));
    if (comm->reading->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING) {
        set_member(json, "arrived", number_json(peer->arrived));
    } else {
        set_member(json, "received", number_json(peer->received));
        set_member(json, "sent_digest", address_json(peer->sent_digest));
        set_member(json, "received_digest", address_json(peer->received_digest));
    }
    return json;
}

/* A peer that is left out counts as all zeros, so a part of the list is no use. */
static json_t *traffic_json(const struct comm *comm)
{
    int bits, count;
    struct mpidbg_traffic_t *peers = NULL;
    json_t *traffic = NULL;
    if (comm->mpidbg->comm_query_traffic(comm->handle, &bits, &count, &peers) == MPIDBG_SUCCESS) {
        json_t *list = json_array();
        for (int i = 0; i < count; i++)
            json_array_append_new(list, peer_traffic_json(comm, &peers[i]));
        traffic = json_pack("{si so}", "bits", bits, "peers", list);
    }
    plugin_free(peers);
    return traffic;
}

static void add_history(const struct comm *comm)
{
    int count = 0;
    struct mpidbg_message_t *messages = NULL;
    json_t *list = set_list(comm->json, "history",
                            comm->mpidbg->comm_query_history(comm->handle, &count, &messages));
    for (int i = 0; list && i < count; i++) {
        const struct mpidbg_message_t *message = &messages[i];
        json_t *json =
            json_pack("{ss so so so so so}", "direction", message->received ? "received" : "sent",
                      "peer", rank_json(message->peer), "world_peer",
                      rank_json(message->world_peer), "tag", tag_json(message->tag), "bytes",
                      number_json(message->bytes), "sequence", number_json(message->sequence));
        set_location(comm->reading, json, message->call_site);
        json_array_append_new(list, json);
    }
    plugin_free(messages);
}

static void add_state(const struct comm *comm)
{
    const struct reading *reading = comm->reading;
    add_groups(comm);
    mqs_taddr_t errhandler;
    bool known = comm->mpidbg->comm_query_errhandler(comm->handle, &errhandler) == MPIDBG_SUCCESS;
    set_member(comm->json, "errhandler", known ? errhandler_label(reading, errhandler) : NULL);
    set_member(comm->json, "topology", topology_json(comm));
    if (reading->wanted.parts & (PART_QUEUES | PART_EVIDENCE))
        add_queues(comm);
    if (reading->wanted.parts & (PART_COMM_DETAILS | PART_EVIDENCE))
        add_details(comm);
    if (reading->wanted.parts & PART_EVIDENCE) {
        set_member(comm->json, "traffic", traffic_json(comm));
        add_history(comm);
    }
}

json_t *comm_json(const struct reading *reading, mqs_taddr_t value)
{
    struct comm comm = {.reading = reading, .mpidbg = reading->mpidbg};
    if (comm.mpidbg->process_open_comm(reading->handle, value, &comm.handle) != MPIDBG_SUCCESS)
        return NULL;
    char name[MPIDBG_MAX_OBJECT_NAME] = "";
    int rank = MPIDBG_UNKNOWN, size = MPIDBG_UNKNOWN, fortran = MPIDBG_UNKNOWN;
    mqs_taddr_t cxx;
    comm.mpidbg->comm_query_basic(comm.handle, name, &comm.flags, &rank, &size, &fortran, &cxx);
    uint64_t number;
    bool has_id = comm.mpidbg->comm_query_id(comm.handle, &number) == MPIDBG_SUCCESS;
    json_t *id = has_id ? id_json(number) : json_null();
    note_id(reading, value, id);

    comm.json = json_pack("{so so so so so so}", "id", id, "name", text_json(name), "handle",
                          address_json(value), "fortran_handle", number_json(fortran), "rank",
                          number_json(rank), "size", number_json(size));
    set_flag(comm.json, "predefined", comm.flags & MPIDBG_COMM_INFO_PREDEFINED);
    set_flag(comm.json, "freed",
             comm.flags & (MPIDBG_COMM_INFO_FREED_HANDLE | MPIDBG_COMM_INFO_FREED_OBJECT));
    set_flag(comm.json, "internal", comm.flags & MPIDBG_COMM_INFO_INTERNAL);
    set_flag(comm.json, "null", comm.flags & MPIDBG_COMM_INFO_COMM_NULL);
    if (!(comm.flags & MPIDBG_COMM_INFO_COMM_NULL))
        add_state(&comm);
    comm.mpidbg->comm_handle_free(comm.handle);
    return comm.json;
}
