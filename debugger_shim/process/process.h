/* A live process or a core file, behind one interface. Nothing here writes to the process.
 *
 * To keep a live process stopped briefly: open it, look up its symbols and types, and only then
 * stop it, read, and resume it. Files are opened and indexed on first use, once for all the
 * processes that share a cache. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_PROCESS_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_PROCESS_H

#include "debugger_shim/elf/file_cache.h"
#include "debugger_shim/elf/types.h"
#include "debugger_shim/process/procfs.h"
#include "support/error.h"
#include "support/memory.h"

#include <stdint.h>
#include <sys/types.h>

struct process;

struct core_paths {
    const char *core;
    const char *executable; /* NULL: the one that the core names */
    const char *sysroot;    /* NULL, or where to look first for the files that the core names */
};

/* NULL on failure. The message has the cause and the way out, and reads well after "cannot read
 * rank 3 (pid 4714): " or "cannot read core.4714: ". Opening does not stop the process. */
struct process *process_open_live(struct file_cache *cache, pid_t pid, struct error *error);
struct process *process_open_core(struct file_cache *cache, const struct core_paths *paths,
                                  struct error *error);

/* Resumes the process if need be. Accepts NULL. */
void process_close(struct process *process);

/* Stops every thread, until process_resume or until this program ends, however it ends. Then the
 * process goes on as it was. The pair may be repeated, and does nothing to a core. A child that is
 * forked in between may read the process, and must neither resume nor close it. It fails with
 * ERROR_TRACED_BY_MPIQ while another mpiq has the process stopped. */
bool process_stop(struct process *process, struct error *error);
void process_resume(struct process *process);

struct process_facts {
    pid_t pid;
    char *program; /* the executable's path */
    bool is_core;
    int pointer_size;
    bool big_endian;
    bool was_stopped; /* a signal had already stopped it at the latest process_stop */
    VECTOR_OF(char *) warnings;
};

const struct process_facts *process_facts(const struct process *process);

/* Copies all the bytes, or fails. Works on a running process too. */
bool process_read(struct process *process, uint64_t address, void *buffer, size_t size);

/* One variable of the environment that the process began with, or NULL. The caller frees it. */
char *process_getenv(struct process *process, const char *name);

/* The paths of the executable and its libraries, in the loader's order; NULL past the last. */
const char *process_module_path(const struct process *process, size_t index);

/* The definition that the loader would choose or, failing that, a local one. `size` may be NULL. */
bool process_find_symbol(struct process *process, const char *name, uint64_t *address,
                         uint64_t *size);

/* A complete type, by its typedef name or else by its tag; NULL if there is none. */
const struct type *process_find_type(struct process *process, const char *name);

#endif
