/* The stacks of a process's threads, as addresses. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_STACKS_H
#define MPIQ_DEBUGGER_SHIM_STACKS_STACKS_H

#include "debugger_shim/process/kernel_abi.h"
#include "debugger_shim/process/machine.h"
#include "debugger_shim/process/modules.h"
#include "debugger_shim/stacks/python_frames.h"

struct frame {
    uint64_t pc;
    uint64_t sp;
    bool is_return_address;            /* else pc is the next instruction of an interrupted frame */
    const struct module *module;       /* may be NULL */
    struct registers registers;        /* those that hold this frame's own values */
    uint64_t saved_at[REGISTER_LIMIT]; /* where a callee keeps each; 0 if still in the register */
};

struct stack {
    pid_t thread;
    pid_t inner_thread; /* its id as the process knows it, which differs in a container; or 0 */
    VECTOR_OF(struct frame) frames; /* innermost first; none if it cannot be unwound */
    bool cut_short;
    const struct processor *processor; /* NULL if there are no frames */
    uint64_t thread_pointer;           /* the C library's record of the thread; 0 if unknown */
    uint64_t start_routine;            /* what pthread_create was given; 0 if unknown */
    struct system_call system_call;
    bool has_futex_words;
    uint32_t futex_words[3];   /* the futex that it may wait on, and what follows that */
    VECTOR_OF(uint64_t) words; /* a bounded copy of the stack, from the first frame's sp up */
    python_frames python;
};

struct stacks {
    VECTOR_OF(struct stack) threads;
};

/* Unwinds every thread of a stopped process or a core. The result needs no more of its memory. */
struct stacks *stacks_capture(struct process *process);
/* Accepts NULL. */
void stacks_destroy(struct stacks *stacks);

/* The offset of a member that the C library describes to debuggers under this symbol, or 0. */
uint64_t thread_member_offset(struct process *process, const char *description);

/* Without a table for every frame inside it, a frame's registers are the unwinder's guess. */
bool was_unwound_by_tables(const struct stack *stack, size_t index);

/* An address in the instruction that a frame is at. */
uint64_t frame_address(const struct frame *frame);

#endif
