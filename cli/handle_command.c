/* mpiq handle KIND VALUE */
#include "cli/command.h"

#include "debugger_shim/adapter.h"
#include "report/report.h"
#include "snapshot/collect.h"
#include "snapshot/handle.h"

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

/* Says why no rank has the object, in the words of the first that was read. */
static int complain_of_absence(const json_t *records)
{
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record)
        if (*member_text(record, "not_found"))
            return complain("%s%s", member_text(record, "not_found"),
                            json_array_size(records) > 1 ? " (no rank has it)" : "");
    return complain("no rank could be read");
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
    int status = found ? gather_status(&totals) : complain_of_absence(records);
    json_decref(records);
    return status;
}

const struct command handle_command = {
    .name = "handle",
    .operands = "comm|request|status|errhandler VALUE",
    .summary = "Show one object, by its value, predefined name or global variable",
    .help = "  --fortran             VALUE is a Fortran handle, or a variable that holds one\n",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .operand_count = 2,
    .options = (const struct option[]){{"fortran", no_argument, NULL, 1}, {0}},
    .take_option = take_option,
    .run = run,
};
