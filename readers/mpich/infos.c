/* Info objects. In 4.0 an info heads a list, and each of its pairs is a further object from the
 * same pool. From 4.1 it has an array. */
#include "readers/mpich/objects.h"

/* MPIR_Info of 4.0 */
enum { LINK_NEXT = 8, LINK_PAIR = 16, LINK_SIZE = 32 };

/* MPIR_Info from 4.1, and struct info_entry */
enum { INFO_PAIRS = 8, INFO_CAPACITY = 16, INFO_COUNT = 20, INFO_SIZE = 24 };
enum { PAIR_KEY = 0, PAIR_VALUE = 8, PAIR_SIZE = 16 };

/* Values of mpi.h. */
enum { INFO_NULL = 0x1c000000, INFO_ENV = 0x5c000001 };

enum { MAX_PAIRS = 1 << 16 };

static enum problem read_pair(struct mpich *mpi, struct view *view, int64_t at,
                              struct model_object *info)
{
    struct model_info_pair pair;
    mqs_taddr_t key = view_pointer(view, at + PAIR_KEY);
    mqs_taddr_t value = view_pointer(view, at + PAIR_VALUE);
    enum problem problem =
        view->error ? view->error : mpich_read_text(mpi->target, mpi->model, key, &pair.key);
    if (!problem)
        problem = mpich_read_text(mpi->target, mpi->model, value, &pair.value);
    struct model_info_pair *kept = problem ? NULL : list_append(&mpi->model->arena, &info->info);
    if (!kept)
        return problem ? problem : PROBLEM_NO_MEMORY;
    *kept = pair;
    return PROBLEM_NONE;
}

static enum problem read_list(struct mpich *mpi, struct view *head, struct model_object *info)
{
    struct walk walk = {0};
    enum problem problem = PROBLEM_NONE;
    for (mqs_taddr_t address = view_pointer(head, LINK_NEXT); address && !problem;) {
        struct view link = view_at(mpi->target, address, LINK_SIZE);
        view_require(&link, walk_step(&walk, address) && walk.steps < MAX_PAIRS &&
                                mpich_kind_of(view_int(&link, MPICH_OBJECT_HANDLE)) == MPICH_INFO);
        problem = read_pair(mpi, &link, LINK_PAIR, info);
        address = view_pointer(&link, LINK_NEXT);
    }
    return problem;
}

static enum problem read_array(struct mpich *mpi, struct view *view, struct model_object *info)
{
    int count = view_int(view, INFO_COUNT);
    if (count < 0 || count > view_int(view, INFO_CAPACITY) || count > MAX_PAIRS)
        return PROBLEM_DAMAGED;
    struct view pairs = view_array(mpi->target, view_pointer(view, INFO_PAIRS), count, PAIR_SIZE);
    enum problem problem = PROBLEM_NONE;
    for (int64_t i = 0; i < count && !problem; i++)
        problem = read_pair(mpi, &pairs, i * PAIR_SIZE, info);
    return problem;
}

static enum problem read_info(struct mpich *mpi, struct view *view)
{
    bool has_list = mpi->layout.series < 41;
    uint32_t handle = view_unsigned(view, MPICH_OBJECT_HANDLE, 4);
    if (view->error || (has_list && view_pointer(view, LINK_PAIR + PAIR_KEY)))
        return view->error;
    struct model_object *info =
        handle == INFO_ENV
            ? mpich_add_predefined(mpi, MPIDBG_OBJECT_INFO, handle, "MPI_INFO_ENV", 0)
            : mpich_add_object(mpi, MPIDBG_OBJECT_INFO, handle);
    if (!info)
        return PROBLEM_NO_MEMORY;
    enum problem problem = has_list ? read_list(mpi, view, info) : read_array(mpi, view, info);
    info->info.extent = problem ? EXTENT_UNKNOWN : EXTENT_WHOLE;
    if (problem)
        info->info.count = 0;
    return PROBLEM_NONE;
}

void mpich_read_infos(struct mpich *mpi)
{
    int size = mpi->layout.series < 41 ? LINK_SIZE : INFO_SIZE;
    mpi->model->capabilities[MPIDBG_OBJECT_INFO] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_CONTENTS;
    mpich_add_predefined(mpi, MPIDBG_OBJECT_INFO, INFO_NULL, "MPI_INFO_NULL",
                         MPIDBG_OBJECT_INFO_NULL);
    struct view environment =
        view_at(mpi->target, mpich_find_static(mpi, "MPIR_Info_builtin", INFO_ENV, size), size);
    mpich_limit_objects(mpi, MPIDBG_OBJECT_INFO, read_info(mpi, &environment));
    mpich_read_pool(mpi, MPIDBG_OBJECT_INFO,
                    mpich_find_pool(mpi, "MPIR_Info_mem", MPICH_INFO, size), read_info);
}
