/* The MPI-handles debugger interface: the MPI Forum tools group's design of April 2009, with
 * additions that are marked "Added". It shares its callbacks with mqs_interface.h.
 *
 * mpidbg_X_query reads an object from the stopped target and returns a handle. Accessors copy from
 * that handle and never touch the target, so a handle keeps describing the moment of its query.
 * mpidbg_X_handle_free ends it; free all handles before finalizing their process.
 *
 * Memory: every array comes from the host's mqs_malloc_fp, and the host frees it with one call of
 * mqs_free_fp. Strings and lists that its elements point to lie inside the same block. An array of
 * no elements is NULL, as is any array of a call that failed.
 *
 * An accessor that cannot tell gives MPIDBG_ERR_UNAVAILABLE, never an empty array; a single
 * number that cannot be told is MPIDBG_UNKNOWN. Text comes from the target and may hold any byte.
 */
#ifndef MPIHANDLES_INTERFACE_H
#define MPIHANDLES_INTERFACE_H

#include "mqs_interface.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MPIDBG_INTERFACE_VERSION = 1 };
enum { MPIDBG_MAX_OBJECT_NAME = 128 };
enum { MPIDBG_MAX_FILENAME = 1024 };
enum { MPIDBG_MAX_SHORT_NAME = 64 }; /* Added: datatypes and MPI functions */

enum mpidbg_return_codes_t {
    MPIDBG_SUCCESS,
    MPIDBG_ERR_NOT_FOUND,
    MPIDBG_ERR_NOT_SUPPORTED,
    MPIDBG_ERR_OUT_OF_RANGE,
    MPIDBG_ERR_UNAVAILABLE,
    MPIDBG_ERR_NO_MEM,
    MPIDBG_MAX_RETURN_CODE,
    /* Added: the array holds what could be read, and the rest of the list is unreadable. */
    MPIDBG_INCOMPLETE = 100,
    /* Added: the target's memory could not be read, or makes no sense. */
    MPIDBG_ERR_UNREADABLE
};

/* Added: special ranks, tags and numbers, the same for every MPI. */
enum {
    MPIDBG_ANY = -1,       /* MPI_ANY_SOURCE, MPI_ANY_TAG */
    MPIDBG_PROC_NULL = -2, /* MPI_PROC_NULL */
    MPIDBG_ROOT = -3,      /* MPI_ROOT */
    MPIDBG_UNKNOWN = -0x7fffffff - 1
};

/* Added. */
enum mpidbg_object_kind_t {
    MPIDBG_OBJECT_COMM,
    MPIDBG_OBJECT_REQUEST,
    MPIDBG_OBJECT_STATUS,
    MPIDBG_OBJECT_ERRHANDLER,
    MPIDBG_OBJECT_WINDOW,
    MPIDBG_OBJECT_FILE,
    MPIDBG_OBJECT_DATATYPE,
    MPIDBG_OBJECT_GROUP,
    MPIDBG_OBJECT_OP,
    MPIDBG_OBJECT_INFO,
    MPIDBG_OBJECT_SESSION,
    MPIDBG_OBJECT_MESSAGE
};

/* Added: an address that cannot be told, where 0 would be MPI_BOTTOM. */
#define MPIDBG_UNKNOWN_ADDRESS (~(mqs_taddr_t)0)

/* The debugger's types for MPI's handles; NULL where it has none, and for all of C++. */
struct mpidbg_handle_info_t {
    mqs_type *hi_c_aint;
    mqs_type *hi_c_comm;
    mqs_type *hi_c_datatype;
    mqs_type *hi_c_errhandler;
    mqs_type *hi_c_file;
    mqs_type *hi_c_group;
    mqs_type *hi_c_info;
    mqs_type *hi_c_offset;
    mqs_type *hi_c_op;
    mqs_type *hi_c_request;
    mqs_type *hi_c_status;
    mqs_type *hi_c_win;

    mqs_type *hi_cxx_aint;
    mqs_type *hi_cxx_comm;
    mqs_type *hi_cxx_intracomm;
    mqs_type *hi_cxx_intercomm;
    mqs_type *hi_cxx_graphcomm;
    mqs_type *hi_cxx_cartcomm;
    mqs_type *hi_cxx_datatype;
    mqs_type *hi_cxx_errhandler;
    mqs_type *hi_cxx_file;
    mqs_type *hi_cxx_group;
    mqs_type *hi_cxx_info;
    mqs_type *hi_cxx_offset;
    mqs_type *hi_cxx_op;
    mqs_type *hi_cxx_request;
    mqs_type *hi_cxx_prequest;
    mqs_type *hi_cxx_grequest;
    mqs_type *hi_cxx_status;
    mqs_type *hi_cxx_win;
};

struct mpidbg_process_t {
    int mpi_comm_world_rank; /* MPIDBG_UNKNOWN for a process of another job */
};

struct mpidbg_name_map_t {
    char *map_name;
    mqs_taddr_t map_handle;
};

struct mpidbg_attribute_pair_t {
    char *keyval_name; /* NULL unless predefined */
    char *value;       /* a decimal integer, or a pointer in hex */
    int keyval;
};

/* Added: a fact that only one MPI has. */
struct mpidbg_vendor_pair_t {
    char *key;
    char *value;
};

/* ---- Point-to-point operations (all added) ---- */

enum mpidbg_state_t {
    MPIDBG_STATE_PENDING,   /* started; this process has seen no match */
    MPIDBG_STATE_MATCHED,   /* paired, data still moving */
    MPIDBG_STATE_COMPLETE,  /* done, and not yet retired by a wait or a test */
    MPIDBG_STATE_INACTIVE,  /* persistent and not started, or a null request */
    MPIDBG_STATE_UNOBSERVED /* started and not retired; the library hides the rest */
};

enum mpidbg_operation_info_bitmap_t {
    MPIDBG_OP_INFO_INTERNAL = 0x01,     /* the MPI's own, such as part of a collective */
    MPIDBG_OP_INFO_PROBE = 0x02,        /* in the receive queue, but takes no data */
    MPIDBG_OP_INFO_SYNCHRONOUS = 0x04,  /* a send of that mode */
    MPIDBG_OP_INFO_BUFFERED = 0x08,     /* a send of that mode */
    MPIDBG_OP_INFO_BLOCKING = 0x10,     /* known to belong to a blocking call */
    MPIDBG_OP_INFO_SENDER_WAITS = 0x20, /* an unexpected message whose send ends only on a match */
    /* The datatype has no name, and `datatype` describes it: "vector of 4 x 2 MPI_INT". */
    MPIDBG_OP_INFO_DATATYPE_DESCRIBED = 0x40
};

