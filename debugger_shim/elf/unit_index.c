/* .debug_aranges answers without a look at any other unit. Clang leaves it out unless asked, so the
 * units that it lacks are asked for their own ranges, once some address is not in it. */
#include "debugger_shim/elf/unit_index.h"

#include "debugger_shim/elf/dwarf_sections.h"
#include "support/hash_table.h"

#include <stdlib.h>

struct unit_range {
    struct address_range range;
    uint64_t header; /* the unit's offset in .debug_info */
};

struct unit_index {
    VECTOR_OF(struct unit_range) ranges;
    HASH_TABLE_OF(uint64_t, bool) listed; /* the units that .debug_aranges has, by `header` */
    HASH_TABLE_OF(uint64_t, struct die_position) opened; /* each in a view of its own */
    bool is_whole;
};

/* A table is its length, a version, a unit's offset, two sizes, and then pairs of an address and a
 * length, aligned to their own size. Gives the table's size, or 0 if it is damaged. */
static size_t add_table(struct unit_index *index, struct bytes rest, bool big_endian)
{
    if (rest.size < 24)
        return 0;
    bool is_wide = decode_unsigned(rest.data, 4, big_endian) == UINT32_MAX;
    size_t offset_size = is_wide ? 8 : 4, length_end = is_wide ? 12 : 4;
    uint64_t length =
        decode_unsigned(rest.data + length_end - offset_size, offset_size, big_endian);
    uint64_t header = decode_unsigned(rest.data + length_end + 2, offset_size, big_endian);
    size_t sizes_at = length_end + 2 + offset_size, word = rest.data[sizes_at], pair = 2 * word;
    if (length > rest.size - length_end || (word != 4 && word != 8) || rest.data[sizes_at + 1])
        return 0;
    size_t size = length_end + length;
    for (size_t at = (sizes_at + 1 + pair) / pair * pair; at + pair <= size; at += pair) {
        uint64_t low = decode_unsigned(rest.data + at, word, big_endian);
        uint64_t high = low + decode_unsigned(rest.data + at + word, word, big_endian);
        /* The linker moves the code that it discards to address 0. */
        if (low != 0 && low < high)
            *vector_append(&index->ranges) = (struct unit_range){{low, high}, header};
    }
    *hash_insert(&index->listed, NULL, header) = true;
    return size;
}

static struct unit_index *read_index(const struct elf_file *file)
{
    struct unit_index *index = xcalloc(1, sizeof *index);
    struct bytes rest = section_contents(elf_file_section(file, ".debug_aranges"));
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    for (size_t size; (size = add_table(index, rest, big_endian));)
        rest = (struct bytes){rest.data + size, rest.size - size};
    return index;
}

static void add_unlisted_units(struct unit_index *index, struct dwarf *dwarf)
{
    FOR_EACH_ITEM (unit, *dwarf_units(dwarf)) {
        if (!unit->position.in_info || hash_find(&index->listed, unit->header))
            continue;
        address_ranges ranges = {0};
        struct die die = die_open(unit->position);
        die_ranges(die, die, &ranges);
        die_close(die);
        FOR_EACH_ITEM (range, ranges)
            *vector_append(&index->ranges) = (struct unit_range){*range, unit->header};
        free(ranges.items);
    }
    index->is_whole = true;
}

/* The bytes of the unit at an offset; none if it does not fit, or the section is in GNU's old
 * compressed form. */
static struct bytes unit_bytes(const struct elf_file *file, uint64_t header)
{
    struct bytes info = section_contents(elf_file_section(file, ".debug_info"));
    if (info.size < 12 || header > info.size - 12)
        return (struct bytes){0};
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    uint64_t length = decode_unsigned(info.data + header, 4, big_endian), length_end = 4;
    if (length == UINT32_MAX) {
        length = decode_unsigned(info.data + header + 4, 8, big_endian);
        length_end = 12;
    }
    bool fits = length <= info.size - header - length_end;
    return (struct bytes){info.data + header, fits ? length_end + length : 0};
}

static struct die_position open_unit(struct dwarf *whole, uint64_t header)
{
    struct bytes bytes = unit_bytes(whole->file, header);
    struct dwarf *view = bytes.size ? dwarf_of_unit(whole, bytes) : NULL;
    FOR_EACH_ITEM (unit, *dwarf_units(view ? view : whole))
        if (unit->header == (view ? 0 : header) && unit->position.in_info && unit->position.dwarf)
            return unit->position;
    dwarf_destroy(view);
    return (struct die_position){0};
}

static struct die_position search(struct dwarf *dwarf, uint64_t address)
{
    FOR_EACH_ITEM (unit, dwarf->index->ranges) {
        if (address < unit->range.low || address >= unit->range.high)
            continue;
        bool is_new;
        struct die_position *position = hash_insert(&dwarf->index->opened, &is_new, unit->header);
        if (is_new)
            *position = open_unit(dwarf, unit->header);
        return *position;
    }
    return (struct die_position){0};
}

struct die_position dwarf_unit_at(struct dwarf *dwarf, uint64_t address)
{
    if (!dwarf)
        return (struct die_position){0};
    if (!dwarf->index)
        dwarf->index = read_index(dwarf->file);
    struct die_position unit = search(dwarf, address);
    if (unit.dwarf || dwarf->index->is_whole)
        return unit;
    add_unlisted_units(dwarf->index, dwarf);
    return search(dwarf, address);
}

void unit_index_destroy(struct unit_index *index)
{
    if (!index)
        return;
    FOR_EACH_ITEM (unit, index->opened)
        if (unit->value.dwarf && unit->value.dwarf != unit->value.dwarf->whole)
            dwarf_destroy(unit->value.dwarf);
    hash_deinit(&index->opened);
    free(index->ranges.items);
    hash_deinit(&index->listed);
    free(index);
}
