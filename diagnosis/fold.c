/* Folds like ranks into groups, and their waits into edges between groups. */
#include "diagnosis/activity_words.h"
#include "diagnosis/sets.h"
#include "diagnosis/words.h"

#include <stdlib.h>
#include <string.h>

void folding_deinit(struct folding *folding)
{
    for (size_t i = 0; i < folding->groups.count; i++) {
        struct rank_group *group = &folding->groups.items[i];
        for (size_t line = 0; line < group->lines.count; line++)
            free(group->lines.items[line].text);
        free(group->lines.items);
        rank_set_deinit(&group->ranks);
    }
    free(folding->groups.items);
    free(folding->edges.items);
    *folding = (struct folding){0};
}

static int line_count(const struct rank *rank)
{
    return rank->calls.count ? rank->calls.count : 1;
}

/* Gives the line's location. */
static const char *say_line(struct words *words, const struct job *job, const struct rank *rank,
                            int line, enum detail detail, const char *peers)
{
    const struct call *call =
        rank->calls.count ? &job->calls.items[rank->calls.first + line] : NULL;
    const struct caller *caller = call ? &call->caller : &rank->caller;
    if (call && caller->through && *caller->through) {
        say_short_name(words, caller->through);
        say_text(words, " > ");
    }
    if (call)
        say_call(words, job, call, detail, peers);
    else
        say_state(words, rank, detail);
    if (rank->stopped && rank->state != RANK_UNREAD)
        say_text(words, " (stopped)");
    const char *location = call ? call->location : rank->location;
    return *location ? location : frame_numbered(&job->frames, caller->frame)->place;
}

/* The peers of one call over a group: "rank 0", "its rank + 1" or "ranks 2-9". */
static char *peers_of_group(const struct job *job, const struct rank_set *group, int line)
{
    int *ranks = rank_set_expand(group), *peers = xcalloc(group->count, sizeof *peers), count = 0;
    bool same = true, shifted = true, wild = false;
    int shift = 0;
    for (int i = 0; i < group->count; i++) {
        const struct rank *rank = rank_at(job, ranks[i]);
        const struct operation *operation =
            line < rank->calls.count ? first_shown(job, &job->calls.items[rank->calls.first + line])
                                     : NULL;
        int peer = peers[count++] = operation ? operation->peer : UNTOLD;
        wild |= peer < 0 || peer >= job->size;
        int distance = wild ? 0 : (peer - ranks[i] + job->size) % job->size;
        shift = i ? shift : distance;
        same &= peer == peers[0];
        shifted &= distance == shift;
    }
    struct words words = {0};
    if (same) {
        say_peer(&words, peers[0]);
    } else if (wild) {
        say_text(&words, "various ranks");
    } else if (shifted) {
        say(&words, "own rank %+d", shift <= job->size / 2 ? shift : shift - job->size);
    } else {
        struct rank_set set = {0};
        qsort(peers, count, sizeof *peers, compare_ranks);
        for (int i = 0; i < count; i++)
            ranks_add(&set, peers[i]);
        say_text(&words, "one each of ");
        say_ranks(&words, &set);
        rank_set_deinit(&set);
    }
    free(ranks);
    free(peers);
    return words_take(&words);
}

/* Threads whose lines are equal share the first of them. */
static void fold_threads(struct rank_group *group)
{
    struct group_line *lines = group->lines.items;
    size_t kept = 0;
    for (size_t i = 0; i < group->lines.count; i++) {
        int threads = 1;
        for (size_t k = i + 1; lines[i].text && k < group->lines.count; k++) {
            if (lines[k].text && !strcmp(lines[k].location, lines[i].location) &&
                !strcmp(lines[k].text, lines[i].text)) {
                free(lines[k].text);
                lines[k].text = NULL;
                threads++;
            }
        }
        if (threads > 1) {
            char *text = xasprintf("%s (%d threads)", lines[i].text, threads);
            free(lines[i].text);
            lines[i].text = text;
        }
        if (lines[i].text)
            lines[kept++] = lines[i];
    }
    group->lines.count = kept;
}

static void describe(const struct job *job, struct rank_group *group, enum detail detail)
{
    const struct rank *rank = rank_at(job, rank_set_at(&group->ranks, 0));
    detail = group->ranks.count == 1 ? DETAIL_EXACT : detail;
    for (int line = 0; line < line_count(rank); line++) {
        struct words words = {0};
        char *peers =
            detail == DETAIL_WITHOUT_PEERS ? peers_of_group(job, &group->ranks, line) : NULL;
        const char *location = say_line(&words, job, rank, line, detail, peers);
        say_processor_share(&words, job, &group->ranks);
        say_changes(&words, rank);
        *vector_append(&group->lines) = (struct group_line){location, words_take(&words)};
        free(peers);
    }
    fold_threads(group);
}

static int place_in_report(enum rank_role role)
{
    static const int places[] = {
        [ROLE_CAUSE] = 0, [ROLE_AWAITED] = 1, [ROLE_BEHIND] = 2, [ROLE_OTHER] = 3};
    return places[role];
}

/* Stops once there are more groups than `limit`. */
static void group_ranks(const struct job *job, enum detail detail, size_t limit, bool by_role,
                        struct folding *folding)
{
    struct text_pool keys = {0};
    struct words key = {0};
    for (int number = 0; number < job->size && folding->groups.count <= limit; number++) {
        const struct rank *rank = rank_at(job, number);
        key.length = 0;
        say_text(&key, (char[]){(char)('0' + (by_role ? rank->role : 0)), (char)('0' + rank->state),
                                '\0'});
        for (int line = 0; line < line_count(rank); line++)
            say_text(&key, say_line(&key, job, rank, line, detail, ""));
        say_changes(&key, rank);
        size_t index = text_number(text_intern(&keys, key.text));
        if (index == folding->groups.count)
            *vector_append(&folding->groups) =
                (struct rank_group){.state = rank->state, .role = rank->role};
        struct rank_group *group = &folding->groups.items[index];
        if (place_in_report(rank->role) < place_in_report(group->role))
            group->role = rank->role;
        ranks_add(&group->ranks, number);
    }
    free(key.text);
    text_pool_deinit(&keys);
}

