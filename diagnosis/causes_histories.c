/* Causes that show when the members' latest collectives on one object are laid side by side. The
 * first difference is the mistake; whatever follows it is only a result. */
#include "diagnosis/collective_search.h"

#include "diagnosis/prospects.h"
#include "support/hash_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct cause_kind operation_mismatch = {
    "collective-operation-mismatch", "reduction operations differ",
    "Pass the same operation on every member.", NULL};

/* These bound the work for one object. */
enum { SIZES_COMPARED = 8, ABSENTEES_COMPARED = 4 };

struct comparison {
    struct search *search;
    const struct job *job;
    view_vector members; /* by rank */
    const collective_vector *waits;
};

static int compare_views(const void *left, const void *right)
{
    return (*(const struct view *const *)left)->rank - (*(const struct view *const *)right)->rank;
}

static void add_members(struct comparison *comparison, const struct view *view, const char *group)
{
    struct job *job = comparison->search->job;
    int set = set_to_walk(job, group);
    for (size_t i = 0; set != NONE && i < job->sets.items[set].ranks.count; i++) {
        const struct view *member = counterpart(job, view, job->sets.items[set].ranks.items[i]);
        /* After an error in a collective, a rank's numbers may be out of step for that reason. */
        if (member && !(rank_at(job, member->rank)->doubts & DOUBT(UNMODELLED)))
            *vector_append(&comparison->members) = member;
    }
}

static bool is_awaited(const struct comparison *comparison, int64_t sequence)
{
    FOR_EACH_ITEM (wait, *comparison->waits) {
        if ((*wait)->step->sequence == sequence)
            return true;
    }
    return false;
}

/* ---- Functions and roots ---- */

static struct difference find_unlike_calls(const struct comparison *comparison)
{
    const struct job *job = comparison->job;
    HASH_TABLE_OF(int64_t, const struct view *) first_callers = {0};
    struct difference found = {0};
    FOR_EACH_ITEM (member, comparison->members) {
        const struct view *view = *member;
        for (int64_t sequence = oldest_sequence(job, view); sequence <= view->started; sequence++) {
            const struct step *step = step_of(job, view, sequence);
            if (!step || (found.sequence && sequence >= found.sequence))
                continue;
            const struct view **first = hash_insert(&first_callers, NULL, sequence);
            if (!*first)
                *first = view;
            else if (steps_differ(view, step, step_of(job, *first, sequence)))
                found = (struct difference){*first, view, sequence};
        }
    }
    hash_deinit(&first_callers);
    return found;
}

/* The members that have made the same call as `view`, from the same line. */
static struct rank_set callers_like(const struct comparison *comparison, const struct view *view,
                                    int64_t sequence)
{
    const struct step *step = step_of(comparison->job, view, sequence);
    struct rank_set ranks = {0};
    FOR_EACH_ITEM (member, comparison->members) {
        const struct step *its = step_of(comparison->job, *member, sequence);
        if (its && !steps_differ(view, step, its) && its->location == step->location)
            ranks_add(&ranks, (*member)->rank);
    }
    return ranks;
}

/* "In collective 3 on MPI_COMM_WORLD, rank 0 called MPI_Bcast at a.c:9, and ranks 1-3 ..." */
static void say_both_calls(struct words *words, const struct comparison *comparison,
                           const struct difference *difference)
{
    const struct view *views[] = {difference->one, difference->other};
    say(words, "In collective %" PRId64 " on %s, ", difference->sequence, views[0]->label);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        struct rank_set ranks = callers_like(comparison, views[i], difference->sequence);
        say_text(words, i ? " where " : "");
        say_ranks(words, &ranks);
        say_text(words, " called ");
        say_step(words, comparison->job, views[i]->rank,
                 step_of(comparison->job, views[i], difference->sequence));
        rank_set_deinit(&ranks);
    }
    say_text(words, ".");
}

