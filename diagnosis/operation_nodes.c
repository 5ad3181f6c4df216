#include "diagnosis/operation_nodes.h"

#include "diagnosis/collectives.h"
#include "diagnosis/messages.h"
#include "diagnosis/sets.h"
#include "diagnosis/worlds.h"

int unlikely(struct job *job, int node)
{
    return graph_pair(&job->graph, ALL_OF, UNKNOWN_NODE, node);
}

int join_proofs(struct job *job, int first, int second)
{
    if (first == UNKNOWN_NODE || second == UNKNOWN_NODE)
        return first == UNKNOWN_NODE ? second : first;
    return graph_pair(&job->graph, ALL_OF, first, second);
}

static int transfer_node(struct job *job, struct operation *operation)
{
    if (operation->node != NONE)
        return operation->node;
    operation->doubts = transfer_doubts(job, operation);
    const struct rank *peer = rank_at(job, operation->peer);
    int node = operation->internal ? peer->engine_node : peer->node;
    if (operation->peer == ANY && operation->view != NONE) {
        const struct view *view = &job->views.items[operation->view];
        int group = set_of_group(job, view->peers);
        node = operation->internal ? set_engine_node(job, group) : set_node(job, group, ANY_OF);
        /* On a communicator of its own, the library answers messages in ways that do not show. */
        if (node == UNKNOWN_NODE || view->internal)
            operation->doubts = DOUBT(OPAQUE_REQUEST);
    }
    if (operation->doubts == DOUBT(OPAQUE_REQUEST) && needs_ended_job(job, operation)) {
        operation->doubts = DOUBT(OTHER_JOB);
        node = graph_add(&job->graph, ANY_OF);
    }
    if (operation->peer_may_differ) {
        int anyone = set_node(job, set_of_group(job, job->whole_group), ANY_OF);
        node = graph_pair(&job->graph, ANY_OF, node, unlikely(job, anyone));
    }
    operation->peer_node = node;
    return operation->node = with_doubts(job, operation->doubts, node);
}

bool is_internal_transfer(const struct operation *operation)
{
    return operation->internal && is_incomplete(operation);
}

int background_node(struct job *job, struct view *view)
{
    if (view->background_node != NONE)
        return view->background_node;
    HASH_TABLE_OF(int, bool) tags = {0};
    int node = graph_add(&job->graph, ANY_OF);
    FOR_SPAN (i, view->transfers) {
        struct operation *operation = &job->operations.items[i];
        if (is_internal_transfer(operation)) {
            graph_link(&job->graph, node, transfer_node(job, operation));
            view->background_doubts |= operation->doubts;
            *hash_insert(&tags, NULL, operation->tag) = true;
        }
    }
    /* Each has a tag of its own. One with no transfer is between two of its rounds. */
    if (!tags.count || (int)tags.count < view->background_calls ||
        !rank_at(job, view->rank)->sees_collective_messages)
        node = UNKNOWN_NODE;
    /* MPI_Comm_idup may wait for that of another communicator, with no message of its own. */
    if (view->is_being_duplicated) {
        view->background_doubts |= DOUBT(OPAQUE_CALL);
        node = with_doubts(job, DOUBT(OPAQUE_CALL), node);
    }
    hash_deinit(&tags);
    return view->background_node = node;
}

static int collective_request_node(struct job *job, struct operation *operation)
{
    struct judgement judgement =
        judge_collective(job, operation->view, &job->steps.items[operation->step]);
    struct view *view = &job->views.items[operation->view];
    int background = background_node(job, view);
    operation->absent = judgement.absent;
    operation->doubts = background == UNKNOWN_NODE ? judgement.doubts
                        : judgement.node == UNKNOWN_NODE
                            ? view->background_doubts
                            : doubts_of_both(view->background_doubts, judgement.doubts);
    if (background == UNKNOWN_NODE && judgement.node == UNKNOWN_NODE && !operation->doubts)
        operation->doubts = DOUBT(OPAQUE_REQUEST);
    operation->may_be_done = operation->state == OP_UNOBSERVED && !judgement.certain;
    return join_proofs(job, background, judgement.node);
}

