/* The part of a rank record that describes communicators, with their queues and counters. */
#ifndef MPIQ_SNAPSHOT_TYPES_COMMUNICATORS_H
#define MPIQ_SNAPSHOT_TYPES_COMMUNICATORS_H

#include "snapshot/types/operations.h"

enum topology_kind {
    TOPOLOGY_NONE = FIRST_WORD,
    TOPOLOGY_CARTESIAN,
    TOPOLOGY_GRAPH,
    TOPOLOGY_DISTRIBUTED_GRAPH,
};

struct topology_record {
    OBJECT_HEADER;
    enum topology_kind kind;
    number_list dims;
    LIST_OF(enum truth) periods;
    number_list index, edges, sources, destinations, source_weights, destination_weights;
};

struct internal_operations_record {
    OBJECT_HEADER;
    operation_list queues[QUEUE_COUNT]; /* as in a communicator */
};

struct attribute_record {
    OBJECT_HEADER;
    struct number keyval;
    const char *name, *value;
};

enum lock_mode { LOCK_MODE_SHARED = FIRST_WORD, LOCK_MODE_EXCLUSIVE };

struct lock_record {
    OBJECT_HEADER;
    enum lock_mode mode;
    struct number target;
};

/* A window or a file. */
struct derived_record {
    OBJECT_HEADER;
    const char *id;
    struct address handle;
    const char *name;
    struct number collectives;
    const char *errhandler;
    struct lock_record lock;
    const char *location; /* where it was made */
    struct number fences;
    /* World ranks, as in a communicator's `group`. The first is present from the start of
     * MPI_Win_start to the end of MPI_Win_complete, the second from MPI_Win_post to the end of
     * MPI_Win_wait or a successful MPI_Win_test. */
    const char *access_group, *exposure_group;
    /* Its latest collectives, oldest first, the one in progress included. The calls that open and
     * close those epochs are among them, without a `sequence`. */
    call_list recent;
    call_site_list sites;
};
typedef LIST_OF(struct derived_record) derived_list;

struct collectives_record {
    OBJECT_HEADER;
    struct number started;
    enum truth in_progress;
    const char *name;
    struct number root;
    call_list recent; /* oldest first, with those in progress */
    call_site_list sites;
};

struct peer_traffic_record {
    OBJECT_HEADER;
    struct number peer, world_peer, sent, arrived, received;
    struct address sent_digest, received_digest;
};

struct traffic_record {
    OBJECT_HEADER;
    struct number bits;
    LIST_OF(struct peer_traffic_record) peers;
};

enum message_direction { DIRECTION_SENT = FIRST_WORD, DIRECTION_RECEIVED };

struct past_message_record {
    OBJECT_HEADER;
    enum message_direction direction;
    struct number peer, world_peer, tag, bytes, sequence;
    const char *location;
    struct number order;      /* as in a call: when it was sent, or when its receive ended */
    bool any_source, any_tag; /* the receive or probe had this wildcard */
    bool synchronous, buffered;
};
typedef LIST_OF(struct past_message_record) past_message_list;

struct comm_record {
    OBJECT_HEADER;
    enum object_type type;
    const char *id, *name;
    struct address handle;
    struct number fortran_handle, rank, size;
    bool predefined, freed, internal, null;
    bool destroyed; /* It is `freed` and out of use, and is listed only for its counts. */
    const char *group, *remote_group; /* the latter is absent unless it is an intercommunicator */
    struct number outside_members;    /* of other jobs; absent if there is none */
    const char *errhandler;
    struct topology_record topology;
    operation_list queues[QUEUE_COUNT]; /* `sends`, `receives` and `unexpected`, by mqs_op_class */
    struct internal_operations_record internal_operations;
    LIST_OF(struct attribute_record) attributes;
    address_list requests;
    derived_list windows, files;
    struct collectives_record collectives;
    vendor_list vendor;
    struct traffic_record traffic;
    /* Where the rank sees matching, `sequence` here still counts only the program's messages with
     * that peer, and is not that of `traffic` and the queues. */
    past_message_list history;
    past_message_list probed; /* what the latest probes with a wildcard found; no `sequence` */
    derived_list freed_windows, closed_files; /* the latest few */
    struct call_record *origin; /* the call that made it; `communicator` is the parent, if any */
};

#endif
