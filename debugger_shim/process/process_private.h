/* What live processes and cores have in common, for the files of debugger_shim/. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_PROCESS_PRIVATE_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_PROCESS_PRIVATE_H

#include "debugger_shim/process/machine.h"
#include "debugger_shim/process/modules.h"

struct thread {
    pid_t id;
    struct registers registers; /* none is known on a machine whose stacks we cannot unwind */
};

struct process_operations {
    bool (*read)(struct process *process, uint64_t address, void *buffer, size_t size);
    /* The strings of the environment, each ended by a NUL. The caller frees them. */
    char *(*read_environment)(struct process *process, size_t *size);
    /* These may be NULL. */
    bool (*stop)(struct process *process, struct error *error);
    void (*resume)(struct process *process);
    void (*close)(struct process *process);
};

/* The first member of a live process and of a core. */
struct process {
    const struct process_operations *operations;
    struct file_cache *cache;
    struct process_facts facts;
    int machine;                      /* EM_X86_64, say */
    VECTOR_OF(struct module) modules; /* in the loader's order */
    VECTOR_OF(struct thread) threads; /* as of the latest stop */
};

/* Takes over a message from xasprintf. */
void process_warn(struct process *process, char *message);

/* Reads an address or a long of the target. */
bool process_read_word(struct process *process, uint64_t address, uint64_t *word);

/* False unless it ends within `size` bytes. */
bool process_read_string(struct process *process, uint64_t address, char *buffer, size_t size);

#endif
