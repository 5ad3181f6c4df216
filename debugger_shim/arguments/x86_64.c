/* The System V convention for x86-64, and the instructions that compilers set up arguments with.
 * Capstone's word on what an instruction writes is incomplete, so an instruction is either
 * understood here or ends the trace. */
#include "debugger_shim/processors/x86_64.h"
#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/arguments/trace.h"

enum { NOT_GENERAL = R15 + 1 };

#define CLASSIC(name, low_byte)                                                                    \
    {                                                                                              \
        X86_REG_R##name, X86_REG_E##name, X86_REG_##name, X86_REG_##low_byte                       \
    }
#define NUMBERED(n)                                                                                \
    {                                                                                              \
        X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B                            \
    }

/* Capstone's names for the low 8, 4, 2 and 1 bytes of each register. */
static const x86_reg register_names[NOT_GENERAL][4] = {
    CLASSIC(AX, AL),  CLASSIC(DX, DL),  CLASSIC(CX, CL),  CLASSIC(BX, BL),
    CLASSIC(SI, SIL), CLASSIC(DI, DIL), CLASSIC(BP, BPL), CLASSIC(SP, SPL),
    NUMBERED(8),      NUMBERED(9),      NUMBERED(10),     NUMBERED(11),
    NUMBERED(12),     NUMBERED(13),     NUMBERED(14),     NUMBERED(15),
};

static int number_of(x86_reg name)
{
    for (int number = 0; number < NOT_GENERAL; number++)
        for (size_t width = 0; width < COUNT_OF(register_names[0]); width++)
            if (register_names[number][width] == name)
                return number;
    return NOT_GENERAL;
}

static bool is_register(const cs_x86_op *operand, x86_reg name)
{
    return operand->type == X86_OP_REG && operand->reg == name;
}

/* ---- Control flow ---- */

static bool is_in_group(const cs_insn *instruction, unsigned group)
{
    for (unsigned i = 0; i < instruction->detail->groups_count; i++)
        if (instruction->detail->groups[i] == group)
            return true;
    return false;
}

static struct control control_of(const cs_insn *instruction)
{
    const cs_x86_op *operand = instruction->detail->x86.operands;
    unsigned id = instruction->id;
    if (is_in_group(instruction, CS_GRP_CALL))
        return (struct control){.kind = CONTROL_CALL};
    if (is_in_group(instruction, CS_GRP_RET) || id == X86_INS_UD2 || id == X86_INS_HLT)
        return (struct control){.kind = CONTROL_END};
    if (!is_in_group(instruction, CS_GRP_JUMP) && !is_in_group(instruction, CS_GRP_BRANCH_RELATIVE))
        return (struct control){.kind = CONTROL_ONWARD};
    /* A loop instruction changes a register, which a mere branch may not. */
    bool counts =
        id == X86_INS_LOOP || id == X86_INS_LOOPE || id == X86_INS_LOOPNE || id == X86_INS_XBEGIN;
    if (operand->type == X86_OP_IMM)
        return (struct control){id == X86_INS_JMP || counts ? CONTROL_JUMP : CONTROL_BRANCH,
                                operand->imm};
    if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
        return (struct control){CONTROL_JUMP_THROUGH_SLOT,
                                instruction->address + instruction->size + operand->mem.disp};
    return (struct control){.kind = CONTROL_INDIRECT_JUMP};
}

/* ---- Pointers into the frame ---- */

static bool sets_frame_pointer(const cs_insn *instruction, const cs_insn *previous)
{
    const cs_x86_op *operands = instruction->detail->x86.operands;
    return instruction->id == X86_INS_MOV && is_register(&operands[0], X86_REG_RBP) &&
           is_register(&operands[1], X86_REG_RSP) && previous && previous->id == X86_INS_PUSH &&
           is_register(previous->detail->x86.operands, X86_REG_RBP);
}

static void note_exposure(struct frame_exposure *exposure, const cs_insn *instruction,
                          const cs_insn *previous)
{
    const cs_x86 *detail = &instruction->detail->x86;
    if (!exposure->has_frame_pointer && sets_frame_pointer(instruction, previous)) {
        exposure->has_frame_pointer = true;
        return;
    }
    if (instruction->id == X86_INS_POP ||
        (instruction->id != X86_INS_PUSH && is_register(detail->operands, X86_REG_RSP)))
        return;
    for (const cs_x86_op *operand = detail->operands; operand < detail->operands + detail->op_count;
         operand++) {
        bool has_pointer = exposure->has_frame_pointer;
        if (is_register(operand, X86_REG_RSP) || (has_pointer && is_register(operand, X86_REG_RBP)))
            exposure->is_whole = true;
        if (operand->type != X86_OP_MEM ||
            (instruction->id != X86_INS_LEA && operand->mem.index == X86_REG_INVALID))
            continue;
        /* The stack pointer moves, so an offset from it does not say which slot is meant. */
        if (operand->mem.base == X86_REG_RSP || (has_pointer && operand->mem.index == X86_REG_RBP))
            exposure->is_whole = true;
        if (has_pointer && operand->mem.base == X86_REG_RBP && operand->mem.disp < exposure->lowest)
            exposure->lowest = operand->mem.disp;
    }
}

