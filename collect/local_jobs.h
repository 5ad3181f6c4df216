/* The MPI jobs among this host's processes. */
#ifndef MPIQ_COLLECT_LOCAL_JOBS_H
#define MPIQ_COLLECT_LOCAL_JOBS_H

#include "collect/host_processes.h"
#include "collect/users.h"

#include <stdio.h>

struct local_rank {
    int rank;
    struct host_process *process; /* if it has no MPI, the script that has yet to start one */
    struct host_process *starter; /* the launcher or its daemon; NULL if that is gone */
};

struct local_job {
    char id[NAME_SIZE];
    int size;
    bool all_here;
    pid_t launcher; /* 0 if none runs on this host */
    struct slurm_place slurm;
    struct host_process *example;       /* a rank that has an MPI */
    VECTOR_OF(struct local_rank) ranks; /* in rank order */
};

struct local_jobs {
    struct host_processes processes;
    VECTOR_OF(struct local_job) all;
    int denied; /* processes that could not be looked at */
};

/* Members that are zero choose nothing. Without `below`, only the processes of `users` count. */
struct job_filter {
    const pid_t *below;
    size_t below_count;
    const char *id;
    struct user_choice users;
    const char *slurm_job; /* "JOBID" or "JOBID.STEP" */
    const char *slurm_node;
    /* Where launchers' variables leave doubt, these are asked (collect/mpi_identity.h). */
    struct mpi_identities *identities;
};

void local_jobs_init(struct local_jobs *jobs, const struct job_filter *filter);
void local_jobs_deinit(struct local_jobs *jobs);

/* False also if its size is unknown. */
bool local_job_is_all_here(const struct local_job *job);

/* Whether there is evidence that the job's ranks that have no process have ended, rather than
 * being elsewhere, hidden from us, or still to be started. */
bool local_job_missing_ranks_ended(const struct local_jobs *jobs, const struct local_job *job);

/* Its ranks on this host, as a range string that the caller frees. */
char *local_job_ranks(const struct local_job *job);

/* A table, with a line for each job. It names users if some job is not the caller's own. */
void local_jobs_print(FILE *out, const struct local_jobs *jobs);

#endif
