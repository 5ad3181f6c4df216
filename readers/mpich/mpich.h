/* One reading of a process of MPICH's ch4 device, shared by the parts of its reader. ch4 matches
 * messages from the same node in lists of its own, and leaves the others to a network layer. */
#ifndef MPIQ_READERS_MPICH_MPICH_H
#define MPIQ_READERS_MPICH_MPICH_H

#include "readers/model.h"
#include "readers/mpich/layout.h"
#include "readers/network.h"

/* The kinds of object, as they stand in bits 26 to 29 of a handle. */
enum mpich_kind {
    MPICH_COMM = 1,
    MPICH_GROUP = 2,
    MPICH_DATATYPE = 3,
    MPICH_ERRHANDLER = 5,
    MPICH_OP = 6,
    MPICH_INFO = 7,
    MPICH_WINDOW = 8,
    MPICH_KEYVAL = 9,
    MPICH_REQUEST = 11,
    MPICH_SESSION = 14
};

static inline int mpich_kind_of(uint32_t handle)
{
    return (int)(handle >> 26 & 0xf);
}

/* Whether the handle's object is one of those that are outside the pools, and are never freed. */
static inline bool mpich_is_builtin(uint32_t handle)
{
    return handle >> 30 == 1;
}

/* Values of mpi.h. */
#define MPICH_FLOAT_INT UINT32_C(0x8c000000)
enum {
    MPICH_COMM_NULL = 0x04000000,
    MPICH_COMM_WORLD = 0x44000000,
    MPICH_COMM_SELF = 0x44000001,
    MPICH_REQUEST_NULL = 0x2c000000,
    MPICH_ERRHANDLER_NULL = 0x14000000,
    MPICH_ERRORS_ARE_FATAL = 0x54000000,
    MPICH_STATUS_SIZE = 20
};

/* Every object begins with its handle and its count of references. */
enum { MPICH_OBJECT_HANDLE = 0, MPICH_OBJECT_REFERENCES = 4 };

/* The low bits of a context id mark collectives' messages and inner communicators. */
enum { MPICH_CONTEXT_COLLECTIVE = 1, MPICH_CONTEXT_INNER = 14, MPICH_CONTEXT_SHIFT = 4 };

/* What MPI_Comm_idup's communicator has until its members have agreed on a context id. */
enum { MPICH_CONTEXT_TO_COME = 32767 };

typedef LIST_OF(struct view) view_list;

/* A live MPIR_Comm. MPICH makes inner ones for the node and for the nodes' leaders; they are not in
 * the model, and their messages count as those of the program's communicator, their owner. */
struct mpich_comm {
    struct view view;
    int send_context, receive_context; /* They differ only in an intercommunicator. */
    int rank;
    int_list group, remote_group; /* world ranks */
    bool is_inter;
    bool is_inner;
    ptrdiff_t owner; /* the position in model->comms, or -1 */
    int holders;     /* references that are known not to be the program's */
};

/* A live MPIR_Request. */
struct mpich_request {
    struct view view;
    uint32_t handle;
    int kind; /* enum mpich_request_kind */
    bool is_complete;
    bool is_unexpected; /* It only holds a message that waits for a receive. */
    /* What a queue or a network layer has shown of it; valid if `is_explained`. */
    bool is_explained;
    struct mpidbg_operation_t operation;
    struct mpich_comm *comm;
    bool is_in_own_list; /* It is a posted receive of ch4's, at `own_position` in `own_posted`. */
    size_t own_position;
    bool was_walked;           /* A walk of one of ch4's lists has reached it. */
    bool has_twin;             /* It is an any-source receive that the network layer has too. */
    bool is_posted_in_network; /* Its twin was seen among the network layer's posted receives. */
    bool is_queued;            /* It is in a queue of the model. */
    /* The request that stands for it in the model: a persistent one for its current operation, or
     * an any-source receive for its twin in the other layer. NULL if it stands for itself. */
    struct mpich_request *shown_as;
};

enum mpich_request_kind {
    MPICH_REQUEST_OTHER,
    MPICH_REQUEST_SEND,
    MPICH_REQUEST_RECEIVE,
    MPICH_REQUEST_PERSISTENT_SEND,
    MPICH_REQUEST_PERSISTENT_RECEIVE,
    MPICH_REQUEST_PERSISTENT_COLLECTIVE,
    MPICH_REQUEST_PARTITIONED,
    MPICH_REQUEST_GENERALIZED,
    MPICH_REQUEST_COLLECTIVE,
    MPICH_REQUEST_MATCHED_PROBE,
    MPICH_REQUEST_WINDOW
};

struct mpich {
    struct target *target;
    struct model *model;
    struct mpich_layout layout;
    char version[32]; /* such as "4.0.2"; empty if the library does not say */

    bool has_standard_abi; /* It is libmpi_abi, which has other constants throughout. */
    mqs_taddr_t library;   /* where its code begins, or 0 if it is linked into the executable */
    /* The library's .data and .bss, of which the first `data_size` bytes are .data. */
    mqs_taddr_t statics;
    size_t statics_size, data_size;

