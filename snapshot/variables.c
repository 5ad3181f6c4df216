#include "snapshot/variables.h"

#include "debugger_shim/variables/containers.h"
#include "debugger_shim/variables/datum_text.h"
#include "debugger_shim/variables/evaluate.h"
#include "debugger_shim/variables/parts.h"
#include "snapshot/kinds.h"

#include <stdlib.h>
#include <strings.h>

/* Of one expression's value. The depth is that of arrays and structures within others. */
enum { ELEMENT_LIMIT = 100, VALUE_LIMIT = 500, DEPTH_LIMIT = 8 };

static void fill_value(struct rank_record *record, struct value_record *value, struct datum datum,
                       size_t room, int depth);

static void fill_problem(struct rank_record *record, struct value_record *value,
                         const struct datum *datum)
{
    value->kind = WORD_ABSENT;
    value->text = UNKNOWN_TEXT;
    value->problem = record_text(record, datum->problem);
    value->optimized_out = datum->is_optimized_out;
}

static bool check_read(struct rank_record *record, struct value_record *value,
                       const struct datum *datum, enum lack lack)
{
    if (lack) {
        struct datum missing = datum_lacking(datum->vantage, lack, datum->storage);
        fill_problem(record, value, &missing);
    }
    return !lack;
}

/* ---- Single values ---- */

static void fill_scalar(struct rank_record *record, struct value_record *value,
                        const struct datum *datum)
{
    static const enum value_kind kinds[] = {
        [DATUM_INTEGER] = KIND_INTEGER,     [DATUM_BOOLEAN] = KIND_BOOLEAN,
        [DATUM_CHARACTER] = KIND_CHARACTER, [DATUM_ENUMERATION] = KIND_ENUMERATION,
        [DATUM_REAL] = KIND_REAL,           [DATUM_COMPLEX] = KIND_COMPLEX,
        [DATUM_POINTER] = KIND_POINTER,     [DATUM_UNTYPED] = KIND_UNTYPED};
    const char *text;
    uint64_t number;
    if (!check_read(record, value, datum, datum_scalar_text(datum, &text)))
        return;
    value->kind = kinds[datum->kind];
    value->text = record_text(record, text);
    if (datum->kind == DATUM_REAL || datum->kind == DATUM_COMPLEX || datum->kind == DATUM_UNTYPED ||
        datum_read_number(datum, &number))
        return;
    if (datum->kind == DATUM_POINTER)
        value->address = known_address(number);
    else if (datum->is_signed || number <= INT64_MAX)
        value->integer = known_number((int64_t)number);
}

static void fill_string(struct rank_record *record, struct value_record *value,
                        const struct datum *datum)
{
    struct string_text string;
    struct datum characters = datum->kind == DATUM_POINTER ? datum_target(datum) : *datum;
    if (!check_read(record, value, &characters, datum_string_text(datum, &string)))
        return;
    value->kind = KIND_STRING;
    value->text = record_text(record, string.text);
    value->truncated = string.is_truncated;
}

/* ---- Arrays and structures. Each item gets an equal share of the room that its owner has, so that
 * every rank keeps the same parts. ---- */

static size_t allocate_items(struct rank_record *record, struct value_record *value, uint64_t count,
                             size_t limit)
{
    value->truncated = count > limit;
    list_allocate(&record->arena, &value->items, value->truncated ? limit : count);
    return value->items.count;
}

static bool has_parts(const struct datum *datum)
{
    struct datum contents = datum_contents(datum);
    return contents.kind == DATUM_STRUCTURE ||
           (contents.kind == DATUM_ARRAY && !datum_is_string(&contents));
}

/* A row needs room for its own elements, so there are fewer rows. */
static size_t element_limit(const struct datum *array, size_t room)
{
    enum { LEAST_FOR_A_ROW = 16 };
    if (!array->dimensions->count)
        return 0;
    struct datum first = datum_element(array, 0, array->dimensions->first);
    size_t limit = has_parts(&first) ? room / LEAST_FOR_A_ROW : room;
    if (limit < 4)
        limit = room < 4 ? room : 4;
    return limit < ELEMENT_LIMIT ? limit : ELEMENT_LIMIT;
}

static void fill_array(struct rank_record *record, struct value_record *value,
                       const struct datum *array, size_t room, int depth)
{
    const struct dimension *dimension = array->dimensions;
    if (!dimension->has_count || dimension->count > INT64_MAX) {
        struct datum missing = datum_without_shape(
            array->vantage, dimension->is_count_optimized_out,
            array->vantage->is_fortran ? "its length is not known; ask for a part, such as a(1:5)"
                                       : "its length is not known; ask for a part, such as a[0]@5");
        fill_problem(record, value, &missing);
        return;
    }
    value->kind = KIND_ARRAY;
    value->first = known_number(dimension->first);
    value->length = known_number((int64_t)dimension->count);
    size_t count = allocate_items(record, value, dimension->count, element_limit(array, room));
    for (size_t i = 0; i < count; i++)
        fill_value(record, &value->items.items[i],
                   datum_element(array, 0, (int64_t)((uint64_t)dimension->first + i)), room / count,
                   depth + 1);
}

