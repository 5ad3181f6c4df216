/* Where a value's bytes are. Optimised code may keep them in several places, and lose some. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_STORAGE_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_STORAGE_H

#include "debugger_shim/elf/elf_file.h"
#include "support/arena.h"

struct process;

/* Why a value cannot be had. */
enum lack {
    LACK_NONE,
    LACK_OPTIMIZED_OUT,
    LACK_REGISTER,  /* it is in one that the unwinder did not recover */
    LACK_FORMULA,   /* the compiler has left only a formula, whose result would be doubtful */
    LACK_UNWINDING, /* the place of its frame is a guess */
    LACK_MEMORY,
    LACK_THREAD_LOCAL,
    LACK_NOT_UNDERSTOOD, /* the DWARF is damaged, or has what is not provided for */
};

enum piece_kind { PIECE_MISSING, PIECE_MEMORY, PIECE_NUMBER, PIECE_BYTES, PIECE_POINTER };

/* The size of a piece that is the whole value. */
#define WHOLE_PIECE UINT64_MAX

struct piece {
    enum piece_kind kind;
    uint64_t size;
    enum lack lack;
    struct bytes bytes;
    /* An address or the value. A PIECE_POINTER has no bytes, but is known to point this far into
     * the variable whose entry is at `target` in .debug_info. */
    uint64_t number, target;
};

struct storage {
    const struct piece *pieces; /* none if the value is all in memory */
    size_t piece_count;
    uint64_t offset; /* into the pieces, or else the address */
};

struct storage storage_in_memory(uint64_t address);
struct storage storage_of_piece(struct arena *arena, struct piece piece);
struct storage storage_missing(struct arena *arena, enum lack lack);

/* The part that begins so many bytes further on. */
struct storage storage_at(struct storage storage, uint64_t offset);

/* The piece that has the first byte, or NULL. */
const struct piece *storage_first_piece(struct storage storage);

/* Why there is no byte of it at all, or LACK_NONE. */
enum lack storage_lack(struct storage storage);

enum lack storage_read(struct process *process, struct storage storage, void *buffer, size_t size);
/* An integer of at most 8 bytes. */
enum lack storage_read_number(struct process *process, struct storage storage, size_t size,
                              bool is_signed, uint64_t *number);

#endif
