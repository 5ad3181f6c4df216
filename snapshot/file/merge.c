#include "snapshot/file/merge.h"

#include "snapshot/record.h"
#include "support/rank_set.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_RANKS = 4096, PAGE_COUNT = RANK_LIMIT / PAGE_RANKS };

struct merged_rank {
    struct record_origin origin; /* its source is NULL until the rank has come */
    json_t *held;
};

static bool check_kind(const json_t *record, struct error *error)
{
    const char *type = member_text(record, "type");
    int64_t format = member_integer(record, "format", 0);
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

static bool check_numbers(const json_t *record, struct error *error)
{
    const json_t *size_member = json_object_get(record, "size");
    bool sized = size_member && !json_is_null(size_member);
    long long rank = member_integer(record, "rank", -1), size = member_integer(record, "size", 0);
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

static bool check_job(struct merge *merge, const json_t *record, const struct record_origin *origin,
                      struct error *error)
{
    const char *job = member_text(record, "job");
    int size = (int)member_integer(record, "size", 0);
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
static bool is_placeholder(const json_t *record)
{
    return json_object_get(record, "error") && !json_object_get(record, "pid") &&
           !member_flag(record, "exited");
}

bool merge_add(struct merge *merge, const json_t *record, const struct record_origin *origin,
               struct error *error)
{
    const struct snapshot_consumer *consumer = merge->consumer;
    if (!check_kind(record, error) || !check_numbers(record, error))
        return false;
    if (consumer->job && strcmp(consumer->job, member_text(record, "job")) != 0)
        return true;
    if (!check_job(merge, record, origin, error))
        return false;

    /* Not every record knows the size. */
    int rank = (int)member_integer(record, "rank", 0);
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
    json_decref(slot->held);
    *slot = (struct merged_rank){*origin, NULL};
    if (json_object_get(record, "error"))
        slot->held = json_deep_copy(record);
    else
        consumer->deliver(record, consumer->context);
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
            json_t **held = &merge->pages[page][i].held;
            if (!*held)
                continue;
            if (deliver)
                merge->consumer->deliver(*held, merge->consumer->context);
            json_decref(*held);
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
