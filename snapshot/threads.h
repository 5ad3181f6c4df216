/* Turns the stacks of a process into the threads of its rank record. */
#ifndef MPIQ_SNAPSHOT_THREADS_H
#define MPIQ_SNAPSHOT_THREADS_H

#include "debugger_shim/stacks/stacks.h"
#include "snapshot/record.h"

/* Names the frames, which is the slow part, so resume the process first. `record` has what the
 * plugin reported, if anything: threads get stack references only if it has `requests`. It also
 * sets `recorder_bypassed`. */
void record_add_threads(struct rank_record *record, struct process *process,
                        const struct stacks *stacks);

#endif
