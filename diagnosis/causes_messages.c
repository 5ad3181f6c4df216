/* Causes that show in sends and receives. */
#include "diagnosis/causes.h"

#include <stdlib.h>

static const struct cause_kind wrong_communicator = {
    "wrong-communicator", "wrong communicator", "Send and receive on the same communicator.", NULL};
static const struct cause_kind tag_mismatch = {
    "tag-mismatch", "tag mismatch",
    "Use the same tag on both sides or, if both are meant, receive in the order of sending.", NULL};
static const struct cause_kind not_started = {
    "send-not-started", "a persistent send was not started",
    "Call MPI_Start before every wait: waiting on an inactive request returns at once.", NULL};
static const struct cause_kind wrong_peer = {
    "wrong-peer", "wrong peer",
    "Check both ranks, which count within the communicator, not within MPI_COMM_WORLD.", NULL};
static const struct cause_kind buffering = {
    "relies-on-buffering", "sends that rely on buffering",
    "Post the receives first with MPI_Irecv, or use MPI_Sendrecv.", NULL};
static const struct cause_kind receive_cycle = {
    "receive-cycle", "a cycle of receives",
    "Let one rank send first, or use MPI_Irecv or MPI_Sendrecv.", NULL};
static const struct cause_kind missing_send = {
    "missing-send", "a missing send",
    "Make the sender and the receiver agree on who sends how many messages.", NULL};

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

static struct words *explain(struct search *search, const struct cause_kind *cause,
                             const struct operation *receive, int sender)
{
    search->receiver_explained[receive->rank] = true;
    if (sender < search->job->size)
        search->sender_explained[sender] = true;
    struct words *words = propose_case(search, cause, SUPPORT_SHOWN, receive->rank, sender);
    if (words)
        say_wish(words, receive);
    return words;
}

/* A message between the right ranks that differs in one part of its envelope. */
void find_near_miss(struct search *search, const struct operation *receive)
{
    const struct job *job = search->job;
    const char *id = job->views.items[receive->view].id;
    const struct operation *message = stray(job, NULL, receive->rank, receive->peer, receive->tag);
    const struct envelope *own = envelope_at(job, id, receive->rank, receive->peer, receive->tag);
    const struct operation *inactive =
        own && own->inactive != NONE ? &job->operations.items[own->inactive] : NULL;
    struct words *words;
    if (message) {
        if ((words = explain(search, &wrong_communicator, receive, message->peer))) {
            say(words, " on %s, but rank %d sent it on %s", view_label(job, receive->view),
                message->peer, view_label(job, message->view));
            say_origin(words, message);
            say_text(words, ".");
        }
    } else if ((message = stray(job, id, receive->rank, receive->peer, ANY))) {
        if ((words = explain(search, &tag_mismatch, receive, message->peer))) {
            if (receive->peer == ANY)
                say(words, ", but the message from rank %d has tag %d", message->peer,
                    message->tag);
            else
                say(words, ", whose message with tag %d is already there", message->tag);
            say_origin(words, message);
            say_text(words, ".");
        }
    } else if (inactive) {
        if ((words = explain(search, &not_started, receive, inactive->rank)))
            say(words, ". Rank %d has a persistent send that fits, but it is inactive.",
                inactive->rank);
    }
}

static void say_misplaced(struct search *search, const struct cause_kind *cause,
                          const struct operation *receive, const struct operation *message)
{
    const struct job *job = search->job;
    struct words *words = explain(search, cause, receive, message->peer);
    propose_rank(&search->candidates, cause, SUPPORT_SHOWN, message->rank);
    if (!words)
        return;
    const struct view *there = &job->views.items[message->view];
    say(words, " on %s, but ", view_label(job, receive->view));
    if (message->rank == receive->rank)
        say(words, "the message with that tag came from rank %d", message->peer);
    else
        say(words, "that message sits at rank %d", message->rank);
    if (message->rank != receive->rank && there->position >= 0 && there->position != there->rank)
        say(words, ", which is rank %d of that communicator", there->position);
    say_origin(words, message);
    say_text(words, ".");
}

void find_wrong_peer(struct search *search, const struct operation *receive)
{
    const struct job *job = search->job;
    const char *id = job->views.items[receive->view].id;
    const struct operation *message = NULL;
    if (receive->peer != ANY || receive->tag != ANY)
        message = stray(job, id, ANY, receive->peer, receive->tag);
    if (!message)
        message = stray(job, id, receive->rank, ANY, receive->tag);
    if (message && !search->receiver_explained[receive->rank])
        say_misplaced(search, &wrong_peer, receive, message);
}

