/* Collectives and window calls, judged by who has come to them. Each is worked out once for its
 * whole group. */
#include "diagnosis/job.h"

static const struct judgement undecided = {DOUBT_NODE, NONE, DOUBT_OPAQUE_CALL, false, NONE};

const struct step *step_of(const struct job *job, const struct member *member, int64_t sequence)
{
    int index =
        table_get(&job->step_table, wide_key(sequence, (int)(member - job->members.items), 0));
    return index == NONE ? NULL : &job->steps.items[index];
}

bool has_root(const struct member *member, const struct step *step)
{
    return step->type.flow >= FLOW_FROM_ROOT && step->root >= 0 && member->group == member->peers;
}

static const struct call *call_on(const struct job *job, const struct member *member,
                                  enum call_class class)
{
    FOR_SPAN (i, rank_at(job, member->rank)->calls) {
        const struct call *call = &job->calls.items[i];
        if (call->member == member - job->members.items && call->step.type.class == class)
            return call;
    }
    return NULL;
}

static bool differ(const struct member *member, const struct step *step, const struct step *other)
{
    return step->type.identity >= 0 &&
           (other->type.identity != step->type.identity ||
            (has_root(member, step) && other->root >= 0 && other->root != step->root));
}

/* Whether a rank is known not to have begun this collective: it is behind, or has begun another. */
static bool is_absent(const struct job *job, const struct member *member, const struct step *step,
                      int number)
{
    const struct member *other = counterpart(job, member, number);
    const struct rank *rank = rank_at(job, number);
    if (!other) {
        /* It may have been there before it exited or freed the communicator. */
        return rank->state == RANK_UNREAD;
    }
    /* Most MPIs pair blocking collectives by kind and not by number. So a program in which one rank
     * skips a small broadcast is wrong, yet gets through the next barrier. */
    const struct call *call = call_on(job, other, CALL_COLLECTIVE);
    if (call && step->type.identity >= 0 && !differ(member, step, &call->step))
        return false;
    if (other->started >= 0 && other->started < step->sequence)
        return true;
    const struct step *its = step_of(job, other, step->sequence);
    return its && differ(member, step, its);
}

static void note_arrival(const struct job *job, struct meeting *meeting, const struct rank *rank)
{
    bool alike = !meeting->arrived++ || meeting->reading == rank->reading;
    meeting->reading =
        alike && (rank->settled || rank->state != RANK_BLOCKED) ? rank->reading : job->empty;
}

static void add_to(struct job *job, int *set, bool any, int rank)
{
    if (*set == NONE)
        *set = set_create(job, any);
    set_add(job, *set, rank);
}

static int root_rank(const struct member *member, const struct step *step)
{
    struct rank_set group = {0};
    struct error ignored;
    bool known = has_root(member, step) && rank_set_parse(&group, member->group, &ignored);
    int root = known ? rank_set_at(&group, step->root) : NONE;
    rank_set_deinit(&group);
    return root;
}

static bool needs_everyone(const struct member *member, const struct step *step)
{
    bool gathers =
        step->type.flow == FLOW_TO_ROOT && has_root(member, step) && step->root == member->position;
    return step->type.flow == FLOW_BARRIER ||
           (step->bytes > 0 && (step->type.flow == FLOW_ALL || gathers));
}

/* Gives the meeting of this key, and in `walk` the group to fill it from if it is new. */
static struct meeting *meeting_at(struct job *job, const struct member *member, int64_t sequence,
                                  struct key detail, const struct set **walk)
{
    /* Keys are short, so the parts are numbered in turn. */
    struct key key = {text_number(member->id), text_number(member->peers), 0, SHARED_MEETING};
    struct key parts[] = {wide_key(sequence, 0, SHARED_SEQUENCE), detail};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int *number = table_at(&job->shared_table, key);
        *number = *number == NONE ? (int)job->shared_table.count : *number;
        key = parts[i];
        key.c = *number;
    }
    int *index = table_at(&job->shared_table, key);
    *walk = NULL;
    if (*index == NONE) {
        int set = set_to_walk(job, member->peers);
        if (set == NONE)
            return NULL;
        *walk = &job->sets.items[set];
        *index = (int)job->meetings.count;
        *vector_append(&job->meetings) =
            (struct meeting){NONE, NONE, NONE, 0, job->empty, {NONE, NONE}, false};
    }
    return &job->meetings.items[*index];
}

