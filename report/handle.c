#include "report/objects.h"

#include <string.h>

static bool has_type(const json_t *object, const char *type)
{
    return strcmp(member_text(object, "type"), type) == 0;
}

static bool is_null_handle(const json_t *object)
{
    return member_flag(object, "null") ||
           strcmp(member_text(object, "name"), "MPI_ERRHANDLER_NULL") == 0;
}

static void add_request_details(struct sheet *sheet, const json_t *request)
{
    add_handles(sheet, request);
    if (*member_text(request, "buffer")) {
        add_field(sheet, "buffer");
        sheet_address(sheet, member_text(request, "buffer"));
    }
    if (json_is_object(json_object_get(request, "status"))) {
        add_field(sheet, "status");
        sheet_add(sheet, "%s", status_summary(json_object_get(request, "status")).text);
    }
    add_generalized(sheet, 1, json_object_get(request, "generalized"));
}

static void add_vendor(struct sheet *sheet, const json_t *object)
{
    const char *key;
    json_t *value;
    sheet_part(sheet);
    json_object_foreach (json_object_get(object, "vendor"), key, value) {
        add_field(sheet, key);
        sheet_address(sheet, json_is_string(value) ? json_string_value(value) : "");
    }
}

static void add_object(struct sheet *sheet, const json_t *record, const json_t *object)
{
    json_t *comms = comms_by(record, has_type(object, "request") ? "id" : "handle");
    if (is_null_handle(object)) {
        const char *name = member_text(object, "name");
        sheet_add(sheet, "%s", *name ? name : "the null handle");
        add_handles(sheet, object);
    } else if (has_type(object, "comm")) {
        add_comm(sheet, object);
        sheet_part(sheet);
        add_queues(sheet, 1, object, 0);
    } else if (has_type(object, "request")) {
        add_request(sheet, object, comms);
        add_request_details(sheet, object);
    } else if (has_type(object, "errhandler")) {
        add_errhandler(sheet, object, comms, true);
    } else {
        sheet_add(sheet, "%s", status_summary(object).text);
    }
    add_vendor(sheet, object);
    json_decref(comms);
}

void report_handle(FILE *out, const json_t *records, const struct report_options *options)
{
    print_overview(out, records, "");
    struct sheet *sheet = sheet_create(records, options);
    size_t i;
    json_t *record;
    /* An address usually means something on one rank only, and that one comes first. */
    for (int found = 1; found >= 0; found--) {
        json_array_foreach (records, i, record) {
            const json_t *object = json_object_get(record, "object");
            if (!object || json_is_object(object) != found)
                continue;
            sheet_entry(sheet, i);
            if (found)
                add_object(sheet, record, object);
            else
                sheet_add(sheet, "%s", member_text(record, "not_found"));
        }
    }
    sheet_finish(sheet, out);
    print_troubles(out, records, NULL, options);
}

char *report_handle_line(const json_t *record)
{
    const json_t *object = json_object_get(record, "object");
    if (!json_is_object(object))
        return NULL;
    struct sheet *sheet = sheet_create(NULL, &(struct report_options){0});
    sheet_entry(sheet, 0);
    if (has_type(object, "comm") && !is_null_handle(object))
        sheet_add(sheet, "%s", comm_summary(object).text);
    else
        add_object(sheet, record, object);
    return sheet_finish_line(sheet);
}
