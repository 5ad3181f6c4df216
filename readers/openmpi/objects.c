/* What the kinds of object that are read on demand have in common. */
#include "readers/openmpi/objects.h"

#include <string.h>

enum { LONGEST_STRING = 4096 }; /* PATH_MAX; an info's values are shorter */

void openmpi_read_objects(struct openmpi *mpi)
{
    static void (*const read_kind[MODEL_OBJECT_KINDS])(struct openmpi *) = {
        [MPIDBG_OBJECT_WINDOW] = openmpi_read_windows,
        [MPIDBG_OBJECT_FILE] = openmpi_read_files,
        [MPIDBG_OBJECT_DATATYPE] = openmpi_read_datatypes,
        [MPIDBG_OBJECT_GROUP] = openmpi_read_groups,
        [MPIDBG_OBJECT_OP] = openmpi_read_ops,
        [MPIDBG_OBJECT_INFO] = openmpi_read_infos,
        [MPIDBG_OBJECT_SESSION] = openmpi_read_sessions,
        [MPIDBG_OBJECT_MESSAGE] = openmpi_read_messages,
    };
    for (int kind = 0; kind < MODEL_OBJECT_KINDS; kind++)
        if (read_kind[kind] && model_wants(mpi->model, kind))
            read_kind[kind](mpi);
}

/* False if the place may hold an object that could not be read. */
static bool read_place(struct openmpi *mpi, const struct object_table *table, mqs_taddr_t address,
                       int index)
{
    struct view view = opal_object(&mpi->opal, address, table->class_);
    view_require(&view, view_int(&view, table->fortran) == index &&
                            view_int(&view, mpi->layout->object.references) > 0);
    if (view.error)
        return table->keeps_released && view.error == PROBLEM_DAMAGED;
    struct model_object *object = model_add_object(mpi->model, table->kind, address);
    if (!object)
        return false;
    object->fortran_handle = index;
    table->read(mpi, &view, object);
    return true;
}

void openmpi_read_table(struct openmpi *mpi, const struct object_table *table)
{
    mqs_taddr_t header = target_symbol(mpi->target, table->symbol);
    if (table->is_pointer) {
        struct view pointer = view_at(mpi->target, header, mpi->target->pointer_size);
        header = view_pointer(&pointer, 0);
    }
    struct opal_array places = opal_array_at(&mpi->opal, header);
    if (!opal_array_item(&places, 0))
        return;
    struct model_object *null =
        model_add_predefined_object(mpi->model, table->kind, opal_array_item(&places, 0),
                                    table->null_name, MPIDBG_OBJECT_INFO_NULL);
    if (null)
        null->fortran_handle = 0;
    mpi->model->capabilities[table->kind] = MPIDBG_OBJECT_CAP_BASIC | table->capabilities;
    mpi->model->objects[table->kind].extent = EXTENT_WHOLE;
    for (size_t i = 1; i < places.length; i++) {
        mqs_taddr_t address = opal_array_item(&places, i);
        if (address && !read_place(mpi, table, address, (int)i))
            mpi->model->objects[table->kind].extent = EXTENT_PARTIAL;
    }
}

void openmpi_name_predefined(struct openmpi *mpi, enum mpidbg_object_kind_t kind,
                             struct model_object *object, const char *name)
{
    if (!name)
        return;
    object->name = name;
    object->flags |= MPIDBG_OBJECT_INFO_PREDEFINED;
    model_add_predefined(mpi->model, kind, name, object->handle);
}

const char *openmpi_name_in(struct openmpi *mpi, struct view *view, int offset)
{
    char name[OPENMPI_NAME_WIDTH];
    view_text(view, offset, sizeof name, name, sizeof name);
    return view->error ? NULL : model_text(mpi->model, name);
}

const char *openmpi_string_at(struct openmpi *mpi, mqs_taddr_t address)
{
    char text[LONGEST_STRING];
    /* Most strings are short, and the first try spares them the fetch of a page. */
    enum problem problem = target_string(mpi->target, address, text, OPENMPI_NAME_WIDTH);
    if (!problem && strlen(text) == OPENMPI_NAME_WIDTH - 1)
        problem = target_string(mpi->target, address, text, sizeof text);
    return problem ? NULL : model_text(mpi->model, text);
}

bool openmpi_is_held_only_by(struct openmpi *mpi, mqs_taddr_t object, const address_map *held)
{
    struct view view = view_at(mpi->target, object, mpi->layout->object.size);
    int references = view_int(&view, mpi->layout->object.references);
    return references > 0 && (size_t)references <= address_map_count(held, object);
}
