/* Builds the wait-for graph. A node holds if its rank, call or operation may go on. It is solved
 * twice: with DOUBT_NODE holding, what fails to hold is deadlocked; without, what holds can be
 * released by ranks that are outside MPI. Calls also get `links`, the part that reports show. */
#include "diagnosis/collectives.h"
#include "diagnosis/messages.h"
#include "diagnosis/passes.h"
#include "diagnosis/sets.h"

static int with_doubt(struct job *job, enum doubt doubt, int node)
{
    return doubt && node != DOUBT_NODE ? graph_pair(&job->graph, ANY_OF, DOUBT_NODE, node) : node;
}

/* Two proofs about one thing: it may go on only if both allow it. */
static int join_proofs(struct job *job, int first, int second)
{
    if (first == DOUBT_NODE || second == DOUBT_NODE)
        return first == DOUBT_NODE ? second : first;
    return graph_pair(&job->graph, ALL_OF, first, second);
}

static int transfer_node(struct job *job, struct operation *operation)
{
    if (operation->node != NONE)
        return operation->node;
    operation->doubt = transfer_doubt(job, operation);
    const struct rank *peer = rank_at(job, operation->peer);
    const struct view *view = &job->views.items[operation->view];
    int node = operation->internal ? peer->engine_node : peer->node;
    if (operation->peer == ANY) {
        int group = set_of_group(job, view->peers);
        node = operation->internal ? set_engine_node(job, group) : set_node(job, group, ANY_OF);
        /* On a communicator of its own, the library answers messages in ways that do not show. */
        if (node == DOUBT_NODE || view->internal)
            operation->doubt = DOUBT_OPAQUE_REQUEST;
    }
    operation->peer_node = node;
    return operation->node = with_doubt(job, operation->doubt, node);
}

static bool is_internal_transfer(const struct operation *operation)
{
    return operation->internal && is_incomplete(operation);
}

/* Holds if a nonblocking collective on the communicator may get further. */
static int background_node(struct job *job, struct view *view)
{
    if (view->background_node != NONE)
        return view->background_node;
    HASH_TABLE_OF(int, bool) tags = {0};
    int node = graph_add(&job->graph, ANY_OF);
    FOR_SPAN (i, view->transfers) {
        struct operation *operation = &job->operations.items[i];
        if (is_internal_transfer(operation)) {
            graph_link(&job->graph, node, transfer_node(job, operation));
            *hash_insert(&tags, NULL, operation->tag) = true;
        }
    }
    /* Each has a tag of its own. One with no transfer is between two of its rounds. */
    if ((int)tags.count < view->background_calls ||
        !rank_at(job, view->rank)->sees_collective_messages)
        node = DOUBT_NODE;
    hash_deinit(&tags);
    return view->background_node = node;
}

static int collective_request_node(struct job *job, struct operation *operation)
{
    struct judgement judgement =
        judge_collective(job, operation->view, &job->steps.items[operation->step]);
    int background = background_node(job, &job->views.items[operation->view]);
    operation->absent = judgement.absent;
    operation->doubt = background == DOUBT_NODE ? judgement.doubt : NO_DOUBT;
    operation->may_be_done = operation->state == OP_UNOBSERVED && !judgement.certain;
    return join_proofs(job, background, judgement.node);
}

