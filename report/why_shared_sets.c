#include "report/why_shared_sets.h"

#include "diagnosis/shared_sets.h"

#include <stdlib.h>

void why_write_shared_sets(struct json_writer *writer, const struct diagnosis *diagnosis)
{
    if (!diagnosis->shares_sets)
        return;
    set_numbers numbers = diagnosis_shared_sets(diagnosis);
    json_begin_object(writer, "sets");
    FOR_EACH_ITEM (number, numbers) {
        char *name = xasprintf("%d", *number);
        char *ranks = rank_set_text(diagnosis_shared_set(diagnosis, *number));
        json_write_text(writer, name, ranks);
        free(ranks);
        free(name);
    }
    json_end_object(writer);
    free(numbers.items);
}

void why_write_sets_of_call(struct json_writer *writer, const struct diagnosis *diagnosis, int rank,
                            int index, bool any)
{
    if (!diagnosis->shares_sets)
        return;
    set_numbers numbers = diagnosis_shared_sets_of_call(diagnosis, rank, index, any);
    json_begin_array(writer, "sets");
    FOR_EACH_ITEM (number, numbers) {
        char *name = xasprintf("%d", *number);
        json_write_text(writer, NULL, name);
        free(name);
    }
    json_end_array(writer);
    free(numbers.items);
}
