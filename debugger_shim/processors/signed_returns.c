#include "debugger_shim/processors/signed_returns.h"

#include "debugger_shim/elf/frame_rules.h"
#include "debugger_shim/elf/libdwarf_api.h"

void signing_marks_find(struct signing_marks *marks, const struct module *module, uint64_t pc)
{
    struct code_range range = unwind_range_at(module->file, pc - module->bias);
    marks->count = 0;
    if (range.size == 0)
        return;
    struct frame_rules rules = frame_rules_of(module->file, range);
    for (struct frame_rule rule;
         marks->count < SIGNING_MARK_LIMIT && frame_rules_next(&rules, &rule);)
        if (rule.code == SIGNING_MARK || rule.code == SIGNING_MARK_WITH_PC)
            marks->addresses[marks->count++] = module->bias + rule.address;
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
