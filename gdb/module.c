#include "gdb/module.h"

#include "report/report.h"
#include "snapshot/query/query.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

struct inferior_query {
    struct plugin_query *plugin_query;
    struct rank_record *record;
    enum mpidbg_object_kind_t kind; /* of the latest object sought */
};

static const struct report {
    const char *subject;
    unsigned parts;
    void (*print)(FILE *out, const record_vector *records, const struct report_options *options);
} reports[] = {
    {"queues", PART_QUEUES, report_queues},
    {"comms", PART_COMM_DETAILS, report_comms},
    {"requests", PART_REQUESTS, report_requests},
    {"errhandlers", PART_ERRHANDLERS, report_errhandlers},
    {"objects", PART_OBJECTS, report_objects},
};

static struct report report_of(const char *subject)
{
    enum mpidbg_object_kind_t kind;
    unsigned part = handle_kind_parse(subject, &kind) ? handle_kind_of(kind)->part : 0;
    for (const struct report *report = reports; report < reports + COUNT_OF(reports); report++)
        if (strcmp(report->subject, subject) == 0 || report->parts == part)
            return *report;
    return (struct report){subject, part, part ? report_objects : report_handle};
}

static struct plugin *plugin;

char *mpiq_gdb_load(const char *path)
{
    struct error error;
    if (!plugin)
        plugin = plugin_load(path, &error);
    return plugin ? NULL : text_printable(error.message);
}

char *mpiq_gdb_kinds(void)
{
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);
    for (const struct handle_kind *kind = handle_kinds; kind < handle_kinds + HANDLE_KIND_COUNT;
         kind++)
        fprintf(out, "%s %s %d\n", object_type_word(kind->type), kind->c_type, kind->listed);
    fclose(out);
    return text;
}

struct inferior_query *mpiq_gdb_query(const struct debuggee *debuggee, int pid, const char *subject)
{
    struct rank_record *record = record_create();
    record->rank = UNKNOWN_NUMBER;
    record->size = UNKNOWN_NUMBER;
    record->pid = known_number(pid);
    record->program = record_text(record, debuggee->program);

    struct inferior_query *query = xcalloc(1, sizeof *query);
    query->record = record;
    query->plugin_query =
        plugin_query_create(plugin, debuggee, HANDLE_PARTS | report_of(subject).parts, NULL);
    plugin_query_fill(query->plugin_query, record);
    return query;
}

void mpiq_gdb_forget(struct inferior_query *query)
{
    plugin_query_destroy(query->plugin_query);
    record_destroy(query->record);
    free(query);
}

char *mpiq_gdb_find(struct inferior_query *query, const char *kind, const char *value,
                    unsigned flags)
{
    if (!handle_kind_parse(kind, &query->kind))
        return xasprintf("a kind is %s", handle_kind_words());
    struct handle_query sought = {query->kind, value, flags & MPIQ_GDB_FORTRAN};
    plugin_query_find(query->plugin_query, &sought, query->record);
    return query->record->not_found ? text_printable(query->record->not_found) : NULL;
}

char *mpiq_gdb_line(const struct inferior_query *query)
{
    const struct handle_kind *kind = handle_kind_of(query->kind);
    char *line = report_handle_line(query->record);
    if (!line && kind->listed && !query->record->may_exist)
        line = xasprintf("no live %s", kind->noun);
    return line;
}

static int by_rank(const void *left, const void *right)
{
    int64_t a = number_or((*(struct rank_record *const *)left)->rank, -1);
    int64_t b = number_or((*(struct rank_record *const *)right)->rank, -1);
    return (a > b) - (a < b);
}

/* The queries still own the records, so the caller frees only the `items`. */
static record_vector records_of(struct inferior_query *const *queries, size_t count, unsigned parts)
{
    record_vector records = {0};
    for (size_t i = 0; i < count; i++) {
        record_keep(queries[i]->record, parts);
        *vector_append(&records) = queries[i]->record;
    }
    if (count)
        qsort(records.items, count, sizeof *records.items, by_rank);
    return records;
}

char *mpiq_gdb_report(const char *subject, struct inferior_query *const *queries, size_t count,
                      unsigned flags)
{
    struct report report = report_of(subject);
    record_vector records = records_of(queries, count, report.parts);
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);
    if (flags & MPIQ_GDB_JSON)
        report_json(out, &records);
    else
        report.print(out, &records,
                     &(struct report_options){.colour = flags & MPIQ_GDB_COLOUR,
                                              .all = flags & MPIQ_GDB_ALL});
    fclose(out);
    free(records.items);
    return text;
}

void mpiq_gdb_free(char *text)
{
    free(text);
}
