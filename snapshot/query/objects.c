/* The kinds that are read on demand, through the handles interface. */
#include "snapshot/query/private.h"

/* A type may name another many times at every level, so that its tree is vast. An object's own
 * arguments are always there, and those of the types inside it as far as these limits go. */
enum { TREE_DEPTH = 20, TREE_SIZE = 4096, SIZE_OF_A_PART = 4, PART_LIMIT = 1 << 16 };

/* An open object and its record so far. */
struct open_object {
    struct plugin_query *query;
    const struct handle_exports *mpidbg;
    struct mpidbg_object_handle_t *handle;
    struct object_record *record;
    int depth;          /* in the tree of a datatype */
    int64_t *tree_room; /* what is left of TREE_SIZE */
};

static void fill(const struct open_object *object, enum mpidbg_object_kind_t kind);

/* ---- Values. These enums and sets of the record are in the order of the plugin's. ---- */

static unsigned word_up_to(int value, int last)
{
    return value >= 0 && value <= last ? FIRST_WORD + (unsigned)value : WORD_UNKNOWN;
}

static struct word_set words_of(int bits)
{
    return bits < 0 ? (struct word_set){.presence = VALUE_UNKNOWN}
                    : (struct word_set){(unsigned)bits, VALUE_KNOWN};
}

static enum truth truth_or_unknown(int value)
{
    return value == MPIDBG_UNKNOWN ? WORD_UNKNOWN : truth_of(value);
}

static const char *errhandler_or_unknown(struct plugin_query *query, mqs_taddr_t value)
{
    return value ? errhandler_label(query, value) : UNKNOWN_TEXT;
}

/* ---- Datatypes ---- */

static number_list numbers_of(struct plugin_query *query, int code, int count, const int64_t *given)
{
    number_list list;
    list_for_answer(query, &list, code, count);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = known_number(given[i]);
    return list;
}

static void fill_part(const struct open_object *whole, mqs_taddr_t value,
                      struct object_record *record)
{
    struct open_object part = *whole;
    part.record = record;
    part.depth++;
    if (whole->mpidbg->object_open_object(whole->handle, MPIDBG_OBJECT_DATATYPE, value,
                                          &part.handle) == MPIDBG_SUCCESS) {
        fill(&part, MPIDBG_OBJECT_DATATYPE);
        whole->mpidbg->object_handle_free(part.handle);
    } else {
        *record = (struct object_record){.presence = VALUE_KNOWN,
                                         .handle = known_address(value),
                                         .name = UNKNOWN_TEXT,
                                         .combiner = WORD_UNKNOWN};
    }
}

static void add_contents(const struct open_object *type)
{
    struct plugin_query *query = type->query;
    struct object_record *record = type->record;
    int num_integers = 0, num_addresses = 0, num_counts = 0, num_parts = 0;
    int64_t *integers = NULL, *addresses = NULL, *counts = NULL;
    mqs_taddr_t *parts = NULL;
    int code = type->mpidbg->datatype_query_contents(type->handle, &num_integers, &integers,
                                                     &num_addresses, &addresses, &num_counts,
                                                     &counts, &num_parts, &parts);
    int64_t size = (int64_t)num_parts * SIZE_OF_A_PART + num_integers + num_addresses + num_counts;
    if (code == MPIDBG_ERR_UNREADABLE)
        record->error = "it contains itself, so the MPI's structures are damaged";
    if (type->depth > 0) {
        *type->tree_room -= size;
        record->cut_short = *type->tree_room < 0;
    }
    if (!record->cut_short) {
        record->integers = numbers_of(query, code, num_integers, integers);
        record->addresses = numbers_of(query, code, num_addresses, addresses);
        if (num_counts > 0)
            record->large_counts = numbers_of(query, code, num_counts, counts);
        list_for_answer(query, &record->datatypes,
                        num_parts > PART_LIMIT ? MPIDBG_INCOMPLETE : code,
                        num_parts > PART_LIMIT ? PART_LIMIT : num_parts);
        for (size_t i = 0; i < record->datatypes.count; i++)
            fill_part(type, parts[i], &record->datatypes.items[i]);
    }
    plugin_free(integers);
    plugin_free(addresses);
    plugin_free(counts);
    plugin_free(parts);
}

static void add_datatype(const struct open_object *type)
{
    struct object_record *record = type->record;
    struct mpidbg_datatype_t given;
    if (type->mpidbg->datatype_query_basic(type->handle, &given) != MPIDBG_SUCCESS)
        return;
    record->size = plugin_number(given.size);
    record->lower_bound = plugin_number(given.lower_bound);
    record->extent = plugin_number(given.extent);
    record->true_lower_bound = plugin_number(given.true_lower_bound);
    record->true_extent = plugin_number(given.true_extent);
    record->committed = truth_or_unknown(given.committed);
    record->combiner = word_up_to(given.combiner, MPIDBG_COMBINER_VALUE_INDEX);
    if (given.combiner == MPIDBG_COMBINER_NAMED)
        return;
    record->cut_short = type->depth >= TREE_DEPTH || *type->tree_room < 0;
    if (!record->cut_short)
        add_contents(type);
}

