/* Why a rank that looks stuck is not proved to be. */
#ifndef MPIQ_DIAGNOSIS_DOUBTS_H
#define MPIQ_DIAGNOSIS_DOUBTS_H

#include "diagnosis/job.h"

/* The first doubt about the rank itself or about what it waits for. */
enum doubt doubt_about(const struct job *job, const struct rank *rank);

/* Whether a rank that is not proved stuck may be on its way, rather than merely hard to see. */
bool may_be_moving(const struct job *job, const struct rank *rank);

#endif
