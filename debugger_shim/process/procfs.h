/* Reading /proc. A thread's id serves as a pid there. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_PROCFS_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_PROCFS_H

#include "support/error.h"
#include "support/memory.h"

#include <stdint.h>
#include <sys/types.h>

typedef VECTOR_OF(pid_t) pid_list;

struct task_status {
    char name[64];
    char state; /* the kernel's letter */
    pid_t process;
    pid_t tracer;
    uid_t user;
    uint64_t blocked_signals, caught_signals;
    uint64_t sleeps; /* how often it has given up its processor in order to wait */
};

/* A signal's place in those sets. */
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* All of /proc/PID/NAME, followed by a NUL; or NULL and errno. `size` may be NULL. */
char *procfs_read(pid_t pid, const char *name, size_t *size);

/* False if the task is gone. */
bool procfs_status(pid_t pid, struct task_status *status);

/* The main thread comes first. The caller frees the items. */
pid_list procfs_threads(pid_t pid);

bool procfs_state_is_dead(char state);

/* A thread that has not ended, or 0. The main one may end before the others. */
pid_t procfs_living_thread(pid_t pid);

/* Whether a live process is gone, or is a zombie. */
bool process_has_ended(pid_t pid);

/* Says why a task that gave this errno cannot be read or traced. Always false. */
bool procfs_explain_refusal(pid_t pid, int number, struct error *error);

#endif
