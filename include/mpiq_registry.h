/* The registry: records that an MPI runtime keeps, so that libmpiq_dll.so can show its queues and
 * handles in any debugger, even when the runtime is stripped.
 *
 * The runtime owns every record, usually as a member of its own object, and whatever a record
 * points to. A debugger may stop the process at any instruction, so:
 *   1. Fill a record in before linking it, and unlink it before freeing it or what it points to.
 *   2. Put mpiq_change_begin and mpiq_change_end around steps that make sense only together, such
 *      as counting a message and queueing it. Never wait for another process between the two.
 *   3. Let one thread at a time call these functions, by the lock that guards the runtime's queues.
 *
 * Ranks, tags, states and flags are the MPIDBG_ constants of mpihandles_interface.h, which also
 * gives the meaning of the members that it shares. Use MPIDBG_UNKNOWN for a number that the runtime
 * cannot tell. Members named `reserved` stay 0. A `vendor` member is NULL, or points to strings
 * key, value, key, value, ..., NULL. */
#ifndef MPIQ_REGISTRY_H
#define MPIQ_REGISTRY_H

#include "mpihandles_interface.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only if the meaning of a member does. Sizes and offsets are read from the process. */
enum { MPIQ_REGISTRY_VERSION = 1 };
#define MPIQ_REGISTRY_MAGIC "MPIQREG"

/* ---- Lists ---- */

/* The first member of each record that can be in a list. A record is in at most one. */
struct mpiq_link {
    struct mpiq_link *next; /* NULL at the end; debuggers walk only forwards */
    struct mpiq_link *previous;
    struct mpiq_list *list; /* NULL while in none */
};

/* Empty when zeroed. */
struct mpiq_list {
    struct mpiq_link *first;
    struct mpiq_link *last;
};

/* ---- Requests and messages ---- */

struct mpiq_generalized {
    uint64_t query_function;
    uint64_t free_function;
    uint64_t cancel_function;
    uint64_t extra_state;
};

/* A request, the operation of a blocking call, or an unexpected message. A started send, receive or
 * probe is in a queue of its communicator until a wait or a test retires it. Every other request,
 * inactive persistent ones included, is in mpiq_registry.requests. */
struct mpiq_request {
    struct mpiq_link link;
    struct mpiq_comm *comm; /* or NULL */
    const void *buffer;
    const char *datatype; /* its name, or NULL */
    const char *origin;   /* the function that made it, as "MPI_Irecv", or NULL */
    const void *call_site;
    const struct mpiq_generalized *generalized; /* or NULL */
    const char *const *vendor;
    uint64_t handle; /* the MPI_Request; 0 stands for this record's address */
    int64_t bytes;
    int64_t count;
    int64_t sequence; /* from mpiq_count_sent, mpiq_count_arrived or mpiq_collective_begin */
    int32_t peer;     /* or the root of a collective */
    int32_t tag;
    int32_t kind;            /* enum mpidbg_request_kind_t */
    int32_t state;           /* enum mpidbg_state_t */
    int32_t flags;           /* enum mpidbg_request_info_bitmap_t */
    int32_t operation_flags; /* enum mpidbg_operation_info_bitmap_t */
    int32_t fortran_handle;
    /* The status: read once the state is matched or complete, so set it before the state. */
    int32_t error;
    int32_t actual_peer;
    int32_t actual_tag;
    int64_t actual_bytes;
    uint64_t reserved[2];
};

/* ---- Error handlers ---- */

struct mpiq_errhandler {
    struct mpiq_link link; /* in mpiq_registry.errhandlers */
    const char *name;      /* or NULL */
    const char *const *vendor;
    uint64_t handle;
    uint64_t callback; /* 0 for a predefined handler */
    int32_t fortran_handle;
    int32_t flags; /* enum mpidbg_errhandler_info_bitmap_t */
    uint64_t reserved[2];
};

/* ---- Communicators ---- */

/* World ranks: ranks[i] or, if `ranks` is NULL, first + i * stride. */
struct mpiq_group {
    const int32_t *ranks;
    int32_t size;
    int32_t first;
    int32_t stride;
    int32_t reserved;
};

struct mpiq_ints {
    const int32_t *items;
    int32_t count;
    int32_t reserved;
};

