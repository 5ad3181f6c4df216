/* Collects the cases of one finding: all their ranks, and the words of the first. */
#ifndef MPIQ_DIAGNOSIS_FINDINGS_H
#define MPIQ_DIAGNOSIS_FINDINGS_H

#include "diagnosis/words.h"

struct finding_kind {
    const char *kind, *title, *fix;
};

/* Zero it to begin. */
struct cases {
    VECTOR_OF(int) ranks;
    size_t count;
    struct words words;
};

/* Counts a case between two ranks, of which `other` may be negative. Gives the words to write it
 * in if it is the first, and otherwise NULL. */
struct words *add_case(struct cases *cases, int rank, int other);
/* Adds the finding if it has a case, and ends `cases`. */
void add_finding(struct diagnosis *diagnosis, const struct finding_kind *kind, struct cases *cases,
                 enum finding_role role);
void finding_deinit(struct finding *finding);

#endif
