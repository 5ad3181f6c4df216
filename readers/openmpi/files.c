/* Files. The reader knows the views of OMPIO, Open MPI's own component, and not those of ROMIO. */
#include "readers/openmpi/objects.h"

enum { FILE_IS_CLOSED = 0x01 };

/* Open MPI's modes have the values of enum mpidbg_file_mode_bitmap_t. */
enum { ALL_MODES = 2 * MPIDBG_FILE_MODE_SEQUENTIAL - 1 };

static const struct ompio_view_layout *view_layout(struct openmpi *mpi)
{
    enum { FIRST_WITH_FULL_NAME = 3 }; /* 4.1.3 */
    const struct openmpi_layout *layout = mpi->layout;
    struct view pml =
        view_at(mpi->target, target_symbol(mpi->target, "mca_pml_base_selected_component"),
                layout->component.size);
    return is_openmpi_5(layout) || view_int(&pml, layout->component.release) >= FIRST_WITH_FULL_NAME
               ? &layout->ompio_view
               : &layout->old_ompio_view;
}

/* OMPIO's data is no object. It points back to its file, and repeats the size of its etype. */
static struct view ompio_data(struct openmpi *mpi, struct view *file)
{
    const struct ompio_view_layout *ompio = view_layout(mpi);
    struct view data =
        view_at(mpi->target, view_pointer(file, mpi->layout->file.data), ompio->size);
    view_require(&data, view_pointer(&data, mpi->layout->ompio_file.file) == file->address);
    struct view etype = openmpi_datatype(mpi, view_pointer(&data, ompio->etype));
    view_require(&data, !etype.error && view_size(&etype, mpi->layout->base_datatype.bytes) ==
                                            view_size(&data, ompio->etype_bytes));
    return data;
}

/* In etypes, counted as MPI_File_get_position does: whole tiles, and a part of the last. */
static int64_t position_in(struct view *data, const struct ompio_view_layout *ompio)
{
    int word = data->target->pointer_size;
    int64_t offset = view_signed(data, ompio->offset, 8);
    int64_t displacement = view_signed(data, ompio->displacement, 8);
    int64_t tile_extent = view_signed(data, ompio->tile_extent, word);
    int64_t tile_bytes = view_signed(data, ompio->tile_bytes, word);
    int64_t in_tile = view_signed(data, ompio->bytes_in_tile, word);
    int64_t etype_bytes = view_signed(data, ompio->etype_bytes, word), position;
    if (!tile_extent || !tile_bytes || !etype_bytes)
        return 0;
    if (displacement < 0 || offset < displacement || tile_extent < 0 || tile_bytes < 0 ||
        in_tile < 0 || etype_bytes < 0 ||
        __builtin_mul_overflow((offset - displacement) / tile_extent, tile_bytes / etype_bytes,
                               &position) ||
        __builtin_add_overflow(position, in_tile / etype_bytes, &position))
        return MPIDBG_UNKNOWN;
    return position;
}

static bool read_view(struct openmpi *mpi, struct view *view, struct mpidbg_file_t *file)
{
    const struct ompio_view_layout *ompio = view_layout(mpi);
    struct view data = ompio_data(mpi, view);
    if (data.error)
        return false;
    int64_t displacement = view_signed(&data, ompio->displacement, 8);
    file->displacement = displacement < 0 ? MPIDBG_UNKNOWN : displacement;
    file->position = position_in(&data, ompio);
    file->atomic = view_int(&data, ompio->atomic) != 0;
    file->etype = openmpi_original_datatype(mpi, view_pointer(&data, ompio->etype));
    file->filetype = openmpi_original_datatype(mpi, view_pointer(&data, ompio->filetype));
    if (target_string(mpi->target, view_pointer(&data, ompio->representation), file->representation,
                      sizeof file->representation))
        file->representation[0] = '\0';
    return true;
}

static void read_file(struct openmpi *mpi, struct view *view, struct model_object *object)
{
    const struct openmpi_layout *layout = mpi->layout;
    const struct model_comm *comm = openmpi_comm(mpi, view_pointer(view, layout->file.comm));
    int *capabilities = &mpi->model->capabilities[MPIDBG_OBJECT_FILE];
    object->name = openmpi_string_at(mpi, view_pointer(view, layout->file.name));
    object->file.mode = view_int(view, layout->file.mode) & ALL_MODES;
    object->file.errhandler = view_pointer(view, layout->file.errhandler);
    if (view_int(view, layout->file.flags) & FILE_IS_CLOSED)
        object->flags |= MPIDBG_OBJECT_INFO_FREED_HANDLE;
    if (comm) {
        object->file.comm = comm->handle;
        object->members = comm->group;
    }
    if (object->members.extent != EXTENT_WHOLE)
        *capabilities &= ~MPIDBG_OBJECT_CAP_PROCS;
    if (!read_view(mpi, view, &object->file))
        *capabilities &= ~MPIDBG_OBJECT_CAP_STATE;
}

void openmpi_read_files(struct openmpi *mpi)
{
    const struct object_table table = {
        .kind = MPIDBG_OBJECT_FILE,
        .capabilities = MPIDBG_OBJECT_CAP_STRING_NAMES | MPIDBG_OBJECT_CAP_PROCS |
                        MPIDBG_OBJECT_CAP_CONTENTS | MPIDBG_OBJECT_CAP_STATE,
        .symbol = "ompi_file_f_to_c_table",
        .null_name = "MPI_FILE_NULL",
        .class_ = CLASS_FILE,
        .fortran = mpi->layout->file.fortran,
        .read = read_file,
    };
    openmpi_read_table(mpi, &table);
}

void openmpi_list_view_datatypes(struct openmpi *mpi, address_map *copies)
{
    const struct ompio_view_layout *ompio = view_layout(mpi);
    struct opal_array files = opal_array(&mpi->opal, "ompi_file_f_to_c_table");
    for (size_t i = 1; i < files.length; i++) {
        struct view file = opal_object(&mpi->opal, opal_array_item(&files, i), CLASS_FILE);
        struct view data = file.error ? file : ompio_data(mpi, &file);
        if (data.error)
            continue;
        address_map_add(&mpi->target->scratch, copies, view_pointer(&data, ompio->etype), 0);
        address_map_add(&mpi->target->scratch, copies, view_pointer(&data, ompio->filetype), 0);
    }
}