/* The communicator's flags say which members apply. Unweighted graphs leave the weights empty. */
struct mpiq_topology {
    struct mpiq_ints dims, periods;
    struct mpiq_ints index, edges;
    struct mpiq_ints sources, source_weights, destinations, destination_weights;
};

struct mpiq_attribute {
    struct mpiq_link link; /* in its communicator's `attributes` */
    const char *name;      /* as "MPI_TAG_UB"; NULL unless predefined */
    int64_t value;
    int32_t keyval;
    int32_t is_integer; /* otherwise the value is a pointer */
};

/* A window or a file. */
struct mpiq_derived {
    struct mpiq_link link; /* in its communicator's `derived` */
    uint64_t handle;
    uint64_t errhandler;
    int64_t id;
    int64_t collectives;
    int32_t kind; /* MPIDBG_OBJECT_WINDOW or MPIDBG_OBJECT_FILE */
    int32_t lock; /* enum mpidbg_lock_t */
    int32_t lock_target;
    union {
        int32_t reserved[5];
        int32_t has_journal; /* the record is the `object` of a struct mpiq_journaled */
    };
    char name[MPIDBG_MAX_OBJECT_NAME];
};

struct mpiq_traffic {
    int64_t sent;
    int64_t taken; /* arrived if the runtime sees matching, otherwise received */
    uint64_t sent_digest;
    uint64_t received_digest;
};

/* Counters come in blocks, made on first use, so that a large job pays only for its real peers. */
enum { MPIQ_TRAFFIC_BLOCK = 64 };

struct mpiq_message {
    int64_t sequence;
    int64_t bytes;
    uint64_t call_site;
    int32_t peer;
    int32_t tag;
};

/* A ring. Message n is at n % MPIQ_HISTORY_SLOTS, and the slot of the next one is never read. */
enum { MPIQ_HISTORY_SLOTS = 128 };

struct mpiq_history {
    struct mpiq_message *messages; /* made on first use */
    uint64_t count;
};

/* The first fourteen are the kinds of mqs_get_comm_coll_state. */
enum mpiq_collective_kind {
    MPIQ_BARRIER,
    MPIQ_BCAST,
    MPIQ_ALLGATHER,
    MPIQ_ALLGATHERV,
    MPIQ_ALLREDUCE,
    MPIQ_ALLTOALL,
    MPIQ_ALLTOALLV,
    MPIQ_REDUCE_SCATTER,
    MPIQ_REDUCE,
    MPIQ_GATHER,
    MPIQ_GATHERV,
    MPIQ_SCAN,
    MPIQ_SCATTER,
    MPIQ_SCATTERV,
    MPIQ_OTHER_COLLECTIVE,
    MPIQ_COLLECTIVE_KINDS
};

/* A ring. Collective n is at n % MPIQ_RECENT_COLLECTIVES, and the next one's slot is never read. */
enum { MPIQ_RECENT_COLLECTIVES = 16 };

struct mpiq_collective {
    const char *name;
    int32_t root;
    int32_t reserved;
};

/* What the runtime cannot tell about a communicator. */
enum mpiq_comm_unknown {
    MPIQ_UNKNOWN_TOPOLOGY = 0x01,
    MPIQ_UNKNOWN_ATTRIBUTES = 0x02, /* there may be more than those listed */
    MPIQ_UNKNOWN_DERIVED = 0x04,
    MPIQ_UNKNOWN_COLLECTIVES = 0x08,
    MPIQ_UNKNOWN_TRAFFIC = 0x10
};

struct mpiq_comm {
    struct mpiq_link link; /* in mpiq_registry.comms */
    /* Of struct mpiq_request, in matching order. */
    struct mpiq_list sends, receives, unexpected;
    uint64_t handle;
    /* Kept by the mpiq_count_ functions. */
    struct mpiq_traffic **traffic;
    struct mpiq_history sent, received;
    struct mpiq_group group;
    struct mpiq_group remote_group; /* of size 0 unless this is an intercommunicator */
    uint64_t id;                    /* equal on all members, below 2^63; 0 for MPI_COMM_WORLD */
    uint64_t errhandler;            /* its handle, or 0 */
    int32_t rank;
    int32_t fortran_handle;
    int32_t flags;   /* enum mpidbg_comm_info_bitmap_t */
    int32_t unknown; /* enum mpiq_comm_unknown */
    struct mpiq_list attributes;
    struct mpiq_list derived;
    const char *const *vendor;
    /* Kept by mpiq_collective_begin and mpiq_collective_end. */
    int64_t collectives;
    struct mpiq_collective recent_collectives[MPIQ_RECENT_COLLECTIVES];
    union {
        uint64_t reserved[4];
        struct mpiq_comm_journal *journal; /* or NULL */
    };
    uint32_t collective_calls[MPIQ_COLLECTIVE_KINDS];
    uint32_t collectives_active[MPIQ_COLLECTIVE_KINDS];
    struct mpiq_topology topology;
    char name[MPIDBG_MAX_OBJECT_NAME];
};

