/* What Slurm's own commands tell of a job and its steps. */
#ifndef MPIQ_COLLECT_SLURM_H
#define MPIQ_COLLECT_SLURM_H

#include "collect/host_processes.h"
#include "support/error.h"

enum { SLURM_ID_SIZE = 48 };

/* A heterogeneous job has several components, and any other job is its own only one. */
struct slurm_component {
    int het_group; /* -1 unless the job is heterogeneous */
    char *nodeset;
};

struct slurm_job {
    char id[SLURM_ID_SIZE];      /* as its tasks have it in SLURM_JOB_ID */
    char step[SLURM_ID_SIZE];    /* empty for the whole job */
    char element[SLURM_ID_SIZE]; /* "7_3", if it was named by a number that its array has too */
    uid_t user;
    VECTOR_OF(struct slurm_component) components; /* those that are to be read */
};

/* Takes "JOBID" or "JOBID.STEP", where a job may also be "7_3" or "7+1". A step that spans several
 * components is found whole, whichever of them is named. Call slurm_job_deinit even if it fails. */
bool slurm_job_find(struct slurm_job *job, const char *given, double timeout, struct error *error);
void slurm_job_deinit(struct slurm_job *job);

/* Sets `step` to the "JOBID.STEP" that an srun at or below this process runs, if there is one. The
 * caller frees it. Fails if Slurm does not answer. */
bool slurm_find_step(const struct host_processes *processes, pid_t ancestor, double timeout,
                     char **step, struct error *error);

#endif
