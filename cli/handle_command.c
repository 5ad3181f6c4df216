/* mpiq handle KIND VALUE */
#include "cli/command.h"

#include "collect/variable_reader.h"
#include "debugger_shim/process/adapter.h"
#include "debugger_shim/stacks/stacks.h"
#include "debugger_shim/variables/expression.h"
#include "report/report.h"
#include "snapshot/query/handle.h"
#include "snapshot/query/variable_handles.h"

#include <string.h>

static bool is_fortran;

static bool take_option(int val, const char *value, struct error *error)
{
    (void)val, (void)value, (void)error;
    is_fortran = true;
    return true;
}

struct search {
    struct handle_query sought;
    expression_list expressions; /* its value, if that may be a variable */
};

static void read_variable(const struct stopped_rank *rank, const struct search *search,
                          struct rank_record *record)
{
    struct stacks *stacks = stacks_capture(rank->process);
    variable_reader_read(rank->variables, rank->process, stacks, &search->expressions, record);
    stacks_destroy(stacks);
}

static bool find_in_process(const struct stopped_rank *rank, struct rank_record *record,
                            void *result, void *context, struct error *error)
{
    (void)result;
    const struct search *search = context;
    struct handle_query sought = search->sought;
    if (search->expressions.count)
        read_variable(rank, search, record);
    bool is_settled = handle_query_take_variable(&sought, record) == VARIABLE_IS_UNKNOWN;
    struct plugin *plugin = plugin_load(rank->plugin, error);
    if (!plugin)
        return false;
    struct debuggee debuggee = process_as_debuggee(rank->process);
    debuggee.rank = rank->rank;
    struct plugin_query *query =
        plugin_query_create(plugin, &debuggee, HANDLE_PARTS, is_settled ? NULL : &sought);
    process_resume(rank->process);
    plugin_query_fill(query, record);
    plugin_query_destroy(query);
    plugin_destroy(plugin);
    record_keep(record, PART_PRIVATE);
    return true;
}

/* Says why no rank gave the object: in the words of one that cannot tell, or else of the first. */
static void explain_absence(const record_vector *records, bool all_read, struct error *absence)
{
    const char *first = NULL;
    for (size_t i = 0; i < records->count; i++) {
        const char *reason = or_empty(records->items[i]->not_found);
        if (records->items[i]->may_exist) {
            fail(absence, "%s", reason);
            return;
        }
        if (!first && *reason)
            first = reason;
    }
    if (!first)
        fail(absence, "no rank could be read");
    else
        fail(absence, "%s%s", first,
             records->count == 1 ? ""
             : all_read          ? " (no rank has it)"
                                 : " (no rank that could be read has it)");
}

/* Gives whether any rank has the object. Records that were made elsewhere are searched only now. */
static bool find_in_records(record_vector *records, const struct handle_query *sought)
{
    bool found = false;
    for (size_t i = 0; i < records->count; i++) {
        struct rank_record *record = records->items[i];
        struct handle_query own = *sought;
        if (!is_present(record->object) &&
            handle_query_take_variable(&own, record) != VARIABLE_IS_UNKNOWN)
            handle_find_saved(record, &own);
        found |= is_known(record->object);
    }
    return found;
}

static int run(const struct invocation *invocation)
{
    struct handle_query sought = {.value = invocation->operands.items[1], .fortran = is_fortran};
    if (!handle_kind_parse(invocation->operands.items[0], &sought.kind)) {
        complain("%s is no kind of handle: use %s", invocation->operands.items[0],
                 handle_kind_words());
        return STATUS_USAGE;
    }
    struct error error;
    bool may_be_variable =
        strncmp(sought.value, "MPI_", 4) != 0 && expression_check(sought.value, &error);
    struct search search = {sought, {&sought.value, may_be_variable, 0}};
    struct rank_work work = {.perform = find_in_process, .context = &search};
    struct collect_request request =
        request_for_parts(HANDLE_PARTS | handle_kinds[sought.kind].part);
    request.expressions = search.expressions;
    request.work = job_is_read_elsewhere(&invocation->job) ? NULL : &work;
    record_vector records;
    struct collect_totals totals;
    if (!collect_all(&invocation->job, &request, &records, &totals, &error))
        return complain("%s", error.message);

    bool found = find_in_records(&records, &sought);
    if (!found)
        explain_absence(&records, !totals.unread, &error);
    for (size_t i = 0; i < records.count; i++)
        record_keep(records.items[i], 0);
    if (invocation->format == FORMAT_JSON)
        report_json(stdout, &records);
    else if (found || totals.unread)
        report_handle(stdout, &records,
                      &(struct report_options){.colour = wants_colour(), .all = invocation->all});
    record_vector_deinit(&records);
    return found ? status_of_totals(&totals) : complain("%s", error.message);
}

const struct command handle_command = {
    .name = "handle",
    .operands = "KIND VALUE",
    .summary = "Show one object, by its value, predefined name or variable",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .operand_count = 2,
    .own_options =
        (const struct command_option[]){
            {"fortran", NULL, "VALUE is a Fortran handle, or a variable that holds one", 1}, {0}},
    .take_option = take_option,
    .run = run,
};
