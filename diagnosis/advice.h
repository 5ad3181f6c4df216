/* What to try next, fitted to how the job was started and read: advice never names a command that
 * the user has just run, or one that would show nothing new. */
#ifndef MPIQ_DIAGNOSIS_ADVICE_H
#define MPIQ_DIAGNOSIS_ADVICE_H

#include "diagnosis/job.h"

const char *advice_on_doubt(const struct diagnosis *diagnosis, const struct doubt_words *doubt,
                            const struct rank *rank);
const char *advice_on_unread(const struct diagnosis *diagnosis, const struct rank *rank);

/* Whether the rank's queues are cut short for a reason that lasts, which its `problem` gives. */
bool has_lasting_problem(const struct rank *rank);

#endif
