/* The likely causes of a hang. They explain a verdict, and never change it. */
#include "diagnosis/causes.h"

#include "diagnosis/passes.h"

#include <stdlib.h>

#define WRONG_PEER_KIND                                                                            \
    {                                                                                              \
        "wrong-peer", "wrong peer",                                                                \
            "Check both ranks, which count within the communicator, not within MPI_COMM_WORLD."    \
    }

/* The likeliest first. */
static const struct {
    enum cause cause;
    struct finding_kind kind;
} kinds[CAUSE_COUNT] = {
    {PEER_DIED,
     {"peer-died", "a peer has died",
      "Look in the job's output for why it ended, and call MPI_Abort on fatal errors."}},
    {WRONG_COMMUNICATOR,
     {"wrong-communicator", "wrong communicator", "Send and receive on the same communicator."}},
    {TAG_MISMATCH,
     {"tag-mismatch", "tag mismatch",
      "Use the same tag on both sides or, if both are meant, receive in the order of sending."}},
    {NOT_STARTED,
     {"send-not-started", "a persistent send was not started",
      "Call MPI_Start before every wait: waiting on an inactive request returns at once."}},
    {WRONG_PEER, WRONG_PEER_KIND},

    {PEER_FINALIZED,
     {"peer-finalized", "a peer has finalized",
      "Find the path that ends early. After an error on some ranks only, call MPI_Abort."}},
    {SEND_ASTRAY, WRONG_PEER_KIND},
    {BUFFERING,
     {"relies-on-buffering", "sends that rely on buffering",
      "Post the receives first with MPI_Irecv, or use MPI_Sendrecv."}},
    {LOCK_HELD,
     {"lock-held", "a window lock is held",
      "Unlock before waiting for other ranks, and take locks in the same order everywhere."}},
    {ROOT_MISMATCH,
     {"collective-root-mismatch", "roots disagree", "Pass the same root on every member."}},
    {KIND_MISMATCH,
     {"collective-mismatch", "mismatched collectives",
      "Make every member call the same collectives in the same order; look for an "
      "early return or a loop count that differs by rank."}},
    {COMMUNICATOR_MISMATCH,
     {"collective-communicator-mismatch", "collectives on different communicators",
      "Pass the same communicator, and use communicators in the same order on every rank."}},
    {RECEIVE_CYCLE,
     {"receive-cycle", "a cycle of receives",
      "Let one rank send first, or use MPI_Irecv or MPI_Sendrecv."}},
    {MISSING_SEND,
     {"missing-send", "a missing send",
      "Make the sender and the receiver agree on who sends how many messages."}},
    {SKIPPED,
     {"collective-skipped", "a skipped collective",
      "Call it on every member, even one with no data, or on a communicator of those "
      "that take part."}},
};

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
    if ((class == CALL_COLLECTIVE || class == CALL_DERIVED) && has_members(job, call->view))
        examine_collective(search,
                           &(struct collective){call, &call->step, call->view, call->absent});
    if (call->holder != NONE)
        examine_lock(search, call);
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
        else if (operation && operation->kind == OP_COLLECTIVE)
            examine_collective(search,
                               &(struct collective){call, &job->steps.items[operation->step],
                                                    operation->view, operation->absent});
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

void find_causes(struct diagnosis *diagnosis)
{
    struct search search = {.job = diagnosis->facts};
    search.set_seen = xcalloc(search.job->sets.count, sizeof *search.set_seen);
    search.receiver_explained = xcalloc(search.job->size, sizeof(bool));
    search.sender_explained = xcalloc(search.job->size, sizeof(bool));
    for_each_stuck_call(&search, false, examine_envelopes);
    for_each_stuck_call(&search, false, examine_peers);
    if (!search.cases[WRONG_PEER].count)
        for_each_stuck_call(&search, true, examine_peers);
    for_each_stuck_call(&search, false, examine_call);
    /* Where what the others wait for cannot be seen, those behind them are all there is to go by.
     */
    if (!diagnosis->deadlocked.count && !diagnosis->cycles.count)
        for_each_stuck_call(&search, true, examine_call);
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        examine_cycle(&search, &diagnosis->cycles.items[i]);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_finding(diagnosis, &kinds[i].kind, &search.cases[kinds[i].cause], FINDING_CAUSE);
    free(search.set_seen);
    free(search.receiver_explained);
    free(search.sender_explained);
}
