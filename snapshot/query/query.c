/* The life of a query: what is done while the process is stopped, and what is left for later. */
#include "snapshot/query/private.h"

#include <stdlib.h>
#include <string.h>

void plugin_query_warm_up(const struct plugin *plugin, const struct debuggee *debuggee)
{
    struct error ignored;
    mqs_process *process = plugin_process_create(plugin, debuggee);
    plugin_start_queues(process, &ignored);
    plugin_process_destroy(process);
}

static unsigned wanted_kinds(const struct plugin_query *query)
{
    const struct handle_query *sought = query->search.sought;
    unsigned kinds = 0;
    for (unsigned kind = MPIDBG_OBJECT_WINDOW; kind < HANDLE_KIND_COUNT; kind++)
        if (wants_kind(query, kind) || (sought && sought->kind == kind))
            kinds |= 1U << kind;
    return kinds;
}

/* The plugin reads the whole process here, and answers later questions from its own memory. */
static void open_process(struct plugin_query *query)
{
    mqs_process *process = query->process;
    struct error error;
    if (!plugin_start_handles(process, &error)) {
        query->record->problem = record_text(query->record, error.message);
        return;
    }
    query->kinds = query->mpidbg->process_query_kinds ? wanted_kinds(query) : 0;
    int code =
        query->kinds
            ? query->mpidbg->process_query_kinds(&process->image, process->image.info, process,
                                                 process->info, query->kinds, &query->handle)
            : query->mpidbg->process_query(&process->image, process->image.info, process,
                                           process->info, &query->handle);
    if (code != MPIDBG_SUCCESS) {
        query->handle = NULL;
        query->record->problem = record_text(query->record, query->mpidbg->error_string(code));
        return;
    }
    query->mpidbg->process_query_basic(query->handle, query->runtime, &query->flags, &query->phase,
                                       &query->rank, &query->size);
}

struct plugin_query *plugin_query_create(const struct plugin *plugin,
                                         const struct debuggee *debuggee, unsigned parts,
                                         const struct handle_query *sought)
{
    struct plugin_query *query = xcalloc(1, sizeof *query);
    *query = (struct plugin_query){.debuggee = debuggee,
                                   .mpidbg = &plugin->mpidbg,
                                   .parts = parts,
                                   .process = plugin_process_create(plugin, debuggee),
                                   .search = {.sought = sought},
                                   .record = record_create()};
    if (plugin->has_handles)
        open_process(query);
    else
        query_message_queues(query);
    if (query->handle && sought)
        process_search_read(query, &query->search);
    return query;
}

void plugin_query_destroy(struct plugin_query *query)
{
    if (!query)
        return;
    process_search_deinit(query, &query->search);
    if (query->handle)
        query->mpidbg->process_handle_free(query->handle);
    for (int kind = 0; kind < HANDLE_KIND_COUNT; kind++)
        if (query->further_readings[kind])
            query->mpidbg->process_handle_free(query->further_readings[kind]);
    plugin_process_destroy(query->process);
    if (!query->filled)
        record_destroy(query->record);
    record_destroy(query->last_found);
    hash_deinit(&query->ids);
    hash_deinit(&query->locations);
    hash_deinit(&query->newest_calls);
    hash_deinit(&query->collectives);
    text_pool_deinit(&query->plugin_texts);
    free(query->record_texts.items);
    free(query);
}

bool plugin_query_progress(const struct plugin_query *query, uint64_t *progress)
{
    return query->handle &&
           query->mpidbg->process_query_progress(query->handle, progress) == MPIDBG_SUCCESS;
}

static void take_rank_from_world(struct rank_record *record)
{
    FOR_EACH_ITEM (comm, record->communicators) {
        if (strcmp(or_empty(comm->name), "MPI_COMM_WORLD") != 0)
            continue;
        if (is_known(comm->rank)) {
            record->rank = comm->rank;
            record->size = comm->size;
        }
        return;
    }
}

/* The record has at most what the message-queue interface gave, and the rest is unknown. */
static void fill_without_handles(struct rank_record *record)
{
    record->runtime = UNKNOWN_TEXT;
    record->phase = WORD_UNKNOWN;
    record->sees = (struct word_set){.presence = VALUE_KNOWN};
    record->progress = UNKNOWN_ADDRESS;
    record->requests.presence = VALUE_UNKNOWN;
    record->errhandlers.presence = VALUE_UNKNOWN;
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < HANDLE_KIND_COUNT; kind++)
        record->objects[kind].presence = VALUE_UNKNOWN;
    record->calls.presence = VALUE_UNKNOWN;
    if (!is_present(record->communicators))
        record->communicators.presence = VALUE_UNKNOWN;
    FOR_EACH_ITEM (comm, record->communicators)
        sort_queues(comm->queues);
    if (number_or(record->rank, -1) < 0)
        take_rank_from_world(record);
}

void plugin_query_fill(struct plugin_query *query, struct rank_record *record)
{
    record_update(record, query->record);
    query->record = record;
    query->filled = true;
    if (query->handle)
        fill_rank(query);
    else
        fill_without_handles(record);
    if (query->search.sought)
        process_search_finish(query, &query->search, record);
    record_keep(record, query->parts | PART_THREADS | PART_PRIVATE);
}

void plugin_query_find(struct plugin_query *query, const struct handle_query *sought,
                       struct rank_record *record)
{
    record->object = (struct any_object){0};
    record->not_found = NULL;
    record->may_exist = false;
    /* A debugger searches again and again, and a communicator's copy may be large. */
    record_destroy(query->last_found);
    query->last_found = record_create();

    struct process_search search = {.sought = sought};
    if (query->handle)
        process_search_read(query, &search);
    process_search_finish(query, &search, query->last_found);
    process_search_deinit(query, &search);
}
