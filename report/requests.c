#include "report/objects.h"

#include "report/comm_index.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct phrase status_summary(const struct status_record *status)
{
    if (*or_empty(status->name))
        return phrase("%s", status->name);
    int64_t source = number_or(status->source, MPIDBG_UNKNOWN);
    return phrase("source %s, %s, %s%s%s",
                  source >= 0                  ? phrase("%" PRId64, source).text
                  : source == MPIDBG_ANY       ? "MPI_ANY_SOURCE"
                  : source == MPIDBG_PROC_NULL ? "MPI_PROC_NULL"
                                               : "unknown",
                  tag_phrase(status->tag).text, bytes_phrase(status->bytes).text,
                  is_known(status->error) ? phrase(", error %" PRId64, status->error.value).text
                                          : "",
                  status->cancelled == TRUTH_YES ? ", cancelled" : "");
}

static void add_function(struct text_table *table, int depth, const char *purpose,
                         const struct function_record *function)
{
    text_table_line(table, depth);
    text_table_add(table, "%s function %s", purpose, function_phrase(function).text);
}

void add_generalized(struct text_table *table, int depth,
                     const struct generalized_record *generalized)
{
    if (!generalized)
        return;
    add_function(table, depth, "query", &generalized->query);
    add_function(table, depth, "free", &generalized->free);
    add_function(table, depth, "cancel", &generalized->cancel);
    text_table_line(table, depth);
    text_table_add(table, "extra state");
    text_table_detail(table, " %s", address_phrase(generalized->extra_state).text);
}

void add_request(struct text_table *table, const struct request_record *request,
                 const struct comm_index *comms)
{
    const struct operation_record *operation = &request->operation;
    const struct call_record *origin = request->origin;
    const char *kind = request_kind_word(request->kind),
               *state = transfer_state_word(operation->state);
    bool has_envelope = is_present(operation->peer);
    text_table_add(table, "%s", *state ? state : "started");
    if (*kind && request->kind != REQUEST_NONE && request->kind != REQUEST_OTHER)
        text_table_add(table, " %s", kind);
    if (has_envelope)
        add_envelope(table, operation, request->kind == REQUEST_SEND);
    else
        text_table_add(table, " request");
    if (request->communicator)
        text_table_add(table, "%son %s", has_envelope ? "" : " ",
                       comm_phrase(comm_index_find_id(comms, request->communicator)).text);
    if (request->persistent)
        text_table_note(table, "persistent");
    if (request->cancelled)
        text_table_note(table, "cancelled");
    if (request->freed)
        text_table_note(table, "freed");
    if (origin && *or_empty(origin->name))
        text_table_note(table, "%s", origin->name);
    add_operation_notes(table, operation);
    if (origin && *or_empty(origin->location) && !*or_empty(operation->location))
        text_table_note(table, "at %s", origin->location);
}

/* A runtime lists requests in no useful order. Those that may hold the program up come first, and
 * the rest of the order is the same on ranks that do the same, so that their entries fold. */
struct ordered_request {
    const struct request_record *request;
    const char *texts[3];
    int64_t numbers[4];
};

static struct ordered_request order_request(const struct rank_record *record,
                                            const struct request_record *request,
                                            const struct comm_index *comms, size_t place)
{
    const struct operation_record *operation = &request->operation;
    const struct comm_record *comm = comm_index_find_id(comms, request->communicator);
    uint64_t size = number_or(record->size, 0), rank = number_or(record->rank, 0);
    int64_t peer = number_or(operation->world_peer, -1);
    bool is_idle = operation->state == STATE_COMPLETE || operation->state == STATE_INACTIVE;
    return (struct ordered_request){
        request,
        {is_idle ? transfer_state_word(operation->state) : "", request_kind_word(request->kind),
         comm ? or_empty(comm->name) : ""},
        {number_or(operation->tag, -1),
         peer < 0 || size == 0 ? -1 : (int64_t)((peer + size - rank) % size),
         number_or(operation->bytes, -1), (int64_t)place}};
}

static int compare_requests(const void *left, const void *right)
{
    const struct ordered_request *a = left, *b = right;
    int order = 0;
    for (size_t i = 0; i < COUNT_OF(a->texts) && !order; i++)
        order = strcmp(a->texts[i], b->texts[i]);
    for (size_t i = 0; i < COUNT_OF(a->numbers) && !order; i++)
        order = (a->numbers[i] > b->numbers[i]) - (a->numbers[i] < b->numbers[i]);
    return order;
}

/* Gives the number of the program's own requests. */
static size_t add_rank(struct text_table *table, const struct rank_record *record)
{
    struct comm_index comms;
    comm_index_init(&comms, record);
    struct ordered_request *ordered = xcalloc(record->requests.count, sizeof *ordered);
    size_t count = 0;
    for (size_t i = 0; i < record->requests.count; i++)
        if (!record->requests.items[i].internal)
            ordered[count++] = order_request(record, &record->requests.items[i], &comms, i);
    qsort(ordered, count, sizeof *ordered, compare_requests);

    if (!count && is_whole(record->requests))
        text_table_add(table, "no requests");
    for (size_t i = 0; i < count; i++) {
        const struct request_record *request = ordered[i].request;
        text_table_item(table, i, count, 1, "requests");
        text_table_line(table, 1);
        text_table_detail(table, "%s", address_phrase(request->handle).text);
        text_table_column(table);
        add_request(table, request, &comms);
        add_generalized(table, 2, request->generalized);
    }
    add_if_partial(table, 1, record->requests.presence, "requests");
    comm_index_deinit(&comms);
    free(ordered);
    return count;
}

void report_requests(FILE *out, const record_vector *records, const struct report_options *options)
{
    struct text_table *table = text_table_create(records, options);
    size_t total = 0;
    bool whole = true;
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        bool has_requests =
            has_list_or_explain(table, records, i, record->requests.presence, "requests");
        whole &= has_requests && is_whole(record->requests);
        if (has_requests) {
            text_table_entry(table, i);
            total += add_rank(table, record);
        }
    }
    struct phrase count = count_phrase((int64_t)total, "request");
    print_overview(out, records,
                   whole   ? count.text
                   : total ? phrase("at least %s", count.text).text
                           : "");
    text_table_finish(table, out);
    print_troubles(out, records, NULL, options);
}
