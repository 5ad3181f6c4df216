/* From the bits that a call was given to the record's terms, which are the same for every MPI. */
#ifndef MPIQ_SNAPSHOT_ARGUMENT_VALUES_H
#define MPIQ_SNAPSHOT_ARGUMENT_VALUES_H

#include "debugger_shim/arguments/call_chain.h"
#include "mpi_functions/argument_positions.h"
#include "profiles/abi.h"
#include "snapshot/record.h"

/* What is the same for all the threads of a rank. */
struct argument_context {
    struct rank_record *record;
    const struct abi *abi; /* NULL if it is not known */
    struct address world, null_request;
    int world_rank; /* negative if it is not known */
};

/* If the chain has no calls, every argument that the function has is unknown. */
struct arguments_record describe_arguments(const struct argument_context *context,
                                           const char *function, struct call_chain *chain);

#endif
