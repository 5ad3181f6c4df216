/* Windows and files as objects: the catalog's records, joined to their communicators' entries. */
#include "readers/registry/reading.h"

static void read_locks(struct reading *reading, struct view *record, struct model_object *window)
{
    const struct registry_layout *layout = &reading->layout;
    int count = view_int(record, layout->window.lock_count), size = layout->lock.record_size;
    if (count < 0 || count > MODEL_MAX_RANKS)
        return;
    struct view locks = {0};
    if (count)
        locks =
            view_array(reading->target, view_pointer(record, layout->window.locks), count, size);
    for (int64_t i = 0; i < count && !locks.error; i++) {
        struct mpidbg_window_lock_t lock = {
            .target = view_int(&locks, i * size + layout->lock.target),
            .lock = view_int(&locks, i * size + layout->lock.mode),
        };
        if (lock.lock == MPIDBG_LOCK_NONE)
            continue;
        view_require(&locks, lock.target >= MPIDBG_ANY && lock.lock > MPIDBG_LOCK_NONE &&
                                 lock.lock <= MPIDBG_LOCK_EXCLUSIVE);
        struct mpidbg_window_lock_t *item = list_append(&reading->model->arena, &window->locks);
        if (!item)
            return;
        *item = lock;
    }
    if (locks.error)
        window->locks.count = 0;
    else
        window->locks.extent = EXTENT_WHOLE;
}

bool registry_read_window(struct reading *reading, struct view *record, struct model_object *object)
{
    const struct registry_layout *layout = &reading->layout;
    object->window = (struct mpidbg_window_t){
        .bytes = view_signed(record, layout->window.bytes, 8),
        .displacement_unit = view_signed(record, layout->window.displacement_unit, 8),
        .base = view_unsigned(record, layout->window.base, 8),
        .flavor = registry_choice(record, layout->window.flavor, MPIDBG_WINDOW_FLAVOR_SHARED),
        .epochs = registry_choice(record, layout->window.epochs, INT32_MAX),
    };
    read_locks(reading, record, object);
    return true;
}

static mqs_taddr_t datatype_handle(struct reading *reading, struct view *record, int offset)
{
    ptrdiff_t position = address_map_find(&reading->datatypes, view_pointer(record, offset));
    return position < 0 ? 0
                        : reading->model->objects[MPIDBG_OBJECT_DATATYPE].items[position].handle;
}

bool registry_read_file(struct reading *reading, struct view *record, struct model_object *object)
{
    const struct registry_layout *layout = &reading->layout;
    object->file = (struct mpidbg_file_t){
        .displacement = view_signed(record, layout->file.displacement, 8),
        .position = view_signed(record, layout->file.position, 8),
        .etype = datatype_handle(reading, record, layout->file.etype),
        .filetype = datatype_handle(reading, record, layout->file.filetype),
        .mode = registry_choice(record, layout->file.mode, INT32_MAX),
        .atomic = registry_choice(record, layout->file.atomic, 1),
    };
    registry_text(reading, record, layout->file.representation, object->file.representation,
                  sizeof object->file.representation);
    return true;
}

static void place(struct model_object *object, const struct model_comm *comm,
                  const struct mpidbg_derived_t *entry)
{
    object->members = comm->group;
    if (entry->kind == MPIDBG_OBJECT_WINDOW) {
        object->window.comm = registry_live_handle(comm);
        object->window.errhandler = entry->errhandler;
    } else {
        object->file.comm = registry_live_handle(comm);
        object->file.errhandler = entry->errhandler;
    }
}

/* Where the catalog lacks the kind, the communicators' entries are all that is known of it. */
static void list_by_comms(struct model *model, enum mpidbg_object_kind_t kind)
{
    object_list *objects = &model->objects[kind];
    model->capabilities[kind] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_STRING_NAMES | MPIDBG_OBJECT_CAP_PROCS;
    objects->extent = model->comms.extent;
    for (size_t c = 0; c < model->comms.count; c++) {
        const struct model_comm *comm = &model->comms.items[c];
        int has_none = MPIDBG_COMM_INFO_COMM_NULL | MPIDBG_COMM_INFO_FREED_OBJECT;
        if (comm->derived.extent != EXTENT_WHOLE && !(comm->flags & has_none))
            objects->extent = EXTENT_PARTIAL;
        for (size_t i = 0; i < comm->derived.count; i++) {
            const struct mpidbg_derived_t *entry = &comm->derived.items[i];
            struct model_object *object =
                entry->kind == (int)kind ? model_add_object(model, kind, entry->handle) : NULL;
            if (object)
                object->name = model_text(model, entry->name);
        }
    }
}

void registry_place_derived(struct reading *reading, enum mpidbg_object_kind_t kind)
{
    struct model *model = reading->model;
    object_list *objects = &model->objects[kind];
    int listed =
        kind == MPIDBG_OBJECT_WINDOW ? MPIDBG_COMM_CAP_WINDOW_LIST : MPIDBG_COMM_CAP_FILE_LIST;
    if (!model->capabilities[kind] && model->capabilities[MPIDBG_OBJECT_COMM] & listed)
        list_by_comms(model, kind);
    address_map by_handle = {0};
    for (size_t i = 0; i < objects->count; i++)
        address_map_add(&reading->target->scratch, &by_handle, objects->items[i].handle, i);
    address_map_seal(&by_handle);
    for (size_t c = 0; c < model->comms.count; c++) {
        const struct model_comm *comm = &model->comms.items[c];
        for (size_t i = 0; i < comm->derived.count; i++) {
            const struct mpidbg_derived_t *entry = &comm->derived.items[i];
            ptrdiff_t position = address_map_find(&by_handle, entry->handle);
            if (position >= 0 && entry->kind == (int)kind)
                place(&objects->items[position], comm, entry);
        }
    }
}
