/* What a function's machine code calls, and where it loops. No symbols are needed. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_CONTROL_FLOW_H
#define MPIQ_DEBUGGER_SHIM_ELF_CONTROL_FLOW_H

#include "debugger_shim/process/machine.h"

typedef VECTOR_OF(struct branch) branch_vector;

/* How a function passes control to others. */
struct function_exits {
    branch_vector calls;        /* without those through a register */
    branch_vector tail_calls;   /* likewise */
    bool jumps_through_pointer; /* as a tail call, or for a switch */
};

/* Of the function that holds an address. Never NULL, but empty if the function is not known. */
const struct function_exits *function_exits_at(struct elf_file *file, uint64_t address);

/* An instruction's successors, by their index. One that it lacks is the count of instructions. */
struct successors {
    size_t next, jump;
};

struct function_flow {
    flow_step_vector steps;
    struct successors *successors;
    struct function_exits exits;
};

/* Of the function that holds an address. Never NULL, but without steps if that is not known. */
const struct function_flow *function_flow_at(struct elf_file *file, uint64_t address);

/* The index of the last instruction that begins at or before an address of the function. */
size_t step_holding(const flow_step_vector *steps, uint64_t address);

/* All the code that an instruction leads to and that leads back to it, within its function. */
struct loop {
    bool exists;
    branch_vector calls; /* without those through a register */
};

/* For the instruction that holds an address. Never NULL. Jumps through a pointer are not followed,
 * so a loop may be missed. */
const struct loop *loop_at(struct elf_file *file, uint64_t address);

void control_flow_destroy(struct control_flow *flow);

#endif
