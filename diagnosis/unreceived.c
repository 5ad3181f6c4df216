#include "diagnosis/unreceived.h"

#include <stdlib.h>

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
                           .message = NONE,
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
static bool deduce_from_history(struct job *job, const struct channel *channel, uint64_t missing,
                                uint64_t unexplained)
{
    const struct past_message *history = job->history.items;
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
static bool deduce_from_digests(struct job *job, const struct channel *channel, uint64_t missing,
                                uint64_t digest)
{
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

bool add_unreceived_messages(struct job *job, const struct channel *channel, uint64_t missing,
                             uint64_t digest)
{
    return deduce_from_history(job, channel, missing, digest) ||
           deduce_from_digests(job, channel, missing, digest);
}