struct mpidbg_operation_t {
    int64_t bytes;
    int64_t count;
    /* Of a send or an unexpected message: its number among the messages from its sender to its
     * receiver on this communicator, counting like mpidbg_traffic_t.sent. The first is 1. */
    int64_t sequence;
    int64_t actual_bytes;
    /* The request's handle. A blocking call has a value that identifies it in the same way; an
     * unexpected message has 0. */
    mqs_taddr_t request;
    mqs_taddr_t buffer;
    mqs_taddr_t call_site; /* return address of the call that started it, or 0 */
    int state;             /* enum mpidbg_state_t */
    int flags;             /* enum mpidbg_operation_info_bitmap_t */
    int peer;              /* in the remote group of an intercommunicator */
    int world_peer;
    int tag;
    /* What a receive has matched; MPIDBG_UNKNOWN until then, like actual_bytes. */
    int actual_peer;
    int actual_world_peer;
    int actual_tag;
    char datatype[MPIDBG_MAX_SHORT_NAME]; /* its name or description; otherwise empty */
};

/* Messages between this process and one peer on one communicator. A runtime that sees its own
 * matching counts `arrived`; one that sees only calls counts `received` and keeps the digests. */
struct mpidbg_traffic_t {
    int64_t sent;     /* started, whether or not they have left */
    int64_t arrived;  /* reached matching: paired with a receive, or queued as unexpected */
    int64_t received; /* receives that a call has reported complete */
    /* Sums of mpidbg_tag_digest over the messages in `sent` and in `received`, or 0. */
    uint64_t sent_digest;
    uint64_t received_digest;
    int peer;
    int world_peer;
};