/* ---- Operands ---- */

struct step {
    term_table *terms;
    struct trace *trace;
    const cs_insn *instruction;
    const cs_x86_op *operands; /* the destination is first */
    unsigned operand_count;
};

static term_id register_value(const struct step *step, x86_reg name)
{
    int number = number_of(name);
    return number == NOT_GENERAL ? term_opaque(step->terms) : step->trace->registers[number];
}

static term_id address_of(const struct step *step, const x86_op_mem *memory)
{
    const cs_insn *instruction = step->instruction;
    term_table *terms = step->terms;
    if (memory->segment != X86_REG_INVALID || instruction->detail->x86.addr_size != 8)
        return term_opaque(terms);
    if (memory->base == X86_REG_RIP)
        return term_leaf(terms, TERM_FILE_ADDRESS,
                         instruction->address + instruction->size + memory->disp);
    term_id address = memory->base == X86_REG_INVALID ? term_constant(terms, 0)
                                                      : register_value(step, memory->base);
    if (memory->index != X86_REG_INVALID) {
        term_id index = register_value(step, memory->index);
        term_id scaled =
            term_binary(terms, TERM_MULTIPLY, index, term_constant(terms, memory->scale));
        address = term_binary(terms, TERM_ADD, address, scaled);
    }
    return term_offset(terms, address, memory->disp);
}

/* Only as many low bytes as the operand has are meaningful. */
static term_id read_operand(const struct step *step, unsigned index)
{
    const cs_x86_op *operand = &step->operands[index];
    if (operand->type == X86_OP_IMM)
        return term_constant(step->terms, operand->imm);
    if (operand->type == X86_OP_REG)
        return register_value(step, operand->reg);
    return trace_load(step->terms, step->trace, address_of(step, &operand->mem), operand->size);
}

static term_id read_extended(const struct step *step, unsigned index, enum term_kind extension)
{
    return term_extend(step->terms, extension, read_operand(step, index),
                       step->operands[index].size);
}

static void write_register(const struct step *step, int number, term_id value, unsigned size)
{
    term_id *held = &step->trace->registers[number];
    if (size >= 4)
        *held = term_extend(step->terms, TERM_ZERO_EXTEND, value, size);
    else if (size == 1)
        *held = term_binary(step->terms, TERM_SET_LOW_BYTE, *held, value);
    else
        *held = term_opaque(step->terms);
}

static bool write_result(const struct step *step, term_id value)
{
    const cs_x86_op *operand = step->operands;
    if (operand->type == X86_OP_MEM)
        trace_store(step->trace, address_of(step, &operand->mem), value, operand->size);
    else if (operand->type == X86_OP_REG && number_of(operand->reg) != NOT_GENERAL)
        write_register(step, number_of(operand->reg), value, operand->size);
    else
        return false;
    return true;
}

/* ---- Conditions ---- */

