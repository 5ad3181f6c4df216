/* The "threads" member of a rank record. */
#ifndef MPIQ_SNAPSHOT_THREADS_H
#define MPIQ_SNAPSHOT_THREADS_H

#include "debugger_shim/stacks/stacks.h"

#include <jansson.h>

/* Names the frames, which is the slow part, so resume the process first. `record` has what the
 * plugin reported, if anything: threads get `holds` only if it has `requests`. */
json_t *threads_to_json(struct process *process, const struct stacks *stacks, const json_t *record);

#endif
