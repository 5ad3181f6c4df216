/* Causes that show in collectives and locks. */
#include "diagnosis/causes.h"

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
    enum cause cause = SKIPPED;
    if (!its_step && number >= 0 && number < job->size && search->receiver_explained[number])
        return;
    if (its_step) {
        cause = its_step->type.identity == step->type.identity ? ROOT_MISMATCH : KIND_MISMATCH;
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
        cause = same_object ? (its->step.name == step->name ? ROOT_MISMATCH : KIND_MISMATCH)
                : its->step.type.class == step->type.class ? COMMUNICATOR_MISMATCH
                                                           : SKIPPED;
    }
    struct words *words = add_case(&search->cases[cause], view->rank, number);
    if (!words)
        return;
    say(words, "Rank %d has called ", view->rank);
    say_step(words, job, step, collective->view);
    if (cause == SKIPPED) {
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
    struct words *words =
        add_case(&search->cases[rooted ? ROOT_MISMATCH : KIND_MISMATCH], call->rank, link->target);
    if (words)
        say(words,
            "Every member of %s is in %s, yet rank %d waits for rank %d, so their %s differ.",
            view_label(job, call->view), call->step.name, call->rank, link->target,
            rooted ? "roots or counts" : "counts, or the collectives that they called before,");
}

void examine_lock(struct search *search, const struct call *call)
{
    struct words *words = add_case(&search->cases[LOCK_HELD], call->rank, call->holder);
    if (words) {
        say(words, "Rank %d needs a lock on %s that rank %d holds while it ", call->rank,
            view_label(search->job, call->view), call->holder);
        say_whereabouts(words, search->job, call->holder);
        say_text(words, ".");
    }
}
