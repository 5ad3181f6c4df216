#include "debugger_shim/arguments/dwarf_expression.h"

#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/elf/cursor.h"

enum { EXPRESSION_SIZE_LIMIT = 256, STACK_LIMIT = 16 };

struct translation {
    struct call_site *site;
    struct die die;
    term_id frame_base;
    struct cursor cursor;
    term_id stack[STACK_LIMIT];
    size_t depth;
};

static struct cursor open_expression(struct die die, int name)
{
    struct bytes bytes = {0};
    die_block(die, name, &bytes);
    return (struct cursor){bytes, bytes.size == 0 || bytes.size > EXPRESSION_SIZE_LIMIT};
}

static unsigned index_of_register(const struct calling_convention *convention, uint64_t operation)
{
    for (unsigned i = 0; i < convention->argument_register_count; i++)
        if (operation == (uint64_t)DW_OP_reg0 + convention->argument_registers[i])
            return i;
    return ARGUMENT_LIMIT;
}

unsigned dwarf_argument_index(const struct calling_convention *convention, struct die parameter)
{
    struct cursor cursor = open_expression(parameter, DW_AT_location);
    uint64_t operation = take_fixed(&cursor, 1), index = index_of_register(convention, operation);
    if (operation == (uint64_t)DW_OP_breg0 + convention->stack_pointer) {
        uint64_t offset = take_leb128(&cursor, true);
        if (offset % STACK_SLOT_SIZE == 0)
            index = convention->argument_register_count + offset / STACK_SLOT_SIZE;
    }
    return is_at_end(&cursor) && index < ARGUMENT_LIMIT ? (unsigned)index : ARGUMENT_LIMIT;
}

/* Clang's offsets from the stack pointer leave out the arguments that were pushed for the call, so
 * that register is never believed. */
static term_id register_term(struct call_site *site, uint64_t number)
{
    if (number == (uint64_t)site->convention->stack_pointer)
        return NO_TERM;
    return term_leaf(&site->terms, TERM_REGISTER, number);
}

term_id dwarf_frame_base(struct call_site *site, struct die function)
{
    struct cursor cursor = open_expression(function, DW_AT_frame_base);
    uint64_t operation = take_fixed(&cursor, 1);
    if (!is_at_end(&cursor))
        return NO_TERM;
    if (operation == DW_OP_call_frame_cfa)
        return term_leaf(&site->terms, TERM_FRAME_ADDRESS, 0);
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)
        return register_term(site, operation - DW_OP_reg0);
    return NO_TERM;
}

/* ---- The stack machine ---- */

static void push(struct translation *translation, term_id term)
{
    if (term == NO_TERM || translation->depth == STACK_LIMIT)
        translation->cursor.failed = true;
    else
        translation->stack[translation->depth++] = term;
}

/* After a failure, it gives some term that the caller can go on with. */
static term_id peek(struct translation *translation, size_t below_top)
{
    if (below_top < translation->depth)
        return translation->stack[translation->depth - 1 - below_top];
    translation->cursor.failed = true;
    return term_constant(&translation->site->terms, 0);
}

static term_id pop(struct translation *translation)
{
    term_id top = peek(translation, 0);
    translation->depth -= translation->depth > 0;
    return top;
}

static term_id take_offset_from(struct translation *translation, term_id base)
{
    uint64_t offset = take_leb128(&translation->cursor, true);
    return base == NO_TERM ? NO_TERM : term_offset(&translation->site->terms, base, offset);
}

static term_id take_entry_value(struct translation *translation)
{
    if (take_leb128(&translation->cursor, false) != 1)
        return NO_TERM;
    struct call_site *site = translation->site;
    unsigned index = index_of_register(site->convention, take_fixed(&translation->cursor, 1));
    return index < ARGUMENT_LIMIT ? term_leaf(&site->terms, TERM_ENTRY_ARGUMENT, index) : NO_TERM;
}

static term_id take_indexed_address(struct translation *translation)
{
    Dwarf_Addr address;
    uint64_t index = take_leb128(&translation->cursor, false);
    if (dwarf_debug_addr_index_to_addr(translation->die.entry, index, &address, NULL) != DW_DLV_OK)
        return NO_TERM;
    return term_leaf(&translation->site->terms, TERM_FILE_ADDRESS, address);
}

static term_id load(struct translation *translation, uint64_t size)
{
    struct term term = {.kind = TERM_KEPT_LOAD, .size = (uint32_t)size, .left = pop(translation)};
    return size >= 1 && size <= sizeof(uint64_t) ? term_of(&translation->site->terms, term)
                                                 : NO_TERM;
}

/* GCC shifts and divides a 32-bit value as if the upper half of its register held its sign, which
 * gives wrong results for negative ones. So there is no division here, and a shift to the right is
 * believed only as the end of an extension, which undoes one to the left. */
