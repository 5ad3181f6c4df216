/* All that differs between libdwarf 20210528, which Debian 12 has, and libdwarf 0.x and 2.x. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_LIBDWARF_API_H
#define MPIQ_DEBUGGER_SHIM_ELF_LIBDWARF_API_H

#ifdef MPIQ_LIBDWARF_DATED

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

typedef Dwarf_Obj_Access_Interface libdwarf_object;
typedef Dwarf_Obj_Access_Methods libdwarf_methods;
typedef Dwarf_Obj_Access_Section libdwarf_section;
typedef Dwarf_Half libdwarf_section_index;
typedef Dwarf_Endianness libdwarf_byte_order;

#define LIBDWARF_BYTE_ORDER(is_big) ((is_big) ? DW_OBJECT_MSB : DW_OBJECT_LSB)
#define LIBDWARF_SECTION(title, kind, bytes)                                                       \
    ((libdwarf_section){.name = (title), .type = (kind), .size = (bytes)})
#define LIBDWARF_METHODS(describe, byte_order, word_size, count, load)                             \
    {                                                                                              \
        .get_section_info = (describe), .get_byte_order = (byte_order),                            \
        .get_length_size = (word_size), .get_pointer_size = (word_size),                           \
        .get_section_count = (count), .load_section = (load)                                       \
    }

#define libdwarf_close(debug) dwarf_object_finish(debug, NULL)
#define libdwarf_free_ranges dwarf_ranges_dealloc
/* It starts each sequence of a DWARF 5 line table in file 0, where the standard says file 1. */
#define LIBDWARF_MISREADS_FILE_ONE 1

#else

#include <dwarf.h>
#include <libdwarf.h>

typedef Dwarf_Obj_Access_Interface_a libdwarf_object;
typedef Dwarf_Obj_Access_Methods_a libdwarf_methods;
typedef Dwarf_Obj_Access_Section_a libdwarf_section;
typedef Dwarf_Unsigned libdwarf_section_index;
typedef Dwarf_Small libdwarf_byte_order;

/* libdwarf refuses a section that is larger than its file, as an inflated one may be. */
static inline Dwarf_Unsigned libdwarf_file_size(void *context)
{
    (void)context;
    return (Dwarf_Unsigned)1 << 40;
}

#define LIBDWARF_BYTE_ORDER(is_big) ((is_big) ? DW_END_big : DW_END_little)
#define LIBDWARF_SECTION(title, kind, bytes)                                                       \
    ((libdwarf_section){.as_name = (title), .as_type = (kind), .as_size = (bytes)})
#define LIBDWARF_METHODS(describe, byte_order, word_size, count, load)                             \
    {                                                                                              \
        .om_get_section_info = (describe), .om_get_byte_order = (byte_order),                      \
        .om_get_length_size = (word_size), .om_get_pointer_size = (word_size),                     \
        .om_get_filesize = libdwarf_file_size, .om_get_section_count = (count),                    \
        .om_load_section = (load)                                                                  \
    }

#define libdwarf_close(debug) dwarf_object_finish(debug)
#define libdwarf_free_ranges dwarf_dealloc_ranges
#define LIBDWARF_MISREADS_FILE_ONE 0

#endif
#endif
