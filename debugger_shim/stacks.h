/* The stacks of a process's threads, as addresses. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_H
#define MPIQ_DEBUGGER_SHIM_STACKS_H

#include "debugger_shim/process.h"

struct stacks;

/* Unwinds every thread of a stopped process or a core. The result needs no more of its memory. */
struct stacks *stacks_capture(struct process *process);
/* Accepts NULL. */
void stacks_destroy(struct stacks *stacks);

#endif
