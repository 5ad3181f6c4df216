/* mpiq handle KIND VALUE */
#include "cli/command.h"

#include "debugger_shim/process/adapter.h"
#include "report/report.h"
#include "snapshot/query/query.h"
#include "snapshot/query/handle.h"

#include <string.h>

static bool is_fortran;

static bool take_option(int val, const char *value, struct error *error)
{
    (void)val, (void)value, (void)error;
    is_fortran = true;
    return true;
}

static bool find_in_process(const struct stopped_rank *rank, json_t *record, void *query,
                            struct error *error)
{
    struct plugin *plugin = plugin_load(rank->plugin, error);
    if (!plugin)
        return false;
    struct debuggee debuggee = process_as_debuggee(rank->process);
    debuggee.rank = rank->rank;
    struct reading *reading =
        reading_take(plugin, &debuggee, &(struct wanted){HANDLE_PARTS, query});
    process_resume(rank->process);
    reading_fill(reading, record);
    reading_destroy(reading);
    plugin_destroy(plugin);
    record_keep(record, 0);
    return true;
}

/* Says why no rank gave the object: in the words of one that cannot tell, or else of the first. */
static int complain_of_absence(const json_t *records, bool all_read)
{
    const char *first = NULL;
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        const char *reason = member_text(record, "not_found");
        if (strncmp(reason, "cannot tell", strlen("cannot tell")) == 0)
            return complain("%s", reason);
        if (!first && *reason)
            first = reason;
    }
    if (!first)
        return complain("no rank could be read");
    return complain("%s%s", first,
                    json_array_size(records) == 1 ? ""
                    : all_read                    ? " (no rank has it)"
                                                  : " (no rank that could be read has it)");
}

static int run(const struct invocation *invocation)
{
    struct handle_query query = {.value = invocation->operands.items[1], .fortran = is_fortran};
    if (!handle_kind_parse(invocation->operands.items[0], &query.kind)) {
        complain("%s is no kind of handle: use comm, request, status or errhandler",
                 invocation->operands.items[0]);
        return STATUS_USAGE;
    }
    enum job_source source = invocation->job.source;
    bool saved = source == JOB_SNAPSHOTS || source == JOB_SLURM || source == JOB_HOSTS;
    struct gather_request request = {
        .parts = HANDLE_PARTS, .work = saved ? NULL : find_in_process, .context = &query};
    struct gather_totals totals;
    struct error error;
    json_t *records = gather_all(&invocation->job, &request, &totals, &error), *record;
    if (!records)
        return complain("%s", error.message);

    bool found = false;
    size_t i;
    json_array_foreach (records, i, record) {
        if (!json_object_get(record, "object"))
            handle_find_saved(record, &query);
        record_keep(record, 0);
        found |= json_is_object(json_object_get(record, "object"));
    }
    if (invocation->format == FORMAT_JSON)
        report_json(stdout, records);
    else if (found || totals.unread)
        report_handle(stdout, records,
                      &(struct report_options){.colour = wants_colour(), .all = invocation->all});
    int status = found ? gather_status(&totals) : complain_of_absence(records, !totals.unread);
    json_decref(records);
    return status;
}

const struct command handle_command = {
    .name = "handle",
    .operands = "comm|request|status|errhandler VALUE",
    .summary = "Show one object, by its value, predefined name or global variable",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .operand_count = 2,
    .own_options =
        (const struct command_option[]){
            {"fortran", NULL, "VALUE is a Fortran handle, or a variable that holds one", 1}, {0}},
    .take_option = take_option,
    .run = run,
};
