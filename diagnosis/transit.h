/* Whether a message may be on its way to a rank: by counters where there are any, and otherwise by
 * what the receiver's transport shows. */
#ifndef MPIQ_DIAGNOSIS_TRANSIT_H
#define MPIQ_DIAGNOSIS_TRANSIT_H

#include "diagnosis/job.h"

/* Compares what each rank has sent with what its peers have got. Where only the recorder has
 * counted, this adds the messages that were sent and never received to the job's operations. */
void balance_channels(struct job *job);

/* Notes a send that may be held at its sender, or be on its way. */
void note_loose_send(struct job *job, const struct operation *send);

/* Why a message that is in no queue may yet reach this receive. */
doubt_set transit_doubts(struct job *job, const struct operation *receive);

/* What the counters say of one channel; nothing if they balance, or if there are none. */
doubt_set channel_doubts(const struct job *job, const char *id, int from, int to);

/* Why something that `peer` has sent may yet reach `rank`, judged without counters. */
doubt_set wire_doubts(const struct job *job, const struct rank *rank, const struct rank *peer);

/* Why equal samples of a rank may hide that this operation of it is moving. */
doubt_set progress_doubts(const struct rank *rank, const struct operation *operation);

#endif
