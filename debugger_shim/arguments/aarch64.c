/* Arm's procedure call standard for aarch64, and the instructions that compilers set up arguments
 * with. An instruction is either understood here or ends the trace. */
#include "debugger_shim/processors/aarch64.h"

#include "debugger_shim/arguments/trace.h"

struct step {
    term_table *terms;
    struct trace *trace;
    uint32_t word;
    uint64_t address;
    unsigned size; /* of the registers that a data-processing instruction works on */
};

/* ---- Operands ---- */

static term_id constant(const struct step *step, uint64_t value)
{
    return term_constant(step->terms, value);
}

static term_id with_constant(const struct step *step, enum term_kind kind, term_id left,
                             uint64_t right)
{
    return term_binary(step->terms, kind, left, constant(step, right));
}

/* Only as many low bytes as the instruction works on are meaningful. */
static term_id read_register(const struct step *step, unsigned number)
{
    return number == ZERO_REGISTER ? constant(step, 0) : step->trace->registers[number];
}

static term_id read_extended(const struct step *step, unsigned number, bool is_signed,
                             unsigned size)
{
    return term_extend(step->terms, is_signed ? TERM_SIGN_EXTEND : TERM_ZERO_EXTEND,
                       read_register(step, number), size);
}

/* For the fields in which 31 is the stack pointer. */
static term_id read_base(const struct step *step)
{
    return step->trace->registers[first_field(step->word)];
}

static bool write_register_or_stack_pointer(const struct step *step, term_id value)
{
    step->trace->registers[target_field(step->word)] =
        term_extend(step->terms, TERM_ZERO_EXTEND, value, step->size);
    return true;
}

static bool write_result(const struct step *step, term_id value)
{
    return target_field(step->word) == ZERO_REGISTER ||
           write_register_or_stack_pointer(step, value);
}

static bool write_unknown(const struct step *step)
{
    return write_result(step, term_opaque(step->terms));
}

static bool forget_flags(const struct step *step)
{
    step->trace->flags.left = NO_TERM;
    return true;
}

enum shift { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_SIGNED, SHIFT_ROTATE };

static term_id shifted(const struct step *step, unsigned number, enum shift shift, term_id count)
{
    static const enum term_kind kinds[] = {TERM_SHIFT_LEFT, TERM_SHIFT_RIGHT,
                                           TERM_SHIFT_RIGHT_SIGNED};
    if (count == constant(step, 0))
        return read_register(step, number);
    if (shift == SHIFT_ROTATE)
        return term_opaque(step->terms);
    term_id value = read_extended(step, number, shift == SHIFT_RIGHT_SIGNED, step->size);
    return term_binary(step->terms, kinds[shift], value, count);
}

static term_id read_shifted_second(const struct step *step)
{
    uint32_t word = step->word;
    return shifted(step, second_field(word), bits_of(word, 23, 22),
                   constant(step, bits_of(word, 15, 10)));
}

static term_id read_extended_second(const struct step *step, uint64_t factor)
{
    uint32_t word = step->word;
    term_id value =
        read_extended(step, second_field(word), bit_of(word, 15), 1U << bits_of(word, 14, 13));
    return factor == 1 ? value : with_constant(step, TERM_MULTIPLY, value, factor);
}

/* ---- Arithmetic ---- */

/* Flags that an addition or a logical operation sets say only whether the result is 0 or negative.
 */
static void test_result(const struct step *step, term_id result)
{
    step->trace->flags = (struct comparison){result, constant(step, 0), step->size, true};
}

static bool add_or_subtract(const struct step *step, term_id left, term_id right,
                            bool may_write_stack_pointer)
{
    bool subtracts = bit_of(step->word, 30), sets_flags = bit_of(step->word, 29);
    term_id result = term_binary(step->terms, subtracts ? TERM_SUBTRACT : TERM_ADD, left, right);
    if (sets_flags && subtracts)
        step->trace->flags = (struct comparison){left, right, step->size, false};
    else if (sets_flags)
        test_result(step, result);
    return may_write_stack_pointer && !sets_flags ? write_register_or_stack_pointer(step, result)
                                                  : write_result(step, result);
}

