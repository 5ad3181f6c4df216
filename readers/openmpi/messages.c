/* The messages that matched probes hold. They come from a pool. */
#include "readers/openmpi/objects.h"

static void add_predefined(struct openmpi *mpi, struct opal_array *table, int index,
                           const char *name, int flags)
{
    struct model_object *object = model_add_predefined_object(
        mpi->model, MPIDBG_OBJECT_MESSAGE, opal_array_item(table, index), name, flags);
    if (!object)
        return;
    object->fortran_handle = index;
    if (!flags)
        object->message = (struct mpidbg_matched_message_t){
            .source = MPIDBG_PROC_NULL, .world_source = MPIDBG_PROC_NULL, .tag = MPIDBG_ANY};
}

static bool uses_ob1(const struct openmpi *mpi)
{
    return mpi->model->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING;
}

/* The pool clears an item's link when it hands the item out. ob1 takes one before its probe has
 * matched, and that one still has the members of its last use. */
static bool is_held(struct openmpi *mpi, struct view *view, int *tag)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct mpidbg_status_t status;
    *tag = MPIDBG_UNKNOWN;
    if (view_pointer(view, layout->list_item.next) || view->error)
        return false;
    if (!uses_ob1(mpi))
        return true;
    bool holds = ob1_holds_message(mpi, view_pointer(view, layout->message.request), &status);
    *tag = status.tag;
    return holds && status.source == view_int(view, layout->message.peer) &&
           status.bytes == (int64_t)view_size(view, layout->message.bytes);
}

static bool add_message(struct openmpi *mpi, struct view *view, int tag)
{
    const struct openmpi_layout *layout = mpi->layout;
    const struct model_comm *comm = openmpi_comm(mpi, view_pointer(view, layout->message.comm));
    int source = view_int(view, layout->message.peer);
    int fortran_handle = view_int(view, layout->message.fortran);
    int64_t bytes = (int64_t)view_size(view, layout->message.bytes);
    struct model_object *object =
        source >= 0 && bytes >= 0
            ? model_add_object(mpi->model, MPIDBG_OBJECT_MESSAGE, view->address)
            : NULL;
    if (!object)
        return false;
    object->fortran_handle = fortran_handle < 0 ? MPIDBG_UNKNOWN : fortran_handle;
    object->message = (struct mpidbg_matched_message_t){
        .bytes = bytes,
        .comm = comm ? comm->handle : 0,
        .source = source,
        .world_source = comm ? model_world_rank(comm, source) : MPIDBG_UNKNOWN,
        .tag = tag,
    };
    return true;
}

void openmpi_read_messages(struct openmpi *mpi)
{
    struct opal_array table = opal_array(&mpi->opal, "ompi_message_f_to_c_table");
    if (!opal_array_item(&table, 0) || !opal_array_item(&table, 1))
        return;
    add_predefined(mpi, &table, 0, "MPI_MESSAGE_NULL", MPIDBG_OBJECT_INFO_NULL);
    add_predefined(mpi, &table, 1, "MPI_MESSAGE_NO_PROC", 0);

    address_map items = {0}, requests = {0};
    mqs_taddr_t pool = target_symbol(mpi->target, "ompi_message_free_list");
    bool is_whole = !opal_free_list_items(&mpi->opal, pool, &items);
    int tag;
    for (size_t i = 0; i < items.count; i++) {
        struct view view = opal_object(&mpi->opal, items.items[i].address, CLASS_MESSAGE);
        if (is_held(mpi, &view, &tag))
            address_map_add(&mpi->target->scratch, &requests,
                            view_pointer(&view, mpi->layout->message.request), i);
        is_whole &= !view.error;
    }
    address_map_seal(&requests);
    for (size_t i = 0; i < requests.count; i++) {
        const struct address_entry *entry = &requests.items[i];
        struct view view =
            opal_object(&mpi->opal, items.items[entry->position].address, CLASS_MESSAGE);
        /* Of two that name one request, one is left over, and nothing tells which. */
        is_whole &= address_map_count(&requests, entry->address) == 1 &&
                    is_held(mpi, &view, &tag) && add_message(mpi, &view, tag);
    }
    mpi->model->objects[MPIDBG_OBJECT_MESSAGE].extent = is_whole ? EXTENT_WHOLE : EXTENT_PARTIAL;
    mpi->model->capabilities[MPIDBG_OBJECT_MESSAGE] =
        MPIDBG_OBJECT_CAP_BASIC | (uses_ob1(mpi) ? MPIDBG_OBJECT_CAP_CONTENTS : 0);
}
