#include "diagnosis/strays.h"

#include <stdlib.h>
#include <string.h>

enum { RANGE_LIMIT = 32 };

static int position_in(const struct job *job, const char *id, int rank)
{
    const struct view *view = view_of(job, id, rank);
    return view ? view->position : UNTOLD;
}

static int tag_of(const struct operation *operation)
{
    return operation->kind == OP_SEND && operation->tag == UNTOLD ? operation->argument_tag
                                                                  : operation->tag;
}

static struct stray stray_between(const struct job *job, const struct operation *operation,
                                  int from, int to)
{
    const struct view *view = &job->views.items[operation->view];
    return (struct stray){.from = from,
                          .to = to,
                          .tag = tag_of(operation),
                          .id = view->id,
                          .label = view->label,
                          .from_position = position_in(job, view->id, from),
                          .to_position = position_in(job, view->id, to),
                          .bytes = operation->bytes,
                          .location = operation->location};
}

struct stray stray_of_send(const struct job *job, const struct operation *send)
{
    return stray_between(job, send, send->rank, send->peer);
}

static int compare_numbers(int64_t left, int64_t right)
{
    return left < right ? -1 : left > right;
}

static int compare_on_channel(const struct stray *left, const struct stray *right)
{
    return left->id != right->id ? strcmp(left->id, right->id)
                                 : compare_numbers(left->tag, right->tag);
}

static int compare_by_receiver(const void *first, const void *second)
{
    const struct stray *left = first, *right = second;
    return left->to != right->to       ? compare_numbers(left->to, right->to)
           : left->from != right->from ? compare_numbers(left->from, right->from)
                                       : compare_on_channel(left, right);
}

static int compare_by_sender(const void *first, const void *second)
{
    const struct stray *left = first, *right = second;
    return left->from != right->from ? compare_numbers(left->from, right->from)
                                     : compare_by_receiver(left, right);
}

typedef HASH_TABLE_OF(struct envelope_key, struct stray) stray_table;

static struct stray *add_stray(stray_table *table, struct stray stray)
{
    bool is_new;
    struct stray *known =
        hash_insert(table, &is_new, {text_number(stray.id), stray.to, stray.from, stray.tag});
    if (is_new)
        *known = stray;
    return known;
}

static bool has_whole_envelope(const struct job *job, const struct operation *operation)
{
    return !operation->internal && operation->view != NONE && tag_of(operation) >= 0 &&
           operation->peer >= 0 && operation->peer < job->size;
}

/* A rank that has stopped taking messages in has theirs in no queue, so sends count too. */
static void add_blocked_sends(const struct job *job, stray_table *table)
{
    FOR_EACH_ITEM (awaited, job->awaited) {
        const struct operation *send = &job->operations.items[awaited->operation];
        if (!awaited->shown || send->kind != OP_SEND || !has_whole_envelope(job, send) ||
            !is_waiting_for_peer(send))
            continue;
        struct stray *stray = add_stray(table, stray_of_send(job, send));
        stray->holds_sender_up = true;
        stray->location = *send->location ? send->location : stray->location;
    }
}

struct strays strays_of(const struct job *job)
{
    stray_table table = {0};
    FOR_EACH_ITEM (message, job->operations) {
        if (message->kind == OP_MESSAGE && !message->claimed && has_whole_envelope(job, message))
            add_stray(&table, stray_between(job, message, message->peer, message->rank))->copies +=
                message->copies;
    }
    add_blocked_sends(job, &table);
    struct strays strays = {0};
    FOR_EACH_ITEM (entry, table)
        *vector_append(&strays.by_receiver) = *vector_append(&strays.by_sender) = entry->value;
    if (strays.by_receiver.items && strays.by_sender.items) {
        qsort(strays.by_receiver.items, table.count, sizeof(struct stray), compare_by_receiver);
        qsort(strays.by_sender.items, table.count, sizeof(struct stray), compare_by_sender);
    }
    hash_deinit(&table);
    return strays;
}

void strays_deinit(struct strays *strays)
{
    free(strays->by_receiver.items);
    free(strays->by_sender.items);
}

/* Those of a sorted vector that have these ends, of which one may be ANY. */
static struct stray_range range_of(const struct stray *items, size_t count, int to, int from)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct stray *stray = &items[middle];
        if (to == ANY || stray->to == to ? stray->from < from : stray->to < to)
            low = middle + 1;
        else
            high = middle;
    }
    for (high = low; high < count && high - low < RANGE_LIMIT; high++) {
        if ((to != ANY && items[high].to != to) || (from != ANY && items[high].from != from))
            break;
    }
    return (struct stray_range){high > low ? items + low : NULL, high - low};
}

struct stray_range strays_to(const struct strays *strays, int to, int from)
{
    return range_of(strays->by_receiver.items, strays->by_receiver.count, to, from);
}

struct stray_range strays_from(const struct strays *strays, int from)
{
    return range_of(strays->by_sender.items, strays->by_sender.count, ANY, from);
}

const char *where_sent(const struct job *job, const struct stray *stray)
{
    const char *location = stray->location;
    FOR_SPAN (i, rank_at(job, stray->from)->past_transfers) {
        const struct past_transfer *past = &job->past_transfers.items[i];
        if (!*stray->location && past->is_send && past->peer == stray->to &&
            past->tag == stray->tag && past->view != NONE &&
            job->views.items[past->view].id == stray->id)
            location = past->location;
    }
    return location;
}

struct stray_range strays_from_any(const struct strays *strays)
{
    return range_of(strays->by_sender.items, strays->by_sender.count, ANY, ANY);
}
