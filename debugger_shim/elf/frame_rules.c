#include "debugger_shim/elf/frame_rules.h"

#include "debugger_shim/elf/libdwarf_api.h"

/* Three rules have their code in these bits, and their first operand in the others. */
enum { PRIMARY_BITS = 0xc0 };

/* A letter for each operand of a rule: a digit for so many bytes, `n` for a LEB128 number, and `b`
 * for a block that begins with its length. NULL for a rule that is not known. */
static const char *operands_of(unsigned rule)
{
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

static uint64_t take_operand(struct cursor *cursor, char kind)
{
    if (kind == 'n')
        return take_leb128(cursor, false);
    if (kind != 'b')
        return take_fixed(cursor, kind - '0');
    take_bytes(cursor, take_leb128(cursor, false));
    return 0;
}

struct frame_rules frame_rules_of(const struct elf_file *file, struct code_range range)
{
    enum { LENGTH_SIZE = 4, AUGMENTATION_AT = 16 };
    struct bytes entry = elf_file_bytes_at(file, range.description);
    uint64_t size = LENGTH_SIZE + decode_unsigned(entry.data, LENGTH_SIZE, false);
    entry.size = size < entry.size ? size : entry.size;
    struct frame_rules rules = {{.rest = entry}, range.description + entry.size};
    take_bytes(&rules.cursor, AUGMENTATION_AT);
    take_operand(&rules.cursor, 'b');
    return rules;
}

bool frame_rules_next(struct frame_rules *rules, struct frame_rule *rule)
{
    struct cursor *cursor = &rules->cursor;
    if (cursor->failed || cursor->rest.size == 0)
        return false;
    *rule = (struct frame_rule){.address = rules->end - cursor->rest.size};
    rule->code = take_fixed(cursor, 1);
    const char *kinds = operands_of(rule->code);
    uint64_t *operand = rule->operands;
    if (rule->code & PRIMARY_BITS) {
        *operand++ = rule->code & ~PRIMARY_BITS;
        rule->code &= PRIMARY_BITS;
    }
    cursor->failed = !kinds;
    for (; kinds && *kinds; kinds++)
        *operand++ = take_operand(cursor, *kinds);
    return !cursor->failed;
}