/* Sums of this are equal when two sets of messages carry the same tags, in whatever order. */
static inline uint64_t mpidbg_tag_digest(int tag)
{
    uint64_t mixed = ((uint64_t)(uint32_t)tag + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ (mixed >> 29);
}

/* A message that was recently counted in mpidbg_traffic_t.sent or .received. */
struct mpidbg_message_t {
    int64_t sequence; /* that counter's value once it had counted this message */
    int64_t bytes;
    mqs_taddr_t call_site;
    int received; /* 0 for a send */
    int peer;
    int world_peer;
    int tag;
};

enum mpidbg_past_message_info_bitmap_t {
    MPIDBG_PAST_MESSAGE_INFO_ANY_SOURCE = 0x01, /* the receive or the probe had this wildcard */
    MPIDBG_PAST_MESSAGE_INFO_ANY_TAG = 0x02,
    MPIDBG_PAST_MESSAGE_INFO_SYNCHRONOUS = 0x04, /* a send of that mode */
    MPIDBG_PAST_MESSAGE_INFO_BUFFERED = 0x08,
    MPIDBG_PAST_MESSAGE_INFO_PROBED = 0x10 /* a probe found it, and left it; it has no sequence */
};

/* A message that the program has sent, received or probed. Its sequence counts only the program's
 * messages, so it differs from mpidbg_traffic_t where that counts the MPI's own too. */
struct mpidbg_past_message_t {
    struct mpidbg_message_t message;
    int64_t order; /* as in mpidbg_past_call_t: when it was sent, or when its receive ended */
    int flags;     /* enum mpidbg_past_message_info_bitmap_t */
    int reserved;  /* 0 */
};

/* ---- Calls in progress (all added) ---- */

enum mpidbg_call_kind_t {
    MPIDBG_CALL_OTHER,      /* nothing is known about what it waits for */
    MPIDBG_CALL_WAIT_ALL,   /* returns when all of `requests` are complete */
    MPIDBG_CALL_WAIT_ANY,   /* returns when one of `requests` is complete */
    MPIDBG_CALL_POLL,       /* a test, or the like: returns by itself */
    MPIDBG_CALL_COLLECTIVE, /* on `comm` */
    MPIDBG_CALL_WINDOW,     /* synchronises the window `object`, whose group is that of `comm` */
    MPIDBG_CALL_FILE,       /* collective on the file `object`, whose group is that of `comm` */
    MPIDBG_CALL_FINALIZE
};

struct mpidbg_call_t {
    int64_t thread; /* the kernel's thread id; if unknown, see stack_address */
    /* Which collective this is on `comm`, or on `object` if there is one. The first is 1. */
    int64_t sequence;
    /* Of a collective: 0 if it may have nothing to exchange with some member, so that it need not
     * wait for all; otherwise this process's share of the data. */
    int64_t bytes;
    mqs_taddr_t stack_address; /* some address in the calling thread's stack, or 0 */
    mqs_taddr_t call_site;     /* return address into the caller, or 0 */
    mqs_taddr_t comm;          /* or 0 */
    mqs_taddr_t object;        /* or 0 */
    mqs_taddr_t *requests;
    int num_requests;
    int kind;                         /* enum mpidbg_call_kind_t */
    int root;                         /* root of a collective or target of a lock, in `comm` */
    int reserved;                     /* 0 */
    char name[MPIDBG_MAX_SHORT_NAME]; /* "MPI_Waitall"; empty if unknown */
};

/* ---- Processes (all added) ---- */

enum mpidbg_process_info_bitmap_t {
    /* The queues are the MPI's own: matching is seen, and mpidbg_traffic_t.arrived is kept. */
    MPIDBG_PROCESS_INFO_SEES_MATCHING = 0x01,
    /* Every blocking call that the runtime models is in mpidbg_process_query_calls, by name. */
    MPIDBG_PROCESS_INFO_SEES_CALLS = 0x02,
    /* The messages that make up collectives are listed, as MPIDBG_OP_INFO_INTERNAL. */
    MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES = 0x04,
    MPIDBG_PROCESS_INFO_THREAD_MULTIPLE = 0x08,
    MPIDBG_PROCESS_INFO_FINALIZING = 0x10,
    /* The program has done something that the records miss, so their counts prove nothing. */
    MPIDBG_PROCESS_INFO_UNMODELLED = 0x20,
    /* The process was stopped in the middle of changing its records. */
    MPIDBG_PROCESS_INFO_CHANGING = 0x40,
    /* The queues are the MPI's own, as with SEES_MATCHING, but it counts no messages by peer. Any
     * traffic is a recorder's. An operation's `sequence` is then no count: where it is known, it
     * is a number that a pending send shares with its unexpected message, and with no other send
     * of that process. */
    MPIDBG_PROCESS_INFO_SEES_QUEUES = 0x80,
    /* The list of requests has every kind that a call can wait for. */
    MPIDBG_PROCESS_INFO_SEES_ALL_REQUESTS = 0x100,
    /* The progress counter may be the same twice although messages have moved in between. */
    MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL = 0x200,
    /* Every way by which a message can reach the process was seen and is empty, and the progress
     * counter counts all that has come by them. */
    MPIDBG_PROCESS_INFO_INBOUND_DRAINED = 0x400,
    /* Something has reached the process that its MPI has yet to handle. */
    MPIDBG_PROCESS_INFO_INBOUND_PENDING = 0x800
};

enum mpidbg_phase_t {
    MPIDBG_PHASE_UNKNOWN,
    MPIDBG_PHASE_UNINITIALIZED, /* MPI_Init has not returned */
    MPIDBG_PHASE_INITIALIZED,
    MPIDBG_PHASE_FINALIZED /* MPI_Finalize is past any wait for other ranks */
};

/* One reading of everything in a process. */
struct mpidbg_process_handle_t {
    mqs_image *image;
    mqs_image_info *image_info;
    mqs_process *process;
    mqs_process_info *process_info;
};

/* ---- Communicators ---- */

enum mpidbg_comm_capabilities_t {
    MPIDBG_COMM_CAP_BASIC = 0x01,
    MPIDBG_COMM_CAP_STRING_NAMES = 0x02,
    MPIDBG_COMM_CAP_FREED_HANDLE = 0x04,
    MPIDBG_COMM_CAP_FREED_OBJECT = 0x08,
    MPIDBG_COMM_CAP_REQUEST_LIST = 0x10,
    MPIDBG_COMM_CAP_WINDOW_LIST = 0x20,
    MPIDBG_COMM_CAP_FILE_LIST = 0x40,
    MPIDBG_COMM_CAP_MAX
};

enum mpidbg_comm_info_bitmap_t {
    MPIDBG_COMM_INFO_PREDEFINED = 0x001,
    MPIDBG_COMM_INFO_CARTESIAN = 0x002,
    MPIDBG_COMM_INFO_GRAPH = 0x004,
    MPIDBG_COMM_INFO_TOPO_REORDERED = 0x008,
    MPIDBG_COMM_INFO_INTERCOMM = 0x010,
    MPIDBG_COMM_INFO_FREED_HANDLE = 0x020, /* freed by the program, still used by the MPI */
    MPIDBG_COMM_INFO_FREED_OBJECT = 0x040, /* gone; its counters are kept as evidence */
    MPIDBG_COMM_INFO_COMM_NULL = 0x080,
    MPIDBG_COMM_INFO_HANDLE_C = 0x100,
    MPIDBG_COMM_INFO_HANDLE_CXX = 0x200,
    MPIDBG_COMM_INFO_HANDLE_FINT = 0x400,
    MPIDBG_COMM_INFO_DIST_GRAPH = 0x800, /* Added */
    MPIDBG_COMM_INFO_INTERNAL = 0x1000,  /* Added: made by the MPI for its own use */
    MPIDBG_COMM_INFO_MAX
};

enum mpidbg_predefined_comm_t {
    MPIDBG_COMM_WORLD,
    MPIDBG_COMM_SELF,
    MPIDBG_COMM_PARENT,
    MPIDBG_COMM_NULL,
    MPIDBG_COMM_MAX
};

struct mpidbg_comm_handle_t {
    mqs_image *image;
    mqs_image_info *image_info;
    mqs_process *process;
    mqs_process_info *process_info;
    mqs_taddr_t c_comm;
};

/* Added. */
enum mpidbg_lock_t { MPIDBG_LOCK_NONE, MPIDBG_LOCK_SHARED, MPIDBG_LOCK_EXCLUSIVE };

/* Added: a window or a file. */
struct mpidbg_derived_t {
    int64_t id;          /* equal on all members, unique among the communicator's derived objects */
    int64_t collectives; /* collective calls started on it */
    mqs_taddr_t handle;
    mqs_taddr_t errhandler; /* or 0 */
    int kind;               /* MPIDBG_OBJECT_WINDOW or MPIDBG_OBJECT_FILE */
    int lock;        /* enum mpidbg_lock_t: a held lock, exclusive first; or MPIDBG_UNKNOWN */
    int lock_target; /* MPIDBG_ANY after MPI_Win_lock_all */
    int reserved;    /* 0 */
    char name[MPIDBG_MAX_OBJECT_NAME];
};

/* ---- Journals: what the program did on a communicator, a window or a file (all added) ---- */

/* What one member gives to a collective, or expects from it: `count` items for each peer or, if
 * that is MPIDBG_UNKNOWN, counts[i] for rank i, or for the i-th neighbour. The forms with a
 * datatype for each peer count bytes. */
struct mpidbg_amount_t {
    int64_t count;
    int64_t type_size; /* 0 if there are no items at all */
    int64_t *counts;
    int num_counts; /* MPIDBG_UNKNOWN if they are not kept, or if there is a `count` */
    int reserved;   /* 0 */
    char datatype[MPIDBG_MAX_SHORT_NAME];
};

enum mpidbg_past_call_info_bitmap_t {
    MPIDBG_PAST_CALL_INFO_NONBLOCKING = 0x01,
    /* Each of these says that members apply. */
    MPIDBG_PAST_CALL_INFO_SENDS = 0x02,    /* sent */
    MPIDBG_PAST_CALL_INFO_RECEIVES = 0x04, /* received */
    MPIDBG_PAST_CALL_INFO_TAGGED = 0x08,   /* tag */
    MPIDBG_PAST_CALL_INFO_BRIDGES = 0x10,  /* local_leader, of MPI_Intercomm_create */
    MPIDBG_PAST_CALL_INFO_LEADS = 0x20     /* peer_comm, remote_leader and world_remote_leader */
};

/* A call that has begun, and may have ended. */
struct mpidbg_past_call_t {
    struct mpidbg_call_t call; /* its thread, name, call site, sequence, bytes and root */
    int64_t order;             /* higher for a later call of this process, on whatever object */
    struct mpidbg_amount_t sent;
    struct mpidbg_amount_t received;
    mqs_taddr_t peer_comm; /* 0 if it is gone */
    int *group;            /* the world ranks of MPI_Comm_create_group, while it is in progress */
    int group_size;
    int flags; /* enum mpidbg_past_call_info_bitmap_t */
    int tag;
    int local_leader;
    int remote_leader;
    int world_remote_leader;
    int64_t reserved[4];                   /* 0 */
    char operation[MPIDBG_MAX_SHORT_NAME]; /* "MPI_SUM", "user", or empty */
};

/* All the calls of a journal that one place in the program has made, however long ago. */
struct mpidbg_call_site_t {
    int64_t calls;
    int64_t first; /* sequence numbers */
    int64_t last;
    mqs_taddr_t call_site;
    char name[MPIDBG_MAX_SHORT_NAME];
};

enum mpidbg_journal_info_bitmap_t {
    MPIDBG_JOURNAL_INFO_FREED = 0x01,         /* the window is freed, or the file closed */
    MPIDBG_JOURNAL_INFO_SITES_PARTIAL = 0x02, /* there were more sites than are kept */
    MPIDBG_JOURNAL_INFO_ACCESS = 0x04,        /* from MPI_Win_start to the end of its epoch */
    MPIDBG_JOURNAL_INFO_EXPOSURE = 0x08       /* from MPI_Win_post to the end of its epoch */
};

/* The calls are an object's collectives and, without a sequence, those that only some members make:
 * MPI_Comm_create_group, and the calls that open and close the two kinds of epoch. */
struct mpidbg_journal_t {
    struct mpidbg_derived_t object; /* for the communicator itself only `kind` is set */
    struct mpidbg_call_t origin;    /* what made it: name, call site and, as `comm`, its parent */
    int64_t fences;
    struct mpidbg_past_call_t *calls; /* the latest, oldest first */
    struct mpidbg_call_site_t *sites; /* in the order of their first calls */
    int *access_group;                /* world ranks */
    int *exposure_group;
    int num_calls;
    int num_sites;
    int access_group_size;
    int exposure_group_size;
    int flags;       /* enum mpidbg_journal_info_bitmap_t */
    int reserved[7]; /* 0 */
};

/* ---- Requests ---- */

enum mpidbg_request_capabilities_t { MPIDBG_REQUEST_CAP_BASIC = 0x01, MPIDBG_REQUEST_CAP_MAX };

enum mpidbg_request_info_bitmap_t {
    MPIDBG_REQUEST_INFO_PREDEFINED = 0x01,
    /* Added. */
    MPIDBG_REQUEST_INFO_REQUEST_NULL = 0x02,
    MPIDBG_REQUEST_INFO_PERSISTENT = 0x04,
    MPIDBG_REQUEST_INFO_CANCELLED = 0x08,
    MPIDBG_REQUEST_INFO_FREED_HANDLE = 0x10, /* freed by the program while still active */
    MPIDBG_REQUEST_INFO_INTERNAL = 0x20,     /* made by the MPI for its own use */
    MPIDBG_REQUEST_INFO_MAX
};

/* Added. */
enum mpidbg_request_kind_t {
    MPIDBG_REQUEST_NONE, /* a null request, or one that stands for any finished operation */
    MPIDBG_REQUEST_SEND,
    MPIDBG_REQUEST_RECEIVE,
    MPIDBG_REQUEST_PROBE,
    MPIDBG_REQUEST_COLLECTIVE,
    MPIDBG_REQUEST_GENERALIZED,
    MPIDBG_REQUEST_WINDOW,
    MPIDBG_REQUEST_FILE,
    MPIDBG_REQUEST_PARTITIONED,
    MPIDBG_REQUEST_OTHER
};

struct mpidbg_request_handle_t {
    mqs_image *image;
    mqs_image_info *image_info;
    mqs_process *process;
    mqs_process_info *process_info;
    mqs_taddr_t c_request;
};

/* Added: a request as it was when the program freed it. */
struct mpidbg_freed_request_t {
    struct mpidbg_operation_t operation; /* `request` and `state` serve every kind */
    struct mpidbg_call_t origin;         /* name, call site and communicator */
    mqs_taddr_t freed_site;              /* return address of MPI_Request_free */
    int kind;                            /* enum mpidbg_request_kind_t */
    int flags;                           /* enum mpidbg_request_info_bitmap_t */
    int awaited;                         /* a call in progress was given its stale handle */
    int reserved;                        /* 0 */
};

/* ---- Statuses ---- */

enum mpidbg_status_capabilities_t { MPIDBG_STATUS_CAP_BASIC = 0x01, MPIDBG_STATUS_CAP_MAX };

enum mpidbg_status_info_bitmap_t {
    MPIDBG_STATUS_INFO_PREDEFINED = 0x01, /* MPI_STATUS_IGNORE */
    MPIDBG_STATUS_INFO_CANCELLED = 0x02,  /* Added */
    MPIDBG_STATUS_INFO_MAX
};

/* c_status is the address of the MPI_Status in the target. */
struct mpidbg_status_handle_t {
    mqs_image *image;
    mqs_image_info *image_info;
    mqs_process *process;
    mqs_process_info *process_info;
    mqs_taddr_t c_status;
};

/* Added. */
struct mpidbg_status_t {
    int64_t bytes;
    int source;
    int tag;
    int error;
    int flags; /* enum mpidbg_status_info_bitmap_t */
};

/* ---- Error handlers ---- */

enum mpidbg_errhandler_capabilities_t {
    MPIDBG_ERRH_CAP_BASIC = 0x01,
    MPIDBG_ERRH_CAP_STRING_NAMES = 0x02,
    MPIDBG_ERRH_CAP_FREED_HANDLE = 0x04,
    MPIDBG_ERRH_CAP_FREED_OBJECT = 0x08,
    MPIDBG_ERRH_CAP_HANDLE_LIST = 0x10,
    MPIDBG_ERRH_CAP_MAX
};

enum mpidbg_errhandler_info_bitmap_t {
    MPIDBG_ERRH_INFO_PREDEFINED = 0x01,
    MPIDBG_ERRH_INFO_COMMUNICATOR = 0x02,
    MPIDBG_ERRH_INFO_FILE = 0x04,
    MPIDBG_ERRH_INFO_WINDOW = 0x08,
    MPIDBG_ERRH_INFO_C_CALLBACK = 0x10,
    MPIDBG_ERRH_INFO_FORTRAN_CALLBACK = 0x20,
    MPIDBG_ERRH_INFO_CXX_CALLBACK = 0x40,
    MPIDBG_ERRH_INFO_FREED_HANDLE = 0x80,
    MPIDBG_ERRH_INFO_FREED_OBJECT = 0x100,
    MPIDBG_ERRH_INFO_MAX
};

enum mpidbg_predefined_errhandler_t {
    MPIDBG_ERRHANDLER_ARE_FATAL,
    MPIDBG_ERRHANDLER_RETURN,
    MPIDBG_ERRHANDLER_THROW_EXCEPTIONS,
    MPIDBG_ERRHANDLER_NULL,
    MPIDBG_ERRHANDLER_MAX
};

struct mpidbg_errhandler_handle_t {
    mqs_image *image;
    mqs_image_info *image_info;
    mqs_process *process;
    mqs_process_info *process_info;
    mqs_taddr_t c_errhandler;
};

/* ---- Objects: windows, files, datatypes, groups, ops, infos, sessions, messages (all added) ----
 * These kinds share one type of handle. In their structures a number that cannot be told is
 * MPIDBG_UNKNOWN, a handle or a function that cannot be told is 0, and `reserved` is 0. */

/* With a capability, the plugin tells that of the objects that it lists. Without it, it may still
 * tell it of some. */
enum mpidbg_object_capabilities_t {
    MPIDBG_OBJECT_CAP_BASIC = 0x01,        /* it lists the kind, and finds an object by handle */
    MPIDBG_OBJECT_CAP_STRING_NAMES = 0x02, /* of datatypes, windows and files */
    MPIDBG_OBJECT_CAP_FREED_HANDLE = 0x04, /* it tells which objects the program has freed */
    MPIDBG_OBJECT_CAP_PROCS = 0x08,        /* the members of groups, windows and files */
    /* How a datatype was built; an op's function; an info's pairs; a window's memory; a file's
     * mode; a message's envelope. */
    MPIDBG_OBJECT_CAP_CONTENTS = 0x10,
    MPIDBG_OBJECT_CAP_STATE = 0x20 /* a window's epochs and locks; a file's view and position */
};

enum mpidbg_object_info_bitmap_t {
    MPIDBG_OBJECT_INFO_PREDEFINED = 0x01,
    MPIDBG_OBJECT_INFO_NULL = 0x02,         /* a null handle, which has only a name */
    MPIDBG_OBJECT_INFO_FREED_HANDLE = 0x04, /* freed by the program, still used by the MPI */
    MPIDBG_OBJECT_INFO_FREED_OBJECT = 0x08, /* kept as part of another; its handle is no MPI's */
    MPIDBG_OBJECT_INFO_INTERNAL = 0x10      /* made by the MPI for its own use */
};

struct mpidbg_object_handle_t {
    mqs_image *image;
    mqs_image_info *image_info;
    mqs_process *process;
    mqs_process_info *process_info;
    mqs_taddr_t c_object;
};

/* Sizes and bounds in bytes, as from MPI_Type_size and MPI_Type_get_[true_]extent. */
struct mpidbg_datatype_t {
    int64_t size;
    int64_t lower_bound;
    int64_t extent;
    int64_t true_lower_bound;
    int64_t true_extent;
    int committed; /* 0 or 1 */
    int combiner;  /* enum mpidbg_combiner_t */
    int64_t reserved[2];
};

enum mpidbg_combiner_t {
    MPIDBG_COMBINER_NAMED,
    MPIDBG_COMBINER_DUP,
    MPIDBG_COMBINER_CONTIGUOUS,
    MPIDBG_COMBINER_VECTOR,
    MPIDBG_COMBINER_HVECTOR,
    MPIDBG_COMBINER_INDEXED,
    MPIDBG_COMBINER_HINDEXED,
    MPIDBG_COMBINER_INDEXED_BLOCK,
    MPIDBG_COMBINER_HINDEXED_BLOCK,
    MPIDBG_COMBINER_STRUCT,
    MPIDBG_COMBINER_SUBARRAY,
    MPIDBG_COMBINER_DARRAY,
    MPIDBG_COMBINER_F90_REAL,
    MPIDBG_COMBINER_F90_COMPLEX,
    MPIDBG_COMBINER_F90_INTEGER,
    MPIDBG_COMBINER_RESIZED,
    MPIDBG_COMBINER_VALUE_INDEX
};

/* The constants among the integers of a subarray or a darray, the same for every MPI. */
enum { MPIDBG_ORDER_C, MPIDBG_ORDER_FORTRAN };
enum { MPIDBG_DISTRIBUTE_BLOCK, MPIDBG_DISTRIBUTE_CYCLIC, MPIDBG_DISTRIBUTE_NONE };
enum { MPIDBG_DISTRIBUTE_DFLT_DARG = -1 };

enum mpidbg_language_t { MPIDBG_LANGUAGE_C, MPIDBG_LANGUAGE_CXX, MPIDBG_LANGUAGE_FORTRAN };

struct mpidbg_op_t {
    mqs_taddr_t function; /* 0 for a predefined op */
    int commutes;         /* 0 or 1 */
    int language;         /* enum mpidbg_language_t, of the function */
    int64_t reserved[2];
};

enum mpidbg_window_flavor_t {
    MPIDBG_WINDOW_FLAVOR_CREATE,
    MPIDBG_WINDOW_FLAVOR_ALLOCATE,
    MPIDBG_WINDOW_FLAVOR_DYNAMIC,
    MPIDBG_WINDOW_FLAVOR_SHARED
};

enum mpidbg_epoch_bitmap_t {
    MPIDBG_EPOCH_FENCE = 0x01,
    MPIDBG_EPOCH_ACCESS = 0x02,   /* after MPI_Win_start */
    MPIDBG_EPOCH_EXPOSURE = 0x04, /* after MPI_Win_post */
    MPIDBG_EPOCH_LOCK = 0x08,
    MPIDBG_EPOCH_LOCK_ALL = 0x10
};

struct mpidbg_window_t {
    int64_t bytes;
    int64_t displacement_unit;
    mqs_taddr_t base; /* or MPIDBG_UNKNOWN_ADDRESS */
    mqs_taddr_t comm; /* that it was made on */
    mqs_taddr_t errhandler;
    int flavor; /* enum mpidbg_window_flavor_t */
    int epochs; /* enum mpidbg_epoch_bitmap_t: those that are open */
    int64_t reserved[2];
};

/* A lock that this process holds. */
struct mpidbg_window_lock_t {
    int target; /* a rank of the window's group; MPIDBG_ANY after MPI_Win_lock_all */
    int lock;   /* enum mpidbg_lock_t */
};

enum mpidbg_file_mode_bitmap_t {
    MPIDBG_FILE_MODE_CREATE = 0x001,
    MPIDBG_FILE_MODE_RDONLY = 0x002,
    MPIDBG_FILE_MODE_WRONLY = 0x004,
    MPIDBG_FILE_MODE_RDWR = 0x008,
    MPIDBG_FILE_MODE_DELETE_ON_CLOSE = 0x010,
    MPIDBG_FILE_MODE_UNIQUE_OPEN = 0x020,
    MPIDBG_FILE_MODE_EXCL = 0x040,
    MPIDBG_FILE_MODE_APPEND = 0x080,
    MPIDBG_FILE_MODE_SEQUENTIAL = 0x100
};

/* The view is as from MPI_File_get_view, and the position as from MPI_File_get_position. */
struct mpidbg_file_t {
    int64_t displacement;
    int64_t position;
    mqs_taddr_t etype;
    mqs_taddr_t filetype;
    mqs_taddr_t comm; /* that it was opened on */
    mqs_taddr_t errhandler;
    int mode;   /* enum mpidbg_file_mode_bitmap_t */
    int atomic; /* 0 or 1 */
    int64_t reserved[2];
    char representation[MPIDBG_MAX_SHORT_NAME]; /* "native"; empty if unknown */
};

enum mpidbg_thread_level_t {
    MPIDBG_THREAD_SINGLE,
    MPIDBG_THREAD_FUNNELED,
    MPIDBG_THREAD_SERIALIZED,
    MPIDBG_THREAD_MULTIPLE
};

struct mpidbg_session_t {
    mqs_taddr_t errhandler;
    int thread_level; /* enum mpidbg_thread_level_t */
    int reserved[5];
};

/* What MPI_Mprobe or MPI_Improbe has matched, and no receive has taken yet. */
struct mpidbg_matched_message_t {
    int64_t bytes;
    mqs_taddr_t comm;
    int source;
    int world_source;
    int tag;
    int reserved[5];
};

/* ---- Globals ---- */

/* In the target, not in the plugin: paths at which to look for a plugin, ending with NULL. */
extern char **mpidbg_dll_locations;

/* These describe the process of the latest mpidbg_init_per_process. A host with several processes
 * uses mpidbg_process_query_capabilities and mpidbg_process_query_predefined instead. */
extern enum mpidbg_comm_capabilities_t mpidbg_comm_capabilities;
extern mqs_taddr_t mpidbg_predefined_comm_map[MPIDBG_COMM_MAX];
extern enum mpidbg_errhandler_capabilities_t mpidbg_errhandler_capabilities;
extern mqs_taddr_t mpidbg_predefined_errhandler_map[MPIDBG_ERRHANDLER_MAX];

/* ---- Life cycle ----
 * Each image and process has one info slot, which serves both interfaces. Setting it up through
 * either is enough for both. A host that does so through both ends it through both. */

int mpidbg_init_once(const mqs_basic_callbacks *callbacks);
int mpidbg_interface_version_compatibility(void);
char *mpidbg_version_string(void);
int mpidbg_dll_taddr_width(void);

/* Both accept NULL for handle_types, which saves the host from loading debug information. */
int mpidbg_init_per_image(mqs_image *image, const mqs_image_callbacks *callbacks,
                          struct mpidbg_handle_info_t *handle_types);
int mpidbg_init_per_process(mqs_process *process, const mqs_process_callbacks *callbacks,
                            struct mpidbg_handle_info_t *handle_types);
void mpidbg_finalize_per_image(mqs_image *image, mqs_image_info *image_info);
void mpidbg_finalize_per_process(mqs_process *process, mqs_process_info *process_info);

/* Added: static text for a return code. */
const char *mpidbg_error_string(int code);

/* ---- Process functions (all added) ---- */

/* Reads every communicator, request and error handler at once. It succeeds for a process whose
 * objects cannot be read, such as one that has not called MPI_Init: mpidbg_process_query_problem
 * then says why. */
int mpidbg_process_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                         mqs_process_info *process_info, struct mpidbg_process_handle_t **handle);
int mpidbg_process_handle_free(struct mpidbg_process_handle_t *handle);

