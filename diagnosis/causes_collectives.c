/* The search for causes in collectives, windows and files. The members' own records are compared
 * first. What that leaves unexplained is judged by where the missing members are. */
#include "diagnosis/collective_search.h"

#include "diagnosis/operation_nodes.h"
#include "diagnosis/prospects.h"

#include <stdlib.h>
#include <string.h>

/* A communicator, a window or a file. */
struct object {
    const struct view *view;
    collective_vector waits;
    bool explained;
};

struct survey {
    struct search *search;
    const struct job *job;
    VECTOR_OF(struct collective) waits;
    HASH_TABLE_OF(int, size_t) first_waits; /* by rank */
    HASH_TABLE_OF(struct group_key, struct object) objects;
    bool has_leader_cause;
    bool all_in_epochs; /* every rank is blocked in the same call of a window's epoch */
};

static struct object *object_of(struct survey *survey, const struct view *view)
{
    /* The two sides of an intercommunicator have their groups the other way round. */
    int group = text_number(view->group), peers = text_number(view->peers);
    struct object *object = hash_insert(&survey->objects, NULL,
                                        {text_number(view->id), group < peers ? group : peers, 0});
    object->view = object->view ? object->view : view;
    return object;
}

static void add_wait(struct survey *survey, const struct call *call, const struct step *step,
                     int view, int absent)
{
    bool is_new;
    if (!has_members(survey->job, view))
        return;
    size_t *first = hash_insert(&survey->first_waits, &is_new, call->rank);
    *first = is_new ? survey->waits.count : *first;
    *vector_append(&survey->waits) =
        (struct collective){call, step, &survey->job->views.items[view], absent};
}

static void add_waits_of(struct survey *survey, const struct call *call)
{
    const struct job *job = survey->job;
    if (is_collective(call->step.type.class))
        add_wait(survey, call, &call->step, call->view, call->absent);
    FOR_SPAN (i, call->awaited) {
        const struct operation *operation = &job->operations.items[job->awaited.items[i].operation];
        if (operation->kind == OP_COLLECTIVE && job->awaited.items[i].shown &&
            !operation->internal && !waits_for_group(call->step.type.class))
            add_wait(survey, call, &job->steps.items[operation->step], operation->view,
                     operation->absent);
    }
}

/* The first collective that a stuck rank waits in or for, or NULL. */
static const struct collective *wait_of(const struct survey *survey, int rank)
{
    const size_t *index = hash_find(&survey->first_waits, rank);
    return index ? &survey->waits.items[*index] : NULL;
}

/* ---- A member that is in a collective on another object ---- */

/* Goes by the function, since an MPI may carry a file's messages on the program's communicator. */
static enum object_kind kind_of_object(const struct step *step)
{
    if (step->type.class != CALL_DERIVED || is_function(step, "MPI_File_open") ||
        strstr(step->name, "_create") || strstr(step->name, "_allocate"))
        return ON_COMMUNICATOR;
    return strncmp(step->name, "MPI_Win_", 8) ? ON_FILE : ON_WINDOW;
}

static void say_later(struct words *words, int rank, struct prospect prospect)
{
    say(words, " Rank %d has its %s further on%s%s.", rank, prospect.name,
        *prospect.location ? ", at " : "", prospect.location);
}

static struct words *propose_both_calls(struct survey *survey, const struct cause_kind *kind,
                                        enum support support, const struct collective *waiting,
                                        const struct view *view, const struct step *step)
{
    struct words *words =
        propose_case(survey->search, kind, support, waiting->view->rank, view->rank);
    if (words) {
        say(words, "Rank %d has called ", waiting->view->rank);
        say_collective_call(words, survey->job, waiting->view, waiting->step);
        say(words, " where rank %d has called ", view->rank);
        say_collective_call(words, survey->job, view, step);
        say_text(words, ".");
    }
    return words;
}

