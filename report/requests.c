#include "report/objects.h"

#include <inttypes.h>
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
    sheet_add(sheet, "%s %s", *state ? state : "started",
              strcmp(kind, "none") == 0 || !*kind ? "request" : kind);
    if (json_object_get(request, "peer"))
        add_envelope(sheet, request, strcmp(kind, "send") == 0);
    if (json_object_get(request, "communicator"))
        sheet_note(
            sheet, "on %s",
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

static size_t count_requests(const json_t *requests)
{
    size_t i, count = 0;
    json_t *request;
    json_array_foreach (requests, i, request)
        count += !member_flag(request, "internal");
    return count;
}

static void add_rank(struct sheet *sheet, const json_t *record, const json_t *requests)
{
    size_t i, index = 0, count = count_requests(requests);
    json_t *comms = comms_by(record, "id"), *request;
    if (!count && !member_lists(record, "incomplete", "requests"))
        sheet_add(sheet, "no requests");
    json_array_foreach (requests, i, request) {
        if (member_flag(request, "internal"))
            continue;
        sheet_item(sheet, index++, count, 1, "requests");
        sheet_line(sheet, 1);
        sheet_detail(sheet, "%s", member_text(request, "handle"));
        sheet_column(sheet);
        add_request(sheet, request, comms);
        add_generalized(sheet, 2, json_object_get(request, "generalized"));
    }
    add_if_incomplete(sheet, 1, record, "requests", "requests");
    json_decref(comms);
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
        total += count_requests(requests);
        if (requests) {
            sheet_entry(sheet, i);
            add_rank(sheet, record, requests);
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
