/* Chooses the expression that holds at one address of optimised code. The lists are read here,
 * because libdwarf does not give out the bytes of their expressions. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_LOCATION_LISTS_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_LOCATION_LISTS_H

#include "debugger_shim/elf/debug_info.h"
#include "debugger_shim/variables/storage.h"

/* For an attribute that is an expression or a list of them. `address` is the file's own. */
enum lack location_code_at(struct die die, int attribute, uint64_t address, struct bytes *code);

#endif