    mqs_taddr_t comm_pool, request_pools; /* MPIR_Comm_mem, MPIR_Request_mem */
    mqs_taddr_t world;                    /* MPIR_Comm_builtin */
    mqs_taddr_t process;                  /* MPIR_Process, or 0 */
    int thread_info_distance;             /* how far before that MPIR_ThreadInfo lies */
    int tag_bits;                         /* MPIR_Process.tag_bits, or MPIDBG_UNKNOWN */
    int tag_ub;
    int channels; /* how many VCIs have made a request, at least 1 */

    LIST_OF(struct mpich_comm) comms;
    address_map comm_at;      /* address -> position in comms */
    address_map comm_context; /* receive_context -> position in comms */

    LIST_OF(struct mpich_request) requests;
    address_map request_at;      /* address -> position in requests */
    address_map request_network; /* the network layer's request -> position in requests */

    /* ch4's posted receives, of which the first `own_posted_added` are in the model's queues. */
    LIST_OF(struct mpich_request *) own_posted;
    size_t own_posted_added;
    int64_t cell_size;                /* of a message in shared memory, or 0 if unknown */
    int unplaced_messages;            /* unexpected, and for no communicator that exists here */
    mqs_taddr_t datatype_pool, pairs; /* MPIR_Datatype_mem and, from 5.0, MPIR_Datatype_direct */
    bool has_sought_datatypes, has_sought_pairs;
    int after_mutex;         /* see mpich_offset_after_mutex; 0 until it is needed */
    address_map held_groups; /* a group's address, once for each reference that MPICH holds */
    bool has_intercomms;
    int_list world_group;
    int map; /* the offset of a communicator's map of ranks, before 5.0 */

    bool has_network;         /* mpich_add_network was called */
    bool has_unread_messages; /* The unexpected queues are partial, even if the others are whole. */
    char network_name[32];
    int network_flags;  /* the flags that network_process_flags gave, taken together */
    enum extent queues; /* of every communicator's queues */
};

/* ---- For the network layers ----
 * Each layer has one entry point, which is called once the communicators and the requests have been
 * listed. It gives false, having added nothing, if the process does not use that layer. Otherwise
 * it calls mpich_add_operation for each operation and mpich_add_network for each matcher. */
bool mpich_read_over_ucx(struct mpich *mpi);
bool mpich_read_over_ofi(struct mpich *mpi);

/* The lists of struct network. Requests that are in none need no call: they stay unexplained. */
enum mpich_list { MPICH_POSTED, MPICH_UNEXPECTED, MPICH_SENDS, MPICH_MATCHED };

/* What the layer's tag and addresses mean. Any number may be MPIDBG_UNKNOWN. */
struct mpich_envelope {
    /* The context id as it travels, with the bits for collectives and inner communicators. If it
     * is unknown, the request's own communicator is used. */
    int context;
    /* The source of a receive or a message, or the destination of a send, as a rank in the
     * communicator of that context; or MPIDBG_ANY. */
    int rank;
    int world_rank;                /* The same peer, for a layer that knows only this. */
    int tag;                       /* without MPICH's error bits; or MPIDBG_ANY */
    struct mpich_request *request; /* NULL for a message, or if none was found */
};

/* Adds one operation. Posted receives and unexpected messages must come in matching order. */
void mpich_add_operation(struct mpich *mpi, enum mpich_list list,
                         const struct network_operation *operation,
                         const struct mpich_envelope *envelope);

/* Takes over a matcher's name, problem, progress, inbound state and the extents of its lists. */
void mpich_add_network(struct mpich *mpi, const struct network *network);

/* The live request within which the address lies, as libfabric's context does; or NULL. */
struct mpich_request *mpich_request_containing(const struct mpich *mpi, mqs_taddr_t address);

/* The incomplete send or receive that points to this request of UCX's; or NULL. */
struct mpich_request *mpich_request_of_ucx(const struct mpich *mpi, mqs_taddr_t ucx_request);

/* The communicator that receives on a context id, whatever its bit for collectives; or NULL. */
struct mpich_comm *mpich_comm_of_context(const struct mpich *mpi, int context);

/* The world rank of a peer in that communicator. Special ranks stay as they are. */
int mpich_world_rank(const struct mpich_comm *comm, int rank);

/* All of the library's .data and .bss, in one fetch of up to a few megabytes. Where the library has
 * a symbol table, target_symbol is far cheaper. */
struct view mpich_static_data(struct mpich *mpi);

/* ---- Between the reader's own parts ---- */

/* Notes a problem of a list that is read in several parts. The list starts as EXTENT_WHOLE. */
static inline void mpich_limit(struct mpich *mpi, enum extent *extent, enum problem problem)
{
    if (problem && *extent == EXTENT_WHOLE)
        *extent = EXTENT_PARTIAL;
    model_note_problem(mpi->model, problem, NULL);
}

