/* Causes in collectives where the runtime keeps no history of them. A member that is elsewhere may
 * have left the collective out, or have made it with other arguments and gone on. The machine code
 * and the MPI's own messages tell some of these apart; the others are proposed together. */
#include "diagnosis/collective_search.h"

#include "diagnosis/prospects.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The v and w forms, in which each pair of members has a count of its own. */
static bool has_many_counts(const struct step *step)
{
    const char *end = step->name + strlen(step->name);
    end -= end - step->name > 2 && !strcmp(end - 2, "_c") ? 2 : 0;
    return step->type.class != CALL_DERIVED && end > step->name &&
           (end[-1] == 'v' || end[-1] == 'w');
}

/* A runtime may not keep which nonblocking collective a request is. Then it is presumed to be the
 * last collective that the waiting rank has surely called, if that is a nonblocking one. */
static struct step presumed_step(const struct job *job, const struct collective *collective)
{
    struct step step = *collective->step;
    struct span earlier = collective->call->earlier_calls;
    if (*step.name || !earlier.count || collective->view->background_calls > 1)
        return step;
    const struct nearby_call *last = &job->nearby_calls.items[earlier.first];
    if (call_type_of(last->name).class == CALL_LOCAL) {
        step.name = last->name;
        step.location = last->location;
        step.type = call_type_of(last->name);
    }
    return step;
}

/* The communicator of a collective's message that has come from the member and that nothing takes,
 * the waiting rank's own if there are several; or NULL. */
static const struct view *stray_message_from(const struct job *job,
                                             const struct collective *waiting, int member)
{
    const struct view *found = NULL;
    FOR_SPAN (i, rank_at(job, waiting->call->rank)->operations) {
        const struct operation *message = &job->operations.items[i];
        if (message->kind == OP_MESSAGE && message->internal && message->peer == member &&
            found != waiting->view)
            found = &job->views.items[message->view];
    }
    return found && !found->internal ? found : NULL;
}

/* Whether the program has made a communicator. The member may have freed its own by now. */
static bool has_own_communicators(const struct job *job, const struct rank *rank)
{
    FOR_SPAN (i, rank->views) {
        const struct view *view = &job->views.items[i];
        if (view->kind == ON_COMMUNICATOR && !view->internal && view->reusable)
            return true;
    }
    return !rank->has_queues;
}

/* Causes that fit equally well. */
struct suspects {
    const struct cause_kind *kinds[3];
    size_t count;
};

static void suspect(struct suspects *suspects, const struct cause_kind *kind, bool fits)
{
    if (fits && suspects->count < COUNT_OF(suspects->kinds))
        suspects->kinds[suspects->count++] = kind;
}

/* Each gets `seen`, which is ended, and a sentence on how it would have led to that. */
static void propose_suspects(struct search *search, const struct suspects *suspects, int rank,
                             int member, struct words *seen)
{
    static const struct {
        const struct cause_kind *kind;
        const char *sentence;
    } accounts[] = {
        {&root_mismatch, "Rank %d may have named another root."},
        {&count_mismatch, "Rank %d may have passed another count or datatype."},
        {&communicator_mismatch, "Rank %d may have passed another communicator."},
        {&kind_mismatch, "Rank %d may have made other collectives, here or earlier."},
        {&fence_mismatch,
         "Rank %d may have made fewer fences, so that this call met one of the others'."},
        {&collective_order, "Rank %d may have passed another window or file."},
        {&loop_count, "Rank %d may have left a loop around such a call after fewer turns."},
        {&finalized_member, "Rank %d may never have called it."},
    };
    char *text = words_take(seen);
    for (size_t i = 0; i < suspects->count; i++) {
        struct words *words =
            propose_case(search, suspects->kinds[i],
                         suspects->count == 1 ? SUPPORT_LIKELY : SUPPORT_FITS, rank, member);
        /* The first of several says what they share. */
        if (words && i == 0)
            say(words, "%s ", text);
        for (size_t k = 0; words && k < COUNT_OF(accounts); k++) {
            if (accounts[k].kind == suspects->kinds[i])
                say(words, accounts[k].sentence, member);
        }
    }
    free(text);
}

