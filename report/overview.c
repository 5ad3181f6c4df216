#include "report/objects.h"

#include "report/fold.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void report_all(const struct folding_report *kind, FILE *out, const record_vector *records,
                const struct report_options *options)
{
    void *report = kind->create(options);
    FOR_EACH_ITEM (record, *records)
        kind->add(report, *record);
    kind->finish(report, out);
}

static void offer_name(struct lowest_ranks_name *name, const char *text, int64_t rank)
{
    if (*or_empty(text) && (!name->text || rank < name->rank)) {
        free(name->text);
        *name = (struct lowest_ranks_name){xstrdup(text), rank};
    }
}

void overview_add(struct overview *overview, const struct rank_record *record)
{
    overview->records++;
    overview->read += !record->error;
    overview->size = number_or(record->size, overview->size);
    offer_name(&overview->program, record->program, number_or(record->rank, 0));
    offer_name(&overview->runtime, record->runtime, number_or(record->rank, 0));
}

static void overview_print(const struct overview *overview, FILE *out, const char *summary)
{
    int64_t read = overview->read, size = overview->size;
    const char *program = or_empty(overview->program.text),
               *runtime = or_empty(overview->runtime.text);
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

void overview_finish(struct overview *overview, FILE *out, const char *summary)
{
    if (out)
        overview_print(overview, out, summary);
    free(overview->program.text);
    free(overview->runtime.text);
}

void print_overview(FILE *out, const record_vector *records, const char *summary)
{
    struct overview overview = {0};
    FOR_EACH_ITEM (record, *records)
        overview_add(&overview, *record);
    overview_finish(&overview, out, summary);
}

struct troubles troubles_create(const struct report_options *options)
{
    return (struct troubles){text_table_create(NULL, options), text_table_create(NULL, options)};
}

void troubles_add(struct troubles *troubles, const struct rank_record *record, bool is_partial)
{
    if (record->error) {
        text_table_entry_of(troubles->unread, record);
        if (record->exited)
            text_table_add(troubles->unread, "exited");
        else
            text_table_add(troubles->unread, "not read: %s", record->error);
    }
    struct text_table *table = troubles->warnings;
    if (is_partial) {
        text_table_entry_of(table, record);
        text_table_add(table, "there may be more: the rest of the list is unreadable");
    }
    if (record->changing) {
        text_table_entry_of(table, record);
        text_table_add(table, "warning: caught while changing its records, so one may be missing");
    }
    FOR_EACH_ITEM (warning, record->warnings) {
        text_table_entry_of(table, record);
        text_table_add(table, "warning: %s", or_empty(*warning));
    }
}

void troubles_finish(struct troubles *troubles, FILE *out)
{
    text_table_finish(troubles->unread, out);
    text_table_finish(troubles->warnings, out);
}

void print_troubles(FILE *out, const record_vector *records,
                    bool (*has_partial_list)(const struct rank_record *record),
                    const struct report_options *options)
{
    struct troubles troubles = troubles_create(options);
    FOR_EACH_ITEM (record, *records)
        troubles_add(&troubles, *record, has_partial_list && has_partial_list(*record));
    troubles_finish(&troubles, out);
}

bool has_list_or_explain(struct text_table *table, const record_vector *records, size_t index,
                         enum presence list, const char *plural)
{
    return record_has_list_or_explain(table, records->items[index], list, plural);
}

bool record_has_list_or_explain(struct text_table *table, const struct rank_record *record,
                                enum presence list, const char *plural)
{
    if (record->error)
        return false;
    if (list == VALUE_KNOWN || list == VALUE_PARTIAL)
        return true;
    text_table_entry_of(table, record);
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
