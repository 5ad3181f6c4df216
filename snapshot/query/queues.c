/* A record through the message-queue interface alone, from a plugin that nobody here has tested. */
#include "snapshot/query/private.h"

#include "support/rank_set.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* For one process. They end a list that the plugin never would. */
enum { COMM_LIMIT = 1 << 16, OPERATION_LIMIT = 1 << 18, MEMBER_LIMIT = 1 << 28 };
enum { KEPT_OF_ENDLESS = 1000 };

struct walk {
    const struct queue_exports *mqs;
    mqs_process *process;
    json_t *record;
    unsigned parts;
    int operations;
    int64_t members;
};

static void note_problem(const struct walk *walk, const char *text)
{
    if (!json_object_get(walk->record, "problem"))
        set_member(walk->record, "problem", text_json(text));
}

/* Keeps only the start of a list that reached its limit: the rest is most likely repetition. */
static void note_excess(const struct walk *walk, json_t *list, int limit, const char *items)
{
    struct error problem;
    fail(&problem, "the plugin lists more than %d %s, or repeats them forever", limit, items);
    note_problem(walk, problem.message);
    while (json_array_size(list) > KEPT_OF_ENDLESS)
        json_array_remove(list, json_array_size(list) - 1);
}

static void note_failure(const struct walk *walk, int code)
{
    struct error error;
    plugin_fail(walk->process, code, NULL, &error);
    note_problem(walk, error.message);
}

/* Open MPI's plugin widens an int without its sign, so that any source is 4294967295. */
static int plain_rank(mqs_tword_t rank)
{
    if (rank == -1 || rank == (mqs_tword_t)UINT32_MAX)
        return MPIDBG_ANY;
    return rank >= 0 && rank < RANK_LIMIT ? (int)rank : MPIDBG_UNKNOWN;
}

static json_t *plain_envelope(mqs_tword_t peer, mqs_tword_t world_peer, int tag, mqs_tword_t bytes)
{
    bool any = plain_rank(peer) == MPIDBG_ANY;
    int world = plain_rank(world_peer) < 0 ? MPIDBG_UNKNOWN : plain_rank(world_peer);
    return envelope_json(plain_rank(peer), any ? MPIDBG_ANY : world, tag,
                         bytes < 0 ? MPIDBG_UNKNOWN : bytes);
}

static json_t *plain_operation_json(const mqs_pending_operation *operation, mqs_op_class queue)
{
    bool paired = operation->status == mqs_st_matched || operation->status == mqs_st_complete;
    json_t *json = json_object();
    set_member(json, "state",
               paired || operation->status == mqs_st_pending ? state_json(operation->status)
                                                             : NULL);
    json_object_update_new(
        json, plain_envelope(operation->desired_local_rank, operation->desired_global_rank,
                             operation->tag_wild ? MPIDBG_ANY : (int)operation->desired_tag,
                             operation->desired_length));
    if (queue != mqs_unexpected_messages)
        set_member(json, "buffer", address_json(operation->buffer));
    if (queue == mqs_pending_receives && paired)
        set_member(json, "actual",
                   plain_envelope(operation->actual_local_rank, operation->actual_global_rank,
                                  (int)operation->actual_tag, operation->actual_length));
    json_t *lines = set_list(json, "text", MPIDBG_SUCCESS);
    for (size_t i = 0; i < COUNT_OF(operation->extra_text) && operation->extra_text[i][0]; i++)
        json_array_append_new(
            lines, text_json_bounded(operation->extra_text[i], sizeof operation->extra_text[i]));
    return json;
}

static void read_queue(struct walk *walk, json_t *comm, mqs_op_class queue)
{
    int code = walk->mqs->setup_operation_iterator(walk->process, queue);
    json_t *list = json_array();
    for (; code == mqs_ok && walk->operations < OPERATION_LIMIT; walk->operations++) {
        mqs_pending_operation operation = {0};
        code = walk->mqs->next_operation(walk->process, &operation);
        if (code != mqs_ok)
            break;
        json_array_append_new(list, plain_operation_json(&operation, queue));
    }
    if (code == mqs_ok)
        note_excess(walk, list, OPERATION_LIMIT, "operations");
    else if (code != mqs_end_of_list && code != mqs_no_information)
        note_failure(walk, code);

    if (queue != mqs_pending_receives)
        sort_by_peer(list);
    int outcome = code == mqs_end_of_list ? MPIDBG_SUCCESS
                  : json_array_size(list) ? MPIDBG_INCOMPLETE
                                          : MPIDBG_ERR_UNAVAILABLE;
    json_array_extend(set_list(comm, queue_names[queue], outcome), list);
    json_decref(list);
}

