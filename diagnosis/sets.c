#include "diagnosis/sets.h"

#include "diagnosis/text_builder.h"

#include <stdlib.h>

int set_create(struct job *job, bool any)
{
    *vector_append(&job->sets) =
        (struct set){.any = any, .nodes = {NONE, NONE}, .engine_node = NONE};
    return (int)job->sets.count - 1;
}

void ranks_add(struct rank_set *ranks, int rank)
{
    struct rank_run *last = ranks->count ? &ranks->runs.items[ranks->runs.count - 1] : NULL;
    if (last && rank < last->first + last->count)
        return;
    if (last && rank == last->first + last->count)
        last->count++;
    else
        *vector_append(&ranks->runs) = (struct rank_run){rank, 1, 1};
    ranks->count++;
}

void set_add(struct job *job, int index, int rank)
{
    struct set *set = &job->sets.items[index];
    ranks_add(&set->dense, rank);
    *vector_append(&set->ranks) = rank;
}

/* For runs too, which begin with a rank. */
int compare_ranks(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static int parse_group(struct job *job, const char *text)
{
    struct rank_set group = {0};
    struct error ignored;
    int set = NONE;
    if (rank_set_parse(&group, text, &ignored) && group.count && spend(job, group.count)) {
        int *ranks = rank_set_expand(&group);
        qsort(ranks, group.count, sizeof *ranks, compare_ranks);
        if (ranks[group.count - 1] < job->size)
            set = set_create(job, true);
        for (int i = 0; set != NONE && i < group.count; i++) {
            if (i == 0 || ranks[i] != ranks[i - 1])
                set_add(job, set, ranks[i]);
        }
        free(ranks);
    }
    rank_set_deinit(&group);
    return set;
}

int set_of_group(struct job *job, const char *group)
{
    bool is_new;
    int *set = hash_insert(&job->sets_of_groups, &is_new, group);
    if (is_new)
        *set = parse_group(job, group);
    return *set;
}

int set_to_walk(struct job *job, const char *group)
{
    int set = set_of_group(job, group);
    return set != NONE && spend(job, job->sets.items[set].ranks.count) ? set : NONE;
}

int set_node(struct job *job, int index, enum node_kind kind)
{
    if (index == NONE)
        return UNKNOWN_NODE;
    struct set *set = &job->sets.items[index];
    if (set->nodes[kind] == NONE) {
        set->nodes[kind] = graph_add(&job->graph, kind);
        for (size_t i = 0; i < set->ranks.count; i++)
            graph_link(&job->graph, set->nodes[kind], rank_at(job, set->ranks.items[i])->node);
    }
    return set->nodes[kind];
}

int set_engine_node(struct job *job, int index)
{
    if (index == NONE)
        return UNKNOWN_NODE;
    struct set *set = &job->sets.items[index];
    if (set->engine_node == NONE) {
        set->engine_node = graph_add(&job->graph, ANY_OF);
        for (size_t i = 0; i < set->ranks.count; i++)
            graph_link(&job->graph, set->engine_node,
                       rank_at(job, set->ranks.items[i])->engine_node);
    }
    return set->engine_node;
}

static bool offers_choice(const struct job *job, const struct link *link)
{
    return link->is_set && job->sets.items[link->target].any;
}

static void say_range(struct words *words, int first, int last)
{
    if (first <= last)
        say(words, "%s%d", words->length ? "," : "", first);
    if (first < last)
        say(words, "-%d", last);
}

bool is_link_to_long_set(const struct job *job, const struct link *link, bool any)
{
    enum { LONG_SET_RUNS = 8 };
    const struct set *set = link->is_set ? &job->sets.items[link->target] : NULL;
    return set && (any || !set->any) && set->dense.runs.count >= LONG_SET_RUNS;
}

char *links_text(const struct job *job, const struct call *call, bool omits_long_sets, bool *any)
{
    /* Of "this rank, and any of those", one mode and one list can only give the first part. */
    *any = true;
    FOR_SPAN (i, call->links)
        *any = *any && (call->any || offers_choice(job, &job->links.items[i]));

    VECTOR_OF(struct rank_run) runs = {0};
    bool for_itself = false, has_omitted = false;
    FOR_SPAN (i, call->links) {
        const struct link *link = &job->links.items[i];
        const struct set *set = link->is_set ? &job->sets.items[link->target] : NULL;
        if (!set)
            *vector_append(&runs) = (struct rank_run){link->target, 1, 1};
        else if (omits_long_sets && is_link_to_long_set(job, link, *any))
            has_omitted = true;
        else if (*any || !set->any)
            for (size_t run = 0; run < set->dense.runs.count; run++)
                *vector_append(&runs) = set->dense.runs.items[run];
        for_itself |= set ? set->ranks.count == 1 : link->target == call->rank;
    }
    if (!runs.count)
        return has_omitted ? xstrdup("") : NULL;
    qsort(runs.items, runs.count, sizeof *runs.items, compare_ranks);

    struct words words = {0};
    for (size_t i = 0; i < runs.count;) {
        int first = runs.items[i].first, end = first;
        for (; i < runs.count && runs.items[i].first <= end; i++) {
            int run_end = runs.items[i].first + runs.items[i].count;
            end = run_end > end ? run_end : end;
        }
        if (!for_itself && first <= call->rank && call->rank < end) {
            say_range(&words, first, call->rank - 1);
            first = call->rank + 1;
        }
        say_range(&words, first, end - 1);
    }
    free(runs.items);
    return words_take(&words);
}
