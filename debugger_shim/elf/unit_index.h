/* Which compilation unit has the code at an address. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_UNIT_INDEX_H
#define MPIQ_DEBUGGER_SHIM_ELF_UNIT_INDEX_H

#include "debugger_shim/elf/debug_info.h"

/* The unit's own entry; its `dwarf` is NULL if there is none. Accepts NULL. */
struct die_position dwarf_unit_at(struct dwarf *dwarf, uint64_t address);

/* Accepts NULL. */
void unit_index_destroy(struct unit_index *index);

#endif
