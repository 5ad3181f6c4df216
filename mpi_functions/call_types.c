#include "mpi_functions/call_types.h"

#include "support/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Each list has a blank before and after every name. */
static const struct {
    enum call_class class;
    enum data_flow flow;
    const char *names;
} known[] = {
    {CALL_RECEIVE, FLOW_UNKNOWN, " recv mrecv "},
    {CALL_SEND, FLOW_UNKNOWN, " send ssend rsend "},
    {CALL_WAIT, FLOW_UNKNOWN, " wait "},
    {CALL_WAIT_ALL, FLOW_UNKNOWN, " waitall "},
    {CALL_WAIT_ANY, FLOW_UNKNOWN, " waitany waitsome "},
    {CALL_PROBE, FLOW_UNKNOWN, " probe mprobe "},
    {CALL_SENDRECV, FLOW_UNKNOWN, " sendrecv sendrecv_replace "},
    {CALL_FINALIZE, FLOW_UNKNOWN, " finalize "},
    {CALL_COLLECTIVE, FLOW_BARRIER, " barrier comm_split "},
    {CALL_COLLECTIVE, FLOW_ALL, " allreduce allgather alltoall "},
    {CALL_COLLECTIVE, FLOW_FROM_ROOT, " bcast scatter scatterv "},
    {CALL_COLLECTIVE, FLOW_TO_ROOT, " reduce gather gatherv "},
    {CALL_COLLECTIVE, FLOW_UNKNOWN,
     " allgatherv alltoallv alltoallw reduce_scatter reduce_scatter_block scan exscan"
     " neighbor_allgather neighbor_allgatherv neighbor_alltoall neighbor_alltoallv"
     " neighbor_alltoallw comm_dup comm_dup_with_info comm_create comm_create_group comm_split_type"
     " cart_create cart_sub graph_create dist_graph_create dist_graph_create_adjacent"
     " intercomm_create intercomm_merge "},
    {CALL_DERIVED, FLOW_UNKNOWN,
     " win_create win_create_dynamic win_allocate win_allocate_shared win_fence win_free"
     " win_set_info file_open file_close file_sync file_set_view file_set_size file_set_info"
     " file_set_atomicity file_preallocate file_seek_shared file_read_all file_write_all"
     " file_read_ordered file_write_ordered file_read_all_begin file_read_all_end"
     " file_write_all_begin file_write_all_end file_read_ordered_begin file_read_ordered_end"
     " file_write_ordered_begin file_write_ordered_end "},
    {CALL_LOCK, FLOW_UNKNOWN,
     " win_lock win_lock_all win_unlock win_unlock_all win_flush win_flush_all win_flush_local"
     " win_flush_local_all "},
    {CALL_EPOCH, FLOW_UNKNOWN, " win_start win_complete win_wait "},
    {CALL_POLL, FLOW_UNKNOWN,
     " test testall testany testsome iprobe improbe request_get_status win_test parrived "},
    {CALL_OPAQUE, FLOW_UNKNOWN,
     " init init_thread abort buffer_detach comm_accept comm_connect comm_join comm_spawn"
     " comm_spawn_multiple comm_disconnect comm_free comm_create_from_group"
     " intercomm_create_from_groups session_init session_finalize "},
};

static struct call_type look_up(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const char *found = strstr(known[i].names, word);
        if (found)
            return (struct call_type){known[i].class, known[i].flow,
                                      (int)((found - known[i].names) * COUNT_OF(known) + i) * 2};
    }
    return (struct call_type){CALL_LOCAL, FLOW_UNKNOWN, -1};
}

struct call_type call_type_of(const char *name)
{
    char word[64];
    if (strncmp(name, "MPI_", 4) || snprintf(word, sizeof word, " %s ", name + 4) >= 64)
        return (struct call_type){CALL_OPAQUE, FLOW_UNKNOWN, -1};
    word[1] = (char)tolower((unsigned char)word[1]);
    char *large_count = strstr(word, "_c "), *with_offset = strstr(word, "_at_all");
    if (large_count)
        memcpy(large_count, " ", 2);
    if (with_offset)
        memmove(with_offset, with_offset + 3, strlen(with_offset + 3) + 1);

    struct call_type type = look_up(word);
    if (type.identity < 0 && word[1] == 'i') {
        word[1] = ' ';
        struct call_type blocking = look_up(word + 1);
        if (blocking.class == CALL_COLLECTIVE)
            return (struct call_type){CALL_LOCAL, blocking.flow, blocking.identity + 1};
    }
    return type;
}
