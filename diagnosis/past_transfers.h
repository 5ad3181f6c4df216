/* What a rank has done with messages and requests before it came to rest. Only causes use this. */
#ifndef MPIQ_DIAGNOSIS_PAST_TRANSFERS_H
#define MPIQ_DIAGNOSIS_PAST_TRANSFERS_H

#include <stdbool.h>
#include <stdint.h>

/* A message that the rank has sent, received or found with a probe. */
struct past_transfer {
    int view; /* NONE if the runtime no longer knows it; `peer` is then a position */
    int peer, tag;
    int64_t order; /* greater for a later one */
    const char *location;
    bool is_send, is_probe, buffered;
    bool any_source, any_tag;
    bool unwaited;        /* its receive is a request that the program has yet to wait for */
    bool may_be_wildcard; /* the runtime has forgotten what that receive asked for */
};

/* A send or a receive that the program has freed, or a persistent one that is not started. */
struct idle_request {
    int view, peer, tag; /* the view may be NONE */
    const char *location, *freed_location;
    bool is_send, freed, started, synchronous;
    bool awaited; /* a wait that is in progress was given its stale handle */
};

#endif
