#include "debugger_shim/processors/signed_returns.h"

#include "debugger_shim/elf/libdwarf_api.h"
#include "debugger_shim/elf/unwind_table.h"

/* DW_CFA_AARCH64_negate_ra_state, and the same "with_pc" */
enum { SIGNING_MARK = 0x2d, SIGNING_MARK_WITH_PC = 0x2c };

/* A letter for each operand of a rule: a digit for so many bytes, `n` for a LEB128 number, and `b`
 * for a block that begins with its length. NULL for a rule that is not known. */
static const char *operands_of(unsigned rule)
{
    enum { PRIMARY_BITS = 0xc0 };
    static const char *const operands[] = {
        [DW_CFA_nop] = "",
        [DW_CFA_advance_loc1] = "1",
        [DW_CFA_advance_loc2] = "2",
        [DW_CFA_advance_loc4] = "4",
        [DW_CFA_offset_extended] = "nn",
        [DW_CFA_restore_extended] = "n",
        [DW_CFA_undefined] = "n",
        [DW_CFA_same_value] = "n",
        [DW_CFA_register] = "nn",
        [DW_CFA_remember_state] = "",
        [DW_CFA_restore_state] = "",
        [DW_CFA_def_cfa] = "nn",
        [DW_CFA_def_cfa_register] = "n",
        [DW_CFA_def_cfa_offset] = "n",
        [DW_CFA_def_cfa_expression] = "b",
        [DW_CFA_expression] = "nb",
        [DW_CFA_offset_extended_sf] = "nn",
        [DW_CFA_def_cfa_sf] = "nn",
        [DW_CFA_def_cfa_offset_sf] = "n",
        [DW_CFA_val_offset] = "nn",
        [DW_CFA_val_offset_sf] = "nn",
        [DW_CFA_val_expression] = "nb",
        [SIGNING_MARK_WITH_PC] = "",
        [SIGNING_MARK] = "",
        [DW_CFA_GNU_args_size] = "n",
    };
    if (rule & PRIMARY_BITS)
        return (rule & PRIMARY_BITS) == DW_CFA_offset ? "n" : "";
    return rule < COUNT_OF(operands) ? operands[rule] : NULL;
}

/* The offset after an operand, which may be past the end. */
static uint64_t skip_operand(struct bytes entry, uint64_t at, char kind)
{
    if (kind != 'n' && kind != 'b')
        return at + (kind - '0');
    uint32_t number = 0;
    for (unsigned shift = 0; at < entry.size; shift += 7) {
        unsigned byte = entry.data[at++];
        number |= shift < 32 ? (byte & 0x7f) << shift : 0;
        if (!(byte & 0x80))
            break;
    }
    return kind == 'b' ? at + number : at;
}

void signing_marks_find(struct signing_marks *marks, const struct module *module, uint64_t pc)
{
    enum { LENGTH_SIZE = 4, AUGMENTATION_AT = 16 };
    struct code_range range = unwind_range_at(module->file, pc - module->bias);
    marks->count = 0;
    if (range.size == 0)
        return;
    struct bytes entry = elf_file_bytes_at(module->file, range.description);
    uint64_t size = LENGTH_SIZE + decode_unsigned(entry.data, LENGTH_SIZE, false);
    entry.size = size < entry.size ? size : entry.size;
    for (uint64_t at = skip_operand(entry, AUGMENTATION_AT, 'b');
         at < entry.size && marks->count < SIGNING_MARK_LIMIT;) {
        unsigned rule = entry.data[at];
        const char *operands = operands_of(rule);
        if (!operands)
            return;
        if (rule == SIGNING_MARK || rule == SIGNING_MARK_WITH_PC)
            marks->addresses[marks->count++] = module->bias + range.description + at;
        for (at++; *operands; operands++)
            at = skip_operand(entry, at, *operands);
    }
}

void signing_marks_hide(const struct signing_marks *marks, uint64_t address, uint64_t *word)
{
    for (size_t i = 0; i < marks->count; i++)
        if (marks->addresses[i] - address < sizeof *word)
            ((unsigned char *)word)[marks->addresses[i] - address] = DW_CFA_nop;
}

uint64_t without_signature(struct process *process, const struct registers *thread, uint64_t word)
{
    uint64_t address = word & ~thread->signature_bits;
    return address != word && module_at(process, address) ? address : word;
}
