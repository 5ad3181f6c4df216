/* Which function a frame called. A tail call leaves no frame, so the next frame may not tell, but
 * the caller's instructions do. */
#ifndef MPIQ_DEBUGGER_SHIM_CALLEES_H
#define MPIQ_DEBUGGER_SHIM_CALLEES_H

#include "debugger_shim/stacks.h"

struct callee {
    const char *name;            /* its symbol; NULL if unknown */
    const struct module *module; /* with `address`, where its code is; NULL if not yet known */
    uint64_t address;
    bool is_known; /* the call does not go through a pointer */
};

struct callee callee_of(const struct frame *frame);

/* A jump that ends one function by starting another. */
struct tail_call {
    const struct module *module;
    uint64_t address; /* of the jump */
    struct callee callee;
};

enum { TAIL_CHAIN_LIMIT = 4 };

/* A way from a callee to a wanted function through tail calls alone. */
struct tail_chain {
    struct tail_call calls[TAIL_CHAIN_LIMIT]; /* outermost first */
    size_t count;
};

typedef VECTOR_OF(struct tail_chain) tail_chains;

/* Finds, within bounds, every such way through the application's code. The caller frees them. */
tail_chains tail_chains_from(struct process *process, struct callee callee,
                             bool (*is_wanted)(const char *name));

#endif
