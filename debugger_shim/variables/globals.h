/* The variables that last as long as the program: global and static ones, and those of Fortran's
 * modules and common blocks. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_GLOBALS_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_GLOBALS_H

#include "debugger_shim/variables/datum.h"

/* One entry of the debug information. Several may describe one variable. */
struct global {
    struct die_position variable, common_block;
    const char *name;
    const char *scope; /* its module, class, name space, function or common block; or "" */
    const char *file;  /* as source_file_of gives it */
    bool is_external, is_declaration, is_fortran;
    bool is_in_function; /* as a static local is */
};

typedef VECTOR_OF(struct global) global_list;

/* Remembers what was found, for all the processes that map a file. It must not outlive their files.
 * Destroying accepts NULL. */
struct global_index *global_index_create(void);
void global_index_destroy(struct global_index *index);

/* A unit that link-time optimisation has made has the places of variables, but not their names. */
bool is_from_linker(struct die unit);

/* All that a file has of this name, in Fortran whatever its case. The list belongs to the index. */
global_list globals_named(struct global_index *index, struct elf_file *file, const char *name);

#endif
