#include "debugger_shim/arguments/terms.h"

const struct term *term_at(const term_table *terms, term_id id)
{
    return &terms->items[id - 1].key;
}

term_id term_of(term_table *terms, struct term term)
{
    term_id *id = hash_insert(terms, NULL, term);
    if (*id == NO_TERM)
        *id = (term_id)terms->count;
    return *id;
}

term_id term_leaf(term_table *terms, enum term_kind kind, uint64_t number)
{
    return term_of(terms, (struct term){.kind = kind, .number = number});
}

term_id term_constant(term_table *terms, uint64_t value)
{
    return term_leaf(terms, TERM_CONSTANT, value);
}

term_id term_opaque(term_table *terms)
{
    return term_leaf(terms, TERM_OPAQUE, terms->count);
}

term_id term_extend(term_table *terms, enum term_kind kind, term_id value, unsigned size)
{
    const struct term *inner = term_at(terms, value);
    if (size >= sizeof(uint64_t) || (inner->kind == kind && inner->size <= size))
        return value;
    return term_of(terms, (struct term){.kind = kind, .size = size, .left = value});
}

term_id term_binary(term_table *terms, enum term_kind kind, term_id left, term_id right)
{
    /* This is how compilers clear a register, whatever it held. */
    if (left == right && (kind == TERM_XOR || kind == TERM_SUBTRACT))
        return term_constant(terms, 0);
    const struct term *second = term_at(terms, right);
    if (kind == TERM_SUBTRACT && second->kind == TERM_CONSTANT)
        return term_offset(terms, left, -second->number);
    return term_of(terms, (struct term){.kind = kind, .left = left, .right = right});
}

term_id term_offset(term_table *terms, term_id base, uint64_t offset)
{
    if (offset == 0)
        return base;
    term_id distance = term_constant(terms, offset);
    return term_of(terms, (struct term){.kind = TERM_ADD, .left = base, .right = distance});
}

term_id term_not(term_table *terms, term_id truth)
{
    return term_binary(terms, TERM_XOR, truth, term_constant(terms, 1));
}

term_id term_choice(term_table *terms, term_id truth, term_id if_true, term_id if_false)
{
    term_id change = term_binary(terms, TERM_SUBTRACT, if_true, if_false);
    return term_binary(terms, TERM_ADD, if_false, term_binary(terms, TERM_MULTIPLY, change, truth));
}

uint64_t zero_extended(uint64_t value, unsigned size)
{
    return size >= sizeof value ? value : value & ((UINT64_C(1) << 8 * size) - 1);
}

uint64_t sign_extended(uint64_t value, unsigned size)
{
    if (size == 0 || size >= sizeof value)
        return value;
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (zero_extended(value, size) ^ sign) - sign;
}

static bool shift(enum term_kind kind, uint64_t value, uint64_t count, uint64_t *result)
{
    if (count >= 64)
        return false;
    if (kind == TERM_SHIFT_LEFT)
        *result = value << count;
    else if (kind == TERM_SHIFT_RIGHT_SIGNED && (int64_t)value < 0)
        *result = ~(~value >> count);
    else
        *result = value >> count;
    return true;
}

static bool divide(enum term_kind kind, int64_t left, int64_t right, uint64_t *result)
{
    if (right == 0 || (left == INT64_MIN && right == -1))
        return false;
    *result = (uint64_t)(kind == TERM_DIVIDE_SIGNED ? left / right : left % right);
    return true;
}

bool term_compute(enum term_kind kind, uint64_t left, uint64_t right, uint64_t *result)
{
    switch (kind) {
    case TERM_SET_LOW_BYTE:
        *result = (left & ~UINT64_C(0xff)) | (right & 0xff);
        return true;
    case TERM_ADD:
        *result = left + right;
        return true;
    case TERM_SUBTRACT:
        *result = left - right;
        return true;
    case TERM_MULTIPLY:
        *result = left * right;
        return true;
    case TERM_AND:
        *result = left & right;
        return true;
    case TERM_OR:
        *result = left | right;
        return true;
    case TERM_XOR:
        *result = left ^ right;
        return true;
    case TERM_SHIFT_LEFT:
    case TERM_SHIFT_RIGHT:
    case TERM_SHIFT_RIGHT_SIGNED:
        return shift(kind, left, right, result);
    case TERM_DIVIDE_SIGNED:
    case TERM_REMAINDER_SIGNED:
        return divide(kind, (int64_t)left, (int64_t)right, result);
    case TERM_EQUAL:
        *result = left == right;
        return true;
    case TERM_LESS:
        *result = left < right;
        return true;
    case TERM_LESS_SIGNED:
        *result = (int64_t)left < (int64_t)right;
        return true;
    default:
        return false;
    }
}
