/* Evaluates DWARF's expressions on a 64-bit little-endian target. Unlike
 * arguments/dwarf_expression.h, which makes terms for the arguments of one call, it works on the
 * values of a stopped process, and so can follow branches and put pieces together. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_LOCATION_MACHINE_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_LOCATION_MACHINE_H

#include "debugger_shim/variables/storage.h"

/* What an expression may ask for, and the argument that goes with it. */
enum input {
    INPUT_REGISTER,       /* DWARF's number */
    INPUT_ENTRY_REGISTER, /* the same, as it was when the function was entered */
    INPUT_ENTRY_INT,      /* only the low 4 bytes of that */
    INPUT_FRAME_BASE,
    INPUT_FRAME_ADDRESS,
    INPUT_OBJECT_ADDRESS,
    INPUT_FILE_ADDRESS,    /* an address before the loader's bias */
    INPUT_INDEXED_ADDRESS, /* its index in .debug_addr */
    INPUT_THREAD_LOCAL,    /* an offset into the module's thread-local variables */
    INPUT_VARIABLE,        /* the offset of its entry in .debug_info */
    INPUT_BASE_TYPE,       /* the offset of its entry in the unit; gives its size and TYPE_ flags */
};

enum { TYPE_SIZE_BITS = 0xff, TYPE_IS_SIGNED = 0x100, TYPE_IS_REAL = 0x200 };

struct location_inputs {
    enum lack (*get)(void *context, enum input input, uint64_t argument, uint64_t *value);
    /* An unsigned number of 1 to 8 bytes. */
    enum lack (*load)(void *context, uint64_t address, size_t size, uint64_t *value);
    void *context;
    uint64_t value_size;         /* of what is being located; 0 if it is not known */
    bool begins_with_its_object; /* as the expression for a member's place does */
};

/* Any bytes may be given. What cannot be worked out becomes a missing piece. The result borrows
 * them, and otherwise lives in the arena. */
struct storage location_evaluate(struct arena *arena, struct bytes code,
                                 const struct location_inputs *inputs);

#endif