static void propose_skipped(struct survey *survey, const struct collective *waiting, int member,
                            enum support support)
{
    struct candidate *candidate = propose(&survey->search->candidates, &skipped_collective, support,
                                          waiting->view->rank, member);
    if (!candidate)
        return;
    say(&candidate->seen, "Rank %d has called ", waiting->view->rank);
    say_collective_call(&candidate->seen, survey->job, waiting->view, waiting->step);
    say(&candidate->seen, ", but rank %d ", member);
    say_whereabouts(&candidate->seen, survey->job, member);
    say_text(&candidate->seen, ".");
    if (prospect_of_function(survey->job, member, waiting->step).kind == PROSPECT_NEVER)
        say(evidence_for(candidate), "From there, the code of rank %d cannot reach %s.", member,
            step_name(waiting->step));
}

/* The member has called `step` on another object. Either one of the two ranks leaves out the
 * other's call, or both make both, or they mean the same call. */
static void examine_other_object(struct survey *survey, const struct collective *waiting,
                                 const struct view *view, const struct step *step)
{
    struct prospect theirs = prospect_of_function(survey->job, view->rank, waiting->step);
    struct prospect own = prospect_of_function(survey->job, waiting->view->rank, step);
    bool same_function = step->name == waiting->step->name;
    bool on_communicators =
        kind_of_object(step) == ON_COMMUNICATOR && kind_of_object(waiting->step) == ON_COMMUNICATOR;
    bool swapped = theirs.kind == PROSPECT_SOON && own.kind == PROSPECT_SOON;
    struct words *words = NULL;
    if (!same_function && theirs.kind == PROSPECT_NEVER &&
        (own.kind != PROSPECT_NEVER || !on_communicators)) {
        propose_skipped(survey, waiting, view->rank,
                        own.kind == PROSPECT_NEVER ? SUPPORT_LIKELY : SUPPORT_SHOWN);
    } else if (!same_function && own.kind == PROSPECT_NEVER && theirs.kind != PROSPECT_NEVER) {
        return; /* it is the waiting rank that leaves a call out, as the member's wait shows */
    } else if (on_communicators) {
        words = propose_both_calls(survey, &communicator_mismatch,
                                   same_function || swapped ? SUPPORT_SHOWN : SUPPORT_LIKELY,
                                   waiting, view, step);
    } else if (same_function || swapped) {
        words = propose_both_calls(survey, &collective_order, SUPPORT_SHOWN, waiting, view, step);
    } else {
        propose_skipped(survey, waiting, view->rank, SUPPORT_FITS);
        propose_both_calls(survey, &collective_order, SUPPORT_FITS, waiting, view, step);
    }
    if (words && swapped) {
        say_text(words, " They make the two in opposite orders.");
        say_later(words, waiting->view->rank, own);
        say_later(words, view->rank, theirs);
    }
}

static bool has_called_elsewhere(const struct job *job, const struct collective *waiting,
                                 const struct step *step)
{
    FOR_SPAN (index, rank_at(job, waiting->view->rank)->views) {
        FOR_SPAN (i, job->views.items[index].sites) {
            const struct site *site = &job->sites.items[i];
            if (&job->views.items[index] != waiting->view && site->name == step->name &&
                (step->location != waiting->step->location || site->location == step->location))
                return true;
        }
    }
    return false;
}

/* The member's last collective, if that is the awaited one but on a communicator without the
 * waiting rank, which has made no such call on one of its own. */
