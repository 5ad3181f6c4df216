/* The rules in .eh_frame by which one function's frames are unwound. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_FRAME_RULES_H
#define MPIQ_DEBUGGER_SHIM_ELF_FRAME_RULES_H

#include "debugger_shim/elf/cursor.h"
#include "debugger_shim/elf/unwind_table.h"

/* DW_CFA_AARCH64_negate_ra_state, and the same "with_pc" */
enum { SIGNING_MARK = 0x2d, SIGNING_MARK_WITH_PC = 0x2c };

struct frame_rule {
    unsigned code;        /* such as DW_CFA_offset */
    uint64_t operands[2]; /* the first may have been in the code's low bits; a block gives 0 */
    uint64_t address;     /* of the rule itself */
};

struct frame_rules {
    struct cursor cursor;
    uint64_t end; /* the address just past the last */
};

/* The range must have a size. */
struct frame_rules frame_rules_of(const struct elf_file *file, struct code_range range);

/* False at the end, and at a rule that is damaged or not known, for which the cursor has failed. */
bool frame_rules_next(struct frame_rules *rules, struct frame_rule *rule);

#endif
