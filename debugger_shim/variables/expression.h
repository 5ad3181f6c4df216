/* What a user may write to name a variable or a part of one. docs/variables.md has the grammar. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_EXPRESSION_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_EXPRESSION_H

#include "support/arena.h"
#include "support/error.h"

#include <stdint.h>

/* It bounds all recursion over an expression. */
enum { EXPRESSION_LENGTH_LIMIT = 200 };

enum expression_kind {
    EXPRESSION_NAME,        /* qualifier::name */
    EXPRESSION_MEMBER,      /* operand.name, operand->name or operand%name */
    EXPRESSION_DEREFERENCE, /* *operand */
    EXPRESSION_ELEMENT,     /* operand[first], or one subscript of operand(first, ...) */
    EXPRESSION_SECTION,     /* one subscript of operand(first:last, ...); either may be NULL */
    EXPRESSION_REPETITION,  /* operand@first */
    /* These occur only in subscripts and counts. */
    EXPRESSION_NUMBER,
    EXPRESSION_SUM,        /* operand + first */
    EXPRESSION_DIFFERENCE, /* operand - first */
};

struct expression {
    enum expression_kind kind;
    const char *text; /* of this part, for messages */
    const char *name;
    const char *qualifier; /* NULL if there is none, and "" for `::name` */
    int64_t number;
    const struct expression *operand, *first, *last;
    unsigned dimension; /* that a subscript applies to: the number of sections before it */
};

/* NULL if the text is no expression. The result lives in the arena. */
const struct expression *expression_parse(struct arena *arena, const char *text,
                                          struct error *error);

/* For a caller that has no use for the result. */
bool expression_check(const char *text, struct error *error);

#endif