/* The same, and also the objects of each kind that has the bit 1 << kind in `kinds`. The other
 * functions know a kind of mpidbg_object_handle_t, and its capabilities, only from such a reading.
 * Files bring datatypes with them. Earlier plugins lack this function. */
int mpidbg_process_query_kinds(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                               mqs_process_info *process_info, unsigned kinds,
                               struct mpidbg_process_handle_t **handle);

/* The same for a host that watches a process, which may be running. Where the runtime counts its
 * own progress, this reads no queue: the handle then has no objects, and its calls name none.
 * Compare its progress only with that of another summary. */
int mpidbg_process_query_summary(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                                 mqs_process_info *process_info,
                                 struct mpidbg_process_handle_t **handle);

/* Why objects or queues are missing and what the user can do, as static text; NULL if none are. */
int mpidbg_process_query_problem(struct mpidbg_process_handle_t *handle, const char **problem);

int mpidbg_process_query_basic(struct mpidbg_process_handle_t *handle,
                               char runtime_name[MPIDBG_MAX_OBJECT_NAME],
                               enum mpidbg_process_info_bitmap_t *bitflags,
                               enum mpidbg_phase_t *phase, int *world_rank, int *world_size);

/* The mpidbg_*_capabilities_t bits for one kind of object. */
int mpidbg_process_query_capabilities(struct mpidbg_process_handle_t *handle,
                                      enum mpidbg_object_kind_t kind, int *capabilities);

