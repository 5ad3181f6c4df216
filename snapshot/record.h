/* The rank record: all that mpiq knows of one rank. docs/records.md says what each member means;
 * a comment gives the JSON name where it differs. snapshot/record_schema.c ties the two together.
 *
 * A record may come from a file, so any member may be absent or unknown, and no value is to be
 * trusted. All that a record points to lives in its arena, or is static. */
#ifndef MPIQ_SNAPSHOT_RECORD_H
#define MPIQ_SNAPSHOT_RECORD_H

#include "mpihandles_interface.h"
#include "snapshot/values.h"

enum { RECORD_FORMAT = 1 };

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

/* ---- Operations and calls ---- */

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

/* ---- Communicators ---- */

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

/* ---- Requests, statuses and error handlers ---- */

struct function_record {
    OBJECT_HEADER;
    struct address address;
    const char *name, *location;
};

struct status_record {
    OBJECT_HEADER;
    enum object_type type;
    struct address address;
    const char *name;
    bool predefined;
    struct number source, tag, error, bytes;
    enum truth cancelled;
};

struct generalized_record {
    OBJECT_HEADER;
    struct function_record query, free, cancel;
    struct address extra_state;
};

enum request_kind {
    REQUEST_NONE = FIRST_WORD,
    REQUEST_SEND,
    REQUEST_RECEIVE,
    REQUEST_PROBE,
    REQUEST_COLLECTIVE,
    REQUEST_GENERALIZED,
    REQUEST_WINDOW,
    REQUEST_FILE,
    REQUEST_PARTITIONED,
    REQUEST_OTHER,
};

struct request_record {
    OBJECT_HEADER;
    enum object_type type;
    enum request_kind kind;
    struct address handle;
    struct number fortran_handle;
    struct address address;   /* of the MPI's own object, if that is not the handle */
    const char *communicator; /* an id */
    bool persistent, cancelled, freed, internal, predefined, null;
    /* Its members stand in the request itself in JSON. Every request has the `state`; only sends,
     * receives and probes have the rest. */
    struct operation_record operation;
    struct call_record *origin;
    struct status_record *status;
    struct generalized_record *generalized;
    vendor_list vendor;
    const char *name; /* of a predefined request that was looked up by it */
    /* Only in `freed_requests`: where MPI_Request_free was called, and whether a wait or a test in
     * progress was given the stale handle. */
    const char *freed_location;
    bool awaited;
};

enum errhandler_kind {
    ERRHANDLER_FOR_COMM = FIRST_WORD,
    ERRHANDLER_FOR_WINDOW,
    ERRHANDLER_FOR_FILE,
    ERRHANDLER_FOR_ANY,
};

enum language { LANGUAGE_C = FIRST_WORD, LANGUAGE_CXX, LANGUAGE_FORTRAN };

struct errhandler_record {
    OBJECT_HEADER;
    enum object_type type;
    struct address handle;
    struct number fortran_handle;
    const char *name;
    enum errhandler_kind kind;
    bool predefined, freed;
    enum language language;
    struct function_record callback;
    address_list users;
    vendor_list vendor;
};

/* ---- The kinds that are read on demand ---- */

struct info_pair_record {
    OBJECT_HEADER;
    const char *key, *value;
};

/* A window, file, datatype, group, op, info, session or message. Each has only the members that
 * apply to it. A word is FIRST_WORD plus the plugin's constant, and a set has the plugin's bits. */
struct object_record {
    OBJECT_HEADER;
    enum object_type type; /* absent in a datatype inside another object */
    bool predefined, null, freed, internal;
    struct address handle;
    struct number fortran_handle;
    const char *name, *location;
    number_list members;                   /* world ranks */
    const char *communicator, *errhandler; /* an id; and as in a communicator */
    struct number bytes;                   /* of a window or a message */
    vendor_list vendor;

    /* A datatype. */
    struct number size, lower_bound, extent, true_lower_bound, true_extent;
    enum truth committed;
    unsigned combiner;
    number_list integers, addresses, large_counts;
    LIST_OF(struct object_record) datatypes;
    const char *error;
    bool cut_short; /* The tree is too large for its arguments to be kept. */

    /* An op, and an info. */
    enum truth commutes;
    enum language language;
    struct function_record function;
    LIST_OF(struct info_pair_record) pairs;

    /* A window. */
    unsigned flavor;
    struct address base;
    struct number displacement_unit;
    struct word_set epochs;
    LIST_OF(struct lock_record) locks;

    /* A file. */
    struct word_set mode;
    enum truth atomic;
    struct number displacement, position;
    struct object_record *etype, *filetype;
    const char *representation;

