/* What the diagnosis keeps of a job. Private to diagnosis/.
 *
 * Objects refer to one another by their index in the job's vectors, or NONE. Texts are kept in
 * job->texts, are never NULL, and are equal only if their pointers are. Ranks are world ranks. */
#ifndef MPIQ_DIAGNOSIS_JOB_H
#define MPIQ_DIAGNOSIS_JOB_H

#include "diagnosis/activity.h"
#include "diagnosis/callers.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/doubts.h"
#include "diagnosis/graph.h"
#include "diagnosis/past_transfers.h"
#include "mpi_functions/call_types.h"
#include "support/text_pool.h"

enum { NONE = -1 };

/* Peers, roots and tags that are not numbers. Internal tags are negative, so these are far off. */
enum { ANY = INT32_MIN, NOBODY, UNTOLD };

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
    doubt_set doubts;  /* about the whole rank */
    doubt_set assumed; /* the doubts about it and its calls that a probable deadlock sets aside */
    bool has_queues;
    bool sees_matching;   /* the queues are the MPI's own */
    bool counts_arrivals; /* and so are the counters */
    bool sees_calls, sees_collective_messages, sees_all_requests, thread_multiple;
    bool bypassed;        /* the recorder has missed calls */
    bool narrow_counters; /* they wrap too soon to prove anything by themselves */
    bool progress_partial, inbound_drained;
    bool has_pending_requests;
    bool is_receiving; /* something has reached it that it is not done with */
    bool finalizing;   /* will send nothing more: in the last part of MPI_Finalize, or past it */
    bool uninitialized, finalized;
    bool sampled_twice, moved, stopped;
    bool settled; /* ran between two samples, and nothing changed */
    bool steady;  /* it ran, and many samples of it were alike */
    bool polls;   /* it is not blocked, but does little else than poll */
    int64_t pause_ms;
    int program_threads;
    bool stuck;             /* among the ranks that the latest pass has found unable to go on */
    const char *sample_id;  /* equal on ranks that were sampled together; "" if unknown */
    uint64_t progress_mark; /* differs between two rounds if it has moved; 0 if unknown */
    const char *host, *error, *problem, *stack;
    const char *location, *function; /* of a rank outside MPI */
    struct caller caller;            /* of that rank too */
    int64_t pid;                     /* 0 if unknown */
    struct span views, operations, calls;
    struct span past_transfers, idle_requests;
    struct rank_activity activity;
    const char *mutex_chain; /* in words, the threads that one waits for at a mutex; or NULL */
    bool threads_deadlocked; /* that chain is a circle */
    struct address progress;
    struct rank_changes changes;
    int node;        /* holds if it may yet send or receive */
    int engine_node; /* holds if the library may, as for a nonblocking collective */
};

enum lock { LOCK_NONE, LOCK_SHARED, LOCK_EXCLUSIVE };

enum object_kind { ON_COMMUNICATOR, ON_WINDOW, ON_FILE };

/* One rank's view of a communicator, a window or a file. */
struct view {
    int rank, position;
    const char *id, *label;
    const char *group, *peers; /* these differ in an intercommunicator; "" if unknown */
    bool internal;
    int outside_members;  /* that belong to other jobs */
    bool is_between_jobs; /* an intercommunicator whose other side they are */
    bool reusable;        /* another communicator of the same group may have had its id */
    bool counted;         /* its traffic is known, and its queues are whole */
    int counter_bits;
    struct span counts; /* in job->peer_counts, by ascending peer */
    int64_t started;    /* collectives; negative if unknown */
    enum object_kind kind;
    struct span history; /* its latest collectives, in job->steps, oldest first */
    struct span sites;
    int64_t fences, starts, posts;
    const char *access_group, *exposure_group; /* of a window's open epochs, or NULL */
    bool knows_epochs, knows_neighbours;
    struct span sources, destinations; /* positions or NOBODY, in job->numbers */
    enum lock lock;
    int lock_target;
    struct span transfers;    /* its sends and receives */
    int background_calls;     /* incomplete nonblocking collectives, other than MPI_Comm_idup */
    bool is_being_duplicated; /* by an incomplete MPI_Comm_idup */
    int background_node;
    doubt_set background_doubts; /* about the transfers of those */
};

