#include "diagnosis/shared_sets.h"

#include "diagnosis/sets.h"

#include <stdlib.h>

set_numbers diagnosis_shared_sets_of_call(const struct diagnosis *diagnosis, int rank, int index,
                                          bool any)
{
    const struct job *job = diagnosis->facts;
    const struct call *call = &job->calls.items[rank_at(job, rank)->calls.first + index];
    set_numbers numbers = {0};
    FOR_SPAN (i, call->links) {
        const struct link *link = &job->links.items[i];
        if (is_link_to_long_set(job, link, any) &&
            !(numbers.count && numbers.items[numbers.count - 1] == link->target))
            *vector_append(&numbers) = link->target;
    }
    return numbers;
}

set_numbers diagnosis_shared_sets(const struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    set_numbers numbers = {0};
    bool *is_listed = xcalloc(job->sets.count + 1, sizeof *is_listed);
    FOR_EACH_ITEM (link, job->links) {
        if (is_link_to_long_set(job, link, true) && !is_listed[link->target]) {
            is_listed[link->target] = true;
            *vector_append(&numbers) = link->target;
        }
    }
    free(is_listed);
    return numbers;
}

const struct rank_set *diagnosis_shared_set(const struct diagnosis *diagnosis, int number)
{
    return &diagnosis->facts->sets.items[number].dense;
}
