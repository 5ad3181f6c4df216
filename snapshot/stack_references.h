/* The "holds" member of a thread: which requests and communicators its MPI frames point to. */
#ifndef MPIQ_SNAPSHOT_HOLDS_H
#define MPIQ_SNAPSHOT_HOLDS_H

#include "debugger_shim/stacks/stacks.h"

#include <jansson.h>

/* The MPI's frames are those inside frame `caller`. The record lists the objects. */
json_t *holds_to_json(const struct stack *stack, size_t caller, const json_t *record);

#endif
