/* The passes over a job that follow match_messages, in their order. */
#ifndef MPIQ_DIAGNOSIS_PASSES_H
#define MPIQ_DIAGNOSIS_PASSES_H

#include "diagnosis/job.h"

void build_waits(struct job *job);                      /* waits.c */
void find_verdict(struct diagnosis *diagnosis);         /* verdict.c, which uses the next two */
void find_cycles(struct diagnosis *diagnosis);          /* cycles.c */
void find_causes(struct diagnosis *diagnosis);          /* causes.c */
void find_causes_of_stall(struct diagnosis *diagnosis); /* causes.c */
void find_gaps(struct diagnosis *diagnosis);            /* gaps.c */
void find_activities(struct diagnosis *diagnosis);      /* activity.c */

#endif
