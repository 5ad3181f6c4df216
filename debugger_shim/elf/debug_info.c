#include "debugger_shim/elf/debug_info.h"

#include "debugger_shim/elf/dwarf_sections.h"
#include "debugger_shim/elf/unit_index.h"

#include <stdlib.h>

static bool has_dwarf(const struct elf_file *file)
{
    return file &&
           (elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info"));
}

struct elf_file *dwarf_holder(struct elf_file *file)
{
    if (has_dwarf(file))
        return file;
    return has_dwarf(elf_file_debug_file(file)) ? file->debug_file : NULL;
}

static void list_units(struct dwarf *dwarf, bool in_info)
{
    Dwarf_Unsigned length, type_offset, next, header = 0;
    Dwarf_Half version, address_size, offset_size, extension_size, kind;
    Dwarf_Off abbreviations;
    Dwarf_Sig8 signature;
    while (dwarf_next_cu_header_d(dwarf->debug, in_info, &length, &version, &abbreviations,
                                  &address_size, &offset_size, &extension_size, &signature,
                                  &type_offset, &next, &kind, NULL) == DW_DLV_OK) {
        struct die unit = {.dwarf = dwarf};
        if (dwarf_siblingof_b(dwarf->debug, NULL, in_info, &unit.entry, NULL) == DW_DLV_OK)
            *vector_append(&dwarf->units) = (struct dwarf_unit){die_position(unit), header, next};
        die_close(unit);
        header = next;
    }
}

const dwarf_unit_list *dwarf_units(struct dwarf *dwarf)
{
    if (!dwarf->has_listed_units) {
        list_units(dwarf, true);
        if (dwarf == dwarf->whole)
            list_units(dwarf, false);
        dwarf->has_listed_units = true;
    }
    return &dwarf->units;
}

static struct dwarf *open_dwarf(struct elf_file *file, bool is_supplement)
{
    if (!file->dwarf) {
        struct dwarf *dwarf = file->dwarf = xcalloc(1, sizeof *dwarf);
        dwarf->file = file;
        dwarf->whole = dwarf;
        dwarf->sections = dwarf_sections_open(file, (struct bytes){0}, &dwarf->debug);
        if (!dwarf->sections)
            return NULL;
        struct elf_file *supplement = is_supplement ? NULL : elf_file_supplement(file);
        if (supplement && (dwarf->supplement = open_dwarf(supplement, true)))
            dwarf_set_tied_dbg(dwarf->debug, dwarf->supplement->debug, NULL);
    }
    return file->dwarf->debug ? file->dwarf : NULL;
}

struct dwarf *dwarf_of(struct elf_file *file)
{
    struct elf_file *holder = dwarf_holder(file);
    return holder ? open_dwarf(holder, false) : NULL;
}

struct dwarf *dwarf_of_unit(struct dwarf *whole, struct bytes unit)
{
    struct dwarf *dwarf = xcalloc(1, sizeof *dwarf);
    *dwarf = (struct dwarf){.file = whole->file, .supplement = whole->supplement, .whole = whole};
    dwarf->sections = dwarf_sections_open(whole->file, unit, &dwarf->debug);
    if (!dwarf->sections) {
        free(dwarf);
        return NULL;
    }
    if (dwarf->supplement)
        dwarf_set_tied_dbg(dwarf->debug, dwarf->supplement->debug, NULL);
    return dwarf;
}

void dwarf_destroy(struct dwarf *dwarf)
{
    if (!dwarf)
        return;
    dwarf_sections_close(dwarf->sections, dwarf->debug);
    unit_index_destroy(dwarf->index);
    free(dwarf->units.items);
    free(dwarf);
}

struct die die_open(struct die_position position)
{
    struct die die = {.dwarf = position.dwarf};
    if (die.dwarf)
        dwarf_offdie_b(die.dwarf->debug, position.offset, position.in_info, &die.entry, NULL);
    return die;
}

void die_close(struct die die)
{
    if (die.entry)
        dwarf_dealloc_die(die.entry);
}

struct die_position die_position(struct die die)
{
    Dwarf_Off offset;
    if (!die.entry || dwarf_dieoffset(die.entry, &offset, NULL) != DW_DLV_OK)
        return (struct die_position){0};
    return (struct die_position){die.dwarf, offset, dwarf_get_die_infotypes_flag(die.entry)};
}

struct die die_child(struct die parent)
{
    struct die child = {.dwarf = parent.dwarf};
    if (!parent.entry || dwarf_child(parent.entry, &child.entry, NULL) != DW_DLV_OK)
        child.entry = NULL;
    return child;
}

struct die die_next(struct die die)
{
    struct die next = {.dwarf = die.dwarf};
    if (!die.entry ||
        dwarf_siblingof_b(die.dwarf->debug, die.entry, dwarf_get_die_infotypes_flag(die.entry),
                          &next.entry, NULL) != DW_DLV_OK)
        next.entry = NULL;
    die_close(die);
    return next;
}

/* If found, the caller frees it with dwarf_dealloc_attribute. */
static bool find_attribute(struct die die, int name, Dwarf_Attribute *attribute, Dwarf_Half *form)
{
    if (!die.entry || dwarf_attr(die.entry, name, attribute, NULL) != DW_DLV_OK)
        return false;
    *form = 0;
    dwarf_whatform(*attribute, form, NULL);
    return true;
}

struct die die_reference(struct die die, int name)
{
    struct die target = {.dwarf = die.dwarf};
    Dwarf_Attribute attribute;
    Dwarf_Half form;
    Dwarf_Off offset;
    Dwarf_Sig8 signature;
    if (!find_attribute(die, name, &attribute, &form))
        return target;
    if (form == DW_FORM_ref_sig8) {
        target.dwarf = die.dwarf->whole;
        dwarf_units(target.dwarf);
        if (dwarf_formsig8(attribute, &signature, NULL) == DW_DLV_OK)
            dwarf_find_die_given_sig8(target.dwarf->debug, &signature, &target.entry,
                                      &(Dwarf_Bool){0}, NULL);
    } else if (dwarf_global_formref(attribute, &offset, NULL) == DW_DLV_OK) {
        bool elsewhere = form == DW_FORM_GNU_ref_alt;
        target = die_open((struct die_position){elsewhere                  ? die.dwarf->supplement
                                                : form == DW_FORM_ref_addr ? die.dwarf->whole
                                                                           : die.dwarf,
                                                offset,
                                                elsewhere || form == DW_FORM_ref_addr ||
                                                    dwarf_get_die_infotypes_flag(die.entry)});
    }
    dwarf_dealloc_attribute(attribute);
    return target;
}

int die_tag(struct die die)
{
    Dwarf_Half tag;
    return die.entry && dwarf_tag(die.entry, &tag, NULL) == DW_DLV_OK ? tag : 0;
}

bool die_has(struct die die, int name)
{
    Dwarf_Bool has;
    return die.entry && dwarf_hasattr(die.entry, name, &has, NULL) == DW_DLV_OK && has;
}

bool die_number(struct die die, int name, uint64_t *value)
{
    Dwarf_Attribute attribute;
    Dwarf_Half form;
    Dwarf_Unsigned number = 0;
    Dwarf_Signed signed_number = 0;
    if (!find_attribute(die, name, &attribute, &form))
        return false;
    bool is_signed = form == DW_FORM_sdata || form == DW_FORM_implicit_const;
    bool found = (is_signed ? dwarf_formsdata(attribute, &signed_number, NULL)
                            : dwarf_formudata(attribute, &number, NULL)) == DW_DLV_OK;
    if (found)
        *value = is_signed ? (uint64_t)signed_number : number;
    dwarf_dealloc_attribute(attribute);
    return found;
}

const char *die_string(struct die die, int name)
{
    char *text;
    return die.entry && dwarf_die_text(die.entry, name, &text, NULL) == DW_DLV_OK ? text : NULL;
}

struct die die_origin(struct die die, int name)
{
    die = die_open(die_position(die));
    for (int depth = 0; die.entry && !die_has(die, name) && depth < DWARF_DEPTH_LIMIT; depth++) {
        struct die origin = die_reference(
            die, die_has(die, DW_AT_abstract_origin) ? DW_AT_abstract_origin : DW_AT_specification);
        die_close(die);
        die = origin;
    }
    return die;
}

bool die_inherited_number(struct die die, int name, uint64_t *value)
{
    struct die origin = die_origin(die, name);
    bool found = die_number(origin, name, value);
    die_close(origin);
    return found;
}

const char *die_inherited_string(struct die die, int name)
{
    struct die origin = die_origin(die, name);
    const char *text = die_string(origin, name);
    die_close(origin);
    return text;
}

int die_alias_attribute(struct die die)
{
    int tag = die_tag(die);
    if (tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
        tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type)
        return DW_AT_type;
    return die_has(die, DW_AT_signature) ? DW_AT_signature : 0;
}

struct die die_strip_aliases(struct die die)
{
    for (int depth = 0; depth < DWARF_DEPTH_LIMIT; depth++) {
        int attribute = die_alias_attribute(die);
        if (!attribute)
            break;
        struct die target = die_reference(die, attribute);
        die_close(die);
        die = target;
    }
    return die;
}

struct die_position die_referent(struct die die, int name)
{
    struct die origin = die_origin(die, name), target = die_reference(origin, name);
    struct die_position position = die_position(target);
    die_close(target);
    die_close(origin);
    return position;
}

struct die die_unit(struct die die)
{
    struct die_position position = die_position(die);
    Dwarf_Off offset;
    if (!position.dwarf || dwarf_CU_dieoffset_given_die(die.entry, &offset, NULL) != DW_DLV_OK)
        return (struct die){0};
    position.offset = offset;
    return die_open(position);
}

int die_form(struct die die, int name)
{
    Dwarf_Attribute attribute;
    Dwarf_Half form;
    if (!find_attribute(die, name, &attribute, &form))
        return 0;
    dwarf_dealloc_attribute(attribute);
    return form;
}

bool die_block(struct die die, int name, struct bytes *bytes)
{
    Dwarf_Attribute attribute;
    Dwarf_Half form;
    Dwarf_Unsigned size;
    Dwarf_Ptr data;
    Dwarf_Block *block;
    if (!find_attribute(die, name, &attribute, &form))
        return false;
    bool is_block = form == DW_FORM_block || form == DW_FORM_block1 || form == DW_FORM_block2 ||
                    form == DW_FORM_block4;
    bool found = form == DW_FORM_exprloc
                     ? dwarf_formexprloc(attribute, &size, &data, NULL) == DW_DLV_OK
                     : is_block && dwarf_formblock(attribute, &block, NULL) == DW_DLV_OK;
    if (found)
        *bytes =
            is_block ? (struct bytes){block->bl_data, block->bl_len} : (struct bytes){data, size};
    if (found && is_block)
        dwarf_dealloc(die.dwarf->debug, block, DW_DLA_BLOCK);
    dwarf_dealloc_attribute(attribute);
    return found;
}

bool die_section_offset(struct die die, int name, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Half form;
    Dwarf_Unsigned value;
    if (!find_attribute(die, name, &attribute, &form))
        return false;
    bool found =
        (form == DW_FORM_sec_offset ? dwarf_global_formref(attribute, &value, NULL)
                                    : dwarf_formudata(attribute, &value, NULL)) == DW_DLV_OK;
    if (found)
        *offset = value;
    dwarf_dealloc_attribute(attribute);
    return found;
}

bool die_member_offset(struct die die, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Half form;
    Dwarf_Block *block;
    *offset = 0;
    if (!find_attribute(die, DW_AT_data_member_location, &attribute, &form)) {
        /* A union's member has no offset, and a bit-field's is in bits. */
        die_number(die, DW_AT_data_bit_offset, offset);
        *offset /= 8;
        return true;
    }
    bool found = false;
    if (form != DW_FORM_block1) {
        found = die_number(die, DW_AT_data_member_location, offset);
    } else if (dwarf_formblock(attribute, &block, NULL) == DW_DLV_OK) {
        const unsigned char *code = block->bl_data;
        found = block->bl_len >= 2 && block->bl_len <= 6 && code[0] == DW_OP_plus_uconst;
        for (size_t i = 1; found && i < block->bl_len; i++)
            *offset |= (uint64_t)(code[i] & 0x7f) << 7 * (i - 1);
        dwarf_dealloc(die.dwarf->debug, block, DW_DLA_BLOCK);
    }
    dwarf_dealloc_attribute(attribute);
    return found;
}

static void add_range(address_ranges *ranges, uint64_t low, uint64_t high)
{
    /* The linker moves the code that it discards to address 0. */
    if (low != 0 && low < high)
        *vector_append(ranges) = (struct address_range){low, high};
}

static void add_dwarf4_ranges(struct die die, uint64_t offset, uint64_t base,
                              address_ranges *ranges)
{
    Dwarf_Ranges *list;
    Dwarf_Signed count;
    if (dwarf_get_ranges_b(die.dwarf->debug, offset, die.entry, &(Dwarf_Off){0}, &list, &count,
                           &(Dwarf_Unsigned){0}, NULL) != DW_DLV_OK)
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        if (list[i].dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = list[i].dwr_addr2;
        else if (list[i].dwr_type == DW_RANGES_ENTRY)
            add_range(ranges, base + list[i].dwr_addr1, base + list[i].dwr_addr2);
    }
    libdwarf_free_ranges(die.dwarf->debug, list, count);
}

static void add_dwarf5_ranges(Dwarf_Attribute attribute, Dwarf_Half form, uint64_t value,
                              uint64_t base, address_ranges *ranges)
{
    Dwarf_Rnglists_Head list;
    Dwarf_Unsigned count;
    if (dwarf_rnglists_get_rle_head(attribute, form, value, &list, &count, &(Dwarf_Unsigned){0},
                                    NULL) != DW_DLV_OK)
        return;
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned length, kind;
        Dwarf_Unsigned raw_low, raw_high, low, high;
        Dwarf_Bool unavailable = false;
        if (dwarf_get_rnglists_entry_fields_a(list, i, &length, &kind, &raw_low, &raw_high,
                                              &unavailable, &low, &high, NULL) != DW_DLV_OK)
            break;
        /* Releases of libdwarf disagree on the base of an offset pair, so add it here. */
        if (kind == DW_RLE_offset_pair)
            add_range(ranges, base + raw_low, base + raw_high);
        else if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx)
            base = low;
        else if (kind != DW_RLE_end_of_list && !unavailable)
            add_range(ranges, low, high);
    }
    dwarf_dealloc_rnglists_head(list);
}

