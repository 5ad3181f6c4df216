/* The handles interface: communicators. */
#include "handles/answer.h"

#include <assert.h>
#include <string.h>

static_assert(sizeof(struct mpidbg_process_t) == sizeof(int), "groups are copied as ints");

static const int_list no_ints = {.extent = EXTENT_WHOLE};

int mpidbg_comm_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                      mqs_process_info *process_info, mqs_taddr_t comm,
                      struct mpidbg_comm_handle_t **handle)
{
    struct mpidbg_process_handle_t where = {image, image_info, process, process_info};
    return handle_query(where, MPIDBG_OBJECT_COMM, comm, handle);
}

int mpidbg_comm_handle_free(struct mpidbg_comm_handle_t *handle)
{
    return handle_free(handle, MPIDBG_OBJECT_COMM);
}

int mpidbg_comm_query_basic(struct mpidbg_comm_handle_t *handle,
                            char comm_name[MPIDBG_MAX_OBJECT_NAME],
                            enum mpidbg_comm_info_bitmap_t *comm_bitflags, int *comm_rank,
                            int *comm_size, int *comm_fortran_handle, mqs_taddr_t *comm_cxx_handle)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    answer_name(comm_name, self->comm->name);
    *comm_bitflags = self->comm->flags | MPIDBG_COMM_INFO_HANDLE_C;
    *comm_rank = self->comm->rank;
    *comm_size = self->comm->size;
    *comm_fortran_handle = self->comm->fortran_handle;
    *comm_cxx_handle = MPIDBG_ERR_NOT_SUPPORTED;
    return MPIDBG_SUCCESS;
}

int mpidbg_comm_query_id(struct mpidbg_comm_handle_t *handle, uint64_t *id)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    *id = self->comm->id;
    return self->comm->flags & MPIDBG_COMM_INFO_COMM_NULL ? MPIDBG_ERR_UNAVAILABLE : MPIDBG_SUCCESS;
}

static struct answer ints_if(const struct handle *self, bool applies, const int_list *list)
{
    return ANSWER_LIST(self, *(applies ? list : &no_ints));
}

int mpidbg_comm_query_procs(struct mpidbg_comm_handle_t *handle, int *comm_num_local_procs,
                            struct mpidbg_process_t **comm_local_procs, int *comm_num_remote_procs,
                            struct mpidbg_process_t **comm_remote_procs)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    const struct model_comm *comm = self->comm;
    struct answer groups[] = {
        ints_if(self, !(comm->flags & MPIDBG_COMM_INFO_COMM_NULL), &comm->group),
        ints_if(self, comm->flags & MPIDBG_COMM_INFO_INTERCOMM, &comm->remote_group),
    };
    int code = answers_settle(self, groups, 2);
    answer_give(&groups[0], comm_num_local_procs, comm_local_procs);
    answer_give(&groups[1], comm_num_remote_procs, comm_remote_procs);
    return code;
}

static struct answer topology_ints(const struct handle *self, int kind, const int_list *list)
{
    bool applies = self->comm->flags & kind;
    enum extent extent = !applies || self->comm->topology.known ? EXTENT_WHOLE : EXTENT_UNKNOWN;
    return answer_copy(self, extent, list->items, applies ? list->count : 0, sizeof(int));
}

int mpidbg_comm_query_topo(struct mpidbg_comm_handle_t *handle, int *comm_out_length,
                           int **comm_cart_dims_or_graph_indexes,
                           int **comm_cart_periods_or_graph_edges)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    const struct model_topology *topology = &self->comm->topology;
    bool is_graph = self->comm->flags & MPIDBG_COMM_INFO_GRAPH;
    int kind = is_graph ? MPIDBG_COMM_INFO_GRAPH : MPIDBG_COMM_INFO_CARTESIAN;
    struct answer arrays[] = {
        topology_ints(self, kind, is_graph ? &topology->index : &topology->dims),
        topology_ints(self, kind, is_graph ? &topology->edges : &topology->periods),
    };
    int code = answers_settle(self, arrays, 2);
    answer_give(&arrays[0], comm_out_length, comm_cart_dims_or_graph_indexes);
    answer_give(&arrays[1], NULL, comm_cart_periods_or_graph_edges);
    return code;
}

int mpidbg_comm_query_dist_graph(struct mpidbg_comm_handle_t *handle, int *num_sources,
                                 int **sources, int **source_weights, int *num_destinations,
                                 int **destinations, int **destination_weights)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    const struct model_topology *topology = &self->comm->topology;
    struct answer arrays[] = {
        topology_ints(self, MPIDBG_COMM_INFO_DIST_GRAPH, &topology->sources),
        topology_ints(self, MPIDBG_COMM_INFO_DIST_GRAPH, &topology->source_weights),
        topology_ints(self, MPIDBG_COMM_INFO_DIST_GRAPH, &topology->destinations),
        topology_ints(self, MPIDBG_COMM_INFO_DIST_GRAPH, &topology->destination_weights),
    };
    int code = answers_settle(self, arrays, 4);
    answer_give(&arrays[0], num_sources, sources);
    answer_give(&arrays[1], NULL, source_weights);
    answer_give(&arrays[2], num_destinations, destinations);
    answer_give(&arrays[3], NULL, destination_weights);
    return code;
}

