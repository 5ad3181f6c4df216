/* Why a send or a receive has no partner, where no wrong argument explains it: the other half is
 * missing, or its rank cannot get to it. */
#include "diagnosis/causes.h"
#include "diagnosis/counts.h"
#include "diagnosis/outlooks.h"
#include "diagnosis/prospects.h"

#include <stdlib.h>

#define AGREE "Make the sender and the receiver agree on who sends how many messages."
#define CHECK_SEND "See whether the sender has the matching send further on."
#define CHECK_RECEIVE "See whether the receiver has the matching receive further on."

static const struct cause_kind missing_send = {"missing-send", "a missing send", AGREE, CHECK_SEND};
static const struct cause_kind missing_receive = {"missing-receive", "a missing receive", AGREE,
                                                  CHECK_RECEIVE};
static const struct cause_kind finalized_without_sending = {
    "peer-finalized", "a peer has finalized without sending",
    "Add the missing send, or drop the receive. If the peer left early after an error, call "
    "MPI_Abort there.",
    CHECK_SEND};
static const struct cause_kind finalized_without_receiving = {
    "peer-finalized", "a peer has finalized without receiving",
    "Add the missing receive, or drop the send. If the peer left early after an error, call "
    "MPI_Abort there.",
    CHECK_RECEIVE};
static const struct cause_kind call_order = {
    "call-order", "a message and a collective in opposite orders",
    "Put the send and its receive on the same side of the collective, or use a nonblocking call "
    "and wait after it.",
    CHECK_SEND};
static const struct cause_kind skipped = {
    "collective-skipped", "a skipped collective",
    "Call it on every member, even one with no data, or on a communicator of those that take part.",
    "Count the calls of that collective on each member's path."};
static const struct cause_kind buffering = {
    "relies-on-buffering", "sends that rely on buffering",
    "Post the receives first with MPI_Irecv, or use MPI_Sendrecv.", CHECK_RECEIVE};
static const struct cause_kind receive_cycle = {
    "receive-cycle", "a cycle of receives",
    "Let one rank send first, or use MPI_Irecv or MPI_Sendrecv.", CHECK_SEND};

/* A wrong argument that fits this rank's wait makes these explanations less likely. */
static struct candidate *propose_unless_explained(struct search *search,
                                                  const struct cause_kind *kind,
                                                  enum support support, int rank, int other)
{
    if ((search->has_rival[rank] || search->has_explanation) && support > SUPPORT_FITS)
        support = SUPPORT_FITS;
    return propose(&search->candidates, kind, support, rank, other);
}

static void say_rank_is(struct words *words, const struct job *job, int rank)
{
    say(words, "rank %d ", rank);
    say_whereabouts(words, job, rank);
}

/* The collective that a rank waits in or for, or NULL. */
static const struct step *collective_of(const struct job *job, int rank, int *absent)
{
    const struct call *call = first_blocked_call(job, rank);
    const struct operation *request = first_shown(job, call);
    if (request && request->kind == OP_COLLECTIVE) {
        *absent = request->absent;
        return &job->steps.items[request->step];
    }
    *absent = call ? call->absent : NONE;
    return call && (is_collective(call->step.type.class) || call->step.type.class == CALL_EPOCH)
               ? &call->step
               : NULL;
}

/* Whether `rank` has yet to call the collective in which its peer waits. */
static struct prospect prospect_of_joining(const struct job *job, int rank, const struct step *step,
                                           int absent)
{
    const struct set *set = absent == NONE ? NULL : &job->sets.items[absent];
    if (set && set->ranks.count &&
        !bsearch(&rank, set->ranks.items, set->ranks.count, sizeof rank, compare_ranks))
        return (struct prospect){PROSPECT_UNKNOWN, job->empty, job->empty};
    return prospect_of_function(job, rank, step);
}

static int count_soon(const struct job *job, int rank, const char *name)
{
    int count = 0;
    FOR_SPAN (i, first_blocked_call(job, rank)->later_calls)
        count += job->nearby_calls.items[i].soon && job->nearby_calls.items[i].name == name;
    return count;
}