enum operation_kind { OP_SEND, OP_RECEIVE, OP_MESSAGE, OP_COLLECTIVE, OP_GENERALIZED, OP_OTHER };
enum operation_state { OP_UNOBSERVED, OP_PENDING, OP_MATCHED, OP_COMPLETE, OP_INACTIVE };

/* Which collective a call or a request is. */
struct step {
    const char *name;
    struct call_type type;
    int64_t sequence, bytes; /* negative if unknown */
    int root;                /* a position in the group */
    int64_t order;           /* higher for a later call of the same rank; negative if unknown */
    int details;             /* or NONE */
    const char *location;    /* of the MPI call itself, which may be in a library */
};

/* What a member sends to each of the others in a collective, or expects from each. */
struct amount {
    bool exists;
    int64_t count, type_size; /* negative if unknown */
    struct span counts;       /* of a v or w form, in job->numbers */
    const char *datatype;
};

struct step_details {
    struct amount sent, received;
    const char *operation;
    /* Of calls that make a communicator. The local leader is a position, and the remote one a rank.
     */
    const char *group, *peer_communicator;
    int local_leader, remote_leader, tag;
};

/* The collectives that one line has started on one view. `first` and `last` are their numbers. */
struct site {
    const char *name, *location;
    int64_t calls, first, last;
};

/* An MPI call that a thread's code has before or after its present one. */
struct nearby_call {
    const char *name, *location;
    bool soon;
    int destination, send_tag, source,
        receive_tag; /* UNTOLD unless constant; peers are positions */
};

/* A request, or a message that has been sent to `rank` and not received. A message or a receive
 * always has a view. */
struct operation {
    int rank, view;
    enum operation_kind kind;
    enum operation_state state;
    int peer, peer_position, tag;
    int argument_tag; /* of a send, what its blocked call names; it is no proof */
    int step;         /* of a collective */
    int earlier;      /* like ones that matching serves first */
    int message;      /* of a send, its unexpected message; of that message, itself; or NONE */
    int copies;       /* that a message stands for */
    int64_t bytes, sequence;
    const char *location;
    bool internal, probe, synchronous, buffered, blocking, sender_waits, cancelled;
    bool freed;           /* the program has freed its request */
    bool claimed;         /* a message that a posted receive may take */
    bool may_be_done;     /* nobody can see whether it has completed */
    bool from_arguments;  /* no queue has it: it is what a call's arguments say */
    bool peer_may_differ; /* that argument is what a variable holds now */
    doubt_set doubts;
    int node, peer_node; /* the latter, of a transfer, leaves the doubts out */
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
    int rank, view; /* the view may be of a window or a file */
    int64_t thread;
    const char *location, *communicator; /* the former is the user's own line */
    const char *site;                    /* the line that called MPI, which may be a library's */
    struct caller caller;
    struct step step;
    bool blocked, any;
    bool waiting; /* its thread is in the loop in which the MPI waits */
    bool polls;   /* the thread does little else than make this call, which returns at once */
    bool named_by_arguments; /* its arguments name the `awaited` that are likely */
    doubt_set doubts;        /* that it waits for its `awaited` */
    doubt_set hidden_doubts; /* about those of them that the report does not show */
    struct span awaited, links;
    struct span earlier_calls, later_calls; /* in job->nearby_calls */
    bool knows_later_calls, in_loop;
    int absent; /* the set of members that are elsewhere */
    int holder; /* the rank that has the lock it wants */
};

struct message_counts {
    uint64_t sent, taken, sent_digest, taken_digest;
};

/* What a view has sent to one peer and taken from it; see counts.h. */
struct peer_counts {
    int peer;
    int counts; /* an index in job->counts */
};

