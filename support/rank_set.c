#include "support/rank_set.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int last_of(const struct rank_run *run)
{
    return run->first + run->step * (run->count - 1);
}

void rank_set_deinit(struct rank_set *set)
{
    free(set->runs.items);
    *set = (struct rank_set){0};
}

void rank_set_append(struct rank_set *set, int rank)
{
    struct rank_run *run = set->runs.count ? &set->runs.items[set->runs.count - 1] : NULL;
    int step = run ? rank - last_of(run) : 0;
    set->count++;
    if (step != 0 && (run->count == 1 || step == run->step)) {
        run->step = step;
        run->count++;
    } else if (step != 0 && run->count == 2 && abs(run->step) != 1) {
        /* Two ranks are no stride yet: the second may rather begin a run with this one. */
        run->count = 1;
        *vector_append(&set->runs) = (struct rank_run){rank - step, step, 2};
    } else {
        *vector_append(&set->runs) = (struct rank_run){rank, 1, 1};
    }
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static bool take_number(const char **text, int *number)
{
    char *end;
    if (!isdigit((unsigned char)*after_blanks(*text)))
        return false;
    long value = strtol(*text, &end, 10);
    *text = after_blanks(end);
    *number = value < RANK_LIMIT ? (int)value : RANK_LIMIT;
    return true;
}

static bool take(const char **text, char expected)
{
    if (**text != expected)
        return false;
    ++*text;
    return true;
}

bool rank_set_parse(struct rank_set *set, const char *text, struct error *error)
{
    const char *rest = after_blanks(text);
    if (!*rest)
        return true;
    for (;;) {
        int first = 0, step = 1;
        bool valid = take_number(&rest, &first);
        int last = first;
        if (valid && take(&rest, '-'))
            valid = take_number(&rest, &last) && (!take(&rest, ':') || take_number(&rest, &step));
        if (!valid || step == 0 || (*rest && *rest != ',')) {
            rank_set_deinit(set);
            return fail(error, "\"%.60s\" is not a list of ranks such as 0-3,7", text);
        }
        int count = abs(last - first) / step + 1;
        if (first >= RANK_LIMIT || last >= RANK_LIMIT || count > RANK_LIMIT - set->count) {
            rank_set_deinit(set);
            return fail(error, "\"%.60s\" goes past the limit of %d ranks", text, RANK_LIMIT);
        }
        *vector_append(&set->runs) = (struct rank_run){first, last < first ? -step : step, count};
        set->count += count;
        if (!take(&rest, ','))
            return true;
    }
}

static char *text_of(const struct rank_set *set, bool with_strides)
{
    VECTOR_OF(char) text = {0};
    for (size_t i = 0; i < set->runs.count; i++) {
        const struct rank_run *run = &set->runs.items[i];
        bool dense = abs(run->step) == 1 && run->count > 1;
        bool strided = !dense && with_strides && run->count > 2;
        for (int piece = 0; piece < (dense || strided ? 1 : run->count); piece++) {
            char part[48];
            if (dense)
                snprintf(part, sizeof part, ",%d-%d", run->first, last_of(run));
            else if (strided)
                snprintf(part, sizeof part, ",%d-%d:%d", run->first, last_of(run), abs(run->step));
            else
                snprintf(part, sizeof part, ",%d", run->first + piece * run->step);
            for (const char *letter = text.count ? part : part + 1; *letter; letter++)
                *vector_append(&text) = *letter;
        }
    }
    *vector_append(&text) = '\0';
    return text.items;
}

char *rank_group_text(const struct rank_set *group)
{
    return text_of(group, true);
}

/* A strided run may have swallowed the start of a dense one, so the runs are made afresh. */
char *rank_set_text(const struct rank_set *set)
{
    struct rank_set dense = {0};
    int *ranks = rank_set_expand(set);
    for (int i = 0; i < set->count; i++) {
        if (i > 0 && ranks[i] == ranks[i - 1] + 1)
            dense.runs.items[dense.runs.count - 1].count++;
        else
            *vector_append(&dense.runs) = (struct rank_run){ranks[i], 1, 1};
    }
    char *text = text_of(&dense, false);
    free(ranks);
    rank_set_deinit(&dense);
    return text;
}

int rank_set_at(const struct rank_set *set, int position)
{
    for (size_t i = 0; i < set->runs.count && position >= 0; i++) {
        const struct rank_run *run = &set->runs.items[i];
        if (position < run->count)
            return run->first + position * run->step;
        position -= run->count;
    }
    return -1;
}

int rank_set_find(const struct rank_set *set, int rank)
{
    int before = 0;
    for (size_t i = 0; i < set->runs.count && rank >= 0; i++) {
        const struct rank_run *run = &set->runs.items[i];
        int steps = (rank - run->first) / run->step;
        if (steps >= 0 && steps < run->count && run->first + steps * run->step == rank)
            return before + steps;
        before += run->count;
    }
    return -1;
}

int *rank_set_expand(const struct rank_set *set)
{
    int *ranks = xcalloc(set->count, sizeof *ranks), *next = ranks;
    for (size_t i = 0; i < set->runs.count; i++) {
        const struct rank_run *run = &set->runs.items[i];
        for (int steps = 0; steps < run->count; steps++)
            *next++ = run->first + steps * run->step;
    }
    return ranks;
}
