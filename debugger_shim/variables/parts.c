#include "debugger_shim/variables/parts.h"

#include "debugger_shim/variables/locations.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Damaged DWARF may have a structure that contains itself. */
enum { ENTRY_LIMIT = 1 << 14, NESTING_LIMIT = 16 };

/* A virtual base class has an expression in place of an offset. */
static struct storage place_of(const struct vantage *vantage, struct die member,
                               struct storage owner)
{
    uint64_t offset;
    return die_member_offset(member, &offset)
               ? storage_at(owner, offset)
               : locate_in_object(vantage, member, DW_AT_data_member_location, owner);
}

static void add_members(part_list *parts, const struct datum *structure, int depth, int *budget)
{
    struct die type = die_open(structure->type), die = die_child(type);
    for (; die.entry && --*budget > 0; die = die_next(die)) {
        int tag = die_tag(die);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || die_has(die, DW_AT_declaration))
            continue;
        const char *name = tag == DW_TAG_member ? die_string(die, DW_AT_name) : NULL;
        if (name && strncmp(name, "_vptr", 5) != 0)
            *vector_append(parts) =
                (struct part){name, die_position(die), structure->storage, depth};
        if (name || depth == NESTING_LIMIT)
            continue;
        struct datum inner = datum_at(structure->vantage, die_referent(die, DW_AT_type),
                                      place_of(structure->vantage, die, structure->storage));
        if (inner.kind == DATUM_STRUCTURE)
            add_members(parts, &inner, depth + 1, budget);
        else if (tag == DW_TAG_inheritance) /* so that its absence is seen */
            *vector_append(parts) =
                (struct part){"(base class)", die_position(die), structure->storage, depth};
    }
    die_close(die);
    die_close(type);
}

part_list datum_members(const struct datum *structure)
{
    part_list parts = {0};
    if (structure->kind == DATUM_STRUCTURE)
        add_members(&parts, structure, 0, &(int){ENTRY_LIMIT});
    return parts;
}

/* The older attribute counts from the highest bit of a whole number of bytes. */
static struct datum narrow_to_bits(struct datum datum, struct die member, uint64_t size)
{
    uint64_t offset = 0, from_top, bytes = datum.size;
    if (die_number(member, DW_AT_data_bit_offset, &offset)) {
        offset %= 8;
    } else if (die_number(member, DW_AT_bit_offset, &from_top)) {
        die_number(member, DW_AT_byte_size, &bytes);
        offset = 8 * bytes - from_top - size;
    }
    if (size == 0 || size > 64)
        return datum_lacking(datum.vantage, LACK_NOT_UNDERSTOOD, datum.storage);
    datum.storage = storage_at(datum.storage, offset / 8);
    datum.bit_offset = offset % 8;
    datum.bit_size = size;
    return datum;
}

struct datum datum_of_part(const struct datum *structure, const struct part *part)
{
    struct die member = die_open(part->member);
    struct datum datum = datum_at(structure->vantage, die_referent(member, DW_AT_type),
                                  place_of(structure->vantage, member, part->owner));
    uint64_t bits;
    if (datum.kind != DATUM_MISSING && die_number(member, DW_AT_bit_size, &bits))
        datum = narrow_to_bits(datum, member, bits);
    die_close(member);
    return datum;
}

/* An extended type of Fortran has its parent as a first member, with the parent's name. */
static bool find_parent(const struct datum *structure, const struct part *first,
                        struct datum *parent)
{
    *parent = datum_of_part(structure, first);
    struct die type = die_open(parent->type);
    const char *name = die_string(type, DW_AT_name);
    die_close(type);
    return parent->kind == DATUM_STRUCTURE && name && !strcasecmp(name, first->name);
}

bool datum_find_member(const struct datum *structure, const char *name, struct datum *member)
{
    bool is_fortran = structure->vantage->is_fortran, found = false, has_parent = true;
    struct datum owner = *structure;
    for (int depth = 0; !found && has_parent && depth < NESTING_LIMIT; depth++) {
        part_list parts = datum_members(&owner);
        const struct part *best = NULL;
        FOR_EACH_ITEM (part, parts)
            if (!(is_fortran ? strcasecmp : strcmp)(part->name, name) &&
                (!best || part->depth < best->depth))
                best = part;
        if ((found = best))
            *member = datum_of_part(&owner, best);
        has_parent =
            !found && is_fortran && parts.count && find_parent(&owner, parts.items, &owner);
        free(parts.items);
    }
    return found;
}

/* The array from an index on, with dimensions of its own for the caller to change. */
static struct datum from_index(const struct datum *array, unsigned dimension, int64_t index,
                               struct dimension **dimensions)
{
    struct datum part = *array;
    const struct dimension *chosen = &array->dimensions[dimension];
    part.storage =
        storage_at(array->storage, ((uint64_t)index - (uint64_t)chosen->first) * chosen->stride);
    part.dimensions = *dimensions = arena_copy(array->vantage->arena, array->dimensions,
                                               array->dimension_count * sizeof *chosen);
    part.declared_type = (struct die_position){0};
    part.size = 0;
    return part;
}

struct datum datum_element(const struct datum *array, unsigned dimension, int64_t index)
{
    struct dimension *dimensions;
    struct datum part = from_index(array, dimension, index, &dimensions);
    if (--part.dimension_count == 0)
        return datum_at(array->vantage, array->type, part.storage);
    memmove(&dimensions[dimension], &dimensions[dimension + 1],
            (part.dimension_count - dimension) * sizeof *dimensions);
    return part;
}

struct datum datum_section(const struct datum *array, unsigned dimension, int64_t first,
                           uint64_t count)
{
    struct dimension *dimensions;
    struct datum part = from_index(array, dimension, first, &dimensions);
    dimensions[dimension] =
        (struct dimension){first, count, dimensions[dimension].stride, .has_count = true};
    return part;
}
