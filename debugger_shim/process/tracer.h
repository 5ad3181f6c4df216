/* Holds all the threads of a live process still. This is the only user of ptrace. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_TRACER_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_TRACER_H

#include "debugger_shim/process/process_private.h"

struct tracer;

/* Fills the process's threads and was_stopped. NULL on failure, with nothing left stopped. */
struct tracer *tracer_stop(struct process *process, struct error *error);

/* Call it on the thread that called tracer_stop. */
void tracer_release(struct tracer *tracer);

#endif
