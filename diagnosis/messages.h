/* Joins the two ends of every channel: which messages have been sent and not received, and whether
 * a send or a receive can complete with no further step by any program. */
#ifndef MPIQ_DIAGNOSIS_MESSAGES_H
#define MPIQ_DIAGNOSIS_MESSAGES_H

#include "diagnosis/job.h"

void match_messages(struct job *job);

/* NULL unless a receive asked about it. */
struct envelope *envelope_at(const struct job *job, const char *id, int to, int from, int tag);
/* None if only something that its peer has yet to do can complete the operation. */
doubt_set transfer_doubts(struct job *job, struct operation *operation);

#endif