/* The rank's next call of that function may be meant for a later one of its peer. */
static bool joins_that_very_call(const struct job *job, int rank, int peer,
                                 const struct prospect *joining)
{
    return joining->kind == PROSPECT_SOON &&
           count_soon(job, rank, joining->name) > count_soon(job, peer, joining->name);
}

static const char *name_of(const struct step *step)
{
    return *step->name ? step->name : "the collective";
}

static void say_joining(struct words *words, int rank, const struct prospect *joining)
{
    say(words, "Rank %d has %s%s%s further on.", rank, joining->name,
        *joining->location ? " at " : "", joining->location);
}

static void propose_skipped(struct search *search, int rank, int peer,
                            const struct prospect *joining)
{
    struct candidate *candidate = propose(&search->candidates, &skipped, SUPPORT_FITS, peer, rank);
    if (!candidate)
        return;
    say(&candidate->seen, "Rank %d ", peer);
    say_whereabouts(&candidate->seen, search->job, peer);
    say_text(&candidate->seen, ", but ");
    say_rank_is(&candidate->seen, search->job, rank);
    say_text(&candidate->seen, ".");
    say_joining(evidence_against(candidate), rank, joining);
    say(evidence_for(candidate), "That call may be meant for a later one of rank %d.", peer);
}

/* Proposes that a transfer and the collective of its peer stand in opposite orders. Gives the
 * support, which is SUPPORT_WEAK without a proposal. */
static enum support examine_order(struct search *search, const struct operation *transfer,
                                  const struct outlook *partner, const struct cause_kind *kind)
{
    const struct job *job = search->job;
    int absent, rank = transfer->rank, peer = partner->rank;
    const struct step *step = collective_of(job, peer, &absent);
    struct prospect joining = prospect_of_joining(job, rank, step, absent);
    if (partner->kind == OUTLOOK_NEVER || joining.kind == PROSPECT_NEVER)
        return SUPPORT_WEAK;
    enum support support =
        partner->kind == OUTLOOK_SPARE && joins_that_very_call(job, rank, peer, &joining)
            ? SUPPORT_LIKELY
            : SUPPORT_FITS;
    struct candidate *candidate = propose_unless_explained(search, kind, support, rank, peer);
    if (joining.kind == PROSPECT_SOON && !joins_that_very_call(job, rank, peer, &joining))
        propose_skipped(search, rank, peer, &joining);
    if (!candidate)
        return support;
    struct words *words = &candidate->seen;
    say(words, "Rank %d ", rank);
    say_whereabouts(words, job, rank);
    say(words, " before %s, and waits for rank %d to %s ", name_of(step), peer,
        partner->of_send ? "send" : "receive");
    say_tag(words, transfer->tag);
    say_text(words, ". But ");
    say_rank_is(words, job, peer);
    say(words, ", and can %s only after that", partner->of_send ? "send" : "receive");
    if (partner->kind == OUTLOOK_SPARE) {
        say_text(words, ", in ");
        say_later_call(words, partner);
    }
    say_text(words, ".");
    if (joining.kind == PROSPECT_SOON)
        say_joining(evidence_for(candidate), rank, &joining);
    if (partner->kind != OUTLOOK_SPARE)
        say_outlook(evidence_against(candidate), job, partner);
    return support;
}

static bool is_in_collective(const struct job *job, int rank)
{
    int absent;
    return collective_of(job, rank, &absent);
}

static bool would_skip_collective(const struct job *job, int rank, int peer)
{
    int absent;
    const struct step *step = collective_of(job, peer, &absent);
    return step && prospect_of_joining(job, rank, step, absent).kind == PROSPECT_NEVER;
}

/* ---- Receives ---- */

/* Whether the wanted message may be among old ones whose tags are lost. */
static bool may_have_been_sent(const struct operation *receive)
{
    return receive->doubts & DOUBT(SHORT_HISTORY);
}

/* Ranks that are saved one after another amid a healthy exchange seem to wait for each other. */
static bool may_be_exchanging(const struct job *job, int rank)
{
    const struct call *call = first_blocked_call(job, rank);
    return call && call->step.type.class == CALL_SENDRECV &&
           rank_at(job, rank)->doubts & DOUBT(ONE_SAMPLE);
}