static const struct meeting *attendance(struct job *job, const struct member *member,
                                        const struct step *step)
{
    const struct set *walk;
    bool everyone = needs_everyone(member, step);
    struct key detail = {step->type.identity * 2 + everyone, step->root, 0, SHARED_ATTENDANCE};
    struct meeting *meeting = meeting_at(job, member, step->sequence, detail, &walk);
    if (!walk)
        return meeting;
    struct set group = *walk; /* job->sets is about to grow */
    int root = root_rank(member, step);
    for (size_t i = 0; i < group.ranks.count; i++) {
        int number = group.ranks.items[i];
        if (is_absent(job, member, step, number)) {
            add_to(job, &meeting->absent, !everyone, number);
            meeting->root = number == root ? root : meeting->root;
        } else {
            note_arrival(job, meeting, rank_at(job, number));
            if (!counterpart(job, member, number))
                add_to(job, &meeting->departed, true, number);
        }
    }
    return meeting;
}

/* Holds if any member may go on; but only the suspects are ever reported as awaited. */
static int any_member_node(struct job *job, const struct member *member, int suspects_node)
{
    int anyone =
        graph_pair(&job->graph, ANY_OF, set_node(job, set_of_group(job, member->group), ANY_OF),
                   set_node(job, set_of_group(job, member->peers), ANY_OF));
    return graph_pair(&job->graph, ANY_OF, suspects_node,
                      graph_pair(&job->graph, ALL_OF, DOUBT_NODE, anyone));
}

struct judgement judge_collective(struct job *job, int member_index, const struct step *step)
{
    if (member_index == NONE || step->sequence <= 0)
        return undecided;
    const struct member *member = &job->members.items[member_index];
    const struct rank *rank = rank_at(job, member->rank);
    const struct meeting *meeting = attendance(job, member, step);
    if (!meeting)
        return (struct judgement){DOUBT_NODE, NONE, DOUBT_TOO_COMPLEX, false, NONE};
    int absent = meeting->absent;
    if (absent != NONE && needs_everyone(member, step))
        return (struct judgement){set_node(job, absent, ALL_OF), absent, NO_DOUBT, true, NONE};
    if (step->type.flow == FLOW_FROM_ROOT && step->bytes > 0 && meeting->root != NONE)
        return (struct judgement){rank_at(job, meeting->root)->node, absent, NO_DOUBT, true,
                                  meeting->root};

    /* The members that have come may be enough to release it, unless they have had time to. */
    bool quick = step->bytes <= QUICK_BYTES;
    bool tiny = step->type.flow == FLOW_BARRIER || (step->bytes > 0 && step->bytes <= TINY_BYTES);
    /* A tiny one would have ended by now, had a member that is gone taken part in it. */
    if (absent == NONE && step->type.class == CALL_COLLECTIVE && tiny)
        absent = meeting->departed;
    if (absent == NONE)
        return (struct judgement){DOUBT_NODE, NONE, DOUBT_ALL_ARRIVED, false, NONE};
    bool alone = meeting->arrived == 1 && member->group == member->peers;
    bool together = *rank->reading && meeting->reading == rank->reading;
    enum doubt doubt = !rank->settled ? (rank->looked_twice ? DOUBT_NOT_RUN : DOUBT_ONE_LOOK)
                       : alone        ? NO_DOUBT
                       : !together    ? DOUBT_APART
                       : !quick       ? DOUBT_MATCHED
                                      : NO_DOUBT;
    int node = any_member_node(job, member, set_node(job, absent, ANY_OF));
    if (doubt)
        node = graph_pair(&job->graph, ANY_OF, DOUBT_NODE, node);
    return (struct judgement){node, absent, doubt, false, NONE};
}

