/* Sequences of ranks, kept as strided runs so that their size does not grow with the job, and
 * their text: "0-2,5", "0-98:2", "7-0". A set is such a sequence in ascending order. */
#ifndef MPIQ_SUPPORT_RANK_SET_H
#define MPIQ_SUPPORT_RANK_SET_H

#include "support/error.h"
#include "support/memory.h"

/* Ranks are below this, and no sequence is longer. */
enum { RANK_LIMIT = 1 << 24 };

struct rank_run {
    int first;
    int step; /* never 0 */
    int count;
};

/* Zero it to begin. */
struct rank_set {
    VECTOR_OF(struct rank_run) runs;
    int count;
};

void rank_set_deinit(struct rank_set *set);
void rank_set_append(struct rank_set *set, int rank);

/* Fills an empty set. Blanks around numbers are allowed, and "" has no ranks. */
bool rank_set_parse(struct rank_set *set, const char *text, struct error *error);

/* The caller frees the text. Sets are written without strides, groups with them. */
char *rank_set_text(const struct rank_set *set);
char *rank_group_text(const struct rank_set *group);

/* The rank at a position, and the position of a rank; -1 if none. Linear in the runs. */
int rank_set_at(const struct rank_set *set, int position);
int rank_set_find(const struct rank_set *set, int rank);

/* All `count` ranks in order; the caller frees them. */
int *rank_set_expand(const struct rank_set *set);

#endif
