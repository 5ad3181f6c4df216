#include "debugger_shim/variables/containers.h"

#include "debugger_shim/variables/parts.h"

#include <stdlib.h>
#include <string.h>

static bool has_type_named(const struct datum *datum, const char *prefix)
{
    struct die type = die_open(datum->type);
    const char *name = die_string(type, DW_AT_name);
    die_close(type);
    return name && !strncmp(name, prefix, strlen(prefix));
}

static bool points_to_data(const struct datum *datum)
{
    if (datum->kind != DATUM_POINTER)
        return false;
    struct die type = die_open(datum->type);
    struct die target = die_strip_aliases(die_reference(type, DW_AT_type));
    bool is_data = target.entry && die_tag(target) != DW_TAG_subroutine_type;
    die_close(target);
    die_close(type);
    return is_data;
}

/* The member `inner` of the member `outer`. */
static bool find_nested(const struct datum *datum, const char *outer, const char *inner,
                        struct datum *member)
{
    struct datum owner;
    return datum_find_member(datum, outer, &owner) && datum_find_member(&owner, inner, member);
}

/* False if `number` could not be read, and has become a datum that says why. */
static bool read_or_explain(struct datum *number, uint64_t *value)
{
    if (number->kind == DATUM_MISSING)
        return false;
    enum lack lack = datum_read_number(number, value);
    if (lack)
        *number = datum_lacking(number->vantage, lack, number->storage);
    return !lack;
}

static struct datum string_contents(const struct datum *string)
{
    struct datum start, length,
        contents = {DATUM_STRING, string->vantage, .declared_type = string->declared_type};
    if (!find_nested(string, "_M_dataplus", "_M_p", &start) ||
        !datum_find_member(string, "_M_string_length", &length))
        return *string;
    if (!read_or_explain(&start, &contents.storage.offset))
        return start;
    return read_or_explain(&length, &contents.size) ? contents : length;
}

static struct datum vector_contents(const struct datum *vector)
{
    static const struct dimension empty = {.has_count = true};
    struct datum start, end;
    uint64_t low, high;
    if (!find_nested(vector, "_M_impl", "_M_start", &start) ||
        !find_nested(vector, "_M_impl", "_M_finish", &end) || !points_to_data(&start))
        return *vector;
    if (!read_or_explain(&start, &low))
        return start;
    if (!read_or_explain(&end, &high))
        return end;
    struct datum contents = {DATUM_ARRAY, vector->vantage, .dimensions = &empty,
                             .dimension_count = 1};
    if (low != high) {
        struct datum first = datum_target(&start);
        if (first.kind == DATUM_MISSING)
            return first;
        if (high < low || !first.size || (high - low) % first.size)
            return datum_missing(vector->vantage, "it holds no valid vector at the moment");
        contents = datum_repeated(&first, (high - low) / first.size);
    }
    contents.declared_type = vector->declared_type;
    return contents;
}

/* unique_ptr keeps a tuple of the pointer and its deleter, whose members have one name. */
static struct datum owned_pointer(const struct datum *owner)
{
    struct datum tuple, pointer = *owner;
    if (!find_nested(owner, "_M_t", "_M_t", &tuple))
        return pointer;
    part_list parts = datum_members(&tuple);
    FOR_EACH_ITEM (part, parts) {
        struct datum member = datum_of_part(&tuple, part);
        if (points_to_data(&member))
            pointer = member;
    }
    free(parts.items);
    return pointer;
}

static struct datum member_or_whole(const struct datum *datum, const char *name)
{
    struct datum member;
    return datum_find_member(datum, name, &member) ? member : *datum;
}

struct datum datum_contents(const struct datum *datum)
{
    bool is_structure = datum->kind == DATUM_STRUCTURE;
    if (datum->vantage->is_fortran) {
        /* gfortran makes class(t) a struct of the data's pointer and one to its type's table. */
        struct datum data = is_structure && has_type_named(datum, "__class_")
                                ? member_or_whole(datum, "_data")
                                : *datum;
        return points_to_data(&data) ? datum_target(&data) : data;
    }
    if (!is_structure)
        return *datum;
    if (has_type_named(datum, "basic_string<char,"))
        return string_contents(datum);
    if (has_type_named(datum, "vector<"))
        return vector_contents(datum);
    if (has_type_named(datum, "array<"))
        return member_or_whole(datum, "_M_elems");
    if (has_type_named(datum, "shared_ptr<"))
        return member_or_whole(datum, "_M_ptr");
    return has_type_named(datum, "unique_ptr<") ? owned_pointer(datum) : *datum;
}
