/* From DWARF's expressions to terms. The bytes are read here, because the releases of libdwarf
 * differ in how they give out operations, and in what they make of an entry value. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_DWARF_EXPRESSION_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_DWARF_EXPRESSION_H

#include "debugger_shim/arguments/call_site.h"
#include "debugger_shim/elf/debug_info.h"

/* Both give NO_TERM for what is absent, damaged or not understood. `frame_base` may be that. */
term_id dwarf_frame_base(struct call_site *site, struct die function);
term_id dwarf_value(struct call_site *site, struct die die, int attribute, term_id frame_base);

/* Which argument a call site's parameter is, by its location; ARGUMENT_LIMIT if none. */
unsigned dwarf_argument_index(const struct calling_convention *convention, struct die parameter);

#endif
