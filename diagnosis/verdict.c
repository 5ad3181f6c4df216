/* Solves the wait-for graph, with more and more doubts set aside. */
#include "diagnosis/passes.h"
#include "diagnosis/sets.h"

#include <stdlib.h>

static const doubt_set ALL_DOUBTS = ((doubt_set)1 << DOUBT_COUNT) - 1;

/* Marks the ranks that cannot go on although the given doubts hold, and gives how many there are.
 * A rank in MPI_Finalize releases nobody, so its node says nothing about its own fate: it is stuck
 * only if another is. */
static int mark_stuck(const struct job *job, doubt_set given)
{
    bool *may_go_on = graph_solve(&job->graph, given), found = false;
    int count = 0;
    FOR_EACH_ITEM (rank, job->ranks) {
        rank->stuck = is_held(rank) && !may_go_on[rank->node];
        rank->assumed = may_go_on[rank->node] ? 0 : all_doubts_of(job, rank) & ~given;
        found |= rank->stuck && !rank->finalizing;
        count += rank->stuck;
    }
    free(may_go_on);
    return found ? count : 0;
}

static void list_stuck(const struct job *job, struct rank_set *ranks)
{
    for (int number = 0; number < job->size; number++) {
        if (rank_at(job, number)->stuck)
            ranks_add(ranks, number);
    }
}

static bool has_movement(const struct job *job)
{
    FOR_EACH_ITEM (rank, job->ranks) {
        if (rank->moved)
            return true;
    }
    return false;
}

/* Sets aside no more doubts than it takes. */
static bool find_probable(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    doubt_set given = ALL_DOUBTS & ~assumable_doubts(), used = 0;
    int count = has_movement(job) ? 0 : mark_stuck(job, given);
    if (!count)
        return false;
    FOR_EACH_ITEM (rank, job->ranks)
        used |= rank->assumed;
    for (size_t i = COUNT_OF(doubt_words); i-- > 0;) {
        doubt_set doubt = set_of_doubt(doubt_words[i].doubt);
        if (used & doubt && mark_stuck(job, given | doubt) == count)
            given |= doubt;
    }
    mark_stuck(job, given);
    list_stuck(job, &diagnosis->probable);
    return true;
}

static void mark_awaited(const struct job *job, int number)
{
    struct rank *rank = rank_at(job, number);
    if (rank->state == RANK_ACTIVE && !rank->finalizing && !rank->polls)
        rank->role = ROLE_AWAITED;
}

static void find_awaited(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    bool *set_seen = xcalloc(job->sets.count, sizeof *set_seen);
    for (size_t i = 0; i < job->links.count; i++) {
        const struct link *link = &job->links.items[i];
        if (!link->is_set) {
            mark_awaited(job, link->target);
        } else if (!set_seen[link->target]) {
            set_seen[link->target] = true;
            for (size_t j = 0; j < job->sets.items[link->target].ranks.count; j++)
                mark_awaited(job, job->sets.items[link->target].ranks.items[j]);
        }
    }
    /* Links show only the likely waits, and release may come by another way. */
    bool named = false;
    for (size_t i = 0; i < job->ranks.count; i++)
        named |= job->ranks.items[i].role == ROLE_AWAITED;
    for (int number = 0; number < job->size; number++) {
        if (!named)
            mark_awaited(job, number);
        if (rank_at(job, number)->role == ROLE_AWAITED)
            ranks_add(&diagnosis->waiting_for, number);
    }
    free(set_seen);
}

/* Marks the ranks that those outside MPI cannot release. */
static void mark_unreleased(struct job *job)
{
    bool awaits_finalize = job->sets.items[job->unfinalized].ranks.count > 0;
    int all_finalize = set_node(job, job->unfinalized, ALL_OF);
    bool *released = graph_solve(&job->graph, 0);
    FOR_EACH_ITEM (rank, job->ranks) {
        rank->stuck =
            is_held(rank) &&
            !(rank->finalizing ? awaits_finalize && released[all_finalize] : released[rank->node]);
    }
    free(released);
}

static enum verdict judge_without_deadlock(struct diagnosis *diagnosis)
{
    struct job *job = diagnosis->facts;
    bool held = false, active = false, stuck = false, blind = false;
    mark_unreleased(job);
    FOR_EACH_ITEM (rank, job->ranks) {
        held |= is_held(rank);
        diagnosis->is_one_sample |= is_held(rank) && !rank->sampled_twice;
        active |= rank->state == RANK_ACTIVE;
        stuck |= rank->stuck;
        blind |= rank->stuck &&
                 (!rank->has_queues || (!rank->sampled_twice && may_be_moving(job, rank)));
    }
    /* An unread rank may be the blocked one. */
    if (has_movement(job) || (active && !held && !diagnosis->unread.count))
        return VERDICT_RUNNING;
    if (held && !stuck)
        find_awaited(diagnosis);
    if (diagnosis->waiting_for.count)
        return VERDICT_WAITING;
    return blind || !held ? VERDICT_UNKNOWN : VERDICT_STALLED;
}

static bool were_all_sampled_together(const struct job *job)
{
    FOR_EACH_ITEM (rank, job->ranks) {
        if (!*rank->sample_id || rank->sample_id != job->ranks.items[0].sample_id)
            return false;
    }
    return true;
}

/* Cores, and ranks that were saved one by one, cannot show that nothing moved. If only that stands
 * in the way, the cycle suggests a cause, but is not itself reported. If live ranks that were
 * sampled together cannot show it, they were busy. */
static void find_possible_causes(struct diagnosis *diagnosis)
{
    doubt_set set_aside = assumable_doubts() | DOUBT(ONE_SAMPLE) | DOUBT(APART);
    if (were_all_sampled_together(diagnosis->facts) ||
        !mark_stuck(diagnosis->facts, ALL_DOUBTS & ~set_aside))
        return;
    find_cycles(diagnosis);
    find_causes(diagnosis);
    FOR_EACH_ITEM (rank, diagnosis->facts->ranks)
        rank->role = ROLE_OTHER;
    while (diagnosis->cycles.count)
        rank_set_deinit(&diagnosis->cycles.items[--diagnosis->cycles.count]);
    rank_set_deinit(&diagnosis->behind);
}

void find_verdict(struct diagnosis *diagnosis)
{
    struct job *job = diagnosis->facts;
    if (mark_stuck(job, ALL_DOUBTS)) {
        diagnosis->verdict = VERDICT_DEADLOCK;
        list_stuck(job, &diagnosis->deadlocked);
    } else {
        diagnosis->verdict = judge_without_deadlock(diagnosis);
    }
    if (diagnosis->deadlocked.count || find_probable(diagnosis)) {
        find_cycles(diagnosis);
        find_causes(diagnosis);
        return;
    }
    if (diagnosis->verdict == VERDICT_STALLED)
        find_possible_causes(diagnosis);
    mark_unreleased(job);
}