static int operation_node(struct job *job, struct operation *operation)
{
    if (is_transfer(operation))
        return transfer_node(job, operation);
    if (operation->node == NONE) {
        operation->doubts = DOUBT(OPAQUE_REQUEST);
        operation->node = operation->kind == OP_COLLECTIVE ? collective_request_node(job, operation)
                                                           : UNKNOWN_NODE;
    }
    return operation->node;
}

/* How sure it is that an operation is incomplete and needs another program. */
enum urgency { FINISHED, MOVING, PERHAPS_STUCK, STUCK };

static enum urgency urgency_of(struct job *job, struct operation *operation)
{
    if (!is_incomplete(operation))
        return FINISHED;
    operation_node(job, operation);
    return has_firm_doubt(operation->doubts) ? MOVING
           : operation->may_be_done          ? PERHAPS_STUCK
                                             : STUCK;
}

/* The recorder sees neither whether an unreceived send was buffered, nor whether a transfer that
 * has a match is over. In a wait for both, the send probably holds it up if the transfer has had
 * the time. A large send is hardly ever buffered, so beside one a longer transfer counts as over.
 */
static bool has_had_time(const struct job *job, const struct operation *transfer,
                         int64_t unreceived_bytes)
{
    int64_t limit = unreceived_bytes < SELDOM_BUFFERED_BYTES ? TINY_BYTES : QUICK_BYTES;
    if (!is_transfer(transfer) || transfer->state != OP_UNOBSERVED ||
        transfer->doubts != DOUBT(MATCHED) || transfer->bytes < 0 ||
        (transfer->bytes > limit && transfer->bytes / 2 > unreceived_bytes))
        return false;
    const struct rank *peer = rank_at(job, transfer->peer);
    return transfer->peer == ANY ? job->together
                                 : sampled_together(rank_at(job, transfer->rank), peer) &&
                                       (peer->state != RANK_ACTIVE || peer->finalizing);
}

static struct operation *chosen_operation(struct job *job, int awaited, enum awaited_choice choice)
{
    bool chosen = choice == ALL_THAT_MAY_BE_AWAITED || job->awaited.items[awaited].likely;
    return chosen ? &job->operations.items[job->awaited.items[awaited].operation] : NULL;
}

int awaited_node(struct job *job, struct call *call, enum awaited_choice choice, bool any)
{
    bool any_incomplete = false, any_stuck = false;
    int64_t unreceived_bytes = -1;
    FOR_SPAN (i, call->awaited) {
        struct operation *operation = chosen_operation(job, i, choice);
        enum urgency urgency = operation ? urgency_of(job, operation) : FINISHED;
        any_incomplete |= urgency != FINISHED;
        any_stuck |= urgency == STUCK;
        if (urgency == PERHAPS_STUCK && operation->kind == OP_SEND && !any &&
            operation->bytes > unreceived_bytes)
            unreceived_bytes = operation->bytes;
        if (any && operation && operation->state == OP_COMPLETE)
            call->doubts |= DOUBT(MATCHED);
    }
    if (!any_incomplete) {
        call->doubts |= call->awaited.count ? DOUBT(MATCHED) : 0;
        return UNKNOWN_NODE;
    }
    /* A wait for all is held up by each request that is surely incomplete. If none is, all that
     * can be said is that one of its requests must be. */
    bool all = !any && any_stuck;
    int node = graph_add(&job->graph, all ? ALL_OF : ANY_OF);
    FOR_SPAN (i, call->awaited) {
        struct awaited *awaited = &job->awaited.items[i];
        struct operation *operation = chosen_operation(job, i, choice);
        enum urgency urgency = operation ? urgency_of(job, operation) : FINISHED;
        awaited->shown = false;
        if (urgency == FINISHED || (all && urgency != STUCK))
            continue;
        if (unreceived_bytes >= 0 && has_had_time(job, operation, unreceived_bytes)) {
            call->doubts |= DOUBT(UNSEEN_TRANSFER);
            graph_link(&job->graph, node, operation->peer_node);
            continue;
        }
        awaited->shown = awaited->likely;
        call->hidden_doubts |= awaited->likely ? 0 : operation->doubts;
        graph_link(&job->graph, node,
                   awaited->likely ? operation->node : unlikely(job, operation->node));
    }
    return node;
}
