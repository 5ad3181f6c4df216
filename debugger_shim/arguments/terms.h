/* Formulas for the values at a call. DWARF and the decoder both write them, once for a call site,
 * and they are then worked out for each thread that is stopped there. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_TERMS_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_TERMS_H

#include "support/hash_table.h"

/* Equal formulas have equal ids. Every value has 64 bits. */
typedef uint32_t term_id;
enum { NO_TERM = 0 };

enum term_kind {
    TERM_CONSTANT,       /* `number` */
    TERM_FILE_ADDRESS,   /* `number`, plus the module's bias */
    TERM_OPAQUE,         /* a value of unknown origin; `number` tells it from others */
    TERM_REGISTER,       /* what register `number` holds at the call */
    TERM_FRAME_ADDRESS,  /* DWARF's canonical frame address */
    TERM_ENTRY_ARGUMENT, /* argument `number` of the calling function itself, counted from 0 */
    TERM_LOAD,           /* `size` bytes at `left`, as they were after `number` of the stores */
    TERM_KEPT_LOAD,      /* `size` bytes at `left`, which the compiler says that the call keeps */
    TERM_ZERO_EXTEND,    /* from the low `size` bytes of `left` */
    TERM_SIGN_EXTEND,
    TERM_SET_LOW_BYTE, /* `left`, with the low byte of `right` */

    /* In these, the low bytes of the result depend only on the low bytes of the operands. */
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_AND,
    TERM_OR,
    TERM_XOR,

    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    TERM_SHIFT_RIGHT_SIGNED,
    TERM_DIVIDE_SIGNED,
    TERM_REMAINDER_SIGNED,
    TERM_EQUAL, /* 1 or 0, like the next two */
    TERM_LESS,
    TERM_LESS_SIGNED,
};

struct term {
    enum term_kind kind;
    uint32_t size;
    term_id left, right;
    uint64_t number;
};

/* Zero it to begin, and end with hash_deinit. Ids run from 1 to `count`. */
typedef HASH_TABLE_OF(struct term, term_id) term_table;

const struct term *term_at(const term_table *terms, term_id id);

term_id term_of(term_table *terms, struct term term);
term_id term_leaf(term_table *terms, enum term_kind kind, uint64_t number);
term_id term_constant(term_table *terms, uint64_t value);
term_id term_opaque(term_table *terms);
term_id term_extend(term_table *terms, enum term_kind kind, term_id value, unsigned size);
term_id term_binary(term_table *terms, enum term_kind kind, term_id left, term_id right);
term_id term_offset(term_table *terms, term_id base, uint64_t offset);
/* For a `truth` that is 1 or 0. */
term_id term_not(term_table *terms, term_id truth);
term_id term_choice(term_table *terms, term_id truth, term_id if_true, term_id if_false);

uint64_t zero_extended(uint64_t value, unsigned size);
uint64_t sign_extended(uint64_t value, unsigned size);

/* Applies a kind that has two operands. False if the result is not defined. */
bool term_compute(enum term_kind kind, uint64_t left, uint64_t right, uint64_t *result);

#endif
