/* aarch64: its registers, and the instructions that pass control or move a register to or from
 * memory. A mask and a value pick a class of encodings from Arm's manual. */
#include "debugger_shim/processors/aarch64.h"

#include "debugger_shim/processors/processor.h"

/* NT_ARM_TLS and NT_ARM_PAC_MASK, which older C libraries do not name. */
enum { THREAD_POINTER_SET = 0x401, SIGNATURE_MASK_SET = 0x406 };

struct control aarch64_control_of(uint32_t word, uint64_t address)
{
    if ((word & 0x7c000000) == 0x14000000) /* B and BL */
        return (struct control){bit_of(word, 31) ? CONTROL_CALL : CONTROL_JUMP,
                                address + INSTRUCTION_SIZE * signed_bits_of(word, 25, 0)};
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* B.cond, CBZ */
        return (struct control){CONTROL_BRANCH,
                                address + INSTRUCTION_SIZE * signed_bits_of(word, 23, 5)};
    if ((word & 0x7e000000) == 0x36000000) /* TBZ */
        return (struct control){CONTROL_BRANCH,
                                address + INSTRUCTION_SIZE * signed_bits_of(word, 18, 5)};
    if ((word & 0x7e000000) == 0x74000000) /* CB, which compares and branches */
        return (struct control){CONTROL_BRANCH,
                                address + INSTRUCTION_SIZE * signed_bits_of(word, 13, 5)};
    if ((word & 0xfe000000) == 0xd6000000) { /* BR, BLR and RET, with or without a signature */
        unsigned operation = bits_of(word, 23, 21);
        return (struct control){.kind = operation == 0   ? CONTROL_INDIRECT_JUMP
                                        : operation == 1 ? CONTROL_CALL
                                                         : CONTROL_END};
    }
    bool traps = (word & 0xffe00000) == 0xd4200000 || (word & 0xffff0000) == 0; /* BRK, UDF */
    return (struct control){.kind = traps ? CONTROL_END : CONTROL_ONWARD};
}

uint64_t aarch64_relative_address(uint32_t word, uint64_t address)
{
    enum { PAGE = 4096 };
    int64_t distance = 4 * signed_bits_of(word, 23, 5) + bits_of(word, 30, 29);
    return bit_of(word, 31) ? address - address % PAGE + PAGE * distance : address + distance;
}

/* ---- Loads and stores ---- */

static bool decode_pair(uint32_t word, struct memory_access *access)
{
    enum { AFTER = 1, BEFORE = 3 };
    unsigned width = bits_of(word, 31, 30), indexing = bits_of(word, 24, 23);
    access->is_pair = true;
    access->is_load = bit_of(word, 22);
    access->size = 4U << (access->is_vector ? width : width / 2);
    access->extended_size = !access->is_vector && width == 1 ? 8 : 0;
    int64_t distance = signed_bits_of(word, 21, 15) * access->size;
    access->offset = indexing == AFTER ? 0 : distance;
    access->base_change = indexing == AFTER || indexing == BEFORE ? distance : 0;
    return width != 3 && (access->is_load || !access->extended_size);
}

static bool decode_single(uint32_t word, struct memory_access *access)
{
    enum { AFTER = 1, BY_REGISTER = 2, BEFORE = 3 };
    unsigned width = bits_of(word, 31, 30), operation = bits_of(word, 23, 22);
    unsigned indexing = bits_of(word, 11, 10);
    access->is_load = access->is_vector ? operation & 1 : operation != 0;
    access->size = access->is_vector && operation >= 2 ? 16 : 1U << width;
    if (!access->is_vector && operation >= 2)
        access->extended_size = operation == 2 ? 8 : 4;
    if (access->extended_size && access->extended_size <= access->size)
        return false; /* a prefetch */
    if (bit_of(word, 24)) {
        access->offset = (int64_t)bits_of(word, 21, 10) * access->size;
        return true;
    }
    access->is_indexed = bit_of(word, 21);
    if (access->is_indexed)
        return indexing == BY_REGISTER;
    int64_t distance = signed_bits_of(word, 20, 12);
    access->offset = indexing == AFTER ? 0 : distance;
    access->base_change = indexing == AFTER || indexing == BEFORE ? distance : 0;
    return true;
}

bool aarch64_memory_access(uint32_t word, struct memory_access *access)
{
    *access = (struct memory_access){.is_vector = bit_of(word, 26)};
    if ((word & 0x3a000000) == 0x28000000)
        return decode_pair(word, access);
    return (word & 0x3a000000) == 0x38000000 && decode_single(word, access);
}

/* ---- Calls and jumps ---- */

/* Where there is no instruction, it gives one that traps. */
static uint32_t word_at(const struct elf_file *file, uint64_t address)
{
    struct bytes code = elf_file_bytes_at(file, address);
    bool exists = address % INSTRUCTION_SIZE == 0 && code.size >= INSTRUCTION_SIZE;
    return exists ? (uint32_t)decode_unsigned(code.data, INSTRUCTION_SIZE, false) : 0;
}

static bool is_page_address(uint32_t word) /* ADRP */
{
    return (word & 0x9f000000) == 0x90000000;
}

static bool is_pointer_load(uint32_t word) /* LDR of 8 bytes, at a fixed offset */
{
    return (word & 0xffc00000) == 0xf9400000;
}

static uint64_t pointer_load_offset(uint32_t word)
{
    return sizeof(uint64_t) * bits_of(word, 21, 10);
}