/* Most members are single values, so those that have parts may take all that the rest leave. */
static void fill_structure(struct rank_record *record, struct value_record *value,
                           const struct datum *structure, size_t room, int depth)
{
    part_list parts = datum_members(structure);
    value->kind = KIND_STRUCTURE;
    size_t count = allocate_items(record, value, parts.count, room), large = 0;
    struct datum *members = xcalloc(count + 1, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        members[i] = datum_of_part(structure, &parts.items[i]);
        large += has_parts(&members[i]);
    }
    for (size_t i = 0; i < count; i++) {
        value->items.items[i].name = record_text(record, parts.items[i].name);
        fill_value(record, &value->items.items[i], members[i],
                   large ? (room - count + large) / large : 1, depth + 1);
    }
    free(members);
    free(parts.items);
}

/* ---- Handles ---- */

static const struct handle_kind *kind_of_type(const char *type)
{
    for (size_t i = 0; type && i < COUNT_OF(handle_kinds); i++)
        if (!strcasecmp(handle_kinds[i].c_type, type))
            return &handle_kinds[i];
    return NULL;
}

/* A status stands for itself, by its address. mpi_f08 wraps any other handle in a type. */
static bool read_handle(const struct datum *datum, const struct handle_kind *kind, uint64_t *number)
{
    struct datum holder = *datum;
    if (kind->type == OBJECT_STATUS) {
        *number = datum->storage.offset;
        return datum->kind == DATUM_STRUCTURE && !datum->storage.piece_count;
    }
    if (datum->kind == DATUM_STRUCTURE && !datum_find_member(datum, "MPI_VAL", &holder))
        return false;
    holder.is_signed = false;
    return (holder.kind == DATUM_INTEGER || holder.kind == DATUM_POINTER) &&
           !datum_read_number(&holder, number);
}

/* Gives whether there is nothing more to the value. */
static bool fill_handle(struct rank_record *record, struct value_record *value,
                        const struct datum *datum)
{
    const struct handle_kind *kind = kind_of_type(datum->mpi_type);
    uint64_t number;
    if (!kind || !read_handle(datum, kind, &number))
        return false;
    bool is_status = kind->type == OBJECT_STATUS, is_fortran = datum->vantage->is_fortran;
    value->handle = arena_allocate(&record->arena, sizeof *value->handle);
    *value->handle = (struct handle_record){.presence = VALUE_KNOWN,
                                            .type = kind->type,
                                            .value = known_address(number),
                                            .fortran = is_fortran && !is_status};
    if (is_status)
        return false;
    char text[sizeof "-2147483648"];
    snprintf(text, sizeof text, "%d", (int32_t)number);
    value->kind = KIND_HANDLE;
    value->text = record_text(record, is_fortran ? text : address_text(number).text);
    return true;
}

/* ---- Any value ---- */

/* `room` is how many single values it may hold. */
static void fill_value(struct rank_record *record, struct value_record *value, struct datum datum,
                       size_t room, int depth)
{
    datum = datum_contents(&datum);
    if (datum.kind == DATUM_UNTYPED && datum.size > sizeof(uint64_t))
        datum = datum_missing(datum.vantage, "its type is not known. Compile it with -g");
    room = depth < DEPTH_LIMIT ? room : 0;
    value->presence = VALUE_KNOWN;
    if (datum.kind == DATUM_MISSING) {
        fill_problem(record, value, &datum);
    } else if (datum.kind == DATUM_NONE) {
        value->kind = KIND_NONE;
        value->text = record_text(record, datum.problem);
    } else if (fill_handle(record, value, &datum)) {
        return;
    } else if (datum_is_string(&datum)) {
        fill_string(record, value, &datum);
    } else if (datum.kind == DATUM_ARRAY) {
        fill_array(record, value, &datum, room, depth);
    } else if (datum.kind == DATUM_STRUCTURE) {
        fill_structure(record, value, &datum, room, depth);
    } else {
        fill_scalar(record, value, &datum);
    }
}

static void fill_binding(struct rank_record *record, struct variable_record *variable,
                         const struct binding *binding)
{
    const struct activation *activation = binding->activation;
    if (binding->is_found)
        variable->binding = activation           ? BINDING_LOCAL
                            : binding->is_symbol ? BINDING_SYMBOL
                                                 : BINDING_GLOBAL;
    if (binding->scope)
        variable->scope = record_text(record, binding->scope);
    if (!activation)
        return;
    variable->function = record_text(record, activation->source->function);
    variable->location = record_text(record, activation->source->location);
    variable->thread = known_number(activation->vantage.stack->thread);
}

void record_add_variable(struct rank_record *record, struct names *names, const char *expression)
{
    struct error error;
    struct binding binding = {0};
    const struct expression *parsed = expression_parse(&names->arena, expression, &error);
    struct datum datum = parsed ? expression_evaluate(names, parsed, &binding)
                                : datum_missing(&names->base, "%s", error.message);
    struct variable_record *variable = list_append(&record->arena, &record->variables);
    const char *type = datum_type_text(&datum);
    variable->presence = VALUE_KNOWN;
    variable->expression = record_text(record, expression);
    variable->type = type ? record_text(record, type) : NULL;
    variable->fortran = datum.vantage->is_fortran;
    if (datum.kind > DATUM_NONE && !datum.storage.piece_count)
        variable->address = known_address(datum.storage.offset);
    fill_binding(record, variable, &binding);
    fill_value(record, &variable->value, datum, VALUE_LIMIT, 0);
}
