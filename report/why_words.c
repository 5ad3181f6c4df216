#include "report/why_words.h"

#include "report/why_activity.h"

#include <stdlib.h>
#include <string.h>

enum { CYCLE_RANKS_SHOWN = 8, PICTURE_GROUPS_WANTED = 12, PICTURE_GROUP_LIMIT = 23 };

const char *why_verdict_word(const struct diagnosis *diagnosis)
{
    static const char *const words[] = {
        [VERDICT_DEADLOCK] = "DEADLOCK", [VERDICT_RUNNING] = "RUNNING",
        [VERDICT_WAITING] = "WAITING",   [VERDICT_STALLED] = "STALLED",
        [VERDICT_UNKNOWN] = "UNKNOWN",
    };
    if (diagnosis_is_idle(diagnosis))
        return "IDLE";
    return diagnosis->probable.count ? "PROBABLE DEADLOCK" : words[diagnosis->verdict];
}

bool why_shows_deadlock(const struct diagnosis *diagnosis)
{
    return diagnosis->deadlocked.count || diagnosis->probable.count;
}

char *why_job_words(const struct diagnosis *diagnosis)
{
    char *name =
        diagnosis->launcher ? xasprintf("%d", diagnosis->launcher) : xstrdup(diagnosis->job);
    char *words = xasprintf("job %.80s%s(%.200s%s%d rank%s%s%.80s)", name, *name ? " " : "",
                            diagnosis->program, *diagnosis->program ? ", " : "", diagnosis->size,
                            diagnosis->size == 1 ? "" : "s", *diagnosis->runtime ? ", " : "",
                            diagnosis->runtime);
    free(name);
    return words;
}

static char *about_ranks(const char *before, const struct rank_set *set, const char *after)
{
    char *ranks = ranks_in_words(set), *words = xasprintf("%s%s%s", before, ranks, after);
    free(ranks);
    return words;
}

char *why_summary(const struct diagnosis *diagnosis)
{
    if (diagnosis->probable.count)
        return about_ranks(diagnosis->is_one_sample ? "Seen only once, " : "Nothing moved, and ",
                           &diagnosis->probable, " will probably never go on.");
    switch (diagnosis->verdict) {
    case VERDICT_DEADLOCK:
        return about_ranks("Whatever else happens, ", &diagnosis->deadlocked, " can never go on.");
    case VERDICT_RUNNING:
        return xstrdup(why_running_words(diagnosis));
    case VERDICT_WAITING:
        return about_ranks("No deadlock: the blocked ranks wait for ", &diagnosis->waiting_for,
                           diagnosis->waiting_for.count == 1 ? ", which is not blocked in MPI."
                                                             : ", which are not blocked in MPI.");
    case VERDICT_STALLED:
        return xstrdup(diagnosis->is_one_sample
                           ? "The ranks were seen only once, and the evidence proves no deadlock."
                           : "Nothing moved, but the evidence proves no deadlock.");
    default:
        return xstrdup("Whether the job makes progress cannot be seen.");
    }
}

char *why_cycle_words(const struct rank_set *cycle, bool whole)
{
    bool cut = !whole && cycle->count > CYCLE_RANKS_SHOWN;
    int *ranks = rank_set_expand(cycle);
    char *words = xcalloc(cycle->count + 4, sizeof "16777216 -> "), *end = words;
    for (int i = 0; i < cycle->count; i++) {
        if (!cut || i < CYCLE_RANKS_SHOWN / 2 || i == cycle->count - 1)
            end += sprintf(end, "%d -> ", ranks[i]);
        else if (i == CYCLE_RANKS_SHOWN / 2)
            end = stpcpy(end, "... -> ");
    }
    end += sprintf(end, "%d", ranks[0]);
    if (cut)
        sprintf(end, " (%d ranks)", cycle->count);
    free(ranks);
    return words;
}

char *why_finding_words(const struct finding *finding)
{
    if (finding->cases == 1 || finding->ranks.count <= 2)
        return xstrdup(finding->text);
    char *others = about_ranks(" In all, this concerns ", &finding->ranks, ".");
    char *words = xasprintf("%s%s", finding->text, others);
    free(others);
    return words;
}

char *why_assumption_words(const struct finding *finding)
{
    char *ranks = about_ranks(" (", &finding->ranks, ")."),
         *words =
             xasprintf("%.*s%s", (int)strlen(finding->assumption) - 1, finding->assumption, ranks);
    free(ranks);
    return words;
}

const char *why_relaunch(const struct diagnosis *diagnosis, const struct finding *finding)
{
    return finding->needs_recorder ? diagnosis->relaunch : NULL;
}

bool why_group_stands_out(const struct rank_group *group)
{
    return group->role == ROLE_CAUSE || group->role == ROLE_AWAITED;
}

static int by_first_rank(const void *left, const void *right)
{
    const struct rank_group *first = left, *second = right;
    return rank_set_at(&first->ranks, 0) - rank_set_at(&second->ranks, 0);
}

void why_sort_by_rank(struct folding *folding, size_t count)
{
    if (count)
        qsort(folding->groups.items, count, sizeof *folding->groups.items, by_first_rank);
}

void why_picture(const struct diagnosis *diagnosis, struct folding *folding)
{
    diagnosis_fold(diagnosis, PICTURE_GROUPS_WANTED, folding);
    size_t count = folding->groups.count;
    why_sort_by_rank(folding, count < PICTURE_GROUP_LIMIT ? count : PICTURE_GROUP_LIMIT);
    diagnosis_connect(diagnosis, PICTURE_GROUP_LIMIT, folding);
}
