/* The table of the kinds that are read on demand, and what their readers share. */
#include "readers/mpich/objects.h"

#include <string.h>

void mpich_read_objects(struct mpich *mpi)
{
    static void (*const read_kind[MODEL_OBJECT_KINDS])(struct mpich *) = {
        [MPIDBG_OBJECT_WINDOW] = mpich_read_windows,
        [MPIDBG_OBJECT_FILE] = mpich_read_files,
        [MPIDBG_OBJECT_DATATYPE] = mpich_read_datatypes,
        [MPIDBG_OBJECT_GROUP] = mpich_read_group_objects,
        [MPIDBG_OBJECT_OP] = mpich_read_ops,
        [MPIDBG_OBJECT_INFO] = mpich_read_infos,
        [MPIDBG_OBJECT_SESSION] = mpich_read_sessions,
        [MPIDBG_OBJECT_MESSAGE] = mpich_read_messages,
    };
    /* Backwards, so that files find their datatypes. */
    for (int kind = MODEL_OBJECT_KINDS; kind-- > 0;)
        if (read_kind[kind] && model_wants(mpi->model, kind))
            read_kind[kind](mpi);
}

void mpich_limit_objects(struct mpich *mpi, enum mpidbg_object_kind_t kind, enum problem problem)
{
    if (problem)
        mpi->model->objects[kind].extent = EXTENT_PARTIAL;
}

void mpich_read_pool(struct mpich *mpi, enum mpidbg_object_kind_t kind, mqs_taddr_t pool,
                     mpich_object_reader *read)
{
    view_list objects = {0};
    if (mpi->model->objects[kind].extent == EXTENT_UNKNOWN)
        mpi->model->objects[kind].extent = EXTENT_WHOLE;
    mpich_limit_objects(mpi, kind, mpich_live_objects(mpi, pool, &objects));
    list_reserve(&mpi->model->arena, &mpi->model->objects[kind], objects.count);
    for (size_t i = 0; i < objects.count; i++)
        mpich_limit_objects(mpi, kind, read(mpi, &objects.items[i]));
}

struct model_object *mpich_add_object(struct mpich *mpi, enum mpidbg_object_kind_t kind,
                                      uint32_t handle)
{
    struct model_object *object = model_add_object(mpi->model, kind, handle);
    if (object)
        object->fortran_handle = (int)handle;
    return object;
}

struct model_object *mpich_add_predefined(struct mpich *mpi, enum mpidbg_object_kind_t kind,
                                          uint32_t handle, const char *name, int flags)
{
    struct model_object *object =
        model_add_predefined_object(mpi->model, kind, handle, name, flags);
    if (object)
        object->fortran_handle = (int)handle;
    return object;
}

/* Most strings are short, so the first try fetches little. */
enum problem mpich_read_text(struct target *target, struct model *model, mqs_taddr_t address,
                             const char **text)
{
    enum { FIRST_TRY = 64, GROWTH = 32, LONGEST = FIRST_TRY * GROWTH * GROWTH };
    for (size_t capacity = FIRST_TRY; capacity <= LONGEST; capacity *= GROWTH) {
        char *room = plugin_arena_allocate_raw(&target->scratch, capacity, 1);
        enum problem problem =
            room ? target_string(target, address, room, capacity) : PROBLEM_NO_MEMORY;
        if (problem)
            return problem;
        if (strlen(room) < capacity - 1) {
            *text = model_text(model, room);
            return *text ? PROBLEM_NONE : PROBLEM_NO_MEMORY;
        }
    }
    return PROBLEM_TOO_LARGE;
}
