#include "debugger_shim/arguments/dwarf_values.h"

#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/arguments/dwarf_expression.h"
#include "debugger_shim/elf/unit_index.h"
#include "support/work_steps.h"

#include <stdlib.h>

struct search {
    struct call_site *site;
    struct die unit;
    uint64_t return_address;
    /* Whether to look in functions that do not hold the call. Fortran's internal procedures and
     * OpenMP's regions have their entries in one whose code is elsewhere. */
    bool looks_in_others;
};

static bool holds_call(const struct search *search, struct die die)
{
    address_ranges ranges = {0};
    bool found = false;
    die_ranges(die, search->unit, &ranges);
    FOR_EACH_ITEM (range, ranges)
        found |= range->low < search->return_address && search->return_address <= range->high;
    free(ranges.items);
    return found;
}

static bool returns_to(struct die call, uint64_t return_address)
{
    int name = die_tag(call) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    if (dwarf_attr(call.entry, name, &attribute, NULL) != DW_DLV_OK)
        return false;
    bool found = dwarf_formaddr(attribute, &address, NULL) == DW_DLV_OK;
    dwarf_dealloc_attribute(attribute);
    return found && address == return_address;
}

static void read_parameters(struct call_site *site, struct die call, struct die function)
{
    term_id frame_base = dwarf_frame_base(site, function);
    for (struct die die = die_child(call); die.entry; die = die_next(die)) {
        int name = die_has(die, DW_AT_call_value) ? DW_AT_call_value : DW_AT_GNU_call_site_value;
        unsigned index = dwarf_argument_index(site->convention, die);
        if (index < ARGUMENT_LIMIT)
            site->described[index] = dwarf_value(site, die, name, frame_base);
    }
}

/* `function` is the one around `parent` that holds the call, if there is one. The result says
 * whether the search is over. */
static bool search_children(const struct search *search, struct die parent, struct die function,
                            int depth)
{
    bool is_over = false;
    struct die die = depth < DWARF_DEPTH_LIMIT ? die_child(parent) : (struct die){0};
    for (; die.entry && !is_over; die = die_next(die)) {
        switch (die_tag(die)) {
        case DW_TAG_call_site:
        case DW_TAG_GNU_call_site:
            is_over = function.entry && returns_to(die, search->return_address);
            if (is_over)
                read_parameters(search->site, die, function);
            break;
        case DW_TAG_subprogram:
            if (holds_call(search, die)) {
                search_children(search, die, die, depth + 1);
                is_over = true;
            } else if (search->looks_in_others) {
                is_over = search_children(search, die, (struct die){0}, depth + 1);
            }
            break;
        case DW_TAG_class_type: /* as that of a lambda, inside a function */
        case DW_TAG_structure_type:
            is_over = search->looks_in_others && search_children(search, die, function, depth + 1);
            break;
        case DW_TAG_inlined_subroutine:
        case DW_TAG_lexical_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
            is_over = search_children(search, die, function, depth + 1);
            break;
        default:
            break;
        }
    }
    die_close(die);
    return is_over;
}

void read_described_arguments(struct call_site *site, struct elf_file *file,
                              uint64_t return_address)
{
    enum work_step outer = work_step_begin(STEP_DEBUG_INFO, file->path);
    struct search search = {site, die_open(dwarf_unit_at(dwarf_of(file), return_address - 1)),
                            return_address, false};
    if (!search_children(&search, search.unit, (struct die){0}, 0)) {
        search.looks_in_others = true;
        search_children(&search, search.unit, (struct die){0}, 0);
    }
    die_close(search.unit);
    work_step_end(outer);
}