/* ---- Journals. They are optional, and help to name the cause of a hang. The structures of the
 * same names in mpihandles_interface.h say what the members mean. An `order` is the value that
 * mpiq_registry.progress had. Communicators go by their ids here, since they may be gone. ---- */

struct mpiq_amount {
    const char *datatype;  /* its name, or NULL */
    const int64_t *counts; /* NULL if they are not kept, or if there is a `count` */
    int64_t count;
    int64_t type_size;
    int32_t peers; /* the number of counts */
    int32_t reserved;
};

struct mpiq_past_call {
    const char *name;
    const void *call_site;
    const char *operation;          /* or NULL */
    const struct mpiq_group *group; /* or NULL */
    int64_t thread;
    int64_t order;
    int64_t sequence;
    int64_t bytes;
    struct mpiq_amount sent, received;
    uint64_t peer_comm;
    int32_t root;
    int32_t flags; /* enum mpidbg_past_call_info_bitmap_t */
    int32_t tag;
    int32_t local_leader;
    int32_t remote_leader;
    int32_t world_remote_leader;
    uint64_t reserved[2];
};

struct mpiq_call_site {
    const char *name;
    const void *call_site;
    int64_t calls, first, last;
};

struct mpiq_journal {
    /* A ring. Call n, from 0, is at n % call_slots, and the slot of the next one is never read. */
    struct mpiq_past_call *calls;
    struct mpiq_call_site *sites;
    const char *origin; /* the function that made the object, or NULL */
    const void *origin_site;
    int64_t call_count;
    int32_t call_slots;
    int32_t site_count;
    int32_t flags; /* enum mpidbg_journal_info_bitmap_t */
    int32_t reserved[5];
};

/* A window or a file with its journal. */
struct mpiq_journaled {
    struct mpiq_derived object;
    struct mpiq_journal journal;
    struct mpiq_group access_group, exposure_group; /* read only if the journal's flags say so */
    int64_t fences;
    uint64_t reserved[2];
};

/* A message's note is its order, shifted left by this, plus mpidbg_past_message_info_bitmap_t. */
enum { MPIQ_NOTE_SHIFT = 8 };

struct mpiq_comm_journal {
    struct mpiq_journal journal;
    struct mpiq_history probed;
    /* Beside each ring of messages, a ring of their notes. Set it before the first is counted. */
    const uint64_t *sent_notes, *received_notes, *probed_notes;
    struct mpiq_list freed_derived; /* the latest few, of struct mpiq_journaled */
    int64_t parent;                 /* or MPIDBG_UNKNOWN */
    uint64_t reserved[4];
};

struct mpiq_freed_request {
    struct mpiq_request request; /* in mpiq_registry.freed_requests; its `comm` is not read */
    const void *freed_site;
    int64_t comm;       /* or MPIDBG_UNKNOWN */
    int64_t awaited_by; /* the id of a thread whose call was given the stale handle, or 0 */
    uint64_t reserved[2];
};

/* ---- The catalog, which is optional: datatypes, groups, ops, infos, windows, files, sessions and
 * matched messages. Each of these records begins with a struct mpiq_object. ---- */

/* Predefined objects and null handles have records too, and no row in mpiq_registry.predefined. */
struct mpiq_object {
    struct mpiq_link link; /* in the catalog's list for its kind */
    const char *name;      /* NULL if it has none */
    const void *call_site; /* of the call that made it, or NULL */
    const char *const *vendor;
    uint64_t handle;
    int32_t fortran_handle;
    int32_t flags; /* enum mpidbg_object_info_bitmap_t */
    uint64_t reserved[2];
};

struct mpiq_numbers {
    const int64_t *items;
    int64_t count;
};