static void note_holder(const struct job *job, struct meeting *meeting, const struct member *member,
                        int target)
{
    bool same_target = target < 0 || member->lock_target == ANY || member->lock_target == target;
    int *holder = &meeting->holders[member->lock == LOCK_EXCLUSIVE];
    /* One that is itself in a call about this lock may be asking for it, or about to give it up. */
    const struct call *call = call_on(job, member, CALL_LOCK);
    bool keeps = !call || (call->step.root >= 0 && target >= 0 && call->step.root != target);
    if (member->lock != LOCK_NONE && same_target && *holder == NONE && keeps)
        *holder = member->rank;
}

/* A lock call is stuck only if another member keeps a lock that excludes it. A call of an epoch is
 * stuck only if no member is moving data for it. */
struct judgement judge_window_call(struct job *job, struct call *call)
{
    if (call->member == NONE || call->step.bytes > QUICK_BYTES)
        return undecided;
    const struct member *member = &job->members.items[call->member];
    const struct rank *rank = rank_at(job, call->rank);
    const struct set *walk;
    int target = call->step.root;
    struct meeting *meeting =
        meeting_at(job, member, 0, (struct key){0, target, 0, SHARED_WINDOW}, &walk);
    for (size_t i = 0; walk && i < walk->ranks.count; i++) {
        const struct member *other = counterpart(job, member, walk->ranks.items[i]);
        const struct call *epoch = other ? call_on(job, other, CALL_EPOCH) : NULL;
        note_arrival(job, meeting, rank_at(job, walk->ranks.items[i]));
        if (other)
            note_holder(job, meeting, other, target);
        meeting->moving_data |=
            epoch && epoch->step.type.identity == call_type_of("MPI_Win_complete").identity &&
            (epoch->step.bytes < 0 || epoch->step.bytes > QUICK_BYTES);
    }
    if (!meeting)
        return undecided;
    int group = set_of_group(job, member->peers), node = set_node(job, group, ANY_OF);
    if (call->step.type.class == CALL_LOCK) {
        call->holder = meeting->holders[1];
        bool asking = call->step.type.identity == call_type_of("MPI_Win_lock").identity;
        bool own_is_shared = member->lock == LOCK_SHARED &&
                             (member->lock_target == target || member->lock_target == ANY);
        if (call->holder == NONE && (asking || !own_is_shared))
            call->holder = meeting->holders[0];
        if (call->holder == NONE)
            return undecided;
        node = any_member_node(job, member, rank_at(job, call->holder)->node);
        group = NONE;
    } else if (meeting->moving_data || meeting->arrived < 2) {
        return undecided;
    }
    if (rank->settled && *rank->reading && meeting->reading == rank->reading)
        return (struct judgement){node, group, NO_DOUBT, false, call->holder};
    return (struct judgement){graph_pair(&job->graph, ANY_OF, DOUBT_NODE, node), group, DOUBT_APART,
                              false, call->holder};
}

static bool is_in_same_call(const struct job *job, const struct call *call, const struct rank *rank)
{
    FOR_SPAN (i, rank->calls) {
        const struct call *its = &job->calls.items[i];
        if (its->step.type.identity == call->step.type.identity &&
            (its->communicator == call->communicator || !*its->communicator))
            return true;
    }
    return false;
}

int members_elsewhere(struct job *job, const struct call *call)
{
    if (call->member == NONE)
        return NONE;
    const struct set *walk;
    struct key detail = {call->step.type.identity, 0, 0, SHARED_ELSEWHERE};
    struct meeting *meeting = meeting_at(job, &job->members.items[call->member], 0, detail, &walk);
    struct set group = walk ? *walk : (struct set){0};
    for (size_t i = 0; i < group.ranks.count; i++) {
        const struct rank *rank = rank_at(job, group.ranks.items[i]);
        if (rank->state != RANK_UNREAD && !is_in_same_call(job, call, rank))
            add_to(job, &meeting->absent, !is_synchronising(&call->step), rank->number);
    }
    return meeting ? meeting->absent : NONE;
}

bool is_synchronising(const struct step *step)
{
    return step->type.flow == FLOW_BARRIER || step->type.flow == FLOW_ALL;
}
