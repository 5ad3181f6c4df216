/* The likely causes of a hang. They explain a verdict, and never change it. */
#include "diagnosis/findings.h"

#include <stdlib.h>

/* The likeliest first. */
enum cause {
    PEER_DIED,
    WRONG_COMMUNICATOR,
    TAG_MISMATCH,
    NOT_STARTED,
    WRONG_PEER,
    PEER_FINALIZED,
    SEND_ASTRAY,
    BUFFERING,
    LOCK_HELD,
    ROOT_MISMATCH,
    KIND_MISMATCH,
    COMMUNICATOR_MISMATCH,
    RECEIVE_CYCLE,
    MISSING_SEND,
    SKIPPED,
    CAUSE_COUNT
};

#define WRONG_PEER_KIND                                                                            \
    {                                                                                              \
        "wrong-peer", "wrong peer",                                                                \
            "Check both ranks, which count within the communicator, not within MPI_COMM_WORLD."    \
    }

static const struct finding_kind kinds[CAUSE_COUNT] = {
    [PEER_DIED] =
        {"peer-died", "a peer has died",
         "Look in the job's output for why it ended, and call MPI_Abort on fatal errors."},
    [WRONG_COMMUNICATOR] = {"wrong-communicator", "wrong communicator",
                            "Send and receive on the same communicator."},
    [TAG_MISMATCH] =
        {"tag-mismatch", "tag mismatch",
         "Use the same tag on both sides or, if both are meant, receive in the order of sending."},
    [NOT_STARTED] =
        {"send-not-started", "a persistent send was not started",
         "Call MPI_Start before every wait: waiting on an inactive request returns at once."},
    [WRONG_PEER] = WRONG_PEER_KIND,
    [SEND_ASTRAY] = WRONG_PEER_KIND,
    [PEER_FINALIZED] =
        {"peer-finalized", "a peer has finalized",
         "Find the path that ends early. After an error on some ranks only, call MPI_Abort."},
    [BUFFERING] = {"relies-on-buffering", "sends that rely on buffering",
                   "Post the receives first with MPI_Irecv, or use MPI_Sendrecv."},
    [LOCK_HELD] =
        {"lock-held", "a window lock is held",
         "Unlock before waiting for other ranks, and take locks in the same order everywhere."},
    [ROOT_MISMATCH] = {"collective-root-mismatch", "roots disagree",
                       "Pass the same root on every member."},
    [KIND_MISMATCH] = {"collective-mismatch", "mismatched collectives",
                       "Make every member call the same collectives in the same order; look for an "
                       "early return or a loop count that differs by rank."},
    [COMMUNICATOR_MISMATCH] =
        {"collective-communicator-mismatch", "collectives on different communicators",
         "Pass the same communicator, and use communicators in the same order on every rank."},
    [RECEIVE_CYCLE] = {"receive-cycle", "a cycle of receives",
                       "Let one rank send first, or use MPI_Irecv or MPI_Sendrecv."},
    [MISSING_SEND] = {"missing-send", "a missing send",
                      "Make the sender and the receiver agree on who sends how many messages."},
    [SKIPPED] = {"collective-skipped", "a skipped collective",
                 "Call it on every member, even one with no data, or on a communicator of those "
                 "that take part."},
};

struct search {
    struct job *job;
    struct cases cases[CAUSE_COUNT];
    bool *set_seen;
    /* By rank: a mismatch explains a receive of it, or has found a message of it unwanted. */
    bool *receiver_explained, *sender_explained;
};

static const char *label_of(const struct job *job, int member)
{
    return member == NONE ? "an unknown communicator" : job->members.items[member].label;
}

static void say_wish(struct words *words, const struct operation *receive)
{
    say(words, "Rank %d wants ", receive->rank);
    say_tag(words, receive->tag);
    say_text(words, " from ");
    say_peer(words, receive->peer);
}

static void say_origin(struct words *words, const struct operation *operation)
{
    if (*operation->location)
        say(words, " (sent at %s)", operation->location);
}

static const struct operation *stray(const struct job *job, const char *id, int to, int from,
                                     int tag)
{
    const struct envelope *envelope = envelope_at(job, id, to, from, tag);
    return envelope && envelope->unclaimed != NONE ? &job->operations.items[envelope->unclaimed]
                                                   : NULL;
}

static struct words *explain(struct search *search, enum cause cause,
                             const struct operation *receive, int sender)
{
    search->receiver_explained[receive->rank] = true;
    if (sender < search->job->size)
        search->sender_explained[sender] = true;
    struct words *words = add_case(&search->cases[cause], receive->rank, sender);
    if (words)
        say_wish(words, receive);
    return words;
}

