#include "diagnosis/transit.h"

#include "diagnosis/counts.h"
#include "diagnosis/sets.h"
#include "diagnosis/unreceived.h"

/* A reliable InfiniBand connection retries for 7 s by default. */
enum { NETWORK_RETRIES_MS = 8000 };

/* ---- With counters ---- */

static void note_doubts(struct job *job, const struct channel *channel, doubt_set doubts)
{
    int id = text_number(channel->id);
    *hash_insert(&job->channel_doubts, NULL, {id, channel->from, channel->to}) |= doubts;
    *hash_insert(&job->channel_doubts, NULL, {id, ANY, channel->to}) |= doubts;
}

doubt_set channel_doubts(const struct job *job, const char *id, int from, int to)
{
    const doubt_set *doubts = hash_find(&job->channel_doubts, {text_number(id), from, to});
    return doubts ? *doubts : 0;
}

static void balance(struct job *job, struct channel *channel)
{
    const struct view *sender = view_of(job, channel->id, channel->from);
    const struct view *receiver = view_of(job, channel->id, channel->to);
    if (!sender || !receiver || !sender->counted || !receiver->counted)
        return;
    struct rank *source = rank_at(job, channel->from);
    const struct rank *destination = rank_at(job, channel->to);
    struct message_counts counts = counts_between(job, channel->id, channel->from, channel->to);
    uint64_t missing = wrapped_count(receiver, counts.sent - counts.taken);
    if (missing >> (receiver->counter_bits - 1)) {
        /* More has arrived than had been sent: the sender went on after it was read. */
        source->doubts |= DOUBT(APART);
        job->torn = true;
        note_doubts(job, channel, DOUBT(APART));
    } else if (source->counts_arrivals != destination->counts_arrivals) {
        note_doubts(job, channel, DOUBT(BYPASSED));
    } else if (destination->sees_matching) {
        if (missing != channel->arrived)
            note_doubts(job, channel, DOUBT(IN_TRANSIT));
    } else if (missing || counts.sent_digest != counts.taken_digest) {
        channel->backlog = missing;
        if (!missing || !add_unreceived_messages(job, channel, missing,
                                                 counts.sent_digest - counts.taken_digest))
            note_doubts(job, channel, DOUBT(SHORT_HISTORY));
    }
}

void balance_channels(struct job *job)
{
    job->together = job->one_host = true;
    const struct rank *first = rank_at(job, 0);
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        job->torn |= rank->state == RANK_UNREAD;
        job->one_host &= *rank->host && rank->host == first->host;
        job->together &= *rank->sample_id && rank->sample_id == first->sample_id &&
                         (rank->settled || rank->state == RANK_EXITED || rank->finalized);
    }
    add_unbalanced_channels(job);
    FOR_EACH_ITEM (entry, job->channels)
        balance(job, &entry->value);
}

/* Two ranks may have been read with different communicators under one id, whose counters balance
 * by chance. Making the second took messages from the one rank to the other, perhaps through third
 * ranks, so that some rank has then received more than its peer had sent, or is unread. */
static bool has_counters(const struct job *job, const struct view *view, int peer)
{
    const struct view *other = counterpart(job, view, peer);
    return view->counted && other && other->counted && !(view->reusable && job->torn);
}

/* ---- Without ---- */

void note_loose_send(struct job *job, const struct operation *send)
{
    int to = send->peer >= 0 ? send->peer : ANY;
    *hash_insert(&job->loose_sends, NULL, {send->rank, to}) = true;
    *hash_insert(&job->loose_sends, NULL, {ANY, to}) = true;
}

static doubt_set loose_send_doubts(const struct job *job, int from, int to)
{
    bool loose =
        hash_find(&job->loose_sends, {from, to}) || hash_find(&job->loose_sends, {from, ANY});
    return loose ? DOUBT(IN_TRANSIT) : 0;
}

doubt_set progress_doubts(const struct rank *rank, const struct operation *operation)
{
    /* The recorder counts the program's calls, but not the steps of a collective. */
    if (!rank->progress_partial || (rank->sees_calls && !operation->internal))
        return 0;
    return rank->steady ? DOUBT(NO_COUNTERS) : DOUBT(NO_COUNTERS) | DOUBT(UNSTEADY);
}

