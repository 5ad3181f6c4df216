/* The counters of messages that each rank keeps for each of its peers. A barrier alone gives every
 * rank of a large job dozens of peers, and nearly all those counters balance. So they are kept in
 * eight bytes each, and only a pair of ranks that needs more gets a channel. */
#ifndef MPIQ_DIAGNOSIS_COUNTS_H
#define MPIQ_DIAGNOSIS_COUNTS_H

#include "diagnosis/job.h"

/* Adds to the counts of a view, which must be the newest to have any. End with sort_counts. */
void add_counts(struct job *job, struct view *view, int peer, struct message_counts counts);
/* False if a peer is there twice, so that neither of its counts can be trusted. */
bool sort_counts(struct job *job, const struct view *view);

/* What `from` has sent and `to` has taken; 0 where a rank has no such counter. */
struct message_counts counts_between(const struct job *job, const char *id, int from, int to);

/* Adds a channel wherever a sender and a receiver that both count do not plainly agree. */
void add_unbalanced_channels(struct job *job);

#endif
