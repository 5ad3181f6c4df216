/* Where the ranks of a finished diagnosis are: in the user's code, and on which host. */
#ifndef MPIQ_DIAGNOSIS_PLACES_H
#define MPIQ_DIAGNOSIS_PLACES_H

#include "diagnosis/callers.h"
#include "diagnosis/diagnosis.h"

struct rank_process {
    const char *host; /* "" if unknown */
    int64_t pid;      /* 0 if unknown */
};

struct rank_process diagnosis_process(const struct diagnosis *diagnosis, int rank);

/* Fills an empty set with the ranks to look at first, `limit` at most: one from each of the
 * smallest groups that hold up the rest, or all such ranks if they are very few. */
void diagnosis_key_ranks(const struct diagnosis *diagnosis, const struct folding *folding,
                         int limit, struct rank_set *ranks);

typedef VECTOR_OF(const struct code_frame *) frame_path; /* outermost first */

struct caller_summary {
    const char *function, *location; /* of the user's own frame; "" if unknown */
    const char *through;             /* as in struct caller */
    frame_path outer;                /* the user's frames outside that one; free the items */
};

/* For a call of diagnosis_call. */
struct caller_summary diagnosis_caller(const struct diagnosis *diagnosis, int rank, int index);

/* A frame that is worth showing, and what it has called; that is "" if unknown. */
struct side_frame {
    const struct code_frame *frame;
    const char *callee;
};

/* Ranks that have come the same way. */
struct side {
    struct rank_set ranks;
    /* Those at which it parts from another side, and the user's innermost. Outermost first. */
    VECTOR_OF(struct side_frame) frames;
};

struct parting {
    const struct code_frame *function; /* the outermost in which sides part; NULL if none do */
    VECTOR_OF(struct side) sides;      /* in rank order */
    int ranks_left_out;
};

/* Keeps the `limit` sides that matter most. */
void diagnosis_parting(const struct diagnosis *diagnosis, size_t limit, struct parting *parting);
void parting_deinit(struct parting *parting);

#endif
