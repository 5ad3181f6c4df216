#include "debugger_shim/variables/location_machine.h"

#include "debugger_shim/arguments/terms.h"
#include "debugger_shim/elf/cursor.h"
#include "debugger_shim/elf/libdwarf_api.h"

enum { STACK_LIMIT = 32, PIECE_LIMIT = 64, STEP_LIMIT = 1000, WORD = 8 };

/* A number on the stack. Its `type` is as INPUT_BASE_TYPE gives it, or 0 for a plain word. */
struct operand {
    uint64_t bits;
    unsigned type;
};

/* When an input is lacking, the machine goes on with a 0 in its place, to reach the next piece. */
struct machine {
    const struct location_inputs *inputs;
    struct bytes code;
    struct cursor cursor; /* fails when nothing further can be made of the code */
    struct operand stack[STACK_LIMIT];
    size_t depth;
    enum lack lack;     /* of the piece under way */
    struct piece piece; /* which is PIECE_MISSING until an operation says that it is no address */
    struct piece pieces[PIECE_LIMIT];
    size_t piece_count;
};

static void note_lack(struct machine *machine, enum lack lack)
{
    if (!machine->lack)
        machine->lack = lack;
}

static uint64_t get(struct machine *machine, enum input input, uint64_t argument)
{
    uint64_t value = 0;
    if (!machine->lack && !machine->cursor.failed)
        machine->lack = machine->inputs->get(machine->inputs->context, input, argument, &value);
    return machine->lack ? 0 : value;
}

static void push_typed(struct machine *machine, uint64_t bits, unsigned type)
{
    unsigned size = type ? type & TYPE_SIZE_BITS : WORD;
    bits = type & TYPE_IS_SIGNED ? sign_extended(bits, size) : zero_extended(bits, size);
    machine->cursor.failed |= machine->depth == STACK_LIMIT;
    if (!machine->cursor.failed)
        machine->stack[machine->depth++] = (struct operand){bits, type};
}

static void push(struct machine *machine, uint64_t bits)
{
    push_typed(machine, bits, 0);
}

static struct operand peek(struct machine *machine, uint64_t below_top)
{
    machine->cursor.failed |= below_top >= machine->depth;
    return machine->cursor.failed ? (struct operand){0}
                                  : machine->stack[machine->depth - 1 - below_top];
}

static struct operand pop_any(struct machine *machine)
{
    struct operand top = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return top;
}

/* Real numbers may be passed on, but nothing is computed from them. */
static struct operand pop(struct machine *machine)
{
    struct operand top = pop_any(machine);
    if (top.type & TYPE_IS_REAL)
        note_lack(machine, LACK_FORMULA);
    return top;
}

static uint64_t load(struct machine *machine, uint64_t size)
{
    uint64_t address = pop(machine).bits, value = 0;
    if (size == 0 || size > WORD)
        note_lack(machine, LACK_NOT_UNDERSTOOD);
    if (!machine->lack && !machine->cursor.failed)
        machine->lack = machine->inputs->load(machine->inputs->context, address, size, &value);
    return value;
}

static unsigned take_type(struct machine *machine)
{
    uint64_t offset = take_leb128(&machine->cursor, false);
    return offset ? (unsigned)get(machine, INPUT_BASE_TYPE, offset) : 0;
}

/* ---- Arithmetic ---- */

/* Compilers compute with an int as if the upper half of its word held its sign, though a register
 * or a product may have anything there. So where that half matters, a word is believed only if it
 * is an int either way. */
static bool has_doubtful_sign(struct operand operand)
{
    if (!operand.type)
        return operand.bits != sign_extended(operand.bits, sizeof(int32_t));
    return !(operand.type & TYPE_IS_SIGNED) && operand.bits >> 63;
}

/* A shift by 32 or more ends an extension, which has shifted the doubtful half out. */
static bool shift_right(unsigned operation, struct operand left, uint64_t count, uint64_t *result)
{
    bool is_logical = operation == DW_OP_shr;
    if (!left.type && count < 32 && (has_doubtful_sign(left) || (is_logical && left.bits >> 63)))
        return false;
    if (left.type)
        left.bits =
            (is_logical ? zero_extended : sign_extended)(left.bits, left.type & TYPE_SIZE_BITS);
    return term_compute(is_logical ? TERM_SHIFT_RIGHT : TERM_SHIFT_RIGHT_SIGNED, left.bits, count,
                        result);
}

static bool compute_signed(unsigned operation, int64_t left, int64_t right, uint64_t *result)
{
    switch (operation) {
    case DW_OP_lt:
    case DW_OP_ge:
        *result = (left < right) == (operation == DW_OP_lt);
        return true;
    case DW_OP_gt:
    case DW_OP_le:
        *result = (left > right) == (operation == DW_OP_gt);
        return true;
    case DW_OP_div:
        return term_compute(TERM_DIVIDE_SIGNED, left, right, result);
    default:
        return left >= 0 && right > 0 && term_compute(TERM_REMAINDER_SIGNED, left, right, result);
    }
}

