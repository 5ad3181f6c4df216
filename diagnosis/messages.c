#include "diagnosis/messages.h"

#include "diagnosis/sets.h"
#include "mpihandles_interface.h"

#include <stdlib.h>

static struct envelope_key envelope_key(const char *id, int to, int from, int tag)
{
    return (struct envelope_key){id ? text_number(id) : ANY, to, from, tag};
}

struct envelope *envelope_at(const struct job *job, const char *id, int to, int from, int tag)
{
    return hash_find(&job->envelopes, envelope_key(id, to, from, tag));
}

static struct envelope *ask_about(struct job *job, const char *id, int to, int from, int tag)
{
    bool is_new;
    struct envelope *envelope =
        hash_insert(&job->envelopes, &is_new, envelope_key(id, to, from, tag));
    if (is_new)
        *envelope = (struct envelope){.unclaimed = NONE, .inactive = NONE};
    return envelope;
}

static uint64_t wrapped(const struct view *view, uint64_t count)
{
    return count & UINT64_MAX >> (64 - view->counter_bits);
}

static struct send_key send_key(const struct view *view, int from, int to, int64_t sequence)
{
    return (struct send_key){{text_number(view->id), from, to}, (int)wrapped(view, sequence)};
}

/* Of several doubts about the messages to one rank, the weightiest is reported. */
static int weight_of(enum doubt doubt)
{
    return doubt == DOUBT_APART           ? 4
           : doubt == DOUBT_SHORT_HISTORY ? 3
           : doubt == DOUBT_IN_TRANSIT    ? 2
                                          : doubt != NO_DOUBT;
}

static void note_gap(struct job *job, const struct channel *channel, enum doubt doubt)
{
    int sources[] = {channel->from, ANY};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        enum doubt *gap = hash_insert(&job->channel_doubts, NULL,
                                      {text_number(channel->id), sources[i], channel->to});
        *gap = weight_of(doubt) > weight_of(*gap) ? doubt : *gap;
    }
}

static enum doubt channel_doubt(const struct job *job, const char *id, int from, int to)
{
    const enum doubt *gap = hash_find(&job->channel_doubts, {text_number(id), from, to});
    return gap ? *gap : NO_DOUBT;
}

/* ---- Under the recorder: the tags that were sent and never received ---- */

static void add_message(struct job *job, const struct channel *channel,
                        const struct past_message *past, uint64_t copies)
{
    int view = (int)(view_of(job, channel->id, channel->to) - job->views.items);
    *vector_append(&job->operations) =
        (struct operation){.rank = channel->to,
                           .view = view,
                           .kind = OP_MESSAGE,
                           .peer = channel->from,
                           .peer_position = UNTOLD,
                           .tag = past->tag,
                           .copies = copies < INT32_MAX ? (int)copies : INT32_MAX,
                           .bytes = past->bytes,
                           .sequence = (int64_t)past->sequence,
                           .location = past->location,
                           .sender_waits = true};
}

/* Adds those of the newest `sends` that the newest `receives` do not account for, if they are as
 * many as they should be. Of one tag, the older messages are the ones that were received. */
static bool add_unreceived(struct job *job, const struct channel *channel, int sends, int receives)
{
    const struct past_message *history = job->history.items;
    HASH_TABLE_OF(int, int) received = {0}; /* by tag */
    int *order = xcalloc(sends, sizeof *order), added = 0;
    for (int i = 0, past = channel->newest_taken; i < receives; i++, past = history[past].previous)
        ++*hash_insert(&received, NULL, history[past].tag);
    for (int i = 0, past = channel->newest_sent; i < sends; i++, past = history[past].previous)
        order[i] = past;
    for (int i = sends - 1; i >= 0; i--) {
        int *left = hash_find(&received, history[order[i]].tag);
        if (left && *left) {
            --*left;
        } else {
            add_message(job, channel, &history[order[i]], 1);
            added++;
        }
    }
    free(order);
    hash_deinit(&received);
    if (added != sends - receives)
        job->operations.count -= added;
    return added == sends - receives;
}

