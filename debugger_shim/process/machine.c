#include "debugger_shim/process/machine.h"

#include <capstone.h>
#include <libunwind.h>
#include <stdlib.h>
#include <string.h>
#include <sys/user.h>

#if defined(__x86_64__)

const uint64_t preserved_registers = 1 << UNW_X86_64_RBX | 1 << UNW_X86_64_RBP |
                                     1 << UNW_X86_64_R12 | 1 << UNW_X86_64_R13 |
                                     1 << UNW_X86_64_R14 | 1 << UNW_X86_64_R15;

void registers_from_kernel(struct registers *registers, int machine, const void *set, size_t size)
{
    struct user_regs_struct r;
    if (machine != EM_X86_64 || size < sizeof r)
        return;
    memcpy(&r, set, sizeof r);
    *registers = (struct registers){
        .values = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
                   r.r12, r.r13, r.r14, r.r15, r.rip},
        .known = (2 << UNW_X86_64_RIP) - 1,
        .thread_pointer = r.fs_base,
    };
}

void registers_from_position(struct registers *registers, int machine, uint64_t pc, uint64_t sp)
{
    if (machine == EM_X86_64)
        *registers = (struct registers){.values = {[UNW_X86_64_RIP] = pc, [UNW_X86_64_RSP] = sp},
                                        .known = 1 << UNW_X86_64_RIP | 1 << UNW_X86_64_RSP};
}

struct futex_wait futex_wait_in(const struct registers *registers)
{
    const uint64_t *values = registers->values;
    return (struct futex_wait){values[UNW_X86_64_RDI], (uint32_t)values[UNW_X86_64_RDX],
                               values[UNW_X86_64_R10] != 0};
}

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
    const GElf_Phdr *segment = elf_file_segment_at(file, target);
    if (!segment || !(segment->p_flags & PF_X))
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

struct branch call_before(const struct elf_file *file, uint64_t return_address)
{
    uint64_t target;
    if (match(file, return_address - 5, "\xe8", 4, &target))
        return branch_to(file, target);
    if (match(file, return_address - 6, "\xff\x15", 4, &target))
        return (struct branch){.slot = target};
    return (struct branch){0};
}

struct branch jump_at(const struct elf_file *file, uint64_t address)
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

flow_step_vector decode_flow(const struct elf_file *file, uint64_t start, uint64_t size)
{
    flow_step_vector steps = {0};
    struct bytes code = elf_file_bytes_at(file, start);
    csh decoder;
    if (size == 0 || code.size < size || cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return steps;
    cs_insn *instruction = cs_malloc(decoder);
    for (code.size = size; instruction && code.size > 0;) {
        if (cs_disasm_iter(decoder, &code.data, &code.size, &start, instruction)) {
            *vector_append(&steps) = step_of(file, instruction);
        } else {
            *vector_append(&steps) = (struct flow_step){start, FLOW_END, {0}};
            start++, code.data++, code.size--;
        }
    }
    if (instruction)
        cs_free(instruction, 1);
    cs_close(&decoder);
    return steps;
}

#else /* Until a processor has its part here, its threads have no frames. */

const uint64_t preserved_registers = 0;

void registers_from_kernel(struct registers *registers, int machine, const void *set, size_t size)
{
    (void)registers, (void)machine, (void)set, (void)size;
}

void registers_from_position(struct registers *registers, int machine, uint64_t pc, uint64_t sp)
{
    (void)registers, (void)machine, (void)pc, (void)sp;
}

struct branch call_before(const struct elf_file *file, uint64_t return_address)
{
    (void)file, (void)return_address;
    return (struct branch){0};
}

struct branch jump_at(const struct elf_file *file, uint64_t address)
{
    (void)file, (void)address;
    return (struct branch){0};
}

struct futex_wait futex_wait_in(const struct registers *registers)
{
    (void)registers;
    return (struct futex_wait){0};
}

flow_step_vector decode_flow(const struct elf_file *file, uint64_t start, uint64_t size)
{
    (void)file, (void)start, (void)size;
    return (flow_step_vector){0};
}

#endif
