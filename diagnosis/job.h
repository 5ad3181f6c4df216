/* What the diagnosis keeps of a job, and the steps that work on it. Private to diagnosis/.
 *
 * Objects refer to one another by their index in the job's vectors, or NONE. Texts are kept in
 * job->texts, are never NULL, and are equal only if their pointers are. Ranks are world ranks. */
#ifndef MPIQ_DIAGNOSIS_JOB_H
#define MPIQ_DIAGNOSIS_JOB_H

#include "mpi_functions/call_types.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/graph.h"
#include "diagnosis/table.h"

/* Peers, roots and tags that are not numbers. Internal tags are negative, so these are far off. */
enum { ANY = INT32_MIN, NOBODY, UNTOLD };

/* Why something that looks stuck may yet go on. */
enum doubt {
    NO_DOUBT,
    DOUBT_NO_QUEUES,
    DOUBT_STARTING,
    DOUBT_ONE_LOOK,
    DOUBT_NOT_RUN,
    DOUBT_MOVED,
    DOUBT_CHANGING,
    DOUBT_UNMODELLED,
    DOUBT_THREADS,
    DOUBT_OPAQUE_CALL,
    DOUBT_OPAQUE_REQUEST,
    DOUBT_IN_TRANSIT,
    DOUBT_MATCHED,
    DOUBT_SHORT_HISTORY,
    DOUBT_APART,
    DOUBT_ALL_ARRIVED,
    DOUBT_TOO_COMPLEX,
    DOUBT_COUNT
};

struct span {
    int first, count;
};