static bool add_constant(const struct step *step)
{
    uint32_t word = step->word;
    uint64_t amount = (uint64_t)bits_of(word, 21, 10) << (bit_of(word, 22) ? 12 : 0);
    term_id left = read_base(step);
    if (amount == 0 && !bit_of(word, 29))
        return write_register_or_stack_pointer(step, left);
    add_or_subtract(step, left, constant(step, amount), true);
    if (bits_of(word, 30, 29) == 1 && amount) /* CMN, which compares with a negative constant */
        step->trace->flags = (struct comparison){left, constant(step, -amount), step->size, false};
    return true;
}

static bool add_shifted(const struct step *step)
{
    return add_or_subtract(step, read_register(step, first_field(step->word)),
                           read_shifted_second(step), false);
}

static bool add_extended(const struct step *step)
{
    term_id right = read_extended_second(step, UINT64_C(1) << bits_of(step->word, 12, 10));
    return add_or_subtract(step, read_base(step), right, true);
}

static bool multiply(const struct step *step)
{
    enum { PLAIN = 0, WIDENING_SIGNED = 1, WIDENING_UNSIGNED = 5 };
    uint32_t word = step->word;
    unsigned form = bits_of(word, 23, 21), size = form == PLAIN ? 8 : 4;
    if (form != PLAIN && form != WIDENING_SIGNED && form != WIDENING_UNSIGNED)
        return write_unknown(step);
    term_id left = read_extended(step, first_field(word), form == WIDENING_SIGNED, size);
    term_id right = read_extended(step, second_field(word), form == WIDENING_SIGNED, size);
    term_id product = term_binary(step->terms, TERM_MULTIPLY, left, right);
    return write_result(step, term_binary(step->terms, bit_of(word, 15) ? TERM_SUBTRACT : TERM_ADD,
                                          read_register(step, extra_field(word)), product));
}

static bool divide_or_shift(const struct step *step)
{
    enum { DIVIDE_UNSIGNED = 2, DIVIDE_SIGNED = 3, FIRST_SHIFT = 8, LAST_SHIFT = 11 };
    uint32_t word = step->word;
    unsigned operation = bits_of(word, 15, 10), first = first_field(word),
             second = second_field(word);
    bool is_signed = operation == DIVIDE_SIGNED;
    if (is_signed || (operation == DIVIDE_UNSIGNED && step->size == 4)) {
        term_id dividend = read_extended(step, first, is_signed, step->size);
        term_id divisor = read_extended(step, second, is_signed, step->size);
        return write_result(step, term_binary(step->terms, TERM_DIVIDE_SIGNED, dividend, divisor));
    }
    if (operation < FIRST_SHIFT || operation > LAST_SHIFT)
        return false;
    term_id count =
        with_constant(step, TERM_AND, read_extended(step, second, false, 1), 8 * step->size - 1);
    return write_result(step, shifted(step, first, operation - FIRST_SHIFT, count));
}

/* ---- Bits ---- */

