/* Info objects, each of which begins with the list of its entries. */
#include "readers/openmpi/objects.h"

enum { ENVIRONMENT_INDEX = 1 };

/* Open MPI 5 keeps each text in an object. */
static const char *text_of(struct openmpi *mpi, mqs_taddr_t string)
{
    return opal_object(&mpi->opal, string, CLASS_STRING).error
               ? NULL
               : openmpi_string_at(mpi, string + mpi->layout->string.text);
}

static struct model_info_pair read_entry(struct openmpi *mpi, struct view *entry)
{
    const struct openmpi_layout *layout = mpi->layout;
    mqs_taddr_t value = view_pointer(entry, layout->info_entry.value);
    if (entry->error)
        return (struct model_info_pair){0};
    if (is_openmpi_5(layout))
        return (struct model_info_pair){text_of(mpi, view_pointer(entry, layout->info_entry.key)),
                                        text_of(mpi, value)};
    return (struct model_info_pair){openmpi_string_at(mpi, entry->address + layout->info_entry.key),
                                    openmpi_string_at(mpi, value)};
}

static void read_info(struct openmpi *mpi, struct view *view, struct model_object *object)
{
    if (object->fortran_handle == ENVIRONMENT_INDEX)
        openmpi_name_predefined(mpi, MPIDBG_OBJECT_INFO, object, "MPI_INFO_ENV");
    if (view_bool(view, mpi->layout->info.freed))
        object->flags |= MPIDBG_OBJECT_INFO_FREED_HANDLE;
    struct opal_list list = opal_list(&mpi->opal, view, 0);
    for (struct view entry; opal_list_has_item(&list); opal_list_advance(&list, &entry)) {
        entry = opal_object(&mpi->opal, list.item, CLASS_INFO_ENTRY);
        struct model_info_pair found = read_entry(mpi, &entry);
        view_require(&entry, found.key && found.value);
        struct model_info_pair *pair =
            entry.error ? NULL : list_append(&mpi->model->arena, &object->info);
        if (pair)
            *pair = found;
    }
    object->info.extent = list.error ? EXTENT_PARTIAL : EXTENT_WHOLE;
}

void openmpi_read_infos(struct openmpi *mpi)
{
    const struct object_table table = {
        .kind = MPIDBG_OBJECT_INFO,
        .capabilities = MPIDBG_OBJECT_CAP_CONTENTS | MPIDBG_OBJECT_CAP_FREED_HANDLE,
        .symbol = "ompi_info_f_to_c_table",
        .null_name = "MPI_INFO_NULL",
        .class_ = CLASS_INFO,
        .fortran = mpi->layout->info.fortran,
        .read = read_info,
    };
    openmpi_read_table(mpi, &table);
}
