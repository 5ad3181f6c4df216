/* Taking in one record. Nothing in it is trusted: what is missing or malformed is unknown. */
#ifndef MPIQ_DIAGNOSIS_INTAKE_H
#define MPIQ_DIAGNOSIS_INTAKE_H

#include "diagnosis/job.h"

void job_add_record(struct job *job, const struct rank_record *record, int number);

/* See rank.progress_mark. */
uint64_t progress_mark_of(const struct rank_record *record);

#endif
