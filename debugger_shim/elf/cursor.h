/* Reads the numbers of DWARF's byte codes, in little-endian order. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_CURSOR_H
#define MPIQ_DEBUGGER_SHIM_ELF_CURSOR_H

#include "debugger_shim/elf/elf_file.h"

/* The bytes that remain. A failure sticks, and from then on all that is taken is 0 or empty. */
struct cursor {
    struct bytes rest;
    bool failed;
};

/* Whether all has been read, without a failure. */
bool is_at_end(const struct cursor *cursor);

struct bytes take_bytes(struct cursor *cursor, uint64_t size);
/* A number of at most 8 bytes. */
uint64_t take_fixed(struct cursor *cursor, size_t size);
uint64_t take_leb128(struct cursor *cursor, bool is_signed);

#endif
