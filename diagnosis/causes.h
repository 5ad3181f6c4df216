/* The search for the likely causes of a hang. Private to find_causes. */
#ifndef MPIQ_DIAGNOSIS_CAUSES_H
#define MPIQ_DIAGNOSIS_CAUSES_H

#include "diagnosis/candidates.h"
#include "diagnosis/collectives.h"
#include "diagnosis/messages.h"
#include "diagnosis/sets.h"

struct search {
    struct job *job;
    struct candidates candidates;
    bool *set_seen;
    /* By rank: a mismatch explains a receive of it, or has found a message of it unwanted. */
    bool *receiver_explained, *sender_explained;
};

/* As `propose`, for a case with no evidence besides what is seen: gives the words for that. */
static inline struct words *propose_case(struct search *search, const struct cause_kind *kind,
                                         enum support support, int rank, int other)
{
    struct candidate *candidate = propose(&search->candidates, kind, support, rank, other);
    return candidate ? &candidate->seen : NULL;
}

/* ---- causes_peers.c ---- */

/* True if the peer will never do anything again. */
bool find_gone_peer(struct search *search, const struct call *call, int peer);

/* ---- causes_messages.c ---- */

void find_near_miss(struct search *search, const struct operation *receive);
void find_wrong_peer(struct search *search, const struct operation *receive);
void find_send_astray(struct search *search, const struct operation *receive);
/* These leave out what the three above have explained. */
void examine_receive(struct search *search, const struct call *call,
                     const struct operation *receive);
void examine_send(struct search *search, const struct call *call, const struct operation *send);
void examine_cycle(struct search *search, const struct rank_set *cycle);

/* ---- causes_collectives.c ---- */

enum collective_scope {
    ONLY_CONTRADICTIONS, /* what would be a mistake even in a job that is merely slow */
    RANKS_AT_FAULT,
    ALL_STUCK_RANKS, /* also those that are merely stuck behind others */
};

/* In collectives, windows and files. It leaves out members whose receives are explained. */
void find_collective_causes(struct search *search, enum collective_scope scope);

#endif
