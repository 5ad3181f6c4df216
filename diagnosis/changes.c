/* What changed between the samples of `mpiq why --samples`. */
#include "diagnosis/job.h"

#include <string.h>

/* One change counts for all samples, and so does one comparison that could not be made. */
static enum truth over_all(enum truth so_far, enum truth latest)
{
    if (so_far == TRUTH_YES || latest == TRUTH_YES)
        return TRUTH_YES;
    return so_far == WORD_UNKNOWN ? WORD_UNKNOWN : latest;
}

static const struct call *only_poll(const struct job *job, const struct rank *rank)
{
    return rank->polls && rank->calls.count == 1 ? &job->calls.items[rank->calls.first] : NULL;
}

static enum truth has_stack_changed(const struct job *earlier, const struct rank *then,
                                    const struct job *later, const struct rank *now)
{
    if (then->state == RANK_UNREAD || now->state == RANK_UNREAD)
        return WORD_UNKNOWN;
    /* A rank that goes round one polling loop has not got any further. */
    const struct call *first = only_poll(earlier, then), *second = only_poll(later, now);
    if (first && second && *first->location)
        return truth_of(strcmp(first->location, second->location) != 0);
    if (then->state != now->state)
        return TRUTH_YES;
    return *then->stack && *now->stack ? truth_of(strcmp(then->stack, now->stack) != 0)
                                       : WORD_UNKNOWN;
}

/* A counter that misses some messages shows that none moved only of a rank that is steady. */
static enum truth have_messages_changed(const struct rank *then, const struct rank *now)
{
    bool is_counted = is_known(then->progress) && is_known(now->progress);
    if (now->moved || (is_counted && then->progress.value != now->progress.value))
        return TRUTH_YES;
    return is_counted && (!now->progress_partial || (now->steady && is_held(now))) ? TRUTH_NO
                                                                                   : WORD_UNKNOWN;
}

void diagnosis_compare(struct diagnosis *later, const struct diagnosis *earlier, double seconds)
{
    later->samples = (earlier->samples ? earlier->samples : 1) + 1;
    later->sampled_seconds = earlier->sampled_seconds + seconds;
    FOR_EACH_ITEM (now, later->facts->ranks) {
        const struct rank *then = rank_at(earlier->facts, now->number);
        now->changes.stack = over_all(then->changes.stack,
                                      has_stack_changed(earlier->facts, then, later->facts, now));
        now->changes.messages = over_all(then->changes.messages, have_messages_changed(then, now));
    }
}

struct rank_changes diagnosis_changes(const struct diagnosis *diagnosis, int number)
{
    struct rank_changes changes = rank_at(diagnosis->facts, number)->changes;
    bool is_missing = diagnosis->samples && changes.stack == WORD_ABSENT;
    return is_missing ? (struct rank_changes){WORD_UNKNOWN, WORD_UNKNOWN} : changes;
}
