/* Error handlers. */
#include "readers/mpich/mpich.h"

#include <stdio.h>

/* MPIR_Errhandler. From 4.3 a pointer for the callback's own use comes before the callback. */
enum { ERRHANDLER_LANGUAGE = 8, ERRHANDLER_KIND = 12, ERRHANDLER_CALLBACK = 16, KIND_FILE = 4 };

static const struct {
    const char *name;
    uint32_t handle;
} predefined[] = {
    {"MPI_ERRHANDLER_NULL", MPICH_ERRHANDLER_NULL},
    {"MPI_ERRORS_ARE_FATAL", MPICH_ERRORS_ARE_FATAL},
    {"MPI_ERRORS_RETURN", MPICH_ERRORS_ARE_FATAL + 1},
    {"MPI::ERRORS_THROW_EXCEPTIONS", MPICH_ERRORS_ARE_FATAL + 2},
    {"MPI_ERRORS_ABORT", MPICH_ERRORS_ARE_FATAL + 3},
};

void mpich_name_errhandlers(struct mpich *mpi)
{
    for (size_t i = 0; i < sizeof predefined / sizeof *predefined; i++)
        model_add_predefined(mpi->model, MPIDBG_OBJECT_ERRHANDLER, predefined[i].name,
                             predefined[i].handle);
}

static void add_predefined(struct mpich *mpi)
{
    for (size_t i = 0; i < sizeof predefined / sizeof *predefined; i++) {
        struct model_errhandler *errhandler =
            model_add_errhandler(mpi->model, predefined[i].handle);
        if (!errhandler)
            return;
        errhandler->fortran_handle = (int)predefined[i].handle;
        errhandler->flags = MPIDBG_ERRH_INFO_PREDEFINED;
        errhandler->is_null = predefined[i].handle == MPICH_ERRHANDLER_NULL;
        snprintf(errhandler->name, sizeof errhandler->name, "%s", predefined[i].name);
    }
}

/* MPIR_Lang_t lists C, then from 4.3 C with that pointer, then Fortran twice, and then C++. */
static int language_flag(const struct mpich *mpi, int language)
{
    int fortran = mpi->layout.series >= 43 ? 2 : 1;
    return language < fortran       ? MPIDBG_ERRH_INFO_C_CALLBACK
           : language < fortran + 2 ? MPIDBG_ERRH_INFO_FORTRAN_CALLBACK
                                    : MPIDBG_ERRH_INFO_CXX_CALLBACK;
}

static enum problem read_errhandler(struct mpich *mpi, struct view *view)
{
    uint32_t handle = view_unsigned(view, MPICH_OBJECT_HANDLE, 4);
    struct model_errhandler *errhandler = model_add_errhandler(mpi->model, handle);
    if (!errhandler)
        return PROBLEM_NO_MEMORY;
    int kind = view_int(view, ERRHANDLER_KIND), users = 0;
    errhandler->fortran_handle = (int)handle;
    errhandler->callback =
        view_pointer(view, ERRHANDLER_CALLBACK + (mpi->layout.series >= 43 ? 8 : 0));
    errhandler->flags = language_flag(mpi, view_int(view, ERRHANDLER_LANGUAGE)) |
                        (kind == MPICH_COMM     ? MPIDBG_ERRH_INFO_COMMUNICATOR
                         : kind == MPICH_WINDOW ? MPIDBG_ERRH_INFO_WINDOW
                         : kind == KIND_FILE    ? MPIDBG_ERRH_INFO_FILE
                                                : 0);
    for (size_t i = 0; i < mpi->model->comms.count; i++)
        users += mpi->model->comms.items[i].errhandler == handle;
    if (view_int(view, MPICH_OBJECT_REFERENCES) <= users)
        errhandler->flags |= MPIDBG_ERRH_INFO_FREED_HANDLE;
    return view->error;
}

/* An object that was never given a handler has none, and its errors are fatal. */
mqs_taddr_t mpich_errhandler_at(struct mpich *mpi, mqs_taddr_t address)
{
    struct view errhandler = view_at(mpi->target, address, 4);
    uint32_t handle = address ? view_unsigned(&errhandler, 0, 4) : MPICH_ERRORS_ARE_FATAL;
    return mpich_kind_of(handle) == MPICH_ERRHANDLER ? handle : 0;
}

void mpich_read_errhandlers(struct mpich *mpi)
{
    enum extent *extent = &mpi->model->errhandlers.extent;
    for (size_t i = 0; i < mpi->comms.count; i++) {
        struct mpich_comm *comm = &mpi->comms.items[i];
        if (!comm->is_inner)
            mpich_owner(mpi, comm)->errhandler =
                mpich_errhandler_at(mpi, view_pointer(&comm->view, mpi->layout.comm.errhandler));
    }
    add_predefined(mpi);
    view_list objects = {0};
    mqs_taddr_t pool = mpich_find_pool(mpi, "MPIR_Errhandler_mem", MPICH_ERRHANDLER, 0);
    *extent = EXTENT_WHOLE;
    mpich_limit(mpi, extent, mpich_live_objects(mpi, pool, &objects));
    for (size_t i = 0; i < objects.count; i++)
        mpich_limit(mpi, extent, read_errhandler(mpi, &objects.items[i]));
}
