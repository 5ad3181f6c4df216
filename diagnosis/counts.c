#include "diagnosis/counts.h"

#include <stdlib.h>
#include <string.h>

/* Neighbours in a list mostly have one of a few values, which this finds without hashing. */
static int number_of_counts(struct job *job, struct message_counts counts)
{
    int *recent =
        &job->recent_counts[(counts.sent * 5 + counts.taken) % COUNT_OF(job->recent_counts)];
    if ((size_t)*recent < job->counts.count &&
        !memcmp(&job->counts.items[*recent].key, &counts, sizeof counts))
        return *recent;
    bool is_new;
    int *number = hash_insert(&job->counts, &is_new, counts);
    if (is_new)
        *number = (int)job->counts.count - 1;
    return *recent = *number;
}

void add_counts(struct job *job, struct view *view, int peer, struct message_counts counts)
{
    if (peer < 0 || (!counts.sent && !counts.taken))
        return;
    counts.sent_digest = counts.sent ? counts.sent_digest : 0;
    counts.taken_digest = counts.taken ? counts.taken_digest : 0;
    if (!view->counts.count++)
        view->counts.first = (int)job->peer_counts.count;
    *vector_append(&job->peer_counts) = (struct peer_counts){peer, number_of_counts(job, counts)};
}

static int by_peer(const void *left, const void *right)
{
    return ((const struct peer_counts *)left)->peer - ((const struct peer_counts *)right)->peer;
}

static bool is_ascending(const struct job *job, struct span span)
{
    for (int i = span.first + 1; i < span.first + span.count; i++) {
        if (job->peer_counts.items[i - 1].peer >= job->peer_counts.items[i].peer)
            return false;
    }
    return true;
}

bool sort_counts(struct job *job, const struct view *view)
{
    if (is_ascending(job, view->counts))
        return true;
    qsort(job->peer_counts.items + view->counts.first, view->counts.count,
          sizeof *job->peer_counts.items, by_peer);
    return is_ascending(job, view->counts);
}

/* The index in job->peer_counts, or NONE. Accepts no view. */
static int find_peer(const struct job *job, const struct view *view, int peer)
{
    if (!view || !view->counts.count)
        return NONE;
    const struct peer_counts *items = job->peer_counts.items;
    int found = view->counts.first;
    for (int left = view->counts.count; left > 1; left -= left / 2)
        found += items[found + left / 2].peer <= peer ? left / 2 : 0;
    return items[found].peer == peer ? found : NONE;
}

static const struct message_counts *counts_at(const struct job *job, int index)
{
    static const struct message_counts none;
    return index == NONE ? &none : &job->counts.items[job->peer_counts.items[index].counts].key;
}

struct message_counts counts_between(const struct job *job, const char *id, int from, int to)
{
    const struct message_counts *sender =
        counts_at(job, find_peer(job, view_of(job, id, from), to));
    const struct message_counts *receiver =
        counts_at(job, find_peer(job, view_of(job, id, to), from));
    return (struct message_counts){sender->sent, receiver->taken, sender->sent_digest,
                                   receiver->taken_digest};
}

static bool agree(const struct message_counts *sender, const struct message_counts *receiver,
                  bool count_alike)
{
    return sender->sent == receiver->taken && sender->sent_digest == receiver->taken_digest &&
           (count_alike || !sender->sent);
}

static void compare_with_peers(struct job *job, const struct view *view, bool *is_compared)
{
    bool counts_arrivals = rank_at(job, view->rank)->counts_arrivals;
    FOR_SPAN (own, view->counts) {
        if (is_compared[own])
            continue;
        int peer = job->peer_counts.items[own].peer;
        const struct view *other = view_of(job, view->id, peer);
        if (!other || !other->counted)
            continue;
        int theirs = find_peer(job, other, view->rank);
        if (theirs != NONE)
            is_compared[theirs] = true;
        bool count_alike = rank_at(job, peer)->counts_arrivals == counts_arrivals;
        if (!agree(counts_at(job, own), counts_at(job, theirs), count_alike))
            channel_between(job, view->id, view->rank, peer);
        if (!agree(counts_at(job, theirs), counts_at(job, own), count_alike))
            channel_between(job, view->id, peer, view->rank);
    }
}

void add_unbalanced_channels(struct job *job)
{
    bool *is_compared = xcalloc(job->peer_counts.count, sizeof *is_compared);
    for (int number = 0; number < job->size; number++) {
        FOR_SPAN (i, rank_at(job, number)->views) {
            const struct view *view = &job->views.items[i];
            if (view->counted && view->counts.count && view == view_of(job, view->id, number))
                compare_with_peers(job, view, is_compared);
        }
    }
    free(is_compared);
}
