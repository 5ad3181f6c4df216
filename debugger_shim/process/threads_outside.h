/* What /proc tells of a live process's threads without attaching to them. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_THREADS_OUTSIDE_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_THREADS_OUTSIDE_H

#include "debugger_shim/process/process.h"

struct registers;

/* The stack pointer and the program counter of a thread that is not running. Fails otherwise. */
bool thread_read_position(const struct process *process, pid_t thread, struct registers *registers);

/* Takes the place of process_stop for a process that a debugger has stopped, and fails unless it
 * holds every thread. Each thread gets only its position, so a stack may be cut short. The debugger
 * may resume the process at any time: a second call tells whether it has. */
bool process_take_held_threads(struct process *process);

/* The id that a thread has in its process's own pid namespace, which differs in a container. */
pid_t thread_inner_id(const struct process *process, pid_t thread);

#endif