/* Looks for the point in both histories before which all that was sent has been received. */
static bool deduce_from_history(struct job *job, const struct channel *channel, uint64_t missing)
{
    const struct past_message *history = job->history.items;
    uint64_t unexplained = channel->sent_digest - channel->taken_digest;
    int sends = 0, receives = 0, taken = channel->newest_taken;
    for (int sent = channel->newest_sent; sent != NONE; sent = history[sent].previous) {
        unexplained -= mpidbg_tag_digest(history[sent].tag);
        if ((uint64_t)++sends > missing) {
            if (taken == NONE)
                return false;
            unexplained += mpidbg_tag_digest(history[taken].tag);
            taken = history[taken].previous;
            receives++;
        }
        if ((uint64_t)sends >= missing && !unexplained)
            return add_unreceived(job, channel, sends, receives);
    }
    return false;
}

static uint64_t inverse_of_odd(uint64_t factor)
{
    uint64_t inverse = factor;
    for (int round = 0; round < 5; round++)
        inverse *= 2 - factor * inverse;
    return inverse;
}

/* The inverse of mpidbg_tag_digest, for a value that it can give. */
static int tag_with_digest(uint64_t digest)
{
    digest = (digest ^ digest >> 29 ^ digest >> 58) * inverse_of_odd(UINT64_C(0xd6e8feb86659fd93));
    return (int)((digest ^ digest >> 32) * inverse_of_odd(UINT64_C(0x9e3779b97f4a7c15)) - 1);
}

/* The digests alone name one old message, and confirm that many all have the newest tag. */
static bool deduce_from_digests(struct job *job, const struct channel *channel, uint64_t missing)
{
    uint64_t digest = channel->sent_digest - channel->taken_digest;
    struct past_message past = {.sequence = UINT64_MAX,
                                .bytes = -1,
                                .location = job->empty,
                                .tag = tag_with_digest(digest)};
    if (missing > 1 && channel->newest_sent != NONE)
        past = job->history.items[channel->newest_sent];
    if (past.tag < 0 || missing * mpidbg_tag_digest(past.tag) != digest)
        return false;
    add_message(job, channel, &past, missing);
    return true;
}

/* ---- Both kinds of evidence ---- */

static void balance(struct job *job, struct channel *channel)
{
    const struct view *sender = view_of(job, channel->id, channel->from);
    const struct view *receiver = view_of(job, channel->id, channel->to);
    if (!sender || !receiver || !sender->counted || !receiver->counted)
        return;
    struct rank *source = rank_at(job, channel->from);
    uint64_t missing = wrapped(receiver, channel->sent - channel->taken);
    if (missing >> (receiver->counter_bits - 1)) {
        /* More has arrived than had been sent: the sender went on after it was read. */
        source->doubt = source->doubt ? source->doubt : DOUBT_APART;
        job->torn = true;
        note_gap(job, channel, DOUBT_APART);
    } else if (source->sees_matching != rank_at(job, channel->to)->sees_matching) {
        note_gap(job, channel, DOUBT_UNMODELLED);
    } else if (source->sees_matching) {
        if (missing)
            note_gap(job, channel, DOUBT_IN_TRANSIT);
    } else if (missing || channel->sent_digest != channel->taken_digest) {
        channel->backlog = missing;
        if (!missing || !(deduce_from_history(job, channel, missing) ||
                          deduce_from_digests(job, channel, missing)))
            note_gap(job, channel, DOUBT_SHORT_HISTORY);
    }
}

/* Whether a receive may still take a message, or has taken one that is not counted as received. */
static bool is_posted(const struct operation *operation)
{
    return operation->kind == OP_RECEIVE && is_unmatched(operation->state);
}

static void index_receive(struct job *job, struct operation *receive)
{
    const char *id = job->views.items[receive->view].id;
    struct envelope *envelope = ask_about(job, id, receive->rank, receive->peer, receive->tag);
    const struct rank *rank = rank_at(job, receive->rank);
    /* Threads may post in another order than the recorder lists; a cancelled one takes nothing. */
    if (!rank->thread_multiple && !rank->sees_matching)
        receive->earlier = envelope->sure_receives;
    envelope->receives += !receive->probe;
    envelope->sure_receives += !receive->probe && !receive->cancelled;
    if (!receive->internal && rank->state == RANK_BLOCKED) {
        ask_about(job, id, receive->rank, receive->peer, ANY);
        ask_about(job, NULL, receive->rank, receive->peer, receive->tag);
        ask_about(job, id, receive->rank, ANY, receive->tag);
        ask_about(job, id, ANY, receive->peer, receive->tag);
    }
}

