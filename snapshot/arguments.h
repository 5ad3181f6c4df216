/* Adds to a rank record the arguments of its threads' MPI calls. docs/arguments.md has the method.
 */
#ifndef MPIQ_SNAPSHOT_ARGUMENTS_H
#define MPIQ_SNAPSHOT_ARGUMENTS_H

#include "debugger_shim/arguments/call_site.h"
#include "debugger_shim/stacks/stacks.h"
#include "snapshot/record.h"

/* Follows record_add_threads for the same stacks, with the process resumed. If an argument is in a
 * variable outside the copy of a stack, this stops the process once more to read it. `world_rank`
 * is negative if it is not known. */
void record_add_arguments(struct rank_record *record, struct process *process,
                          const struct stacks *stacks, struct call_sites *sites, int world_rank);

#endif