/* It stays listed while it is a part of another, or of a file's view. */
struct mpiq_datatype {
    struct mpiq_object object;
    int64_t size, lower_bound, extent, true_lower_bound, true_extent;
    /* The constructor's arguments, as for mpidbg_datatype_query_contents. */
    struct mpiq_numbers integers, addresses, large_counts;
    struct mpiq_datatype *const *parts;
    int32_t part_count; /* MPIDBG_UNKNOWN if the arguments are not kept */
    int32_t combiner;   /* enum mpidbg_combiner_t */
    int32_t committed;
    int32_t reserved[3];
};

/* Lets a queue say "vector of 4 x 2 MPI_INT" of a datatype that has no name. In a runtime that has
 * a catalog, a request's `datatype` may point to an empty string only if that is this `name`. */
struct mpiq_datatype_label {
    char name[MPIDBG_MAX_SHORT_NAME];
    const char *element; /* the name of its first part, or NULL */
    int64_t counts[2];   /* its constructor's first arguments */
    int32_t known_counts;
    int32_t combiner;
};

struct mpiq_group_object {
    struct mpiq_object object;
    struct mpiq_group members; /* its size is MPIDBG_UNKNOWN if they cannot be told */
};

struct mpiq_op {
    struct mpiq_object object;
    uint64_t function; /* 0 for a predefined op */
    int32_t commutes;
    int32_t language; /* enum mpidbg_language_t */
};

struct mpiq_info_pair {
    struct mpiq_link link; /* in its info's `pairs` */
    const char *key, *value;
};

struct mpiq_info {
    struct mpiq_object object;
    struct mpiq_list pairs;
};

struct mpiq_lock {
    int32_t target; /* MPIDBG_ANY after MPI_Win_lock_all */
    int32_t mode;   /* enum mpidbg_lock_t; one with MPIDBG_LOCK_NONE is not shown */
};

/* A window's or a file's group and error handler are those of the mpiq_derived with its handle. */
struct mpiq_window {
    struct mpiq_object object;
    uint64_t base;
    int64_t bytes;
    int64_t displacement_unit;
    const struct mpiq_lock *locks; /* those that this process holds */
    int32_t lock_count;
    int32_t flavor; /* enum mpidbg_window_flavor_t */
    int32_t epochs; /* enum mpidbg_epoch_bitmap_t */
    int32_t reserved[3];
};

struct mpiq_file {
    struct mpiq_object object;
    struct mpiq_datatype *etype, *filetype; /* or NULL */
    const char *representation;             /* or NULL */
    int64_t displacement;
    int64_t position;
    int32_t mode; /* enum mpidbg_file_mode_bitmap_t */
    int32_t atomic;
    uint64_t reserved[2];
};

struct mpiq_session {
    struct mpiq_object object;
    uint64_t errhandler;  /* its handle, or 0 */
    int32_t thread_level; /* enum mpidbg_thread_level_t */
    int32_t reserved[3];
};

enum { MPIQ_CATALOG_KINDS = 16 };

/* The arrays go by enum mpidbg_object_kind_t. A kind without MPIDBG_OBJECT_CAP_BASIC is not read.
 */
struct mpiq_catalog {
    struct mpiq_list objects[MPIQ_CATALOG_KINDS]; /* of messages, only the predefined ones */
    /* What matching probes have taken: each is a struct mpiq_request with a communicator, a status
     * and, as its handle, the MPI_Message. */
    struct mpiq_list matched;
    int32_t capabilities[MPIQ_CATALOG_KINDS];
    uint32_t incomplete; /* bit 1 << kind says that there may be more objects than those listed */
    uint32_t reserved[7];
};

/* ---- Threads and their calls ---- */

struct mpiq_call {
    const char *name; /* as "MPI_Waitall" */
    const void *call_site;
    const struct mpiq_comm *comm;         /* or NULL */
    const struct mpiq_derived *object;    /* or NULL */
    struct mpiq_request *const *requests; /* those waited on; NULL members are skipped */
    int32_t request_count;
    int32_t kind; /* enum mpidbg_call_kind_t */
    /* Read only for a collective, window or file call. */
    int64_t sequence;
    int64_t bytes;
    int32_t root;
    int32_t reserved[3];
};

struct mpiq_thread {
    struct mpiq_link link;        /* in mpiq_registry.threads */
    const struct mpiq_call *call; /* NULL outside MPI */
    const void *stack_address;    /* or NULL */
    int64_t id;                   /* the kernel's */
    uint64_t reserved[2];
};