/* The same choice whatever the order in which the records came. */
static void offer_example(const struct job *job, int *example, int index)
{
    const struct operation *new = &job->operations.items[index];
    const struct operation *old = *example == NONE ? NULL : &job->operations.items[*example];
    if (!old || (new->rank != old->rank   ? new->rank < old->rank
                 : new->peer != old->peer ? new->peer < old->peer
                                          : new->view < old->view))
        *example = index;
}

/* The envelopes that a message fits are those with each mix of its own parts and wildcards. */
enum { WILD_SOURCE = 1, WILD_TAG = 2, WILD_COMMUNICATOR = 4, WILD_DESTINATION = 8 };

static struct envelope *fitting(const struct job *job, const struct operation *operation, int wild)
{
    int to = operation->kind == OP_SEND ? operation->peer : operation->rank;
    int from = operation->kind == OP_SEND ? operation->rank : operation->peer;
    if (wild & WILD_TAG && operation->tag < 0)
        return NULL;
    return envelope_at(job, wild & WILD_COMMUNICATOR ? NULL : job->views.items[operation->view].id,
                       wild & WILD_DESTINATION ? ANY : to, wild & WILD_SOURCE ? ANY : from,
                       wild & WILD_TAG ? ANY : operation->tag);
}

static void index_message(struct job *job, int index)
{
    struct operation *message = &job->operations.items[index];
    const struct view *view = &job->views.items[message->view];
    int64_t receives = 0;
    for (int wild = 0; wild < WILD_COMMUNICATOR; wild++) {
        struct envelope *envelope = fitting(job, message, wild);
        if (envelope) {
            envelope->messages += message->copies;
            receives += envelope->receives;
        }
    }
    /* Messages of one envelope are matched in order, so the receives go to the earliest. */
    int64_t place = 1;
    if (receives && !rank_at(job, message->rank)->sees_matching &&
        !rank_at(job, message->peer)->thread_multiple)
        place = ask_about(job, view->id, message->rank, message->peer, message->tag)->served +=
            message->copies;
    message->claimed = place <= receives;
    if (message->sequence >= 0)
        *hash_insert(&job->messages_of_sends, NULL,
                     send_key(view, message->peer, message->rank, message->sequence)) = index;
    if (message->internal)
        return;
    if (rank_at(job, message->rank)->sees_matching)
        channel_between(job, view->id, message->peer, message->rank)->backlog++;
    for (int wild = 0; !message->claimed && wild < WILD_COMMUNICATOR + WILD_DESTINATION; wild++) {
        struct envelope *envelope = fitting(job, message, wild);
        if (envelope)
            offer_example(job, &envelope->unclaimed, index);
    }
}

static void index_inactive_send(struct job *job, int index)
{
    for (int wild = 0; wild < WILD_COMMUNICATOR; wild++) {
        struct envelope *envelope = fitting(job, &job->operations.items[index], wild);
        if (envelope)
            offer_example(job, &envelope->inactive, index);
    }
}

void match_messages(struct job *job)
{
    job->together = true;
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        job->torn |= rank->state == RANK_UNREAD;
        job->together &= *rank->sample_id && rank->sample_id == rank_at(job, 0)->sample_id &&
                         (rank->settled || rank->state == RANK_EXITED || rank->finalized);
    }
    for (size_t i = 0; i < job->channels.count; i++)
        balance(job, &job->channels.items[i].value);
    for (size_t i = 0; i < job->operations.count; i++) {
        if (is_posted(&job->operations.items[i]))
            index_receive(job, &job->operations.items[i]);
    }
    for (int i = 0; i < (int)job->operations.count; i++) {
        const struct operation *operation = &job->operations.items[i];
        if (operation->kind == OP_MESSAGE && (operation->peer < 0 || operation->tag <= UNTOLD))
            rank_at(job, operation->rank)->doubt = DOUBT_CHANGING;
        else if (operation->kind == OP_MESSAGE)
            index_message(job, i);
        else if (operation->kind == OP_SEND && operation->state == OP_INACTIVE)
            index_inactive_send(job, i);
    }
}

/* Two ranks may have been read with different communicators under one id, whose counters balance
 * by chance. Making the second took messages from the one rank to the other, perhaps through third
 * ranks, so that some rank has then received more than its peer had sent, or is unread. */
