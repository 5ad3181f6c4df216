/* A thread's view of memory as it was when its stack was captured, as far as that can be had. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_STOPPED_MEMORY_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_STOPPED_MEMORY_H

#include "debugger_shim/stacks/stacks.h"

struct stopped_memory {
    struct process *process;
    const struct stack *stack;
    bool is_stopped; /* the process is a core, or has been stopped again */
    bool needs_stop; /* a read has failed because it is not */
};

enum memory_source {
    MEMORY_UNREADABLE,
    MEMORY_CONSTANT,      /* it does not change once the program has been loaded */
    MEMORY_STACK_AT_STOP, /* as it was when the registers were read */
    MEMORY_VARIABLE,      /* as it is now */
};

enum memory_source stopped_memory_read(struct stopped_memory *memory, uint64_t address,
                                       void *buffer, size_t size);

#endif
