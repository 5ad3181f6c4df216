#include "gdb/module.h"

#include "report/report.h"
#include "snapshot/query/query.h"
#include "snapshot/query/handle.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

struct look {
    struct reading *reading;
    json_t *record;
    enum mpidbg_object_kind_t kind; /* of the latest object sought */
};

static const struct report {
    const char *command;
    unsigned parts;
    void (*print)(FILE *out, const json_t *records, const struct report_options *options);
} reports[] = {
    {"queues", PART_QUEUES, report_queues},
    {"comms", PART_COMM_DETAILS, report_comms},
    {"requests", PART_REQUESTS, report_requests},
    {"errhandlers", PART_ERRHANDLERS, report_errhandlers},
    {"handle", 0, report_handle},
};

static struct plugin *plugin;

char *mpiq_gdb_load(const char *path)
{
    struct error error;
    if (!plugin)
        plugin = plugin_load(path, &error);
    return plugin ? NULL : text_printable(error.message);
}

struct look *mpiq_gdb_look(const struct debuggee *debuggee, int pid)
{
    struct look *look = xcalloc(1, sizeof *look);
    look->record = record_create();
    json_object_update_new(look->record, json_pack("{sn sn si so}", "rank", "size", "pid", pid,
                                                   "program", text_json(debuggee->program)));
    look->reading = reading_take(plugin, debuggee, &(struct wanted){.parts = HANDLE_PARTS});
    reading_fill(look->reading, look->record);
    return look;
}

void mpiq_gdb_forget(struct look *look)
{
    reading_destroy(look->reading);
    json_decref(look->record);
    free(look);
}

char *mpiq_gdb_find(struct look *look, const char *kind, const char *value, unsigned flags)
{
    if (!handle_kind_parse(kind, &look->kind))
        return xstrdup("the kinds are comm, request, status and errhandler");
    struct handle_query query = {look->kind, value, flags & MPIQ_GDB_FORTRAN};
    reading_find(look->reading, &query, look->record);
    const char *reason = member_text(look->record, "not_found");
    return *reason ? text_printable(reason) : NULL;
}

char *mpiq_gdb_line(const struct look *look)
{
    const struct handle_kind *kind = &handle_kinds[look->kind];
    char *line = report_handle_line(look->record);
    if (!line && kind->list && !handle_doubt(look->record, look->kind))
        line = xasprintf("no live %s", kind->noun);
    return line;
}

static int by_rank(const void *left, const void *right)
{
    int64_t a = member_integer(*(json_t *const *)left, "rank", -1);
    int64_t b = member_integer(*(json_t *const *)right, "rank", -1);
    return (a > b) - (a < b);
}

static json_t *records_of(struct look *const *looks, size_t count, unsigned parts)
{
    json_t **sorted = xcalloc(count, sizeof *sorted), *records = json_array();
    for (size_t i = 0; i < count; i++)
        record_keep(sorted[i] = looks[i]->record, parts);
    qsort(sorted, count, sizeof *sorted, by_rank);
    for (size_t i = 0; i < count; i++)
        json_array_append(records, sorted[i]);
    free(sorted);
    return records;
}

char *mpiq_gdb_report(const char *command, struct look *const *looks, size_t count, unsigned flags)
{
    const struct report *report = reports;
    while (report < reports + COUNT_OF(reports) - 1 && strcmp(report->command, command) != 0)
        report++;
    json_t *records = records_of(looks, count, report->parts);
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);
    if (flags & MPIQ_GDB_JSON)
        report_json(out, records);
    else
        report->print(out, records,
                      &(struct report_options){.colour = flags & MPIQ_GDB_COLOUR,
                                               .all = flags & MPIQ_GDB_ALL});
    fclose(out);
    json_decref(records);
    return text;
}

void mpiq_gdb_free(char *text)
{
    free(text);
}
