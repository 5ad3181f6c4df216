/* The call with which a thread entered MPI, and the calls that led to it, whose arguments it may
 * have passed on. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_CALL_CHAIN_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_CALL_CHAIN_H

#include "debugger_shim/arguments/evaluate.h"
#include "debugger_shim/stacks/mpi_calls.h"

enum { CALL_CHAIN_LIMIT = TAIL_CHAIN_LIMIT + 4 };

/* It points into itself, so it cannot be moved. */
struct call_chain {
    struct active_call calls[CALL_CHAIN_LIMIT]; /* the MPI call is first */
    size_t count;
    bool by_address; /* the entry is one of Fortran's */
};

/* False, with no calls, unless it is certain which instruction called which entry of MPI. */
bool call_chain_init(struct call_chain *chain, struct call_sites *sites,
                     struct stopped_memory *memory, const struct mpi_call *call);
/* The same, beginning with the call that entered the function of the frame at this index. */
bool call_chain_init_at_entry(struct call_chain *chain, struct call_sites *sites,
                              struct stopped_memory *memory, size_t index);
void call_chain_deinit(struct call_chain *chain);

#endif
