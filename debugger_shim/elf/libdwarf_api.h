/* All that differs between libdwarf 20210528, which Debian 12 has, and libdwarf 0.x and 2.x. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_LIBDWARF_API_H
#define MPIQ_DEBUGGER_SHIM_ELF_LIBDWARF_API_H

#ifdef MPIQ_LIBDWARF_DATED

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

#define libdwarf_open(fd, handler, debug, error)                                                   \
    dwarf_init_b(fd, DW_DLC_READ, DW_GROUPNUMBER_ANY, handler, NULL, debug, error)
#define libdwarf_close(debug) dwarf_finish(debug, NULL)
#define libdwarf_free_ranges dwarf_ranges_dealloc
/* It starts each sequence of a DWARF 5 line table in file 0, where the standard says file 1. */
#define LIBDWARF_MISREADS_FILE_ONE 1

#else

#include <dwarf.h>
#include <libdwarf.h>

#define libdwarf_open(fd, handler, debug, error)                                                   \
    dwarf_init_b(fd, DW_GROUPNUMBER_ANY, handler, NULL, debug, error)
#define libdwarf_close(debug) dwarf_finish(debug)
#define libdwarf_free_ranges dwarf_dealloc_ranges
#define LIBDWARF_MISREADS_FILE_ONE 0

#endif
#endif