/* The indexes of a span, as `int name`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name */
#define FOR_SPAN(name, span)                                                                       \
    for (int name = (span).first; name < (span).first + (span).count; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct rank {
    int number;
    enum rank_state state;
    enum rank_role role;
    enum doubt doubt; /* about the whole rank */
    bool has_queues, sees_matching, sees_calls, sees_collective_messages, thread_multiple;
    bool finalizing; /* will send nothing more: in the last part of MPI_Finalize, or past it */
    bool uninitialized, finalized;
    bool looked_twice, moved, stopped;
    bool settled;        /* ran between two looks, and nothing changed */
    bool free_threads;   /* has a thread outside MPI that may call it */
    bool stuck;          /* deadlocked or, in a job that is not, beyond the help of active ranks */
    const char *reading; /* equal on ranks that were looked at together; "" if unknown */
    uint64_t mark;       /* differs between two readings if it has moved; 0 if unknown */
    const char *error, *problem, *stack;
    const char *location, *function; /* of a rank outside MPI */
    struct span members, operations, calls;
    int node;        /* holds if it may yet send or receive */
    int engine_node; /* holds if the library may, as for a nonblocking collective */
};

enum lock { LOCK_NONE, LOCK_SHARED, LOCK_EXCLUSIVE };

/* One rank's view of a communicator, a window or a file. */
struct member {
    int rank, position;
    const char *id, *label;
    const char *group, *peers; /* these differ in an intercommunicator; "" if unknown */
    bool internal;
    bool reusable; /* another communicator of the same group may have had its id */
    bool counted;  /* its traffic is known, and its queues are whole */
    int counter_bits;
    int64_t started; /* collectives; negative if unknown */
    enum lock lock;
    int lock_target;
    struct span transfers; /* its sends and receives */
    int background_calls;  /* incomplete nonblocking collectives */
    int background_node;
};

enum operation_kind { OP_SEND, OP_RECEIVE, OP_MESSAGE, OP_COLLECTIVE, OP_GENERALIZED, OP_OTHER };
enum operation_state { OP_UNOBSERVED, OP_PENDING, OP_MATCHED, OP_COMPLETE, OP_INACTIVE };

/* Which collective a call or a request is. */
struct step {
    const char *name;
    struct call_type type;
    int64_t sequence, bytes; /* negative if unknown */
    int root;                /* a position in the group */
};

/* A request, or a message that has been sent to `rank` and not received. */
struct operation {
    int rank, member;
    enum operation_kind kind;
    enum operation_state state;
    int peer, peer_position, tag;
    int step;    /* of a collective */
    int earlier; /* like ones that matching serves first */
    int copies;  /* that a message stands for */
    int64_t bytes, sequence;
    const char *location;
    bool internal, probe, synchronous, buffered, blocking, sender_waits, cancelled;
    bool claimed;     /* a message that a posted receive may take */
    bool may_be_done; /* nobody can see whether it has completed */
    enum doubt doubt;
    int node, peer_node; /* the latter, of a transfer, leaves the doubt out */
    int absent;          /* the set of those who have not joined a collective */
};

struct awaited {
    int operation;
    bool likely; /* otherwise it only cannot be ruled out */
    bool shown;  /* likely, and what holds the call up */
};

/* What a call is shown to wait for. */
struct link {
    bool is_set;
    int target;
};

/* A thread inside MPI. */
struct call {
    int rank, member; /* the member may be a window or a file */
    int64_t thread;
    const char *location, *communicator;
    struct step step;
    bool blocked, any;
    enum doubt doubt; /* that it waits for its `awaited` */
    struct span awaited, links;
    int absent; /* the set of members that are elsewhere */
    int holder; /* the rank that has the lock it wants */
};

/* Messages from one rank to another on one communicator. */
struct channel {
    const char *id;
    int from, to;
    uint64_t sent, taken, sent_digest, taken_digest;
    int newest_sent, newest_taken; /* in job->history */
    uint64_t backlog;              /* the program's messages that wait for a receive */
};

struct past_message {
    uint64_t sequence;
    int64_t bytes;
    const char *location;
    int tag, previous;
};

/* Ranks that many others wait for, kept once. */
struct set {
    VECTOR_OF(int) ranks; /* ascending */
    struct rank_set dense;
    bool any;
    int nodes[2]; /* by enum node_kind */
    int engine_node;
};

/* The receives with one envelope, and the messages that fit it. */
struct envelope {
    int receives, sure_receives; /* the latter are not cancelled */
    int64_t served;              /* messages with exactly this envelope so far */
    int64_t messages;
    int unclaimed; /* one of those that no receive takes */
    int inactive;  /* a persistent send that would fit, had it been started */
};

enum { DOUBT_NODE = 0 };

/* Between two looks, ranks that run are sure to move this much data, and should move that much. */
enum { TINY_BYTES = 64 * 1024, QUICK_BYTES = 16 * 1024 * 1024 };
/* A standard send below this size may be one that the library buffers once its peer lets it. */
enum { SURELY_UNBUFFERED = 1024 * 1024 };

struct job {
    struct texts texts;
    const char *empty;
    const struct diagnosis *earlier; /* see diagnosis_create_after */
    int size;
    int naming_precedence; /* of the record that names the job: the lowest that could be read */
    VECTOR_OF(struct rank) ranks; /* as they were added; see rank_at */
    VECTOR_OF(struct member) members;
    VECTOR_OF(struct operation) operations;
    VECTOR_OF(struct step) steps;
    VECTOR_OF(struct call) calls;
    VECTOR_OF(struct awaited) awaited;
    VECTOR_OF(struct link) links;
    VECTOR_OF(struct channel) channels;
    VECTOR_OF(struct past_message) history;
    VECTOR_OF(struct set) sets;
    VECTOR_OF(struct envelope) envelopes;
    VECTOR_OF(struct meeting) meetings;
    int *rank_indexes;
    struct rank absent_rank;

    struct table rank_table;     /* rank */
    struct table member_table;   /* id, rank */
    struct table channel_table;  /* id, from, to */
    struct table step_table;     /* sequence, member */
    struct table envelope_table; /* id, to, from, tag; any may be ANY */
    struct table send_table;     /* id, from, to, sequence: the message of a send */
    struct table gap_table;      /* id, to, from or ANY: why unknown messages may yet arrive */
    struct table group_table;    /* text: a set */
    struct table shared_table;   /* what was worked out once for all members of a group */

    struct graph graph;
    int64_t allowance; /* steps left for walks over groups, which keeps the whole linear */
    bool together;     /* all ranks were still over one stretch of time */
    bool torn;         /* some ranks may have been read before a collective, and others after it */
    int unfinalized;   /* the set that MPI_Finalize waits for */
    int unstarted;     /* and MPI_Init */
};

/* Kinds of key in shared_table. */
enum {
    SHARED_UNCOUNTED,
    SHARED_MEETING,
    SHARED_SEQUENCE,
    SHARED_ATTENDANCE,
    SHARED_WINDOW,
    SHARED_ELSEWHERE
};

/* What the members of a group have done about one collective, window lock or epoch. */
struct meeting {
    int absent;          /* a set, or NONE if all have come */
    int departed;        /* the set of those that no longer have the communicator, or NONE */
    int root;            /* the root's rank, if it is among the absent */
    int arrived;         /* members that have come to it, or are past it */
    const char *reading; /* that all of those share, or "" */
    int holders[2];      /* a rank that holds the lock shared, and one that holds it alone */
    bool moving_data;    /* some member may be busy completing an epoch */
};

/* ---- job.c ---- */

struct job *job_create(void);
void job_index_ranks(struct job *job);
void job_destroy(struct job *job);
/* An unread rank if there is no such record. */
struct rank *rank_at(const struct job *job, int number);
/* The view that `rank` has of a member's object, or NULL. */
struct member *counterpart(const struct job *job, const struct member *member, int rank);
struct channel *channel_between(struct job *job, const char *id, int from, int to);
bool is_incomplete(const struct operation *operation);
/* Whether whatever one rank had done when it was read has had time to reach the other. */
bool read_together(const struct rank *rank, const struct rank *other);

/* ---- sets.c ---- */

/* Adds to an ascending set, in runs without strides. */
void ranks_add(struct rank_set *ranks, int rank);
int compare_ranks(const void *left, const void *right);
int set_create(struct job *job, bool any);
void set_add(struct job *job, int set, int rank);
/* NONE if the group is unknown. */
int set_of_group(struct job *job, const char *group);
/* The same, if the allowance covers one more walk over it. */
int set_to_walk(struct job *job, const char *group);
int set_node(struct job *job, int set, enum node_kind kind);
/* Holds if the library of any of them may yet send or receive. */
int set_engine_node(struct job *job, int set);
/* The range string of a call's links, without its own rank; NULL if it has none. */
char *links_text(const struct job *job, const struct call *call, bool *any);

/* ---- The steps, in order ---- */

void job_add_record(struct job *job, const json_t *record, int number); /* intake.c */
void match_messages(struct job *job);                                   /* messages.c */
void build_waits(struct job *job);                                      /* waits.c */
void find_cycles(struct diagnosis *diagnosis);                          /* cycles.c */
void find_causes(struct diagnosis *diagnosis);                          /* causes.c */
void find_gaps(struct diagnosis *diagnosis);                            /* gaps.c */

/* ---- gaps.c ---- */

/* Whether a rank that is not proved stuck may be on its way, rather than merely hard to see. */
bool may_be_moving(const struct job *job, const struct rank *rank);

/* ---- messages.c ---- */

/* NULL unless a receive asked about it. A NULL id is any communicator. */
struct envelope *envelope_at(const struct job *job, const char *id, int to, int from, int tag);
/* NO_DOUBT if only something that its peer has yet to do can complete the operation. */
enum doubt transfer_doubt(struct job *job, struct operation *operation);

/* ---- collectives.c ---- */

struct judgement {
    int node; /* DOUBT_NODE if the counts say nothing */
    int absent;
    enum doubt doubt;
    bool certain; /* it cannot have completed yet */
    int needed;   /* the one rank that it cannot do without, or NONE */
};

struct judgement judge_collective(struct job *job, int member, const struct step *step);
struct judgement judge_window_call(struct job *job, struct call *call);
/* Where there are no counts: the set of members that are not in the same function. */
int members_elsewhere(struct job *job, const struct call *call);
bool is_synchronising(const struct step *step);
bool has_root(const struct member *member, const struct step *step);
/* What a member is known to have called as a given collective, or NULL. */
const struct step *step_of(const struct job *job, const struct member *member, int64_t sequence);

#endif