static bool compute(unsigned operation, struct operand left, struct operand right, uint64_t *result)
{
    static const enum term_kind plain[] = {
        [DW_OP_and] = TERM_AND, [DW_OP_minus] = TERM_SUBTRACT, [DW_OP_mul] = TERM_MULTIPLY,
        [DW_OP_or] = TERM_OR,   [DW_OP_plus] = TERM_ADD,       [DW_OP_shl] = TERM_SHIFT_LEFT,
        [DW_OP_xor] = TERM_XOR};
    switch (operation) {
    case DW_OP_and:
    case DW_OP_minus:
    case DW_OP_mul:
    case DW_OP_or:
    case DW_OP_plus:
    case DW_OP_shl:
    case DW_OP_xor:
        return term_compute(plain[operation], left.bits, right.bits, result);
    case DW_OP_shr:
    case DW_OP_shra:
        return shift_right(operation, left, right.bits, result);
    case DW_OP_eq:
    case DW_OP_ne:
        *result = (left.bits == right.bits) == (operation == DW_OP_eq);
        return left.type || left.bits == right.bits || (uint32_t)left.bits != (uint32_t)right.bits;
    default:
        return !has_doubtful_sign(left) && !has_doubtful_sign(right) &&
               compute_signed(operation, (int64_t)left.bits, (int64_t)right.bits, result);
    }
}

static void apply_binary(struct machine *machine, unsigned operation)
{
    struct operand right = pop(machine), left = pop(machine);
    uint64_t result = 0;
    if (!compute(operation, left, right, &result))
        note_lack(machine, LACK_FORMULA);
    push_typed(machine, result, operation >= DW_OP_eq ? 0 : left.type);
}

static void apply_unary(struct machine *machine, unsigned operation)
{
    struct operand operand = pop(machine);
    uint64_t bits = operand.bits;
    if (operation == DW_OP_abs && has_doubtful_sign(operand))
        note_lack(machine, LACK_FORMULA);
    if (operation == DW_OP_plus_uconst)
        bits += take_leb128(&machine->cursor, false);
    else if (operation == DW_OP_not)
        bits = ~bits;
    else if (operation == DW_OP_neg || bits >> 63)
        bits = -bits;
    push_typed(machine, bits, operand.type);
}

static void convert(struct machine *machine)
{
    unsigned type = take_type(machine);
    if (type & TYPE_IS_REAL)
        note_lack(machine, LACK_FORMULA);
    push_typed(machine, pop(machine).bits, type);
}

/* ---- The stack and the flow ---- */

/* Moves the top of the stack below the `count - 1` operands that were under it. */
static void rotate(struct machine *machine, size_t count)
{
    machine->cursor.failed |= machine->depth < count;
    if (machine->cursor.failed)
        return;
    struct operand *first = &machine->stack[machine->depth - count], top = first[count - 1];
    for (size_t i = count - 1; i > 0; i--)
        first[i] = first[i - 1];
    *first = top;
}

static void pick(struct machine *machine, uint64_t below_top)
{
    struct operand operand = peek(machine, below_top);
    push_typed(machine, operand.bits, operand.type);
}

static void branch(struct machine *machine, bool is_conditional)
{
    struct cursor *cursor = &machine->cursor;
    uint64_t distance = sign_extended(take_fixed(cursor, 2), 2);
    if (is_conditional && pop(machine).bits == 0)
        distance = 0;
    uint64_t target = machine->code.size - cursor->rest.size + distance;
    cursor->failed |= machine->lack || target > machine->code.size;
    if (!cursor->failed)
        cursor->rest = (struct bytes){machine->code.data + target, machine->code.size - target};
}

/* The upper half of an int's register is arbitrary, and its caller may not record it. */
static void push_entry_value(struct machine *machine)
{
    struct cursor *cursor = &machine->cursor;
    struct bytes inner = take_bytes(cursor, take_leb128(cursor, false));
    if (inner.size != 1 || inner.data[0] < DW_OP_reg0 || inner.data[0] > DW_OP_reg31) {
        note_lack(machine, LACK_OPTIMIZED_OUT);
        push(machine, 0);
        return;
    }
    uint64_t size = machine->inputs->value_size;
    bool is_int = size > 0 && size <= sizeof(int32_t) && cursor->rest.size == 1 &&
                  cursor->rest.data[0] == DW_OP_stack_value;
    push(machine,
         get(machine, is_int ? INPUT_ENTRY_INT : INPUT_ENTRY_REGISTER, inner.data[0] - DW_OP_reg0));
}

