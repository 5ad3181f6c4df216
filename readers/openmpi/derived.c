/* Windows and files, and the communicators that Open MPI duplicates for them. */
#include "readers/openmpi/openmpi.h"

#include <stdlib.h>
#include <string.h>

/* Every one-sided component keeps its communicator within this many words of its module's base. */
enum { MODULE_WORDS_SEARCHED = 48 };

static bool is_unnamed_comm(const struct model_comm *comm)
{
    return comm && !comm->name[0] && !(comm->flags & MPIDBG_COMM_INFO_PREDEFINED);
}

static mqs_taddr_t group_of(struct openmpi *mpi, const struct model_comm *comm)
{
    return view_pointer(&openmpi_notes(mpi, comm)->view, mpi->layout->comm.local_group);
}

static struct mpidbg_derived_t *add_derived(struct openmpi *mpi, struct model_comm *parent,
                                            struct model_comm *own, enum mpidbg_object_kind_t kind,
                                            mqs_taddr_t handle)
{
    struct mpidbg_derived_t *derived = list_append(&mpi->model->arena, &parent->derived);
    if (derived)
        *derived = (struct mpidbg_derived_t){
            .id = own ? (int64_t)own->id : MPIDBG_UNKNOWN,
            .collectives = MPIDBG_UNKNOWN,
            .handle = handle,
            .kind = kind,
            .lock = kind == MPIDBG_OBJECT_WINDOW ? MPIDBG_UNKNOWN : MPIDBG_LOCK_NONE,
            .lock_target = MPIDBG_UNKNOWN,
        };
    if (own)
        own->flags |= MPIDBG_COMM_INFO_INTERNAL;
    return derived;
}

/* The modules' layouts are private and differ, but the first pointer to a duplicate of the window's
 * group is the one. The rdma component keeps two more communicators right after it. */
static struct model_comm *comm_of_module(struct openmpi *mpi, struct view *window)
{
    int word = mpi->target->pointer_size;
    mqs_taddr_t module = view_pointer(window, mpi->layout->window.module);
    mqs_taddr_t group = view_pointer(window, mpi->layout->window.group);
    if (!module)
        return NULL;
    struct view members = view_array(mpi->target, module + mpi->layout->window_module.size,
                                     MODULE_WORDS_SEARCHED, word);
    window->error = members.error;
    for (int i = 0; i < MODULE_WORDS_SEARCHED - 2; i++) {
        struct model_comm *comm = openmpi_comm(mpi, view_pointer(&members, i * word));
        if (!is_unnamed_comm(comm) || group_of(mpi, comm) != group)
            continue;
        for (int next = i + 1; next <= i + 2; next++) {
            struct model_comm *helper = openmpi_comm(mpi, view_pointer(&members, next * word));
            if (is_unnamed_comm(helper))
                helper->flags |= MPIDBG_COMM_INFO_INTERNAL;
        }
        return comm;
    }
    return NULL;
}

/* A window does not keep its parent, but its duplicate's made-up name ends in "DUP FROM <index>".
 * If the parent has been freed since, the duplicate stands in for it. */
static struct model_comm *parent_of(struct openmpi *mpi, struct model_comm *duplicate)
{
    static const char marker[] = " DUP FROM ";
    char name[OPENMPI_NAME_WIDTH], *end;
    openmpi_comm_name(mpi, &openmpi_notes(mpi, duplicate)->view, name);
    const char *found = strstr(name, marker);
    if (!found)
        return duplicate;
    unsigned long index = strtoul(found + strlen(marker), &end, 10);
    struct model_comm *parent = openmpi_comm(mpi, opal_array_item(&mpi->comm_table, index));
    return !*end && parent && group_of(mpi, parent) == group_of(mpi, duplicate) ? parent
                                                                                : duplicate;
}

static enum problem read_window(struct openmpi *mpi, mqs_taddr_t address)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view window = opal_object(&mpi->opal, address, CLASS_WINDOW);
    struct model_comm *own = comm_of_module(mpi, &window);
    if (!own)
        return window.error ? window.error : PROBLEM_NOT_FOUND;
    struct mpidbg_derived_t *derived =
        add_derived(mpi, parent_of(mpi, own), own, MPIDBG_OBJECT_WINDOW, address);
    if (!derived)
        return PROBLEM_NO_MEMORY;
    derived->errhandler = view_pointer(&window, layout->window.errhandler);
    view_text(&window, layout->window.name, OPENMPI_NAME_WIDTH, derived->name,
              sizeof derived->name);
    return PROBLEM_NONE;
}

/* OMPIO's data points back to its file, which tells it from ROMIO's. */
static struct model_comm *comm_of_ompio(struct openmpi *mpi, struct view *file)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view data =
        view_at(mpi->target, view_pointer(file, layout->file.data), layout->ompio_file.size);
    mqs_taddr_t address = view_pointer(&data, layout->ompio_file.comm);
    struct model_comm *comm = openmpi_comm(mpi, address);
    if (data.address)
        openmpi_limit(mpi, &mpi->model->comms.extent, data.error);
    return view_pointer(&data, layout->ompio_file.file) == file->address && is_unnamed_comm(comm) &&
                   address != view_pointer(file, layout->file.comm)
               ? comm
               : NULL;
}

static enum problem read_file(struct openmpi *mpi, mqs_taddr_t address)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view file = opal_object(&mpi->opal, address, CLASS_FILE);
    struct model_comm *parent = openmpi_comm(mpi, view_pointer(&file, layout->file.comm));
    if (!parent)
        return file.error ? file.error : PROBLEM_NOT_FOUND;
    openmpi_notes(mpi, parent)->holders++;
    struct mpidbg_derived_t *derived =
        add_derived(mpi, parent, comm_of_ompio(mpi, &file), MPIDBG_OBJECT_FILE, address);
    if (!derived)
        return PROBLEM_NO_MEMORY;
    derived->errhandler = view_pointer(&file, layout->file.errhandler);
    return target_string(mpi->target, view_pointer(&file, layout->file.name), derived->name,
                         sizeof derived->name);
}

/* An object that is still being made has no communicator yet, which is no damage. One that cannot
 * be read leaves its own communicator looking like the program's, so that list is in doubt too. */
static void read_table(struct openmpi *mpi, const char *symbol, enum extent *extent,
                       enum problem (*read)(struct openmpi *, mqs_taddr_t))
{
    struct opal_array table = opal_array(&mpi->opal, symbol);
    openmpi_limit(mpi, extent, table.items.error);
    openmpi_limit(mpi, &mpi->model->comms.extent, table.items.error);
    for (size_t i = 1; i < table.length; i++) { /* the null handle comes first */
        mqs_taddr_t address = opal_array_item(&table, i);
        if (address)
            openmpi_count_progress(mpi, address, i);
        enum problem problem = address ? read(mpi, address) : PROBLEM_NONE;
        if (problem)
            *extent = EXTENT_PARTIAL;
        if (problem != PROBLEM_NOT_FOUND)
            openmpi_limit(mpi, &mpi->model->comms.extent, problem);
    }
}

void openmpi_read_windows_and_files(struct openmpi *mpi)
{
    enum extent extent = EXTENT_WHOLE;
    read_table(mpi, "ompi_mpi_windows", &extent, read_window);
    read_table(mpi, "ompi_file_f_to_c_table", &extent, read_file);
    for (size_t i = 0; i < mpi->model->comms.count; i++)
        mpi->model->comms.items[i].derived.extent = extent;
}