static int compare_groups(const void *left, const void *right)
{
    const struct rank_group *first = left, *second = right;
    if (first->role != second->role)
        return place_in_report(first->role) - place_in_report(second->role);
    return rank_set_at(&first->ranks, 0) - rank_set_at(&second->ranks, 0);
}

static void fold(const struct diagnosis *diagnosis, size_t wanted, bool by_role,
                 struct folding *folding)
{
    static const enum detail fewer_and_fewer[] = {DETAIL_EXACT, DETAIL_WITHOUT_PEERS,
                                                  DETAIL_NAME_ONLY};
    enum detail detail;
    for (size_t i = 0;; i++) {
        detail = fewer_and_fewer[i];
        group_ranks(diagnosis->facts, detail, detail == DETAIL_NAME_ONLY ? SIZE_MAX : wanted,
                    by_role, folding);
        if (folding->groups.count <= wanted || detail == DETAIL_NAME_ONLY)
            break;
        folding_deinit(folding);
    }
    for (size_t i = 0; i < folding->groups.count; i++)
        describe(diagnosis->facts, &folding->groups.items[i], detail);
    if (folding->groups.count)
        qsort(folding->groups.items, folding->groups.count, sizeof *folding->groups.items,
              compare_groups);
}

void diagnosis_fold(const struct diagnosis *diagnosis, size_t wanted, struct folding *folding)
{
    fold(diagnosis, wanted, true, folding);
}

void diagnosis_fold_rows(const struct diagnosis *diagnosis, size_t wanted, struct folding *folding)
{
    fold(diagnosis, wanted, false, folding);
}

/* Gives each rank's group; the caller frees the array. */
static int *merge_past(const struct job *job, size_t limit, struct folding *folding)
{
    int *group_of = xcalloc(job->size, sizeof *group_of);
    for (size_t i = 0; i < folding->groups.count; i++) {
        int *ranks = rank_set_expand(&folding->groups.items[i].ranks);
        for (int j = 0; j < folding->groups.items[i].ranks.count; j++)
            group_of[ranks[j]] = (int)(i < limit ? i : limit);
        free(ranks);
    }
    if (folding->groups.count > limit) {
        struct folding rest = {0};
        while (folding->groups.count > limit)
            *vector_append(&rest.groups) = folding->groups.items[--folding->groups.count];
        struct rank_group *others = vector_append(&folding->groups);
        enum rank_role role = rest.groups.items[0].role;
        others->role = rest.groups.items[rest.groups.count - 1].role == role ? role : ROLE_OTHER;
        *vector_append(&others->lines) =
            (struct group_line){"", xasprintf("in %zu other places", rest.groups.count)};
        for (int number = 0; number < job->size; number++) {
            if (group_of[number] == (int)limit)
                ranks_add(&others->ranks, number);
        }
        folding_deinit(&rest);
    }
    return group_of;
}

struct edge_key {
    int from, to;
};

struct edges_seen {
    HASH_TABLE_OF(struct edge_key, int) between_groups; /* the edge's index */
    HASH_TABLE_OF(struct edge_key, bool) to_sets;
};

static void add_edge(struct folding *folding, struct edges_seen *seen, int from, int to, bool any)
{
    bool is_new;
    int *index = hash_insert(&seen->between_groups, &is_new, {from, to});
    if (is_new) {
        bool on_cycle = folding->groups.items[from].role == ROLE_CAUSE &&
                        folding->groups.items[to].role == ROLE_CAUSE;
        *index = (int)folding->edges.count;
        *vector_append(&folding->edges) = (struct group_edge){from, to, any, on_cycle};
    }
    folding->edges.items[*index].any &= any;
}

static void connect_call(const struct job *job, const struct call *call, const int *group_of,
                         struct edges_seen *seen, struct folding *folding)
{
    int from = group_of[call->rank];
    bool finalizes = call->step.type.class == CALL_FINALIZE;
    FOR_SPAN (i, call->links) {
        const struct link *link = &job->links.items[i];
        if (!link->is_set) {
            add_edge(folding, seen, from, group_of[link->target],
                     call->any && call->links.count > 1);
            continue;
        }
        const struct set *set = &job->sets.items[link->target];
        bool *done = hash_insert(&seen->to_sets, NULL, {from, link->target});
        if (*done)
            continue;
        *done = true;
        for (size_t j = 0; j < set->ranks.count; j++) {
            int rank = set->ranks.items[j];
            /* MPI_Finalize waits for everyone, which would fill the picture. */
            if (rank != call->rank && !(finalizes && rank_at(job, rank)->role == ROLE_BEHIND))
                add_edge(folding, seen, from, group_of[rank],
                         (set->any || call->any) && set->ranks.count > 1);
        }
    }
}

void diagnosis_connect(const struct diagnosis *diagnosis, size_t limit, struct folding *folding)
{
    const struct job *job = diagnosis->facts;
    int *group_of = merge_past(job, limit, folding);
    struct edges_seen seen = {0};
    for (int number = 0; number < job->size; number++) {
        FOR_SPAN (i, rank_at(job, number)->calls)
            connect_call(job, &job->calls.items[i], group_of, &seen, folding);
    }
    hash_deinit(&seen.between_groups);
    hash_deinit(&seen.to_sets);
    free(group_of);
}
