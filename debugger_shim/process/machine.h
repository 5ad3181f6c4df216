/* Registers, and the instructions that call functions. The answers come from the table in
 * processors/ that the target's ELF header chooses. Stacks are unwound only for the host's own kind
 * of processor, which libunwind is built for. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_MACHINE_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_MACHINE_H

#include "debugger_shim/elf/elf_file.h"

enum { REGISTER_LIMIT = 33 };

/* By libunwind's numbers. */
struct registers {
    uint64_t values[REGISTER_LIMIT];
    uint64_t known; /* a bit for each */
    /* The rest is filled in for a thread, and not for its frames. */
    const struct processor *processor; /* NULL if no register is known */
    uint64_t thread_pointer;           /* 0 if unknown */
    uint64_t signature_bits;           /* those of a return address that are no part of it */
    /* The system call by which the thread entered the kernel, where the registers keep it. */
    bool entered_by_system_call;
    uint64_t system_call;
};

/* The sets of registers that a thread is read from, such as NT_PRSTATUS. The list ends in 0. */
enum { REGISTER_SET_LIMIT = 3 };
void register_sets_of(int machine, unsigned sets[REGISTER_SET_LIMIT + 1]);

/* Adds what one set holds, or else only two registers. Both leave none known for a machine whose
 * stacks cannot be unwound here. */
void registers_from_kernel(struct registers *registers, int machine, unsigned set,
                           struct bytes words);
void registers_from_position(struct registers *registers, int machine, uint64_t pc, uint64_t sp);

/* Where a call or a jump leads, in the file's own addresses. Both are 0 for one through a register,
 * and both are set for one to a PLT entry. */
struct branch {
    uint64_t code;
    uint64_t slot; /* the word that holds the address, as in the GOT */
};

/* The call that returns to an address. */
struct branch call_before(const struct elf_file *file, uint64_t return_address);

/* The jump at an address. The bytes there need not begin an instruction, so believe the
 * answer only if it leads to the start of a function. */
struct branch jump_at(const struct elf_file *file, uint64_t address);

enum flow_kind { FLOW_PLAIN, FLOW_CALL, FLOW_JUMP, FLOW_CONDITIONAL_JUMP, FLOW_END };

/* An instruction, as far as it decides which one runs next. */
struct flow_step {
    uint64_t address;
    enum flow_kind kind;
    struct branch target;
};

typedef VECTOR_OF(struct flow_step) flow_step_vector;

/* Decodes a function. Bytes that are no instruction give FLOW_END. The caller frees the items. */
flow_step_vector decode_flow(const struct elf_file *file, uint64_t start, uint64_t size);

#endif
