/* Collectives and window calls, judged by who has come to them. Each is worked out once for its
 * whole group. */
#ifndef MPIQ_DIAGNOSIS_COLLECTIVES_H
#define MPIQ_DIAGNOSIS_COLLECTIVES_H

#include "diagnosis/job.h"

struct judgement {
    int node; /* UNKNOWN_NODE if the counts say nothing */
    int absent;
    doubt_set doubts;
    bool certain; /* it cannot have completed yet */
    int needed;   /* the one rank that it cannot do without, or NONE */
};

struct judgement judge_collective(struct job *job, int view, const struct step *step);
struct judgement judge_window_call(struct job *job, struct call *call);
/* Where there are no counts: the set of members that are not in the same function with the same
 * root. If the communicator is unknown, all ranks count as members. */
int members_elsewhere(struct job *job, const struct call *call);

bool is_synchronising(const struct step *step);
bool has_root(const struct view *view, const struct step *step);
/* What a member is known to have called as a given collective, or NULL. */
const struct step *step_of(const struct job *job, const struct view *view, int64_t sequence);
/* Whether two members' steps cannot be one collective: their functions or their roots differ. */
bool steps_differ(const struct view *view, const struct step *step, const struct step *other);

/* No more of a member's latest collectives than this are compared. */
enum { HISTORY_LIMIT = 64 };
/* The number of the first of those. It is past `started` if there are none. */
int64_t oldest_sequence(const struct job *job, const struct view *view);

#endif