/* Messages from one rank to another on one communicator. */
struct channel {
    const char *id;
    int from, to;
    int newest_sent, newest_taken; /* in job->history */
    uint64_t arrived; /* messages that the receiver's own queues show, and `taken` does not count */
    uint64_t backlog; /* the program's messages that wait for a receive */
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
    int inactive; /* a persistent send that would fit, had it been started */
};

/* What the members of a group have done about one collective, window lock or epoch. */
struct meeting {
    int absent;            /* a set, or NONE if all have come */
    int departed;          /* the set of those that no longer have the communicator, or NONE */
    int root;              /* the root's rank, if it is among the absent */
    int arrived;           /* members that have come to it, or are past it */
    const char *sample_id; /* that all of those share, or "" */
    int shared_holder, exclusive_holder; /* a rank that has the lock in that mode, or NONE */
    bool moving_data;                    /* some member may be busy completing an epoch */
};

/* So many of a rank's views are found faster by looking at each than in a table of all. */
enum { VIEWS_SEARCHED = 8 };

/* ---- Keys of the job's tables. An `id`, like `peers`, is the text_number of that text. ---- */

struct view_key {
    int id, rank;
};

struct channel_key {
    int id, from, to;
};

struct step_key {
    int64_t sequence, view;
};

/* Any part may be ANY. */
struct envelope_key {
    int id, to, from, tag;
};

/* Either may be ANY. */
struct pair_key {
    int from, to;
};

struct group_key {
    int id, peers, counted;
};

enum meeting_kind { MEETING_OF_COLLECTIVE, MEETING_OF_WINDOW, MEETING_OF_FUNCTION };

struct meeting_key {
    int64_t sequence;
    int id, peers;
    enum meeting_kind kind;
    int function, needs_everyone, root;
};

/* The node of what nothing is known about. It holds unless the question is who can release a rank.
 */
enum { UNKNOWN_NODE = DOUBT_UNNAMED };

/* Sizes are no evidence. They only decide whether a deadlock is probable: between two samples,
 * ranks that run will have moved TINY_BYTES, and should have moved QUICK_BYTES. An MPI hardly ever
 * buffers a send of SELDOM_BUFFERED_BYTES. */
enum {
    TINY_BYTES = 64 * 1024,
    QUICK_BYTES = 16 * 1024 * 1024,
    SELDOM_BUFFERED_BYTES = 1024 * 1024
};

struct job {
    struct text_pool texts;
    const char *empty;
    const struct diagnosis *earlier; /* see diagnosis_create_after */
    int size;
    int naming_precedence; /* of the record that names the job: the lowest that could be read */
    VECTOR_OF(struct rank) ranks; /* as they were added; see rank_at */
    VECTOR_OF(struct view) views;
    VECTOR_OF(struct operation) operations;
    VECTOR_OF(struct step) steps;
    VECTOR_OF(struct step_details) details;
    VECTOR_OF(struct site) sites;
    VECTOR_OF(struct nearby_call) nearby_calls;
    VECTOR_OF(int) numbers;
    VECTOR_OF(struct call) calls;
    VECTOR_OF(struct awaited) awaited;
    VECTOR_OF(struct link) links;

    VECTOR_OF(struct past_message) history;
    VECTOR_OF(struct past_transfer) past_transfers;
    VECTOR_OF(struct idle_request) idle_requests;
    VECTOR_OF(struct set) sets;
    struct frame_tree frames;

    VECTOR_OF(struct peer_counts) peer_counts;
    HASH_TABLE_OF(struct message_counts, int) counts; /* each that occurs, and its own index */
    int recent_counts[64];

    VECTOR_OF(int) rank_indexes; /* by number; from 1, or 0 for none */
    struct rank absent_rank;