/* A PLT entry is "[bti c] adrp x16, page; ldr x17, [x16, offset]", and goes on to jump there. */
static uint64_t slot_of_linkage_entry(const struct elf_file *file, uint64_t address)
{
    const uint32_t landing_pad = 0xd503245f;
    address += word_at(file, address) == landing_pad ? INSTRUCTION_SIZE : 0;
    uint32_t page = word_at(file, address), load = word_at(file, address + INSTRUCTION_SIZE);
    bool is_entry = is_page_address(page) && target_field(page) == 16 && is_pointer_load(load) &&
                    first_field(load) == 16 && target_field(load) == 17;
    return is_entry ? aarch64_relative_address(page, address) + pointer_load_offset(load) : 0;
}

/* To go further than 128 MB, the linker adds "adrp x16, page; add x16, x16, offset; br x16". */
static uint64_t past_veneer(const struct elf_file *file, uint64_t address)
{
    uint32_t page = word_at(file, address), add = word_at(file, address + INSTRUCTION_SIZE);
    bool is_veneer = is_page_address(page) && target_field(page) == 16 &&
                     (add & 0xffc003ff) == 0x91000210 &&
                     word_at(file, address + INSTRUCTION_SIZE + INSTRUCTION_SIZE) == 0xd61f0200;
    return is_veneer ? aarch64_relative_address(page, address) + bits_of(add, 21, 10) : address;
}

static struct branch branch_to(const struct elf_file *file, uint64_t target)
{
    target = past_veneer(file, target);
    if (!is_code_address(file, target))
        return (struct branch){0};
    return (struct branch){target, slot_of_linkage_entry(file, target)};
}

/* Goes back from `address` to the instruction that last set a register, through a short run that
 * passes control nowhere. Gives 0 if there is none, or if another instruction might have set it. */
static uint64_t last_setter(const struct elf_file *file, uint64_t address, unsigned number)
{
    enum { RUN_LIMIT = 24 };
    for (int i = 0; i < RUN_LIMIT; i++) {
        uint32_t word = word_at(file, address -= INSTRUCTION_SIZE);
        struct memory_access access;
        if (aarch64_control_of(word, address).kind != CONTROL_ONWARD)
            return 0;
        bool is_access = aarch64_memory_access(word, &access);
        if (is_access && ((access.base_change && first_field(word) == number) ||
                          (access.is_pair && access.is_load && extra_field(word) == number)))
            return 0;
        if (target_field(word) == number && (!is_access || (access.is_load && !access.is_vector)))
            return address;
    }
    return 0;
}

/* With -fno-plt, a call is "adrp xN, page; ldr xM, [xN, offset]; blr xM". */
static struct branch branch_through_register(const struct elf_file *file, uint64_t address)
{
    uint64_t load_at = last_setter(file, address, first_field(word_at(file, address)));
    uint32_t load = load_at ? word_at(file, load_at) : 0;
    uint64_t page_at = is_pointer_load(load) ? last_setter(file, load_at, first_field(load)) : 0;
    uint32_t page = page_at ? word_at(file, page_at) : 0;
    if (!is_page_address(page))
        return (struct branch){0};
    return (struct branch){.slot =
                               aarch64_relative_address(page, page_at) + pointer_load_offset(load)};
}

static struct flow_step step_at(const struct elf_file *file, uint64_t address)
{
    static const enum flow_kind kinds[] = {
        [CONTROL_ONWARD] = FLOW_PLAIN,
        [CONTROL_CALL] = FLOW_CALL,
        [CONTROL_BRANCH] = FLOW_CONDITIONAL_JUMP,
        [CONTROL_JUMP] = FLOW_JUMP,
        [CONTROL_INDIRECT_JUMP] = FLOW_JUMP,
        [CONTROL_END] = FLOW_END,
    };
    struct control control = aarch64_control_of(word_at(file, address), address);
    struct flow_step step = {address, kinds[control.kind], {0}};
    if (control.target)
        step.target = branch_to(file, control.target);
    else if (step.kind == FLOW_CALL || step.kind == FLOW_JUMP)
        step.target = branch_through_register(file, address);
    return step;
}

static struct branch find_call_before(const struct elf_file *file, uint64_t return_address)
{
    struct flow_step step = step_at(file, return_address - INSTRUCTION_SIZE);
    return step.kind == FLOW_CALL ? step.target : (struct branch){0};
}

static struct branch find_jump_at(const struct elf_file *file, uint64_t address)
{
    struct flow_step step = step_at(file, address);
    return step.kind == FLOW_CALL ? (struct branch){0} : step.target;
}

static void decode_function(const struct elf_file *file, uint64_t start, struct bytes code,
                            flow_step_vector *steps)
{
    for (uint64_t at = 0; at < code.size; at += INSTRUCTION_SIZE)
        *vector_append(steps) = step_at(file, start + at);
}

const struct processor aarch64_processor = {
    .machine = EM_AARCH64,
    .register_count = PROGRAM_COUNTER + 1,
    .words_in_status = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                        17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
    .program_counter = PROGRAM_COUNTER,
    .stack_pointer = STACK_POINTER,
    .preserved = PRESERVED_REGISTERS,
    /* x0 also takes the result, but the kernel puts the argument back before a thread stops. */
    .thread_pointer = {THREAD_POINTER_SET, 0},
    .thread_record_lies_below = true,
    .signature_bits = {SIGNATURE_MASK_SET, 1},
    .unwinder_names_current_trampoline = true,
    .call_before = find_call_before,
    .jump_at = find_jump_at,
    .decode_flow = decode_function,
    .convention = &aarch64_convention,
};
