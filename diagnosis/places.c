#include "diagnosis/places.h"

#include "diagnosis/sets.h"
#include "diagnosis/words.h"

#include <stdlib.h>

enum { OWN_FRAMES_SHOWN = 3 };

struct rank_process diagnosis_process(const struct diagnosis *diagnosis, int number)
{
    const struct rank *rank = rank_at(diagnosis->facts, number);
    return (struct rank_process){rank->host, rank->pid};
}

static bool holds_up_others(enum rank_role role)
{
    return role == ROLE_CAUSE || role == ROLE_AWAITED;
}

/* Some ranks that are alike, for choosing among such sets. */
struct choice {
    int first, count;
    bool holds_up_others;
    size_t index;
};

static int by_importance(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;
    if (a->holds_up_others != b->holds_up_others)
        return b->holds_up_others - a->holds_up_others;
    return a->count != b->count ? a->count - b->count : a->first - b->first;
}

static int by_first_rank(const void *left, const void *right)
{
    return ((const struct choice *)left)->first - ((const struct choice *)right)->first;
}

/* The group's first rank that has a known process, preferring one that holds up others; or NONE. */
static struct choice spokesman_of(const struct job *job, const struct rank_group *group)
{
    struct choice choice = {.first = NONE, .count = group->ranks.count};
    int *numbers = rank_set_expand(&group->ranks);
    for (int i = 0; i < group->ranks.count && !choice.holds_up_others; i++) {
        const struct rank *rank = rank_at(job, numbers[i]);
        if (!rank->pid && !*rank->host)
            continue;
        choice.holds_up_others = holds_up_others(rank->role);
        if (choice.holds_up_others || choice.first == NONE)
            choice.first = numbers[i];
    }
    free(numbers);
    return choice;
}

void diagnosis_key_ranks(const struct diagnosis *diagnosis, const struct folding *folding,
                         int limit, struct rank_set *ranks)
{
    const struct job *job = diagnosis->facts;
    for (int number = 0; number < job->size && ranks->count <= limit; number++) {
        const struct rank *rank = rank_at(job, number);
        if (holds_up_others(rank->role) && (rank->pid || *rank->host))
            ranks_add(ranks, number);
    }
    if (ranks->count && ranks->count <= (diagnosis->waiting_for.count ? limit : 2))
        return;
    rank_set_deinit(ranks);
    *ranks = (struct rank_set){0};

    struct choice *choices = xcalloc(folding->groups.count + 1, sizeof *choices);
    int count = 0, kept = 0;
    FOR_EACH_ITEM (group, folding->groups) {
        choices[count] = spokesman_of(job, group);
        count += choices[count].first != NONE;
    }
    qsort(choices, count, sizeof *choices, by_importance);
    while (kept < count && kept < limit && (kept == 0 || choices[kept].holds_up_others))
        kept++;
    qsort(choices, kept, sizeof *choices, by_first_rank);
    for (int i = 0; i < kept; i++)
        ranks_add(ranks, choices[i].first);
    free(choices);
}

static frame_path path_to(const struct frame_tree *tree, int innermost, bool users_only)
{
    frame_path path = {0};
    for (int number = innermost; number; number = frame_numbered(tree, number)->parent) {
        if (!users_only || frame_numbered(tree, number)->user)
            *vector_append(&path) = frame_numbered(tree, number);
    }
    for (size_t i = 0; i < path.count / 2; i++) {
        const struct code_frame *inner = path.items[i];
        path.items[i] = path.items[path.count - 1 - i];
        path.items[path.count - 1 - i] = inner;
    }
    return path;
}

struct caller_summary diagnosis_caller(const struct diagnosis *diagnosis, int rank, int index)
{
    const struct job *job = diagnosis->facts;
    const struct call *call = &job->calls.items[rank_at(job, rank)->calls.first + index];
    const struct code_frame *frame = frame_numbered(&job->frames, call->caller.frame);
    return (struct caller_summary){frame->function, call->location, call->caller.through,
                                   path_to(&job->frames, frame->parent, true)};
}

/* ---- Where the ranks part ways ---- */

struct way_key {
    int innermost, last_callee;
};

/* The ranks whose paths are equal. */
struct way {
    struct rank_set ranks;
    bool holds_up_others;
    struct caller caller;
    const char *last_callee; /* what the innermost frame has called */
    frame_path path;
};

typedef HASH_TABLE_OF(struct way_key, struct way) way_table;

