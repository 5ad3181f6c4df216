/* The part of a rank record that describes sends, receives, unexpected messages and calls. */
#ifndef MPIQ_SNAPSHOT_TYPES_OPERATIONS_H
#define MPIQ_SNAPSHOT_TYPES_OPERATIONS_H

#include "mpihandles_interface.h"
#include "snapshot/values.h"

struct vendor_pair {
    const char *key;
    const char *value;
};
typedef LIST_OF(struct vendor_pair) vendor_list;

/* An object has a type where it stands alone, in a `struct any_object`. */
enum object_type {
    OBJECT_COMM = FIRST_WORD,
    OBJECT_REQUEST,
    OBJECT_STATUS,
    OBJECT_ERRHANDLER,
    OBJECT_WINDOW,
    OBJECT_FILE,
    OBJECT_DATATYPE,
    OBJECT_GROUP,
    OBJECT_OP,
    OBJECT_INFO,
    OBJECT_SESSION,
    OBJECT_MESSAGE,
};
enum { HANDLE_KIND_COUNT = MPIDBG_OBJECT_MESSAGE + 1 };

enum transfer_state { STATE_PENDING = FIRST_WORD, STATE_MATCHED, STATE_COMPLETE, STATE_INACTIVE };

struct envelope_record {
    OBJECT_HEADER;
    struct number peer, world_peer, tag, bytes;
};

/* A send, a receive or an unexpected message. */
struct operation_record {
    OBJECT_HEADER;
    struct number peer, world_peer, tag, bytes, count, sequence;
    struct address buffer, request;
    const char *datatype, *datatype_description, *location;
    struct envelope_record *actual;
    text_list text;
    enum transfer_state state;
    bool probe, synchronous, buffered, blocking, sender_waits;
};
typedef LIST_OF(struct operation_record) operation_list;

enum { QUEUE_COUNT = mqs_unexpected_messages + 1 };

enum call_kind {
    CALL_KIND_OTHER = FIRST_WORD,
    CALL_KIND_WAIT_ALL,
    CALL_KIND_WAIT_ANY,
    CALL_KIND_POLL,
    CALL_KIND_COLLECTIVE,
    CALL_KIND_WINDOW,
    CALL_KIND_FILE,
    CALL_KIND_FINALIZE,
};

/* What one member gives to a collective, or expects from it: `count` items for each peer in that
 * direction or, for the v and w forms, `counts[i]` for rank i (for a neighbourhood collective, for
 * its i-th destination or source). Bytes are items times `type_size`. The w forms count bytes, with
 * a `type_size` of 1. `counts` is unknown for all but the latest few such calls. */
struct amount_record {
    OBJECT_HEADER;
    struct number count, type_size;
    number_list counts;
    const char *datatype;
};

/* The arguments of MPI_Intercomm_create. Only the local leader has more than `local_leader`. */
struct leaders_record {
    OBJECT_HEADER;
    struct number local_leader;                       /* a rank of the call's communicator */
    struct number remote_leader, world_remote_leader; /* the first is of `peer_communicator` */
    const char *peer_communicator;                    /* an id */
};

/* A call that a thread is in. A request's origin and a past collective have only the members before
 * `kind`. */
struct call_record {
    OBJECT_HEADER;
    const char *name, *location;
    struct number sequence, root, bytes;
    /* Of two calls or past messages of one rank, on whatever objects, the later has the higher
     * `order`. It means nothing between ranks. */
    struct number order;
    bool nonblocking;
    /* NULL where this member sends, or receives, nothing by its role, or the call has no data. */
    struct amount_record *sent, *received;
    const char *operation; /* of a reduction: as "MPI_SUM", or "user" for the program's own */
    struct leaders_record *leaders;
    struct number tag; /* of MPI_Comm_create_group, and of the leader in MPI_Intercomm_create */
    const char *group; /* the world ranks given to MPI_Comm_create_group, while it is in progress */
    enum call_kind kind;
    struct number thread;
    struct address stack_address;
    address_list requests;
    const char *communicator, *object; /* ids */
};
typedef LIST_OF(struct call_record) call_list;

/* All the collectives on one object that one place in the program has started, however long ago.
 * A line may have several such places. `first` and `last` are sequence numbers. */
struct call_site_record {
    OBJECT_HEADER;
    const char *name, *location;
    struct number calls, first, last;
};
typedef LIST_OF(struct call_site_record) call_site_list; /* by `first`; partial if too many */

#endif
