/* Opens libdwarf on a file's mapped sections. Left to itself, libdwarf copies each section whole,
 * while this way only the pages that it looks at are read. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_DWARF_SECTIONS_H
#define MPIQ_DEBUGGER_SHIM_ELF_DWARF_SECTIONS_H

#include "debugger_shim/elf/elf_file.h"
#include "debugger_shim/elf/libdwarf_api.h"

/* NULL if libdwarf cannot read the file, which must outlive the result. If `info` has any bytes,
 * they stand for all of .debug_info. */
struct dwarf_sections *dwarf_sections_open(struct elf_file *file, struct bytes info,
                                           Dwarf_Debug *debug);
/* Accepts NULL. */
void dwarf_sections_close(struct dwarf_sections *sections, Dwarf_Debug debug);

/* A section's contents, inflated if they are compressed; none if that fails, or for NULL. */
struct bytes section_contents(Elf_Scn *section);
/* Their size, without inflating them. */
uint64_t section_size(Elf_Scn *section);

#endif
