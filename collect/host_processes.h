/* What /proc says of this host's processes. Nothing here attaches to one. */
#ifndef MPIQ_COLLECT_HOST_PROCESSES_H
#define MPIQ_COLLECT_HOST_PROCESSES_H

#include "collect/identity.h"
#include "snapshot/values.h"

#include <sys/types.h>

struct host_process {
    pid_t pid;
    pid_t parent;
    uid_t user;
    char state;  /* the kernel's letter */
    bool forked; /* has run no program of its own since fork */
    bool has_terminal;
    int threads;
    unsigned long long started; /* in clock ticks since boot */
    char name[16];

    /* From host_process_inspect. */
    struct process_details {
        bool denied; /* no permission to look */
        bool has_mpi;
        bool shares_memory; /* as MPI libraries do from MPI_Init on */
        struct identity identity;
        struct slurm_place slurm;
    } * details;
};

/* In pid order. */
struct host_processes {
    VECTOR_OF(struct host_process) all;
};

void host_processes_init(struct host_processes *processes);
void host_processes_deinit(struct host_processes *processes);
struct host_process *host_process_find(const struct host_processes *processes, pid_t pid);

/* A process counts as below itself. */
bool host_process_is_below(const struct host_processes *processes,
                           const struct host_process *process, pid_t ancestor);

/* Reads the environment and the mappings, once. */
const struct process_details *host_process_inspect(struct host_process *process);

bool host_process_is_zombie(const struct host_process *process);

/* Whether each of its threads sleeps. */
bool host_process_is_idle(pid_t pid);

/* Seconds since it was started. */
double host_process_age(const struct host_process *process);

/* Whether its executable needs a symbol that has one of these in its name, in any case. The list
 * ends with NULL. */
bool host_process_imports(pid_t pid, const char *const *parts);

/* The path of an MPI library that it runs, or NULL. The caller frees it. */
char *host_process_mpi_library(pid_t pid);

/* The path of its executable; the caller frees it. */
char *host_process_program(const struct host_process *process);

/* Its arguments as valid UTF-8, in the arena. The list is empty if they cannot be read. */
text_list host_process_arguments(pid_t pid, struct arena *arena);

#endif
