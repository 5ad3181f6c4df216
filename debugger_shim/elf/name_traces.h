/* Finds the units that may use a name, without parsing them. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_NAME_TRACES_H
#define MPIQ_DEBUGGER_SHIM_ELF_NAME_TRACES_H

#include "debugger_shim/elf/debug_info.h"

enum { REFERENCE_LIMIT = 8 };

/* What a unit that uses a name must have among its bytes: the name itself, or one of its offsets in
 * .debug_str. Most look-ups fail, and the rest concern few units, so this spares the others. */
struct name_traces {
    const char *name;
    bool may_be_inline;
    bool may_be_anywhere; /* units may refer to it in a way that leaves no such trace */
    unsigned char offsets[REFERENCE_LIMIT][4];
    size_t count;
};

/* `holder` is from dwarf_holder. The result borrows the name. */
struct name_traces name_traces_of(struct elf_file *holder, const char *name);

/* `info` is all of .debug_info. */
bool unit_may_use(const struct name_traces *traces, struct bytes info,
                  const struct dwarf_unit *unit);

#endif
