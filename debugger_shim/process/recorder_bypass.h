/* Whether a process makes MPI calls that its recorder does not see. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_RECORDER_BYPASS_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_RECORDER_BYPASS_H

#include "debugger_shim/process/process.h"

/* Whether the recorder is loaded, and the loader has bound a call of a function that it wraps
 * straight to the MPI, as it does after RTLD_DEEPBIND or dlmopen. The process may be running. */
bool recorder_is_bypassed(struct process *process);

#endif
