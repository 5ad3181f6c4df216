/* Adding objects of the kinds that are read on demand. */
#include "readers/model.h"

#include <string.h>

enum { UNKNOWN = MPIDBG_UNKNOWN };

/* An object of each kind in which everything is unknown. */
static const struct model_object blanks[MODEL_OBJECT_KINDS] = {
    [MPIDBG_OBJECT_WINDOW].window = {.bytes = UNKNOWN,
                                     .displacement_unit = UNKNOWN,
                                     .base = MPIDBG_UNKNOWN_ADDRESS,
                                     .flavor = UNKNOWN,
                                     .epochs = UNKNOWN},
    [MPIDBG_OBJECT_FILE].file = {.displacement = UNKNOWN,
                                 .position = UNKNOWN,
                                 .mode = UNKNOWN,
                                 .atomic = UNKNOWN},
    [MPIDBG_OBJECT_DATATYPE].datatype = {.size = UNKNOWN,
                                         .lower_bound = UNKNOWN,
                                         .extent = UNKNOWN,
                                         .true_lower_bound = UNKNOWN,
                                         .true_extent = UNKNOWN,
                                         .committed = UNKNOWN,
                                         .combiner = UNKNOWN},
    [MPIDBG_OBJECT_OP].op = {.commutes = UNKNOWN, .language = UNKNOWN},
    [MPIDBG_OBJECT_SESSION].session = {.thread_level = UNKNOWN},
    [MPIDBG_OBJECT_MESSAGE].message = {.bytes = UNKNOWN,
                                       .source = UNKNOWN,
                                       .world_source = UNKNOWN,
                                       .tag = UNKNOWN},
};

struct model_object *model_add_object(struct model *model, enum mpidbg_object_kind_t kind,
                                      mqs_taddr_t handle)
{
    struct model_object *object = list_append(&model->arena, &model->objects[kind]);
    if (!object)
        return NULL;
    *object = blanks[kind];
    object->handle = handle;
    object->fortran_handle = UNKNOWN;
    bool can_be_named = kind == MPIDBG_OBJECT_DATATYPE || kind == MPIDBG_OBJECT_WINDOW ||
                        kind == MPIDBG_OBJECT_FILE;
    object->name = can_be_named ? NULL : "";
    return object;
}

struct model_object *model_add_predefined_object(struct model *model,
                                                 enum mpidbg_object_kind_t kind, mqs_taddr_t handle,
                                                 const char *name, int flags)
{
    model_add_predefined(model, kind, name, handle);
    struct model_object *object = model_add_object(model, kind, handle);
    if (!object)
        return NULL;
    object->name = name;
    object->flags = MPIDBG_OBJECT_INFO_PREDEFINED | flags;
    if (kind == MPIDBG_OBJECT_DATATYPE && !(flags & MPIDBG_OBJECT_INFO_NULL)) {
        object->datatype.combiner = MPIDBG_COMBINER_NAMED;
        object->datatype.committed = object->contents.known = true;
    }
    return object;
}

const char *model_text(struct model *model, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = plugin_arena_allocate_raw(&model->arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}
