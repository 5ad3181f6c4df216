/* The nodes of the wait-for graph that stand for operations. Each holds if its operation may
 * complete. */
#ifndef MPIQ_DIAGNOSIS_OPERATION_NODES_H
#define MPIQ_DIAGNOSIS_OPERATION_NODES_H

#include "diagnosis/job.h"

/* Two proofs about one thing: it may go on only if both allow it. */
int join_proofs(struct job *job, int first, int second);

/* A node that counts in a proof, but does not make a rank one that others are said to wait for. */
int unlikely(struct job *job, int node);

bool is_internal_transfer(const struct operation *operation);

/* Holds if a nonblocking collective on the communicator may get further. */
int background_node(struct job *job, struct view *view);

enum awaited_choice { ALL_THAT_MAY_BE_AWAITED, ONLY_THE_LIKELY };

/* Holds if enough of a call's `awaited` operations may complete: one of them, or else all. It is
 * UNKNOWN_NODE if none is incomplete. Marks those that the report shows. */
int awaited_node(struct job *job, struct call *call, enum awaited_choice choice, bool any);

#endif
