/* The registers of aarch64 by DWARF's numbers, and the fields of its instructions. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESSORS_AARCH64_H
#define MPIQ_DEBUGGER_SHIM_PROCESSORS_AARCH64_H

#include "debugger_shim/arguments/convention.h"

/* In an instruction, 31 stands for the stack pointer in some fields, and for zero in the others. */
enum {
    FRAME_POINTER = 29,
    LINK_REGISTER = 30,
    STACK_POINTER = 31,
    ZERO_REGISTER = 31,
    PROGRAM_COUNTER = 32
};
enum { PRESERVED_REGISTERS = 0x3ff80000 }; /* x19 to x29 */
enum { INSTRUCTION_SIZE = 4 };

static inline uint32_t bits_of(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((UINT32_C(2) << (high - low)) - 1);
}

static inline int64_t signed_bits_of(uint32_t word, unsigned high, unsigned low)
{
    int64_t sign = INT64_C(1) << (high - low);
    return (bits_of(word, high, low) ^ sign) - sign;
}

static inline bool bit_of(uint32_t word, unsigned position)
{
    return word >> position & 1;
}

/* The register fields, which Arm's manual calls Rd or Rt, Rn, Ra or Rt2, and Rm. */
static inline unsigned target_field(uint32_t word)
{
    return bits_of(word, 4, 0);
}

static inline unsigned first_field(uint32_t word)
{
    return bits_of(word, 9, 5);
}

static inline unsigned extra_field(uint32_t word)
{
    return bits_of(word, 14, 10);
}

static inline unsigned second_field(uint32_t word)
{
    return bits_of(word, 20, 16);
}

static inline uint32_t word_of(const cs_insn *instruction)
{
    return (uint32_t)decode_unsigned(instruction->bytes, INSTRUCTION_SIZE, false);
}

/* A call through a register has the target 0. */
struct control aarch64_control_of(uint32_t word, uint64_t address);

/* What ADR or ADRP at an address computes. */
uint64_t aarch64_relative_address(uint32_t word, uint64_t address);

/* A load or a store of one register or of a pair, at an address that is made from a register. */
struct memory_access {
    bool is_load, is_pair, is_vector;
    unsigned size;          /* for each register */
    unsigned extended_size; /* to which a load extends the sign, or 0 */
    bool is_indexed;        /* by the second field, and not by `offset` */
    int64_t offset;
    int64_t base_change; /* afterwards */
};

/* False for every other instruction, such as an atomic one. */
bool aarch64_memory_access(uint32_t word, struct memory_access *access);

/* As in struct calling_convention. */
void aarch64_note_exposure(struct frame_exposure *exposure, const cs_insn *instruction,
                           const cs_insn *previous);

#endif
