/* Where a code address is in the source: function, file and line, through inlined calls. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_PLACES_H
#define MPIQ_DEBUGGER_SHIM_ELF_PLACES_H

#include "debugger_shim/elf/symbols.h"

/* Each is NULL if unknown. */
struct source_frame {
    char *function;
    char *location; /* "halo.c:41" */
    char *path;     /* of that file, as the compiler saw it */
};

void source_frame_deinit(struct source_frame *frame);

struct place {
    uint64_t address; /* the file's own */
    const struct symbol *symbol;
    VECTOR_OF(struct source_frame) frames; /* at least one; all but the last are inlined */
    char *entry_location; /* at a function's first instruction: the line that it opens on */
};

/* Never NULL, and remembered for every process that maps the file. Without `with_lines`, which must
 * be the same each time, only symbols are read. */
const struct place *place_in_file(struct elf_file *file, uint64_t address, bool with_lines);

/* The entry of the function whose code has an address; its `dwarf` is NULL if there is none. */
struct die_position function_in_file(struct elf_file *file, uint64_t address);

/* A C++ or Fortran symbol as its source spells it, and any other as it is. The caller frees it. */
char *readable_name(const char *symbol);

void places_destroy(struct places *places);

#endif
