/* What follows from a job having more than one MPI_COMM_WORLD (collect/worlds.h). */
#ifndef MPIQ_DIAGNOSIS_WORLDS_H
#define MPIQ_DIAGNOSIS_WORLDS_H

#include "diagnosis/job.h"

/* Call it after job_add_record. job->worlds stays NULL in an ordinary job. */
void worlds_add_record(struct job *job, const struct rank_record *record, int number);
void worlds_destroy(struct worlds *worlds);

/* Whether a send or a receive has its peer in another job, which is seen to have ended. */
bool needs_ended_job(struct job *job, const struct operation *transfer);

/* Call it last: it puts its causes before all other findings. */
void find_world_findings(struct diagnosis *diagnosis);

#endif