/* Whether a send would fit the receive but for its destination. *message then stands for it at that
 * rank, which has it in no queue if it has stopped taking messages in. */
static bool is_undelivered_copy(const struct job *job, const struct operation *send,
                                const struct operation *receive, struct operation *message)
{
    const char *id = job->views.items[receive->view].id;
    const struct view *there = view_of(job, id, send->peer);
    if (send->kind != OP_SEND || send->view == NONE || job->views.items[send->view].id != id ||
        send->tag != receive->tag || send->peer == receive->rank || !there)
        return false;
    *message = (struct operation){.rank = send->peer,
                                  .peer = send->rank,
                                  .tag = send->tag,
                                  .view = (int)(there - job->views.items),
                                  .location = send->location};
    return true;
}

/* A sender that is blocked on the wrong rank leaves the right one merely stuck behind it. So does
 * one that serves several ranks in turn, which is why this is the less likely cause. */
void find_send_astray(struct search *search, const struct operation *receive)
{
    const struct job *job = search->job;
    const struct operation *send = first_shown(job, first_blocked_call(job, receive->peer));
    const struct operation *message =
        stray(job, job->views.items[receive->view].id, ANY, receive->peer, receive->tag);
    struct operation undelivered;
    if (!message && send && is_undelivered_copy(job, send, receive, &undelivered))
        message = &undelivered;
    if (!message || !send || send->kind != OP_SEND || send->peer != message->rank ||
        send->tag != message->tag || rank_at(job, send->rank)->role != ROLE_CAUSE)
        return;
    const struct call *its = first_blocked_call(job, message->rank);
    if (!its || waits_for_group(its->step.type.class))
        say_misplaced(search, &wrong_peer, receive, message);
}

/* Whether the wanted message may be among old ones whose tags are lost. */
static bool may_have_been_sent(const struct operation *receive)
{
    return receive->doubts & DOUBT(SHORT_HISTORY);
}

static void examine_sender(struct search *search, const struct call *call,
                           const struct operation *receive, int sender)
{
    const struct call *its = first_blocked_call(search->job, sender);
    if (find_gone_peer(search, call, sender) || search->receiver_explained[receive->rank] || !its ||
        !waits_for_group(its->step.type.class) || its->step.type.class == CALL_LOCK ||
        may_have_been_sent(receive) || !rank_at(search->job, receive->rank)->has_queues)
        return;
    struct words *words =
        propose_case(search, &missing_send, SUPPORT_LIKELY, receive->rank, sender);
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

void examine_receive(struct search *search, const struct call *call,
                     const struct operation *receive)
{
    struct job *job = search->job;
    if (receive->peer != ANY) {
        examine_sender(search, call, receive, receive->peer);
        return;
    }
    int set = set_of_group(job, job->views.items[receive->view].peers);
    if (set == NONE || search->set_seen[set])
        return;
    search->set_seen[set] = true;
    for (size_t i = 0; i < job->sets.items[set].ranks.count; i++)
        examine_sender(search, call, receive, job->sets.items[set].ranks.items[i]);
}

void examine_send(struct search *search, const struct call *call, const struct operation *send)
{
    if (find_gone_peer(search, call, send->peer) || search->sender_explained[send->rank])
        return;
    struct words *words = propose_case(search, &buffering, SUPPORT_SHOWN, send->rank, send->peer);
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

void examine_cycle(struct search *search, const struct rank_set *cycle)
{
    const struct job *job = search->job;
    int *ranks = rank_set_expand(cycle), receiving = 0;
    for (int i = 0; i < cycle->count; i++) {
        const struct operation *operation = first_shown(job, first_blocked_call(job, ranks[i]));
        receiving += operation && operation->kind == OP_RECEIVE && is_waiting_for_peer(operation) &&
                     !may_have_been_sent(operation) && !search->receiver_explained[ranks[i]];
    }
    struct words *words = receiving == cycle->count
                              ? propose_case(search, &receive_cycle, SUPPORT_SHOWN, ranks[0], NONE)
                              : NULL;
    for (int i = 1; receiving == cycle->count && i < cycle->count; i++)
        propose_rank(&search->candidates, &receive_cycle, SUPPORT_SHOWN, ranks[i]);
    if (words && cycle->count == 1)
        say(words, "Rank %d waits for a message from itself.", ranks[0]);
    else if (words)
        say(words,
            "Rank %d waits for a message that rank %d has not sent, because it too is waiting to "
            "receive%s.",
            ranks[0], ranks[1], cycle->count > 2 ? ", and so on round the cycle" : "");
    free(ranks);
}
