#include "collect/variable_reader.h"

#include "debugger_shim/arguments/call_site.h"
#include "debugger_shim/variables/lookup.h"
#include "snapshot/variables.h"

void variable_reader_deinit(struct variable_reader *reader)
{
    call_sites_destroy(reader->call_sites);
    global_index_destroy(reader->globals);
    *reader = (struct variable_reader){0};
}

void variable_reader_warm_up(struct variable_reader *reader, struct process *process,
                             const expression_list *expressions)
{
    struct error ignored;
    if (!expressions->count || reader->globals || process_facts(process)->is_core ||
        !process_stop(process, &ignored))
        return;
    struct stacks *stacks = stacks_capture(process);
    process_resume(process);
    struct rank_record *discarded = record_create();
    variable_reader_read(reader, process, stacks, expressions, discarded);
    record_destroy(discarded);
    stacks_destroy(stacks);
}

void variable_reader_read(struct variable_reader *reader, struct process *process,
                          const struct stacks *stacks, const expression_list *expressions,
                          struct rank_record *record)
{
    if (!reader->globals)
        *reader = (struct variable_reader){call_sites_create(), global_index_create()};
    struct names names;
    names_init(&names, process, stacks, reader->call_sites, reader->globals);
    FOR_EACH_ITEM (expression, *expressions)
        record_add_variable(record, &names, *expression);
    names_deinit(&names);
}
