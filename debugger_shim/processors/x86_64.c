/* x86-64: its registers, and the instructions that pass control. */
#include "debugger_shim/processors/x86_64.h"
#include "debugger_shim/processors/x86_64_pushes.h"

#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/processors/processor.h"

#include <stdlib.h>
#include <string.h>

static bool skip(const struct elf_file *file, uint64_t *address, const char *bytes)
{
    struct bytes code = elf_file_bytes_at(file, *address);
    size_t length = strlen(bytes);
    if (code.size < length || memcmp(code.data, bytes, length) != 0)
        return false;
    *address += length;
    return true;
}

/* Matches an opcode followed by a displacement from the instruction's end. */
static bool match(const struct elf_file *file, uint64_t address, const char *opcode, size_t width,
                  uint64_t *target)
{
    if (!skip(file, &address, opcode))
        return false;
    struct bytes operand = elf_file_bytes_at(file, address);
    if (operand.size < width)
        return false;
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    *target = address + width + ((decode_unsigned(operand.data, width, false) ^ sign) - sign);
    return true;
}

/* A PLT entry is "[endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip)". */
static struct branch branch_to(const struct elf_file *file, uint64_t target)
{
    if (!is_code_address(file, target))
        return (struct branch){0};
    uint64_t at = target, slot;
    skip(file, &at, "\xf3\x0f\x1e\xfa");
    if (skip(file, &at, "\x41\xbb"))
        at += 4;
    skip(file, &at, "\xf2");
    if (match(file, at, "\xff\x25", 4, &slot))
        return (struct branch){.code = target, .slot = slot};
    return (struct branch){.code = target};
}

static struct branch find_call_before(const struct elf_file *file, uint64_t return_address)
{
    uint64_t target;
    if (match(file, return_address - 5, "\xe8", 4, &target))
        return branch_to(file, target);
    if (match(file, return_address - 6, "\xff\x15", 4, &target))
        return (struct branch){.slot = target};
    return (struct branch){0};
}

static struct branch find_jump_at(const struct elf_file *file, uint64_t address)
{
    uint64_t target;
    struct bytes code = elf_file_bytes_at(file, address);
    if (code.size < 2)
        return (struct branch){0};
    const char conditional[] = {0x0f, (char)(0x80 | (code.data[1] & 0x0f)), 0};
    if (match(file, address, "\xe9", 4, &target) || match(file, address, "\xeb", 1, &target) ||
        match(file, address, conditional, 4, &target))
        return branch_to(file, target);
    if (match(file, address, "\xff\x25", 4, &target))
        return (struct branch){.slot = target};
    return (struct branch){0};
}

/* Without Capstone's details, which are slow, a direct target is known by its text. */
static struct branch target_of(const struct elf_file *file, const cs_insn *instruction)
{
    uint64_t slot, end = instruction->address + instruction->size;
    if (!strncmp(instruction->op_str, "0x", 2))
        return branch_to(file, strtoull(instruction->op_str, NULL, 16));
    bool is_relative = instruction->size >= 6 && (match(file, end - 6, "\xff\x15", 4, &slot) ||
                                                  match(file, end - 6, "\xff\x25", 4, &slot));
    return (struct branch){.slot = is_relative ? slot : 0};
}

static struct flow_step step_of(const struct elf_file *file, const cs_insn *instruction)
{
    uint64_t address = instruction->address;
    unsigned id = instruction->id;
    if (id == X86_INS_RET || id == X86_INS_UD2 || id == X86_INS_HLT || id == X86_INS_INT3)
        return (struct flow_step){address, FLOW_END, {0}};
    if (id == X86_INS_CALL || id == X86_INS_JMP)
        return (struct flow_step){address, id == X86_INS_CALL ? FLOW_CALL : FLOW_JUMP,
                                  target_of(file, instruction)};
    if (instruction->mnemonic[0] == 'j')
        return (struct flow_step){address, FLOW_CONDITIONAL_JUMP, target_of(file, instruction)};
    /* A string instruction that repeats is a loop of its own. */
    if (!strncmp(instruction->mnemonic, "rep", 3))
        return (struct flow_step){address, FLOW_CONDITIONAL_JUMP, {.code = address}};
    return (struct flow_step){address, FLOW_PLAIN, {0}};
}

static void decode_function(const struct elf_file *file, uint64_t start, struct bytes code,
                            flow_step_vector *steps)
{
    csh decoder;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return;
    cs_insn *instruction = cs_malloc(decoder);
    while (instruction && code.size > 0) {
        if (cs_disasm_iter(decoder, &code.data, &code.size, &start, instruction)) {
            *vector_append(steps) = step_of(file, instruction);
        } else {
            *vector_append(steps) = (struct flow_step){start, FLOW_END, {0}};
            start++, code.data++, code.size--;
        }
    }
    if (instruction)
        cs_free(instruction, 1);
    cs_close(&decoder);
}

const struct processor x86_64_processor = {
    .machine = EM_X86_64,
    .register_count = RIP + 1,
    /* The order is that of the kernel's struct user_regs_struct. */
    .words_in_status = {[R15] = 0,
                        [R14] = 1,
                        [R13] = 2,
                        [R12] = 3,
                        [RBP] = 4,
                        [RBX] = 5,
                        [R11] = 6,
                        [R10] = 7,
                        [R9] = 8,
                        [R8] = 9,
                        [RAX] = 10,
                        [RCX] = 11,
                        [RDX] = 12,
                        [RSI] = 13,
                        [RDI] = 14,
                        [RIP] = 16,
                        [RSP] = 19},
    .program_counter = RIP,
    .stack_pointer = RSP,
    .preserved = PRESERVED_REGISTERS,
    .system_call = {NT_PRSTATUS, 15},    /* orig_rax */
    .thread_pointer = {NT_PRSTATUS, 21}, /* fs_base */
    .call_before = find_call_before,
    .jump_at = find_jump_at,
    .decode_flow = decode_function,
    .pushed_arguments = x86_64_pushed_arguments,
    .convention = &x86_64_convention,
};
