/* The Python functions that a thread is in, so that a call through mpi4py gets its line. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_PYTHON_FRAMES_H
#define MPIQ_DEBUGGER_SHIM_STACKS_PYTHON_FRAMES_H

#include "debugger_shim/process/modules.h"

typedef VECTOR_OF(struct source_frame) python_frames;

/* Innermost first, without those of mpi4py and of the import machinery. There are none unless the
 * stopped process runs a 64-bit CPython 3.9 to 3.14. `pthread` is the thread's pthread_t, or 0. */
python_frames python_frames_read(struct process *process, pid_t thread, uint64_t pthread);
void python_frames_deinit(python_frames *frames);

/* Whether it is Python's executable or library, and not a program that embeds it. Accepts NULL. */
bool module_is_python(const struct module *module);

#endif
