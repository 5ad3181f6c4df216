#include "debugger_shim/variables/evaluate.h"

#include "debugger_shim/variables/containers.h"
#include "debugger_shim/variables/datum_text.h"
#include "debugger_shim/variables/parts.h"

#include <inttypes.h>
#include <stdlib.h>

struct evaluator {
    struct names *names;
    struct binding binding; /* of the first name */
    bool has_binding;
};

static struct datum evaluate(struct evaluator *evaluator, const struct expression *expression);

/* An index is best taken from the function that has the array. */
static struct datum evaluate_name(struct evaluator *evaluator, const struct expression *name)
{
    struct binding binding;
    struct datum datum = look_up(evaluator->names, name, evaluator->binding.activation, &binding);
    if (!evaluator->has_binding)
        evaluator->binding = binding;
    evaluator->has_binding = true;
    return datum;
}

/* The contents of an operand, from which a part is to be taken. */
static struct datum evaluate_whole(struct evaluator *evaluator, const struct expression *operand)
{
    struct datum datum = evaluate(evaluator, operand);
    datum = datum_contents(&datum);
    if (datum.kind == DATUM_NONE)
        return datum_missing(datum.vantage, "%s is %s", operand->text, datum.problem);
    if (datum.kind == DATUM_UNTYPED)
        return datum_missing(datum.vantage, "the type of %s is not known. Compile it with -g",
                             operand->text);
    return datum;
}

static struct datum refuse(const struct datum *datum, const struct expression *operand,
                           const char *wanted)
{
    if (datum->kind == DATUM_MISSING)
        return *datum;
    const char *type = datum_type_text(datum);
    return datum_missing(datum->vantage, "%s is not %s%s%s", operand->text, wanted,
                         type ? ": its type is " : "", type ? type : "");
}

static struct datum follow(const struct datum *pointer, const struct expression *operand)
{
    uint64_t address;
    if (datum_read_number(pointer, &address) == LACK_NONE && !address)
        return datum_missing(pointer->vantage, "%s is a null pointer", operand->text);
    return datum_target(pointer);
}

/* ---- Indexes ---- */

/* If it fails, *failure says why. */
static bool evaluate_index(struct evaluator *evaluator, const struct expression *expression,
                           int64_t *index, struct datum *failure)
{
    int64_t left, right;
    if (expression->kind == EXPRESSION_NUMBER) {
        *index = expression->number;
        return true;
    }
    if (expression->kind == EXPRESSION_SUM || expression->kind == EXPRESSION_DIFFERENCE) {
        if (!evaluate_index(evaluator, expression->operand, &left, failure) ||
            !evaluate_index(evaluator, expression->first, &right, failure))
            return false;
        *index = (int64_t)(expression->kind == EXPRESSION_SUM ? (uint64_t)left + (uint64_t)right
                                                              : (uint64_t)left - (uint64_t)right);
        return true;
    }
    struct datum datum = evaluate_whole(evaluator, expression);
    uint64_t number = 0;
    bool is_integer = datum.kind >= DATUM_INTEGER && datum.kind <= DATUM_ENUMERATION;
    enum lack lack = is_integer ? datum_read_number(&datum, &number) : LACK_NONE;
    *index = (int64_t)number;
    if (is_integer && !lack)
        return true;
    *failure = lack ? datum_lacking(datum.vantage, lack, datum.storage)
                    : refuse(&datum, expression, "an integer");
    if (failure->is_optimized_out) {
        *failure = datum_missing(datum.vantage, "%s is %s", expression->text, failure->problem);
        failure->is_optimized_out = true;
    }
    return false;
}

/* In C, an array of no elements may stand for those that follow its structure. */
static bool is_within(const struct datum *array, const struct dimension *dimension, int64_t index)
{
    if (!dimension->has_count ||
        (!dimension->count && dimension->stride && !array->vantage->is_fortran))
        return index >= dimension->first;
    return (uint64_t)index - (uint64_t)dimension->first < dimension->count;
}

static int64_t last_index(const struct dimension *dimension)
{
    return (int64_t)((uint64_t)dimension->first + dimension->count - 1);
}

static struct datum explain_bounds(const struct datum *array, const struct expression *subscript,
                                   int64_t index)
{
    const struct dimension *dimension = &array->dimensions[subscript->dimension];
    const char *name = subscript->operand->text;
    if (!dimension->has_count)
        return datum_missing(array->vantage, "the index %" PRId64 " is before the start of %s",
                             index, name);
    if (!dimension->count)
        return datum_missing(array->vantage, "%s is empty", name);
    return datum_missing(array->vantage,
                         "the index %" PRId64 " is outside %s, which runs from %" PRId64
                         " to %" PRId64,
                         index, name, dimension->first, last_index(dimension));
}

