#include "diagnosis/collectives.h"

#include "diagnosis/sets.h"

#include <string.h>

static const struct judgement undecided = {UNKNOWN_NODE, NONE, 0, false, NONE};

const struct step *step_of(const struct job *job, const struct view *view, int64_t sequence)
{
    const int *index = hash_find(&job->step_indexes, {sequence, view - job->views.items});
    return index ? &job->steps.items[*index] : NULL;
}

int64_t oldest_sequence(const struct job *job, const struct view *view)
{
    int64_t known =
        view->history.count ? job->steps.items[view->history.first].sequence : view->started;
    int64_t least = view->started < HISTORY_LIMIT ? 1 : view->started - HISTORY_LIMIT + 1;
    return known > least ? known : least;
}

bool has_root(const struct view *view, const struct step *step)
{
    return is_rooted(step->type.flow) && step->root >= 0 && view->group == view->peers;
}

static const struct call *call_on(const struct job *job, const struct view *view,
                                  enum call_class class)
{
    FOR_SPAN (i, rank_at(job, view->rank)->calls) {
        const struct call *call = &job->calls.items[i];
        if (call->view == view - job->views.items && call->step.type.class == class)
            return call;
    }
    return NULL;
}

bool steps_differ(const struct view *view, const struct step *step, const struct step *other)
{
    return step->type.identity >= 0 &&
           (other->type.identity != step->type.identity ||
            (has_root(view, step) && other->root >= 0 && other->root != step->root));
}

/* Whether a rank is known not to have begun this collective: it is behind, or has begun another. */
static bool is_absent(const struct job *job, const struct view *view, const struct step *step,
                      int number)
{
    const struct view *other = counterpart(job, view, number);
    const struct rank *rank = rank_at(job, number);
    if (!other) {
        /* It may have been there before it exited or freed the communicator. */
        return rank->state == RANK_UNREAD;
    }
    /* Most MPIs pair blocking collectives by kind and not by number. So a program in which one rank
     * skips a small broadcast is wrong, yet gets through the next barrier. */
    const struct call *call = call_on(job, other, CALL_COLLECTIVE);
    if (call && step->type.identity >= 0 && !steps_differ(view, step, &call->step))
        return false;
    if (other->started >= 0 && other->started < step->sequence)
        return true;
    const struct step *its = step_of(job, other, step->sequence);
    return its && steps_differ(view, step, its);
}

static void note_arrival(const struct job *job, struct meeting *meeting, const struct rank *rank)
{
    bool alike = !meeting->arrived++ || meeting->sample_id == rank->sample_id;
    meeting->sample_id =
        alike && (rank->settled || rank->state != RANK_BLOCKED) ? rank->sample_id : job->empty;
}

static void add_to(struct job *job, int *set, bool any, int rank)
{
    if (*set == NONE)
        *set = set_create(job, any);
    set_add(job, *set, rank);
}

static int root_rank(const struct view *view, const struct step *step)
{
    return has_root(view, step) ? group_member(view->group, step->root) : NONE;
}

static bool needs_everyone(const struct view *view, const struct step *step)
{
    bool gathers =
        step->type.flow == FLOW_TO_ROOT && has_root(view, step) && step->root == view->position;
    return step->type.flow == FLOW_BARRIER ||
           (step->bytes > 0 && (step->type.flow == FLOW_ALL || gathers));
}

/* Gives the meeting of this key on the view's object, and in `walk` the group to fill it from if
 * it is new. NULL if that group cannot be walked. */
static struct meeting *meeting_at(struct job *job, const struct view *view, struct meeting_key key,
                                  const struct set **walk)
{
    key.id = text_number(view->id);
    key.peers = text_number(view->peers);
    *walk = NULL;
    struct meeting *meeting = hash_find(&job->meetings, key);
    int set = meeting ? NONE : set_to_walk(job, view->peers);
    if (set == NONE)
        return meeting;
    *walk = &job->sets.items[set];
    meeting = hash_insert(&job->meetings, NULL, key);
    *meeting = (struct meeting){NONE, NONE, NONE, 0, job->empty, NONE, NONE, false};
    return meeting;
}

