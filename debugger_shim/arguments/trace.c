#include "debugger_shim/arguments/trace.h"

term_id trace_load(term_table *terms, const struct trace *trace, term_id address, unsigned size)
{
    return term_of(terms, (struct term){.kind = TERM_LOAD,
                                        .size = size,
                                        .left = address,
                                        .number = trace->stores.count});
}

void trace_store(struct trace *trace, term_id address, term_id value, unsigned size)
{
    *vector_append(&trace->stores) = (struct store){address, value, size};
}

term_id trace_condition(term_table *terms, const struct trace *trace, enum condition condition)
{
    struct comparison flags = trace->flags;
    bool needs_order = condition != IS_EQUAL && condition != IS_NEGATIVE;
    if (flags.left == NO_TERM || (needs_order && flags.has_no_order))
        return term_opaque(terms);
    if (condition == IS_NEGATIVE) {
        flags.left = term_binary(terms, TERM_SUBTRACT, flags.left, flags.right);
        flags.right = term_constant(terms, 0);
    }
    bool is_unsigned = condition == IS_BELOW || condition == IS_ABOVE;
    enum term_kind extension = is_unsigned ? TERM_ZERO_EXTEND : TERM_SIGN_EXTEND;
    enum term_kind order = is_unsigned ? TERM_LESS : TERM_LESS_SIGNED;
    term_id first = term_extend(terms, extension, flags.left, flags.size);
    term_id second = term_extend(terms, extension, flags.right, flags.size);
    if (condition == IS_GREATER || condition == IS_ABOVE)
        return term_binary(terms, order, second, first);
    return term_binary(terms, condition == IS_EQUAL ? TERM_EQUAL : order, first, second);
}
