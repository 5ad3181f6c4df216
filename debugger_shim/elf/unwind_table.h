/* The sorted index of a file's .eh_frame, in the form that libunwind searches. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_UNWIND_TABLE_H
#define MPIQ_DEBUGGER_SHIM_ELF_UNWIND_TABLE_H

#include "debugger_shim/elf/elf_file.h"

struct unwind_entry {
    int32_t code;        /* from `base` to a function */
    int32_t description; /* from `base` to its FDE */
};

struct unwind_table {
    uint64_t base;
    struct bytes entries; /* in the file's .eh_frame_hdr, or in `built` */
    VECTOR_OF(struct unwind_entry) built;
};

/* Never NULL, but it may have no entries. The file must have the host's byte order. */
const struct unwind_table *unwind_table_of(struct elf_file *file);
void unwind_table_destroy(struct unwind_table *table);

struct code_range {
    uint64_t start;
    uint64_t size;
    uint64_t description; /* the address of its FDE */
};

/* The function that holds an address, also in a stripped file. Its size is 0 if there is none. */
struct code_range unwind_range_at(struct elf_file *file, uint64_t address);

#endif
