/* A file's mode, view and position. derived.c shows the calls on it. */
#include "recorder/catalog.h"
#include "recorder/records.h"

static int plain_mode(int mode)
{
#define BIT(name) (mode & MPI_MODE_##name ? MPIDBG_FILE_MODE_##name : 0)
    return BIT(CREATE) | BIT(RDONLY) | BIT(WRONLY) | BIT(RDWR) | BIT(DELETE_ON_CLOSE) |
           BIT(UNIQUE_OPEN) | BIT(EXCL) | BIT(APPEND) | BIT(SEQUENTIAL);
}

/* In a view with gaps, ROMIO finds the position by stepping through every filetype before it. That
 * is worth doing after each call only near the start. `reach` is about the position, or unknown. */
static bool is_position_cheap(const struct mpiq_file *file, int64_t reach)
{
    enum { MOST_FILETYPES = 64 };
    const struct mpiq_datatype *etype = file->etype, *filetype = file->filetype;
    if (file->mode & MPIDBG_FILE_MODE_SEQUENTIAL || !etype || !filetype || etype->size <= 0 ||
        filetype->size < etype->size)
        return false;
    bool has_gaps = filetype->size != filetype->extent || filetype->true_lower_bound != 0 ||
                    filetype->size != filetype->true_extent;
    return !has_gaps || (reach >= 0 && reach / (filetype->size / etype->size) < MOST_FILETYPES);
}

static void ask_for_position(struct mpiq_file *file, int64_t reach)
{
    MPI_Offset position;
    catalog_lock();
    bool is_cheap = is_position_cheap(file, reach);
    catalog_unlock();
    if (is_cheap &&
        MPI(File_get_position)(AS(MPI_File, file->object.handle), &position) == MPI_SUCCESS)
        file->position = position;
}

/* The position is unknown afterwards. */
static void set_view(struct mpiq_file *file, int64_t displacement, word etype, word filetype,
                     const char *representation)
{
    struct mpiq_datatype *used[] = {datatype_use(etype), datatype_use(filetype)};
    catalog_lock();
    struct mpiq_datatype *old[] = {file->etype, file->filetype};
    file->position = MPIDBG_UNKNOWN;
    file->displacement = displacement == MPI_DISPLACEMENT_CURRENT ? MPIDBG_UNKNOWN : displacement;
    file->etype = used[0];
    file->filetype = used[1];
    replace_text(&file->representation, representation);
    catalog_unlock();
    object_end_use((struct object *)old[0], false);
    object_end_use((struct object *)old[1], false);
}

/* communicator, name, mode, info, new */
int record_file_open(struct frame *frame, const struct function *function, word *arguments)
{
    const char *name = AS(const char *, arguments[1]);
    int result = derived_create(frame, function, arguments, MPIDBG_OBJECT_FILE, name);
    struct object *object = result == MPI_SUCCESS
                                ? object_create(frame, MPIDBG_OBJECT_FILE, file_at(arguments[4]))
                                : NULL;
    if (!object)
        return result;
    replace_text(&object->head.name, name);
    object->file.mode = plain_mode((int)arguments[2]);
    set_view(&object->file, 0, HANDLE(MPI_BYTE), HANDLE(MPI_BYTE), "native");
    ask_for_position(&object->file, 0);
    object_publish(object);
    return result;
}

/* file, displacement, etype, filetype, representation, info */
int record_file_set_view(struct frame *frame, const struct function *function, word *arguments)
{
    int result = record_file(frame, function, arguments);
    struct object *object = object_use(MPIDBG_OBJECT_FILE, arguments[0]);
    if (object && result == MPI_SUCCESS) {
        set_view(&object->file, (int64_t)arguments[1], HANDLE(arguments[2]), HANDLE(arguments[3]),
                 AS(const char *, arguments[4]));
        ask_for_position(&object->file, 0);
    }
    object_end_use(object, false);
    return result;
}

/* The same arguments, as results. The program must free the datatypes. */
int record_file_get_view(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    if (result == MPI_SUCCESS) {
        datatype_adopt(frame, handle_at(arguments[2]));
        datatype_adopt(frame, handle_at(arguments[3]));
    }
    return result;
}

/* file, flag */
int record_file_set_atomicity(struct frame *frame, const struct function *function, word *arguments)
{
    int result = record_file(frame, function, arguments);
    struct object *object = object_use(MPIDBG_OBJECT_FILE, arguments[0]);
    if (object && result == MPI_SUCCESS)
        object->file.atomic = (int)arguments[1] != 0;
    object_end_use(object, false);
    return result;
}

static int make_move(struct frame *frame, const struct function *function, word *arguments)
{
    switch (function->mode) {
    case FILE_MOVE_ALONE:
        return record_other(frame, function, arguments);
    case FILE_MOVE_TOGETHER:
        return record_file(frame, function, arguments);
    case FILE_MOVE_BY_REQUEST:
        return record_derived_request(frame, function, arguments);
    default:
        return forward_locally(frame, function, arguments);
    }
}

/* The position is unknown during the call. A seek has its offset after the file. */
int record_file_move(struct frame *frame, const struct function *function, word *arguments)
{
    struct object *object = object_use(MPIDBG_OBJECT_FILE, arguments[0]);
    int64_t reach = object ? object->file.position : MPIDBG_UNKNOWN;
    if (function->mode == FILE_MOVE_BY_SEEK && reach >= 0 && (int64_t)arguments[1] > reach)
        reach = (int64_t)arguments[1];
    if (object)
        object->file.position = MPIDBG_UNKNOWN;
    int result = make_move(frame, function, arguments);
    if (object && result == MPI_SUCCESS)
        ask_for_position(&object->file, reach);
    object_end_use(object, false);
    return result;
}
