/* Files. ROMIO, MPICH's MPI-IO, keeps no list of them: a handle is the address of its record. */
#include "readers/mpich/objects.h"

#include <inttypes.h>
#include <stdio.h>

/* struct ADIOI_FileD */
enum { FILE_COOKIE = 0, FILE_BYTE_OFFSET = 40, FILE_COMM = 64, FILE_NAME = 80, FILE_MODE = 96 };
enum { FILE_DISPLACEMENT = 104, FILE_ETYPE = 112, FILE_FILETYPE = 116, FILE_ETYPE_SIZE = 120 };
enum { FILE_IS_ATOMIC = 192, FILE_POSITION_IN_TABLE = 196, FILE_ERRHANDLER = 200 };
enum { FILE_IS_EXTERNAL = 260, FILE_SIZE = 264, COOKIE = 2487376 };

/* ROMIO's bits for MPI_MODE_CREATE and the others are the interface's. */
enum { ALL_MODES = 2 * MPIDBG_FILE_MODE_SEQUENTIAL - 1 };

/* The model may not have its index yet. */
static void *find_in(const struct model *model, enum mpidbg_object_kind_t kind, uint32_t handle)
{
    enum extent extent;
    for (size_t i = model_count(model, kind, &extent); i-- > 0;) {
        struct model_entry entry = model_entry_at(model, kind, i);
        if (entry.handle == handle && entry.is_listed)
            return entry.object;
    }
    return NULL;
}

static bool has_no_holes(const struct mpidbg_datatype_t *type)
{
    return type->size > 0 && type->size == type->extent && type->size == type->true_extent &&
           type->lower_bound == 0 && type->true_lower_bound == 0;
}

/* ROMIO keeps an offset in bytes. Turning it into a position in a view that has holes takes a walk
 * over the filetype's blocks, so there only the offset is given. */
static void read_view(struct model *model, struct view *view, struct model_object *object)
{
    struct mpidbg_file_t *file = &object->file;
    int64_t offset = view_signed(view, FILE_BYTE_OFFSET, 8);
    int64_t displacement = view_signed(view, FILE_DISPLACEMENT, 8);
    int64_t etype_size = view_signed(view, FILE_ETYPE_SIZE, 8);
    uint32_t etype = view_unsigned(view, FILE_ETYPE, 4);
    uint32_t filetype = view_unsigned(view, FILE_FILETYPE, 4);
    if (displacement < 0 || offset < displacement || mpich_kind_of(etype) != MPICH_DATATYPE ||
        mpich_kind_of(filetype) != MPICH_DATATYPE)
        return;
    file->displacement = displacement;
    file->etype = etype;
    file->filetype = filetype;
    snprintf(file->representation, sizeof file->representation, "%s",
             view_int(view, FILE_IS_EXTERNAL) ? "external32" : "native");
    if (file->mode & MPIDBG_FILE_MODE_SEQUENTIAL)
        return;
    const struct model_object *type = find_in(model, MPIDBG_OBJECT_DATATYPE, filetype);
    if (etype_size > 0 && type && has_no_holes(&type->datatype))
        file->position = (offset - displacement) / etype_size;
    model_add_pair(model, &object->vendor, "byte_offset", "%" PRId64, offset);
}

/* Closing a file frees its communicator and overwrites that handle, so a closed one does not pass.
 */
struct model_object *mpich_read_file(struct target *target, mqs_taddr_t address,
                                     struct model *model)
{
    struct view view = view_at(target, address, FILE_SIZE);
    const struct model_comm *comm =
        find_in(model, MPIDBG_OBJECT_COMM, view_unsigned(&view, FILE_COMM, 4));
    uint32_t errhandler = view_unsigned(&view, FILE_ERRHANDLER, 4);
    int mode = view_int(&view, FILE_MODE);
    if (view_int(&view, FILE_COOKIE) != COOKIE || !comm || (mode & ~ALL_MODES) ||
        mpich_kind_of(errhandler) != MPICH_ERRHANDLER)
        return NULL;
    struct model_object *file = model_add_object(model, MPIDBG_OBJECT_FILE, address);
    if (!file)
        return NULL;
    mpich_read_text(target, model, view_pointer(&view, FILE_NAME), &file->name);
    file->members = comm->group;
    file->file.mode = mode;
    file->file.atomic = view_int(&view, FILE_IS_ATOMIC) != 0;
    file->file.errhandler = errhandler;
    read_view(model, &view, file);
    return file;
}

/* Where ADIOI_Ftable, its last position and its capacity lie. Compilers differ in their order. */
struct table_variables {
    int table, last, capacity;
};
static const struct table_variables orders[] = {{0, 8, 12}, {8, 4, 0}};
enum { VARIABLES_SIZE = 16 };

/* ROMIO's one table has the files that were given Fortran handles. A false find adds nothing, since
 * each file must state its position. */
static void read_fortran_table(struct mpich *mpi, struct view *area, int64_t at,
                               const struct table_variables *order)
{
    enum { GROWTH = 1024, MAX_CAPACITY = 1 << 20 };
    enum { RESERVED_FROM_5_0 = 4096 }; /* numbers that the standard ABI keeps for itself */
    int capacity = view_int(area, at + order->capacity);
    if (capacity <= 0 || capacity > MAX_CAPACITY || capacity % GROWTH)
        return;
    int last = view_int(area, at + order->last);
    if (last <= 0 || last >= capacity || capacity - last > GROWTH + 1)
        return;
    struct view table = view_array(mpi->target, view_pointer(area, at + order->table), last + 1, 8);
    for (int i = 1; i <= last && !table.error && !view_pointer(&table, 0); i++) {
        struct view view = view_at(mpi->target, view_pointer(&table, INT64_C(8) * i), FILE_SIZE);
        struct model_object *file = view_int(&view, FILE_POSITION_IN_TABLE) == i
                                        ? mpich_read_file(mpi->target, view.address, mpi->model)
                                        : NULL;
        if (file)
            file->fortran_handle = i + (mpi->layout.series >= 50 ? RESERVED_FROM_5_0 : 0);
    }
}

void mpich_read_files(struct mpich *mpi)
{
    mpich_add_predefined(mpi, MPIDBG_OBJECT_FILE, 0, "MPI_FILE_NULL", MPIDBG_OBJECT_INFO_NULL);
    mqs_taddr_t symbol = target_symbol(mpi->target, "ADIOI_Ftable");
    struct view area =
        symbol ? view_at(mpi->target, symbol - 8, VARIABLES_SIZE + 8) : mpich_static_data(mpi);
    for (int64_t at = 0; at + VARIABLES_SIZE <= (int64_t)area.size && !area.error; at += 8)
        for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
            read_fortran_table(mpi, &area, at, &orders[i]);
}