/* ---- The other kinds ---- */

static void add_members(const struct open_object *object)
{
    int count = 0;
    struct mpidbg_process_t *members = NULL;
    int code = object->mpidbg->object_query_procs(object->handle, &count, &members);
    number_list *list = &object->record->members;
    list_for_answer(object->query, list, code, count);
    for (size_t i = 0; i < list->count; i++) {
        int rank = members[i].mpi_comm_world_rank;
        list->items[i] = rank < 0 ? UNKNOWN_NUMBER : known_number(rank);
    }
    plugin_free(members);
}

static void add_op(const struct open_object *op)
{
    struct mpidbg_op_t given;
    if (op->mpidbg->op_query_basic(op->handle, &given) != MPIDBG_SUCCESS)
        return;
    op->record->commutes = truth_or_unknown(given.commutes);
    if (op->record->predefined)
        return;
    op->record->function = function_at(op->query, given.function);
    op->record->language = word_up_to(given.language, MPIDBG_LANGUAGE_FORTRAN);
}

static void add_info(const struct open_object *info)
{
    int count = 0;
    struct mpidbg_vendor_pair_t *pairs = NULL;
    int code = info->mpidbg->info_query_pairs(info->handle, &count, &pairs);
    list_for_answer(info->query, &info->record->pairs, code, count);
    for (size_t i = 0; i < info->record->pairs.count; i++)
        info->record->pairs.items[i] =
            (struct info_pair_record){.presence = VALUE_KNOWN,
                                      .key = shared_text(info->query, pairs[i].key),
                                      .value = shared_text(info->query, pairs[i].value)};
    plugin_free(pairs);
}

static void add_locks(const struct open_object *window)
{
    static const enum lock_mode modes[] = {
        [MPIDBG_LOCK_SHARED] = LOCK_MODE_SHARED, [MPIDBG_LOCK_EXCLUSIVE] = LOCK_MODE_EXCLUSIVE};
    int count = 0;
    struct mpidbg_window_lock_t *locks = NULL;
    int code = window->mpidbg->window_query_locks(window->handle, &count, &locks);
    list_for_answer(window->query, &window->record->locks, code, count);
    for (size_t i = 0; i < window->record->locks.count; i++)
        window->record->locks.items[i] =
            (struct lock_record){.presence = VALUE_KNOWN,
                                 .mode = word_from(modes, locks[i].lock),
                                 .target = plugin_number(locks[i].target)};
    plugin_free(locks);
}

static void add_window(const struct open_object *window)
{
    struct object_record *record = window->record;
    struct mpidbg_window_t given;
    if (window->mpidbg->window_query_basic(window->handle, &given) != MPIDBG_SUCCESS)
        return;
    add_members(window);
    record->communicator = comm_id_of(window->query, given.comm);
    record->errhandler = errhandler_or_unknown(window->query, given.errhandler);
    record->flavor = word_up_to(given.flavor, MPIDBG_WINDOW_FLAVOR_SHARED);
    record->base =
        given.base == MPIDBG_UNKNOWN_ADDRESS ? UNKNOWN_ADDRESS : known_address(given.base);
    record->bytes = plugin_number(given.bytes);
    record->displacement_unit = plugin_number(given.displacement_unit);
    record->epochs = words_of(given.epochs);
    add_locks(window);
}

static struct object_record *view_type(const struct open_object *file, mqs_taddr_t value)
{
    struct object_record *type = new_in_record(file->query, struct object_record);
    type->presence = VALUE_UNKNOWN;
    if (value)
        fill_part(file, value, type);
    return type;
}

static void add_file(const struct open_object *file)
{
    struct object_record *record = file->record;
    struct mpidbg_file_t given;
    if (file->mpidbg->file_query_basic(file->handle, &given) != MPIDBG_SUCCESS)
        return;
    add_members(file);
    record->communicator = comm_id_of(file->query, given.comm);
    record->errhandler = errhandler_or_unknown(file->query, given.errhandler);
    record->mode = words_of(given.mode);
    record->atomic = truth_or_unknown(given.atomic);
    record->displacement = plugin_number(given.displacement);
    record->etype = view_type(file, given.etype);
    record->filetype = view_type(file, given.filetype);
    record->representation =
        shared_name(file->query, given.representation, sizeof given.representation);
    record->position = plugin_number(given.position);
}

static void add_session(const struct open_object *session)
{
    struct mpidbg_session_t given;
    if (session->mpidbg->session_query_basic(session->handle, &given) != MPIDBG_SUCCESS)
        return;
    session->record->errhandler = errhandler_or_unknown(session->query, given.errhandler);
    session->record->thread_level = word_up_to(given.thread_level, MPIDBG_THREAD_MULTIPLE);
}

static void add_message(const struct open_object *message)
{
    struct object_record *record = message->record;
    struct mpidbg_matched_message_t given;
    if (message->mpidbg->message_query_basic(message->handle, &given) != MPIDBG_SUCCESS)
        return;
    if (given.comm || !record->predefined)
        record->communicator = comm_id_of(message->query, given.comm);
    record->source = plugin_number(given.source);
    record->world_source = plugin_number(given.world_source);
    record->tag = plugin_number(given.tag);
    record->bytes = plugin_number(given.bytes);
}