/* ---- Pieces ---- */

static void set_number(struct machine *machine, uint64_t number)
{
    machine->piece = (struct piece){PIECE_NUMBER, .number = number};
}

static void end_piece(struct machine *machine, uint64_t size)
{
    struct piece piece = machine->piece;
    if (machine->cursor.failed)
        note_lack(machine, LACK_NOT_UNDERSTOOD);
    if (piece.kind == PIECE_MISSING && machine->depth)
        piece = (struct piece){PIECE_MEMORY, .number = pop(machine).bits};
    if (piece.kind == PIECE_MISSING || machine->lack)
        piece = (struct piece){.lack = machine->lack ? machine->lack : LACK_OPTIMIZED_OUT};
    piece.size = size;
    machine->pieces[machine->piece_count++] = piece;
    machine->piece = (struct piece){0};
    machine->lack = LACK_NONE;
    machine->depth = 0;
}

/* Room is left for the piece that tells of a failure. */
static void take_piece(struct machine *machine, bool is_in_bits)
{
    struct cursor *cursor = &machine->cursor;
    uint64_t size = take_leb128(cursor, false);
    if (is_in_bits)
        cursor->failed |= take_leb128(cursor, false) != 0 || size % 8 != 0;
    cursor->failed |= machine->piece_count == PIECE_LIMIT - 1;
    if (!cursor->failed)
        end_piece(machine, is_in_bits ? size / 8 : size);
}

/* Operations that say that the value has no address. False for any other. */
static bool apply_implicit(struct machine *machine, unsigned operation)
{
    struct cursor *cursor = &machine->cursor;
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31) {
        set_number(machine, get(machine, INPUT_REGISTER, operation - DW_OP_reg0));
    } else if (operation == DW_OP_regx) {
        set_number(machine, get(machine, INPUT_REGISTER, take_leb128(cursor, false)));
    } else if (operation == DW_OP_stack_value) {
        set_number(machine, pop_any(machine).bits);
    } else if (operation == DW_OP_implicit_value) {
        machine->piece =
            (struct piece){PIECE_BYTES, .bytes = take_bytes(cursor, take_leb128(cursor, false))};
    } else if (operation == DW_OP_implicit_pointer || operation == DW_OP_GNU_implicit_pointer) {
        machine->piece = (struct piece){PIECE_POINTER, .target = take_fixed(cursor, 4)};
        machine->piece.number = take_leb128(cursor, true);
    } else {
        return false;
    }
    return true;
}

/* ---- Operations ---- */

static void push_offset_from(struct machine *machine, uint64_t base)
{
    push(machine, base + take_leb128(&machine->cursor, true));
}

/* Operations whose operand has a type. False for any other. */
static bool apply_typed(struct machine *machine, unsigned operation)
{
    struct cursor *cursor = &machine->cursor;
    uint64_t bits;
    if (operation == DW_OP_convert || operation == DW_OP_GNU_convert) {
        convert(machine);
    } else if (operation == DW_OP_reinterpret || operation == DW_OP_GNU_reinterpret) {
        bits = pop_any(machine).bits;
        push_typed(machine, bits, take_type(machine));
    } else if (operation == DW_OP_regval_type || operation == DW_OP_GNU_regval_type) {
        bits = get(machine, INPUT_REGISTER, take_leb128(cursor, false));
        push_typed(machine, bits, take_type(machine));
    } else if (operation == DW_OP_deref_type || operation == DW_OP_GNU_deref_type) {
        bits = load(machine, take_fixed(cursor, 1));
        push_typed(machine, bits, take_type(machine));
    } else if (operation == DW_OP_const_type || operation == DW_OP_GNU_const_type) {
        unsigned type = take_type(machine);
        struct bytes bytes = take_bytes(cursor, take_fixed(cursor, 1));
        push_typed(machine, decode_unsigned(bytes.data, bytes.size, false), type);
    } else {
        return false;
    }
    return true;
}

/* Operations that push what they name. False for any other. */
static bool apply_literal(struct machine *machine, unsigned operation)
{
    struct cursor *cursor = &machine->cursor;
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        push(machine, operation - DW_OP_lit0);
    } else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
        push_offset_from(machine, get(machine, INPUT_REGISTER, operation - DW_OP_breg0));
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        /* These are 1, 2, 4 and 8 bytes wide, each unsigned and then signed. */
        unsigned number = operation - DW_OP_const1u, size = 1U << number / 2;
        push(machine, sign_extended(take_fixed(cursor, size), number % 2 ? size : WORD));
    } else if (operation == DW_OP_constu || operation == DW_OP_consts) {
        push(machine, take_leb128(cursor, operation == DW_OP_consts));
    } else {
        return false;
    }
    return true;
}

