/* Rank records in; the verdict, each rank's calls and the findings out. It does no I/O, and takes
 * time and memory linear in ranks plus operations. docs/proof.md has the proof.
 *
 * All text in the results may quote the target, so it is escaped where it is shown. */
#ifndef MPIQ_DIAGNOSIS_DIAGNOSIS_H
#define MPIQ_DIAGNOSIS_DIAGNOSIS_H

#include "snapshot/record.h"
#include "support/rank_set.h"

#include <stdint.h>

enum verdict {
    VERDICT_DEADLOCK,
    VERDICT_RUNNING,
    VERDICT_WAITING,
    VERDICT_STALLED,
    VERDICT_UNKNOWN,
};

enum rank_state { RANK_UNREAD, RANK_ACTIVE, RANK_BLOCKED, RANK_EXITED };

/* A rank's part in the hang. */
enum rank_role {
    ROLE_CAUSE,   /* deadlocked: on a cycle, or waiting for a rank that has ended */
    ROLE_AWAITED, /* in `waiting_for` */
    ROLE_BEHIND,  /* deadlocked only because others are */
    ROLE_OTHER,
};

enum finding_role {
    FINDING_CAUSE,
    FINDING_REMARK,
    FINDING_GAP,        /* evidence that a proof lacks */
    FINDING_ASSUMPTION, /* the same, where a probable deadlock does without it */
};

/* How far the evidence goes for a cause. A greater value is more. */
enum support {
    SUPPORT_WEAK = 1,    /* it is possible, but something speaks against it */
    SUPPORT_FITS = 2,    /* it would look like this, and so might others */
    SUPPORT_LIKELY = 3,  /* something tells it from the others that would look like this */
    SUPPORT_SHOWN = 4,   /* the mistake is in view: a message with another tag, say */
    SUPPORT_CERTAIN = 5, /* the ranks' records contradict each other, or a rank has died */
};

typedef VECTOR_OF(const char *) text_vector;

struct finding {
    const char *kind;  /* "tag-mismatch" */
    const char *title; /* "tag mismatch" */
    const char *fix;
    bool needs_recorder; /* the fix is to relaunch under it */
    enum finding_role role;
    struct rank_set ranks;
    char *text;             /* the evidence, from the first rank that it fits */
    const char *assumption; /* NULL unless that is its role */
    size_t cases;
    /* Of a cause. */
    enum support support;
    text_vector pros, cons; /* sentences of evidence besides `text` */
    size_t rivals;          /* of `undecided`: it stands for so many findings that follow it */
    bool is_rival;          /* it is one of those */
};

struct group_line {
    const char *location; /* the user's line or, lacking that, function; "" if unknown */
    char *text;
};

/* Ranks that are alike. */
struct rank_group {
    struct rank_set ranks;
    enum rank_state state;
    enum rank_role role;
    VECTOR_OF(struct group_line) lines; /* one a call, and at least one */
};

/* Some rank of one group waits for some rank of another. */
struct group_edge {
    int from, to;
    bool any;
    bool on_cycle;
};

struct folding {
    VECTOR_OF(struct rank_group) groups; /* by role, then by first rank */
    VECTOR_OF(struct group_edge) edges;
};

enum origin_kind { FROM_THIS_HOST, FROM_PIDS, FROM_CORES, FROM_SNAPSHOTS, FROM_SLURM, FROM_HOSTS };

/* How the user came by the records. It changes only the advice. */
struct record_origin {
    enum origin_kind source;
    bool chose_ranks; /* with --ranks */
    bool under_run;   /* `mpiq run` has started the job */
};

/* The members are valid after diagnosis_finish. */
struct diagnosis {
    struct record_origin origin; /* but this one is for the caller to set before that */
    enum verdict verdict;
    const char *job, *program, *runtime; /* "" if unknown */
    int launcher;                        /* 0 if unknown */
    int size;
    struct rank_set deadlocked, waiting_for, unread;
    struct rank_set probable; /* in a probable deadlock; empty if one is proved */
    struct rank_set behind;   /* those of the deadlocked or probable ranks with ROLE_BEHIND */
    VECTOR_OF(struct rank_set) cycles;  /* each rank waits for the next, the last for the first */
    VECTOR_OF(struct finding) findings; /* the likeliest cause first */
    char *relaunch;                     /* a shell command that adds the recorder, or NULL */
    bool is_one_sample;                 /* of some blocked rank, which may thus have moved unseen */
    bool wants_second_round;            /* diagnosis_create_after may then prove more */
    int samples;                        /* 0 unless diagnosis_compare has counted several */
    double sampled_seconds;
    bool shares_sets; /* the caller's to set: see diagnosis/shared_sets.h */
    struct job *facts;
};

struct diagnosis *diagnosis_create(void);
/* For records whose first samples all began after every record of `earlier` had been taken. Ranks
 * that have not moved since then count as sampled together, whatever their hosts. `earlier` must
 * be finished, and last until this one is. */
struct diagnosis *diagnosis_create_after(const struct diagnosis *earlier);
/* Whether such a record's rank has not moved since `earlier`. */
bool diagnosis_has_stood_still(const struct diagnosis *earlier, const struct rank_record *record);
/* Takes records in any order, and keeps no reference. Of two for one rank the first counts. */
void diagnosis_add(struct diagnosis *diagnosis, const struct rank_record *record);
void diagnosis_finish(struct diagnosis *diagnosis);
void diagnosis_destroy(struct diagnosis *diagnosis);

const char *verdict_name(enum verdict verdict);
const char *rank_state_name(enum rank_state state);
/* "rank 3" or "ranks 0-3,7", cut short if long, for a set of this diagnosis. The caller frees it.
 */
char *ranks_in_words(const struct rank_set *ranks);

/* ---- One rank, for 0 <= rank < size ---- */

struct rank_summary {
    enum rank_state state;
    int call_count;
    const char *error; /* "" unless its record has one */
    const char *stack; /* a line a frame, outermost first; threads apart by an empty line */
};

struct call_summary {
    int64_t thread;                             /* 0 if unknown */
    const char *name, *location, *communicator; /* "" if unknown */
    bool any;
    char *waits_for; /* a range string that the caller frees, or NULL if it cannot be told */
};

struct rank_summary diagnosis_rank(const struct diagnosis *diagnosis, int rank);
struct call_summary diagnosis_call(const struct diagnosis *diagnosis, int rank, int index);

/* The first `limit` entries of a rank's queues, a line each. The caller frees the text. */
char *diagnosis_queues(const struct diagnosis *diagnosis, int rank, int limit);

/* ---- Folding ---- */

/* Drops detail (first peers, then all but the call and its line) until there are at most `wanted`
 * groups; there may still be more. */
void diagnosis_fold(const struct diagnosis *diagnosis, size_t wanted, struct folding *folding);
/* The same for text, where ranks whose lines are equal share a group whatever their roles. It has
 * the role that comes first. */
void diagnosis_fold_rows(const struct diagnosis *diagnosis, size_t wanted, struct folding *folding);
/* Merges the groups past `limit` into one, and adds the edges. Takes time limit * ranks. */
void diagnosis_connect(const struct diagnosis *diagnosis, size_t limit, struct folding *folding);
void folding_deinit(struct folding *folding);

#endif
