/* Builds the wait-for graph. A node holds if its rank, call or operation may go on, and each doubt
 * has a node that the solver may take as given. Calls also get `links`, the part that reports show.
 */
#include "diagnosis/collectives.h"
#include "diagnosis/operation_nodes.h"
#include "diagnosis/passes.h"
#include "diagnosis/sets.h"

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
    if (!*call->communicator && *view->peers)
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

/* What one argument about a call has found. */
struct argument {
    int node;
    doubt_set doubts;
};

static struct argument join_arguments(struct job *job, struct argument first,
                                      struct argument second)
{
    if (first.node == UNKNOWN_NODE && second.node == UNKNOWN_NODE)
        return (struct argument){UNKNOWN_NODE, first.doubts | second.doubts};
    if (first.node == UNKNOWN_NODE || second.node == UNKNOWN_NODE)
        return first.node == UNKNOWN_NODE ? second : first;
    return (struct argument){join_proofs(job, first.node, second.node),
                             doubts_of_both(first.doubts, second.doubts)};
}

static struct argument argue_from_requests(struct job *job, struct call *call)
{
    int node = awaited_node(job, call, ALL_THAT_MAY_BE_AWAITED, call->any);
    struct argument all = {with_doubts(job, call->doubts, node), call->doubts};
    if (!call->named_by_arguments)
        return all;
    /* The arguments narrow it down, but prove nothing. */
    call->any = call->step.type.class == CALL_WAIT_ANY || call->polls;
    node = awaited_node(job, call, ONLY_THE_LIKELY, call->any);
    doubt_set doubts = (call->doubts & ~DOUBT(OPAQUE_CALL)) | DOUBT(ARGUMENTS);
    struct argument named = {with_doubts(job, doubts, node), doubts};
    all = join_arguments(job, all, named);
    all.doubts |= node == UNKNOWN_NODE ? 0 : DOUBT(ARGUMENTS);
    return all;
}

/* All that is left for a call that nothing else explains: it needs some rank that is elsewhere. If
 * there is none, it may be a collective that is merely slow. */
static struct argument argue_from_whereabouts(struct job *job, struct call *call, doubt_set doubts)
{
    bool counted = call->step.sequence > 0;
    int elsewhere = counted ? call->absent : members_elsewhere(job, call);
    bool may_be_collective =
        is_collective(call->step.type.class) || call->step.type.class == CALL_OPAQUE;
    if (elsewhere == NONE && may_be_collective)
        doubts |= DOUBT(ALL_ARRIVED);
    doubts |= call->polls ? 0 : DOUBT(OPAQUE_CALL);
    int node = graph_add(&job->graph, ANY_OF);
    return (struct argument){with_doubts(job, doubts, node), doubts};
}

static void link_call(struct job *job, struct call *call, int needed, bool has_requests)
{
    enum call_class class = call->step.type.class;
    call->links.first = (int)job->links.count;
    if (needed != NONE) {
        add_link(job, call, false, needed);
    } else if (call->absent != NONE && (!job->sets.items[call->absent].any || !has_requests)) {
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
}

static int call_node(struct job *job, struct call *call)
{
    enum call_class class = call->step.type.class;
    struct argument requests = argue_from_requests(job, call);
    struct judgement judgement = {UNKNOWN_NODE, NONE, 0, false, NONE};
    if (is_collective(class))
        judgement = judge_collective(job, call->view, &call->step);
    else if (class == CALL_LOCK || class == CALL_EPOCH)
        judgement = judge_window_call(job, call);
    /* A call that is seen outside its waiting loop is at work, so nothing is assumed about it. */
    if (judgement.doubts && call->doubts & DOUBT(NOT_WAITING)) {
        judgement.doubts |= DOUBT(NOT_WAITING);
        judgement.node = with_doubts(job, DOUBT(NOT_WAITING), judgement.node);
    }
    call->absent = judgement.absent;
    if (call->step.sequence <= 0 && is_collective(class) && has_members(job, call->view))
        call->absent = members_elsewhere(job, call);
    link_call(job, call, judgement.needed, requests.node != UNKNOWN_NODE);

    struct argument result =
        join_arguments(job, requests, (struct argument){judgement.node, judgement.doubts});
    if (result.node == UNKNOWN_NODE)
        result = argue_from_whereabouts(job, call, result.doubts);
    call->doubts = result.doubts;
    /* Where two arguments each rest on an assumption, the report must name one of them. */
    doubt_set of_requests = requests.doubts;
    FOR_SPAN (i, call->awaited)
        of_requests |= job->operations.items[job->awaited.items[i].operation].doubts;
    if (judgement.node != UNKNOWN_NODE && judgement.doubts && of_requests)
        call->hidden_doubts |= (judgement.doubts | of_requests) & assumable_doubts();
    return result.node;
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
            graph_link(&job->graph, rank->engine_node, UNKNOWN_NODE);
    }
}

static int finalize_node(struct job *job, const struct rank *rank, struct call *call)
{
    call->links.first = (int)job->links.count;
    /* Until it is finalizing it may be in a callback, which need not have left a frame. */
    call->doubts = rank->finalizing ? 0 : call->doubts | (call->waiting ? 0 : DOUBT(NOT_WAITING));
    if (job->sets.items[job->unfinalized].ranks.count && rank->finalizing)
        add_link(job, call, true, call->absent = job->unfinalized);
    return with_doubts(job, call->doubts, graph_add(&job->graph, ANY_OF));
}

static void build_rank(struct job *job, struct rank *rank)
{
    if (rank->doubts)
        graph_link(&job->graph, rank->node,
                   with_doubts(job, rank->doubts, graph_add(&job->graph, ANY_OF)));
    FOR_SPAN (i, rank->calls) {
        struct call *call = &job->calls.items[i];
        if (call->step.type.class == CALL_FINALIZE) {
            graph_link(&job->graph, rank->node, finalize_node(job, rank, call));
        } else if (call->blocked && rank->uninitialized &&
                   job->sets.items[job->unstarted].ranks.count) {
            call->links.first = (int)job->links.count;
            add_link(job, call, true, job->unstarted);
            graph_link(&job->graph, rank->node, set_node(job, job->unstarted, ALL_OF));
        } else if (call->blocked || call->polls) {
            graph_link(&job->graph, rank->node, call_node(job, call));
        }
    }
    build_engine(job, rank);
}

/* Setting these doubts aside assumes only that a call needs some rank. So they hold all the same
 * while any rank may go on. */
static void link_open_ended_doubts(struct job *job)
{
    int anyone = unlikely(job, set_engine_node(job, set_of_group(job, job->whole_group)));
    graph_link(&job->graph, DOUBT_OPAQUE_CALL, anyone);
    graph_link(&job->graph, DOUBT_POLLING, anyone);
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
        if (rank->state == RANK_ACTIVE && !rank->finalizing && !rank->polls)
            graph_link(&job->graph, rank->node, outside_mpi);
    }
    for (int number = 0; number < job->size; number++) {
        if (rank_at(job, number)->state != RANK_UNREAD)
            build_rank(job, rank_at(job, number));
    }
    link_open_ended_doubts(job);
}