/* Time stands in for a counter only to show that the wire is empty. It never shows that a message
 * which has come has been dealt with: that takes the MPI's own queues. */
static doubt_set silence_doubts(const struct rank *rank, const struct rank *peer, bool same_host)
{
    if (!sampled_together(rank, peer))
        return DOUBT(APART);
    if (rank->is_receiving)
        return DOUBT(IN_TRANSIT);
    if (rank->progress_partial)
        return rank->steady ? DOUBT(NO_COUNTERS) : DOUBT(NO_COUNTERS) | DOUBT(UNSTEADY);
    /* A runtime that can show its inbound channels and has not may use a network within a host. */
    bool no_network = shows_queues_without_counters(rank) ? rank->inbound_drained : same_host;
    doubt_set doubts = no_network || rank->pause_ms >= NETWORK_RETRIES_MS ? 0 : DOUBT(ON_THE_WIRE);
    return rank->sees_matching ? doubts : doubts | DOUBT(UNSEEN_TRANSFER);
}

doubt_set wire_doubts(const struct job *job, const struct rank *rank, const struct rank *peer)
{
    return silence_doubts(rank, peer, *rank->host && rank->host == peer->host) |
           loose_send_doubts(job, peer->number, rank->number);
}

/* ---- Either way ---- */

enum { ALL_COUNTED = RANK_LIMIT, NO_SPOKESMAN };

/* For a wildcard: one member without counters, who speaks for all such if they were sampled
 * together. With `counted` false, no member is taken to have any. */
static int spokesman_of(struct job *job, const struct view *view, bool counted)
{
    struct group_key key = {text_number(view->id), text_number(view->peers),
                            counted && view->counted};
    const int *known = hash_find(&job->spokesmen, key);
    if (known)
        return *known;
    int set = set_to_walk(job, view->peers), spokesman = set == NONE ? NO_SPOKESMAN : ALL_COUNTED;
    for (size_t i = 0; spokesman != NO_SPOKESMAN && i < job->sets.items[set].ranks.count; i++) {
        int peer = job->sets.items[set].ranks.items[i];
        const struct rank *rank = rank_at(job, peer);
        if (counted && has_counters(job, view, peer))
            continue;
        bool alike =
            spokesman == ALL_COUNTED || rank_at(job, spokesman)->sample_id == rank->sample_id;
        spokesman = alike && (rank->settled || rank->state != RANK_BLOCKED) ? peer : NO_SPOKESMAN;
    }
    return *hash_insert(&job->spokesmen, NULL, key) = spokesman;
}

/* The doubts about those of a receive's possible senders that counters do not cover. */
static doubt_set uncounted_doubts(struct job *job, const struct operation *receive, bool counted)
{
    const struct view *view = &job->views.items[receive->view];
    const struct rank *rank = rank_at(job, receive->rank);
    if (receive->peer != ANY)
        return counted && has_counters(job, view, receive->peer)
                   ? 0
                   : wire_doubts(job, rank, rank_at(job, receive->peer));
    int spokesman = spokesman_of(job, view, counted);
    if (spokesman == ALL_COUNTED)
        return 0;
    return silence_doubts(rank, rank_at(job, spokesman), job->one_host) |
           loose_send_doubts(job, ANY, rank->number);
}

doubt_set transit_doubts(struct job *job, const struct operation *receive)
{
    const struct rank *rank = rank_at(job, receive->rank);
    /* The recorder does not count the messages of collectives. */
    if (receive->internal && !rank->counts_arrivals)
        return uncounted_doubts(job, receive, false);
    doubt_set doubts =
        channel_doubts(job, job->views.items[receive->view].id, receive->peer, receive->rank);
    /* The recorder's counts may be off by a message that is in no queue, as after MPI_Mprobe. */
    if (doubts == DOUBT(IN_TRANSIT) && shows_queues_without_counters(rank) &&
        !uncounted_doubts(job, receive, false))
        return 0;
    return doubts | uncounted_doubts(job, receive, true);
}
