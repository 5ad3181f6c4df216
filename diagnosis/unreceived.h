/* Works out from the recorder's histories and digests which messages were sent and never received.
 */
#ifndef MPIQ_DIAGNOSIS_UNRECEIVED_H
#define MPIQ_DIAGNOSIS_UNRECEIVED_H

#include "diagnosis/job.h"

/* Adds the `missing` messages of a channel to the job's operations; false if their tags cannot be
 * told.
 * `digest` is the sum of the digests of their tags. */
bool add_unreceived_messages(struct job *job, const struct channel *channel, uint64_t missing,
                             uint64_t digest);

#endif
