/* Causes in a window's locks, and in the epochs of MPI_Win_start and MPI_Win_post. */
#include "diagnosis/collective_search.h"

#include "diagnosis/prospects.h"

#include <stdlib.h>
#include <string.h>

static const struct cause_kind lock_held = {
    "lock-held", "a window lock is held",
    "Unlock before waiting for other ranks, and take locks in the same order everywhere.", NULL};
static const struct cause_kind start_before_post = {
    "start-before-post", "MPI_Win_start comes before MPI_Win_post",
    "Call MPI_Win_post first: MPI_Win_start, or MPI_Win_complete, may wait until its targets have.",
    "See whether each rank calls MPI_Win_post before MPI_Win_start."};
static const struct cause_kind epoch_mismatch = {
    "epoch-mismatch", "the epochs of a window do not pair up",
    "Pair each MPI_Win_post and MPI_Win_wait with an MPI_Win_start and MPI_Win_complete on every "
    "rank "
    "of its group, and call MPI_Win_complete before MPI_Win_wait.",
    "Compare the groups given to MPI_Win_post and MPI_Win_start on each rank."};

void examine_lock(struct search *search, const struct call *call)
{
    struct words *words = propose_case(search, &lock_held, SUPPORT_SHOWN, call->rank, call->holder);
    if (words) {
        say(words, "Rank %d needs a lock on %s that rank %d holds while it ", call->rank,
            view_label(search->job, call->view), call->holder);
        say_whereabouts(words, search->job, call->holder);
        say_text(words, ".");
    }
}

/* Accepts NULL. */
static bool group_has(struct job *job, const char *group, int rank)
{
    int set = group ? set_of_group(job, group) : NONE;
    return set != NONE && bsearch(&rank, job->sets.items[set].ranks.items,
                                  job->sets.items[set].ranks.count, sizeof rank, compare_ranks);
}

static struct prospect prospect_of_name(struct job *job, int rank, const char *function)
{
    struct step step = {.name = text_intern(&job->texts, function), .type = call_type_of(function)};
    return prospect_of_function(job, rank, &step);
}

static bool is_accessing(const struct call *call)
{
    return call && (is_function(&call->step, "MPI_Win_start") ||
                    is_function(&call->step, "MPI_Win_complete"));
}

/* "Rank 0 waits in MPI_Win_start on window "halo" at a.c:9 for rank 1 to call MPI_Win_post, but
 * that rank " */
static struct words *propose_epoch(struct search *search, const struct cause_kind *kind,
                                   enum support support, const struct call *call, int peer,
                                   const char *needed)
{
    struct words *words = propose_case(search, kind, support, call->rank, peer);
    if (words) {
        say(words, "Rank %d waits in ", call->rank);
        say_collective_call(words, search->job, &search->job->views.items[call->view], &call->step);
        say(words, " for rank %d to call %s, but that rank ", peer, needed);
    }
    return words;
}

static void say_elsewhere(struct words *words, struct job *job, int peer, const char *needed)
{
    struct prospect prospect = prospect_of_name(job, peer, needed);
    say_whereabouts(words, job, peer);
    if (prospect.kind == PROSPECT_SOON)
        say(words, ", and has its %s further on%s%s", needed, *prospect.location ? ", at " : "",
            prospect.location);
    say_text(words, ".");
}

/* A peer that is held up by something else is to blame only if it will not make the call. */
static enum support support_against(struct job *job, int peer, const char *needed)
{
    const struct call *its = first_blocked_call(job, peer);
    bool in_window_call = its && !strncmp(its->step.name, "MPI_Win_", 8);
    return in_window_call || prospect_of_name(job, peer, needed).kind == PROSPECT_NEVER
               ? SUPPORT_SHOWN
               : SUPPORT_LIKELY;
}

