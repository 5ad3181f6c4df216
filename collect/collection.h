/* Inside gather: one run of it, and the sources that feed it. */
#ifndef MPIQ_CLI_GATHERING_H
#define MPIQ_CLI_GATHERING_H

#include "collect/collect.h"
#include "collect/local_jobs.h"
#include "snapshot/file/file.h"

struct gathering {
    const struct job_choice *choice;
    const struct gather_request *request;
    struct gather_totals *totals;
    struct snapshot_consumer consumer; /* takes this run's records and warnings */

    /* Set by a source that should give every rank: what to tell the user if it does not. */
    struct error absence_advice;

    int readable;
    VECTOR_OF(bool) seen;     /* by rank */
    struct error first_error; /* of the ranks that have one */
    struct error newest_loss;
};

bool gathering_wants(const struct gathering *gathering, int rank);

/* Counts and delivers a record, unless --ranks leaves it out. */
void gathering_add(struct gathering *gathering, const json_t *record);

/* Warns of something that could not be read and has no rank, and so no record. */
void gathering_lose(struct gathering *gathering, const char *message);

void gathering_warn(struct gathering *gathering, const char *message);

bool gather_local_job(struct gathering *gathering, const struct local_jobs *jobs,
                      const struct local_job *job, struct error *error);
bool gather_pids(struct gathering *gathering, struct error *error);
bool gather_cores(struct gathering *gathering, struct error *error);
bool gather_slurm(struct gathering *gathering, const char *job_and_step, struct error *error);
bool gather_hosts(struct gathering *gathering, struct error *error);

/* "JOBID.STEP" of the step that an srun at or below this process runs, or NULL. The caller frees
 * it. */
char *slurm_step_below(const struct host_processes *processes, pid_t ancestor, double timeout);

#endif