/* The finding concerns every member that has come as far as the difference, or is waited for. */
static struct candidate *propose_difference(const struct comparison *comparison,
                                            const struct cause_kind *kind, enum support support,
                                            const struct difference *difference)
{
    struct candidates *candidates = &comparison->search->candidates;
    struct candidate *candidate =
        propose(candidates, kind, support, difference->one->rank, difference->other->rank);
    FOR_EACH_ITEM (member, comparison->members) {
        if ((*member)->started >= difference->sequence)
            propose_rank(candidates, kind, support, (*member)->rank);
    }
    return candidate;
}

static void say_if_made_later(struct words *words, const struct job *job, const struct view *view,
                              const struct view *other, int64_t sequence)
{
    const struct step *next = step_of(job, view, sequence + 1),
                      *its = step_of(job, other, sequence);
    struct prospect prospect = prospect_of_function(job, view->rank, its);
    if (next && !steps_differ(view, its, next)) {
        say(words, " Rank %d then called ", view->rank);
        say_step(words, job, view->rank, next);
        say_text(words, ".");
    } else if (!next && prospect.kind == PROSPECT_SOON) {
        say(words, " Rank %d has its %s further on%s%s.", view->rank, its->name,
            *prospect.location ? ", at " : "", prospect.location);
    }
}

static bool is_about_fences(const struct job *job, const struct difference *calls)
{
    return (is_function(step_of(job, calls->one, calls->sequence), "MPI_Win_fence") ||
            is_function(step_of(job, calls->other, calls->sequence), "MPI_Win_fence")) &&
           calls->one->fences >= 0 && calls->other->fences >= 0 &&
           calls->one->fences != calls->other->fences;
}

static void propose_unlike_calls(const struct comparison *comparison,
                                 const struct difference *calls, const struct drift *drift,
                                 enum support support)
{
    const struct job *job = comparison->job;
    bool same_function = step_of(job, calls->one, calls->sequence)->type.identity ==
                         step_of(job, calls->other, calls->sequence)->type.identity;
    bool fences = is_about_fences(job, calls);
    struct candidate *candidate = propose_difference(comparison,
                                                     same_function ? &root_mismatch
                                                     : fences      ? &fence_mismatch
                                                                   : &kind_mismatch,
                                                     support, calls);
    if (!candidate)
        return;
    struct words *words = &candidate->seen;
    if (fences)
        say(words, "Rank %d has made %" PRId64 " fence%s, and rank %d has made %" PRId64 ". ",
            calls->one->rank, calls->one->fences, calls->one->fences == 1 ? "" : "s",
            calls->other->rank, calls->other->fences);
    say_both_calls(words, comparison, calls);
    if (drift->its_site && !fences) {
        say_text(words, " A loop runs more often on some ranks. ");
        say_drift(words, job, &comparison->members, drift);
    } else if (!same_function && !fences) {
        say_if_made_later(words, job, calls->one, calls->other, calls->sequence);
        say_if_made_later(words, job, calls->other, calls->one, calls->sequence);
    }
    if (!comparison->waits->count)
        say(evidence_against(candidate), "No rank waits in a collective on %s.", calls->one->label);
}

/* ---- Members that are out of step ---- */

static void propose_drift(const struct comparison *comparison, const struct drift *drift,
                          enum support support)
{
    const struct job *job = comparison->job;
    const struct difference *at = &drift->at;
    const struct cause_kind *kind = !strcmp(drift->site->name, "MPI_Win_fence") ? &fence_mismatch
                                    : drift->its_site                           ? &loop_count
                                                      : &skipped_collective;
    struct candidate *candidate = propose_difference(comparison, kind, support, at);
    if (!candidate)
        return;
    struct words *words = &candidate->seen;
    say_drift(words, job, &comparison->members, drift);
    const struct step *step = step_of(job, at->one, at->sequence);
    const struct step *its = step_of(job, at->other, at->sequence);
    if (step && its && (step->name != its->name || step->location != its->location)) {
        say_text(words, " ");
        say_both_calls(words, comparison, at);
        say_text(words, " That is the first call at which they were on different lines.");
    } else {
        say(words, " Rank %d has left that loop early, by its exit or after an error, and ",
            at->other->rank);
        say_whereabouts(words, job, at->other->rank);
        say_text(words, ".");
    }
}

