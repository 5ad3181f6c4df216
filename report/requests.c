#include "report/objects.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct phrase status_summary(const json_t *status)
{
    if (*member_text(status, "name"))
        return phrase("%s", member_text(status, "name"));
    int64_t source = member_integer(status, "source", -1);
    int64_t error = member_integer(status, "error", INT64_MIN);
    const char *word = member_text(status, "source");
    return phrase("source %s, %s, %s%s%s",
                  source >= 0                 ? phrase("%" PRId64, source).text
                  : strcmp(word, "any") == 0  ? "MPI_ANY_SOURCE"
                  : strcmp(word, "null") == 0 ? "MPI_PROC_NULL"
                                              : "unknown",
                  tag_phrase(status).text, bytes_phrase(status).text,
                  error == INT64_MIN ? "" : phrase(", error %" PRId64, error).text,
                  member_flag(status, "cancelled") ? ", cancelled" : "");
}

void add_generalized(struct sheet *sheet, int depth, const json_t *generalized)
{
    static const char *const functions[] = {"query", "free", "cancel"};
    if (!json_is_object(generalized))
        return;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        sheet_line(sheet, depth);
        sheet_add(sheet, "%s function %s", functions[i],
                  function_phrase(json_object_get(generalized, functions[i])).text);
    }
    sheet_line(sheet, depth);
    sheet_add(sheet, "extra state");
    sheet_detail(sheet, " %s", member_text(generalized, "extra_state"));
}

void add_request(struct sheet *sheet, const json_t *request, const json_t *comms_by_id)
{
    static const char *const flags[] = {"persistent", "cancelled", "freed"};
    const char *kind = member_text(request, "kind"), *state = member_text(request, "state");
    const json_t *origin = json_object_get(request, "origin");
    bool has_envelope = json_object_get(request, "peer");
    sheet_add(sheet, "%s", *state ? state : "started");
    if (*kind && strcmp(kind, "none") != 0 && strcmp(kind, "other") != 0)
        sheet_add(sheet, " %s", kind);
    if (has_envelope)
        add_envelope(sheet, request, strcmp(kind, "send") == 0);
    else
        sheet_add(sheet, " request");
    if (json_object_get(request, "communicator"))
        sheet_add(
            sheet, "%son %s", has_envelope ? "" : " ",
            comm_phrase(json_object_get(comms_by_id, member_text(request, "communicator"))).text);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (member_flag(request, flags[i]))
            sheet_note(sheet, "%s", flags[i]);
    if (*member_text(origin, "name"))
        sheet_note(sheet, "%s", member_text(origin, "name"));
    add_operation_notes(sheet, request);
    if (!*member_text(request, "location") && *member_text(origin, "location"))
        sheet_note(sheet, "at %s", member_text(origin, "location"));
}

/* A runtime lists requests in no useful order. Those that may hold the program up come first, and
 * the rest of the order is the same on ranks that do the same, so that their entries fold. */
struct ordered_request {
    const json_t *request;
    const char *texts[3];
    int64_t numbers[4];
};

static struct ordered_request order_request(const json_t *record, const json_t *request,
                                            const json_t *comms_by_id, size_t place)
{
    const char *state = member_text(request, "state");
    const json_t *comm = json_object_get(comms_by_id, member_text(request, "communicator"));
    uint64_t size = member_integer(record, "size", 0), rank = member_integer(record, "rank", 0);
    int64_t peer = member_integer(request, "world_peer", -1);
    bool is_idle = strcmp(state, "complete") == 0 || strcmp(state, "inactive") == 0;
    return (struct ordered_request){
        request,
        {is_idle ? state : "", member_text(request, "kind"), member_text(comm, "name")},
        {member_integer(request, "tag", -1),
         peer < 0 || size == 0 ? -1 : (int64_t)((peer + size - rank) % size),
         member_integer(request, "bytes", -1), (int64_t)place}};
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
static size_t add_rank(struct sheet *sheet, const json_t *record, const json_t *requests)
{
    struct ordered_request *ordered = xcalloc(json_array_size(requests), sizeof *ordered);
    json_t *comms = comms_by(record, "id"), *request;
    size_t i, count = 0;
    json_array_foreach (requests, i, request)
        if (!member_flag(request, "internal"))
            ordered[count++] = order_request(record, request, comms, i);
    qsort(ordered, count, sizeof *ordered, compare_requests);

    if (!count && !member_lists(record, "incomplete", "requests"))
        sheet_add(sheet, "no requests");
    for (i = 0; i < count; i++) {
        sheet_item(sheet, i, count, 1, "requests");
        sheet_line(sheet, 1);
        sheet_detail(sheet, "%s", member_text(ordered[i].request, "handle"));
        sheet_column(sheet);
        add_request(sheet, ordered[i].request, comms);
        add_generalized(sheet, 2, json_object_get(ordered[i].request, "generalized"));
    }
    add_if_incomplete(sheet, 1, record, "requests", "requests");
    json_decref(comms);
    free(ordered);
    return count;
}

void report_requests(FILE *out, const json_t *records, const struct report_options *options)
{
    struct sheet *sheet = sheet_create(records, options);
    size_t i, total = 0;
    bool whole = true;
    json_t *record;
    json_array_foreach (records, i, record) {
        const json_t *requests = list_or_explain(sheet, records, i, "requests", "requests");
        whole &= requests && !member_lists(record, "incomplete", "requests");
        if (requests) {
            sheet_entry(sheet, i);
            total += add_rank(sheet, record, requests);
        }
    }
    struct phrase count = count_phrase((int64_t)total, "request");
    print_overview(out, records,
                   whole   ? count.text
                   : total ? phrase("at least %s", count.text).text
                           : "");
    sheet_finish(sheet, out);
    print_troubles(out, records, NULL, options);
}