#define BOTH_WAYS(yes, no, condition)                                                              \
    {X86_INS_SET##yes, X86_INS_CMOV##yes, condition, false},                                       \
    {                                                                                              \
        X86_INS_SET##no, X86_INS_CMOV##no, condition, true                                         \
    }

static const struct conditional {
    x86_insn set, move;
    enum condition condition;
    bool is_negated;
} conditionals[] = {
    BOTH_WAYS(E, NE, IS_EQUAL), BOTH_WAYS(L, GE, IS_LESS),  BOTH_WAYS(G, LE, IS_GREATER),
    BOTH_WAYS(B, AE, IS_BELOW), BOTH_WAYS(A, BE, IS_ABOVE), BOTH_WAYS(S, NS, IS_NEGATIVE),
};

static bool execute_conditional(const struct step *step, const struct conditional *conditional)
{
    term_table *terms = step->terms;
    term_id truth = trace_condition(terms, step->trace, conditional->condition);
    if (conditional->is_negated)
        truth = term_not(terms, truth);
    if (step->instruction->id == conditional->set)
        return write_result(step, truth);
    term_id old = read_operand(step, 0);
    return write_result(step, term_choice(terms, truth, read_operand(step, 1), old));
}

/* ---- Arithmetic ---- */

static void compare(const struct step *step, term_id left, term_id right)
{
    step->trace->flags = (struct comparison){left, right, .size = step->operands[0].size};
}

static term_id combine(const struct step *step, enum term_kind kind, term_id left, term_id right)
{
    term_id result = term_binary(step->terms, kind, left, right);
    if (kind == TERM_SUBTRACT)
        compare(step, left, right);
    else if (kind == TERM_ADD || kind == TERM_AND || kind == TERM_OR || kind == TERM_XOR)
        compare(step, result, term_constant(step->terms, 0));
    else
        compare(step, NO_TERM, NO_TERM);
    step->trace->flags.has_no_order = kind == TERM_ADD;
    return result;
}

/* Combines the last two operands, as a multiplication may have three. */
static term_id combine_operands(const struct step *step, enum term_kind kind)
{
    term_id left = read_operand(step, step->operand_count - 2);
    return combine(step, kind, left, read_operand(step, step->operand_count - 1));
}

static bool add_constant(const struct step *step, int64_t amount)
{
    term_id value = read_operand(step, 0);
    return write_result(step, combine(step, TERM_ADD, value, term_constant(step->terms, amount)));
}

static bool shift(const struct step *step, enum term_kind kind, enum term_kind extension)
{
    term_table *terms = step->terms;
    unsigned last = step->operand_count - 1;
    if (step->operand_count < 2)
        return false;
    term_id mask = term_constant(terms, step->operands[0].size == 8 ? 63 : 31);
    term_id count = term_binary(terms, TERM_AND, read_extended(step, last, TERM_ZERO_EXTEND), mask);
    return write_result(step, combine(step, kind, read_extended(step, last - 1, extension), count));
}

/* What cdq and cqo put in rdx. */
static term_id sign_of_accumulator(const struct step *step, unsigned size)
{
    term_table *terms = step->terms;
    term_id value = term_extend(terms, TERM_SIGN_EXTEND, step->trace->registers[RAX], size);
    term_id sign = term_binary(terms, TERM_SHIFT_RIGHT_SIGNED, value, term_constant(terms, 63));
    return term_extend(terms, TERM_ZERO_EXTEND, sign, size);
}

static bool divide(const struct step *step)
{
    term_table *terms = step->terms;
    unsigned size = step->operands[0].size;
    if (size < 4 || step->trace->registers[RDX] != sign_of_accumulator(step, size))
        return false;
    term_id dividend = term_extend(terms, TERM_SIGN_EXTEND, step->trace->registers[RAX], size);
    term_id divisor = read_extended(step, 0, TERM_SIGN_EXTEND);
    write_register(step, RAX, combine(step, TERM_DIVIDE_SIGNED, dividend, divisor), size);
    write_register(step, RDX, combine(step, TERM_REMAINDER_SIGNED, dividend, divisor), size);
    return true;
}

/* ---- The rest ---- */

static bool push(const struct step *step)
{
    term_id *sp = &step->trace->registers[RSP];
    term_id value = read_operand(step, 0);
    *sp = term_offset(step->terms, *sp, -(uint64_t)STACK_SLOT_SIZE);
    trace_store(step->trace, *sp, value, STACK_SLOT_SIZE);
    return step->instruction->detail->x86.prefix[2] != X86_PREFIX_OPSIZE;
}

static bool pop(const struct step *step)
{
    term_id *sp = &step->trace->registers[RSP];
    term_id value = trace_load(step->terms, step->trace, *sp, STACK_SLOT_SIZE);
    *sp = term_offset(step->terms, *sp, STACK_SLOT_SIZE);
    return step->operands[0].size == STACK_SLOT_SIZE && write_result(step, value);
}

static bool is_vector_register(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG &&
           ((operand->reg >= X86_REG_XMM0 && operand->reg <= X86_REG_XMM31) ||
            (operand->reg >= X86_REG_YMM0 && operand->reg <= X86_REG_YMM31) ||
            (operand->reg >= X86_REG_ZMM0 && operand->reg <= X86_REG_ZMM31));
}

/* Vector values are not followed. Such an instruction writes only its first operand and the flags,
 * unless it is one that searches a string. */
static bool execute_vector(const struct step *step)
{
    unsigned id = step->instruction->id;
    bool has_vector = false;
    for (unsigned i = 0; i < step->operand_count; i++)
        has_vector |= is_vector_register(&step->operands[i]);
    if (!has_vector || id == X86_INS_PCMPESTRI || id == X86_INS_PCMPISTRI ||
        id == X86_INS_VPCMPESTRI || id == X86_INS_VPCMPISTRI)
        return false;
    compare(step, NO_TERM, NO_TERM);
    return is_vector_register(step->operands) || write_result(step, term_opaque(step->terms));
}

static bool execute(struct call_site *site, const cs_insn *instruction)
{
    const cs_x86 *detail = &instruction->detail->x86;
    term_table *terms = &site->terms;
    term_id *registers = site->trace.registers;
    const struct step *step =
        &(struct step){terms, &site->trace, instruction, detail->operands, detail->op_count};
    switch (instruction->id) {
    case X86_INS_NOP:
    case X86_INS_ENDBR64:
    case X86_INS_VZEROUPPER:
        return true;
    case X86_INS_MOV:
    case X86_INS_MOVABS:
        return write_result(step, read_operand(step, 1));
    case X86_INS_MOVZX:
        return write_result(step, read_extended(step, 1, TERM_ZERO_EXTEND));
    case X86_INS_MOVSX:
    case X86_INS_MOVSXD:
        return write_result(step, read_extended(step, 1, TERM_SIGN_EXTEND));
    case X86_INS_LEA:
        return write_result(step, address_of(step, &detail->operands[1].mem));
    case X86_INS_PUSH:
        return push(step);
    case X86_INS_POP:
        return pop(step);
    case X86_INS_ADD:
        return write_result(step, combine_operands(step, TERM_ADD));
    case X86_INS_SUB:
        return write_result(step, combine_operands(step, TERM_SUBTRACT));
    case X86_INS_AND:
        return write_result(step, combine_operands(step, TERM_AND));
    case X86_INS_OR:
        return write_result(step, combine_operands(step, TERM_OR));
    case X86_INS_XOR:
        return write_result(step, combine_operands(step, TERM_XOR));
    case X86_INS_IMUL:
        return detail->op_count > 1 && write_result(step, combine_operands(step, TERM_MULTIPLY));
    case X86_INS_CMP:
        combine_operands(step, TERM_SUBTRACT);
        return true;
    case X86_INS_TEST:
        combine_operands(step, TERM_AND);
        return true;
    case X86_INS_INC:
        return add_constant(step, 1);
    case X86_INS_DEC:
        return add_constant(step, -1);
    case X86_INS_NEG:
        return write_result(
            step, combine(step, TERM_SUBTRACT, term_constant(terms, 0), read_operand(step, 0)));
    case X86_INS_NOT:
        return write_result(step, term_binary(terms, TERM_XOR, read_operand(step, 0),
                                              term_constant(terms, UINT64_MAX)));
    case X86_INS_SHL:
    case X86_INS_SAL:
    case X86_INS_SHLX:
        return shift(step, TERM_SHIFT_LEFT, TERM_ZERO_EXTEND);
    case X86_INS_SHR:
    case X86_INS_SHRX:
        return shift(step, TERM_SHIFT_RIGHT, TERM_ZERO_EXTEND);
    case X86_INS_SAR:
    case X86_INS_SARX:
        return shift(step, TERM_SHIFT_RIGHT_SIGNED, TERM_SIGN_EXTEND);
    case X86_INS_ADC:
    case X86_INS_SBB:
    case X86_INS_ANDN:
    case X86_INS_BZHI:
    case X86_INS_BEXTR:
    case X86_INS_ROL:
    case X86_INS_ROR:
    case X86_INS_RORX:
    case X86_INS_BSWAP:
    case X86_INS_POPCNT:
    case X86_INS_LZCNT:
    case X86_INS_TZCNT:
        /* These write only their first operand and the flags. */
        compare(step, NO_TERM, NO_TERM);
        return write_result(step, term_opaque(terms));
    case X86_INS_CWDE:
        write_register(step, RAX, term_extend(terms, TERM_SIGN_EXTEND, registers[RAX], 2), 4);
        return true;
    case X86_INS_CDQE:
        registers[RAX] = term_extend(terms, TERM_SIGN_EXTEND, registers[RAX], 4);
        return true;
    case X86_INS_CDQ:
    case X86_INS_CQO:
        registers[RDX] = sign_of_accumulator(step, instruction->id == X86_INS_CDQ ? 4 : 8);
        return true;
    case X86_INS_IDIV:
        return divide(step);
    default:
        for (size_t i = 0; i < COUNT_OF(conditionals); i++)
            if (instruction->id == conditionals[i].set || instruction->id == conditionals[i].move)
                return execute_conditional(step, &conditionals[i]);
        return execute_vector(step);
    }
}

const struct calling_convention x86_64_convention = {
    .architecture = CS_ARCH_X86,
    .mode = CS_MODE_64,
    .argument_registers = {RDI, RSI, RDX, RCX, R8, R9},
    .argument_register_count = 6,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .preserved = PRESERVED_REGISTERS,
    .return_address_size = 8,
    .control_of = control_of,
    .note_exposure = note_exposure,
    .execute = execute,
};