    /* A session, and a message. */
    unsigned thread_level;
    struct number source, world_source, tag;
};
typedef LIST_OF(struct object_record) object_list;

struct capabilities_record {
    OBJECT_HEADER;
    struct word_set of_kind[HANDLE_KIND_COUNT]; /* enum mpidbg_object_capabilities_t */
};

/* An object of any type. If it is known, exactly one pointer is set, and that object has `type`. */
struct any_object {
    enum presence presence;
    struct comm_record *comm;
    struct request_record *request;
    struct status_record *status;
    struct errhandler_record *errhandler;
    struct object_record *other;
};

struct named_object {
    const char *name;
    struct any_object object;
};

/* ---- Threads ---- */

struct frame_record {
    OBJECT_HEADER;
    const char *function, *location, *module;
    struct address address;
    bool inlined, tail_call, python;
    bool user; /* It is the user's own code. Only such a frame has the members below. */
    const char *source, *callee;
    struct number built;
};

enum call_argument {
    ARGUMENT_DESTINATION = 1 << 0,
    ARGUMENT_SEND_TAG = 1 << 1,
    ARGUMENT_SOURCE = 1 << 2,
    ARGUMENT_RECEIVE_TAG = 1 << 3,
    ARGUMENT_ROOT = 1 << 4,
    ARGUMENT_COUNT = 1 << 5,
    ARGUMENT_COMMUNICATOR = 1 << 6,
    ARGUMENT_REQUESTS = 1 << 7,
};

/* A call's arguments, from its caller's frame. One that the function lacks is absent, and one that
 * could not be recovered is unknown. Ranks count within the communicator. */
struct arguments_record {
    OBJECT_HEADER;
    struct number destination, send_tag, source, receive_tag, root, count;
    struct address communicator; /* a handle */
    bool on_world;               /* that handle is MPI_COMM_WORLD */
    address_list requests;       /* handles, without null ones */
    /* Bits of enum call_argument: these are what a variable holds now. */
    struct word_set may_have_changed;
};

/* A call that the thread's machine code has before or after its present one. */
struct nearby_call_record {
    OBJECT_HEADER;
    const char *name, *location;
    bool soon; /* within the present turn of every loop that the thread is in */
    struct number destination, send_tag, source, receive_tag; /* present if they are constants */
};
typedef LIST_OF(struct nearby_call_record) nearby_call_list;

/* The MPI call that a stack shows. */
struct stack_call_record {
    OBJECT_HEADER;
    const char *name, *location;
    struct number frame;
    struct arguments_record *arguments;
    nearby_call_list earlier_calls, later_calls;
    bool in_loop;
};

/* The objects that the MPI's frames point to. */
struct stack_references_record {
    OBJECT_HEADER;
    address_list in_registers, on_stack; /* requests */
    text_list communicators;             /* ids */
};

struct stack_range_record {
    OBJECT_HEADER;
    struct address low, high;
};

enum thread_role { THREAD_OF_APPLICATION = FIRST_WORD, THREAD_OF_RUNTIME };

/* What a thread does inside its MPI, in terms that are the same for every runtime. */
enum mpi_state {
    MPI_STATE_WAITING = 1 << 0,             /* it is in a loop in which the runtime waits */
    MPI_STATE_IN_WAIT_FUNCTION = 1 << 1,    /* it is in a function that has such a loop */
    MPI_STATE_MATCHING = 1 << 2,            /* queues and counters may disagree for the moment */
    MPI_STATE_MAKING_COMMUNICATOR = 1 << 3, /* members are agreeing on a new communicator's id */
};

enum activity_kind {
    ACTIVITY_COMPUTING = FIRST_WORD,
    ACTIVITY_SLEEPING,
    ACTIVITY_READING,
    ACTIVITY_WRITING,
    ACTIVITY_OPENING,
    ACTIVITY_WAITING_FOR_CHILD,
    ACTIVITY_WAITING_FOR_LOCK,
    ACTIVITY_WAITING_FOR_THREAD,
    ACTIVITY_WAITING_IN_OPENMP,
    ACTIVITY_WAITING, /* for anything else */
    ACTIVITY_STOPPED, /* only the diagnosis gives these two, to a whole rank */
    ACTIVITY_CRASHED,
};

/* What a thread does outside MPI. */
struct activity_record {
    OBJECT_HEADER;
    enum activity_kind kind;
    struct number cpu_percent;
    const char *file;
    struct number child;
    const char *program; /* the child's */
    struct address mutex;
    struct number thread; /* that holds the mutex, or is joined */
    bool untimed;         /* no timer, child, disk or standard input will end the wait */
    bool for_sibling;     /* only another thread that runs the program's code can end it */
};

