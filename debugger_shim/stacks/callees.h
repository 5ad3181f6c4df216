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
    uint64_t slot; /* where the loader has put its address, or 0 */
};

struct callee callee_of(const struct frame *frame);

/* Where a call or a jump in a module's code leads. */
struct callee callee_of_branch(const struct module *module, struct branch branch);

/* Finds the module and the address of a callee that is known only by its name: where the loader
 * has bound it or, failing that, where it would. */
void callee_locate(struct process *process, struct callee *callee);

/* How a frame of the MPI came to have a frame of some other library directly inside it. */
enum passage {
    PASSAGE_BY_NAME,    /* the MPI's own code names a function outside it */
    PASSAGE_BY_POINTER, /* so a callback of the program may have run, and ended in a jump */
    PASSAGE_UNKNOWN,
};

enum passage passage_from(struct process *process, const struct frame *frame);

/* Whether the module's code may be the MPI's own. Within an MPI call, that is all the code of a
 * program that is linked with its MPI statically. */
bool holds_mpi_code(const struct process *process, const struct module *module);

/* The symbol of a frame's function, or NULL. */
const char *symbol_of_frame(const struct frame *frame);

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
