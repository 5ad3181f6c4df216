#include "collect/collection.h"

#include <stdlib.h>
#include <string.h>

void collection_warn(struct collection *collection, const char *message)
{
    if (!collection->request->quiet)
        collection->request->warn(message);
}

bool collection_wants(const struct collection *collection, int rank)
{
    const struct rank_set *chosen = &collection->choice->ranks;
    return !chosen->count || rank_set_find(chosen, rank) >= 0;
}

static void note_first_error(struct collection *collection, const struct rank_record *record)
{
    struct error *first = &collection->first_error;
    if (first->code != ERROR_NONE)
        return;
    int rank = (int)number_or(record->rank, 0);
    long pid = number_or(record->pid, 0);
    if (pid)
        fail(first, "cannot read rank %d (pid %ld): %s", rank, pid, record->error);
    else
        fail(first, "cannot read rank %d: %s", rank, record->error);
}

void collection_add(struct collection *collection, struct rank_record *record)
{
    struct collect_totals *totals = collection->totals;
    int rank = (int)number_or(record->rank, 0);
    if (!totals->size)
        totals->size = (int)number_or(record->size, 0);
    if (!collection_wants(collection, rank)) {
        record_destroy(record);
        return;
    }
    while (collection->seen.count <= (size_t)rank)
        *vector_append(&collection->seen) = false;
    collection->seen.items[rank] = true;
    totals->delivered++;
    if (!record->error || record->exited) {
        collection->readable++;
    } else {
        totals->unread++;
        note_first_error(collection, record);
    }
    collection->request->deliver(record, collection->request->context);
}

/* The newest loss is kept back: if nothing at all can be read, it is the failure itself. */
void collection_lose(struct collection *collection, const char *message)
{
    if (collection->newest_loss.code != ERROR_NONE)
        collection_warn(collection, collection->newest_loss.message);
    fail(&collection->newest_loss, "%s", message);
    collection->totals->unread++;
}

static void consume(struct rank_record *record, void *context)
{
    collection_add(context, record);
}

static void pass_warning_on(const char *message, void *context)
{
    collection_warn(context, message);
}

void collection_init(struct collection *collection, const struct job_choice *choice,
                     const struct collect_request *request, struct collect_totals *totals)
{
    *totals = (struct collect_totals){0};
    *collection = (struct collection){.choice = choice,
                                      .request = request,
                                      .totals = totals,
                                      .consumer = {.deliver = consume,
                                                   .warn = pass_warning_on,
                                                   .context = collection,
                                                   .job = choice->job,
                                                   .parts = request->parts}};
}

static void count_absent(struct collection *collection)
{
    struct rank_set absent = {0};
    for (int rank = 0; rank < collection->totals->size; rank++) {
        bool seen = (size_t)rank < collection->seen.count && collection->seen.items[rank];
        if (!seen && collection_wants(collection, rank))
            rank_set_append(&absent, rank);
    }
    collection->totals->absent = absent.count;
    if (absent.count) {
        char *ranks = rank_set_text(&absent);
        char *message =
            xasprintf("%s %.200s%s of %d %s %s", absent.count > 1 ? "ranks" : "rank", ranks,
                      strlen(ranks) > 200 ? "..." : "", collection->totals->size,
                      absent.count > 1 ? "are" : "is", collection->absence_advice.message);
        collection_lose(collection, message);
        collection->totals->unread--;
        free(message);
        free(ranks);
    }
    rank_set_deinit(&absent);
}

static bool conclude(struct collection *collection, struct error *error)
{
    const struct job_choice *choice = collection->choice;
    const struct error *loss = &collection->newest_loss;
    if (collection->absence_advice.code != ERROR_NONE && !choice->this_host)
        count_absent(collection);
    if (collection->readable || choice->this_host || collection->totals->delivered) {
        if (loss->code != ERROR_NONE)
            collection_warn(collection, loss->message);
        return collection->readable || choice->this_host ||
               fail(error, "%s", collection->first_error.message);
    }
    if (loss->code != ERROR_NONE)
        return fail(error, "%s", loss->message);
    if (choice->ranks.count && collection->totals->size)
        return fail(error, "--ranks chooses none of the ranks given; the job has ranks 0-%d",
                    collection->totals->size - 1);
    return fail(error, "no rank is left once --ranks and --job have chosen");
}

bool collection_finish(struct collection *collection, bool source_succeeded, struct error *error)
{
    if (!source_succeeded && collection->newest_loss.code != ERROR_NONE)
        collection_warn(collection, collection->newest_loss.message);
    bool done = source_succeeded && conclude(collection, error);
    free(collection->seen.items);
    return done;
}