static void say_earlier_messages(struct candidate *candidate, const struct job *job,
                                 const struct operation *receive)
{
    const char *id = job->views.items[receive->view].id;
    struct message_counts counts = counts_between(job, id, receive->peer, receive->rank);
    const struct rank *rank = rank_at(job, receive->rank);
    /* An MPI's own counters include the messages of collectives. */
    if (counts.sent && counts.sent == counts.taken && rank->sees_calls && !rank->counts_arrivals)
        say(evidence_for(candidate),
            "Rank %d has sent it %llu on that communicator, and it waits for one more.",
            receive->peer, (unsigned long long)counts.sent);
}

static void propose_missing_send(struct search *search, const struct operation *receive,
                                 const struct outlook *send, enum support support)
{
    const struct job *job = search->job;
    bool finalized = rank_at(job, send->rank)->finalizing;
    struct candidate *candidate =
        propose_unless_explained(search, finalized ? &finalized_without_sending : &missing_send,
                                 support, receive->rank, send->rank);
    if (!candidate)
        return;
    struct words *words = &candidate->seen;
    say_wish(words, receive);
    if (receive->peer == ANY)
        say(words, ", but none has sent it. Rank %d, for one, ", send->rank);
    else
        say_text(words, ", which has not sent it and ");
    say_whereabouts(words, job, send->rank);
    say_text(words, ".");
    if (!finalized && receive->peer == ANY && send->kind == OUTLOOK_NEVER)
        say_text(evidence_for(candidate),
                 "No member has a send further on that can match the receive.");
    else if (!finalized)
        say_outlook(send->kind == OUTLOOK_NEVER ? evidence_for(candidate)
                                                : evidence_against(candidate),
                    job, send);
    say_earlier_messages(candidate, job, receive);
}

static void examine_sender(struct search *search, const struct call *call,
                           const struct operation *receive, const struct outlook *send)
{
    const struct job *job = search->job;
    const struct rank *sender = rank_at(job, send->rank);
    if (sender->state == RANK_EXITED || (sender->finalizing && may_have_been_sent(receive))) {
        find_gone_peer(search, call, send->rank);
        return;
    }
    if (search->receiver_explained[receive->rank] || may_have_been_sent(receive) ||
        search->in_even_cycle[receive->rank] || may_be_exchanging(job, send->rank) ||
        (!sender->finalizing && (!sender->stuck || !rank_at(job, receive->rank)->has_queues)))
        return;
    if (send->kind == OUTLOOK_NEVER) {
        propose_missing_send(search, receive, send, SUPPORT_LIKELY);
    } else if (is_in_collective(job, send->rank)) {
        if (examine_order(search, receive, send, &call_order) == SUPPORT_FITS &&
            send->kind != OUTLOOK_SPARE)
            propose_missing_send(search, receive, send, SUPPORT_FITS);
    } else if (send->kind == OUTLOOK_SHARED) {
        propose_missing_send(search, receive, send, SUPPORT_FITS);
    }
}

/* A wildcard is examined for the member that is likeliest to send, or that has died. */
static int rating_as_sender(const struct job *job, const struct outlook *send)
{
    const struct rank *rank = rank_at(job, send->rank);
    int state = rank->state == RANK_EXITED ? 2 : !rank->finalizing;
    return 4 * (int)send->kind + state + (state == 2 ? 16 : 0);
}

void examine_receive(struct search *search, const struct call *call,
                     const struct operation *receive)
{
    struct job *job = search->job;
    if (receive->peer != ANY) {
        struct outlook send = outlook_of_send(job, receive->peer, receive);
        examine_sender(search, call, receive, &send);
        return;
    }
    int set = set_of_group(job, job->views.items[receive->view].peers);
    if (set == NONE || search->set_seen[set])
        return;
    search->set_seen[set] = true;
    struct outlook best = {.rank = NONE};
    FOR_EACH_ITEM (member, job->sets.items[set].ranks) {
        struct outlook send = outlook_of_send(job, *member, receive);
        if (*member != receive->rank &&
            (best.rank == NONE || rating_as_sender(job, &send) > rating_as_sender(job, &best)))
            best = send;
    }
    if (best.rank != NONE)
        examine_sender(search, call, receive, &best);
}

