/* Which function a frame called. A tail call leaves no frame, so the next frame may not tell, but
 * the caller's instructions do. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_CALLEES_H
#define MPIQ_DEBUGGER_SHIM_STACKS_CALLEES_H

#include "debugger_shim/stacks/stacks.h"

struct callee {
    const char *name;            /* its symbol; NULL if unknown */
    const struct module *module; /* with `address`, where its code is; NULL if not yet known */
    uint64_t address;
    bool is_known; /* the call does not go through a pointer */
};

struct callee callee_of(const struct frame *frame);

/* Finds the module and the address of a callee that is known only by its name. */
void callee_locate(struct process *process, struct callee *callee);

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

/* Finds, within bounds, every such way to an MPI function. The caller frees the items. */
tail_chains tail_chains_to_mpi(struct process *process, struct callee callee);

/* Whether a callee is the function of a name, or has such a way to it that passes no MPI function.
 */
bool tail_calls_reach(struct process *process, struct callee callee, const char *name);

#endif
