#include "report/objects.h"

#include "support/text.h"

#include <inttypes.h>
#include <string.h>

static const char *first_text(const json_t *records, const char *key)
{
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record)
        if (*member_text(record, key))
            return member_text(record, key);
    return "";
}

void print_overview(FILE *out, const json_t *records, const char *summary)
{
    int64_t read = 0, size = 0;
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        read += !json_object_get(record, "error");
        size = member_integer(record, "size", size);
    }
    const char *program = first_text(records, "program"), *runtime = first_text(records, "runtime");
    if (strrchr(program, '/'))
        program = strrchr(program, '/') + 1;
    struct phrase ranks = read < size
                              ? phrase("%" PRId64 " of %s", read, count_phrase(size, "rank").text)
                              : count_phrase(read, "rank");
    text_print(out, phrase("%s (%s%s%s)", *program ? program : "The job", ranks.text,
                           *runtime ? ", " : "", runtime)
                        .text);
    fprintf(out, "%s%s\n", *summary ? ": " : "", summary);
}

void print_troubles(FILE *out, const json_t *records, const char *list,
                    const struct report_options *options)
{
    struct sheet *sheet = sheet_create(records, options);
    size_t i, k;
    json_t *record, *warning;
    json_array_foreach (records, i, record) {
        if (json_object_get(record, "error")) {
            sheet_entry(sheet, i);
            if (member_flag(record, "exited"))
                sheet_add(sheet, "exited");
            else
                sheet_add(sheet, "not read: %s", member_text(record, "error"));
        }
    }
    sheet_finish(sheet, out);

    sheet = sheet_create(records, options);
    json_array_foreach (records, i, record) {
        if (list && member_lists(record, "incomplete", list)) {
            sheet_entry(sheet, i);
            sheet_add(sheet, "there may be more: the rest of the list is unreadable");
        }
        if (member_flag(record, "changing")) {
            sheet_entry(sheet, i);
            sheet_add(sheet, "warning: caught while changing its records, so one may be missing");
        }
        json_array_foreach (json_object_get(record, "warnings"), k, warning) {
            sheet_entry(sheet, i);
            sheet_add(sheet, "warning: %s",
                      json_is_string(warning) ? json_string_value(warning) : "");
        }
    }
    sheet_finish(sheet, out);
}

const json_t *list_or_explain(struct sheet *sheet, const json_t *records, size_t index,
                              const char *key, const char *plural)
{
    const json_t *record = json_array_get(records, index), *list = json_object_get(record, key);
    if (json_object_get(record, "error"))
        return NULL;
    if (json_is_array(list))
        return list;
    const char *problem = member_text(record, "problem");
    sheet_entry(sheet, index);
    if (*problem)
        sheet_add(sheet, "cannot tell: %s", problem);
    else if (json_object_get(record, "plugin"))
        sheet_add(sheet, "cannot tell: this plugin lists no %s; leave out --plugin", plural);
    else
        sheet_add(sheet, "cannot tell: its %s are not known", plural);
    return NULL;
}

void add_if_incomplete(struct sheet *sheet, int depth, const json_t *object, const char *key,
                       const char *plural)
{
    if (!member_lists(object, "incomplete", key))
        return;
    sheet_line(sheet, depth);
    sheet_add(sheet, "there may be more %s: the rest of the list is unreadable", plural);
}

json_t *comms_by(const json_t *record, const char *key)
{
    json_t *index = json_object(), *comm;
    size_t i;
    json_array_foreach (json_object_get(record, "communicators"), i, comm)
        if (*member_text(comm, key))
            json_object_set(index, member_text(comm, key), comm);
    return index;
}

void add_field(struct sheet *sheet, const char *label)
{
    sheet_line(sheet, 1);
    sheet_add(sheet, "%-13s", label);
    sheet_column(sheet);
}

void add_handles(struct sheet *sheet, const json_t *object)
{
    if (!*member_text(object, "handle"))
        return;
    add_field(sheet, "handle");
    sheet_address(sheet, member_text(object, "handle"));
    int64_t fortran = member_integer(object, "fortran_handle", INT64_MIN);
    sheet_detail(sheet, "%s",
                 fortran == INT64_MIN ? "" : phrase(" (%" PRId64 " in Fortran)", fortran).text);
}

void report_json(FILE *out, json_t *records)
{
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record)
        if (json_object_get(record, "object"))
            json_object_del(record, "communicators");
    json_t *output = json_pack("{ss si sO}", "type", "ranks", "format", 1, "ranks", records);
    /* Escapes keep C1 and bidirectional controls from a terminal. */
    json_dumpf(output, out, JSON_COMPACT | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(output);
}