/* ---- Sends ---- */

static void say_blocked_send(struct words *words, const struct job *job,
                             const struct operation *send)
{
    say(words, "Rank %d's %ssend", send->rank, send->synchronous ? "synchronous " : "");
    if (send->peer == send->rank) {
        say_text(words, " to itself cannot end, since it has posted no receive for it.");
        return;
    }
    say(words, " to rank %d cannot end until it is received, but ", send->peer);
    say_rank_is(words, job, send->peer);
    say_text(words, ".");
}

static void propose_for_send(struct search *search, const struct cause_kind *kind,
                             enum support support, const struct operation *send,
                             const struct outlook *receive)
{
    struct candidate *candidate =
        propose_unless_explained(search, kind, support, send->rank, send->peer);
    if (!candidate)
        return;
    say_blocked_send(&candidate->seen, search->job, send);
    bool speaks_for = (receive->kind == OUTLOOK_NEVER) == (kind != &buffering);
    if (kind != &finalized_without_receiving &&
        (receive->kind != OUTLOOK_UNKNOWN || kind != &buffering))
        say_outlook(speaks_for ? evidence_for(candidate) : evidence_against(candidate), search->job,
                    receive);
}

static bool is_sending(const struct job *job, int rank)
{
    const struct operation *operation = first_shown(job, first_blocked_call(job, rank));
    return operation && operation->kind == OP_SEND;
}

void examine_send(struct search *search, const struct call *call, const struct operation *send)
{
    const struct job *job = search->job;
    const struct rank *receiver = rank_at(job, send->peer);
    if (receiver->state == RANK_EXITED || send->view == NONE) {
        if (!find_gone_peer(search, call, send->peer) && send->peer >= 0)
            propose_for_send(search, &buffering, SUPPORT_FITS, send,
                             &(struct outlook){.kind = OUTLOOK_UNKNOWN});
        return;
    }
    if (search->sender_explained[send->rank] || (!receiver->stuck && !receiver->finalizing))
        return;
    if (find_overtaken_send(search, send))
        search->has_rival[send->rank] = true;
    struct stray stray = stray_of_send(job, send);
    struct outlook receive = outlook_of_receive(job, &stray);
    bool in_even_cycle = search->in_even_cycle[send->rank];
    if (receive.kind == OUTLOOK_NEVER && !in_even_cycle) {
        propose_for_send(search,
                         receiver->finalizing ? &finalized_without_receiving : &missing_receive,
                         SUPPORT_LIKELY, send, &receive);
        return;
    }
    enum support support = in_even_cycle || receive.kind == OUTLOOK_SPARE ||
                                   (receive.kind == OUTLOOK_UNKNOWN && is_sending(job, send->peer))
                               ? SUPPORT_LIKELY
                               : SUPPORT_FITS;
    if (is_in_collective(job, send->peer))
        support =
            examine_order(search, send, &receive, send->synchronous ? &call_order : &buffering);
    else
        propose_for_send(search, &buffering, support, send, &receive);
    if (support == SUPPORT_FITS && receive.kind != OUTLOOK_SPARE &&
        !would_skip_collective(job, send->rank, send->peer))
        propose_for_send(search, &missing_receive, SUPPORT_FITS, send, &receive);
}

/* ---- Cycles ---- */

/* What the code of a cycle's ranks has ahead for the transfers that hold them up. */
struct cycle_tally {
    int receives, sends;
    int outlooks[OUTLOOK_SPARE + 1];
    bool on_one_line, is_explained;
    struct outlook best;
};