int mpidbg_comm_query_attrs(struct mpidbg_comm_handle_t *handle, int *comm_num_attrs,
                            struct mpidbg_attribute_pair_t **comm_attrs)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    const struct model_attribute *all = self->comm->attributes.items;
    size_t count = self->comm->attributes.count, text_size = 0;
    for (size_t i = 0; i < count; i++)
        text_size += (all[i].name ? strlen(all[i].name) : 0) + strlen(all[i].value) + 2;
    struct answer answer =
        answer_begin(self, self->comm->attributes.extent, count, sizeof **comm_attrs, text_size);
    struct mpidbg_attribute_pair_t *items = answer.items;
    for (size_t i = 0; i < answer.count; i++) {
        items[i].keyval_name = answer_attach_text(&answer, all[i].name);
        items[i].value = answer_attach_text(&answer, all[i].value);
        items[i].keyval = all[i].keyval;
    }
    return answer_give(&answer, comm_num_attrs, comm_attrs);
}

int mpidbg_comm_query_requests(struct mpidbg_comm_handle_t *handle, int *comm_num_requests,
                               mqs_taddr_t **comm_pending_requests)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer answer = ANSWER_LIST(self, self->comm->requests);
    return answer_give(&answer, comm_num_requests, comm_pending_requests);
}

static struct answer derived_handles(const struct handle *self, int kind)
{
    const struct mpidbg_derived_t *all = self->comm->derived.items;
    size_t total = self->comm->derived.count, count = 0;
    for (size_t i = 0; i < total; i++)
        count += all[i].kind == kind;
    struct answer answer =
        answer_begin(self, self->comm->derived.extent, count, sizeof(mqs_taddr_t), 0);
    mqs_taddr_t *next = answer.items;
    for (size_t i = 0; next && i < total; i++)
        if (all[i].kind == kind)
            *next++ = all[i].handle;
    return answer;
}

int mpidbg_comm_query_derived(struct mpidbg_comm_handle_t *handle, int *comm_num_derived_files,
                              mqs_taddr_t **comm_derived_files, int *comm_num_derived_windows,
                              mqs_taddr_t **comm_derived_windows)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer arrays[] = {derived_handles(self, MPIDBG_OBJECT_FILE),
                              derived_handles(self, MPIDBG_OBJECT_WINDOW)};
    int code = answers_settle(self, arrays, 2);
    answer_give(&arrays[0], comm_num_derived_files, comm_derived_files);
    answer_give(&arrays[1], comm_num_derived_windows, comm_derived_windows);
    return code;
}

int mpidbg_comm_query_derived_details(struct mpidbg_comm_handle_t *handle, int *num_objects,
                                      struct mpidbg_derived_t **objects)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer answer = ANSWER_LIST(self, self->comm->derived);
    return answer_give(&answer, num_objects, objects);
}

int mpidbg_comm_query_errhandler(struct mpidbg_comm_handle_t *handle, mqs_taddr_t *errhandler)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    *errhandler = self->comm->errhandler;
    return *errhandler ? MPIDBG_SUCCESS : MPIDBG_ERR_UNAVAILABLE;
}

int mpidbg_comm_query_collective(struct mpidbg_comm_handle_t *handle, int64_t *started,
                                 int *in_progress, char name[MPIDBG_MAX_SHORT_NAME], int *root)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    const struct model_collectives *collectives = &self->comm->collectives;
    *started = collectives->started;
    *in_progress = collectives->in_progress;
    *root = collectives->root;
    answer_name(name, collectives->name);
    return MPIDBG_SUCCESS;
}

int mpidbg_comm_query_recent_collectives(struct mpidbg_comm_handle_t *handle, int *num_calls,
                                         struct mpidbg_call_t **calls)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer answer = ANSWER_LIST(self, self->comm->collectives.recent);
    return answer_give(&answer, num_calls, calls);
}

int mpidbg_comm_query_operations(struct mpidbg_comm_handle_t *handle, mqs_op_class queue,
                                 int *num_operations, struct mpidbg_operation_t **operations)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer answer = {.code = MPIDBG_ERR_OUT_OF_RANGE};
    if ((unsigned)queue < MODEL_QUEUES)
        answer = ANSWER_LIST(self, self->comm->queues[queue]);
    return answer_give(&answer, num_operations, operations);
}

int mpidbg_comm_query_traffic(struct mpidbg_comm_handle_t *handle, int *counter_bits,
                              int *num_peers, struct mpidbg_traffic_t **peers)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer answer = ANSWER_LIST(self, self->comm->traffic);
    *counter_bits = self->comm->counter_bits;
    return answer_give(&answer, num_peers, peers);
}

int mpidbg_comm_query_history(struct mpidbg_comm_handle_t *handle, int *num_messages,
                              struct mpidbg_message_t **messages)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer answer = ANSWER_LIST(self, self->comm->history);
    return answer_give(&answer, num_messages, messages);
}

int mpidbg_comm_query_vendor(struct mpidbg_comm_handle_t *handle, int *num_pairs,
                             struct mpidbg_vendor_pair_t **pairs)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    return answer_pairs(self, &self->comm->vendor, num_pairs, pairs);
}