/* ---- The process ---- */

/* A name such as "MPI_COMM_WORLD". Null handles, whose names end in "_NULL", need no other record.
 */
struct mpiq_predefined {
    const char *name;
    uint64_t handle;
    int32_t kind; /* enum mpidbg_object_kind_t */
    int32_t fortran_handle;
};

/* A number in MPI_Status: the integer of `size` bytes at `offset`, shifted right by `shift` and
 * cut to `bits` bits unless that is 0. A size of 0 means that there is no such number. */
struct mpiq_status_member {
    int32_t offset, size, shift, bits;
};

#define MPIQ_STATUS_MEMBER(type, member)                                                           \
    {                                                                                              \
        offsetof(type, member), sizeof(((type *)0)->member), 0, 0                                  \
    }

struct mpiq_status_layout {
    struct mpiq_status_member source, tag, error, cancelled;
    struct mpiq_status_member bytes, bytes_high; /* the count is bytes + bytes_high * 2^32 */
    uint64_t ignore;                             /* MPI_STATUS_IGNORE */
    int32_t size;                                /* of MPI_Status; 0 if none can be decoded */
    int32_t any_source, any_tag, proc_null;      /* the runtime's own values */
};

/* The offset of a member or, if `member` is empty, the size of a type. */
struct mpiq_layout_row {
    char type[24];
    char member[24];
    int32_t value;
};

struct mpiq_registry {
    /* These five are at offsets 0, 8, 12, 16 and 24 in every version, on every machine. */
    char magic[8];
    uint32_t version;
    uint32_t layout_rows;
    uint64_t progress; /* see mpidbg_process_query_progress; may be read while the process runs */
    const struct mpiq_layout_row *layout;

    uint32_t changing;
    int32_t phase; /* enum mpidbg_phase_t */
    int32_t flags; /* enum mpidbg_process_info_bitmap_t */
    int32_t world_rank;
    int32_t world_size;
    int32_t foreign;         /* the process runs another MPI than the one these records are for */
    int32_t capabilities[4]; /* by enum mpidbg_object_kind_t; the catalog has the others */
    int32_t predefined_count;
    const struct mpiq_predefined *predefined;
    const char *const *vendor;
    struct mpiq_list comms, requests, errhandlers, threads;
    struct mpiq_status_layout status;
    union {
        uint64_t reserved[8];
        __extension__ struct {
            struct mpiq_list freed_requests;    /* the latest few, oldest first */
            const struct mpiq_catalog *catalog; /* or NULL */
        };
    };
    char runtime[MPIDBG_MAX_OBJECT_NAME];
};

extern struct mpiq_registry mpiq_registry;

/* ---- Functions ---- */

/* Points MPIR_dll_name and mpidbg_dll_locations at the first libmpiq_dll.so that exists: `plugin`
 * unless it is NULL; then in ., mpiq and ../lib/mpiq from the file that the registry is linked
 * into; then where it was installed. A constructor calls this with NULL. */
void mpiq_locate_plugin(const char *plugin);

/* Each zeroes a record, and marks as unknown the numbers for which 0 would be a claim. */
void mpiq_request_init(struct mpiq_request *request);
void mpiq_call_init(struct mpiq_call *call);
void mpiq_comm_init(struct mpiq_comm *comm);

/* Gives the label the combiner, the first counts and the element of a datatype. */
void mpiq_label_describe(struct mpiq_datatype_label *label, const struct mpiq_datatype *datatype);

/* Unlinks a communicator, and frees its counters and history. */
void mpiq_comm_deinit(struct mpiq_comm *comm);

/* Fills in and links the record of the calling thread. Unlink it when the thread ends. */
void mpiq_thread_add(struct mpiq_thread *thread);

/* For the inline functions below. Without memory they give NULL, and the traffic is unknown. */
struct mpiq_traffic *mpiq_traffic_create(struct mpiq_comm *comm, int peer);
struct mpiq_message *mpiq_history_create(struct mpiq_comm *comm, struct mpiq_history *history);

