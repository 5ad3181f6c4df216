#include "diagnosis/job.h"

#include <stdlib.h>

struct job *job_create(void)
{
    struct job *job = xcalloc(1, sizeof *job);
    const char *empty = job->empty = text_intern(&job->texts, "");
    job->absent_rank = (struct rank){.sample_id = empty,
                                     .host = empty,
                                     .error = empty,
                                     .problem = empty,
                                     .stack = empty,
                                     .location = empty,
                                     .function = empty,
                                     .role = ROLE_OTHER,
                                     .node = UNKNOWN_NODE,
                                     .engine_node = UNKNOWN_NODE};
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
        graph_add(&job->graph, ANY_OF);
    return job;
}

struct rank *job_add_rank(struct job *job, int number)
{
    while (job->rank_indexes.count <= (size_t)number)
        *vector_append(&job->rank_indexes) = 0;
    struct rank *rank = vector_append(&job->ranks);
    *rank = job->absent_rank;
    rank->number = number;
    job->rank_indexes.items[number] = (int)job->ranks.count;
    return rank;
}

void job_close(struct job *job)
{
    char group[32];
    snprintf(group, sizeof group, "0-%d", job->size - 1);
    job->whole_group = text_intern(&job->texts, group);
    job->allowance = (1 << 22) + 32 * (int64_t)(job->views.count + job->operations.count);
}