/* Between a waiting rank and a member that it misses. */
static struct drift find_drift_of_absentee(const struct comparison *comparison)
{
    const struct job *job = comparison->job;
    int compared = 0;
    FOR_EACH_ITEM (wait, *comparison->waits) {
        const struct set *absent =
            (*wait)->absent == NONE ? NULL : &job->sets.items[(*wait)->absent];
        for (size_t i = 0; absent && i < absent->ranks.count && compared < ABSENTEES_COMPARED;
             i++) {
            const struct view *other = counterpart(job, (*wait)->view, absent->ranks.items[i]);
            enum prospect_kind joins =
                prospect_of_function(job, absent->ranks.items[i], (*wait)->step).kind;
            /* One that is out of step has been at the awaited line, and will not come back to it.
             */
            bool is_late = !other || joins == PROSPECT_SOON || joins == PROSPECT_MAYBE ||
                           !has_called_from(job, other, (*wait)->step);
            struct drift drift =
                is_late ? (struct drift){0} : find_drift(job, (*wait)->view, other);
            if (drift.site && drift.at.other == other)
                return drift;
            compared++;
        }
    }
    return (struct drift){0};
}

/* ---- Sizes and operations ---- */

static int64_t first_awaited(const struct comparison *comparison)
{
    int64_t first = 0;
    FOR_EACH_ITEM (wait, *comparison->waits) {
        int64_t sequence = (*wait)->step->sequence;
        first = sequence > 0 && (!first || sequence < first) ? sequence : first;
    }
    return first;
}

/* In the first collective that a rank waits in or, failing that, in the latest before it. */
static struct difference find_relevant_sizes(const struct comparison *comparison, int64_t before)
{
    const struct view *view = comparison->members.items[0];
    int64_t last = first_awaited(comparison);
    last = before && (!last || before <= last) ? before - 1 : last;
    for (int64_t sequence = last;
         view->group == view->peers && sequence > 0 && sequence > last - SIZES_COMPARED;
         sequence--) {
        struct difference sizes =
            find_unlike_sizes(comparison->job, &comparison->members, sequence);
        if (sizes.sequence)
            return sizes;
    }
    return (struct difference){0};
}

static const char *operation_of(const struct job *job, const struct view *view, int64_t sequence)
{
    const struct step *step = step_of(job, view, sequence);
    return step && step->details != NONE ? job->details.items[step->details].operation : job->empty;
}

static const char *operation_in_words(const char *operation)
{
    return strcmp(operation, "user") == 0 ? "one of the program's own" : operation;
}

static bool find_unlike_operations_in(const struct comparison *comparison,
                                      const struct collective *wait)
{
    const struct job *job = comparison->job;
    const char *own = operation_of(job, wait->view, wait->step->sequence);
    FOR_EACH_ITEM (member, comparison->members) {
        const char *its = operation_of(job, *member, wait->step->sequence);
        if (!*own || !*its || its == own)
            continue;
        struct words *words = propose_case(comparison->search, &operation_mismatch, SUPPORT_SHOWN,
                                           wait->view->rank, (*member)->rank);
        if (words) {
            say_text(words, "In ");
            say_collective_call(words, job, wait->view, wait->step);
            say(words, ", the operation is %s on rank %d and %s on rank %d.",
                operation_in_words(own), wait->view->rank, operation_in_words(its),
                (*member)->rank);
        }
        return true;
    }
    return false;
}

/* MPIs choose their algorithms by the operation, but most that differ only give a wrong result. So
 * this explains only a call that every member has made, though some may have left it. */