static uint64_t ones(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static bool combine_bits(const struct step *step, term_id right, bool may_write_stack_pointer)
{
    enum { OR = 1, AND_WITH_FLAGS = 3 };
    static const enum term_kind kinds[] = {TERM_AND, TERM_OR, TERM_XOR, TERM_AND};
    unsigned operation = bits_of(step->word, 30, 29), first = first_field(step->word);
    bool is_move = operation == OR && first == ZERO_REGISTER;
    term_id result =
        is_move ? right
                : term_binary(step->terms, kinds[operation], read_register(step, first), right);
    if (operation == AND_WITH_FLAGS)
        test_result(step, result);
    else if (may_write_stack_pointer)
        return write_register_or_stack_pointer(step, result);
    return write_result(step, result);
}

static bool combine_with_register(const struct step *step)
{
    term_id right = read_shifted_second(step);
    if (bit_of(step->word, 21))
        right = with_constant(step, TERM_XOR, right, UINT64_MAX);
    return combine_bits(step, right, false);
}

/* The constant is a run of ones, rotated within an element of 2 to 64 bits, which is repeated. */
static bool combine_with_pattern(const struct step *step)
{
    uint32_t word = step->word, length = bits_of(word, 15, 10);
    unsigned selector = (unsigned)bit_of(word, 22) << 6 | (~length & 0x3f);
    if (selector < 2)
        return false;
    unsigned width = 1U << (31 - __builtin_clz(selector));
    unsigned rotation = bits_of(word, 21, 16) % width;
    uint64_t pattern = ones(length % width + 1);
    if (rotation)
        pattern = (pattern >> rotation | pattern << (width - rotation)) & ones(width);
    for (; width < 64; width *= 2)
        pattern |= pattern << width;
    return combine_bits(step, constant(step, pattern), true);
}

static bool move_constant(const struct step *step)
{
    enum { INVERTED = 0, KEEPING = 3 };
    uint32_t word = step->word;
    unsigned shift = 16 * bits_of(word, 22, 21), form = bits_of(word, 30, 29);
    uint64_t value = (uint64_t)bits_of(word, 20, 5) << shift;
    if (form != KEEPING)
        return write_result(step, constant(step, form == INVERTED ? ~value : value));
    term_id kept = with_constant(step, TERM_AND, read_register(step, target_field(word)),
                                 ~(ones(16) << shift));
    return write_result(step, with_constant(step, TERM_OR, kept, value));
}

/* SBFM and UBFM, which are all shifts by a constant and all extensions. They take the bits up to
 * `top`, and shift them down by `rotation` or, if that would leave none, up by its complement. */
static bool move_bit_field(const struct step *step)
{
    enum { SIGNED = 0, UNSIGNED = 2 };
    uint32_t word = step->word;
    unsigned form = bits_of(word, 30, 29), rotation = bits_of(word, 21, 16),
             top = bits_of(word, 15, 10);
    if ((form != SIGNED && form != UNSIGNED) || top >= 8 * step->size || rotation >= 8 * step->size)
        return write_unknown(step);
    enum term_kind down = form == SIGNED ? TERM_SHIFT_RIGHT_SIGNED : TERM_SHIFT_RIGHT;
    unsigned size = top < 8 ? 1 : top < 16 ? 2 : top < 32 ? 4 : 8;
    term_id value = read_extended(step, first_field(word), form == SIGNED, size);
    if (top != 8 * size - 1)
        value = with_constant(step, down, with_constant(step, TERM_SHIFT_LEFT, value, 63 - top),
                              63 - top);
    if (rotation > top)
        value = with_constant(step, TERM_SHIFT_LEFT, value, 8 * step->size - rotation);
    else if (rotation)
        value = with_constant(step, down, value, rotation);
    return write_result(step, value);
}

/* ---- Conditions ---- */

/* CSEL, and its forms that add 1 to the second value, invert it or negate it. */
static bool select_by_condition(const struct step *step)
{
    static const struct {
        bool is_known, is_negated;
        enum condition condition;
    } conditions[8] = {
        [0] = {true, false, IS_EQUAL},    /* EQ */
        [1] = {true, true, IS_BELOW},     /* HS */
        [2] = {true, false, IS_NEGATIVE}, /* MI */
        [4] = {true, false, IS_ABOVE},    /* HI */
        [5] = {true, true, IS_LESS},      /* GE */
        [6] = {true, false, IS_GREATER},  /* GT */
    };
    uint32_t word = step->word;
    unsigned code = bits_of(word, 15, 13);
    if (!conditions[code].is_known)
        return write_unknown(step);
    term_id truth = trace_condition(step->terms, step->trace, conditions[code].condition);
    if (conditions[code].is_negated != bit_of(word, 12))
        truth = term_not(step->terms, truth);
    term_id otherwise = read_register(step, second_field(word));
    if (bit_of(word, 30))
        otherwise = with_constant(step, TERM_XOR, otherwise, UINT64_MAX);
    otherwise = term_offset(step->terms, otherwise, bit_of(word, 10));
    return write_result(
        step, term_choice(step->terms, truth, read_register(step, first_field(word)), otherwise));
}

/* ---- Memory ---- */

static term_id loaded_value(const struct step *step, const struct memory_access *access,
                            term_id address)
{
    term_id value = trace_load(step->terms, step->trace, address, access->size);
    if (!access->extended_size)
        return term_extend(step->terms, TERM_ZERO_EXTEND, value, access->size);
    value = term_extend(step->terms, TERM_SIGN_EXTEND, value, access->size);
    return term_extend(step->terms, TERM_ZERO_EXTEND, value, access->extended_size);
}

/* The values of vector registers are not followed. */
static void transfer(const struct step *step, const struct memory_access *access, unsigned number,
                     term_id address)
{
    if (!access->is_load) {
        term_id value = access->is_vector ? term_opaque(step->terms) : read_register(step, number);
        trace_store(step->trace, address, value, access->size);
    } else if (!access->is_vector && number != ZERO_REGISTER) {
        step->trace->registers[number] = loaded_value(step, access, address);
    }
}

static bool load_or_store(const struct step *step)
{
    uint32_t word = step->word;
    struct memory_access access;
    if (!aarch64_memory_access(word, &access))
        return false;
    term_id base = read_base(step), address = term_offset(step->terms, base, access.offset);
    if (access.is_indexed)
        address = term_binary(step->terms, TERM_ADD, base,
                              read_extended_second(step, bit_of(word, 12) ? access.size : 1));
    transfer(step, &access, target_field(word), address);
    if (access.is_pair)
        transfer(step, &access, extra_field(word), term_offset(step->terms, address, access.size));
    if (access.base_change)
        step->trace->registers[first_field(word)] =
            term_offset(step->terms, base, access.base_change);
    return true;
}

static bool take_address(const struct step *step)
{
    uint64_t address = aarch64_relative_address(step->word, step->address);
    struct step whole_register = *step;
    whole_register.size = 8;
    return write_result(&whole_register, term_leaf(step->terms, TERM_FILE_ADDRESS, address));
}

/* ---- The rest ---- */

/* NOP and landing pads do nothing. The others sign or check x30 or x17. */
static bool execute_hint(const struct step *step)
{
    step->trace->registers[LINK_REGISTER] = term_opaque(step->terms);
    step->trace->registers[17] = term_opaque(step->terms);
    return true;
}

/* Of the instructions for floating point and vectors, only conversions and moves write a general
 * register. */
static bool execute_vector(const struct step *step)
{
    enum { FROM_SIGNED = 2, FROM_UNSIGNED = 3, MOVE_TO_VECTOR = 7 };
    uint32_t word = step->word;
    unsigned operation = bits_of(word, 18, 16);
    bool converts = (word & 0x5f200000) == 0x1e000000 || (word & 0x5f20fc00) == 0x1e200000;
    bool takes_element = (word & 0xbfe0ec00) == 0x0e002c00; /* SMOV and UMOV */
    if (takes_element || (converts && operation != FROM_SIGNED && operation != FROM_UNSIGNED &&
                          operation != MOVE_TO_VECTOR)) {
        struct step whole_register = *step;
        whole_register.size = 8;
        write_unknown(&whole_register);
    }
    return forget_flags(step);
}

static const struct encoding {
    uint32_t mask, value;
    bool (*execute)(const struct step *step);
} encodings[] = {
    {0x1f000000, 0x10000000, take_address},
    {0x1f800000, 0x11000000, add_constant},
    {0x1f800000, 0x12000000, combine_with_pattern},
    {0x1f800000, 0x12800000, move_constant},
    {0x1f800000, 0x13000000, move_bit_field},
    {0x1f800000, 0x13800000, write_unknown}, /* EXTR */
    {0x1f000000, 0x0a000000, combine_with_register},
    {0x1f200000, 0x0b000000, add_shifted},
    {0x1fe00000, 0x0b200000, add_extended},
    {0x1fe00000, 0x1a400000, forget_flags}, /* CCMP and CCMN */
    {0x3fe00800, 0x1a800000, select_by_condition},
    {0x7fe00000, 0x1ac00000, divide_or_shift},
    {0x7fff0000, 0x5ac00000, write_unknown}, /* CLZ, REV and the like */
    {0x7f000000, 0x1b000000, multiply},
    {0x0a000000, 0x08000000, load_or_store},
    {0x0e000000, 0x0e000000, execute_vector},
    {0xfffff01f, 0xd503201f, execute_hint},
    {0xfff00000, 0xd5300000, write_unknown}, /* MRS, as for the thread pointer */
};

static bool execute(struct call_site *site, const cs_insn *instruction)
{
    uint32_t word = word_of(instruction);
    struct step step = {&site->terms, &site->trace, word, instruction->address,
                        bit_of(word, 31) ? 8 : 4};
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if ((word & encodings[i].mask) == encodings[i].value)
            return encodings[i].execute(&step);
    return false;
}

static struct control control_of(const cs_insn *instruction)
{
    return aarch64_control_of(word_of(instruction), instruction->address);
}

const struct calling_convention aarch64_convention = {
    .instruction_size = INSTRUCTION_SIZE,
    .argument_registers = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_register_count = 8,
    .stack_pointer = STACK_POINTER,
    .frame_pointer = FRAME_POINTER,
    .preserved = PRESERVED_REGISTERS,
    .return_address_size = 0,
    .control_of = control_of,
    .note_exposure = aarch64_note_exposure,
    .execute = execute,
};