static int operation_node(struct job *job, struct operation *operation)
{
    if (is_transfer(operation))
        return transfer_node(job, operation);
    if (operation->node == NONE) {
        operation->doubt = DOUBT_OPAQUE_REQUEST;
        operation->node =
            operation->kind == OP_COLLECTIVE ? collective_request_node(job, operation) : DOUBT_NODE;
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
    return operation->doubt ? MOVING : operation->may_be_done ? PERHAPS_STUCK : STUCK;
}

/* The recorder sees neither whether an unreceived send was buffered, nor whether a transfer that
 * has a match is over. In a wait for both, the send is what holds it up if the transfer has had the
 * time. A large send is hardly ever buffered, so beside one a longer transfer counts as over. */
static bool has_had_time(const struct job *job, const struct operation *transfer,
                         int64_t unreceived_bytes)
{
    int64_t limit = unreceived_bytes < SURELY_UNBUFFERED ? TINY_BYTES : QUICK_BYTES;
    if (!is_transfer(transfer) || transfer->state != OP_UNOBSERVED ||
        transfer->doubt != DOUBT_MATCHED || transfer->bytes < 0 ||
        (transfer->bytes > limit && transfer->bytes / 2 > unreceived_bytes))
        return false;
    const struct rank *peer = rank_at(job, transfer->peer);
    return transfer->peer == ANY ? job->together
                                 : sampled_together(rank_at(job, transfer->rank), peer) &&
                                       (peer->state != RANK_ACTIVE || peer->finalizing);
}

static int awaited_node(struct job *job, struct call *call)
{
    bool any_incomplete = false, any_stuck = false;
    int64_t unreceived_bytes = -1;
    FOR_SPAN (i, call->awaited) {
        struct operation *operation = &job->operations.items[job->awaited.items[i].operation];
        enum urgency urgency = urgency_of(job, operation);
        any_incomplete |= urgency != FINISHED;
        any_stuck |= urgency == STUCK;
        if (urgency == PERHAPS_STUCK && operation->kind == OP_SEND && !call->any &&
            operation->bytes > unreceived_bytes)
            unreceived_bytes = operation->bytes;
        if (call->any && operation->state == OP_COMPLETE)
            call->doubt = DOUBT_MATCHED;
    }
    if (!any_incomplete) {
        call->doubt = call->awaited.count ? DOUBT_MATCHED : call->doubt;
        return DOUBT_NODE;
    }
    /* A wait for all is held up by each request that is surely incomplete. If none is, all that
     * can be said is that one of its requests must be. */
    bool all = !call->any && any_stuck;
    int node = graph_add(&job->graph, all ? ALL_OF : ANY_OF);
    FOR_SPAN (i, call->awaited) {
        struct awaited *awaited = &job->awaited.items[i];
        struct operation *operation = &job->operations.items[awaited->operation];
        enum urgency urgency = urgency_of(job, operation);
        if (urgency == FINISHED || (all && urgency != STUCK))
            continue;
        if (unreceived_bytes >= 0 && has_had_time(job, operation, unreceived_bytes)) {
            graph_link(&job->graph, node, operation->peer_node);
            continue;
        }
        awaited->shown = awaited->likely;
        graph_link(&job->graph, node,
                   awaited->likely ? operation->node
                                   : graph_pair(&job->graph, ALL_OF, DOUBT_NODE, operation->node));
    }
    return with_doubt(job, call->doubt, node);
}

static void add_link(struct job *job, struct call *call, bool is_set, int target)
{
    if (target >= 0 && (is_set || target < job->size)) {
        *vector_append(&job->links) = (struct link){is_set, target};
        call->links.count++;
    }
}

/* `in_background` says that the messages of a nonblocking collective have been linked already. */
static void link_operation(struct job *job, struct call *call, const struct operation *operation,
                           bool *in_background)
{
    if (operation->view == NONE)
        return;
    const struct view *view = &job->views.items[operation->view];
    if (!*call->communicator)
        call->communicator = view->id;
    if (is_transfer(operation) && operation->peer == ANY) {
        add_link(job, call, true, set_of_group(job, view->peers));
    } else if (is_transfer(operation)) {
        add_link(job, call, false, operation->peer);
    } else if (operation->absent != NONE) {
        add_link(job, call, true, operation->absent);
    } else if (operation->kind == OP_COLLECTIVE && !*in_background) {
        *in_background = true;
        FOR_SPAN (i, view->transfers) {
            if (is_internal_transfer(&job->operations.items[i]))
                add_link(job, call, false, job->operations.items[i].peer);
        }
    }
}

static int call_node(struct job *job, struct call *call)
{
    enum call_class class = call->step.type.class;
    struct judgement judgement = {DOUBT_NODE, NONE, DOUBT_OPAQUE_CALL, false, NONE};
    int node = awaited_node(job, call);
    if (is_collective(class))
        judgement = judge_collective(job, call->view, &call->step);
    else if (class == CALL_LOCK || class == CALL_EPOCH)
        judgement = judge_window_call(job, call);
    if (call->doubt && judgement.doubt != DOUBT_OPAQUE_CALL)
        call->doubt = judgement.doubt;

    call->absent = judgement.absent;
    bool counted = call->step.sequence > 0;
    if (!counted && is_collective(class))
        call->absent = members_elsewhere(job, call);
    call->links.first = (int)job->links.count;
    if (judgement.needed != NONE) {
        add_link(job, call, false, judgement.needed);
    } else if (call->absent != NONE && (!job->sets.items[call->absent].any || node == DOUBT_NODE)) {
        add_link(job, call, true, call->absent);
        call->any = false;
    } else {
        int shown = 0;
        bool in_background = false;
        FOR_SPAN (i, call->awaited) {
            shown += job->awaited.items[i].shown;
            if (job->awaited.items[i].shown)
                link_operation(job, call, &job->operations.items[job->awaited.items[i].operation],
                               &in_background);
        }
        /* The proof needs "any" for these; the program does not mean it. */
        call->any &= class == CALL_WAIT_ANY || (shown > 1 && class != CALL_SENDRECV);
    }
    return join_proofs(job, node, judgement.node);
}

static void build_engine(struct job *job, const struct rank *rank)
{
    graph_link(&job->graph, rank->engine_node, rank->node);
    FOR_SPAN (i, rank->operations) {
        const struct operation *operation = &job->operations.items[i];
        if (operation->kind == OP_COLLECTIVE && is_incomplete(operation))
            graph_link(&job->graph, rank->engine_node,
                       background_node(job, &job->views.items[operation->view]));
        else if (operation->kind == OP_OTHER && is_incomplete(operation) && !operation->internal)
            graph_link(&job->graph, rank->engine_node, DOUBT_NODE);
    }
}

static void build_rank(struct job *job, struct rank *rank)
{
    if (rank->free_threads && !rank->finalizing && rank->state == RANK_BLOCKED && !rank->doubt)
        rank->doubt = DOUBT_THREADS;
    if (rank->doubt)
        graph_link(&job->graph, rank->node, DOUBT_NODE);
    FOR_SPAN (i, rank->calls) {
        struct call *call = &job->calls.items[i];
        if (call->step.type.class == CALL_FINALIZE) {
            call->links.first = (int)job->links.count;
            call->doubt = rank->finalizing ? NO_DOUBT : DOUBT_OPAQUE_CALL;
            if (job->sets.items[job->unfinalized].ranks.count && rank->finalizing)
                add_link(job, call, true, call->absent = job->unfinalized);
            if (call->doubt)
                graph_link(&job->graph, rank->node, DOUBT_NODE);
        } else if (call->blocked && rank->uninitialized &&
                   job->sets.items[job->unstarted].ranks.count) {
            call->links.first = (int)job->links.count;
            add_link(job, call, true, job->unstarted);
            graph_link(&job->graph, rank->node, set_node(job, job->unstarted, ALL_OF));
        } else if (call->blocked) {
            graph_link(&job->graph, rank->node, call_node(job, call));
        }
    }
    build_engine(job, rank);
}

void build_waits(struct job *job)
{
    int outside_mpi = graph_add(&job->graph, ALL_OF);
    job->unfinalized = set_create(job, false);
    job->unstarted = set_create(job, false);
    for (int number = 0; number < job->size; number++) {
        struct rank *rank = rank_at(job, number);
        if (!rank->finalizing && rank->state != RANK_EXITED)
            set_add(job, job->unfinalized, number);
        if (rank->uninitialized && rank->state == RANK_ACTIVE && !rank->calls.count)
            set_add(job, job->unstarted, number);
        if (rank->state == RANK_UNREAD)
            continue;
        rank->node = graph_add(&job->graph, ANY_OF);
        rank->engine_node = graph_add(&job->graph, ANY_OF);
        if (rank->state == RANK_ACTIVE && !rank->finalizing)
            graph_link(&job->graph, rank->node, outside_mpi);
    }
    for (int number = 0; number < job->size; number++) {
        if (rank_at(job, number)->state != RANK_UNREAD)
            build_rank(job, rank_at(job, number));
    }
}
