/* ELF files that exist only in a process's memory. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_ELF_IMAGE_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_ELF_IMAGE_H

#include "debugger_shim/elf/elf_file.h"
#include "debugger_shim/process/process.h"

/* Rebuilds a file from the segments that a process has mapped from `start` on. It has the dynamic
 * symbols and the unwind tables. A zero identity stands for the vDSO. */
struct elf_file *elf_file_from_memory(struct file_cache *cache, struct process *process,
                                      uint64_t start, const char *path,
                                      struct file_identity identity);

#endif
