/* Error handlers. */
#include "readers/openmpi/openmpi.h"

/* ompi_errhandler_type_t */
enum { KIND_PREDEFINED, KIND_COMM, KIND_WINDOW, KIND_FILE, KIND_SESSION };

static int language_flag(const struct openmpi *mpi, int language)
{
    enum { LANGUAGE_C, LANGUAGE_CXX_BEFORE_5 };
    if (language == LANGUAGE_C)
        return MPIDBG_ERRH_INFO_C_CALLBACK;
    return language == LANGUAGE_CXX_BEFORE_5 && !is_openmpi_5(mpi->layout)
               ? MPIDBG_ERRH_INFO_CXX_CALLBACK
               : MPIDBG_ERRH_INFO_FORTRAN_CALLBACK;
}

static void read_callback(struct openmpi *mpi, struct view *view, int kind,
                          struct model_errhandler *errhandler)
{
    const struct openmpi_layout *layout = mpi->layout;
    const struct {
        int flag, offset;
    } kinds[] = {
        [KIND_COMM] = {MPIDBG_ERRH_INFO_COMMUNICATOR, layout->errhandler.for_comm},
        [KIND_WINDOW] = {MPIDBG_ERRH_INFO_WINDOW, layout->errhandler.for_window},
        [KIND_FILE] = {MPIDBG_ERRH_INFO_FILE, layout->errhandler.for_file},
        [KIND_SESSION] = {0, layout->errhandler.for_session},
    };
    int language = language_flag(mpi, view_int(view, layout->errhandler.language));
    bool in_fortran = language == MPIDBG_ERRH_INFO_FORTRAN_CALLBACK;
    errhandler->flags = kinds[kind].flag | language;
    errhandler->callback =
        view_pointer(view, in_fortran ? layout->errhandler.in_fortran : kinds[kind].offset);
}

static int count_users(const struct model *model, mqs_taddr_t errhandler)
{
    int users = 0;
    for (size_t i = 0; i < model->comms.count; i++) {
        const struct model_comm *comm = &model->comms.items[i];
        users += comm->errhandler == errhandler;
        for (size_t j = 0; j < comm->derived.count; j++)
            users += comm->derived.items[j].errhandler == errhandler;
    }
    return users;
}

static enum problem read_errhandler(struct openmpi *mpi, mqs_taddr_t address, int index)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view view = opal_object(&mpi->opal, address, CLASS_ERRHANDLER);
    int kind = view_int(&view, layout->errhandler.kind);
    view_require(&view, kind >= KIND_PREDEFINED && kind <= KIND_SESSION &&
                            view_int(&view, layout->errhandler.fortran) == index);
    if (view.error)
        return view.error;
    struct model_errhandler *errhandler = model_add_errhandler(mpi->model, address);
    if (!errhandler)
        return PROBLEM_NO_MEMORY;
    errhandler->fortran_handle = index;
    errhandler->is_null = index == 0;
    if (kind == KIND_PREDEFINED) {
        errhandler->flags = MPIDBG_ERRH_INFO_PREDEFINED;
        view_text(&view, layout->errhandler.name, OPENMPI_NAME_WIDTH, errhandler->name,
                  sizeof errhandler->name);
        return PROBLEM_NONE;
    }
    read_callback(mpi, &view, kind, errhandler);
    /* Each user holds a reference, and so does the program until it frees the handle. */
    if (view_int(&view, layout->object.references) <= count_users(mpi->model, address))
        errhandler->flags |= MPIDBG_ERRH_INFO_FREED_HANDLE;
    return view.error;
}

void openmpi_read_errhandlers(struct openmpi *mpi)
{
    struct opal_array table = opal_array(&mpi->opal, "ompi_errhandler_f_to_c_table");
    enum extent *extent = &mpi->model->errhandlers.extent;
    *extent = openmpi_extent(mpi, table.items.error);
    for (size_t i = 0; i < table.length; i++) {
        mqs_taddr_t address = opal_array_item(&table, i);
        if (address)
            openmpi_limit(mpi, extent, read_errhandler(mpi, address, (int)i));
    }
}