static void add_rank(const struct job *job, const struct rank *rank, way_table *ways)
{
    const struct call *call = first_blocked_call(job, rank->number);
    if (!call && rank->calls.count)
        call = &job->calls.items[rank->calls.first];
    struct caller caller = call ? call->caller : rank->caller;
    if (!caller.frame)
        return;
    const char *callee = call ? call->step.name : caller.through ? caller.through : job->empty;
    struct way *way = hash_insert(ways, NULL, {caller.innermost, text_number(callee)});
    way->caller = caller;
    way->last_callee = callee;
    way->holds_up_others |= holds_up_others(rank->role);
    ranks_add(&way->ranks, rank->number);
}

/* The depth of the innermost function that both have entered from the same place, or NONE. */
static int parting_depth(const frame_path *path, const frame_path *other)
{
    size_t depth = 0;
    while (depth < path->count && depth < other->count && path->items[depth] == other->items[depth])
        depth++;
    bool in_same_function = depth < path->count && depth < other->count &&
                            path->items[depth]->function == other->items[depth]->function;
    return (int)depth - !in_same_function;
}

static const char *callee_at(const struct job *job, const struct way *way, size_t depth)
{
    const struct code_frame *own = frame_numbered(&job->frames, way->caller.frame);
    if (way->path.items[depth] == own && !way->caller.through)
        return "";
    if (way->path.items[depth] == own && *way->caller.through)
        return way->caller.through;
    return depth + 1 < way->path.count ? way->path.items[depth + 1]->function : way->last_callee;
}

/* `outermost` is the depth at which any two ways first part, or 0. */
static void choose_frames(const struct job *job, struct way *const *ways, size_t count,
                          const struct way *way, int outermost, struct side *side)
{
    bool *shown = xcalloc(way->path.count, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        int depth = ways[i] == way ? NONE : parting_depth(&way->path, &ways[i]->path);
        if (depth != NONE)
            shown[depth] = true;
    }
    for (int depth = (int)way->path.count - 1, own = 0; depth >= 0; depth--) {
        if (way->path.items[depth]->user && own < (depth < outermost ? 1 : OWN_FRAMES_SHOWN)) {
            shown[depth] = true;
            own++;
        }
    }
    for (size_t depth = 0; depth < way->path.count; depth++) {
        if (shown[depth])
            *vector_append(&side->frames) =
                (struct side_frame){way->path.items[depth], callee_at(job, way, depth)};
    }
    free(shown);
}

/* The most important ways, in rank order, with their paths. The caller frees the array. */
static struct way **choose_ways(const struct job *job, way_table *table, size_t kept)
{
    struct choice *choices = xcalloc(table->count + 1, sizeof *choices);
    for (size_t i = 0; i < table->count; i++) {
        const struct way *way = &table->items[i].value;
        choices[i] =
            (struct choice){rank_set_at(&way->ranks, 0), way->ranks.count, way->holds_up_others, i};
    }
    qsort(choices, table->count, sizeof *choices, by_importance);
    qsort(choices, kept, sizeof *choices, by_first_rank);
    struct way **ways = (struct way **)xcalloc(kept + 1, sizeof(struct way *));
    for (size_t i = 0; i < kept; i++) {
        ways[i] = &table->items[choices[i].index].value;
        ways[i]->path = path_to(&job->frames, ways[i]->caller.innermost, false);
    }
    free(choices);
    return ways;
}

void diagnosis_parting(const struct diagnosis *diagnosis, size_t limit, struct parting *parting)
{
    const struct job *job = diagnosis->facts;
    way_table table = {0};
    for (int number = 0; number < job->size; number++)
        add_rank(job, rank_at(job, number), &table);
    size_t count = table.count < limit ? table.count : limit;
    struct way **ways = choose_ways(job, &table, count);

    int outermost = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < i; k++) {
            int depth = parting_depth(&ways[i]->path, &ways[k]->path);
            if (depth != NONE && (!parting->function || depth < outermost)) {
                outermost = depth;
                parting->function = ways[i]->path.items[depth];
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct side *side = vector_append(&parting->sides);
        choose_frames(job, ways, count, ways[i], outermost, side);
        side->ranks = ways[i]->ranks;
        ways[i]->ranks = (struct rank_set){0};
    }
    FOR_EACH_ITEM (entry, table) {
        parting->ranks_left_out += entry->value.ranks.count;
        rank_set_deinit(&entry->value.ranks);
        free((void *)entry->value.path.items);
    }
    hash_deinit(&table);
    free((void *)ways);
}

void parting_deinit(struct parting *parting)
{
    FOR_EACH_ITEM (side, parting->sides) {
        rank_set_deinit(&side->ranks);
        free(side->frames.items);
    }
    free(parting->sides.items);
}