static void say_waiting(struct words *words, const struct job *job,
                        const struct collective *waiting, int member)
{
    say(words, "Rank %d waits in ", waiting->view->rank);
    say_collective_call(words, job, waiting->view, waiting->step);
    say(words, " for rank %d, which ", member);
    say_whereabouts(words, job, member);
}

/* With a count of its own for each pair, a member often has nothing to wait for. */
static bool may_have_left(const struct job *job, const struct collective *waiting,
                          const struct step *step, const struct collective *its)
{
    if (!has_many_counts(step))
        return false;
    if (!its)
        return true;
    struct step next = presumed_step(job, its);
    struct prospect prospect = prospect_of_function(job, waiting->view->rank, &next);
    return next.name != step->name && prospect.kind != PROSPECT_NEVER &&
           (prospect.kind == PROSPECT_UNKNOWN || prospect.location == next.location);
}

static bool is_ahead(const struct job *job, int member, const struct collective *waiting,
                     const struct step *step, const struct collective *its)
{
    /* In a loop it may have made an earlier call from that line, as may one that waits for it. */
    return !waiting->call->in_loop && has_passed(job, member, step) &&
           !(its && its->step != &its->call->step &&
             presumed_step(job, its).location == step->location);
}

static bool follows_like_call(const struct job *job, const struct collective *waiting,
                              const struct step *step)
{
    FOR_SPAN (i, waiting->call->earlier_calls) {
        const struct nearby_call *earlier = &job->nearby_calls.items[i];
        if (earlier->name == step->name && earlier->location != step->location)
            return true;
    }
    return false;
}

bool examine_member_ahead(struct search *search, const struct collective *waiting, int member,
                          const struct collective *its)
{
    const struct job *job = search->job;
    struct step step = presumed_step(job, waiting);
    struct step its_step = its ? presumed_step(job, its) : step;
    bool finalizing = rank_at(job, member)->finalizing;
    bool passed = is_ahead(job, member, waiting, &step, its);
    /* If the waiting rank is the one that has gone on, the member's own wait tells the story. */
    if (!passed && its &&
        (is_ahead(job, waiting->view->rank, its, &its_step, waiting) ||
         may_have_left(job, its, &its_step, waiting)))
        return true;

    const struct rank *rank = rank_at(job, waiting->view->rank);
    const struct view *stray = finalizing && spend(search->job, rank->operations.count)
                                   ? stray_message_from(job, waiting, member)
                                   : NULL;
    struct suspects suspects = {0};
    struct words seen = {0};
    say_waiting(&seen, job, waiting, member);
    say_text(&seen, passed ? ", and cannot have got there without making that call." : ".");
    if (stray)
        say(&seen, " It has sent a collective's message on %s that nothing takes.", stray->label);
    if (stray && stray != waiting->view) {
        suspect(&suspects, &communicator_mismatch, true);
    } else if (passed && step.type.class == CALL_DERIVED) {
        suspect(&suspects,
                is_function(&step, "MPI_Win_free") || is_function(&step, "MPI_Win_fence")
                    ? &fence_mismatch
                    : &kind_mismatch,
                true);
    } else if (passed) {
        /* Its call may also have met an earlier one of the same function on the waiting rank. */
        suspect(&suspects, &count_mismatch, step.type.flow != FLOW_BARRIER);
        suspect(&suspects, &loop_count, follows_like_call(job, waiting, &step));
        suspect(&suspects, &root_mismatch, is_rooted(step.type.flow));
        suspect(&suspects, &communicator_mismatch, !stray && has_own_communicators(job, rank));
        suspect(&suspects, &kind_mismatch, true);
    } else if (stray) {
        suspect(&suspects, &kind_mismatch, true);
        suspect(&suspects, &root_mismatch, is_rooted(step.type.flow) || !*step.name);
        suspect(&suspects, &count_mismatch, has_many_counts(&step));
    } else if ((its || finalizing) && may_have_left(job, waiting, &step, its)) {
        suspect(&suspects, &count_mismatch, true);
        suspect(&suspects, finalizing ? &finalized_member : &kind_mismatch, true);
        suspect(&suspects, &loop_count, finalizing && waiting->call->in_loop);
    } else if (finalizing && waiting->call->in_loop) {
        suspect(&suspects, &finalized_member, true);
        suspect(&suspects, &loop_count, true);
    }
    propose_suspects(search, &suspects, waiting->view->rank, member, &seen);
    return suspects.count > 0;
}

