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
    MPICH_DATATYPE = 3,
    MPICH_ERRHANDLER = 5,
    MPICH_WINDOW = 8,
    MPICH_KEYVAL = 9,
    MPICH_REQUEST = 11,
    MPICH_SESSION = 14
};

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
    int64_t order; /* its place among the posted receives of ch4 or of the network layer */
    bool is_in_own_list;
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

    /* The library's .data and .bss, of which the first `data_size` bytes are .data. */
    mqs_taddr_t statics;
    size_t statics_size, data_size;

    mqs_taddr_t comm_pool, request_pools; /* MPIR_Comm_mem, MPIR_Request_mem */
    mqs_taddr_t world;                    /* MPIR_Comm_builtin */
    mqs_taddr_t process;                  /* MPIR_Process, or 0 */
    int tag_bits;                         /* MPIR_Process.tag_bits, or MPIDBG_UNKNOWN */
    int channels;                         /* how many VCIs have made a request, at least 1 */

    LIST_OF(struct mpich_comm) comms;
    address_map comm_at;      /* address -> position in comms */
    address_map comm_context; /* receive_context -> position in comms */

    LIST_OF(struct mpich_request) requests;
    address_map request_at;      /* address -> position in requests */
    address_map request_network; /* the network layer's request -> position in requests */
    int64_t posted;              /* how many posted receives have been added */

    bool has_network; /* mpich_add_network was called */
    int network_flags;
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

#endif
