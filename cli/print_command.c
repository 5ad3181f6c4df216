/* mpiq print NAME... */
#include "cli/command.h"

#include "debugger_shim/variables/expression.h"
#include "report/variables.h"
#include "snapshot/query/variable_handles.h"
#include "support/text_pool.h"

#include <stdlib.h>
#include <string.h>

/* Those of all records, each once. Their texts belong to the pool. */
static expression_list saved_expressions(const record_vector *records, struct text_pool *pool)
{
    enum { SAVED_LIMIT = 1000 };
    expression_list expressions = {0};
    FOR_EACH_ITEM (record, *records) {
        FOR_EACH_ITEM (variable, (*record)->variables) {
            const char *text = or_empty(variable->expression);
            if (expressions.count < SAVED_LIMIT && !text_pool_find(pool, text))
                *vector_append(&expressions) = text_intern(pool, text);
        }
    }
    return expressions;
}

/* Leaves the record with exactly these variables, in this order. */
static void select_variables(struct rank_record *record, const expression_list *expressions)
{
    static const struct variable_record unsaved = {
        .presence = VALUE_KNOWN,
        .value = {.presence = VALUE_KNOWN,
                  .text = UNKNOWN_TEXT,
                  .problem = "it is not in the snapshot; `mpiq snapshot --print NAME` saves it"}};
    __typeof__(record->variables) selected = {0};
    FOR_EACH_ITEM (expression, *expressions) {
        const struct variable_record *found = record_find_variable(record, *expression);
        struct variable_record *variable = list_append(&record->arena, &selected);
        *variable = found ? *found : unsaved;
        variable->expression = record_text(record, *expression);
    }
    record->variables = selected;
}

/* The first reason, if no rank has a value for the expression or knows it to be optimised out. */
static const char *failure_of(const record_vector *records, size_t index)
{
    const char *first = NULL;
    FOR_EACH_ITEM (record, *records) {
        if (index >= (*record)->variables.count)
            continue;
        const struct value_record *value = &(*record)->variables.items[index].value;
        if (!value->problem || value->optimized_out)
            return NULL;
        first = first ? first : value->problem;
    }
    return first;
}

static int show(const struct invocation *invocation, const record_vector *records,
                const expression_list *expressions, const struct collect_totals *totals)
{
    if (invocation->format == FORMAT_JSON)
        report_json(stdout, records);
    else
        report_variables(stdout, records,
                         &(struct report_options){wants_colour(), invocation->all});
    fflush(stdout);
    int status = status_of_totals(totals);
    for (size_t i = 0; i < expressions->count; i++) {
        const char *failure = failure_of(records, i);
        if (failure)
            status = complain("cannot show %s: %s", expressions->items[i], failure);
    }
    return status;
}

static int collect_and_show(const struct invocation *invocation, const expression_list *wanted)
{
    struct collect_request request = request_for_parts(PART_VARIABLES);
    request.expressions = *wanted;
    record_vector records;
    struct collect_totals totals;
    struct error error;
    if (!collect_all(&invocation->job, &request, &records, &totals, &error))
        return complain("%s", error.message);
    struct text_pool pool = {0};
    expression_list saved =
        wanted->count ? (expression_list){0} : saved_expressions(&records, &pool);
    const expression_list *expressions = wanted->count ? wanted : &saved;
    FOR_EACH_ITEM (record, records)
        if (!(*record)->error)
            select_variables(*record, expressions);
    int status =
        expressions->count
            ? show(invocation, &records, expressions, &totals)
            : complain("the snapshot holds no variables. `mpiq snapshot --print NAME` saves "
                       "one, from the job or its cores");
    free(saved.items);
    text_pool_deinit(&pool);
    record_vector_deinit(&records);
    return status;
}

static int run(const struct invocation *invocation)
{
    struct error error;
    if (!invocation->operands.count && invocation->job.source != JOB_SNAPSHOTS) {
        complain("`mpiq print` needs the name of a variable, as in: mpiq print step 'grid->n[1]'");
        return STATUS_USAGE;
    }
    FOR_EACH_ITEM (operand, invocation->operands) {
        if (!expression_check(*operand, &error)) {
            complain("%s.\nmpiq takes names, members, indexes and pointers, such as step, "
                     "'grid->n[1]' or 'grid%%u(2,1:5)'.",
                     error.message);
            return STATUS_USAGE;
        }
    }
    expression_list wanted = {0};
    FOR_EACH_ITEM (operand, invocation->operands)
        *vector_append(&wanted) = *operand;
    int status = collect_and_show(invocation, &wanted);
    free(wanted.items);
    return status;
}

const struct command print_command = {
    .name = "print",
    .operands = "NAME...",
    .summary = "Show variables on every rank, with equal values folded",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .takes_any_operands = true,
    .run = run,
};
