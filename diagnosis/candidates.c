#include "diagnosis/candidates.h"

#include <stdlib.h>
#include <string.h>

enum { RIVALS_LIMIT = 3 };

static void free_sentences(sentence_vector *sentences)
{
    FOR_EACH_ITEM (sentence, *sentences)
        free(sentence->text);
    free(sentences->items);
}

static void candidate_deinit(struct candidate *candidate)
{
    free(candidate->seen.text);
    free_sentences(&candidate->pros);
    free_sentences(&candidate->cons);
    free(candidate->cases.ranks.items);
}

static struct candidate *candidate_of(const struct candidates *candidates,
                                      const struct cause_kind *kind)
{
    FOR_EACH_ITEM (candidate, candidates->list) {
        if (!strcmp((*candidate)->kind->kind, kind->kind))
            return *candidate;
    }
    return NULL;
}

struct candidate *propose(struct candidates *candidates, const struct cause_kind *kind,
                          enum support support, int rank, int other)
{
    struct candidate *candidate = candidate_of(candidates, kind);
    if (candidate && support < candidate->support)
        return NULL;
    if (!candidate)
        candidate = *vector_append(&candidates->list) = xcalloc(1, sizeof *candidate);
    if (!candidate->kind || support > candidate->support) {
        candidate_deinit(candidate);
        *candidate =
            (struct candidate){.kind = kind, .support = support, .order = candidates->proposals++};
    }
    return add_case(&candidate->cases, rank, other) ? candidate : NULL;
}

void propose_rank(struct candidates *candidates, const struct cause_kind *kind,
                  enum support support, int rank)
{
    struct candidate *candidate = candidate_of(candidates, kind);
    if (candidate && candidate->support == support && rank >= 0)
        *vector_append(&candidate->cases.ranks) = rank;
}

struct words *evidence_for(struct candidate *candidate)
{
    return vector_append(&candidate->pros);
}

struct words *evidence_against(struct candidate *candidate)
{
    return vector_append(&candidate->cons);
}

bool has_candidate(const struct candidates *candidates, enum support support)
{
    FOR_EACH_ITEM (candidate, candidates->list) {
        if ((*candidate)->support >= support)
            return true;
    }
    return false;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *first = *(struct candidate *const *)left;
    const struct candidate *second = *(struct candidate *const *)right;
    if (first->support != second->support)
        return first->support > second->support ? -1 : 1;
    return first->order < second->order ? -1 : first->order > second->order;
}

/* How many of the sorted candidates the evidence does not tell apart; 0 if one leads. Mistakes
 * that are shown are no rivals, since the program has them all. */
static size_t count_rivals(const struct candidates *candidates)
{
    struct candidate *const *list = candidates->list.items;
    size_t count = 0;
    while (count < candidates->list.count && count < RIVALS_LIMIT &&
           list[count]->support == list[0]->support && list[0]->support < SUPPORT_SHOWN)
        count++;
    return count > 1 ? count : 0;
}

static struct finding *newest_finding(const struct diagnosis *diagnosis)
{
    return &diagnosis->findings.items[diagnosis->findings.count - 1];
}

/* Where the first two ranks of a candidate's first case are. */
static void say_situation(struct words *words, const struct job *job, const struct cases *cases)
{
    for (size_t i = 0; i < cases->ranks.count && i < 2; i++) {
        int rank = cases->ranks.items[i];
        if (i && rank == cases->ranks.items[0])
            break;
        say(words, i ? ", and rank %d " : "Rank %d ", rank);
        say_whereabouts(words, job, rank);
    }
    say_text(words, ".");
}

static void add_undecided(struct diagnosis *diagnosis, struct candidate *const *rivals,
                          size_t count)
{
    struct cases cases = {.count = 1};
    struct words checks = {0};
    say_situation(&cases.words, diagnosis->facts, &rivals[0]->cases);
    say(&cases.words, " That fits %s causes:", count == 2 ? "two" : "three");
    for (size_t i = 0; i < count; i++) {
        const struct cause_kind *kind = rivals[i]->kind;
        say(&cases.words, "%s %s%s", i + 1 == count ? " or" : "", kind->title,
            i + 1 == count ? "." : ",");
        if (kind->check && !(checks.text && strstr(checks.text, kind->check)))
            say(&checks, "%s%s", checks.length ? " " : "", kind->check);
        FOR_EACH_ITEM (rank, rivals[i]->cases.ranks)
            *vector_append(&cases.ranks) = *rank;
    }
    char *advice = words_take(&checks);
    struct finding_kind kind = {"undecided", "the evidence does not decide",
                                text_intern(&diagnosis->facts->texts, advice)};
    free(advice);
    add_finding(diagnosis, &kind, &cases, FINDING_CAUSE);
    newest_finding(diagnosis)->support = SUPPORT_FITS;
    newest_finding(diagnosis)->rivals = count;
}

static void keep_sentences(struct job *job, const sentence_vector *sentences, text_vector *kept)
{
    FOR_EACH_ITEM (sentence, *sentences) {
        if (sentence->length)
            *vector_append(kept) = text_intern(&job->texts, sentence->text);
    }
}

static void add_cause(struct diagnosis *diagnosis, struct candidate *candidate, bool is_rival)
{
    const struct cause_kind *kind = candidate->kind;
    candidate->cases.words = candidate->seen;
    candidate->seen = (struct words){0};
    add_finding(diagnosis, &(struct finding_kind){kind->kind, kind->title, kind->fix},
                &candidate->cases, FINDING_CAUSE);
    struct finding *finding = newest_finding(diagnosis);
    finding->support = candidate->support;
    finding->is_rival = is_rival;
    keep_sentences(diagnosis->facts, &candidate->pros, &finding->pros);
    keep_sentences(diagnosis->facts, &candidate->cons, &finding->cons);
}

void choose_causes(struct diagnosis *diagnosis, struct candidates *candidates)
{
    struct candidate **list = candidates->list.items;
    if (!list)
        return;
    qsort(list, candidates->list.count, sizeof(struct candidate *), compare_candidates);
    size_t rivals = count_rivals(candidates);
    if (rivals)
        add_undecided(diagnosis, list, rivals);
    for (size_t i = 0; i < candidates->list.count; i++) {
        add_cause(diagnosis, list[i], i < rivals);
        candidate_deinit(list[i]);
        free(list[i]);
    }
    free(list);
    *candidates = (struct candidates){0};
}