/* A message between the right ranks that differs in one part of its envelope. */
static void find_near_miss(struct search *search, const struct operation *receive)
{
    const struct job *job = search->job;
    const char *id = job->members.items[receive->member].id;
    const struct operation *message = stray(job, NULL, receive->rank, receive->peer, receive->tag);
    int inactive = envelope_at(job, id, receive->rank, receive->peer, receive->tag)->inactive;
    struct words *words;
    if (message) {
        if ((words = explain(search, WRONG_COMMUNICATOR, receive, message->peer))) {
            say(words, " on %s, but rank %d sent it on %s", label_of(job, receive->member),
                message->peer, label_of(job, message->member));
            say_origin(words, message);
            say_text(words, ".");
        }
    } else if ((message = stray(job, id, receive->rank, receive->peer, ANY))) {
        if ((words = explain(search, TAG_MISMATCH, receive, message->peer))) {
            if (receive->peer == ANY)
                say(words, ", but the message from rank %d has tag %d", message->peer,
                    message->tag);
            else
                say(words, ", whose message with tag %d is already there", message->tag);
            say_origin(words, message);
            say_text(words, ".");
        }
    } else if (inactive != NONE) {
        if ((words = explain(search, NOT_STARTED, receive, job->operations.items[inactive].rank)))
            say(words, ". Rank %d has a persistent send that fits, but it is inactive.",
                job->operations.items[inactive].rank);
    }
}

static void say_misplaced(struct search *search, enum cause cause, const struct operation *receive,
                          const struct operation *message)
{
    const struct job *job = search->job;
    struct words *words = explain(search, cause, receive, message->peer);
    *vector_append(&search->cases[cause].ranks) = message->rank;
    if (!words)
        return;
    const struct member *there = &job->members.items[message->member];
    say(words, " on %s, but ", label_of(job, receive->member));
    if (message->rank == receive->rank)
        say(words, "the message with that tag came from rank %d", message->peer);
    else
        say(words, "that message sits at rank %d", message->rank);
    if (message->rank != receive->rank && there->position >= 0 && there->position != there->rank)
        say(words, ", which is rank %d of that communicator", there->position);
    say_origin(words, message);
    say_text(words, ".");
}

static void find_wrong_peer(struct search *search, const struct operation *receive)
{
    const struct job *job = search->job;
    const char *id = job->members.items[receive->member].id;
    const struct operation *message = NULL;
    if (receive->peer != ANY || receive->tag != ANY)
        message = stray(job, id, ANY, receive->peer, receive->tag);
    if (!message)
        message = stray(job, id, receive->rank, ANY, receive->tag);
    if (message && !search->receiver_explained[receive->rank])
        say_misplaced(search, WRONG_PEER, receive, message);
}

/* A sender that is blocked on the wrong rank leaves the right one merely stuck behind it. So does
 * one that serves several ranks in turn, which is why this is the less likely cause. */
static void find_send_astray(struct search *search, const struct operation *receive)
{
    const struct job *job = search->job;
    const struct operation *send = first_shown(job, first_blocked_call(job, receive->peer));
    const struct operation *message =
        stray(job, job->members.items[receive->member].id, ANY, receive->peer, receive->tag);
    if (!message || !send || send->kind != OP_SEND || send->peer != message->rank ||
        send->tag != message->tag || rank_at(job, send->rank)->role != ROLE_CAUSE)
        return;
    const struct call *its = first_blocked_call(job, message->rank);
    if (!its || its->step.type.class >= CALL_COLLECTIVE)
        say_misplaced(search, SEND_ASTRAY, receive, message);
}

/* True if the peer will never do anything again. */
static bool find_gone_peer(struct search *search, const struct call *call, int peer)
{
    const struct rank *rank = rank_at(search->job, peer);
    if (rank->state != RANK_EXITED && !rank->finalizing)
        return false;
    struct words *words =
        add_case(&search->cases[rank->finalizing ? PEER_FINALIZED : PEER_DIED], call->rank, peer);
    if (words) {
        say(words, "Rank %d waits in %s for rank %d, which ", call->rank, call->step.name, peer);
        say_whereabouts(words, search->job, peer);
        say_text(words, rank->finalizing ? " and will send and receive nothing more." : ".");
    }
    return true;
}

