/* The symbols of one file: its dynamic ones, and its own or its debug file's symbol table. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_SYMBOLS_H
#define MPIQ_DEBUGGER_SHIM_ELF_SYMBOLS_H

#include "debugger_shim/elf/elf_file.h"

struct symbol {
    const char *name;
    uint64_t address;
    uint64_t size;
    bool is_function;
    bool is_global;
};

/* A definition, global if there is one; or NULL. */
const struct symbol *symbol_named(struct elf_file *file, const char *name);

/* A global thread-local variable, whose address is its offset among the file's; or NULL. */
const struct symbol *symbol_thread_local(struct elf_file *file, const char *name);

/* The function that contains an address, under the plainest of its names; or NULL. */
const struct symbol *symbol_at(struct elf_file *file, uint64_t address);

/* A word in which the loader stores the address of a function, as in the GOT. */
struct import {
    uint64_t slot;
    const char *name;
};

typedef VECTOR_OF(struct import) import_vector;

/* All of them, by slot. */
const import_vector *symbols_imported(struct elf_file *file);

/* The name of the function whose address the loader stores in a GOT slot, or NULL. */
const char *symbol_imported_at(struct elf_file *file, uint64_t slot);

void symbols_destroy(struct symbols *symbols);

#endif
