#include "cli/command.h"
#include "report/stacks.h"
#include "snapshot/record.h"

static int show_stacks(const struct invocation *invocation)
{
    struct collect_request request = request_for_parts(PART_THREADS);
    record_vector records;
    struct collect_totals totals;
    struct error error;
    if (!collect_all(&invocation->job, &request, &records, &totals, &error))
        return complain("%s", error.message);
    for (size_t i = 0; i < records.count; i++)
        totals.unread += !records.items[i]->error && !record_has_stacks(records.items[i]);
    if (invocation->format == FORMAT_JSON)
        report_json(stdout, &records);
    else
        report_stacks(stdout, &records, &(struct report_options){wants_colour(), invocation->all});
    record_vector_deinit(&records);
    return status_of_totals(&totals);
}

const struct command stacks_command = {
    .name = "stacks",
    .summary = "Show the stacks of all ranks, merged into one tree",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .run = show_stacks,
};