static int64_t count_argument(const struct job *job, const struct step *step)
{
    return step->details == NONE ? -1 : job->details.items[step->details].sent.count;
}

/* Whether it waits to receive a collective's message, which the root of a broadcast has no need to.
 */
static bool waits_to_receive(const struct job *job, const struct call *call)
{
    FOR_SPAN (i, call->awaited) {
        const struct operation *operation = &job->operations.items[job->awaited.items[i].operation];
        if (job->awaited.items[i].shown && operation->kind == OP_RECEIVE)
            return true;
    }
    return false;
}

static void examine_same_function(struct search *search, const struct collective *waiting,
                                  const struct step *step, const struct collective *its)
{
    const struct job *job = search->job;
    int rank = waiting->view->rank, member = its->view->rank;
    int64_t count = count_argument(job, step), its_count = count_argument(job, its->step);
    bool counts_differ = count >= 0 && its_count >= 0 && count != its_count;
    bool roots_unknown =
        (is_rooted(step->type.flow) || !*step->name) && (step->root < 0 || its->step->root < 0);
    struct suspects suspects = {0};
    struct words seen = {0};
    bool same_line = waiting->call->location == its->call->location;
    say_waiting(&seen, job, waiting, member);
    say_text(&seen, same_line ? " too." : ".");
    if (step->type.class == CALL_DERIVED) {
        suspect(&suspects, &collective_order, true);
        suspect(&suspects, &kind_mismatch, true);
    } else if (counts_differ) {
        say(&seen, " The count is %" PRId64 " on rank %d, and %" PRId64 " on rank %d.", count, rank,
            its_count, member);
        suspect(&suspects, &count_mismatch, true);
    } else if (roots_unknown && step->type.flow == FLOW_FROM_ROOT && !has_many_counts(step) &&
               waits_to_receive(job, waiting->call) && waits_to_receive(job, its->call)) {
        say_text(&seen, " Both wait to receive, so neither takes itself for the root.");
        suspect(&suspects, &root_mismatch, true);
    } else {
        suspect(&suspects, &root_mismatch, roots_unknown);
        suspect(&suspects, &count_mismatch, step->type.flow != FLOW_BARRIER);
        suspect(&suspects, &kind_mismatch, !has_many_counts(step) || !same_line);
    }
    propose_suspects(search, &suspects, rank, member, &seen);
}

void examine_members_together(struct search *search, const struct collective *waiting,
                              const struct collective *its)
{
    const struct job *job = search->job;
    struct step step = presumed_step(job, waiting), its_step = presumed_step(job, its);
    bool is_request = waiting->step != &waiting->call->step;
    bool is_presumed = step.name != waiting->step->name || its_step.name != its->step->name;
    bool functions_differ = *step.name && *its_step.name
                                ? step.type.identity != its_step.type.identity
                                : is_request != (its->step != &its->call->step);
    if (!functions_differ && (step.root < 0 || its_step.root < 0 || step.root == its_step.root)) {
        examine_same_function(search, waiting, &step, its);
        return;
    }
    bool fences = is_function(&step, "MPI_Win_fence") || is_function(&its_step, "MPI_Win_fence");
    struct words *words = propose_case(search,
                                       !functions_differ ? &root_mismatch
                                       : fences          ? &fence_mismatch
                                                         : &kind_mismatch,
                                       is_presumed ? SUPPORT_LIKELY : SUPPORT_SHOWN,
                                       waiting->view->rank, its->view->rank);
    if (!words)
        return;
    say(words, "Rank %d has called ", waiting->view->rank);
    say_collective_call(words, job, waiting->view, &step);
    say(words, " where rank %d has called ", its->view->rank);
    say_step(words, job, its->view->rank, &its_step);
    say_text(words, ".");
}