/* Names such as "MPI_COMM_WORLD" and "MPI_REQUEST_NULL", with their values. */
int mpidbg_process_query_predefined(struct mpidbg_process_handle_t *handle,
                                    enum mpidbg_object_kind_t kind, int *num_names,
                                    struct mpidbg_name_map_t **names);

/* Every live object of a kind. Null handles and the requests that stand for finished operations
 * can be queried, but are not listed. */
int mpidbg_process_query_objects(struct mpidbg_process_handle_t *handle,
                                 enum mpidbg_object_kind_t kind, int *num_objects,
                                 mqs_taddr_t **objects);

/* The C value of a Fortran handle. */
int mpidbg_process_query_fortran(struct mpidbg_process_handle_t *handle,
                                 enum mpidbg_object_kind_t kind, int fortran_handle,
                                 mqs_taddr_t *object);

/* A number that changes when the process sends, receives or gets through a call, and stays the
 * same while it waits or polls in vain. Only equality has a meaning. */
int mpidbg_process_query_progress(struct mpidbg_process_handle_t *handle, uint64_t *progress);

/* The calls that threads are in, as far as the runtime knows. */
int mpidbg_process_query_calls(struct mpidbg_process_handle_t *handle, int *num_calls,
                               struct mpidbg_call_t **calls);

