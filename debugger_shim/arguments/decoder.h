/* Reads the instructions before a call. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_DECODER_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_DECODER_H

#include "debugger_shim/arguments/call_site.h"

/* Fills in the site's trace and what it says of its function. The trace stays empty unless every
 * way to the call is known. */
void decode_call_site(struct call_site *site, struct elf_file *file, uint64_t address,
                      bool is_tail_call);

#endif
