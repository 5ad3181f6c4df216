#include "diagnosis/findings.h"

#include "diagnosis/sets.h"

#include <stdlib.h>

struct words *add_case(struct cases *cases, int rank, int other)
{
    *vector_append(&cases->ranks) = rank;
    if (other >= 0)
        *vector_append(&cases->ranks) = other;
    return cases->count++ ? NULL : &cases->words;
}

void add_finding(struct diagnosis *diagnosis, const struct finding_kind *kind, struct cases *cases,
                 enum finding_role role)
{
    if (!cases->count)
        return;
    struct finding *finding = vector_append(&diagnosis->findings);
    *finding = (struct finding){.kind = kind->kind,
                                .title = kind->title,
                                .fix = kind->fix,
                                .needs_recorder = kind->fix == USE_RECORDER ||
                                                  kind->fix == USE_RECORDER_FOR_QUEUES,
                                .role = role,
                                .text = words_take(&cases->words),
                                .cases = cases->count};
    qsort(cases->ranks.items, cases->ranks.count, sizeof(int), compare_ranks);
    for (size_t i = 0; i < cases->ranks.count && cases->ranks.items[i] < diagnosis->size; i++)
        ranks_add(&finding->ranks, cases->ranks.items[i]);
    free(cases->ranks.items);
    *cases = (struct cases){0};
}

void finding_deinit(struct finding *finding)
{
    rank_set_deinit(&finding->ranks);
    free(finding->text);
    free(finding->pros.items);
    free(finding->cons.items);
}