    HASH_TABLE_OF(struct view_key, int) view_indexes; /* past each rank's VIEWS_SEARCHED */
    HASH_TABLE_OF(struct step_key, int) step_indexes;
    HASH_TABLE_OF(struct channel_key, struct channel) channels;
    HASH_TABLE_OF(struct envelope_key, struct envelope) envelopes;
    HASH_TABLE_OF(struct pair_key, bool) loose_sends; /* see note_loose_send */
    /* Why unknown messages may yet arrive; `from` may be ANY. */
    HASH_TABLE_OF(struct channel_key, doubt_set) channel_doubts;
    HASH_TABLE_OF(const char *, int) sets_of_groups;
    HASH_TABLE_OF(struct group_key, int) spokesmen; /* see heard_all_from_group */
    HASH_TABLE_OF(struct meeting_key, struct meeting) meetings;

    struct worlds *worlds; /* see worlds.h */
    struct graph graph;
    int64_t allowance; /* steps left for walks over groups, which keeps the whole linear */
    bool together;     /* all ranks were still over one stretch of time */
    bool one_host;
    bool torn;       /* some ranks may have been read before a collective, and others after it */
    int unfinalized; /* the set that MPI_Finalize waits for */
    const char *whole_group; /* all ranks, as a group */
    int unstarted;           /* the set that MPI_Init waits for */
};

struct job *job_create(void);
/* Adds a rank that has no record yet, as an unread one. Earlier ranks may move. */
struct rank *job_add_rank(struct job *job, int number);
/* Follows the last rank. */
void job_close(struct job *job);
void job_destroy(struct job *job);
/* An unread rank if there is no such record. */
struct rank *rank_at(const struct job *job, int number);
/* NULL if the rank has no communicator, window or file with this id. */
struct view *view_of(const struct job *job, const char *id, int rank);
/* Whether there is such a view, and its group is known. Accepts NONE. */
bool has_members(const struct job *job, int view);
/* The rank at a position of a group, or NONE. */
int group_member(const char *group, int position);
/* The view that `rank` has of the same object, or NULL. */
struct view *counterpart(const struct job *job, const struct view *view, int rank);
/* Adds it if it is new, which may move the others. */
struct channel *channel_between(struct job *job, const char *id, int from, int to);
bool is_incomplete(const struct operation *operation);
/* A send or a receive. */
bool is_transfer(const struct operation *operation);
/* Whether nothing suggests that it can complete without its peer. */
bool is_waiting_for_peer(const struct operation *operation);
/* Whether an operation in this state is not known to have found its match. */
bool is_unmatched(enum operation_state state);
/* Adds to the operations that the job's newest call waits for. */
void add_awaited(struct job *job, struct call *call, int operation, bool likely);

/* Whether a call waits for the program's own sends, receives or requests. */
bool waits_for_requests(enum call_class class);
/* Whether it is one send, receive or probe. */
bool is_single_transfer(enum call_class class);
/* Whether it is collective on a communicator, a window or a file. */
bool is_collective(enum call_class class);
/* Whether it waits for the members of a group: a collective, a window call or MPI_Finalize. */
bool waits_for_group(enum call_class class);
bool is_rooted(enum data_flow flow);
/* Whether it is blocked, or does little else than poll. */
bool is_held(const struct rank *rank);
bool shows_queues_without_counters(const struct rank *rank);
/* A count as the view's counters hold it. */
uint64_t wrapped_count(const struct view *view, uint64_t count);
/* Takes steps from the job's allowance; false if they are not left. */
bool spend(struct job *job, size_t steps);
/* A node that holds if `node` does, or one of the doubts. */
int with_doubts(struct job *job, doubt_set doubts, int node);
/* The doubts about a rank, its calls, and what those wait for. */
doubt_set all_doubts_of(const struct job *job, const struct rank *rank);
/* Whether a rank that is not proved stuck may be on its way, rather than merely hard to see. */
bool may_be_moving(const struct job *job, const struct rank *rank);
/* Whether both ranks stood still over one stretch of time, in which `rank` ran. */
bool sampled_together(const struct rank *rank, const struct rank *other);

#endif
