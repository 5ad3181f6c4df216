/* What the reader of a network layer (UCX, libfabric) gives to the reader of the MPI above it. The
 * layer matches messages by a 64-bit tag; only the MPI's reader knows what the tag's bits mean. */
#ifndef MPIQ_READERS_NETWORK_H
#define MPIQ_READERS_NETWORK_H

#include "mpihandles_interface.h"
#include "readers/target.h"

/* One receive, send or unexpected message. Begin with network_blank_operation. */
struct network_operation {
    bool has_tag; /* If false, `tag` and `mask` say nothing. */
    uint64_t tag;
    /* The bits of `tag` that a message must match: all ones for a send or a message. libfabric's
     * "ignore" is the complement of this. */
    uint64_t mask;
    /* The room of a receive, or the whole size of a send or a message; or MPIDBG_UNKNOWN. */
    int64_t bytes;
    mqs_taddr_t buffer; /* 0 if unknown */
    /* The address by which the MPI knows the operation: UCX's request, or the context that was
     * given to libfabric. It is 0 for an unexpected message. */
    mqs_taddr_t request;
    /* A value that an incomplete send shares with its unexpected message at the receiver, and with
     * no other incomplete send of the same process; 0 if there is none. */
    uint64_t token;
    /* The other side, as the layer names it: the address of a UCX endpoint, or an index in
     * libfabric's address vector. It is MPIDBG_ANY for a receive that the layer does not restrict
     * to one address, and MPIDBG_UNKNOWN if it cannot be told. */
    int64_t endpoint;
    /* The immediate data that came with a message, in which MPICH over libfabric puts the sender's
     * rank; or MPIDBG_UNKNOWN. */
    int64_t immediate;
    /* The message that a receive has matched, if `has_match`. */
    bool has_match;
    uint64_t matched_tag;
    int64_t matched_bytes;
    mqs_taddr_t callback; /* what the layer will call when a send completes; 0 if unknown */
    bool is_released;     /* The MPI has let go of it, so no call can wait for it. */
    int state;            /* enum mpidbg_state_t: PENDING, MATCHED or COMPLETE */
    /* enum mpidbg_operation_info_bitmap_t: SYNCHRONOUS, SENDER_WAITS, and BLOCKING for a request
     * that lies on a stack. */
    int flags;
};

typedef LIST_OF(struct network_operation) network_operation_list;

enum network_inbound {
    NETWORK_INBOUND_UNKNOWN, /* Some transport cannot be seen, and the others are empty. */
    NETWORK_INBOUND_DRAINED, /* Every transport by which a message can arrive is seen, and empty. */
    NETWORK_INBOUND_PENDING  /* Something has arrived that the layer has yet to handle. */
};

/* One matcher: a UCX worker or a libfabric endpoint. Zero it to begin. Its lists lie in the
 * target's scratch arena. A list's extent is EXTENT_WHOLE only if nothing can be missing from it.
 */
struct network {
    char name[32]; /* for the user, such as "UCX 1.13" or "libfabric tcp" */

    /* Why something is missing. `reason` is static text without a percent sign, or NULL. */
    enum problem problem;
    const char *reason;

    network_operation_list posted;     /* receives that wait for a message, in matching order */
    network_operation_list unexpected; /* messages that wait for a receive, in matching order */
    /* Sends that the MPI has not yet taken back, those held at the sender included. */
    network_operation_list sends;
    /* Receives that have left `posted`, and that the MPI has not yet taken back. */
    network_operation_list matched;
    /* Requests in use that are none of the above. Only `request` and `state` are known. */
    network_operation_list others;

    /* A digest of all that changes when a message moves, and of nothing that changes while the
     * process merely polls. If `progress_is_partial`, messages can move and leave it the same. */
    uint64_t progress;
    bool progress_is_partial;
    enum network_inbound inbound;
};

/* A pending operation of which nothing else is known. */
struct network_operation network_blank_operation(void);

/* Appends a copy. On failure it notes PROBLEM_NO_MEMORY or PROBLEM_TOO_LARGE, and gives false. */
bool network_add(struct target *target, struct network *network, network_operation_list *list,
                 const struct network_operation *operation);

/* Notes the first problem. PROBLEM_NONE is ignored. */
void network_note_problem(struct network *network, enum problem problem, const char *reason);

/* Mixes a value into `progress`. The order of the values matters. */
void network_digest(struct network *network, uint64_t value);

/* The bits of enum mpidbg_process_info_bitmap_t that follow from `inbound` and
 * `progress_is_partial`. A network that has a problem is never called drained. */
int network_process_flags(const struct network *network);

#endif