static bool has_counters(const struct job *job, const struct view *view, int peer)
{
    const struct view *other = counterpart(job, view, peer);
    return view->counted && other && other->counted && !(view->reusable && job->torn);
}

/* Where a peer has exited or freed the communicator, its counters are gone. It must then have
 * been watched together with this rank. */
static bool heard_all_from(const struct job *job, const struct view *view, int peer)
{
    return has_counters(job, view, peer) ||
           sampled_together(rank_at(job, view->rank), rank_at(job, peer));
}

/* For a wildcard. One member without counters speaks for the rest, if they were read together. */
static bool heard_all_from_group(struct job *job, const struct view *view)
{
    enum { ALL_COUNTED = RANK_LIMIT, NO_SPOKESMAN };
    struct group_key key = {text_number(view->id), text_number(view->peers), view->counted};
    const int *known = hash_find(&job->spokesmen, key);
    int spokesman = known ? *known : NONE;
    if (!known) {
        int set = set_to_walk(job, view->peers);
        spokesman = set == NONE ? NO_SPOKESMAN : ALL_COUNTED;
        for (size_t i = 0; spokesman != NO_SPOKESMAN && i < job->sets.items[set].ranks.count; i++) {
            int peer = job->sets.items[set].ranks.items[i];
            const struct rank *rank = rank_at(job, peer);
            if (has_counters(job, view, peer))
                continue;
            bool alike =
                spokesman == ALL_COUNTED || rank_at(job, spokesman)->sample_id == rank->sample_id;
            spokesman =
                alike && (rank->settled || rank->state != RANK_BLOCKED) ? peer : NO_SPOKESMAN;
        }
        *hash_insert(&job->spokesmen, NULL, key) = spokesman;
    }
    return spokesman == ALL_COUNTED ||
           sampled_together(rank_at(job, view->rank), rank_at(job, spokesman));
}

static enum doubt receive_doubt(struct job *job, const struct operation *receive)
{
    const struct view *view = &job->views.items[receive->view];
    enum doubt gap = channel_doubt(job, view->id, receive->peer, receive->rank);
    if (gap)
        return gap;
    if (envelope_at(job, view->id, receive->rank, receive->peer, receive->tag)->messages >
        receive->earlier)
        return DOUBT_MATCHED;
    bool heard = receive->peer == ANY ? heard_all_from_group(job, view)
                                      : heard_all_from(job, view, receive->peer);
    return heard ? NO_DOUBT : DOUBT_APART;
}

static enum doubt send_doubt(const struct job *job, const struct operation *send)
{
    const struct view *view = &job->views.items[send->view];
    const struct rank *sender = rank_at(job, send->rank), *receiver = rank_at(job, send->peer);
    if (send->buffered)
        return DOUBT_MATCHED;
    if (!counterpart(job, view, send->peer))
        return sampled_together(sender, receiver) ? NO_DOUBT : DOUBT_APART;
    const int *index =
        hash_find(&job->messages_of_sends, send_key(view, send->rank, send->peer, send->sequence));
    const struct operation *message = index ? &job->operations.items[*index] : NULL;
    if (!message || send->sequence < 0 || message->tag != send->tag) {
        enum doubt gap = channel_doubt(job, view->id, send->rank, send->peer);
        return gap ? gap : DOUBT_MATCHED;
    }
    if (message->claimed || !message->sender_waits)
        return DOUBT_MATCHED;
    bool unbuffered =
        sender->sees_matching || send->synchronous || send->bytes >= SURELY_UNBUFFERED;
    bool same_communicator = !(view->reusable && job->torn);
    return (unbuffered && same_communicator) || sampled_together(sender, receiver) ? NO_DOUBT
                                                                                   : DOUBT_APART;
}

enum doubt transfer_doubt(struct job *job, struct operation *operation)
{
    bool sends = operation->kind == OP_SEND;
    if (!is_unmatched(operation->state) || operation->cancelled)
        return DOUBT_MATCHED;
    if (operation->peer == UNTOLD || operation->tag == UNTOLD || (sends && operation->peer < 0))
        return DOUBT_OPAQUE_REQUEST;
    operation->may_be_done =
        sends && !operation->synchronous && !rank_at(job, operation->rank)->sees_matching;
    return sends ? send_doubt(job, operation) : receive_doubt(job, operation);
}
