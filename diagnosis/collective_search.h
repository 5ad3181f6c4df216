/* What the rules for causes in collectives, windows and files share. */
#ifndef MPIQ_DIAGNOSIS_COLLECTIVE_SEARCH_H
#define MPIQ_DIAGNOSIS_COLLECTIVE_SEARCH_H

#include "diagnosis/causes.h"

/* A collective that a rank waits in or for. */
struct collective {
    const struct call *call;
    const struct step *step;
    const struct view *view;
    int absent;
};

/* The views that the members of one communicator, window or file have of it. */
typedef VECTOR_OF(const struct view *) view_vector;

/* Two members, and the number of the collective from which on they differ; 0 if they do not. */
struct difference {
    const struct view *one, *other;
    int64_t sequence;
};

/* ---- collective_kinds.c ---- */

extern const struct cause_kind kind_mismatch, root_mismatch, count_mismatch, communicator_mismatch,
    loop_count, fence_mismatch, skipped_collective, finalized_member, collective_order;

/* ---- collective_words.c ---- */

/* "MPI_Bcast", or "a nonblocking collective" */
const char *step_name(const struct step *step);
/* " at halo.c:41", if that is known. For a step that a rank is in, it is the line of its call. */
void say_step_location(struct words *words, const struct job *job, int rank,
                       const struct step *step);
/* "MPI_Bcast with root 0 at halo.c:41" */
void say_step(struct words *words, const struct job *job, int rank, const struct step *step);
/* "MPI_Bcast with root 0 on MPI_COMM_WORLD at halo.c:41" */
void say_collective_call(struct words *words, const struct job *job, const struct view *view,
                         const struct step *step);
/* The same as say_ranks, at the start of a sentence. */
void say_ranks_first(struct words *words, const struct rank_set *ranks);
bool is_function(const struct step *step, const char *name);

/* ---- causes_sizes.c ---- */

/* These propose what they find with the given support, and say whether they found any. */
bool find_missing_edge(struct search *search, const view_vector *members, enum support support);
/* Finds two members of which one sends the other more or less than that expects. */
struct difference find_unlike_sizes(const struct job *job, const view_vector *members,
                                    int64_t sequence);
void propose_unlike_sizes(struct search *search, const struct difference *sizes,
                          enum support support);
bool is_among_neighbours(const struct step *step);

/* ---- causes_drift.c ---- */

/* One member has made calls from a line that the other has made fewer from, or none. From then on
 * their collectives meet the wrong ones. */
struct drift {
    struct difference at;               /* `one` has made more */
    const struct site *site, *its_site; /* the latter is NULL if the other has made none */
};

/* Whether the member has ever made a collective from the step's line. */
bool has_called_from(const struct job *job, const struct view *view, const struct step *step);
/* Compares two members both ways. */
struct drift find_drift(const struct job *job, const struct view *one, const struct view *other);
/* "Ranks 1-2 have called MPI_Allreduce on MPI_COMM_WORLD at a.c:9 9 times, and rank 0 8 times." */
void say_drift(struct words *words, const struct job *job, const view_vector *members,
               const struct drift *drift);

/* ---- causes_histories.c ---- */

typedef VECTOR_OF(const struct collective *) collective_vector;

/* Compares what the members of an object have called on it. `waits` are the collectives on it that
 * ranks wait for, and may be none. True if a mistake was found that explains those. */
bool compare_members(struct search *search, const struct view *view,
                     const collective_vector *waits);

/* ---- causes_unrecorded.c: where the runtime keeps no history of collectives ---- */

/* Whether the member seems to have made the waiting rank's collective and gone on, or the reverse.
 * `its` is the collective that the member waits for, or NULL. */
bool examine_member_ahead(struct search *search, const struct collective *waiting, int member,
                          const struct collective *its);
/* Two members wait in collectives on one object. */
void examine_members_together(struct search *search, const struct collective *waiting,
                              const struct collective *its);

/* ---- causes_leaders.c ---- */

/* For a call that makes a communicator with the help of a tag. True if it has found a cause. */
bool examine_tagged_call(struct search *search, const struct call *call);
/* The member is in the same function, and nothing shows why the two do not meet. */
void suspect_tagged_call(struct search *search, const struct call *call, int member);

/* ---- causes_windows.c ---- */

void examine_lock(struct search *search, const struct call *call);
/* Where the job `may_be_slow`, it names only a wait that cannot end. `all_alike` says that every
 * rank is blocked in this function. */
void examine_epoch(struct search *search, const struct call *call, bool may_be_slow,
                   bool all_alike);

#endif
