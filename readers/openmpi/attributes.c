/* The attributes cached on a communicator or a window. */
#include "readers/openmpi/openmpi.h"
#include "readers/sort.h"

#include <inttypes.h>
#include <stdio.h>

/* av_set_from */
enum { SET_AS_POINTER, SET_AS_INT, SET_AS_FORTRAN_INTEGER, SET_AS_ADDRESS_INTEGER };

static const char *predefined_name(const struct openmpi *mpi, int keyval)
{
    static const char *const names[] = {"MPI_TAG_UB",          "MPI_HOST",   "MPI_IO",
                                        "MPI_WTIME_IS_GLOBAL", "MPI_APPNUM", "MPI_LASTUSEDCODE",
                                        "MPI_UNIVERSE_SIZE"};
    enum { FAULT_TOLERANCE_KEYVAL = 12 };
    if (keyval == FAULT_TOLERANCE_KEYVAL && is_openmpi_5(mpi->layout))
        return "MPI_FT";
    return (unsigned)keyval < sizeof names / sizeof *names ? names[keyval] : NULL;
}

enum problem openmpi_read_attribute(struct openmpi *mpi, mqs_taddr_t address,
                                    struct openmpi_attribute *attribute)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view view = opal_object(&mpi->opal, address, CLASS_ATTRIBUTE);
    bool is_old = view.error;
    if (is_old)
        view = opal_object(&mpi->opal, address, CLASS_OLD_ATTRIBUTE);
    int origin = view_int(&view, is_old ? layout->old_attribute.origin : layout->attribute.origin);
    view_require(&view, origin >= SET_AS_POINTER && origin <= SET_AS_ADDRESS_INTEGER);
    /* The old layout keeps an int in the low half of a word; the new one in a union. */
    int word = mpi->target->pointer_size, width = origin == SET_AS_ADDRESS_INTEGER ? word : 4;
    int offset = layout->attribute.value + (is_old && mpi->target->big_endian ? word - width : 0);
    *attribute = (struct openmpi_attribute){
        .keyval = view_int(&view, layout->attribute.key),
        .is_pointer = origin == SET_AS_POINTER,
        .pointer = view_pointer(&view, layout->attribute.value),
        .number = view_signed(&view, offset, width),
    };
    return view.error;
}

static enum problem add_attribute(struct openmpi *mpi, struct model_comm *comm, mqs_taddr_t address)
{
    struct openmpi_attribute found;
    enum problem problem = openmpi_read_attribute(mpi, address, &found);
    const char *name = predefined_name(mpi, found.keyval);
    /* A duplicate's copy of a predefined attribute points to the original's value. */
    if (!problem && name && found.is_pointer) {
        struct view original = view_at(mpi->target, found.pointer, 4);
        found.number = view_int(&original, 0);
        problem = original.error;
    }
    if (problem)
        return problem;
    struct model_attribute *attribute = list_append(&mpi->model->arena, &comm->attributes);
    if (!attribute)
        return PROBLEM_NO_MEMORY;
    attribute->keyval = found.keyval;
    attribute->name = name;
    if (found.is_pointer && !name)
        snprintf(attribute->value, sizeof attribute->value, "0x%lx", found.pointer);
    else
        snprintf(attribute->value, sizeof attribute->value, "%" PRId64, found.number);
    return PROBLEM_NONE;
}

static int compare_keyvals(const void *first, const void *second)
{
    const struct model_attribute *a = first, *b = second;
    return COMPARE(a->keyval, b->keyval);
}

void openmpi_read_attributes(struct openmpi *mpi, struct model_comm *comm)
{
    const struct openmpi_layout *layout = mpi->layout;
    mqs_taddr_t address = view_pointer(&openmpi_notes(mpi, comm)->view, layout->comm.attributes);
    comm->attributes.extent = EXTENT_WHOLE;
    /* MPI_Comm_free deletes the attributes, and may leave a pointer to their freed table. */
    if (!address || (comm->flags & MPIDBG_COMM_INFO_FREED_HANDLE))
        return;
    address_list values = {0};
    openmpi_limit(mpi, &comm->attributes.extent, opal_hash_values(&mpi->opal, address, &values));
    for (size_t i = 0; i < values.count; i++)
        openmpi_limit(mpi, &comm->attributes.extent, add_attribute(mpi, comm, values.items[i]));
    sort_items(comm->attributes.items, comm->attributes.count, sizeof *comm->attributes.items,
               compare_keyvals);
}