/* Mixes a value into the model's progress. The order of the values matters. */
static inline void mpich_digest(struct mpich *mpi, uint64_t value)
{
    uint64_t mixed = (mpi->model->progress ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    mpi->model->progress = mixed ^ mixed >> 29;
}

/* library.c: sets `library` and the extent of the static data, from the ELF headers in memory. */
mqs_taddr_t mpich_function(const struct target *target, const char *name);
mqs_taddr_t mpich_exported_function(const struct target *target);
enum problem mpich_find_library(struct mpich *mpi);

/* Whether the function is MPICH's. It cannot be told if MPICH is linked into the executable. */
static inline bool mpich_owns_function(const struct mpich *mpi, mqs_taddr_t function)
{
    return mpi->library && function >= mpi->library && function < mpi->statics;
}

/* The bytes at a symbol, if the library has it; or else all static data, to be searched. */
struct view mpich_symbol_or_statics(struct mpich *mpi, const char *symbol, size_t size);

/* The address of an object that lies in a static array of MPICH's, at the place that its handle
 * gives; or 0. `size` is that of an object. */
mqs_taddr_t mpich_find_static(struct mpich *mpi, const char *symbol, uint32_t handle, int size);

/* build.c: finds a layout that agrees with the process, and with it the pools, the world and
 * MPIR_Process. It gives PROBLEM_UNINITIALIZED if MPI_Init has yet to set them up. */
enum problem mpich_find_layout(struct mpich *mpi);

/* reader.c: the level that the process was given, or MPIDBG_UNKNOWN. */
int mpich_thread_level(struct mpich *mpi);

/* pools.c. `size` is that of an object, or 0 for any. The result is 0 if there is no such pool. */
mqs_taddr_t mpich_find_pool(struct mpich *mpi, const char *symbol, enum mpich_kind kind, int size);
int mpich_object_size(struct mpich *mpi, mqs_taddr_t pool); /* 0 if it cannot be read */
bool mpich_pool_was_used(struct mpich *mpi, mqs_taddr_t pool);
bool mpich_pool_owns(struct mpich *mpi, mqs_taddr_t pool, mqs_taddr_t address);
enum problem mpich_live_objects(struct mpich *mpi, mqs_taddr_t pool, view_list *objects);
struct view mpich_object(struct mpich *mpi, mqs_taddr_t pool, uint32_t handle);

/* groups.c: the members of a communicator whose other fields are set. */
enum problem mpich_read_groups(struct mpich *mpi, struct mpich_comm *comm);

/* comms.c */
void mpich_read_comms(struct mpich *mpi);
struct mpich_comm *mpich_comm_at(const struct mpich *mpi, mqs_taddr_t address);
struct model_comm *mpich_owner(const struct mpich *mpi, const struct mpich_comm *comm);
void mpich_mark_windows_comms(struct mpich *mpi);
void mpich_mark_freed_comms(struct mpich *mpi);

/* attributes.c, which also reads the topology, and errhandlers.c */
void mpich_read_attributes(struct mpich *mpi, struct mpich_comm *comm);
void mpich_name_errhandlers(struct mpich *mpi);
void mpich_read_errhandlers(struct mpich *mpi);

/* The handle of the error handler that an object points to, or 0 if there is no such handler. */
mqs_taddr_t mpich_errhandler_at(struct mpich *mpi, mqs_taddr_t address);

/* datatypes.c: sets the count, the datatype's name or description, and the bytes. */
void mpich_set_data(struct mpich *mpi, struct mpidbg_operation_t *operation, int64_t count,
                    uint32_t handle);

/* requests.c: lists the live requests; and, once the layers have explained what they can, adds
 * them to the model. */
void mpich_list_requests(struct mpich *mpi);
void mpich_add_requests(struct mpich *mpi);
struct mpich_request *mpich_request_at(const struct mpich *mpi, mqs_taddr_t address);
struct mpich_request *mpich_shown_request(struct mpich_request *request);
bool mpich_is_own_message(const struct mpich *mpi, struct mpich_request *request);
struct mpidbg_status_t mpich_status(struct view *view, int offset);
int mpich_public_rank(int rank);

/* own_lists.c: ch4's lists of posted receives, unexpected messages and messages to oneself. */
void mpich_read_own_lists(struct mpich *mpi);
void mpich_explain_own_message(struct mpich *mpi, struct mpich_request *request);
enum problem mpich_read_probed_from_self(struct mpich *mpi, struct mpich_request *probe,
                                         struct mpich_envelope *envelope, int64_t *bytes);

/* queues.c */
void mpich_set_envelope(struct mpich *mpi, struct mpidbg_operation_t *operation,
                        const struct mpich_comm *comm, struct mpich_envelope envelope);
void mpich_enqueue(struct mpich *mpi, const struct mpich_comm *comm, mqs_op_class queue,
                   const struct mpidbg_operation_t *operation);
void mpich_enqueue_request(struct mpich *mpi, struct mpich_request *request);
void mpich_enqueue_own_posted(struct mpich *mpi, size_t count);

/* shared_memory.c: digests the transport's state. It gives MPIDBG_PROCESS_INFO_INBOUND_PENDING if
 * that holds, and sets `*is_seen` if the transport is one that it knows. */
int mpich_read_shared_memory(struct mpich *mpi, bool *is_seen);

#endif