static const struct meeting *attendance(struct job *job, const struct view *view,
                                        const struct step *step)
{
    const struct set *walk;
    bool everyone = needs_everyone(view, step);
    struct meeting_key key = {.kind = MEETING_OF_COLLECTIVE,
                              .sequence = step->sequence,
                              .function = step->type.identity,
                              .needs_everyone = everyone,
                              .root = step->root};
    struct meeting *meeting = meeting_at(job, view, key, &walk);
    if (!walk)
        return meeting;
    struct set group = *walk; /* job->sets is about to grow */
    int root = root_rank(view, step);
    for (size_t i = 0; i < group.ranks.count; i++) {
        int number = group.ranks.items[i];
        if (is_absent(job, view, step, number)) {
            add_to(job, &meeting->absent, !everyone, number);
            meeting->root = number == root ? root : meeting->root;
        } else {
            note_arrival(job, meeting, rank_at(job, number));
            if (!counterpart(job, view, number))
                add_to(job, &meeting->departed, true, number);
        }
    }
    return meeting;
}

/* Holds if any member may go on; but only the suspects are ever reported as awaited. */
static int any_member_node(struct job *job, const struct view *view, int suspects_node)
{
    int anyone =
        graph_pair(&job->graph, ANY_OF, set_node(job, set_of_group(job, view->group), ANY_OF),
                   set_node(job, set_of_group(job, view->peers), ANY_OF));
    return graph_pair(&job->graph, ANY_OF, suspects_node,
                      graph_pair(&job->graph, ALL_OF, UNKNOWN_NODE, anyone));
}

/* Why it is not known that the rank ran, and stood still together with a meeting's members. */
static doubt_set sampling_doubts(const struct rank *rank, const struct meeting *meeting)
{
    if (!rank->settled)
        return rank->sampled_twice ? DOUBT(NOT_RUN) : DOUBT(ONE_SAMPLE);
    if (meeting && !(*rank->sample_id && meeting->sample_id == rank->sample_id))
        return DOUBT(APART);
    return rank->progress_partial && !rank->steady ? DOUBT(UNSTEADY) : 0;
}

struct judgement judge_collective(struct job *job, int view_index, const struct step *step)
{
    if (view_index == NONE || step->sequence <= 0)
        return undecided;
    const struct view *view = &job->views.items[view_index];
    const struct rank *rank = rank_at(job, view->rank);
    const struct meeting *meeting = attendance(job, view, step);
    if (!meeting)
        return (struct judgement){UNKNOWN_NODE, NONE, DOUBT(TOO_COMPLEX), false, NONE};
    int absent = meeting->absent;
    if (absent != NONE && needs_everyone(view, step))
        return (struct judgement){set_node(job, absent, ALL_OF), absent, 0, true, NONE};
    if (step->type.flow == FLOW_FROM_ROOT && step->bytes > 0 && meeting->root != NONE)
        return (struct judgement){rank_at(job, meeting->root)->node, absent, 0, true,
                                  meeting->root};

    /* The members that have come may be enough to release it. That they have had time to is a
     * guess. */
    bool quick = step->bytes <= QUICK_BYTES;
    bool tiny = step->type.flow == FLOW_BARRIER || (step->bytes > 0 && step->bytes <= TINY_BYTES);
    /* A tiny one would have ended by now, had a member that is gone taken part in it. */
    if (absent == NONE && step->type.class == CALL_COLLECTIVE && tiny)
        absent = meeting->departed;
    if (absent == NONE)
        return (struct judgement){UNKNOWN_NODE, NONE, DOUBT(ALL_ARRIVED), false, NONE};
    bool alone = meeting->arrived == 1 && view->group == view->peers;
    doubt_set doubts = DOUBT(UNSEEN_COLLECTIVE) | sampling_doubts(rank, alone ? NULL : meeting);
    doubts |= quick || alone ? 0 : DOUBT(MATCHED);
    int node = any_member_node(job, view, set_node(job, absent, ANY_OF));
    return (struct judgement){with_doubts(job, doubts, node), absent, doubts, false, NONE};
}

static void note_holder(const struct job *job, struct meeting *meeting, const struct view *view,
                        int target)
{
    bool same_target = target < 0 || view->lock_target == ANY || view->lock_target == target;
    int *holder =
        view->lock == LOCK_EXCLUSIVE ? &meeting->exclusive_holder : &meeting->shared_holder;
    /* One that is itself in a call about this lock may be asking for it, or about to give it up. */
    const struct call *call = call_on(job, view, CALL_LOCK);
    bool keeps = !call || (call->step.root >= 0 && target >= 0 && call->step.root != target);
    if (view->lock != LOCK_NONE && same_target && *holder == NONE && keeps)
        *holder = view->rank;
}

static bool is_function(const struct call *call, const char *name)
{
    return !strcmp(call->step.name, name);
}

