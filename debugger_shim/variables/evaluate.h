/* Works out what an expression stands for. It only reads the process, and runs none of its code. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_EVALUATE_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_EVALUATE_H

#include "debugger_shim/variables/lookup.h"

/* The binding is that of the variable with which the expression begins. The datum lasts as long as
 * the names. */
struct datum expression_evaluate(struct names *names, const struct expression *expression,
                                 struct binding *binding);

#endif
