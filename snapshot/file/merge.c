#include "snapshot/file/merge.h"

#include "support/rank_set.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_RANKS = 4096, PAGE_COUNT = RANK_LIMIT / PAGE_RANKS };

struct merged_rank {
    struct record_origin origin; /* its source is NULL until the rank has come */
    struct rank_record *held;
};

static bool check_kind(const struct rank_record *record, struct error *error)
{
    const char *type = or_empty(record->type);
    int64_t format = number_or(record->format, 0);
    if (*type && strcmp(type, "rank") != 0)
        return fail(error,
                    "this is a report of type \"%.40s\", not a rank record. Save a job with `mpiq "
                    "snapshot -o FILE`",
                    type);
    if (!*type)
        return fail(error, "this is no rank record: it lacks \"type\":\"rank\". Save a job with "
                           "`mpiq snapshot -o FILE`");
    if (format < 1)
        return fail(error, "the record's \"format\" is missing, or is not an integer such as 1");
    if (format > RECORD_FORMAT)
        return fail(error,
                    "the record has format %lld, which is newer than the format %d that this mpiq "
                    "reads. Use a newer mpiq",
                    (long long)format, RECORD_FORMAT);
    return true;
}

static bool check_numbers(const struct rank_record *record, struct error *error)
{
    bool sized = is_present(record->size) && record->size.presence != VALUE_UNKNOWN;
    long long rank = number_or(record->rank, -1), size = number_or(record->size, 0);
    if (rank < 0 || (sized && size < 1))
        return fail(error, "the record's \"%s\" is missing, or is not a valid integer",
                    rank < 0 ? "rank" : "size");
    if (rank >= RANK_LIMIT || size > RANK_LIMIT)
        return fail(error, "a job of %lld ranks is past the limit of %d ranks",
                    size > rank ? size : rank, RANK_LIMIT);
    return true;
}

static char *origin_text(const struct record_origin *origin)
{
    return origin->line ? xasprintf("%s:%ld", origin->source, origin->line)
                        : xstrdup(origin->source);
}

static bool check_job(struct merge *merge, const struct rank_record *record,
                      const struct record_origin *origin, struct error *error)
{
    const char *job = or_empty(record->job);
    int size = (int)number_or(record->size, 0);
    if (!merge->job) {
        merge->job = xstrdup(job);
        merge->first = *origin;
    }
    if (!merge->size)
        merge->size = size;
    if (!strcmp(job, merge->job) && (!size || size == merge->size))
        return true;
    char *first = origin_text(&merge->first);
    fail(error,
         "ranks of different jobs: this one is of job \"%.200s\" (%d ranks), but %.300s is of job "
         "\"%.200s\" (%d ranks). Give one job's ranks, or choose it with --job",
         job, size, first, merge->job, merge->size);
    free(first);
    return false;
}

/* Stands for a rank whose host gave no answer, and yields to any other record of it. */
static bool is_placeholder(const struct rank_record *record)
{
    return record->error && !is_present(record->pid) && !record->exited;
}

/* Sets *place to where the record belongs, or leaves it NULL if the record is to be passed over. */
static bool find_place(struct merge *merge, const struct rank_record *record,
                       const struct record_origin *origin, struct merged_rank **place,
                       struct error *error)
{
    const struct snapshot_consumer *consumer = merge->consumer;
    if (!check_kind(record, error) || !check_numbers(record, error))
        return false;
    if (consumer->job && strcmp(consumer->job, or_empty(record->job)) != 0)
        return true;
    if (!check_job(merge, record, origin, error))
        return false;

    /* Not every record knows the size. */
    int rank = (int)record->rank.value;
    if (rank > merge->highest_rank)
        merge->highest_rank = rank;
    if (merge->size && merge->highest_rank >= merge->size)
        return fail(error, "rank %d cannot be in a job of %d ranks", merge->highest_rank,
                    merge->size);

    if (!merge->pages)
        merge->pages = xcalloc(PAGE_COUNT, sizeof *merge->pages);
    struct merged_rank **page = &merge->pages[rank / PAGE_RANKS];
    if (!*page)
        *page = xcalloc(PAGE_RANKS, sizeof **page);
    struct merged_rank *slot = &(*page)[rank % PAGE_RANKS];

    if (slot->origin.source && !(slot->held && (merge->rereads || is_placeholder(slot->held)))) {
        if (merge->rereads || slot->origin.digest == origin->digest || is_placeholder(record))
            return true;
        char *earlier = origin_text(&slot->origin);
        fail(error,
             "rank %d is given twice with different contents, here and at %.600s. Were two "
             "snapshots of the job mixed? Give only one",
             rank, earlier);
        free(earlier);
        return false;
    }
    *place = slot;
    return true;
}

bool merge_add(struct merge *merge, struct rank_record *record, const struct record_origin *origin,
               struct error *error)
{
    struct merged_rank *place = NULL;
    bool fits = find_place(merge, record, origin, &place, error);
    if (!place) {
        record_destroy(record);
        return fits;
    }
    record_destroy(place->held);
    *place = (struct merged_rank){*origin, record->error ? record : NULL};
    if (!place->held)
        merge->consumer->deliver(record, merge->consumer->context);
    return true;
}

bool merge_has(const struct merge *merge, int rank)
{
    const struct merged_rank *page = merge->pages ? merge->pages[rank / PAGE_RANKS] : NULL;
    return page && page[rank % PAGE_RANKS].origin.source;
}

static void release_held(struct merge *merge, bool deliver)
{
    for (int page = 0; merge->pages && page < PAGE_COUNT; page++) {
        for (int i = 0; merge->pages[page] && i < PAGE_RANKS; i++) {
            struct rank_record **held = &merge->pages[page][i].held;
            if (!*held)
                continue;
            if (deliver)
                merge->consumer->deliver(*held, merge->consumer->context);
            else
                record_destroy(*held);
            *held = NULL;
        }
    }
}

void merge_finish(struct merge *merge)
{
    release_held(merge, true);
}

void merge_deinit(struct merge *merge)
{
    release_held(merge, false);
    for (int page = 0; merge->pages && page < PAGE_COUNT; page++)
        free(merge->pages[page]);
    free(merge->pages);
    free(merge->job);
}
