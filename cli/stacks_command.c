#include "cli/command.h"
#include "report/stacks.h"
#include "snapshot/record.h"

static int show_stacks(const struct invocation *invocation)
{
    struct gather_totals totals;
    struct error error;
    json_t *records = gather_all(&invocation->job, &(struct gather_request){.parts = PART_THREADS},
                                 &totals, &error);
    if (!records)
        return complain("%s", error.message);
    size_t i;
    const json_t *record;
    json_array_foreach (records, i, record)
        totals.unread += !json_object_get(record, "error") && !record_has_stacks(record);
    if (invocation->format == FORMAT_JSON)
        report_json(stdout, records);
    else
        report_stacks(stdout, records, &(struct report_options){wants_colour(), invocation->all});
    json_decref(records);
    return gather_status(&totals);
}

const struct command stacks_command = {
    .name = "stacks",
    .summary = "Show the stacks of all ranks, merged into one tree",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .run = show_stacks,
};