static struct cycle_tally tally_cycle(const struct search *search, const int *ranks, int count)
{
    const struct job *job = search->job;
    struct cycle_tally tally = {.on_one_line = true};
    for (int i = 0; i < count; i++) {
        const struct call *call = first_blocked_call(job, ranks[i]);
        const struct operation *operation = first_shown(job, call);
        if (!operation || !is_transfer(operation) || operation->view == NONE ||
            !is_waiting_for_peer(operation) || may_have_been_sent(operation) ||
            may_be_exchanging(job, ranks[i]))
            break;
        bool receives = operation->kind == OP_RECEIVE;
        struct stray stray = stray_of_send(job, operation);
        struct outlook outlook = receives ? outlook_of_send(job, ranks[(i + 1) % count], operation)
                                          : outlook_of_receive(job, &stray);
        tally.receives += receives;
        tally.sends += !receives;
        tally.outlooks[outlook.kind]++;
        tally.best = !i || outlook.kind > tally.best.kind ? outlook : tally.best;
        tally.on_one_line &=
            *call->location && call->location == first_blocked_call(job, ranks[0])->location;
        tally.is_explained |= search->receiver_explained[ranks[i]];
    }
    return tally;
}

static void propose_receive_cycle(struct search *search, const int *ranks, int count,
                                  const struct cycle_tally *tally, enum support support)
{
    struct candidate *candidate = propose(&search->candidates, &receive_cycle, support, ranks[0],
                                          count > 1 ? ranks[1] : NONE);
    for (int i = 2; i < count; i++)
        propose_rank(&search->candidates, &receive_cycle, support, ranks[i]);
    if (!candidate)
        return;
    if (count == 1)
        say(&candidate->seen, "Rank %d waits for a message from itself.", ranks[0]);
    else
        say(&candidate->seen,
            "Rank %d waits for a message that rank %d has not sent, because it too is waiting to "
            "receive%s.",
            ranks[0], ranks[1], count > 2 ? ", and so on round the cycle" : "");
    if (tally->best.kind == OUTLOOK_NEVER)
        say_text(evidence_against(candidate), "No send further on can match these receives, so "
                                              "sends must be added, and not only moved.");
    else if (tally->best.kind == OUTLOOK_SPARE)
        say_outlook(evidence_for(candidate), search->job, &tally->best);
}

/* A cycle is even if its ranks all receive, or all send, and none of them stands out by lacking a
 * call that the others have. The cycle itself is then the mistake. */
void examine_cycle(struct search *search, const struct rank_set *cycle)
{
    int *ranks = rank_set_expand(cycle), count = cycle->count;
    struct cycle_tally tally = tally_cycle(search, ranks, count);
    int never = tally.outlooks[OUTLOOK_NEVER];
    bool is_even =
        never == count || (!never && (tally.on_one_line || !tally.outlooks[OUTLOOK_SHARED]));
    for (int i = 0; i < count; i++)
        search->in_even_cycle[ranks[i]] =
            is_even && (tally.receives == count || tally.sends == count);
    if (tally.receives == count && !tally.is_explained && (is_even || !never))
        propose_receive_cycle(search, ranks, count, &tally,
                              is_even ? SUPPORT_LIKELY : SUPPORT_FITS);
    free(ranks);
}

/* ---- The order of calls ---- */

/* Any hang has ranks that wait for calls which others have yet to make. So their order is the
 * likely cause only if no other cause fits, and of the ways to describe it the first here will do.
 */
void settle_order_causes(struct search *search)
{
    const struct cause_kind *const kinds[] = {&call_order, &receive_cycle, &buffering};
    struct candidate *found[COUNT_OF(kinds)] = {NULL};
    enum support limit = SUPPORT_LIKELY, best = SUPPORT_WEAK;
    FOR_EACH_ITEM (candidate, search->candidates.list) {
        size_t i = 0;
        while (i < COUNT_OF(kinds) && kinds[i] != (*candidate)->kind)
            i++;
        if (i < COUNT_OF(kinds))
            found[i] = *candidate;
        else if ((*candidate)->support >= SUPPORT_FITS)
            limit = SUPPORT_FITS;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!found[i])
            continue;
        enum support support = found[i]->support < limit ? found[i]->support : limit;
        found[i]->support = support > best ? support : SUPPORT_WEAK;
        best = support > best ? support : best;
    }
}
