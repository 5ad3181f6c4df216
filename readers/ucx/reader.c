/* Reads one UCX worker: decides whether it can be read, then reads each part. */
#include "readers/ucx/reading.h"

#include <stdio.h>

#define USE_THE_RECORDER "relaunch the job under `mpiq run`, which records them for any MPI"

static void digest_list(struct network *network, const network_operation_list *list)
{
    network_digest(network, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const struct network_operation *operation = &list->items[i];
        const uint64_t values[] = {operation->request, operation->tag,   operation->token,
                                   operation->buffer,  operation->bytes, operation->endpoint,
                                   operation->state};
        for (size_t j = 0; j < sizeof values / sizeof *values; j++)
            network_digest(network, values[j]);
    }
}

/* Where no ring counts arrivals, a message that is received after it has arrived leaves no trace.
 * A process that only ever receives in that way, after probes, can look the same twice. One that
 * has a numbered receive cannot; nor can one whose send is held up by a process that has. */
static bool may_move_unseen(const struct network *network)
{
    if (network->inbound != NETWORK_INBOUND_UNKNOWN || network->posted.count > 0)
        return false;
    bool is_sending = false;
    for (size_t i = 0; i < network->sends.count; i++)
        is_sending |= network->sends.items[i].state != MPIDBG_STATE_COMPLETE;
    for (size_t i = 0; i < network->unexpected.count; i++)
        if (network->unexpected.items[i].flags & MPIDBG_OP_INFO_SENDER_WAITS)
            return true;
    return !is_sending;
}

static void read_operations(struct ucx *ucx)
{
    struct network *network = ucx->network;
    network_operation_list *lists[] = {&network->posted, &network->unexpected, &network->sends,
                                       &network->matched, &network->others};
    enum { LIST_COUNT = sizeof lists / sizeof lists[0] };
    for (size_t i = 0; i < LIST_COUNT; i++)
        lists[i]->extent = EXTENT_WHOLE;

    /* The pool comes first, so that walking the queues finds its chunks fetched. */
    enum problem in_pool = ucx_list_pool(ucx);
    ucx_limit(ucx, &network->sends, in_pool);
    ucx_limit(ucx, &network->matched, in_pool);
    ucx_limit(ucx, &network->others, in_pool);
    ucx_read_posted(ucx);
    ucx_read_unexpected(ucx);
    ucx_read_requests(ucx);
    ucx_search_stacks(ucx);
    ucx_read_inbound(ucx);

    network_digest(network, view_size(&ucx->matcher, ucx->layout.matcher.next_number));
    network_digest(network, view_size(&ucx->worker, ucx->layout.worker.next_message_id));
    for (size_t i = 0; i < LIST_COUNT; i++)
        digest_list(network, lists[i]);
    network->progress_is_partial = may_move_unseen(network);
}

void ucx_read(struct target *target, struct ucx_worker worker, const struct ucx_use *use,
              bool with_operations, struct network *network)
{
    struct ucx ucx = {.target = target, .network = network, .use = *use, .context = worker.context};
    snprintf(network->name, sizeof network->name, "UCX");
    if (!ucx_find_layout(&ucx, worker.address))
        network_note_problem(
            network, PROBLEM_UNKNOWN_BUILD,
            "no known layout fits this UCX: it is not a release from 1.12 to 1.22, "
            "or is a build with unusual options, or its memory is damaged. To see "
            "the queues, " USE_THE_RECORDER);
    else if (ucx_matches_in_hardware(&ucx))
        network_note_problem(network, PROBLEM_HIDDEN_QUEUES,
                             "UCX matches tags in the network adapter here, which keeps the queues "
                             "to itself; " USE_THE_RECORDER ", or with UCX_RC_MLX5_TM_ENABLE=n and "
                             "UCX_DC_MLX5_TM_ENABLE=n");
    else if (with_operations)
        read_operations(&ucx);
}