/* Operations that push an input. False for any other. */
static bool apply_input(struct machine *machine, unsigned operation)
{
    struct cursor *cursor = &machine->cursor;
    if (operation == DW_OP_addr)
        push(machine, get(machine, INPUT_FILE_ADDRESS, take_fixed(cursor, WORD)));
    else if (operation == DW_OP_addrx)
        push(machine, get(machine, INPUT_INDEXED_ADDRESS, take_leb128(cursor, false)));
    else if (operation == DW_OP_bregx)
        push_offset_from(machine, get(machine, INPUT_REGISTER, take_leb128(cursor, false)));
    else if (operation == DW_OP_fbreg)
        push_offset_from(machine, get(machine, INPUT_FRAME_BASE, 0));
    else if (operation == DW_OP_call_frame_cfa)
        push(machine, get(machine, INPUT_FRAME_ADDRESS, 0));
    else if (operation == DW_OP_push_object_address)
        push(machine, get(machine, INPUT_OBJECT_ADDRESS, 0));
    else if (operation == DW_OP_form_tls_address || operation == DW_OP_GNU_push_tls_address)
        push(machine, get(machine, INPUT_THREAD_LOCAL, pop(machine).bits));
    else if (operation == DW_OP_GNU_variable_value)
        push(machine, get(machine, INPUT_VARIABLE, take_fixed(cursor, 4)));
    else if (operation == DW_OP_entry_value || operation == DW_OP_GNU_entry_value)
        push_entry_value(machine);
    else
        return false;
    return true;
}

static bool is_binary(unsigned operation)
{
    return (operation >= DW_OP_and && operation <= DW_OP_xor) ||
           (operation >= DW_OP_eq && operation <= DW_OP_ne);
}

static void apply(struct machine *machine, unsigned operation)
{
    struct cursor *cursor = &machine->cursor;
    switch (operation) {
    case DW_OP_deref:
    case DW_OP_deref_size:
        push(machine, load(machine, operation == DW_OP_deref ? WORD : take_fixed(cursor, 1)));
        break;
    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick:
        pick(machine, operation == DW_OP_pick ? take_fixed(cursor, 1) : operation == DW_OP_over);
        break;
    case DW_OP_drop:
        pop_any(machine);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        rotate(machine, operation == DW_OP_swap ? 2 : 3);
        break;
    case DW_OP_abs:
    case DW_OP_neg:
    case DW_OP_not:
    case DW_OP_plus_uconst:
        apply_unary(machine, operation);
        break;
    case DW_OP_bra:
    case DW_OP_skip:
        branch(machine, operation == DW_OP_bra);
        break;
    case DW_OP_piece:
    case DW_OP_bit_piece:
        take_piece(machine, operation == DW_OP_bit_piece);
        break;
    case DW_OP_GNU_parameter_ref: /* an argument that the compiler no longer passes */
        note_lack(machine, LACK_OPTIMIZED_OUT);
        push(machine, take_fixed(cursor, 4));
        break;
    case DW_OP_GNU_uninit:
        note_lack(machine, LACK_OPTIMIZED_OUT);
        break;
    case DW_OP_nop:
        break;
    default:
        if (is_binary(operation))
            apply_binary(machine, operation);
        else if (!apply_literal(machine, operation) && !apply_input(machine, operation) &&
                 !apply_implicit(machine, operation) && !apply_typed(machine, operation))
            cursor->failed = true;
    }
}

static bool may_follow_a_value(unsigned operation)
{
    return operation == DW_OP_piece || operation == DW_OP_bit_piece ||
           operation == DW_OP_GNU_uninit;
}

struct storage location_evaluate(struct arena *arena, struct bytes code,
                                 const struct location_inputs *inputs)
{
    struct machine machine = {inputs, code, .cursor = {.rest = code}};
    struct cursor *cursor = &machine.cursor;
    if (inputs->begins_with_its_object)
        push(&machine, get(&machine, INPUT_OBJECT_ADDRESS, 0));
    for (int step = 0; !cursor->failed && cursor->rest.size; step++) {
        unsigned operation = take_fixed(cursor, 1);
        cursor->failed = step == STEP_LIMIT ||
                         (machine.piece.kind != PIECE_MISSING && !may_follow_a_value(operation));
        if (!cursor->failed)
            apply(&machine, operation);
    }
    if (cursor->failed || !machine.piece_count)
        end_piece(&machine, WHOLE_PIECE);
    if (machine.piece_count == 1 && machine.pieces[0].size == WHOLE_PIECE)
        return storage_of_piece(arena, machine.pieces[0]);
    return (struct storage){
        arena_copy(arena, machine.pieces, machine.piece_count * sizeof *machine.pieces),
        machine.piece_count, 0};
}