void job_destroy(struct job *job)
{
    for (size_t i = 0; i < job->sets.count; i++) {
        free(job->sets.items[i].ranks.items);
        rank_set_deinit(&job->sets.items[i].dense);
    }
    void *arrays[] = {job->ranks.items,       job->views.items,   job->operations.items,
                      job->steps.items,       job->calls.items,   job->awaited.items,
                      job->links.items,       job->history.items, job->sets.items,
                      job->rank_indexes.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    free(job->details.items);
    free(job->sites.items);
    free(job->nearby_calls.items);
    free(job->numbers.items);
    free(job->past_transfers.items);
    free(job->idle_requests.items);
    free(job->peer_counts.items);
    hash_deinit(&job->counts);
    hash_deinit(&job->frames.frames);
    hash_deinit(&job->view_indexes);
    hash_deinit(&job->step_indexes);
    hash_deinit(&job->channels);
    hash_deinit(&job->envelopes);
    hash_deinit(&job->loose_sends);
    hash_deinit(&job->channel_doubts);
    hash_deinit(&job->sets_of_groups);
    hash_deinit(&job->spokesmen);
    hash_deinit(&job->meetings);
    graph_deinit(&job->graph);
    text_pool_deinit(&job->texts);
    free(job);
}

struct rank *rank_at(const struct job *job, int number)
{
    int index = (size_t)number < job->rank_indexes.count ? job->rank_indexes.items[number] : 0;
    return index ? &job->ranks.items[index - 1] : (struct rank *)&job->absent_rank;
}

struct view *view_of(const struct job *job, const char *id, int rank)
{
    struct span views = rank_at(job, rank)->views;
    if (views.count > VIEWS_SEARCHED) {
        const int *index = hash_find(&job->view_indexes, {text_number(id), rank});
        if (index)
            return &job->views.items[*index];
        views.count = VIEWS_SEARCHED;
    }
    /* Of two with one id, the later counts. */
    for (int i = views.first + views.count; i-- > views.first;) {
        if (job->views.items[i].id == id)
            return &job->views.items[i];
    }
    return NULL;
}

bool has_members(const struct job *job, int view)
{
    return view != NONE && *job->views.items[view].peers;
}

int group_member(const char *group, int position)
{
    struct rank_set members = {0};
    struct error ignored;
    int rank = rank_set_parse(&members, group, &ignored) ? rank_set_at(&members, position) : NONE;
    rank_set_deinit(&members);
    return rank;
}

struct view *counterpart(const struct job *job, const struct view *view, int rank)
{
    struct view *other = view_of(job, view->id, rank);
    /* An id may be used again once its communicator has been freed. */
    return other && (other->group == view->peers || other->group == view->group) ? other : NULL;
}

struct channel *channel_between(struct job *job, const char *id, int from, int to)
{
    bool is_new;
    struct channel *channel = hash_insert(&job->channels, &is_new, {text_number(id), from, to});
    if (is_new)
        *channel = (struct channel){
            .id = id, .from = from, .to = to, .newest_sent = NONE, .newest_taken = NONE};
    return channel;
}

bool is_incomplete(const struct operation *operation)
{
    return operation->kind != OP_MESSAGE && operation->state != OP_COMPLETE &&
           operation->state != OP_INACTIVE;
}

bool is_transfer(const struct operation *operation)
{
    return operation->kind == OP_SEND || operation->kind == OP_RECEIVE;
}

bool is_waiting_for_peer(const struct operation *operation)
{
    return !has_firm_doubt(operation->doubts & ~DOUBT(APART));
}

bool is_unmatched(enum operation_state state)
{
    return state == OP_UNOBSERVED || state == OP_PENDING;
}

void add_awaited(struct job *job, struct call *call, int operation, bool likely)
{
    *vector_append(&job->awaited) = (struct awaited){operation, likely, false};
    call->awaited.count++;
}

bool is_single_transfer(enum call_class class)
{
    return class == CALL_SEND || class == CALL_RECEIVE || class == CALL_PROBE;
}

bool waits_for_requests(enum call_class class)
{
    return is_single_transfer(class) || class == CALL_SENDRECV || class == CALL_WAIT ||
           class == CALL_WAIT_ALL || class == CALL_WAIT_ANY;
}

bool is_collective(enum call_class class)
{
    return class == CALL_COLLECTIVE || class == CALL_DERIVED;
}

bool waits_for_group(enum call_class class)
{
    return is_collective(class) || class == CALL_LOCK || class == CALL_EPOCH ||
           class == CALL_FINALIZE;
}

bool is_rooted(enum data_flow flow)
{
    return flow == FLOW_FROM_ROOT || flow == FLOW_TO_ROOT;
}

bool is_held(const struct rank *rank)
{
    return rank->state == RANK_BLOCKED || rank->polls;
}

bool shows_queues_without_counters(const struct rank *rank)
{
    return rank->sees_matching && !rank->counts_arrivals;
}

uint64_t wrapped_count(const struct view *view, uint64_t count)
{
    return count & UINT64_MAX >> (64 - view->counter_bits);
}

bool spend(struct job *job, size_t steps)
{
    if ((int64_t)steps > job->allowance)
        return false;
    job->allowance -= (int64_t)steps;
    return true;
}

int with_doubts(struct job *job, doubt_set doubts, int node)
{
    if (!doubts || node == UNKNOWN_NODE)
        return node;
    int either = graph_add(&job->graph, ANY_OF);
    graph_link(&job->graph, either, node);
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        if (doubts & set_of_doubt(doubt))
            graph_link(&job->graph, either, doubt);
    }
    return either;
}

doubt_set all_doubts_of(const struct job *job, const struct rank *rank)
{
    doubt_set doubts = rank->doubts;
    FOR_SPAN (index, rank->calls) {
        const struct call *call = &job->calls.items[index];
        doubts |= call->blocked || call->polls ? call->doubts | call->hidden_doubts : 0;
        FOR_SPAN (i, call->awaited) {
            if (job->awaited.items[i].shown)
                doubts |= job->operations.items[job->awaited.items[i].operation].doubts;
        }
    }
    return doubts;
}

bool may_be_moving(const struct job *job, const struct rank *rank)
{
    return all_doubts_of(job, rank) &
           (DOUBT(CHANGING) | DOUBT(IN_TRANSIT) | DOUBT(MATCHED) | DOUBT(ALL_ARRIVED));
}

bool sampled_together(const struct rank *rank, const struct rank *other)
{
    return rank->settled && *rank->sample_id && rank->sample_id == other->sample_id &&
           (other->settled || other->state != RANK_BLOCKED);
}
