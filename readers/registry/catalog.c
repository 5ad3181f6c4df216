/* The catalog's lists, and those of its kinds whose records are simple. */
#include "readers/registry/reading.h"

#include <string.h>

enum { MAX_TEXT = 4096 }; /* the longest path */

const char *registry_catalog_text(struct reading *reading, struct view *view, int offset)
{
    char text[MAX_TEXT];
    mqs_taddr_t address = view_pointer(view, offset);
    if (!address)
        return view->error ? NULL : "";
    /* Most texts are short, and all the room that is offered gets fetched. */
    enum problem problem = target_string(reading->target, address, text, MPIDBG_MAX_SHORT_NAME);
    if (!problem && strlen(text) == MPIDBG_MAX_SHORT_NAME - 1)
        problem = target_string(reading->target, address, text, sizeof text);
    return problem ? NULL : model_text(reading->model, text);
}

static bool read_group(struct reading *reading, struct view *record, struct model_object *group)
{
    if (!registry_read_group(reading, record, reading->layout.group_object.members,
                             &group->members))
        group->members = (int_list){0};
    return true;
}

static bool read_op(struct reading *reading, struct view *record, struct model_object *object)
{
    const struct registry_layout *layout = &reading->layout;
    object->op.function = view_unsigned(record, layout->op.function, 8);
    object->op.commutes = registry_choice(record, layout->op.commutes, 1);
    if (object->op.function)
        object->op.language = registry_choice(record, layout->op.language, MPIDBG_LANGUAGE_FORTRAN);
    return true;
}

static bool read_info(struct reading *reading, struct view *record, struct model_object *object)
{
    const struct registry_layout *layout = &reading->layout;
    view_list pairs =
        registry_list(reading, record, layout->info.pairs, layout->info_pair.record_size);
    object->info.extent = pairs.extent;
    for (size_t i = 0; i < pairs.count; i++) {
        struct view *view = &pairs.items[i];
        struct model_info_pair pair = {0}, *item;
        /* A record of another list has that list after it. */
        if (view_pointer(view, layout->link.list) != record->address + layout->info.pairs ||
            !(pair.key = registry_catalog_text(reading, view, layout->info_pair.key)) ||
            !(pair.value = registry_catalog_text(reading, view, layout->info_pair.value)) ||
            !(item = list_append(&reading->model->arena, &object->info))) {
            object->info.extent = EXTENT_PARTIAL;
            break;
        }
        *item = pair;
    }
    return true;
}

static bool read_session(struct reading *reading, struct view *record, struct model_object *object)
{
    const struct registry_layout *layout = &reading->layout;
    object->session.errhandler = view_unsigned(record, layout->session.errhandler, 8);
    object->session.thread_level =
        registry_choice(record, layout->session.thread_level, MPIDBG_THREAD_MULTIPLE);
    return true;
}

/* How the records of one kind are read. Those without a function have only their head. */
struct kind_format {
    size_t size_at; /* where struct registry_layout has the size of a record */
    object_reader *read;
};

#define SIZE_OF(record) offsetof(struct registry_layout, record) /* Its size comes first. */

static const struct kind_format formats[MODEL_OBJECT_KINDS] = {
    [MPIDBG_OBJECT_WINDOW] = {SIZE_OF(window), registry_read_window},
    [MPIDBG_OBJECT_FILE] = {SIZE_OF(file), registry_read_file},
    [MPIDBG_OBJECT_DATATYPE] = {SIZE_OF(datatype), registry_read_datatype},
    [MPIDBG_OBJECT_GROUP] = {SIZE_OF(group_object), read_group},
    [MPIDBG_OBJECT_OP] = {SIZE_OF(op), read_op},
    [MPIDBG_OBJECT_INFO] = {SIZE_OF(info), read_info},
    [MPIDBG_OBJECT_SESSION] = {SIZE_OF(session), read_session},
    [MPIDBG_OBJECT_MESSAGE] = {SIZE_OF(object), NULL},
};

/* Says whether the record is sound. Otherwise it adds nothing. */
static bool add_object(struct reading *reading, int kind, struct view *record)
{
    const struct registry_layout *layout = &reading->layout;
    struct model *model = reading->model;
    int flags = view_int(record, layout->object.flags);
    mqs_taddr_t handle = view_unsigned(record, layout->object.handle, 8);
    bool is_gone = flags & MPIDBG_OBJECT_INFO_FREED_OBJECT;
    /* The address itself may be the former handle. */
    struct model_object *object =
        model_add_object(model, kind, is_gone ? record->address + 1 : handle);
    if (!object)
        return false;
    object->flags = flags;
    object->name = registry_catalog_text(reading, record, layout->object.name);
    object->call_site = view_pointer(record, layout->object.call_site);
    if (!is_gone)
        object->fortran_handle = view_int(record, layout->object.fortran_handle);
    registry_read_vendor(reading, record, layout->object.vendor, &object->vendor);
    bool is_predefined = flags & MPIDBG_OBJECT_INFO_PREDEFINED;
    bool has_details = formats[kind].read && !(flags & MPIDBG_OBJECT_INFO_NULL);
    if ((is_predefined && !object->name) ||
        (has_details && !formats[kind].read(reading, record, object)) || record->error) {
        model->objects[kind].count--;
        return false;
    }
    if (is_predefined && *object->name)
        model_add_predefined(model, kind, object->name, object->handle);
    return true;
}

