/* The registers of x86-64, by DWARF's numbers. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESSORS_X86_64_H
#define MPIQ_DEBUGGER_SHIM_PROCESSORS_X86_64_H

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { PRESERVED_REGISTERS = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15 };

#endif