struct crash_record {
    OBJECT_HEADER;
    const char *signal;
    struct number frame; /* that the signal interrupted */
};

struct exception_record {
    OBJECT_HEADER;
    const char *type, *message;
};

struct thread_record {
    OBJECT_HEADER;
    struct number id;
    enum thread_role role;
    bool joining, spinning, cut_short;
    bool idle;    /* outside MPI, it did not run between the samples, and no timer will wake it */
    bool polling; /* it does little else than make a call such as MPI_Test, or sleep between */
    /* Bits of enum mpi_state. In a record that was saved without them, the bits are worked out on
     * reading and the member stays absent, so that the record is written as it came. */
    struct word_set mpi_state;
    struct stack_call_record mpi_call, in_callback;
    struct stack_call_record next_poll; /* of a thread between two polls of a loop */
    struct activity_record activity;
    struct crash_record crash;
    struct exception_record exception;
    struct stack_references_record references; /* `holds` */
    LIST_OF(struct frame_record) frames;
    struct stack_range_record stack;
};

/* ---- The program's variables ---- */

enum value_kind {
    KIND_INTEGER = FIRST_WORD,
    KIND_BOOLEAN,
    KIND_CHARACTER,
    KIND_ENUMERATION,
    KIND_REAL,
    KIND_COMPLEX,
    KIND_POINTER,
    KIND_STRING,
    KIND_ARRAY,
    KIND_STRUCTURE,
    KIND_HANDLE,
    KIND_NONE, /* such as an array that is not allocated */
    KIND_UNTYPED,
};

/* What a variable of one of MPI's types holds, and the plugin's answer for it. */
struct handle_record {
    OBJECT_HEADER;
    enum object_type type;
    struct address value; /* for a status, its address */
    bool fortran;
    struct any_object object;
    const char *not_found;
};

/* One that could not be had has no `kind`, an unknown `text` and a `problem`. */
struct value_record {
    OBJECT_HEADER;
    const char *name; /* of a member */
    enum value_kind kind;
    const char *text; /* absent for an array or a structure */
    struct number integer;
    struct address address; /* that a pointer holds */
    const char *problem;
    bool optimized_out, truncated;
    struct number first, length; /* an array's lowest index, and the number of all its elements */
    LIST_OF(struct value_record) items;
    struct handle_record *handle;
};

enum binding_kind { BINDING_LOCAL = FIRST_WORD, BINDING_GLOBAL, BINDING_SYMBOL };

struct variable_record {
    OBJECT_HEADER;
    const char *expression, *type;
    enum binding_kind binding; /* of the name with which it begins; absent if none was found */
    const char *scope;         /* of a global */
    const char *function, *location;
    struct number thread;
    bool fortran;
    struct address address;
    struct value_record value;
};

/* ---- The rank ---- */

enum phase {
    PHASE_UNINITIALIZED = FIRST_WORD,
    PHASE_INITIALIZED,
    PHASE_FINALIZING,
    PHASE_FINALIZED
};

enum runtime_sees {
    SEES_MATCHING = 1 << 0,
    SEES_CALLS = 1 << 1,
    SEES_COLLECTIVE_MESSAGES = 1 << 2,
    SEES_QUEUES = 1 << 3,
    SEES_ALL_REQUESTS = 1 << 4,
};

enum inbound { INBOUND_DRAINED = FIRST_WORD, INBOUND_PENDING };

/* What changed between two samples of a live rank. */
struct samples_record {
    OBJECT_HEADER;
    const char *id; /* equal on ranks whose first samples all came before any second one */
    enum truth moved, ran, stopped;
    struct number pause_ms; /* how long all of those ranks were left to run in between */
    /* Where `progress` does not show every call: whether the rank stayed in the same calls, and all
     * further samples were alike. Absent if it was not watched. */
    enum truth steady;
};

/* A rank's place in its own MPI_COMM_WORLD, where the record numbers it otherwise. */
struct world_record {
    OBJECT_HEADER;
    struct number rank, size;
    const char *spawned_job, *foreign_launcher, *own_launcher;
};

struct rank_record {
    OBJECT_HEADER;
    const char *type; /* "rank", in a record that is one */
    struct number format;
    const char *job;
    struct number rank, size;
    const char *host;
    struct number pid;
    const char *program;
    struct number launcher;
    const char *error;
    bool exited;
    struct world_record world;
    bool no_other_job;
    struct number mpi_child;