static bool find_unlike_operations(const struct comparison *comparison)
{
    HASH_TABLE_OF(int64_t, bool) compared = {0};
    bool found = false;
    FOR_EACH_ITEM (wait, *comparison->waits) {
        /* Each wait is compared with every member, so those in one call are compared only once. */
        if ((*wait)->absent != NONE || hash_find(&compared, (*wait)->step->sequence))
            continue;
        *hash_insert(&compared, NULL, (*wait)->step->sequence) = true;
        if ((found = find_unlike_operations_in(comparison, *wait)))
            break;
    }
    hash_deinit(&compared);
    return found;
}

/* ---- Which of these explains the hang ---- */

static bool misses_member(const struct comparison *comparison)
{
    FOR_EACH_ITEM (wait, *comparison->waits) {
        if ((*wait)->absent != NONE)
            return true;
    }
    return false;
}

static bool waits_among_neighbours(const struct comparison *comparison)
{
    FOR_EACH_ITEM (wait, *comparison->waits) {
        if (is_among_neighbours((*wait)->step) || !*(*wait)->step->name)
            return true;
    }
    return false;
}

static bool explain_waits(const struct comparison *comparison)
{
    const struct job *job = comparison->job;
    if (waits_among_neighbours(comparison) &&
        find_missing_edge(comparison->search, &comparison->members, SUPPORT_CERTAIN))
        return true;
    struct difference calls = find_unlike_calls(comparison);
    struct difference sizes = find_relevant_sizes(comparison, calls.sequence);
    bool sizes_matter = sizes.sequence && is_awaited(comparison, sizes.sequence);
    const struct difference *first = sizes_matter || !calls.sequence ? &sizes : &calls;
    struct drift drift =
        first->sequence ? find_drift(job, first->one, first->other) : (struct drift){0};
    if (drift.at.sequence > first->sequence)
        drift = (struct drift){0};
    if (!drift.site && !sizes_matter && !calls.sequence)
        drift = find_drift_of_absentee(comparison);

    bool functions_differ_there = drift.site && drift.at.sequence == calls.sequence &&
                                  step_of(job, calls.one, calls.sequence)->type.identity !=
                                      step_of(job, calls.other, calls.sequence)->type.identity;
    if (drift.site && !functions_differ_there) {
        propose_drift(comparison, &drift, first->sequence ? SUPPORT_CERTAIN : SUPPORT_SHOWN);
    } else if (sizes_matter) {
        propose_unlike_sizes(comparison->search, &sizes, SUPPORT_CERTAIN);
    } else if (calls.sequence) {
        propose_unlike_calls(comparison, &calls, &drift, SUPPORT_CERTAIN);
    } else if (misses_member(comparison)) {
        if (sizes.sequence)
            propose_unlike_sizes(comparison->search, &sizes, SUPPORT_WEAK);
        return find_unlike_operations(comparison);
    } else if (sizes.sequence) {
        /* Its messages may have been left over, and have met those of a later collective. */
        propose_unlike_sizes(comparison->search, &sizes, SUPPORT_LIKELY);
    } else {
        return find_unlike_operations(comparison);
    }
    return true;
}

bool compare_members(struct search *search, const struct view *view, const collective_vector *waits)
{
    struct comparison comparison = {search, search->job, .waits = waits};
    bool explained = false;
    add_members(&comparison, view, view->group);
    if (view->peers != view->group)
        add_members(&comparison, view, view->peers);
    if (comparison.members.count < 2) {
        free(comparison.members.items);
        return false;
    }
    qsort(comparison.members.items, comparison.members.count, sizeof(const struct view *),
          compare_views);
    if (waits->count) {
        explained = explain_waits(&comparison);
    } else {
        struct difference calls = find_unlike_calls(&comparison);
        if (calls.sequence)
            propose_unlike_calls(&comparison, &calls, &(struct drift){0}, SUPPORT_WEAK);
    }
    free(comparison.members.items);
    return explained;
}