static json_t *read_group(struct walk *walk, mqs_tword_t size)
{
    if (size < 0 || size > RANK_LIMIT || (walk->members += size) > MEMBER_LIMIT)
        return NULL;
    int *ranks = xcalloc(size, sizeof *ranks);
    memset(ranks, 0xff, size * sizeof *ranks); /* what the plugin leaves unset is no rank */
    json_t *group =
        walk->mqs->get_comm_group(walk->process, ranks) == mqs_ok ? group_json(ranks, size) : NULL;
    free(ranks);
    return group;
}

static json_t *read_comm(struct walk *walk, const mqs_communicator *comm)
{
    bool sized = comm->size > 0 && comm->size <= RANK_LIMIT;
    bool ranked = comm->local_rank >= 0 && comm->local_rank < comm->size;
    json_t *json =
        json_pack("{so so sn sn so? so? so? sn sn}", "id", id_json(comm->unique_id), "name",
                  text_json_bounded(comm->name, sizeof comm->name), "handle", "fortran_handle",
                  "rank", ranked ? json_integer(comm->local_rank) : NULL, "size",
                  sized ? json_integer(comm->size) : NULL, "group", read_group(walk, comm->size),
                  "errhandler", "topology");
    if (walk->parts & PART_QUEUES)
        for (mqs_op_class queue = mqs_pending_sends; queue <= mqs_unexpected_messages; queue++)
            read_queue(walk, json, queue);
    static const char *const unknown[] = {"attributes", "requests",           "windows",
                                          "files",      "collectives",        "traffic",
                                          "history",    "internal_operations"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        set_member(json, unknown[i], NULL);
    return json;
}

static void read_comms(struct walk *walk)
{
    json_t *list = json_array();
    int code = walk->mqs->update_communicator_list(walk->process);
    if (code == mqs_ok)
        code = walk->mqs->setup_communicator_iterator(walk->process);
    for (int count = 0; code == mqs_ok && count < COMM_LIMIT; count++) {
        mqs_communicator comm = {0};
        code = walk->mqs->get_communicator(walk->process, &comm);
        if (code != mqs_ok)
            break;
        if (comm.size != 0) /* Open MPI's plugin lists MPI_COMM_NULL */
            json_array_append_new(list, read_comm(walk, &comm));
        code = walk->mqs->next_communicator(walk->process);
    }
    if (code == mqs_ok)
        note_excess(walk, list, COMM_LIMIT, "communicators");
    else if (code != mqs_end_of_list)
        note_failure(walk, code);
    else if (json_array_size(list) == 0)
        note_problem(walk, "the plugin finds no communicator, as before MPI_Init");

    int outcome = json_array_size(list) == 0 ? MPIDBG_ERR_UNAVAILABLE
                  : code == mqs_end_of_list  ? MPIDBG_SUCCESS
                                             : MPIDBG_INCOMPLETE;
    json_array_extend(set_list(walk->record, "communicators", outcome), list);
    json_decref(list);
}

void read_queues(struct reading *reading)
{
    struct walk walk = {.mqs = &reading->process->plugin->mqs,
                        .process = reading->process,
                        .record = reading->members,
                        .parts = reading->wanted.parts};
    const char *version = walk.mqs->version_string();
    set_member(walk.record, "plugin", version ? text_json_bounded(version, 256) : NULL);
    struct error error;
    if (!plugin_start_queues(walk.process, &error)) {
        note_problem(&walk, error.message);
        return;
    }
    uint64_t failed = plugin_usage.failed_fetches;
    read_comms(&walk);
    if (plugin_usage.failed_fetches != failed)
        note_problem(&walk, "the plugin asked for memory that cannot be read, so its answers may "
                            "be wrong");
}