    const char *runtime, *plugin, *problem;
    enum phase phase;
    bool changing, thread_multiple, unmodelled;
    bool recorder_bypassed; /* some module calls MPI functions past the recorder */
    bool progress_partial;
    bool handles_signals; /* a handler of the program's may end a thread's wait for a sibling */
    enum inbound inbound;
    vendor_list vendor;
    LIST_OF(struct comm_record) communicators;
    LIST_OF(struct request_record) requests;
    /* The latest that the program gave to MPI_Request_free, oldest first. The `state` is inactive
     * for one that was not started, and unknown for one that was: it may have ended since. */
    LIST_OF(struct request_record) freed_requests;
    LIST_OF(struct errhandler_record) errhandlers;
    /* The program's own objects of each on-demand kind: `windows`, `files`, `datatypes` and so on.
     */
    object_list objects[HANDLE_KIND_COUNT];
    struct capabilities_record capabilities;
    struct word_set sees; /* bits of enum runtime_sees */
    struct address progress;
    call_list calls;
    LIST_OF(struct named_object) predefined_names;

    struct any_object object;
    const char *not_found;
    bool may_exist; /* `not_found` says that mpiq cannot tell; of PART_PRIVATE */

    LIST_OF(struct variable_record) variables;
    LIST_OF(struct thread_record) threads;
    text_list warnings;
    struct samples_record samples; /* `looks` */
    text_list command;
    const char *time;

    struct arena arena;
};

/* The records of a job's ranks, in rank order. Whoever made the vector owns them. */
typedef VECTOR_OF(struct rank_record *) record_vector;

/* With no part, a record has the rank's identity, `runtime`, `phase` and `problem`, and of each of
 * the program's communicators its identity, groups, error handler and topology. */
enum record_part {
    PART_QUEUES = 0x01,       /* sends, receives, unexpected */
    PART_COMM_DETAILS = 0x02, /* attributes, requests, windows, files, collectives, vendor */
    PART_REQUESTS = 0x04,
    PART_ERRHANDLERS = 0x08,
    /* What only the diagnosis needs: the MPI's internal objects and operations, traffic, history,
     * sequence numbers, calls, progress, samples, `sees`, `mpi_state` and the rank's flags. */
    PART_EVIDENCE = 0x10,
    PART_THREADS = 0x20,
    PART_PREDEFINED_NAMES = 0x40,
    PART_VARIABLES = 0x1000, /* only those that were asked for by name */
    PART_ALL = 0x7f | PART_VARIABLES,
    PART_PRIVATE = 0x80, /* passes between mpiq's own processes, and is never shown or saved */
    /* Every on-demand kind. PART_ALL has none of them, as a diagnosis needs none. */
    PART_OBJECTS = 0x1ff0000,
    PART_CAPABILITIES = 0x1000000, /* comes with each */
};

#define PART_OF_KIND(kind) (0x1000U << (kind) | PART_CAPABILITIES)

/* A record with only `type` and `format`. */
struct rank_record *record_create(void);

/* Both accept what is empty or NULL. */
void record_destroy(struct rank_record *record);
void record_vector_deinit(record_vector *records);

struct rank_record *record_copy(const struct rank_record *record);

/* Sets in `record` each member that is present in `newer`, and destroys `newer`. */
void record_update(struct rank_record *record, struct rank_record *newer);

/* Drops all but these parts, so that a saved record equals one collected with only them. `object`
 * stays whole. */
void record_keep(struct rank_record *record, unsigned parts);
void comm_keep(struct comm_record *comm, unsigned parts);

/* A copy in the record's arena that shares nothing with `object`, and has its `type` set. */
struct any_object record_copy_object(struct rank_record *record, const struct any_object *object);

/* Whether one of the object's own lists is partial. */
bool record_has_partial_list(const struct rank_record *record);
bool comm_has_partial_list(const struct comm_record *comm);

/* A copy of a target's text for the record, as valid UTF-8. NULL gives UNKNOWN_TEXT. The second
 * form is for a field of `size` bytes, which may lack its NUL. */
const char *record_text(struct rank_record *record, const char *bytes);
const char *record_text_bounded(struct rank_record *record, const char *bytes, size_t size);

/* ---- The words that JSON has for these values; "" for one that is absent or not known ---- */

const char *queue_word(mqs_op_class queue);
const char *object_type_word(enum object_type type);
const char *transfer_state_word(enum transfer_state state);
const char *topology_kind_word(enum topology_kind kind);
const char *lock_mode_word(enum lock_mode mode);
const char *request_kind_word(enum request_kind kind);
const char *errhandler_kind_word(enum errhandler_kind kind);
const char *language_word(enum language language);
const char *phase_word(enum phase phase);
const char *activity_kind_word(enum activity_kind kind);
const char *combiner_word(unsigned combiner);
const char *window_flavor_word(unsigned flavor);
const char *thread_level_word(unsigned level);
/* These take the index of a bit. */
const char *epoch_word(unsigned index);
const char *file_mode_word(unsigned index);

#endif
