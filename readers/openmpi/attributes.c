/* The attributes cached on a communicator. */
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

static enum problem read_attribute(struct openmpi *mpi, struct model_comm *comm,
                                   mqs_taddr_t address)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view view = opal_object(&mpi->opal, address, CLASS_ATTRIBUTE);
    bool is_old = view.error;
    if (is_old)
        view = opal_object(&mpi->opal, address, CLASS_OLD_ATTRIBUTE);
    int origin = view_int(&view, is_old ? layout->old_attribute.origin : layout->attribute.origin);
    view_require(&view, origin >= SET_AS_POINTER && origin <= SET_AS_ADDRESS_INTEGER);
    if (view.error)
        return view.error;
    struct model_attribute *attribute = list_append(&mpi->model->arena, &comm->attributes);
    if (!attribute)
        return PROBLEM_NO_MEMORY;

    attribute->keyval = view_int(&view, layout->attribute.key);
    attribute->name = predefined_name(mpi, attribute->keyval);
    /* The old layout keeps an int in the low half of a word; the new one in a union. */
    int word = mpi->target->pointer_size, width = origin == SET_AS_ADDRESS_INTEGER ? word : 4;
    int offset = layout->attribute.value + (is_old && mpi->target->big_endian ? word - width : 0);
    mqs_taddr_t pointer = view_pointer(&view, layout->attribute.value);
    if (origin == SET_AS_POINTER && !attribute->name) {
        snprintf(attribute->value, sizeof attribute->value, "0x%lx", pointer);
        return PROBLEM_NONE;
    }
    if (origin == SET_AS_POINTER) { /* a duplicate's copy points to the original's value */
        view = view_at(mpi->target, pointer, width);
        offset = 0;
    }
    snprintf(attribute->value, sizeof attribute->value, "%" PRId64,
             view_signed(&view, offset, width));
    comm->attributes.count -= view.error != PROBLEM_NONE;
    return view.error;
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
    struct view table = opal_object(&mpi->opal, address, CLASS_HASH_TABLE);
    int64_t capacity = (int64_t)view_size(&table, layout->hash_table.capacity);
    struct view elements =
        view_array(mpi->target, view_pointer(&table, layout->hash_table.elements), capacity,
                   layout->hash_element.size);
    openmpi_limit(mpi, &comm->attributes.extent, table.error ? table.error : elements.error);
    for (int64_t i = 0; i < capacity && !elements.error; i++) {
        int64_t element = i * layout->hash_element.size;
        mqs_taddr_t value = view_pointer(&elements, element + layout->hash_element.value);
        if (view_int(&elements, element + layout->hash_element.used))
            openmpi_limit(mpi, &comm->attributes.extent, read_attribute(mpi, comm, value));
    }
    sort_items(comm->attributes.items, comm->attributes.count, sizeof *comm->attributes.items,
               compare_keyvals);
}