static bool find_call_on_foreign_communicator(struct survey *survey,
                                              const struct collective *waiting,
                                              const struct rank *member)
{
    const struct job *job = survey->job;
    const struct view *view = NULL;
    const struct step *last = NULL;
    FOR_SPAN (i, member->views) {
        const struct step *step = step_of(job, &job->views.items[i], job->views.items[i].started);
        if (step && step->order >= 0 && (!last || step->order > last->order)) {
            view = &job->views.items[i];
            last = step;
        }
    }
    if (!last || last->name != waiting->step->name || view->kind != ON_COMMUNICATOR ||
        counterpart(job, view, waiting->view->rank) || has_called_elsewhere(job, waiting, last))
        return false;
    bool same_line = *last->location && last->location == waiting->step->location;
    if (!same_line && !member->finalizing)
        return false;
    propose_both_calls(survey, &communicator_mismatch, same_line ? SUPPORT_SHOWN : SUPPORT_LIKELY,
                       waiting, view, last);
    return true;
}

/* A member that need not wait in a collective may have made it on the wrong communicator, and gone
 * on. Then it is ahead of the waiting rank there. */
static bool find_call_on_other_object(struct survey *survey, const struct collective *waiting,
                                      int member)
{
    struct job *job = survey->search->job;
    const struct rank *rank = rank_at(job, member);
    if (!spend(job, rank->views.count + rank_at(job, waiting->view->rank)->views.count))
        return false;
    FOR_SPAN (i, rank->views) {
        const struct view *view = &job->views.items[i];
        const struct view *own = counterpart(job, view, waiting->view->rank);
        bool is_ahead =
            own && own != waiting->view && own->started >= 0 && own->started < view->started;
        const struct step *step = is_ahead ? step_of(job, view, own->started + 1) : NULL;
        if (step && step->type.identity == waiting->step->type.identity) {
            examine_other_object(survey, waiting, view, step);
            return true;
        }
    }
    return !wait_of(survey, member) && find_call_on_foreign_communicator(survey, waiting, rank);
}

/* ---- A member that is in no collective ---- */

static void propose_finalized(struct survey *survey, const struct collective *waiting, int member)
{
    const struct job *job = survey->job;
    struct words *words =
        propose_case(survey->search, &finalized_member, SUPPORT_SHOWN, waiting->view->rank, member);
    if (!words)
        return;
    say(words, "Rank %d waits in ", waiting->view->rank);
    say_collective_call(words, job, waiting->view, waiting->step);
    say(words, " for rank %d, which ", member);
    say_whereabouts(words, job, member);
    if (waiting->step->sequence > 0 && counterpart(job, waiting->view, member))
        say_text(words, ", and has skipped that collective.");
    else if (waiting->step->type.flow == FLOW_BARRIER || waiting->step->type.class == CALL_DERIVED)
        say_text(words, ". It has skipped that collective, or an earlier one like it.");
    else
        say(words, ". It has skipped that collective, or has made it with another %s.",
            is_rooted(waiting->step->type.flow) ? "root or count" : "count");
}

/* It is in a send, a receive or a wait. The rules for messages weigh a missing message against the
 * order of the calls. */
static void examine_member_in_transfer(struct survey *survey, const struct collective *waiting,
                                       int member)
{
    const struct job *job = survey->job;
    enum prospect_kind joins = prospect_of_function(job, member, waiting->step).kind;
    const struct operation *operation = first_shown(job, first_blocked_call(job, member));
    if (joins == PROSPECT_SOON || survey->search->receiver_explained[member])
        return;
    /* If its peer will never serve it either, one mistake is as good as the other. */
    enum prospect_kind served = PROSPECT_UNKNOWN;
    if (operation && is_transfer(operation) && operation->peer >= 0)
        served = (operation->kind == OP_SEND ? prospect_of_receive
                                             : prospect_of_send)(job, operation->peer)
                     .kind;
    propose_skipped(survey, waiting, member,
                    joins != PROSPECT_NEVER
                        ? (served == PROSPECT_NEVER ? SUPPORT_WEAK : SUPPORT_FITS)
                    : served == PROSPECT_NEVER ? SUPPORT_LIKELY
                                               : SUPPORT_SHOWN);
}

