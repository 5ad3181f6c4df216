/* Sessions, which Open MPI calls instances. It keeps no thread level for each. */
#include "readers/openmpi/objects.h"

static void read_session(struct openmpi *mpi, struct view *view, struct model_object *object)
{
    struct view of_init =
        view_at(mpi->target, target_symbol(mpi->target, "ompi_mpi_instance_default"),
                mpi->target->pointer_size);
    if (view_pointer(&of_init, 0) == object->handle)
        object->flags |= MPIDBG_OBJECT_INFO_INTERNAL;
    object->session.errhandler = view_pointer(view, mpi->layout->session.errhandler);
}

void openmpi_read_sessions(struct openmpi *mpi)
{
    const struct object_table table = {
        .kind = MPIDBG_OBJECT_SESSION,
        .symbol = "ompi_instance_f_to_c_table",
        .null_name = "MPI_SESSION_NULL",
        .class_ = CLASS_SESSION,
        .fortran = mpi->layout->session.fortran,
        .keeps_released = true,
        .read = read_session,
    };
    if (is_openmpi_5(mpi->layout)) {
        openmpi_read_table(mpi, &table);
    } else { /* Open MPI 4.1 has none. */
        mpi->model->capabilities[table.kind] = MPIDBG_OBJECT_CAP_BASIC;
        mpi->model->objects[table.kind].extent = EXTENT_WHOLE;
    }
}
