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

static void examine_envelopes(struct search *search, const struct call *call)
{
    FOR_SPAN (i, call->awaited) {
        const struct operation *operation = holding_up(search->job, call, i);
        if (operation && operation->kind == OP_RECEIVE)
            find_near_miss(search, operation);
    }
}

static void examine_peers(struct search *search, const struct call *call)
{
    bool behind = rank_at(search->job, call->rank)->role == ROLE_BEHIND;
    FOR_SPAN (i, call->awaited) {
        const struct operation *operation = holding_up(search->job, call, i);
        if (operation && operation->kind == OP_RECEIVE)
            (behind ? find_send_astray : find_wrong_peer)(search, operation);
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
                           .set_seen = xcalloc(job->sets.count, sizeof(bool)),
                           .receiver_explained = xcalloc(job->size, sizeof(bool)),
                           .sender_explained = xcalloc(job->size, sizeof(bool))};
}

static void search_end(struct search *search, struct diagnosis *diagnosis)
{
    choose_causes(diagnosis, &search->candidates);
    free(search->set_seen);
    free(search->receiver_explained);
    free(search->sender_explained);
}

void find_causes(struct diagnosis *diagnosis)
{
    struct search search = search_begin(diagnosis->facts);
    for_each_stuck_call(&search, false, examine_envelopes);
    for_each_stuck_call(&search, false, examine_peers);
    if (!has_candidate(&search.candidates, SUPPORT_SHOWN))
        for_each_stuck_call(&search, true, examine_peers);
    for_each_stuck_call(&search, false, examine_call);
    /* Where what the others wait for cannot be seen, those behind them are all there is to go by.
     */
    bool blind = !diagnosis->deadlocked.count && !diagnosis->cycles.count;
    if (blind)
        for_each_stuck_call(&search, true, examine_call);
    find_collective_causes(&search, blind ? ALL_STUCK_RANKS : RANKS_AT_FAULT);
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        examine_cycle(&search, &diagnosis->cycles.items[i]);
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
    search_end(&search, diagnosis);
}
