/* What follows from how datatypes were built, for every runtime. */
#include "readers/model.h"

#include <inttypes.h>
#include <stdio.h>

void model_describe_datatype(struct mpidbg_operation_t *operation, int combiner,
                             const int64_t *counts, size_t num_counts, const char *element)
{
    /* `unit` is what the first argument counts, if that is not elements. */
    static const struct {
        const char *word;
        size_t counts;
        const char *unit;
    } forms[] = {
        [MPIDBG_COMBINER_DUP] = {"dup", 0, NULL},
        [MPIDBG_COMBINER_CONTIGUOUS] = {"contiguous", 1, NULL},
        [MPIDBG_COMBINER_VECTOR] = {"vector", 2, NULL},
        [MPIDBG_COMBINER_HVECTOR] = {"hvector", 2, NULL},
        [MPIDBG_COMBINER_INDEXED] = {"indexed", 1, "block"},
        [MPIDBG_COMBINER_HINDEXED] = {"hindexed", 1, "block"},
        [MPIDBG_COMBINER_INDEXED_BLOCK] = {"indexed_block", 2, NULL},
        [MPIDBG_COMBINER_HINDEXED_BLOCK] = {"hindexed_block", 2, NULL},
        [MPIDBG_COMBINER_STRUCT] = {"struct", 1, "member"},
        [MPIDBG_COMBINER_SUBARRAY] = {"subarray", 0, NULL},
        [MPIDBG_COMBINER_DARRAY] = {"darray", 0, NULL},
        [MPIDBG_COMBINER_F90_REAL] = {"f90_real", 0, NULL},
        [MPIDBG_COMBINER_F90_COMPLEX] = {"f90_complex", 0, NULL},
        [MPIDBG_COMBINER_F90_INTEGER] = {"f90_integer", 0, NULL},
        [MPIDBG_COMBINER_RESIZED] = {"resized", 0, NULL},
        [MPIDBG_COMBINER_VALUE_INDEX] = {"value_index", 0, NULL},
    };
    if ((size_t)combiner >= sizeof forms / sizeof *forms || !forms[combiner].word)
        return;
    const char *word = forms[combiner].word, *unit = forms[combiner].unit;
    size_t used = num_counts < forms[combiner].counts ? 0 : forms[combiner].counts;
    char *text = operation->datatype;
    size_t size = sizeof operation->datatype;
    if (combiner == MPIDBG_COMBINER_STRUCT || combiner == MPIDBG_COMBINER_VALUE_INDEX)
        element = "";
    const char *of = *element ? " of " : "", *items = *element ? element : "derived";

    if (used == 0)
        snprintf(text, size, "%s%s%s", word, of, element);
    else if (unit)
        snprintf(text, size, "%s of %" PRId64 " %s%s%s%s", word, counts[0], unit,
                 counts[0] == 1 ? "" : "s", of, element);
    else if (used == 1)
        snprintf(text, size, "%s of %" PRId64 " %s", word, counts[0], items);
    else
        snprintf(text, size, "%s of %" PRId64 " x %" PRId64 " %s", word, counts[0], counts[1],
                 items);
    operation->flags |= MPIDBG_OP_INFO_DATATYPE_DESCRIBED;
}

/* A depth-first search that keeps its path here, since a chain of types may be very long. */
struct visit {
    struct visit *parent;
    size_t next_part;
    enum { UNVISITED, ON_PATH, FINISHED } state;
};

static void search_from(struct model *model, struct visit *visits, struct visit *visit)
{
    struct model_object *types = model->objects[MPIDBG_OBJECT_DATATYPE].items;
    while (visit) {
        struct model_contents *contents = &types[visit - visits].contents;
        if (visit->state == UNVISITED)
            contents->is_circular = false;
        visit->state = ON_PATH;
        if (visit->next_part == contents->datatypes.count) {
            visit->state = FINISHED;
            visit = visit->parent;
            continue;
        }
        const struct model_object *part = model_find_object(
            model, MPIDBG_OBJECT_DATATYPE, contents->datatypes.items[visit->next_part]);
        struct visit *below = part ? &visits[part - types] : NULL;
        if (below && below->state == UNVISITED) {
            below->parent = visit;
            visit = below;
            continue;
        }
        contents->is_circular |= below && (below->state == ON_PATH || part->contents.is_circular);
        visit->next_part++;
    }
}

void model_mark_circular_datatypes(struct model *model)
{
    size_t count = model->objects[MPIDBG_OBJECT_DATATYPE].count;
    struct visit *visits =
        count ? plugin_arena_allocate(&model->arena, count, sizeof *visits) : NULL;
    for (size_t i = 0; visits && i < count; i++)
        if (visits[i].state == UNVISITED)
            search_from(model, visits, &visits[i]);
}
