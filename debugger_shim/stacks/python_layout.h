/* Where a 64-bit CPython keeps what its stacks are read from. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_PYTHON_LAYOUT_H
#define MPIQ_DEBUGGER_SHIM_STACKS_PYTHON_LAYOUT_H

#include "debugger_shim/process/modules.h"

/* Offsets in bytes, by the structure that has the member. */
struct python_layout {
    int minor; /* 9 for Python 3.9 */
    bool free_threaded;
    uint64_t runtime_interpreters;
    uint64_t interpreter_next, interpreter_threads;
    uint64_t thread_next, thread_frame, thread_pthread;
    uint64_t thread_id;    /* the kernel's; from 3.11 on */
    uint64_t cframe_frame; /* in 3.11 and 3.12, where `thread_frame` leads to a _PyCFrame */
    uint64_t frame_previous, frame_code, frame_instruction;
    uint64_t code_file, code_name, code_first_line, code_line_table, code_instructions;
    /* From 3.14 on, a free-threaded interpreter copies a function's instructions for each thread.
     */
    uint64_t frame_copy_index, code_copies;
    uint64_t object_type;
    uint64_t bytes_size, bytes_data;
    uint64_t string_length, string_state, ascii_data;
};

/* False unless the module is a CPython from 3.9 to 3.14. `runtime` is the address of _PyRuntime. */
bool python_layout_find(struct process *process, const struct module *module, uint64_t runtime,
                        struct python_layout *layout);

#endif