static void examine_sender(struct search *search, const struct call *call,
                           const struct operation *receive, int sender)
{
    const struct call *its = first_blocked_call(search->job, sender);
    if (find_gone_peer(search, call, sender) || search->receiver_explained[receive->rank] || !its ||
        its->step.type.class < CALL_COLLECTIVE)
        return;
    struct words *words = add_case(&search->cases[MISSING_SEND], receive->rank, sender);
    if (!words)
        return;
    say_wish(words, receive);
    if (receive->peer == ANY)
        say(words, ", but none has sent it. Rank %d, for one, ", sender);
    else
        say_text(words, ", which has not sent it and ");
    say_whereabouts(words, search->job, sender);
    say_text(words, ".");
}

static void examine_receive(struct search *search, const struct call *call,
                            const struct operation *receive)
{
    struct job *job = search->job;
    if (receive->peer != ANY) {
        examine_sender(search, call, receive, receive->peer);
        return;
    }
    int set = set_of_group(job, job->members.items[receive->member].peers);
    if (set == NONE || search->set_seen[set])
        return;
    search->set_seen[set] = true;
    for (size_t i = 0; i < job->sets.items[set].ranks.count; i++)
        examine_sender(search, call, receive, job->sets.items[set].ranks.items[i]);
}

static void examine_send(struct search *search, const struct call *call,
                         const struct operation *send)
{
    if (find_gone_peer(search, call, send->peer) || search->sender_explained[send->rank])
        return;
    struct words *words = add_case(&search->cases[BUFFERING], send->rank, send->peer);
    if (words && send->peer == send->rank) {
        say(words, "Rank %d's send to itself cannot end, since it has posted no receive for it.",
            send->rank);
    } else if (words) {
        say(words, "Rank %d's %ssend to rank %d cannot end until it is received, but rank %d ",
            send->rank, send->synchronous ? "synchronous " : "", send->peer, send->peer);
        say_whereabouts(words, search->job, send->peer);
        say_text(words, ".");
    }
}

/* A collective that a rank waits in or for. */
struct collective {
    const struct call *call;
    const struct step *step;
    int member, absent;
};

static void say_step(struct words *words, const struct job *job, const struct step *step,
                     int member)
{
    say(words, "%s on %s", *step->name ? step->name : "a nonblocking collective",
        label_of(job, member));
    if (step->root >= 0)
        say(words, " with root %d", step->root);
}

static void examine_absentee(struct search *search, const struct collective *collective, int number)
{
    const struct job *job = search->job;
    const struct member *member = &job->members.items[collective->member];
    const struct member *other = counterpart(job, member, number);
    const struct step *step = collective->step,
                      *its_step = other ? step_of(job, other, step->sequence) : NULL;
    const struct call *its = first_blocked_call(job, number);
    int its_member = other ? (int)(other - job->members.items) : NONE;
    enum cause cause = SKIPPED;
    if (!its_step && number >= 0 && number < job->size && search->receiver_explained[number])
        return;
    if (its_step) {
        cause = its_step->type.identity == step->type.identity ? ROOT_MISMATCH : KIND_MISMATCH;
    } else if (find_gone_peer(search, collective->call, number) || !rank_at(job, number)->stuck) {
        if (!rank_at(job, number)->finalizing)
            return;
    } else if (its && its->member != NONE &&
               (its->step.type.class == CALL_COLLECTIVE || its->step.type.class == CALL_DERIVED)) {
        bool same_object = its->member == its_member;
        if (same_object && step->sequence > 0)
            return; /* it is still in an earlier one */
        its_step = &its->step;
        its_member = its->member;
        cause = same_object                                ? KIND_MISMATCH
                : its->step.type.class == step->type.class ? COMMUNICATOR_MISMATCH
                                                           : SKIPPED;
    }
    struct words *words = add_case(&search->cases[cause], member->rank, number);
    if (!words)
        return;
    say(words, "Rank %d has called ", member->rank);
    say_step(words, job, step, collective->member);
    if (cause == SKIPPED) {
        say(words, ", but rank %d ", number);
        say_whereabouts(words, job, number);
    } else {
        say(words, " where rank %d has called ", number);
        say_step(words, job, its_step, its_member);
    }
    say_text(words, ".");
}

