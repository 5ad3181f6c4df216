/* Causes that show in collectives and locks. */
#include "diagnosis/causes.h"

static const struct cause_kind lock_held = {
    "lock-held", "a window lock is held",
    "Unlock before waiting for other ranks, and take locks in the same order everywhere.", NULL};
static const struct cause_kind root_mismatch = {"collective-root-mismatch", "roots disagree",
                                                "Pass the same root on every member.", NULL};
static const struct cause_kind kind_mismatch = {
    "collective-mismatch", "mismatched collectives",
    "Make every member call the same collectives in the same order; look for an early return or a "
    "loop count that differs by rank.",
    NULL};
static const struct cause_kind communicator_mismatch = {
    "collective-communicator-mismatch", "collectives on different communicators",
    "Pass the same communicator, and use communicators in the same order on every rank.", NULL};
static const struct cause_kind skipped = {
    "collective-skipped", "a skipped collective",
    "Call it on every member, even one with no data, or on a communicator of those that take part.",
    "See whether every member's path leads to the collective."};

static void say_step(struct words *words, const struct job *job, const struct step *step, int view)
{
    say(words, "%s on %s", *step->name ? step->name : "a nonblocking collective",
        view_label(job, view));
    if (step->root >= 0)
        say(words, " with root %d", step->root);
}

static void examine_absentee(struct search *search, const struct collective *collective, int number)
{
    const struct job *job = search->job;
    const struct view *view = &job->views.items[collective->view];
    const struct view *other = counterpart(job, view, number);
    const struct step *step = collective->step,
                      *its_step = other ? step_of(job, other, step->sequence) : NULL;
    const struct call *its = first_blocked_call(job, number);
    int its_view = other ? (int)(other - job->views.items) : NONE;
    const struct cause_kind *cause = &skipped;
    if (!its_step && number >= 0 && number < job->size && search->receiver_explained[number])
        return;
    if (its_step) {
        cause = its_step->type.identity == step->type.identity ? &root_mismatch : &kind_mismatch;
    } else if (find_gone_peer(search, collective->call, number) || !rank_at(job, number)->stuck) {
        if (!rank_at(job, number)->finalizing)
            return;
    } else if (its && its->step.type.class == CALL_LOCK) {
        return; /* it may be on its way here, and the lock may be to blame */
    } else if (its && its->view != NONE &&
               (its->step.type.class == CALL_COLLECTIVE || its->step.type.class == CALL_DERIVED)) {
        bool same_object = its->view == its_view;
        if (same_object && step->sequence > 0)
            return; /* it is still in an earlier one */
        its_step = &its->step;
        its_view = its->view;
        cause = same_object ? (its->step.name == step->name ? &root_mismatch : &kind_mismatch)
                : its->step.type.class == step->type.class ? &communicator_mismatch
                                                           : &skipped;
    }
    struct words *words = propose_case(
        search, cause, cause == &skipped ? SUPPORT_FITS : SUPPORT_SHOWN, view->rank, number);
    if (!words)
        return;
    say(words, "Rank %d has called ", view->rank);
    say_step(words, job, step, collective->view);
    if (cause == &skipped) {
        say(words, ", but rank %d ", number);
        say_whereabouts(words, job, number);
    } else {
        say(words, " where rank %d has called ", number);
        say_step(words, job, its_step, its_view);
    }
    say_text(words, ".");
}

void examine_collective(struct search *search, const struct collective *collective)
{
    const struct job *job = search->job;
    const struct call *call = collective->call;
    if (collective->absent != NONE) {
        const struct set *absent = &job->sets.items[collective->absent];
        if (search->set_seen[collective->absent])
            return;
        search->set_seen[collective->absent] = true;
        /* Members that are merely held up on their way to it are to blame only if no other is. */
        bool blamed = false;
        for (size_t i = 0; i < absent->ranks.count; i++)
            blamed |= rank_at(job, absent->ranks.items[i])->role == ROLE_CAUSE;
        for (size_t i = 0; i < absent->ranks.count; i++) {
            if (!blamed || rank_at(job, absent->ranks.items[i])->role != ROLE_BEHIND)
                examine_absentee(search, collective, absent->ranks.items[i]);
        }
        return;
    }
    /* With no counts, all that shows is that members of one call wait for one another. */
    const struct link *link = call->links.count ? &job->links.items[call->links.first] : NULL;
    if (!link || link->is_set || find_gone_peer(search, call, link->target) ||
        rank_at(job, call->rank)->role != ROLE_CAUSE ||
        may_be_moving(job, rank_at(job, call->rank)))
        return;
    const struct call *its = first_blocked_call(job, link->target);
    if (collective->step != &call->step || !its || its->step.name != call->step.name) {
        examine_absentee(search, collective, link->target);
        return;
    }
    bool rooted = is_rooted(call->step.type.flow);
    struct words *words = propose_case(search, rooted ? &root_mismatch : &kind_mismatch,
                                       SUPPORT_LIKELY, call->rank, link->target);
    if (words)
        say(words,
            "Every member of %s is in %s, yet rank %d waits for rank %d, so their %s differ.",
            view_label(job, call->view), call->step.name, call->rank, link->target,
            rooted ? "roots or counts" : "counts, or the collectives that they called before,");
}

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
