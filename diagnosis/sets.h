/* Sets of ranks that many calls share, so that a barrier or a wildcard costs one edge a rank. */
#ifndef MPIQ_DIAGNOSIS_SETS_H
#define MPIQ_DIAGNOSIS_SETS_H

#include "diagnosis/job.h"

/* Adds to an ascending set, in runs without strides. */
void ranks_add(struct rank_set *ranks, int rank);
int compare_ranks(const void *left, const void *right);
int set_create(struct job *job, bool any);
void set_add(struct job *job, int set, int rank);
/* NONE if the group is unknown. */
int set_of_group(struct job *job, const char *group);
/* The same, if the allowance covers one more walk over it. */
int set_to_walk(struct job *job, const char *group);
int set_node(struct job *job, int set, enum node_kind kind);
/* Holds if the library of any of them may yet send or receive. */
int set_engine_node(struct job *job, int set);
/* The range string of a call's links, without its own rank; NULL if it has none. Long sets are
 * left out on request. */
char *links_text(const struct job *job, const struct call *call, bool omits_long_sets, bool *any);
/* Whether the link is to a long set that counts in a call whose mode is `any`, or is not. */
bool is_link_to_long_set(const struct job *job, const struct link *link, bool any);

#endif
