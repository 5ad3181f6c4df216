/* Presents a process to the code that hosts plugins. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_ADAPTER_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_ADAPTER_H

#include "debugger_shim/plugin/debuggee.h"
#include "debugger_shim/process/process.h"

/* Valid while the process is open. Its rank is -1: set it if you know it. */
struct debuggee process_as_debuggee(struct process *process);

#endif