static const struct meeting *window_meeting(struct job *job, const struct view *view, int target)
{
    const struct set *walk;
    struct meeting *meeting = meeting_at(
        job, view, (struct meeting_key){.kind = MEETING_OF_WINDOW, .root = target}, &walk);
    for (size_t i = 0; walk && i < walk->ranks.count; i++) {
        const struct view *other = counterpart(job, view, walk->ranks.items[i]);
        const struct call *epoch = other ? call_on(job, other, CALL_EPOCH) : NULL;
        note_arrival(job, meeting, rank_at(job, walk->ranks.items[i]));
        if (other)
            note_holder(job, meeting, other, target);
        meeting->moving_data |= epoch && is_function(epoch, "MPI_Win_complete") &&
                                (epoch->step.bytes < 0 || epoch->step.bytes > QUICK_BYTES);
    }
    return meeting;
}

/* An MPI may put off taking a lock until a flush or the unlock. Then a rank that seems to hold it
 * may not, and one that seems to wait for it may be moving data. But a thread that waits within the
 * call that asks for a lock shows that this MPI takes locks at once, and it has no data to move. */
static struct judgement judge_lock_call(struct job *job, struct call *call, const struct view *view)
{
    bool asking = is_function(call, "MPI_Win_lock") || is_function(call, "MPI_Win_lock_all");
    int target = call->step.root >= 0 || asking ? call->step.root : view->lock_target;
    const struct meeting *meeting = window_meeting(job, view, target);
    if (!meeting)
        return undecided;
    bool may_need_it_alone =
        asking ? is_function(call, "MPI_Win_lock") : view->lock == LOCK_EXCLUSIVE;
    call->holder = meeting->exclusive_holder;
    bool proved = asking && call->waiting && call->holder != NONE;
    if (call->holder == NONE && may_need_it_alone)
        call->holder = meeting->shared_holder;
    if (call->holder == NONE)
        return (struct judgement){UNKNOWN_NODE, NONE, asking ? 0 : DOUBT(MATCHED), false, NONE};
    doubt_set doubts = sampling_doubts(rank_at(job, call->rank), meeting) |
                       (proved ? 0 : DOUBT(UNSEEN_WINDOW_CALL));
    int node = any_member_node(job, view, rank_at(job, call->holder)->node);
    return (struct judgement){with_doubts(job, doubts, node), NONE, doubts, false, call->holder};
}

struct judgement judge_window_call(struct job *job, struct call *call)
{
    static const struct judgement moving = {UNKNOWN_NODE, NONE, DOUBT(MATCHED), false, NONE};
    if (call->view == NONE)
        return undecided;
    if (call->step.bytes > QUICK_BYTES)
        return moving;
    const struct view *view = &job->views.items[call->view];
    if (call->step.type.class == CALL_LOCK)
        return judge_lock_call(job, call, view);
    const struct meeting *meeting = window_meeting(job, view, call->step.root);
    if (!meeting || meeting->arrived < 2)
        return undecided;
    if (meeting->moving_data)
        return moving;
    int group = set_of_group(job, view->peers);
    doubt_set doubts =
        DOUBT(UNSEEN_WINDOW_CALL) | sampling_doubts(rank_at(job, call->rank), meeting);
    return (struct judgement){with_doubts(job, doubts, set_node(job, group, ANY_OF)), group, doubts,
                              false, NONE};
}

static bool is_in_same_call(const struct job *job, const struct call *call, const struct rank *rank)
{
    FOR_SPAN (i, rank->calls) {
        const struct call *its = &job->calls.items[i];
        bool same_function = call->step.type.identity >= 0
                                 ? its->step.type.identity == call->step.type.identity
                                 : its->step.name == call->step.name;
        bool other_root =
            its->step.root >= 0 && call->step.root >= 0 && its->step.root != call->step.root;
        if (same_function && !other_root &&
            (its->communicator == call->communicator || !*its->communicator ||
             !*call->communicator))
            return true;
    }
    return false;
}

int members_elsewhere(struct job *job, const struct call *call)
{
    const struct view whole_job = {.id = job->empty, .peers = job->whole_group};
    const struct view *view =
        has_members(job, call->view) ? &job->views.items[call->view] : &whole_job;
    const struct set *walk;
    struct meeting_key key = {.kind = MEETING_OF_FUNCTION,
                              .function = text_number(call->step.name),
                              .root = call->step.root};
    struct meeting *meeting = meeting_at(job, view, key, &walk);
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
