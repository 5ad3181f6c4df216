/* Works out the arguments of a call that a thread is in. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_EVALUATE_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_EVALUATE_H

#include "debugger_shim/arguments/call_site.h"
#include "debugger_shim/arguments/stopped_memory.h"

struct value {
    uint64_t bits;
    bool is_known;
    bool may_have_changed; /* it rests on memory that other code can have written since the call */
};

/* A call that has not returned. */
struct active_call {
    const struct call_site *site;
    struct stopped_memory *memory;
    uint64_t bias;
    struct registers registers; /* at the call: the stack pointer, and those that callees keep */
    uint64_t stack_arguments;   /* the address of the first */
    uint64_t frame_end;         /* the caller's canonical frame address; 0 if it is not known */
    struct active_call *outer;  /* the one that entered the calling function, if that is certain */
    struct evaluation *evaluations; /* those made so far; NULL to begin */
};

/* The low `size` bytes (1, 2, 4 or 8) of an argument, counted from 0. The others are arbitrary. */
struct value active_call_argument(struct active_call *call, unsigned index, unsigned size);

/* Frees what was remembered, so that the next argument is worked out afresh. */
void active_call_forget(struct active_call *call);

#endif
