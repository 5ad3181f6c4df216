/* Ties each pending send to its unexpected message, and judges sends. */
#ifndef MPIQ_DIAGNOSIS_SENDS_H
#define MPIQ_DIAGNOSIS_SENDS_H

#include "diagnosis/job.h"

/* Sets `message` in both, and fills in what the send's own runtime does not keep. */
void tie_sends_to_messages(struct job *job);

/* Why the send may complete with no further step by its receiver's program. */
doubt_set send_doubts(const struct job *job, const struct operation *send);

#endif