/* The latest, oldest first. Earlier plugins lack this function. */
int mpidbg_process_query_freed_requests(struct mpidbg_process_handle_t *handle, int *num_requests,
                                        struct mpidbg_freed_request_t **requests);

int mpidbg_process_query_vendor(struct mpidbg_process_handle_t *handle, int *num_pairs,
                                struct mpidbg_vendor_pair_t **pairs);

/* Like mpidbg_X_query, but from this reading, so with no fetch. The new handle may outlive it.
 * Open MPI keeps no list of some kinds of request: only mpidbg_request_query finds those. */
int mpidbg_process_open_comm(struct mpidbg_process_handle_t *process, mqs_taddr_t comm,
                             struct mpidbg_comm_handle_t **handle);
int mpidbg_process_open_request(struct mpidbg_process_handle_t *process, mqs_taddr_t request,
                                struct mpidbg_request_handle_t **handle);
int mpidbg_process_open_errhandler(struct mpidbg_process_handle_t *process, mqs_taddr_t errhandler,
                                   struct mpidbg_errhandler_handle_t **handle);

/* ---- Communicator functions ---- */

/* Every mpidbg_X_query gives MPIDBG_ERR_NOT_FOUND for a value that is no live object of its kind.
 */
int mpidbg_comm_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                      mqs_process_info *process_info, mqs_taddr_t comm,
                      struct mpidbg_comm_handle_t **handle);
