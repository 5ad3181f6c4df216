/* Tells the deadlocked ranks that are its cause from those that are merely stuck behind them. */
#include "diagnosis/passes.h"
#include "diagnosis/sets.h"

#include <stdlib.h>

/* Its nodes are the records in their order, then the sets, then one for the calls that may wait
 * for anyone. */
struct waits {
    const struct job *job;
    struct adjacency next;
    size_t count;
    int *component;
    int *came_from; /* for the search: one more than a node */
    int *queue;
};

static int node_of_rank(const struct job *job, int number)
{
    return (int)(rank_at(job, number) - job->ranks.items);
}

static int node_of_link(const struct job *job, const struct link *link)
{
    return link->is_set ? (int)job->ranks.count + link->target : node_of_rank(job, link->target);
}

struct tally {
    int stuck;
    bool waits_for_anyone, gone;
};

/* MPI_Finalize waits for everyone. Of an opaque call, nothing more is known. */
static bool waits_for_anyone(const struct job *job, const struct rank *rank)
{
    bool linked = false;
    FOR_SPAN (call, rank->calls)
        linked |= job->calls.items[call].links.count > 0;
    return rank->finalizing || !linked;
}

static void count_rank(const struct job *job, struct tally *tally, const struct rank *rank)
{
    tally->stuck += rank->stuck;
    tally->waits_for_anyone |= rank->stuck && waits_for_anyone(job, rank);
    tally->gone |= rank->state == RANK_EXITED || rank->finalized;
}

/* Also marks as causes the ranks that wait for one that is gone, or for no deadlocked one. */
static void link_rank(const struct job *job, struct graph *graph, struct rank *rank,
                      const struct tally *of_sets)
{
    int node = node_of_rank(job, rank->number), anyone = (int)graph->kinds.count - 1;
    struct tally sum = {0};
    if (waits_for_anyone(job, rank)) {
        /* The ranks that matter are those that wait for it. */
        rank->role = rank->finalizing ? rank->role : ROLE_CAUSE;
        graph_link(graph, node, anyone);
        return;
    }
    FOR_SPAN (call, rank->calls) {
        FOR_SPAN (i, job->calls.items[call].links) {
            const struct link *link = &job->links.items[i];
            struct tally tally = link->is_set ? of_sets[link->target] : (struct tally){0};
            if (!link->is_set)
                count_rank(job, &tally, rank_at(job, link->target));
            if (tally.stuck)
                graph_link(graph, node, node_of_link(job, link));
            bool only_itself =
                tally.stuck == 1 && link->is_set &&
                bsearch(&rank->number, job->sets.items[link->target].ranks.items,
                        job->sets.items[link->target].ranks.count, sizeof(int), compare_ranks);
            sum.stuck += tally.stuck - only_itself;
            sum.waits_for_anyone |= tally.waits_for_anyone;
            sum.gone |= tally.gone;
        }
    }
    if (sum.waits_for_anyone)
        graph_link(graph, anyone, node);
    if (sum.gone || !sum.stuck)
        rank->role = ROLE_CAUSE;
}

static struct adjacency link_stuck_ranks(const struct job *job, size_t count)
{
    struct graph graph = {0};
    struct tally *tallies = xcalloc(job->sets.count, sizeof *tallies);
    while (graph.kinds.count < count)
        graph_add(&graph, ANY_OF);
    for (size_t set = 0; set < job->sets.count; set++) {
        for (size_t i = 0; i < job->sets.items[set].ranks.count; i++) {
            const struct rank *rank = rank_at(job, job->sets.items[set].ranks.items[i]);
            count_rank(job, &tallies[set], rank);
            if (rank->stuck)
                graph_link(&graph, (int)(job->ranks.count + set), node_of_rank(job, rank->number));
        }
    }
    for (int number = 0; number < job->size; number++) {
        if (rank_at(job, number)->stuck)
            link_rank(job, &graph, rank_at(job, number), tallies);
    }
    struct adjacency next = graph_adjacency(&graph, TO_INPUTS);
    graph_deinit(&graph);
    free(tallies);
    return next;
}

/* Another rank of the same component that a rank waits for; failing that itself, or NONE. */
static int successor(const struct waits *waits, int node)
{
    const struct adjacency *next = &waits->next;
    int found = NONE, ranks = (int)waits->job->ranks.count;
    for (size_t i = next->starts[node]; i < next->starts[node + 1]; i++) {
        int target = next->targets[i];
        if (waits->component[target] != waits->component[node])
            continue;
        if (target < ranks && target != node)
            return target;
        found = target == node ? node : found;
        for (size_t j = next->starts[target]; target >= ranks && j < next->starts[target + 1];
             j++) {
            if (next->targets[j] != node &&
                waits->component[next->targets[j]] == waits->component[node])
                return next->targets[j];
        }
    }
    return found;
}

/* Searches breadth first for the way back to `start` from `second`, which it waits for. */
static struct rank_set cycle_through(struct waits *waits, int start, int second)
{
    size_t queued = 0;
    waits->queue[queued++] = second;
    waits->came_from[second] = second + 1;
    for (size_t done = 0; !waits->came_from[start]; done++) {
        int node = waits->queue[done];
        for (size_t i = waits->next.starts[node]; i < waits->next.starts[node + 1]; i++) {
            int target = waits->next.targets[i];
            if (waits->component[target] == waits->component[start] && !waits->came_from[target]) {
                waits->came_from[target] = node + 1;
                waits->queue[queued++] = target;
            }
        }
    }
    queued = 0;
    for (int node = start; node != second;)
        waits->queue[queued++] = node = waits->came_from[node] - 1;
    waits->queue[queued++] = start;
    struct rank_set cycle = {0};
    while (queued-- > 0) {
        if (waits->queue[queued] < (int)waits->job->ranks.count)
            rank_set_append(&cycle, waits->job->ranks.items[waits->queue[queued]].number);
    }
    return cycle;
}

void find_cycles(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    struct waits waits = {.job = job, .count = job->ranks.count + job->sets.count + 1};
    waits.next = link_stuck_ranks(job, waits.count);
    waits.component = graph_components(&waits.next, waits.count);
    waits.came_from = xcalloc(waits.count, sizeof *waits.came_from);
    waits.queue = xcalloc(waits.count, sizeof *waits.queue);
    enum { UNSEEN, CYCLIC, ACYCLIC } *shapes = xcalloc(waits.count, sizeof *shapes);
    for (int number = 0; number < job->size; number++) {
        struct rank *rank = rank_at(job, number);
        if (!rank->stuck)
            continue;
        int node = node_of_rank(job, number), component = waits.component[node];
        if (shapes[component] == UNSEEN) {
            int second = successor(&waits, node);
            shapes[component] = second == NONE ? ACYCLIC : CYCLIC;
            if (second != NONE)
                *vector_append(&diagnosis->cycles) = cycle_through(&waits, node, second);
        }
        rank->role =
            shapes[component] == CYCLIC || rank->role == ROLE_CAUSE ? ROLE_CAUSE : ROLE_BEHIND;
        if (rank->role == ROLE_BEHIND)
            ranks_add(&diagnosis->behind, number);
    }
    adjacency_deinit(&waits.next);
    free(waits.component);
    free(waits.came_from);
    free(waits.queue);
    free(shapes);
}
