/* Windows. derived.c has already listed each with the communicator that it was made on. */
#include "readers/openmpi/objects.h"

/* The keyvals of MPI_WIN_BASE, MPI_WIN_SIZE and MPI_WIN_DISP_UNIT */
enum { KEY_BASE = 7, KEY_SIZE, KEY_DISPLACEMENT_UNIT };

static int public_flavor(uint64_t flavor)
{
    static const int flavors[] = {MPIDBG_UNKNOWN, MPIDBG_WINDOW_FLAVOR_CREATE,
                                  MPIDBG_WINDOW_FLAVOR_ALLOCATE, MPIDBG_WINDOW_FLAVOR_DYNAMIC,
                                  MPIDBG_WINDOW_FLAVOR_SHARED};
    return flavor < sizeof flavors / sizeof *flavors ? flavors[flavor] : MPIDBG_UNKNOWN;
}

/* Only its attributes describe a window's memory in the same way for every component. */
static void read_memory(struct openmpi *mpi, mqs_taddr_t attributes, struct mpidbg_window_t *window)
{
    address_list values = {0};
    opal_hash_values(&mpi->opal, attributes, &values);
    for (size_t i = 0; i < values.count; i++) {
        struct openmpi_attribute attribute;
        if (openmpi_read_attribute(mpi, values.items[i], &attribute))
            continue;
        bool is_count = !attribute.is_pointer && attribute.number >= 0;
        if (attribute.keyval == KEY_BASE && attribute.is_pointer)
            window->base = attribute.pointer;
        else if (attribute.keyval == KEY_SIZE && is_count)
            window->bytes = attribute.number;
        else if (attribute.keyval == KEY_DISPLACEMENT_UNIT && is_count)
            window->displacement_unit = attribute.number;
    }
}

static void read_window(struct openmpi *mpi, struct view *view, struct model_object *object)
{
    const struct openmpi_layout *layout = mpi->layout;
    enum problem problem;
    object->name = openmpi_name_in(mpi, view, layout->window.name);
    object->members =
        openmpi_group_members(mpi, view_pointer(view, layout->window.group), &problem);
    object->window.errhandler = view_pointer(view, layout->window.errhandler);
    object->window.flavor = public_flavor(view_unsigned(view, layout->window.flavor, 2));
    read_memory(mpi, view_pointer(view, layout->window.attributes), &object->window);
    openmpi_read_epochs(mpi, view_pointer(view, layout->window.module), object);

    int *capabilities = &mpi->model->capabilities[MPIDBG_OBJECT_WINDOW];
    if (object->members.extent != EXTENT_WHOLE)
        *capabilities &= ~MPIDBG_OBJECT_CAP_PROCS;
    if (object->window.epochs == MPIDBG_UNKNOWN || object->locks.extent != EXTENT_WHOLE)
        *capabilities &= ~MPIDBG_OBJECT_CAP_STATE;
}

/* A window whose communicator has been freed is listed with its own duplicate, which is internal.
 */
static void find_comms(struct openmpi *mpi)
{
    struct model *model = mpi->model;
    address_map parents = {0};
    for (size_t i = 0; i < model->comms.count; i++) {
        const struct model_comm *comm = &model->comms.items[i];
        for (size_t j = 0; j < comm->derived.count; j++)
            if (!(comm->flags & MPIDBG_COMM_INFO_INTERNAL))
                address_map_add(&mpi->target->scratch, &parents, comm->derived.items[j].handle, i);
    }
    address_map_seal(&parents);
    object_list *windows = &model->objects[MPIDBG_OBJECT_WINDOW];
    for (size_t i = 0; i < windows->count; i++) {
        ptrdiff_t parent = address_map_find(&parents, windows->items[i].handle);
        if (parent >= 0)
            windows->items[i].window.comm = model->comms.items[parent].handle;
    }
}

void openmpi_read_windows(struct openmpi *mpi)
{
    const struct object_table table = {
        .kind = MPIDBG_OBJECT_WINDOW,
        .capabilities = MPIDBG_OBJECT_CAP_STRING_NAMES | MPIDBG_OBJECT_CAP_PROCS |
                        MPIDBG_OBJECT_CAP_CONTENTS | MPIDBG_OBJECT_CAP_STATE,
        .symbol = "ompi_mpi_windows",
        .null_name = "MPI_WIN_NULL",
        .class_ = CLASS_WINDOW,
        .fortran = mpi->layout->window.fortran,
        .read = read_window,
    };
    openmpi_read_table(mpi, &table);
    find_comms(mpi);
}