/* A datatype names its parts, so all datatypes are listed first. */
static void read_all_contents(struct reading *reading, const view_list *records)
{
    object_list *types = &reading->model->objects[MPIDBG_OBJECT_DATATYPE];
    address_map_seal(&reading->datatypes);
    for (size_t i = 0; i < records->count; i++) {
        ptrdiff_t position = address_map_find(&reading->datatypes, records->items[i].address);
        if (position >= 0 && !(types->items[position].flags & MPIDBG_OBJECT_INFO_NULL))
            registry_read_contents(reading, &records->items[i], &types->items[position]);
    }
}

static void read_list(struct reading *reading, struct view *catalog, int kind)
{
    const struct registry_layout *layout = &reading->layout;
    object_list *objects = &reading->model->objects[kind];
    int at = layout->catalog.objects + kind * layout->list.record_size;
    view_list records = registry_list(reading, catalog, at,
                                      *(const int *)((const char *)layout + formats[kind].size_at));
    bool is_incomplete = view_unsigned(catalog, layout->catalog.incomplete, 4) >> kind & 1;
    objects->extent = is_incomplete ? EXTENT_PARTIAL : records.extent;
    list_reserve(&reading->model->arena, objects, records.count);
    for (size_t i = 0; i < records.count; i++) {
        struct view *record = &records.items[i];
        /* A record of another list has that list after it. */
        if (view_pointer(record, layout->link.list) != catalog->address + at) {
            objects->extent = EXTENT_PARTIAL;
            break;
        }
        if (!add_object(reading, kind, record))
            objects->extent = EXTENT_PARTIAL;
        else if (kind == MPIDBG_OBJECT_DATATYPE)
            address_map_add(&reading->target->scratch, &reading->datatypes, record->address,
                            objects->count - 1);
    }
    if (kind == MPIDBG_OBJECT_DATATYPE)
        read_all_contents(reading, &records);
}

static bool add_matched_message(struct reading *reading, struct view *record)
{
    const struct registry_layout *layout = &reading->layout;
    ptrdiff_t position =
        address_map_find(&reading->comms, view_pointer(record, layout->request.comm));
    const struct model_comm *comm = position < 0 ? NULL : &reading->model->comms.items[position];
    int source = view_int(record, layout->request.actual_peer);
    if (!comm || source < 0 || source >= registry_peer_count(comm))
        return false;
    struct model_object *object = model_add_object(
        reading->model, MPIDBG_OBJECT_MESSAGE, view_unsigned(record, layout->request.handle, 8));
    if (!object)
        return false;
    object->fortran_handle = view_int(record, layout->request.fortran_handle);
    object->call_site = view_pointer(record, layout->request.call_site);
    object->message = (struct mpidbg_matched_message_t){
        .bytes = view_signed(record, layout->request.actual_bytes, 8),
        .comm = registry_live_handle(comm),
        .source = source,
        .world_source = model_world_rank(comm, source),
        .tag = view_int(record, layout->request.actual_tag),
    };
    reading->model->objects[MPIDBG_OBJECT_MESSAGE].count -= record->error != PROBLEM_NONE;
    return !record->error;
}

static void read_matched_messages(struct reading *reading, struct view *catalog)
{
    const struct registry_layout *layout = &reading->layout;
    view_list records =
        registry_list(reading, catalog, layout->catalog.matched, layout->request.record_size);
    bool is_whole = records.extent == EXTENT_WHOLE;
    for (size_t i = 0; i < records.count && is_whole; i++)
        is_whole = view_pointer(&records.items[i], layout->link.list) ==
                       catalog->address + layout->catalog.matched &&
                   add_matched_message(reading, &records.items[i]);
    if (!is_whole)
        reading->model->objects[MPIDBG_OBJECT_MESSAGE].extent = EXTENT_PARTIAL;
}

static void read_kind(struct reading *reading, struct view *catalog, int kind)
{
    if (!model_wants(reading->model, kind))
        return;
    int capabilities = view_int(catalog, reading->layout.catalog.capabilities + 4 * kind);
    if (reading->catalog && catalog->error)
        return;
    if (capabilities & MPIDBG_OBJECT_CAP_BASIC) {
        reading->model->capabilities[kind] = capabilities;
        read_list(reading, catalog, kind);
        if (kind == MPIDBG_OBJECT_MESSAGE)
            read_matched_messages(reading, catalog);
    }
    if (kind == MPIDBG_OBJECT_WINDOW || kind == MPIDBG_OBJECT_FILE)
        registry_place_derived(reading, kind);
}

/* Damage here shortens these lists, and is no reason to doubt the queues. */
void registry_read_catalog(struct reading *reading)
{
    struct model *model = reading->model;
    enum problem problem = model->problem;
    const char *reason = model->reason;
    struct view catalog = {.error = PROBLEM_NOT_FOUND};
    if (reading->catalog)
        catalog = view_at(reading->target, reading->catalog, reading->layout.catalog.record_size);
    read_kind(reading, &catalog, MPIDBG_OBJECT_DATATYPE); /* Files name datatypes. */
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < MODEL_OBJECT_KINDS; kind++)
        if (kind != MPIDBG_OBJECT_DATATYPE)
            read_kind(reading, &catalog, kind);
    model->problem = problem;
    model->reason = reason;
}