static bool is_believable(const term_table *terms, enum term_kind kind, term_id left, term_id right)
{
    if (kind != TERM_SHIFT_RIGHT && kind != TERM_SHIFT_RIGHT_SIGNED)
        return true;
    const struct term *shifted = term_at(terms, left);
    return shifted->kind == TERM_SHIFT_LEFT && shifted->right == right &&
           term_at(terms, right)->kind == TERM_CONSTANT && term_at(terms, right)->number >= 32;
}

static term_id apply_binary(struct translation *translation, unsigned operation)
{
    static const struct {
        unsigned operation;
        enum term_kind kind;
        bool is_swapped, is_negated;
    } binaries[] = {
        {DW_OP_plus, .kind = TERM_ADD},
        {DW_OP_minus, .kind = TERM_SUBTRACT},
        {DW_OP_mul, .kind = TERM_MULTIPLY},
        {DW_OP_and, .kind = TERM_AND},
        {DW_OP_or, .kind = TERM_OR},
        {DW_OP_xor, .kind = TERM_XOR},
        {DW_OP_shl, .kind = TERM_SHIFT_LEFT},
        {DW_OP_shr, .kind = TERM_SHIFT_RIGHT},
        {DW_OP_shra, .kind = TERM_SHIFT_RIGHT_SIGNED},
        {DW_OP_eq, .kind = TERM_EQUAL},
        {DW_OP_ne, TERM_EQUAL, .is_negated = true},
        {DW_OP_lt, .kind = TERM_LESS_SIGNED},
        {DW_OP_ge, TERM_LESS_SIGNED, .is_negated = true},
        {DW_OP_gt, TERM_LESS_SIGNED, .is_swapped = true},
        {DW_OP_le, TERM_LESS_SIGNED, .is_swapped = true, .is_negated = true},
    };
    term_table *terms = &translation->site->terms;
    for (size_t i = 0; i < COUNT_OF(binaries); i++) {
        if (binaries[i].operation != operation)
            continue;
        term_id top = pop(translation), second = pop(translation);
        if (!is_believable(terms, binaries[i].kind, second, top))
            return NO_TERM;
        term_id result = binaries[i].is_swapped ? term_binary(terms, binaries[i].kind, top, second)
                                                : term_binary(terms, binaries[i].kind, second, top);
        return binaries[i].is_negated ? term_not(terms, result) : result;
    }
    return NO_TERM;
}

/* The term that an operation pushes. */
static term_id apply(struct translation *translation, unsigned operation)
{
    term_table *terms = &translation->site->terms;
    struct cursor *cursor = &translation->cursor;
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31)
        return term_constant(terms, operation - DW_OP_lit0);
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
        return take_offset_from(translation,
                                register_term(translation->site, operation - DW_OP_breg0));
    /* These are 1, 2, 4 and 8 bytes wide, each unsigned and then signed. */
    if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        unsigned size = 1U << (operation - DW_OP_const1u) / 2;
        uint64_t value = take_fixed(cursor, size);
        return term_constant(terms,
                             (operation - DW_OP_const1u) % 2 ? sign_extended(value, size) : value);
    }
    switch (operation) {
    case DW_OP_constu:
    case DW_OP_consts:
        return term_constant(terms, take_leb128(cursor, operation == DW_OP_consts));
    case DW_OP_addr:
        return term_leaf(terms, TERM_FILE_ADDRESS, take_fixed(cursor, sizeof(uint64_t)));
    case DW_OP_addrx:
        return take_indexed_address(translation);
    case DW_OP_fbreg:
        return take_offset_from(translation, translation->frame_base);
    case DW_OP_call_frame_cfa:
        return term_leaf(terms, TERM_FRAME_ADDRESS, 0);
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return take_entry_value(translation);
    case DW_OP_deref:
        return load(translation, sizeof(uint64_t));
    case DW_OP_deref_size:
        return load(translation, take_fixed(cursor, 1));
    case DW_OP_plus_uconst:
        return term_offset(terms, pop(translation), take_leb128(cursor, false));
    case DW_OP_neg:
        return term_binary(terms, TERM_SUBTRACT, term_constant(terms, 0), pop(translation));
    case DW_OP_not:
        return term_binary(terms, TERM_XOR, pop(translation), term_constant(terms, UINT64_MAX));
    case DW_OP_dup:
        return peek(translation, 0);
    case DW_OP_over:
        return peek(translation, 1);
    case DW_OP_swap: {
        term_id top = pop(translation), second = pop(translation);
        push(translation, top);
        return second;
    }
    default:
        return apply_binary(translation, operation);
    }
}

term_id dwarf_value(struct call_site *site, struct die die, int attribute, term_id frame_base)
{
    struct translation translation = {site, die, frame_base,
                                      .cursor = open_expression(die, attribute)};
    struct cursor *cursor = &translation.cursor;
    while (!cursor->failed && cursor->rest.size > 0)
        push(&translation, apply(&translation, (unsigned)take_fixed(cursor, 1)));
    return !cursor->failed && translation.depth == 1 ? translation.stack[0] : NO_TERM;
}
