/* The search for the likely causes of a hang. Private to find_causes. */
#ifndef MPIQ_DIAGNOSIS_CAUSES_H
#define MPIQ_DIAGNOSIS_CAUSES_H

#include "diagnosis/collectives.h"

#include "diagnosis/findings.h"
#include "diagnosis/messages.h"
#include "diagnosis/sets.h"

enum cause {
    PEER_DIED,
    WRONG_COMMUNICATOR,
    TAG_MISMATCH,
    NOT_STARTED,
    WRONG_PEER,
    PEER_FINALIZED,
    SEND_ASTRAY,
    BUFFERING,
    LOCK_HELD,
    ROOT_MISMATCH,
    KIND_MISMATCH,
    COMMUNICATOR_MISMATCH,
    RECEIVE_CYCLE,
    MISSING_SEND,
    SKIPPED,
    CAUSE_COUNT
};

struct search {
    struct job *job;
    struct cases cases[CAUSE_COUNT];
    bool *set_seen;
    /* By rank: a mismatch explains a receive of it, or has found a message of it unwanted. */
    bool *receiver_explained, *sender_explained;
};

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

/* A collective that a rank waits in or for. */
struct collective {
    const struct call *call;
    const struct step *step;
    int view, absent;
};

void examine_collective(struct search *search, const struct collective *collective);
void examine_lock(struct search *search, const struct call *call);

#endif