int mpidbg_comm_handle_free(struct mpidbg_comm_handle_t *handle);

/* MPI has no C++ bindings any more: a cxx_handle is always MPIDBG_ERR_NOT_SUPPORTED. */
int mpidbg_comm_query_basic(struct mpidbg_comm_handle_t *handle,
                            char comm_name[MPIDBG_MAX_OBJECT_NAME],
                            enum mpidbg_comm_info_bitmap_t *comm_bitflags, int *comm_rank,
                            int *comm_size, int *comm_fortran_handle, mqs_taddr_t *comm_cxx_handle);

int mpidbg_comm_query_procs(struct mpidbg_comm_handle_t *handle, int *comm_num_local_procs,
                            struct mpidbg_process_t **comm_local_procs, int *comm_num_remote_procs,
                            struct mpidbg_process_t **comm_remote_procs);

/* Cartesian: `length` dimensions and periods. Graph: `length` indexes, and indexes[length - 1]
 * edges, as from MPI_Graph_get. Otherwise the length is 0. */
int mpidbg_comm_query_topo(struct mpidbg_comm_handle_t *handle, int *comm_out_length,
                           int **comm_cart_dims_or_graph_indexes,
                           int **comm_cart_periods_or_graph_edges);

int mpidbg_comm_query_attrs(struct mpidbg_comm_handle_t *handle, int *comm_num_attrs,
                            struct mpidbg_attribute_pair_t **comm_attrs);

/* The program's started requests that no wait or test has retired. */
int mpidbg_comm_query_requests(struct mpidbg_comm_handle_t *handle, int *comm_num_requests,
                               mqs_taddr_t **comm_pending_requests);

int mpidbg_comm_query_derived(struct mpidbg_comm_handle_t *handle, int *comm_num_derived_files,
                              mqs_taddr_t **comm_derived_files, int *comm_num_derived_windows,
                              mqs_taddr_t **comm_derived_windows);

/* Added: the id is that of mqs_communicator.unique_id. It is equal on all members, in both groups,
 * and names the communicator within its job. MPI_COMM_WORLD has 0. */
int mpidbg_comm_query_id(struct mpidbg_comm_handle_t *handle, uint64_t *id);

/* Added: this process's neighbours. The weights are NULL in an unweighted graph. */
int mpidbg_comm_query_dist_graph(struct mpidbg_comm_handle_t *handle, int *num_sources,
                                 int **sources, int **source_weights, int *num_destinations,
                                 int **destinations, int **destination_weights);

/* Added. */
int mpidbg_comm_query_errhandler(struct mpidbg_comm_handle_t *handle, mqs_taddr_t *errhandler);

/* Added: how many collectives this process has started here, whether one is in progress (0, 1 or
 * MPIDBG_UNKNOWN), and the name and root of the newest. */
int mpidbg_comm_query_collective(struct mpidbg_comm_handle_t *handle, int64_t *started,
                                 int *in_progress, char name[MPIDBG_MAX_SHORT_NAME], int *root);

/* Added: the latest collectives started here, oldest first: the name, sequence and root of each. */
int mpidbg_comm_query_recent_collectives(struct mpidbg_comm_handle_t *handle, int *num_calls,
                                         struct mpidbg_call_t **calls);

/* Added: one queue in matching order, with the MPI's internal operations among the program's. */
int mpidbg_comm_query_operations(struct mpidbg_comm_handle_t *handle, mqs_op_class queue,
                                 int *num_operations, struct mpidbg_operation_t **operations);

/* Added: peers in rank order, without those whose counters are all 0. The counters, and the
 * sequence numbers of operations, wrap around at 2 to the power of counter_bits. */
int mpidbg_comm_query_traffic(struct mpidbg_comm_handle_t *handle, int *counter_bits,
                              int *num_peers, struct mpidbg_traffic_t **peers);

/* Added: the latest messages, oldest first. */
int mpidbg_comm_query_history(struct mpidbg_comm_handle_t *handle, int *num_messages,
                              struct mpidbg_message_t **messages);

/* Added: the latest sends, then receives, then what probes with a wildcard found, each oldest
 * first. Earlier plugins lack this function and the next. */
int mpidbg_comm_query_past_messages(struct mpidbg_comm_handle_t *handle, int *num_messages,
                                    struct mpidbg_past_message_t **messages);

/* Added: the communicator's own journal, then those of its windows and files, with the latest few
 * that are freed or closed. */
int mpidbg_comm_query_journals(struct mpidbg_comm_handle_t *handle, int *num_journals,
                               struct mpidbg_journal_t **journals);

/* Added: the objects of mpidbg_comm_query_derived, described. */
int mpidbg_comm_query_derived_details(struct mpidbg_comm_handle_t *handle, int *num_objects,
                                      struct mpidbg_derived_t **objects);

/* Added. */
int mpidbg_comm_query_vendor(struct mpidbg_comm_handle_t *handle, int *num_pairs,
                             struct mpidbg_vendor_pair_t **pairs);

/* ---- Request functions (the accessors are added) ---- */

int mpidbg_request_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                         mqs_process_info *process_info, mqs_taddr_t request,
                         struct mpidbg_request_handle_t **handle);
int mpidbg_request_handle_free(struct mpidbg_request_handle_t *handle);

/* `comm` is 0 for a request that has none. Some MPIs give a request its Fortran handle only on
 * demand; until then it is MPIDBG_UNKNOWN. */
int mpidbg_request_query_basic(struct mpidbg_request_handle_t *handle,
                               enum mpidbg_request_kind_t *kind, enum mpidbg_state_t *state,
                               enum mpidbg_request_info_bitmap_t *bitflags, mqs_taddr_t *comm,
                               int *fortran_handle);

/* Envelope and buffer of a send, a receive or a probe; otherwise MPIDBG_ERR_UNAVAILABLE. */
int mpidbg_request_query_operation(struct mpidbg_request_handle_t *handle,
                                   struct mpidbg_operation_t *operation);

/* The call that made the request: its name and call site and, for a collective, its sequence,
 * bytes and root. `requests` is NULL. */
