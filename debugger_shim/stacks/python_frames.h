/* The Python functions that a thread is in, so that a call through mpi4py gets its line. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_PYTHON_FRAMES_H
#define MPIQ_DEBUGGER_SHIM_STACKS_PYTHON_FRAMES_H

#include "debugger_shim/elf/places.h"
#include "debugger_shim/process/process.h"

typedef VECTOR_OF(struct source_frame) python_frames;

/* Innermost first, without mpi4py's own. There are none unless the stopped process runs a 64-bit
 * CPython 3.11 to 3.13. */
python_frames python_frames_read(struct process *process, pid_t thread);
void python_frames_deinit(python_frames *frames);

#endif
