/* What a file says about one call, or one jump that ends a function. It is the same for every
 * process that maps the file. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_CALL_SITE_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_CALL_SITE_H

#include "debugger_shim/arguments/terms.h"
#include "debugger_shim/process/machine.h"

enum { ARGUMENT_LIMIT = 16 };

struct store {
    term_id address, value;
    unsigned size;
};

/* The effect of the instructions that must have run just before the call, in terms of the state
 * in which they began. */
struct trace {
    term_id registers[REGISTER_LIMIT]; /* by DWARF's numbers; NO_TERM if nothing was decoded */
    VECTOR_OF(struct store) stores;    /* in order */
    bool begins_at_entry;              /* of the function */
    /* What the processor's flags compare; `left` is NO_TERM if that is not known. */
    struct comparison {
        term_id left, right;
        unsigned size;
        bool has_no_order; /* they say only whether `left` is zero or negative */
    } flags;
};

/* Which slots of its frame a function makes pointers to. Other code can change only those. */
struct frame_exposure {
    bool has_frame_pointer;
    bool is_whole;  /* any slot may have a pointer to it */
    int64_t lowest; /* or else only those from this offset from the frame pointer upwards */
    /* Where slots are addressed from the stack pointer: how far the instructions so far have moved
     * that down, and how far they had when they set the frame pointer. */
    int64_t depth, frame_pointer_depth;
};

struct call_site {
    const struct calling_convention *convention;
    term_table terms;
    term_id described[ARGUMENT_LIMIT]; /* the arguments that DWARF gives */
    struct trace trace;

    /* Of the function around it. */
    uint64_t entry;
    struct frame_exposure exposure;
    /* It has no tail call, or only this one. So if it was called, it was not entered again by a
     * jump, and its caller's arguments are its own. */
    bool has_no_other_exit;
};

/* Remembers call sites. It must not outlive their files. Destroying accepts NULL. */
struct call_sites *call_sites_create(void);
void call_sites_destroy(struct call_sites *sites);

/* `address` is the file's own, and lies anywhere in the instruction. NULL if the file is for a
 * processor that has no calling convention here. */
const struct call_site *call_site_at(struct call_sites *sites, struct elf_file *file,
                                     uint64_t address, bool is_tail_call);

/* Where calls_around.c remembers what surrounds the call that returns to an address. The result is
 * zeroed if it is new, and lasts until the next call. */
struct calls_around *calls_around_at(struct call_sites *sites, struct elf_file *file,
                                     uint64_t address, bool *is_new);

#endif
