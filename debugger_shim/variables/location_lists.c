#include "debugger_shim/variables/location_lists.h"

#include "debugger_shim/elf/cursor.h"
#include "debugger_shim/elf/dwarf_sections.h"

enum { WORD = 8 };

struct list {
    struct die die;
    struct cursor cursor;
    uint64_t base; /* of the entries that give offsets */
};

static struct cursor open_section(struct die die, const char *name, uint64_t offset)
{
    struct cursor cursor = {.rest = section_contents(elf_file_section(die.dwarf->file, name))};
    take_bytes(&cursor, offset);
    return cursor;
}

static enum lack search_dwarf4(struct list *list, uint64_t address, struct bytes *code)
{
    struct cursor *cursor = &list->cursor;
    for (;;) {
        uint64_t low = take_fixed(cursor, WORD), high = take_fixed(cursor, WORD);
        if (!low && !high)
            return cursor->failed ? LACK_NOT_UNDERSTOOD : LACK_OPTIMIZED_OUT;
        if (low == UINT64_MAX) {
            list->base = high;
            continue;
        }
        *code = take_bytes(cursor, take_fixed(cursor, 2));
        if (!cursor->failed && list->base + low <= address && address < list->base + high)
            return LACK_NONE;
    }
}

static uint64_t take_address(struct list *list, bool is_indexed)
{
    Dwarf_Addr address = 0;
    if (!is_indexed)
        return take_fixed(&list->cursor, WORD);
    uint64_t index = take_leb128(&list->cursor, false);
    if (dwarf_debug_addr_index_to_addr(list->die.entry, index, &address, NULL) != DW_DLV_OK)
        list->cursor.failed = true;
    return address;
}

/* For an entry that has an expression. */
static struct address_range take_range(struct list *list, unsigned kind)
{
    struct address_range range = {0};
    bool is_indexed = kind == DW_LLE_startx_endx || kind == DW_LLE_startx_length;
    if (kind == DW_LLE_offset_pair) {
        range.low = list->base + take_leb128(&list->cursor, false);
        range.high = list->base + take_leb128(&list->cursor, false);
    } else if (kind == DW_LLE_start_end || kind == DW_LLE_startx_endx) {
        range.low = take_address(list, is_indexed);
        range.high = take_address(list, is_indexed);
    } else if (kind == DW_LLE_start_length || kind == DW_LLE_startx_length) {
        range.low = take_address(list, is_indexed);
        range.high = range.low + take_leb128(&list->cursor, false);
    } else if (kind != DW_LLE_default_location) {
        list->cursor.failed = true;
    }
    return range;
}

static enum lack search_dwarf5(struct list *list, uint64_t address, struct bytes *code)
{
    struct cursor *cursor = &list->cursor;
    enum lack lack = LACK_OPTIMIZED_OUT;
    for (unsigned kind; (kind = take_fixed(cursor, 1)) != DW_LLE_end_of_list;) {
        if (kind == DW_LLE_base_address || kind == DW_LLE_base_addressx) {
            list->base = take_address(list, kind == DW_LLE_base_addressx);
            continue;
        }
        struct address_range range = take_range(list, kind);
        struct bytes bytes = take_bytes(cursor, take_leb128(cursor, false));
        bool is_match = range.low <= address && address < range.high;
        if (is_match || kind == DW_LLE_default_location) {
            *code = bytes;
            lack = LACK_NONE;
        }
        if (is_match)
            break;
    }
    return cursor->failed ? LACK_NOT_UNDERSTOOD : lack;
}

/* The unit has a table of its lists' offsets from that table. */
static bool offset_by_index(struct die unit, uint64_t index, size_t offset_size, uint64_t *offset)
{
    uint64_t table;
    if (!die_section_offset(unit, DW_AT_loclists_base, &table) || offset_size > WORD)
        return false;
    struct cursor cursor = open_section(unit, ".debug_loclists", table + index * offset_size);
    *offset = table + take_fixed(&cursor, offset_size);
    return !cursor.failed;
}

enum lack location_code_at(struct die die, int attribute, uint64_t address, struct bytes *code)
{
    uint64_t offset;
    Dwarf_Half version, offset_size;
    if (die_block(die, attribute, code))
        return LACK_NONE;
    if (!die_section_offset(die, attribute, &offset) ||
        dwarf_get_version_of_die(die.entry, &version, &offset_size) != DW_DLV_OK)
        return LACK_NOT_UNDERSTOOD;
    struct die unit = die_unit(die);
    Dwarf_Addr base = 0;
    if (unit.entry)
        dwarf_lowpc(unit.entry, &base, NULL);
    bool has_offset = unit.entry && (die_form(die, attribute) != DW_FORM_loclistx ||
                                     offset_by_index(unit, offset, offset_size, &offset));
    die_close(unit);
    if (!has_offset)
        return LACK_NOT_UNDERSTOOD;
    struct list list = {
        die, open_section(die, version >= 5 ? ".debug_loclists" : ".debug_loc", offset), base};
    return version >= 5 ? search_dwarf5(&list, address, code) : search_dwarf4(&list, address, code);
}
