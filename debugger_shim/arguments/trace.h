/* What the instructions of every processor do to a trace. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_TRACE_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_TRACE_H

#include "debugger_shim/arguments/call_site.h"

term_id trace_load(term_table *terms, const struct trace *trace, term_id address, unsigned size);
void trace_store(struct trace *trace, term_id address, term_id value, unsigned size);

/* BELOW and ABOVE take the values as unsigned. NEGATIVE is said of their difference. */
enum condition { IS_EQUAL, IS_LESS, IS_GREATER, IS_BELOW, IS_ABOVE, IS_NEGATIVE };

/* Whether a condition holds of what the flags compare: 1, 0, or an opaque value. */
term_id trace_condition(term_table *terms, const struct trace *trace, enum condition condition);

#endif