void die_ranges(struct die die, struct die unit, address_ranges *ranges)
{
    Dwarf_Attribute attribute;
    Dwarf_Half form, version = 0;
    Dwarf_Addr low = 0, high;
    enum Dwarf_Form_Class kind;
    if (!find_attribute(die, DW_AT_ranges, &attribute, &form)) {
        if (die.entry && dwarf_lowpc(die.entry, &low, NULL) == DW_DLV_OK &&
            dwarf_highpc_b(die.entry, &high, &form, &kind, NULL) == DW_DLV_OK)
            add_range(ranges, low, kind == DW_FORM_CLASS_CONSTANT ? low + high : high);
        return;
    }
    Dwarf_Unsigned value;
    dwarf_lowpc(unit.entry, &low, NULL);
    dwarf_get_version_of_die(die.entry, &version, &(Dwarf_Half){0});
    if ((form == DW_FORM_sec_offset ? dwarf_global_formref(attribute, &value, NULL)
                                    : dwarf_formudata(attribute, &value, NULL)) == DW_DLV_OK) {
        if (version >= 5)
            add_dwarf5_ranges(attribute, form, value, low, ranges);
        else
            add_dwarf4_ranges(die, value, low, ranges);
    }
    dwarf_dealloc_attribute(attribute);
}
