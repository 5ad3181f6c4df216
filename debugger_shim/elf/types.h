/* Types from DWARF; process.h has the look-ups. */
#ifndef MPIQ_DEBUGGER_SHIM_TYPES_H
#define MPIQ_DEBUGGER_SHIM_TYPES_H

struct types;

void types_destroy(struct types *types);

#endif
