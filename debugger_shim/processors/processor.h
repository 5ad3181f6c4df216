/* All that the host needs to know of a processor. To add one, write a file with its table and one
 * with its calling convention, declare the table here, and list it in process/machine.c. Its
 * system calls go in process/kernel_abi.c. Only
 * 64-bit little-endian processors are provided for. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESSORS_PROCESSOR_H
#define MPIQ_DEBUGGER_SHIM_PROCESSORS_PROCESSOR_H

#include "debugger_shim/process/machine.h"

/* A word in one of the sets of registers that ptrace gives and that a core has as notes. */
struct register_place {
    unsigned set; /* such as NT_PRSTATUS; 0 if the processor has no such register */
    unsigned word;
};

struct processor {
    int machine; /* as in the ELF header */

    /* Registers have libunwind's numbers, which are DWARF's where that has one. */
    unsigned register_count;
    unsigned char words_in_status[REGISTER_LIMIT]; /* where NT_PRSTATUS has each */
    int program_counter, stack_pointer;
    uint64_t preserved; /* those that a function keeps for its caller, a bit for each */
    struct register_place system_call; /* its number; negative after an interrupt */

    struct register_place thread_pointer;
    /* Whether that points to the end of the C library's record of the thread, or to its start. */
    bool thread_record_lies_below;
    /* The mask of the bits in which a return address may carry a signature. */
    struct register_place signature_bits;
    /* Whether unw_is_signal_frame speaks of the current frame, or of the one just left. */
    bool unwinder_names_current_trampoline;

    /* As in machine.h. `code` is the whole function. */
    struct branch (*call_before)(const struct elf_file *file, uint64_t return_address);
    struct branch (*jump_at)(const struct elf_file *file, uint64_t address);
    void (*decode_flow)(const struct elf_file *file, uint64_t start, struct bytes code,
                        flow_step_vector *steps);

    /* How far the stack pointer is below its place in the function's body, because arguments have
     * been pushed for a call. It knows LLVM's code only, and fails if it cannot tell. NULL where
     * arguments are never pushed. */
    bool (*pushed_arguments)(struct elf_file *file, uint64_t pc, bool is_return_address,
                             uint64_t *size);

    const struct calling_convention *convention;
};

extern const struct processor x86_64_processor, aarch64_processor;

/* NULL if the file is for a processor that has no table. */
const struct processor *processor_of_file(const struct elf_file *file);

/* Whether an address of the file lies in a segment of code. */
bool is_code_address(const struct elf_file *file, uint64_t address);

#endif
