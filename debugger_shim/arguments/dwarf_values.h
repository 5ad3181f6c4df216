/* The values that optimising compilers record for the arguments of a call. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_DWARF_VALUES_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_DWARF_VALUES_H

#include "debugger_shim/arguments/call_site.h"

/* Fills in `described` from DWARF 5's call site entries, or from the GNU ones before them. */
void read_described_arguments(struct call_site *site, struct elf_file *file,
                              uint64_t return_address);

#endif
