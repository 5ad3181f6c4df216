/* The causes that might explain a hang, each with its evidence, and the choice among them.
 *
 * A rule that finds a case of some cause proposes it, with the support that the evidence gives it.
 * Of each kind the best supported cases are kept, and the first of those puts it into words:
 *
 *     struct candidate *candidate = propose(candidates, &tag_mismatch, SUPPORT_SHOWN, rank, peer);
 *     if (candidate) {
 *         say(&candidate->seen, "Rank %d wants ...", rank);
 *         say(evidence_against(candidate), "Rank %d may have meant to receive it later.", rank);
 *     }
 */
#ifndef MPIQ_DIAGNOSIS_CANDIDATES_H
#define MPIQ_DIAGNOSIS_CANDIDATES_H

#include "diagnosis/findings.h"

/* Define one as a static constant next to its rule. Several may have the same `kind`, each with a
 * fix of its own; the best supported of them is reported. */
struct cause_kind {
    const char *kind, *title, *fix;
    /* What to look at to tell it from its rivals, as a sentence. It may be NULL if the cause is
     * never proposed with less than SUPPORT_SHOWN. */
    const char *check;
};

typedef VECTOR_OF(struct words) sentence_vector;

struct candidate {
    const struct cause_kind *kind;
    enum support support;
    size_t order;      /* of equally supported ones, the one that was proposed first leads */
    struct words seen; /* what points to it, in whole sentences */
    sentence_vector pros, cons;
    struct cases cases;
};

/* Zero it to begin, and end with choose_causes. */
struct candidates {
    VECTOR_OF(struct candidate *) list;
    size_t proposals;
};

/* Counts a case between two ranks, of which `other` may be negative. Gives the candidate to put
 * into words if this is the best case of its kind so far, and otherwise NULL. */
struct candidate *propose(struct candidates *candidates, const struct cause_kind *kind,
                          enum support support, int rank, int other);
/* Adds a rank to those that the latest proposal concerns, which had this kind and support. */
void propose_rank(struct candidates *candidates, const struct cause_kind *kind,
                  enum support support, int rank);
/* These begin a further sentence of evidence. The result lasts until the next call. */
struct words *evidence_for(struct candidate *candidate);
struct words *evidence_against(struct candidate *candidate);

/* Whether some cause has been proposed with at least this support. */
bool has_candidate(const struct candidates *candidates, enum support support);

/* Adds the candidates as findings, the best supported first, and ends `candidates`. If several
 * lead and none is shown, the finding `undecided` goes before them. */
void choose_causes(struct diagnosis *diagnosis, struct candidates *candidates);

#endif