/* Keeps the compiler from moving stores across it. A stopped process needs no more than that. */
static inline void mpiq_order(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Between these, which nest, debuggers report MPIDBG_PROCESS_INFO_CHANGING. */
static inline void mpiq_change_begin(void)
{
    mpiq_registry.changing++;
    mpiq_order();
}

static inline void mpiq_change_end(void)
{
    mpiq_order();
    mpiq_registry.changing--;
}

/* Call it when data moves or a call gets through, and never for a poll that finds nothing. */
static inline void mpiq_note_progress(void)
{
    mpiq_registry.progress++;
}

/* To a debugger, appending and unlinking each take effect in one store. */
static inline void mpiq_append(struct mpiq_list *list, struct mpiq_link *link)
{
    struct mpiq_link *last = list->last;
    link->next = NULL;
    link->previous = last;
    link->list = list;
    mpiq_order();
    *(last ? &last->next : &list->first) = link;
    list->last = link;
}

/* Does nothing to a record that is in no list. */
static inline void mpiq_unlink(struct mpiq_link *link)
{
    struct mpiq_list *list = link->list;
    if (!list)
        return;
    struct mpiq_link *next = link->next, *previous = link->previous;
    *(previous ? &previous->next : &list->first) = next;
    *(next ? &next->previous : &list->last) = previous;
    link->list = NULL;
    mpiq_order();
}

/* Shows the thread as inside `call`, which is filled in already; or, with NULL, as outside MPI. */
static inline void mpiq_set_call(struct mpiq_thread *thread, const struct mpiq_call *call)
{
    mpiq_order();
    thread->call = call;
    mpiq_order();
}

/* `peer` must be a rank of the communicator, or of its remote group if it has one. */
static inline struct mpiq_traffic *mpiq_traffic_with(struct mpiq_comm *comm, int peer)
{
    struct mpiq_traffic *block =
        comm->traffic ? comm->traffic[(unsigned)peer / MPIQ_TRAFFIC_BLOCK] : NULL;
    return block ? block + (unsigned)peer % MPIQ_TRAFFIC_BLOCK : mpiq_traffic_create(comm, peer);
}

/* Each of the three counts one message and gives its sequence number. Count a message as sent
 * before any of it leaves. A runtime that sees matching then counts it as arrived, when it is
 * paired or queued as unexpected; any other counts it as received, when a call reports that. */
static inline int64_t mpiq_count_sent(struct mpiq_comm *comm, int peer, int tag)
{
    struct mpiq_traffic *traffic = mpiq_traffic_with(comm, peer);
    if (!traffic)
        return MPIDBG_UNKNOWN;
    traffic->sent_digest += mpidbg_tag_digest(tag);
    return ++traffic->sent;
}

static inline int64_t mpiq_count_arrived(struct mpiq_comm *comm, int peer)
{
    struct mpiq_traffic *traffic = mpiq_traffic_with(comm, peer);
    return traffic ? ++traffic->taken : (int64_t)MPIDBG_UNKNOWN;
}

static inline int64_t mpiq_count_received(struct mpiq_comm *comm, int peer, int tag)
{
    struct mpiq_traffic *traffic = mpiq_traffic_with(comm, peer);
    if (!traffic)
        return MPIDBG_UNKNOWN;
    traffic->received_digest += mpidbg_tag_digest(tag);
    return ++traffic->taken;
}

/* Adds a counted message to comm->sent or comm->received, if the runtime cannot see matching. */
static inline void mpiq_remember(struct mpiq_comm *comm, struct mpiq_history *history,
                                 struct mpiq_message message)
{
    struct mpiq_message *ring =
        history->messages ? history->messages : mpiq_history_create(comm, history);
    if (!ring)
        return;
    ring[history->count % MPIQ_HISTORY_SLOTS] = message;
    mpiq_order();
    history->count++;
}

/* Counts a collective, blocking or not, and gives its sequence number. */
static inline int64_t mpiq_collective_begin(struct mpiq_comm *comm, enum mpiq_collective_kind kind,
                                            const char *name, int root)
{
    struct mpiq_collective *slot =
        &comm->recent_collectives[(uint64_t)(comm->collectives + 1) % MPIQ_RECENT_COLLECTIVES];
    slot->name = name;
    slot->root = root;
    mpiq_order();
    comm->collective_calls[kind]++;
    comm->collectives_active[kind]++;
    return ++comm->collectives;
}

static inline void mpiq_collective_end(struct mpiq_comm *comm, enum mpiq_collective_kind kind)
{
    comm->collectives_active[kind]--;
}

#ifdef __cplusplus
}
#endif

#endif
