/* The likely causes of a hang. They explain a verdict, and never change it. */
#include "diagnosis/causes.h"

#include "diagnosis/passes.h"

#include <stdlib.h>

/* The program's operation that this entry shows to need another rank, or NULL. */
static const struct operation *holding_up(const struct job *job, const struct call *call,
                                          int awaited)
{
    const struct operation *operation =
        &job->operations.items[job->awaited.items[awaited].operation];
    bool needs_peer = is_waiting_for_peer(operation);
    /* While MPI_Sendrecv waits for its send, its receive is as telling. */
    bool shown = job->awaited.items[awaited].shown ||
                 (call->step.type.class == CALL_SENDRECV && is_incomplete(operation));
    return shown && needs_peer && !operation->internal && !waits_for_group(call->step.type.class)
               ? operation
               : NULL;
}

/* Looks for a mistake that is in view, and stands between a transfer and its other half. */
static void examine_mismatches(struct search *search, const struct call *call)
{
    bool behind = rank_at(search->job, call->rank)->role == ROLE_BEHIND;
    FOR_SPAN (i, call->awaited) {
        const struct operation *operation = holding_up(search->job, call, i);
        if (!operation || !is_transfer(operation))
            continue;
        bool receives = operation->kind == OP_RECEIVE;
        if (!behind && ((receives && find_wildcard_mistake(search, call, operation)) ||
                        find_unstarted(search, operation)))
            continue;
        if (receives)
            find_near_miss(search, operation, true);
    }
}

static bool is_held_up_by(const struct job *job, const struct call *call, int operation)
{
    FOR_SPAN (i, call->awaited) {
        if (job->awaited.items[i].operation == operation && holding_up(job, call, i))
            return true;
    }
    return false;
}

/* A send with a wrong argument blocks although its receive has been posted in good time. A receive
 * from any source may be meant to stay posted, so it is passed over where its rank's own send is
 * there to explain the wait. */
static void examine_posted_receives(struct search *search, const struct call *call)
{
    enum { EXAMINED_LIMIT = 32 };
    const struct job *job = search->job;
    const struct operation *awaited = first_shown(job, call);
    bool takes_wildcards = !awaited || awaited->kind != OP_SEND;
    int examined = 0;
    FOR_SPAN (i, rank_at(job, call->rank)->operations) {
        const struct operation *receive = &job->operations.items[i];
        if (receive->kind != OP_RECEIVE || receive->internal || receive->cancelled ||
            !is_unmatched(receive->state) || receive->tag == UNTOLD ||
            (receive->peer == ANY ? !takes_wildcards : receive->peer < 0))
            continue;
        if (examined++ == EXAMINED_LIMIT)
            return;
        const struct envelope *envelope = envelope_at(job, job->views.items[receive->view].id,
                                                      receive->rank, receive->peer, receive->tag);
        bool has_no_message = receive->peer == ANY || (envelope && !envelope->messages);
        if (has_no_message && !is_held_up_by(job, call, i))
            find_near_miss(search, receive, false);
    }
}

static void examine_call(struct search *search, const struct call *call)
{
    const struct job *job = search->job;
    enum call_class class = call->step.type.class;
    if (class == CALL_FINALIZE && !search->set_seen[job->unfinalized]) {
        search->set_seen[job->unfinalized] = true;
        for (int number = 0; !job->sets.items[job->unfinalized].ranks.count && number < job->size;
             number++) {
            if (rank_at(job, number)->state == RANK_EXITED)
                find_gone_peer(search, call, number);
        }
    }
    FOR_SPAN (i, call->awaited) {
        const struct operation *operation = holding_up(job, call, i);
        if (operation && operation->kind == OP_RECEIVE)
            examine_receive(search, call, operation);
        else if (operation && operation->kind == OP_SEND)
            examine_send(search, call, operation);
    }
}

static void for_each_stuck_call(struct search *search, bool behind,
                                void (*examine)(struct search *, const struct call *))
{
    const struct job *job = search->job;
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        FOR_SPAN (i, rank->calls) {
            if (rank->stuck && (rank->role == ROLE_BEHIND) == behind &&
                (job->calls.items[i].blocked || job->calls.items[i].polls))
                examine(search, &job->calls.items[i]);
        }
    }
}

static struct search search_begin(struct job *job)
{
    return (struct search){.job = job,
                           .strays = strays_of(job),
                           .has_rival = xcalloc(job->size, sizeof(bool)),
                           .in_even_cycle = xcalloc(job->size, sizeof(bool)),
                           .set_seen = xcalloc(job->sets.count, sizeof(bool)),
                           .receiver_explained = xcalloc(job->size, sizeof(bool)),
                           .sender_explained = xcalloc(job->size, sizeof(bool))};
}

static void search_end(struct search *search, struct diagnosis *diagnosis)
{
    choose_causes(diagnosis, &search->candidates);
    strays_deinit(&search->strays);
    free(search->has_rival);
    free(search->in_even_cycle);
    free(search->set_seen);
    free(search->receiver_explained);
    free(search->sender_explained);
}

void find_causes(struct diagnosis *diagnosis)
{
    struct search search = search_begin(diagnosis->facts);
    for_each_stuck_call(&search, false, examine_mismatches);
    if (!search.has_explanation)
        for_each_stuck_call(&search, true, examine_mismatches);
    if (!search.has_explanation)
        for_each_stuck_call(&search, false, examine_posted_receives);
    if (!search.has_explanation)
        for_each_stuck_call(&search, true, examine_posted_receives);
    for_each_stuck_call(&search, false, examine_requests);
    FOR_EACH_ITEM (cycle, diagnosis->cycles)
        examine_cycle(&search, cycle);
    for_each_stuck_call(&search, false, examine_call);
    /* Where what the others wait for cannot be seen, those behind them are all there is to go by.
     */
    bool blind = !diagnosis->deadlocked.count && !diagnosis->cycles.count;
    if (blind)
        for_each_stuck_call(&search, true, examine_call);
    find_collective_causes(&search, blind ? ALL_STUCK_RANKS : RANKS_AT_FAULT);
    settle_order_causes(&search);
    search_end(&search, diagnosis);
}

static void examine_dead_peers(struct search *search, const struct call *call)
{
    FOR_SPAN (i, call->links) {
        const struct link *link = &search->job->links.items[i];
        if (!link->is_set && !call->any && rank_at(search->job, link->target)->state == RANK_EXITED)
            find_gone_peer(search, call, link->target);
    }
}

/* The job may be healthy and slow, so these rules name only what would be a mistake even then. */
void find_causes_of_stall(struct diagnosis *diagnosis)
{
    struct search search = search_begin(diagnosis->facts);
    for_each_stuck_call(&search, false, examine_dead_peers);
    find_collective_causes(&search, ONLY_CONTRADICTIONS);
    for_each_stuck_call(&search, false, examine_requests);
    for_each_stuck_call(&search, false, examine_finalize);
    search_end(&search, diagnosis);
}
