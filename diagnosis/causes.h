/* The search for the likely causes of a hang. Private to find_causes. */
#ifndef MPIQ_DIAGNOSIS_CAUSES_H
#define MPIQ_DIAGNOSIS_CAUSES_H

#include "diagnosis/candidates.h"
#include "diagnosis/collectives.h"
#include "diagnosis/messages.h"
#include "diagnosis/sets.h"
#include "diagnosis/strays.h"

struct search {
    struct job *job;
    struct candidates candidates;
    struct strays strays;
    bool *set_seen;
    /* By rank: a mismatch explains a receive of it, or has found a message of it unwanted. */
    bool *receiver_explained, *sender_explained;
    bool has_explanation; /* some mismatch is likely, or better */
    bool *has_rival;      /* by rank: a mismatch fits its wait, and no more */
    bool *in_even_cycle;  /* by rank; see examine_cycle */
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

/* Notes that a mismatch between a receiver and a sender has been proposed with this support. */
void note_explanation(struct search *search, int receiver, int sender, enum support support);
/* "Rank 0 wants tag 7 from rank 1" */
void say_wish(struct words *words, const struct operation *receive);

/* ---- causes_wildcards.c ---- */

/* True if that is the likely reason why the receive has no message. */
bool find_wildcard_mistake(struct search *search, const struct call *call,
                           const struct operation *receive);
/* True if another rank's message of a later round may have taken the send's place. */
bool find_overtaken_send(struct search *search, const struct operation *send);
/* Whether the receive's source may have sent a message that a wildcard took, leaving no trace. */
bool wildcard_may_be_unseen(const struct job *job, const struct operation *receive);
void propose_unseen_wildcard(struct search *search, const struct operation *receive,
                             const struct stray *stray, enum support support);

/* ---- causes_envelopes.c ---- */

/* A receive that no call waits for is compared only with sends that hold their ranks up. */
void find_near_miss(struct search *search, const struct operation *receive, bool is_awaited);

/* ---- causes_requests.c ---- */

/* True if the transfer's other half is likely to be a persistent request that was not started. */
bool find_unstarted(struct search *search, const struct operation *waiting);
void examine_requests(struct search *search, const struct call *call);
void examine_finalize(struct search *search, const struct call *call);

/* ---- causes_messages.c ---- */

/* These leave out what the rules above have explained. Cycles are examined first. */
void examine_receive(struct search *search, const struct call *call,
                     const struct operation *receive);
void examine_send(struct search *search, const struct call *call, const struct operation *send);
void examine_cycle(struct search *search, const struct rank_set *cycle);
/* Comes after all other rules. */
void settle_order_causes(struct search *search);

/* ---- causes_collectives.c ---- */

enum collective_scope {
    ONLY_CONTRADICTIONS, /* what would be a mistake even in a job that is merely slow */
    RANKS_AT_FAULT,
    ALL_STUCK_RANKS, /* also those that are merely stuck behind others */
};

/* In collectives, windows and files. It leaves out members whose receives are explained. */
void find_collective_causes(struct search *search, enum collective_scope scope);

#endif
