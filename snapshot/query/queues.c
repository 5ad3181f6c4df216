/* A record through the message-queue interface alone, from a plugin that nobody here has tested. */
#include "snapshot/query/private.h"

#include "support/rank_set.h"

#include <stdlib.h>
#include <string.h>

/* For one process. They end a list that the plugin never would. */
enum { COMM_LIMIT = 1 << 16, OPERATION_LIMIT = 1 << 18, MEMBER_LIMIT = 1 << 28 };

/* Only the start of a list that reached its limit is kept: the rest is most likely repetition. */
enum { KEPT_OF_ENDLESS = 1000 };

struct walk {
    struct plugin_query *query;
    const struct queue_exports *mqs;
    mqs_process *process;
    struct rank_record *record;
    int operations;
    int64_t members;
    /* The interface gives no counts, so each list grows here before it goes into the record. */
    VECTOR_OF(struct comm_record) comms;
    VECTOR_OF(struct operation_record) queue;
};

static void note_problem(const struct walk *walk, const char *text)
{
    if (!walk->record->problem)
        walk->record->problem = record_text(walk->record, text);
}

static void note_excess(const struct walk *walk, size_t *count, int limit, const char *items)
{
    struct error problem;
    fail(&problem, "the plugin lists more than %d %s, or repeats them forever", limit, items);
    note_problem(walk, problem.message);
    if (*count > KEPT_OF_ENDLESS)
        *count = KEPT_OF_ENDLESS;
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

static struct envelope_record plain_envelope(mqs_tword_t peer, mqs_tword_t world_peer, int tag,
                                             mqs_tword_t bytes)
{
    bool any = plain_rank(peer) == MPIDBG_ANY;
    int world = plain_rank(world_peer) < 0 ? MPIDBG_UNKNOWN : plain_rank(world_peer);
    return (struct envelope_record){.presence = VALUE_KNOWN,
                                    .peer = plugin_number(plain_rank(peer)),
                                    .world_peer = plugin_number(any ? MPIDBG_ANY : world),
                                    .tag = plugin_number(tag),
                                    .bytes = bytes < 0 ? UNKNOWN_NUMBER : known_number(bytes)};
}

static text_list plain_text(struct rank_record *record, const mqs_pending_operation *given)
{
    size_t count = 0;
    while (count < COUNT_OF(given->extra_text) && given->extra_text[count][0])
        count++;
    text_list lines;
    list_allocate(&record->arena, &lines, count);
    for (size_t i = 0; i < count; i++)
        lines.items[i] =
            record_text_bounded(record, given->extra_text[i], sizeof given->extra_text[i]);
    return lines;
}

static struct operation_record
plain_operation(const struct walk *walk, const mqs_pending_operation *given, mqs_op_class queue)
{
    static const enum transfer_state states[] = {[mqs_st_pending] = STATE_PENDING,
                                                 [mqs_st_matched] = STATE_MATCHED,
                                                 [mqs_st_complete] = STATE_COMPLETE};
    struct envelope_record desired = plain_envelope(
        given->desired_local_rank, given->desired_global_rank,
        given->tag_wild ? MPIDBG_ANY : (int)given->desired_tag, given->desired_length);
    struct operation_record operation = {.presence = VALUE_KNOWN,
                                         .state = word_from(states, given->status),
                                         .peer = desired.peer,
                                         .world_peer = desired.world_peer,
                                         .tag = desired.tag,
                                         .bytes = desired.bytes,
                                         .text = plain_text(walk->record, given)};
    if (queue != mqs_unexpected_messages)
        operation.buffer = known_address(given->buffer);
    bool paired = operation.state == STATE_MATCHED || operation.state == STATE_COMPLETE;
    if (queue == mqs_pending_receives && paired) {
        operation.actual = new_in_record(walk->query, struct envelope_record);
        *operation.actual = plain_envelope(given->actual_local_rank, given->actual_global_rank,
                                           (int)given->actual_tag, given->actual_length);
    }
    return operation;
}

static operation_list read_queue(struct walk *walk, mqs_op_class queue)
{
    walk->queue.count = 0;
    int code = walk->mqs->setup_operation_iterator(walk->process, queue);
    for (; code == mqs_ok && walk->operations < OPERATION_LIMIT; walk->operations++) {
        mqs_pending_operation operation = {0};
        code = walk->mqs->next_operation(walk->process, &operation);
        if (code != mqs_ok)
            break;
        *vector_append(&walk->queue) = plain_operation(walk, &operation, queue);
    }
    if (code == mqs_ok)
        note_excess(walk, &walk->queue.count, OPERATION_LIMIT, "operations");
    else if (code != mqs_end_of_list && code != mqs_no_information)
        note_failure(walk, code);

    size_t count = walk->queue.count;
    return (operation_list){.items = arena_copy(&walk->record->arena, walk->queue.items,
                                                count * sizeof *walk->queue.items),
                            .count = (uint32_t)count,
                            .presence = code == mqs_end_of_list ? VALUE_KNOWN
                                        : count                 ? VALUE_PARTIAL
                                                                : VALUE_UNKNOWN};
}

static const char *read_group(struct walk *walk, mqs_tword_t size)
{
    if (size < 0 || size > RANK_LIMIT || (walk->members += size) > MEMBER_LIMIT)
        return UNKNOWN_TEXT;
    int *ranks = xcalloc(size, sizeof *ranks);
    memset(ranks, 0xff, size * sizeof *ranks); /* what the plugin leaves unset is no rank */
    const char *group = walk->mqs->get_comm_group(walk->process, ranks) == mqs_ok
                            ? group_text(walk->query, ranks, (int)size)
                            : UNKNOWN_TEXT;
    free(ranks);
    return group;
}

static struct comm_record read_comm(struct walk *walk, const mqs_communicator *given)
{
    bool sized = given->size > 0 && given->size <= RANK_LIMIT;
    bool ranked = given->local_rank >= 0 && given->local_rank < given->size;
    struct comm_record comm = {
        .presence = VALUE_KNOWN,
        .id = id_text(walk->query, given->unique_id),
        .name = record_text_bounded(walk->record, given->name, sizeof given->name),
        .rank = ranked ? known_number(given->local_rank) : UNKNOWN_NUMBER,
        .size = sized ? known_number(given->size) : UNKNOWN_NUMBER,
        .group = read_group(walk, given->size),
        /* This interface tells nothing of the rest. */
        .handle = UNKNOWN_ADDRESS,
        .fortran_handle = UNKNOWN_NUMBER,
        .errhandler = UNKNOWN_TEXT,
        .topology.presence = VALUE_UNKNOWN,
        .internal_operations.presence = VALUE_UNKNOWN,
        .attributes.presence = VALUE_UNKNOWN,
        .requests.presence = VALUE_UNKNOWN,
        .windows.presence = VALUE_UNKNOWN,
        .files.presence = VALUE_UNKNOWN,
        .collectives.presence = VALUE_UNKNOWN,
        .traffic.presence = VALUE_UNKNOWN,
        .history.presence = VALUE_UNKNOWN,
    };
    if (walk->query->parts & PART_QUEUES)
        for (int queue = 0; queue < QUEUE_COUNT; queue++)
            comm.queues[queue] = read_queue(walk, queue);
    return comm;
}

static void read_comms(struct walk *walk)
{
    int code = walk->mqs->update_communicator_list(walk->process);
    if (code == mqs_ok)
        code = walk->mqs->setup_communicator_iterator(walk->process);
    for (int count = 0; code == mqs_ok && count < COMM_LIMIT; count++) {
        mqs_communicator comm = {0};
        code = walk->mqs->get_communicator(walk->process, &comm);
        if (code != mqs_ok)
            break;
        if (comm.size != 0) /* Open MPI's plugin lists MPI_COMM_NULL */
            *vector_append(&walk->comms) = read_comm(walk, &comm);
        code = walk->mqs->next_communicator(walk->process);
    }
    if (code == mqs_ok)
        note_excess(walk, &walk->comms.count, COMM_LIMIT, "communicators");
    else if (code != mqs_end_of_list)
        note_failure(walk, code);
    else if (walk->comms.count == 0)
        note_problem(walk, "the plugin finds no communicator, as before MPI_Init");

    struct rank_record *record = walk->record;
    size_t count = walk->comms.count;
    record->communicators.items =
        arena_copy(&record->arena, walk->comms.items, count * sizeof *walk->comms.items);
    record->communicators.count = (uint32_t)count;
    record->communicators.presence = count == 0                ? VALUE_UNKNOWN
                                     : code == mqs_end_of_list ? VALUE_KNOWN
                                                               : VALUE_PARTIAL;
}

void query_message_queues(struct plugin_query *query)
{
    enum { VERSION_LIMIT = 256 };
    struct walk walk = {.query = query,
                        .mqs = &query->process->plugin->mqs,
                        .process = query->process,
                        .record = query->record};
    const char *version = walk.mqs->version_string();
    walk.record->plugin =
        version ? record_text_bounded(walk.record, version, VERSION_LIMIT) : UNKNOWN_TEXT;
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
    free(walk.comms.items);
    free(walk.queue.items);
}