static void examine_absentee(struct survey *survey, const struct collective *waiting, int member)
{
    const struct job *job = survey->job;
    const struct rank *rank = rank_at(job, member);
    const struct collective *its = wait_of(survey, member);
    const struct call *call = first_blocked_call(job, member);
    bool counted = waiting->step->sequence > 0;
    if (rank->state == RANK_EXITED)
        find_gone_peer(survey->search, waiting->call, member);
    if (rank->state == RANK_EXITED || !(rank->stuck || rank->finalizing))
        return;
    /* It may be on its way here, and what holds it up has a cause of its own. */
    if ((its && object_of(survey, its->view)->explained) ||
        (call && (call->step.type.class == CALL_LOCK || call->step.type.class == CALL_EPOCH)) ||
        (call && call->step.type.takes_tag && survey->has_leader_cause))
        return;
    if (call && call->step.type.takes_tag && call->step.name == waiting->step->name) {
        suspect_tagged_call(survey->search, waiting->call, member);
        return;
    }
    if (counted ? find_call_on_other_object(survey, waiting, member)
                : examine_member_ahead(survey->search, waiting, member, its))
        return;
    if (rank->finalizing) {
        propose_finalized(survey, waiting, member);
    } else if (!its) {
        examine_member_in_transfer(survey, waiting, member);
    } else if (its->view != counterpart(job, waiting->view, member) ||
               kind_of_object(its->step) != kind_of_object(waiting->step)) {
        examine_other_object(survey, waiting, its->view, its->step);
    } else if (!counted) {
        examine_members_together(survey->search, waiting, its);
    }
}

/* ---- Whom a collective misses ---- */

static bool waits_only_for(const struct job *job, const struct call *call, int rank)
{
    FOR_SPAN (i, call->links) {
        if (job->links.items[i].is_set || job->links.items[i].target != rank)
            return false;
    }
    return call->links.count > 0;
}

static bool has_all_members(struct survey *survey, const struct view *view)
{
    int group = set_of_group(survey->search->job, view->group);
    return group != NONE &&
           object_of(survey, view)->waits.count >= survey->job->sets.items[group].ranks.count;
}

static void examine_peer(struct survey *survey, const struct collective *waiting, int peer)
{
    const struct job *job = survey->job;
    const struct rank *rank = rank_at(job, waiting->call->rank);
    const struct collective *its = wait_of(survey, peer);
    /* One that is in the same collective passes the wait on, unless that comes full circle. */
    bool passes_on = its && its->view->id == waiting->view->id &&
                     its->step->name == waiting->step->name &&
                     !steps_differ(waiting->view, waiting->step, its->step);
    if (!passes_on ||
        (waiting->absent == NONE && rank->role == ROLE_CAUSE && !may_be_moving(job, rank) &&
         (has_all_members(survey, waiting->view) || waits_only_for(job, its->call, rank->number))))
        examine_absentee(survey, waiting, peer);
}

/* Whether the collective has a message outstanding with a rank that its call waits for. A wait for
 * several requests may wait for that rank because of another. */
static bool is_peer_in(const struct job *job, const struct collective *waiting, int peer)
{
    if (waiting->step == &waiting->call->step)
        return true;
    FOR_SPAN (i, waiting->view->transfers) {
        if (is_internal_transfer(&job->operations.items[i]) &&
            job->operations.items[i].peer == peer)
            return true;
    }
    return false;
}

/* The ranks whose messages it is seen to wait for. False if there are none. */
static bool examine_peers(struct survey *survey, const struct collective *waiting)
{
    enum { LINKS_EXAMINED = 16 };
    struct span links = waiting->call->links;
    bool found = false;
    for (int i = 0; i < links.count && i < LINKS_EXAMINED; i++) {
        const struct link *link = &survey->job->links.items[links.first + i];
        if (!link->is_set && is_peer_in(survey->job, waiting, link->target)) {
            found = true;
            examine_peer(survey, waiting, link->target);
        }
    }
    return found;
}

