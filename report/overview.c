#include "report/objects.h"

#include "support/text.h"

#include <inttypes.h>
#include <string.h>

void print_overview(FILE *out, const record_vector *records, const char *summary)
{
    int64_t read = 0, size = 0;
    const char *program = "", *runtime = "";
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        read += !record->error;
        size = number_or(record->size, size);
        if (!*program)
            program = or_empty(record->program);
        if (!*runtime)
            runtime = or_empty(record->runtime);
    }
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

static void print_unread_ranks(FILE *out, const record_vector *records,
                               const struct report_options *options)
{
    struct text_table *table = text_table_create(records, options);
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        if (!record->error)
            continue;
        text_table_entry(table, i);
        if (record->exited)
            text_table_add(table, "exited");
        else
            text_table_add(table, "not read: %s", record->error);
    }
    text_table_finish(table, out);
}

void print_troubles(FILE *out, const record_vector *records,
                    bool (*has_partial_list)(const struct rank_record *record),
                    const struct report_options *options)
{
    print_unread_ranks(out, records, options);
    struct text_table *table = text_table_create(records, options);
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        if (has_partial_list && has_partial_list(record)) {
            text_table_entry(table, i);
            text_table_add(table, "there may be more: the rest of the list is unreadable");
        }
        if (record->changing) {
            text_table_entry(table, i);
            text_table_add(table,
                           "warning: caught while changing its records, so one may be missing");
        }
        FOR_EACH_ITEM (warning, record->warnings) {
            text_table_entry(table, i);
            text_table_add(table, "warning: %s", or_empty(*warning));
        }
    }
    text_table_finish(table, out);
}

bool has_list_or_explain(struct text_table *table, const record_vector *records, size_t index,
                         enum presence list, const char *plural)
{
    const struct rank_record *record = records->items[index];
    if (record->error)
        return false;
    if (list == VALUE_KNOWN || list == VALUE_PARTIAL)
        return true;
    text_table_entry(table, index);
    if (*or_empty(record->problem))
        text_table_add(table, "cannot tell: %s", record->problem);
    else if (record->plugin)
        text_table_add(table, "cannot tell: this plugin lists no %s; leave out --plugin", plural);
    else
        text_table_add(table, "cannot tell: its %s are not known", plural);
    return false;
}

void add_if_partial(struct text_table *table, int depth, enum presence list, const char *plural)
{
    if (list != VALUE_PARTIAL)
        return;
    text_table_line(table, depth);
    text_table_add(table, "there may be more %s: the rest of the list is unreadable", plural);
}

void add_field(struct text_table *table, const char *label)
{
    text_table_line(table, 1);
    text_table_add(table, "%-13s", label);
    text_table_column(table);
}

void add_handles(struct text_table *table, struct address handle, struct number fortran_handle)
{
    if (!is_known(handle))
        return;
    add_field(table, "handle");
    text_table_address(table, address_phrase(handle).text);
    text_table_detail(table, "%s",
                      is_known(fortran_handle)
                          ? phrase(" (%" PRId64 " in Fortran)", fortran_handle.value).text
                          : "");
}