static void examine_target(struct search *search, const struct call *call,
                           const struct view *target)
{
    struct job *job = search->job;
    if (group_has(job, target->exposure_group, call->rank))
        return;
    bool starts_first = !target->exposure_group &&
                        is_accessing(first_blocked_call(job, target->rank)) &&
                        prospect_of_name(job, target->rank, "MPI_Win_post").kind != PROSPECT_NEVER;
    struct words *words = propose_epoch(search, starts_first ? &start_before_post : &epoch_mismatch,
                                        support_against(job, target->rank, "MPI_Win_post"), call,
                                        target->rank, "MPI_Win_post");
    if (words && target->exposure_group)
        say(words, "has posted to the group %.80s, which lacks rank %d.", target->exposure_group,
            call->rank);
    else if (words)
        say_elsewhere(words, job, target->rank, "MPI_Win_post");
}

static void examine_origin(struct search *search, const struct call *call,
                           const struct view *origin, bool is_only_origin)
{
    struct job *job = search->job;
    const struct view *view = &job->views.items[call->view];
    bool has_started = group_has(job, origin->access_group, call->rank);
    /* One without an open epoch may have completed its own. Of several, the counts tell which has
     * not.
     */
    if (has_started ? is_accessing(first_blocked_call(job, origin->rank))
                    : !is_only_origin && origin->starts >= view->posts)
        return;
    const char *needed = has_started ? "MPI_Win_complete" : "MPI_Win_start";
    struct words *words =
        propose_epoch(search, &epoch_mismatch, support_against(job, origin->rank, needed), call,
                      origin->rank, needed);
    if (words && !has_started && origin->access_group)
        say(words, "has started an epoch to the group %.80s, which lacks rank %d.",
            origin->access_group, call->rank);
    else if (words)
        say_elsewhere(words, job, origin->rank, needed);
}

/* Without the recorder nothing shows the groups, but the code may show the order. */
static void examine_unrecorded_epoch(struct search *search, const struct call *call,
                                     bool may_be_slow)
{
    struct job *job = search->job;
    bool accessing = is_accessing(call);
    const char *own = accessing ? "MPI_Win_post" : "MPI_Win_complete";
    struct prospect prospect = prospect_of_name(job, call->rank, own);
    bool is_late = prospect.kind == PROSPECT_SOON;
    /* In MPI_Win_complete every rank may be moving data, with the next epoch's post ahead of it. */
    if (may_be_slow && (!is_late || is_function(&call->step, "MPI_Win_complete")))
        return;
    struct words *words =
        propose_case(search, is_late && accessing ? &start_before_post : &epoch_mismatch,
                     is_late ? SUPPORT_LIKELY : SUPPORT_FITS, call->rank, NONE);
    if (!words)
        return;
    say(words, "Rank %d waits in ", call->rank);
    say_step(words, job, call->rank, &call->step);
    say(words, " for another rank to call %s", own);
    if (is_late)
        say(words, ", and has its own further on%s%s", *prospect.location ? ", at " : "",
            prospect.location);
    say_text(words, ".");
}

/* Whether the peer is in a collective on the window, to which some member has not come. */
static bool is_held_by_window(const struct job *job, const struct view *view)
{
    const struct call *its = first_blocked_call(job, view->rank);
    return its && its->view == view - job->views.items && its->step.type.class == CALL_DERIVED &&
           its->absent != NONE;
}

void examine_epoch(struct search *search, const struct call *call, bool may_be_slow, bool all_alike)
{
    struct job *job = search->job;
    const struct view *view = call->view == NONE ? NULL : &job->views.items[call->view];
    if (!view || !view->knows_epochs) {
        if (!may_be_slow || all_alike)
            examine_unrecorded_epoch(search, call, may_be_slow);
        return;
    }
    const char *group = is_accessing(call) ? view->access_group : view->exposure_group;
    int set = group ? set_to_walk(job, group) : NONE;
    for (size_t i = 0; set != NONE && i < job->sets.items[set].ranks.count; i++) {
        const struct rank *peer = rank_at(job, job->sets.items[set].ranks.items[i]);
        const struct view *other = counterpart(job, view, peer->number);
        if (!other || !(peer->finalizing ||
                        (may_be_slow ? all_alike || is_held_by_window(job, other) : peer->stuck)))
            continue;
        if (is_accessing(call))
            examine_target(search, call, other);
        else
            examine_origin(search, call, other, job->sets.items[set].ranks.count == 1);
    }
}