int mpidbg_request_query_origin(struct mpidbg_request_handle_t *handle, struct mpidbg_call_t *call);

/* What a wait would report; MPIDBG_ERR_UNAVAILABLE until the request is complete. */
int mpidbg_request_query_status(struct mpidbg_request_handle_t *handle,
                                struct mpidbg_status_t *status);

/* Where the MPI's own object lies, for an MPI whose handles are not addresses; otherwise
 * MPIDBG_ERR_UNAVAILABLE. Earlier plugins lack this function, so a host must do without it. */
int mpidbg_request_query_address(struct mpidbg_request_handle_t *handle, mqs_taddr_t *address);

/* The arguments of MPI_Grequest_start. */
int mpidbg_request_query_generalized(struct mpidbg_request_handle_t *handle,
                                     mqs_taddr_t *query_function, mqs_taddr_t *free_function,
                                     mqs_taddr_t *cancel_function, mqs_taddr_t *extra_state);

int mpidbg_request_query_vendor(struct mpidbg_request_handle_t *handle, int *num_pairs,
                                struct mpidbg_vendor_pair_t **pairs);

/* ---- Status functions ---- */

/* A status is plain memory: the query refuses one whose members no MPI call could have written,
 * but cannot recognise every uninitialised one. */
int mpidbg_status_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                        mqs_process_info *process_info, mqs_taddr_t status,
                        struct mpidbg_status_handle_t **handle);
int mpidbg_status_handle_free(struct mpidbg_status_handle_t *handle);

/* Added. */
int mpidbg_status_query_basic(struct mpidbg_status_handle_t *handle,
                              struct mpidbg_status_t *status);

/* ---- Error handler functions ---- */

int mpidbg_errhandler_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                            mqs_process_info *process_info, mqs_taddr_t errhandler,
                            struct mpidbg_errhandler_handle_t **handle);
int mpidbg_errhandler_handle_free(struct mpidbg_errhandler_handle_t *handle);

int mpidbg_errhandler_query_basic(struct mpidbg_errhandler_handle_t *handle,
                                  char errhandler_name[MPIDBG_MAX_OBJECT_NAME],
                                  enum mpidbg_errhandler_info_bitmap_t *errhandler_bitflags,
                                  int *errhandler_fortran_handle,
                                  mqs_taddr_t *errhandler_cxx_handle);

/* The communicators, windows and files that use it. */
int mpidbg_errhandler_query_handles(struct mpidbg_errhandler_handle_t *handle,
                                    int *errhandler_num_handles, mqs_taddr_t **errhandler_handles);

/* 0 for a predefined handler. */
int mpidbg_errhandler_query_callback(struct mpidbg_errhandler_handle_t *handle,
                                     mqs_taddr_t *errhandler_func_ptr);

/* Added. */
int mpidbg_errhandler_query_vendor(struct mpidbg_errhandler_handle_t *handle, int *num_pairs,
                                   struct mpidbg_vendor_pair_t **pairs);

/* ---- Object functions (all added; earlier plugins lack them) ---- */

/* For the kinds from MPIDBG_OBJECT_WINDOW on; any other is MPIDBG_ERR_OUT_OF_RANGE. Where the
 * list of a kind is not whole, the query may find an object that a reading lacks. */
int mpidbg_object_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                        mqs_process_info *process_info, enum mpidbg_object_kind_t kind,
                        mqs_taddr_t object, struct mpidbg_object_handle_t **handle);
int mpidbg_process_open_object(struct mpidbg_process_handle_t *process,
                               enum mpidbg_object_kind_t kind, mqs_taddr_t object,
                               struct mpidbg_object_handle_t **handle);
/* Opens an object that this one names, such as a part of a datatype, from the same reading. */
int mpidbg_object_open_object(struct mpidbg_object_handle_t *from, enum mpidbg_object_kind_t kind,
                              mqs_taddr_t object, struct mpidbg_object_handle_t **handle);
int mpidbg_object_handle_free(struct mpidbg_object_handle_t *handle);

/* `call_site` is the return address of the call that made the object, or 0. */
int mpidbg_object_query_basic(struct mpidbg_object_handle_t *handle,
                              enum mpidbg_object_info_bitmap_t *bitflags, int *fortran_handle,
                              mqs_taddr_t *call_site);

/* A predefined name, one that the program has set, or a file's path; "" if there is none. The host
 * frees it. */
int mpidbg_object_query_name(struct mpidbg_object_handle_t *handle, char **name);

/* The members of a group, or of a window's or a file's group, in order. */
int mpidbg_object_query_procs(struct mpidbg_object_handle_t *handle, int *num_procs,
                              struct mpidbg_process_t **procs);

int mpidbg_object_query_vendor(struct mpidbg_object_handle_t *handle, int *num_pairs,
                               struct mpidbg_vendor_pair_t **pairs);

/* The rest each take one kind, and give MPIDBG_ERR_NOT_FOUND for a handle of another. */

int mpidbg_datatype_query_basic(struct mpidbg_object_handle_t *handle,
                                struct mpidbg_datatype_t *datatype);

/* The constructor's arguments, as from MPI_Type_get_contents_c. A named datatype has none. It is
 * MPIDBG_ERR_UNREADABLE for one that contains itself, so following `datatypes` always ends. */
int mpidbg_datatype_query_contents(struct mpidbg_object_handle_t *handle, int *num_integers,
                                   int64_t **integers, int *num_addresses, int64_t **addresses,
                                   int *num_large_counts, int64_t **large_counts,
                                   int *num_datatypes, mqs_taddr_t **datatypes);

int mpidbg_op_query_basic(struct mpidbg_object_handle_t *handle, struct mpidbg_op_t *op);

/* Keys and values, in the order of MPI_Info_get_nthkey. */
int mpidbg_info_query_pairs(struct mpidbg_object_handle_t *handle, int *num_pairs,
                            struct mpidbg_vendor_pair_t **pairs);

int mpidbg_window_query_basic(struct mpidbg_object_handle_t *handle,
                              struct mpidbg_window_t *window);
int mpidbg_window_query_locks(struct mpidbg_object_handle_t *handle, int *num_locks,
                              struct mpidbg_window_lock_t **locks);

int mpidbg_file_query_basic(struct mpidbg_object_handle_t *handle, struct mpidbg_file_t *file);
int mpidbg_session_query_basic(struct mpidbg_object_handle_t *handle,
                               struct mpidbg_session_t *session);
int mpidbg_message_query_basic(struct mpidbg_object_handle_t *handle,
                               struct mpidbg_matched_message_t *message);

#ifdef __cplusplus
}
#endif

#endif