static struct datum take_section(struct evaluator *evaluator, const struct datum *array,
                                 const struct expression *section)
{
    const struct dimension *dimension = &array->dimensions[section->dimension];
    int64_t first = dimension->first, last = last_index(dimension);
    struct datum failure;
    if ((section->first && !evaluate_index(evaluator, section->first, &first, &failure)) ||
        (section->last && !evaluate_index(evaluator, section->last, &last, &failure)))
        return failure;
    if (!section->last && !dimension->has_count)
        return datum_missing(array->vantage, "the end of %s is not known; give the last index",
                             section->operand->text);
    if (last < first)
        return datum_section(array, section->dimension, dimension->first, 0);
    if (!is_within(array, dimension, first) || !is_within(array, dimension, last))
        return explain_bounds(array, section, is_within(array, dimension, first) ? last : first);
    return datum_section(array, section->dimension, first, (uint64_t)last - (uint64_t)first + 1);
}

static struct datum evaluate_subscript(struct evaluator *evaluator,
                                       const struct expression *subscript)
{
    struct datum array = evaluate_whole(evaluator, subscript->operand), failure;
    bool is_pointer = array.kind == DATUM_POINTER;
    if (is_pointer) {
        struct datum first = follow(&array, subscript->operand);
        array = first.kind == DATUM_MISSING ? first : datum_repeated(&first, 0);
    }
    if (array.kind == DATUM_MISSING)
        return array;
    if (array.kind != DATUM_ARRAY || subscript->dimension >= array.dimension_count)
        return datum_missing(array.vantage, "%s is no array, or has fewer dimensions",
                             subscript->operand->text);
    if (subscript->kind == EXPRESSION_SECTION)
        return take_section(evaluator, &array, subscript);
    int64_t index;
    if (!evaluate_index(evaluator, subscript->first, &index, &failure))
        return failure;
    if (!is_pointer && !is_within(&array, &array.dimensions[subscript->dimension], index))
        return explain_bounds(&array, subscript, index);
    return datum_element(&array, subscript->dimension, index);
}

static struct datum evaluate_repetition(struct evaluator *evaluator,
                                        const struct expression *repetition)
{
    struct datum first = evaluate(evaluator, repetition->operand), failure;
    int64_t count;
    if (first.kind == DATUM_MISSING)
        return first;
    if (first.vantage->is_fortran)
        return datum_missing(first.vantage, "in Fortran, write a section such as a(2:5), and no @");
    if (!evaluate_index(evaluator, repetition->first, &count, &failure))
        return failure;
    return count < 0 ? datum_missing(first.vantage, "the count after @ is %" PRId64, count)
                     : datum_repeated(&first, count);
}

/* ---- Members and pointers ---- */

static struct datum explain_missing_member(const struct datum *structure,
                                           const struct expression *member)
{
    enum { SHOWN = 12 };
    struct error names = {0};
    part_list parts = datum_members(structure);
    for (size_t i = 0; i < parts.count && i <= SHOWN; i++)
        fail(&names, "%s%s%.60s", names.message, i ? ", " : "; it has ",
             i < SHOWN ? parts.items[i].name : "...");
    free(parts.items);
    return datum_missing(structure->vantage, "%s has no member %s%s", member->operand->text,
                         member->name, names.message);
}

static struct datum evaluate_member(struct evaluator *evaluator, const struct expression *member)
{
    struct datum structure = evaluate_whole(evaluator, member->operand), found;
    if (structure.kind == DATUM_POINTER)
        structure = follow(&structure, member->operand);
    if (structure.kind != DATUM_STRUCTURE)
        return refuse(&structure, member->operand, "a structure");
    return datum_find_member(&structure, member->name, &found)
               ? found
               : explain_missing_member(&structure, member);
}

static struct datum evaluate_dereference(struct evaluator *evaluator,
                                         const struct expression *operand)
{
    struct datum datum = evaluate_whole(evaluator, operand);
    if (datum.kind == DATUM_POINTER)
        return follow(&datum, operand);
    if (datum.kind == DATUM_ARRAY && is_within(&datum, datum.dimensions, datum.dimensions->first))
        return datum_element(&datum, 0, datum.dimensions->first);
    return refuse(&datum, operand, "a pointer");
}

static struct datum evaluate(struct evaluator *evaluator, const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_NAME:
        return evaluate_name(evaluator, expression);
    case EXPRESSION_MEMBER:
        return evaluate_member(evaluator, expression);
    case EXPRESSION_DEREFERENCE:
        return evaluate_dereference(evaluator, expression->operand);
    case EXPRESSION_REPETITION:
        return evaluate_repetition(evaluator, expression);
    default:
        return evaluate_subscript(evaluator, expression);
    }
}

struct datum expression_evaluate(struct names *names, const struct expression *expression,
                                 struct binding *binding)
{
    struct evaluator evaluator = {.names = names};
    struct datum datum = evaluate(&evaluator, expression);
    *binding = evaluator.binding;
    return datum;
}