/* ---- Any of them ---- */

static void fill(const struct open_object *object, enum mpidbg_object_kind_t kind)
{
    static void (*const add_rest[HANDLE_KIND_COUNT])(const struct open_object *) = {
        [MPIDBG_OBJECT_WINDOW] = add_window,
        [MPIDBG_OBJECT_FILE] = add_file,
        [MPIDBG_OBJECT_DATATYPE] = add_datatype,
        [MPIDBG_OBJECT_GROUP] = add_members,
        [MPIDBG_OBJECT_OP] = add_op,
        [MPIDBG_OBJECT_INFO] = add_info,
        [MPIDBG_OBJECT_SESSION] = add_session,
        [MPIDBG_OBJECT_MESSAGE] = add_message,
    };
    struct plugin_query *query = object->query;
    enum mpidbg_object_info_bitmap_t flags = 0;
    int fortran = MPIDBG_UNKNOWN, count = 0;
    mqs_taddr_t call_site = 0;
    char *name = NULL;
    struct mpidbg_vendor_pair_t *pairs = NULL;
    object->mpidbg->object_query_basic(object->handle, &flags, &fortran, &call_site);
    object->mpidbg->object_query_name(object->handle, &name);
    object->mpidbg->object_query_vendor(object->handle, &count, &pairs);
    bool is_gone = flags & MPIDBG_OBJECT_INFO_FREED_OBJECT;
    *object->record = (struct object_record){
        .presence = VALUE_KNOWN,
        .type = object->depth ? WORD_ABSENT : handle_kinds[kind].type,
        .handle = is_gone ? UNKNOWN_ADDRESS : known_address(object->handle->c_object),
        .fortran_handle = plugin_number(fortran),
        .name = name && !*name ? NULL : shared_text(query, name),
        .location = location_of(query, call_site),
        .predefined = flags & MPIDBG_OBJECT_INFO_PREDEFINED,
        .null = flags & MPIDBG_OBJECT_INFO_NULL,
        .freed = is_gone || flags & MPIDBG_OBJECT_INFO_FREED_HANDLE,
        .internal = flags & MPIDBG_OBJECT_INFO_INTERNAL,
        .vendor = take_vendor(query, count, pairs)};
    plugin_free(name);
    if (!object->record->null)
        add_rest[kind](object);
}

void fill_opened_object(struct plugin_query *query, enum mpidbg_object_kind_t kind,
                        struct mpidbg_object_handle_t *handle, struct object_record *record)
{
    int64_t tree_room = TREE_SIZE;
    fill(&(struct open_object){query, query->mpidbg, handle, record, 0, &tree_room}, kind);
}

bool fill_object(struct plugin_query *query, enum mpidbg_object_kind_t kind, mqs_taddr_t value,
                 struct object_record *record)
{
    struct mpidbg_object_handle_t *handle;
    if (query->mpidbg->process_open_object(query->handle, kind, value, &handle) != MPIDBG_SUCCESS)
        return false;
    fill_opened_object(query, kind, handle, record);
    query->mpidbg->object_handle_free(handle);
    return true;
}

static void add_if_the_programs(struct plugin_query *query, enum mpidbg_object_kind_t kind,
                                mqs_taddr_t value, object_list *list)
{
    enum {
        HIDDEN = MPIDBG_OBJECT_INFO_PREDEFINED | MPIDBG_OBJECT_INFO_INTERNAL |
                 MPIDBG_OBJECT_INFO_FREED_OBJECT
    };
    struct mpidbg_object_handle_t *handle;
    if (query->mpidbg->process_open_object(query->handle, kind, value, &handle) != MPIDBG_SUCCESS) {
        list->presence = VALUE_PARTIAL;
        return;
    }
    enum mpidbg_object_info_bitmap_t flags = 0;
    int fortran;
    mqs_taddr_t call_site;
    query->mpidbg->object_query_basic(handle, &flags, &fortran, &call_site);
    if (!(flags & HIDDEN))
        fill_opened_object(query, kind, handle, &list->items[list->count++]);
    query->mpidbg->object_handle_free(handle);
}

void add_objects_on_demand(struct plugin_query *query, enum mpidbg_object_kind_t kind)
{
    struct rank_record *record = query->record;
    int capabilities = 0, count = 0, code = MPIDBG_ERR_NOT_SUPPORTED;
    mqs_taddr_t *values = NULL;
    if (query->kinds >> kind & 1) {
        query->mpidbg->process_query_capabilities(query->handle, kind, &capabilities);
        code = query->mpidbg->process_query_objects(query->handle, kind, &count, &values);
    }
    record->capabilities.presence = VALUE_KNOWN;
    record->capabilities.of_kind[kind] = words_of(capabilities);
    object_list *list = &record->objects[kind];
    list_for_answer(query, list, code, count);
    list->count = 0;
    for (size_t i = 0; values && i < answer_size(code, count); i++)
        add_if_the_programs(query, kind, values[i], list);
    plugin_free(values);
}
