/* The executable and the libraries of a process. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_MODULES_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_MODULES_H

#include "debugger_shim/elf/places.h"
#include "debugger_shim/process/process.h"
#include "profiles/profile.h"

struct module {
    char *path;
    struct elf_file *file; /* NULL if it cannot be found */
    uint64_t bias;         /* added to the file's addresses */
    uint64_t start;
    uint64_t end;
    enum module_kind kind; /* MODULE_MPI and MODULE_TRANSPORT are checked, unless it has no file */
    bool serves_mpi;       /* it is a part of the MPI, or some part needs it, directly or not */
    bool serves_program;   /* a module that does not serve the MPI needs it directly */
    bool is_recorder;
    size_t order;
};

/* A piece of a file in a process's memory. */
struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct file_identity identity; /* zero if unknown */
    const char *path;              /* may end in " (deleted)" */
};

/* Where a process's files may be now. */
struct module_sources {
    const char *root;         /* looked in before "/", or NULL */
    const char *executable;   /* where the executable is, or NULL if under its own name */
    const char *links;        /* the directory of a live process's links to its files, or NULL */
    uint64_t vdso;            /* its address, or 0 */
    uint64_t program_headers; /* their address: places an executable that has no mapping */
};

/* Fills process->modules from mappings in address order, or, if there are none, from the loader's
 * list. process->facts.program names the executable. Fails only if that cannot be had. */
bool modules_load(struct process *process, const struct mapping *mappings, size_t count,
                  const struct module_sources *sources, struct error *error);

/* NULL if the address is in none. */
const struct module *module_at(const struct process *process, uint64_t address);

/* Where an address of the process is in the source. Never NULL, though the module may be. */
const struct place *place_at(const struct module *module, uint64_t address);

/* For modules_load: checks the kinds that the files' names suggest, and sets the flags. */
void modules_confirm_kinds(struct process *process);

/* For modules_load: adds a warning for each of the program's files whose lines cannot be read. */
void modules_warn_of_unread_dwarf(struct process *process);

/* Whether it is a library of the MPI or of a transport. The module may be NULL. */
bool module_is_part_of_mpi(const struct module *module);

/* Whether it holds MPI_Init beside code that is not the MPI's, as after static linking. */
bool module_has_static_mpi(const struct process *process, const struct module *module);

/* A copy of a path without the kernel's " (deleted)". */
char *path_without_deleted(const char *path);

#endif