static void examine_collective(struct search *search, const struct collective *collective)
{
    const struct job *job = search->job;
    const struct call *call = collective->call;
    if (collective->absent != NONE) {
        const struct set *absent = &job->sets.items[collective->absent];
        if (search->set_seen[collective->absent])
            return;
        search->set_seen[collective->absent] = true;
        /* Members that are merely held up on their way to it are to blame only if no other is. */
        bool blamed = false;
        for (size_t i = 0; i < absent->ranks.count; i++)
            blamed |= rank_at(job, absent->ranks.items[i])->role == ROLE_CAUSE;
        for (size_t i = 0; i < absent->ranks.count; i++) {
            if (!blamed || rank_at(job, absent->ranks.items[i])->role != ROLE_BEHIND)
                examine_absentee(search, collective, absent->ranks.items[i]);
        }
        return;
    }
    /* With no counts, all that shows is that members of one call wait for one another. */
    const struct link *link = call->links.count ? &job->links.items[call->links.first] : NULL;
    if (!link || link->is_set || find_gone_peer(search, call, link->target) ||
        rank_at(job, call->rank)->role != ROLE_CAUSE ||
        may_be_moving(job, rank_at(job, call->rank)))
        return;
    const struct call *its = first_blocked_call(job, link->target);
    if (collective->step != &call->step || !its || its->step.name != call->step.name) {
        examine_absentee(search, collective, link->target);
        return;
    }
    bool rooted = call->step.type.flow >= FLOW_FROM_ROOT;
    struct words *words =
        add_case(&search->cases[rooted ? ROOT_MISMATCH : KIND_MISMATCH], call->rank, link->target);
    if (words)
        say(words,
            "Every member of %s is in %s, yet rank %d waits for rank %d, so their %s differ.",
            label_of(job, call->member), call->step.name, call->rank, link->target,
            rooted ? "roots or counts" : "counts, or the collectives that they called before,");
}

static void examine_lock(struct search *search, const struct call *call)
{
    struct words *words = add_case(&search->cases[LOCK_HELD], call->rank, call->holder);
    if (words) {
        say(words, "Rank %d needs a lock on %s that rank %d holds while it ", call->rank,
            label_of(search->job, call->member), call->holder);
        say_whereabouts(words, search->job, call->holder);
        say_text(words, ".");
    }
}

/* The program's operation that this entry shows to need another rank, or NULL. */
static const struct operation *holding_up(const struct job *job, const struct call *call,
                                          int awaited)
{
    const struct operation *operation =
        &job->operations.items[job->awaited.items[awaited].operation];
    bool needs_peer = !operation->doubt || operation->doubt == DOUBT_APART;
    /* While MPI_Sendrecv waits for its send, its receive is as telling. */
    bool shown = job->awaited.items[awaited].shown ||
                 (call->step.type.class == CALL_SENDRECV && is_incomplete(operation));
    return shown && needs_peer && !operation->internal && call->step.type.class < CALL_COLLECTIVE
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
    if ((class == CALL_COLLECTIVE || class == CALL_DERIVED) && call->member != NONE)
        examine_collective(search,
                           &(struct collective){call, &call->step, call->member, call->absent});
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
                                                    operation->member, operation->absent});
    }
}

static void examine_cycle(struct search *search, const struct rank_set *cycle)
{
    const struct job *job = search->job;
    int *ranks = rank_set_expand(cycle), receiving = 0;
    for (int i = 0; i < cycle->count; i++) {
        const struct operation *operation = first_shown(job, first_blocked_call(job, ranks[i]));
        receiving +=
            operation && operation->kind == OP_RECEIVE && !operation->doubt && !search->receiver_explained[ranks[i]];
    }
    struct cases *cases = &search->cases[RECEIVE_CYCLE];
    struct words *words = receiving == cycle->count ? add_case(cases, ranks[0], NONE) : NULL;
    for (int i = 1; receiving == cycle->count && i < cycle->count; i++)
        *vector_append(&cases->ranks) = ranks[i];
    if (words && cycle->count == 1)
        say(words, "Rank %d waits for a message from itself.", ranks[0]);
    else if (words)
        say(words,
            "Rank %d waits for a message that rank %d has not sent, because it too is waiting to "
            "receive%s.",
            ranks[0], ranks[1], cycle->count > 2 ? ", and so on round the cycle" : "");
    free(ranks);
}

static void for_each_stuck_call(struct search *search, bool behind,
                                void (*examine)(struct search *, const struct call *))
{
    const struct job *job = search->job;
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        FOR_SPAN (i, rank->calls) {
            if (rank->stuck && (rank->role == ROLE_BEHIND) == behind && job->calls.items[i].blocked)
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
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        examine_cycle(&search, &diagnosis->cycles.items[i]);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        add_finding(diagnosis, &kinds[cause], &search.cases[cause], FINDING_CAUSE);
    free(search.set_seen);
    free(search.receiver_explained);
    free(search.sender_explained);
}