static void examine_wait(struct survey *survey, const struct collective *waiting)
{
    const struct job *job = survey->job;
    bool counted = waiting->step->sequence > 0;
    if (object_of(survey, waiting->view)->explained ||
        (waiting->step->type.takes_tag && survey->has_leader_cause))
        return;
    /* Without counts, a member that is elsewhere may have done its part already. */
    if (!counted && (waiting->absent == NONE || job->sets.items[waiting->absent].any) &&
        examine_peers(survey, waiting))
        return;
    if (waiting->absent == NONE || survey->search->set_seen[waiting->absent])
        return;
    survey->search->set_seen[waiting->absent] = true;
    /* Members that are merely held up on their way to it are to blame only if no other is. */
    struct set absent = job->sets.items[waiting->absent];
    bool blamed = false;
    for (size_t i = 0; i < absent.ranks.count; i++)
        blamed |= rank_at(job, absent.ranks.items[i])->role == ROLE_CAUSE;
    for (size_t i = 0; i < absent.ranks.count; i++) {
        if (!blamed || rank_at(job, absent.ranks.items[i])->role != ROLE_BEHIND)
            examine_absentee(survey, waiting, absent.ranks.items[i]);
    }
}

/* ---- The whole search ---- */

static void examine_call(struct survey *survey, const struct call *call,
                         enum collective_scope scope)
{
    bool is_behind = rank_at(survey->job, call->rank)->role == ROLE_BEHIND;
    add_waits_of(survey, call);
    if (call->step.type.takes_tag)
        survey->has_leader_cause |= examine_tagged_call(survey->search, call);
    if (is_behind && scope != ALL_STUCK_RANKS)
        return;
    if (call->holder != NONE && scope != ONLY_CONTRADICTIONS)
        examine_lock(survey->search, call);
    if (call->step.type.class == CALL_EPOCH)
        examine_epoch(survey->search, call, scope == ONLY_CONTRADICTIONS, survey->all_in_epochs);
}

static void compare_objects(struct survey *survey)
{
    FOR_EACH_ITEM (wait, survey->waits)
        *vector_append(&object_of(survey, wait->view)->waits) = wait;
    /* A mismatch that nobody waits in may still have sent a rank the wrong way. */
    FOR_EACH_ITEM (view, survey->job->views) {
        if (view->started > 0 && *view->group && rank_at(survey->job, view->rank)->stuck)
            object_of(survey, view);
    }
    FOR_EACH_ITEM (entry, survey->objects)
        entry->value.explained =
            compare_members(survey->search, entry->value.view, &entry->value.waits);
}

static bool are_all_in_epochs(const struct job *job)
{
    const struct call *first = first_blocked_call(job, 0);
    for (int number = 0; number < job->size; number++) {
        const struct call *call = first_blocked_call(job, number);
        if (!call || call->step.type.class != CALL_EPOCH || call->step.name != first->step.name)
            return false;
    }
    return true;
}

void find_collective_causes(struct search *search, enum collective_scope scope)
{
    const struct job *job = search->job;
    struct survey survey = {.search = search, .job = job, .all_in_epochs = are_all_in_epochs(job)};
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        FOR_SPAN (i, rank->calls) {
            if (rank->stuck && (job->calls.items[i].blocked || job->calls.items[i].polls))
                examine_call(&survey, &job->calls.items[i], scope);
        }
    }
    compare_objects(&survey);
    FOR_EACH_ITEM (wait, survey.waits) {
        if (scope == ALL_STUCK_RANKS ||
            (scope == RANKS_AT_FAULT && rank_at(job, wait->call->rank)->role != ROLE_BEHIND))
            examine_wait(&survey, wait);
    }
    FOR_EACH_ITEM (entry, survey.objects)
        free(entry->value.waits.items);
    hash_deinit(&survey.objects);
    hash_deinit(&survey.first_waits);
    free(survey.waits.items);
}
