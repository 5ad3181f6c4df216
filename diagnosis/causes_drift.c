/* Members whose collectives are out of step, because one has made more calls from some line.
 *
 * Correct programs call one collective from different lines too, as in `if (rank == root) ...
 * else`. So different lines count only if the members never come back to the same line together. */
#include "diagnosis/collective_search.h"

#include "diagnosis/prospects.h"

#include <inttypes.h>

/* Without lines, calls from several places in a program's wrapper look like a short loop. */
enum { LEAST_TURNS_WITHOUT_LINES = 3 };

/* The same place on another member: it has started the same collective as its first. */
static const struct site *twin_of(const struct job *job, const struct view *view,
                                  const struct site *site)
{
    FOR_SPAN (i, view->sites) {
        const struct site *other = &job->sites.items[i];
        if (other->name == site->name && other->location == site->location &&
            other->first == site->first)
            return other;
    }
    return NULL;
}

static const struct site *site_at(const struct job *job, const struct view *view, const char *name,
                                  const char *location)
{
    FOR_SPAN (i, view->sites) {
        if (job->sites.items[i].name == name && job->sites.items[i].location == location)
            return &job->sites.items[i];
    }
    return NULL;
}

bool has_called_from(const struct job *job, const struct view *view, const struct step *step)
{
    return site_at(job, view, step->name, step->location) != NULL;
}

static bool begins_site(const struct job *job, const struct view *view, int64_t sequence)
{
    FOR_SPAN (i, view->sites) {
        if (job->sites.items[i].first == sequence)
            return true;
    }
    return false;
}

/* Whether a member that has made no call from a site since `sequence` has left its loop for good.
 */
static bool has_left_loop(const struct job *job, const struct view *view, const struct site *site,
                          int64_t sequence)
{
    struct step step = {.name = site->name, .type = call_type_of(site->name)};
    struct prospect prospect = prospect_of_function(job, view->rank, &step);
    if (view->started < sequence)
        return prospect.kind == PROSPECT_NEVER;
    return begins_site(job, view, sequence) &&
           (!*site->location || prospect.location != site->location);
}

/* `fewer` has left a loop that `more` has gone round again. The sites show this however long ago.
 */
static struct drift find_early_exit(const struct job *job, const struct view *more,
                                    const struct view *fewer)
{
    int64_t parted = 0;
    FOR_SPAN (i, fewer->sites) {
        const struct site *site = &job->sites.items[i];
        if (site->last >= parted && site->last < INT64_MAX && twin_of(job, more, site))
            parted = site->last + 1;
    }
    const struct step *step = step_of(job, more, parted);
    FOR_SPAN (i, more->sites) {
        const struct site *site = &job->sites.items[i], *twin = twin_of(job, fewer, site);
        if (twin && twin->calls < site->calls && site->last >= parted &&
            (*site->location || twin->calls >= LEAST_TURNS_WITHOUT_LINES) &&
            (!step || (step->name == site->name && step->location == site->location)) &&
            has_left_loop(job, fewer, site, parted))
            return (struct drift){{more, fewer, parted}, site, twin};
    }
    return (struct drift){0};
}

static bool is_same_line(const struct step *step, const struct step *other)
{
    return step && other && step->name == other->name && step->location == other->location;
}

/* How many calls are from the same lines if `more` is taken to be `shift` ahead from `sequence` on;
 * 0 if any is not. */
static int count_aligned(const struct job *job, const struct view *more, const struct view *fewer,
                         int64_t sequence, int shift)
{
    for (int count = 0;; count++) {
        const struct step *step = step_of(job, more, sequence + count + shift);
        const struct step *its = step_of(job, fewer, sequence + count);
        if (!step || !its || count == HISTORY_LIMIT)
            return count;
        if (!is_same_line(step, its) || step->root != its->root)
            return 0;
    }
}

/* Whether `more` has made a call at `sequence` that `fewer` has not, and then follows it. */
static bool has_extra_call(const struct job *job, const struct view *more, const struct view *fewer,
                           int64_t sequence)
{
    for (int shift = 1; shift < HISTORY_LIMIT && step_of(job, more, sequence + shift); shift++) {
        if (count_aligned(job, more, fewer, sequence, shift))
            return true;
    }
    if (more->started != sequence || fewer->started != sequence)
        return false;
    /* Both are still in it. Either `more` repeats its last call, or it has the other's line ahead.
     */
    const struct step *step = step_of(job, more, sequence), *its = step_of(job, fewer, sequence);
    struct prospect ahead = prospect_of_function(job, more->rank, its);
    return is_same_line(step, step_of(job, more, sequence - 1)) ||
           (ahead.kind == PROSPECT_SOON && ahead.location == its->location &&
            prospect_of_function(job, fewer->rank, step).kind != PROSPECT_SOON);
}

/* The same from the latest calls, which also show a loop within a loop, and a call left out. */
static struct drift find_shift(const struct job *job, const struct view *more,
                               const struct view *fewer)
{
    for (int64_t sequence = oldest_sequence(job, fewer); sequence <= fewer->started; sequence++) {
        const struct step *step = step_of(job, more, sequence),
                          *its = step_of(job, fewer, sequence);
        if (!step || !its || !*step->location || !*its->location || is_same_line(step, its))
            continue;
        const struct site *site = site_at(job, more, step->name, step->location);
        const struct site *its_site = site_at(job, fewer, step->name, step->location);
        if (site && fewer->sites.count &&
            (!its_site || (its_site->calls < site->calls && its_site->first < sequence)) &&
            has_extra_call(job, more, fewer, sequence))
            return (struct drift){{more, fewer, sequence}, site, its_site};
    }
    return (struct drift){0};
}

struct drift find_drift(const struct job *job, const struct view *one, const struct view *other)
{
    const struct drift found[] = {find_early_exit(job, one, other),
                                  find_early_exit(job, other, one), find_shift(job, one, other),
                                  find_shift(job, other, one)};
    struct drift earliest = {0};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        if (found[i].site && (!earliest.site || found[i].at.sequence < earliest.at.sequence))
            earliest = found[i];
    }
    return earliest;
}

static void say_times(struct words *words, int64_t count)
{
    if (count == 1)
        say_text(words, "once");
    else
        say(words, "%" PRId64 " times", count);
}

void say_drift(struct words *words, const struct job *job, const view_vector *members,
               const struct drift *drift)
{
    const struct site *site = drift->site;
    int64_t its_calls = drift->its_site ? drift->its_site->calls : 0;
    struct rank_set more = {0}, fewer = {0};
    FOR_EACH_ITEM (member, *members) {
        const struct site *own = *site->location ? site_at(job, *member, site->name, site->location)
                                                 : twin_of(job, *member, site);
        if ((own ? own->calls : 0) == site->calls)
            ranks_add(&more, (*member)->rank);
        else if (own ? own->calls == its_calls
                     : !its_calls && (*member)->started >= drift->at.sequence)
            ranks_add(&fewer, (*member)->rank);
    }
    say_ranks_first(words, &more);
    say(words, " %s called %s on %s", more.count == 1 ? "has" : "have", site->name,
        drift->at.one->label);
    if (*site->location)
        say(words, " at %s", site->location);
    if (its_calls) {
        say_text(words, *site->location ? " a total of " : " ");
        say_times(words, site->calls);
    }
    say_text(words, its_calls ? ", and " : ", but ");
    say_ranks(words, &fewer);
    say_text(words, its_calls ? " only " : fewer.count == 1 ? " has not" : " have not");
    if (its_calls)
        say_times(words, its_calls);
    say_text(words, ".");
    rank_set_deinit(&more);
    rank_set_deinit(&fewer);
}
