/* The `pushed_arguments` of x86-64's table. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESSORS_X86_64_PUSHES_H
#define MPIQ_DEBUGGER_SHIM_PROCESSORS_X86_64_PUSHES_H

#include "debugger_shim/elf/elf_file.h"

bool x86_64_pushed_arguments(struct elf_file *file, uint64_t pc, bool is_return_address,
                             uint64_t *size);

#endif
