/* Finds the requests and communicators that a thread's MPI frames point to. */
#ifndef MPIQ_SNAPSHOT_STACK_REFERENCES_H
#define MPIQ_SNAPSHOT_STACK_REFERENCES_H

#include "debugger_shim/stacks/stacks.h"
#include "snapshot/record.h"

/* The MPI's frames are those inside frame `caller_index`. The record lists the objects, and its
 * arena gets the result's lists. */
struct stack_references_record
find_stack_references(struct rank_record *record, const struct stack *stack, size_t caller_index);

#endif
