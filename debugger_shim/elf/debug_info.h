/* The DWARF of one file, and short ways to walk it. What is damaged reads as absent. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_DEBUG_INFO_H
#define MPIQ_DEBUGGER_SHIM_ELF_DEBUG_INFO_H

#include "debugger_shim/elf/elf_file.h"
#include "debugger_shim/elf/libdwarf_api.h"

/* Bounds recursion and chains of references, which damaged DWARF could make endless. */
enum { DWARF_DEPTH_LIMIT = 64 };

/* Where an entry is, so that it can be opened again. */
struct die_position {
    struct dwarf *dwarf;
    uint64_t offset;
    bool in_info; /* not in DWARF 4's .debug_types */
};

struct dwarf_unit {
    struct die_position position; /* of its own entry */
    uint64_t header, end;         /* its extent in its section */
};

typedef VECTOR_OF(struct dwarf_unit) dwarf_unit_list;

struct dwarf {
    struct elf_file *file;
    Dwarf_Debug debug; /* NULL if the file cannot be read */
    struct dwarf_sections *sections;
    struct dwarf *supplement;
    struct dwarf *whole; /* itself, unless it is from dwarf_of_unit */
    /* Each is made on first use. */
    struct unit_index *index;
    dwarf_unit_list units;
    bool has_listed_units;
};

/* An open entry, to be closed with die_close. `entry` is NULL for none, which every function here
 * accepts. */
struct die {
    struct dwarf *dwarf;
    Dwarf_Die entry;
};

struct address_range {
    uint64_t low;
    uint64_t high;
};

typedef VECTOR_OF(struct address_range) address_ranges;

/* The file itself, its separate debug file, or NULL: whichever has the DWARF. */
struct elf_file *dwarf_holder(struct elf_file *file);
/* NULL if there is none. */
struct dwarf *dwarf_of(struct elf_file *file);
/* A view that has only these bytes of .debug_info, which are one unit. libdwarf reaches an offset
 * by parsing every unit before it, and here there is none. References lead on into the whole. NULL
 * on failure; otherwise the caller destroys it. */
struct dwarf *dwarf_of_unit(struct dwarf *whole, struct bytes unit);
/* Every unit. This takes a look at each, which dwarf_unit_at can do without. */
const dwarf_unit_list *dwarf_units(struct dwarf *dwarf);
void dwarf_destroy(struct dwarf *dwarf);

struct die die_open(struct die_position position);
void die_close(struct die die);
struct die_position die_position(struct die die);

/* for (struct die child = die_child(parent); child.entry; child = die_next(child)) */
struct die die_child(struct die parent);
/* Closes its argument. */
struct die die_next(struct die die);
struct die die_reference(struct die die, int attribute);
/* Opens the entry itself, or the one that it takes an attribute from. */
struct die die_origin(struct die die, int attribute);
/* Where an attribute of the entry, or of its origin, leads. */
struct die_position die_referent(struct die die, int attribute);
/* The entry of its unit. */
struct die die_unit(struct die die);

/* The attribute that leads from a typedef or a qualifier to what it stands for; otherwise 0. */
int die_alias_attribute(struct die die);
/* Closes its argument, and gives the type behind all typedefs and qualifiers. */
struct die die_strip_aliases(struct die die);

/* Both give 0 for none. */
int die_tag(struct die die);
int die_form(struct die die, int attribute);
bool die_has(struct die die, int attribute);
bool die_number(struct die die, int attribute, uint64_t *value);
/* An expression or another block, whose bytes live as long as the file. */
bool die_block(struct die die, int attribute, struct bytes *bytes);
/* An offset into another section, or an index into that section's table of offsets. */
bool die_section_offset(struct die die, int attribute, uint64_t *offset);
/* NULL, or a string that lives as long as the file. */
const char *die_string(struct die die, int attribute);
/* The same for a function, whose inlined and out-of-line copies leave these to the original. */
bool die_inherited_number(struct die die, int attribute, uint64_t *value);
const char *die_inherited_string(struct die die, int attribute);
/* A member's offset, given as a number or as DWARF 2's expression. */
bool die_member_offset(struct die die, uint64_t *offset);
/* Appends the code addresses of an entry in `unit`. */
void die_ranges(struct die die, struct die unit, address_ranges *ranges);

#endif
