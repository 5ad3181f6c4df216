#include "cli/check/walk_objects.h"

#include "snapshot/kinds.h"
#include "support/hash_table.h"

#include <string.h>

/* Types that lie deeper inside one are inspected only as members of the list. */
enum { DEPTH_LIMIT = 1000 };

struct walk {
    const struct handle_exports *mpidbg;
    struct mpidbg_process_handle_t *reading;
    int world_size;
    HASH_TABLE_OF(mqs_taddr_t, bool) is_on_path; /* of each datatype seen so far */
};

#define CALL(walk, name, ...)                                                                      \
    (conduct->function = "mpidbg_" #name, (walk)->mpidbg->name(__VA_ARGS__))

static void release(void *array)
{
    if (array)
        plugin_basic_callbacks.mqs_free_fp(array);
}

static bool has_answer(int code)
{
    return code == MPIDBG_SUCCESS || code == MPIDBG_INCOMPLETE;
}

static void inspect_parts(struct walk *walk, struct mpidbg_object_handle_t *type, int depth)
{
    bool is_new;
    bool *is_on_path = hash_insert(&walk->is_on_path, &is_new, type->c_object);
    if (!is_new && *is_on_path)
        note_fault(FAULT_ENDLESS_LIST, "the datatype %#lx contains itself", type->c_object);
    if (!is_new)
        return;
    *is_on_path = true;
    int unused, count = 0;
    int64_t *integers = NULL, *addresses = NULL, *counts = NULL;
    mqs_taddr_t *parts = NULL;
    CALL(walk, datatype_query_contents, type, &unused, &integers, &unused, &addresses, &unused,
         &counts, &count, &parts);
    for (int i = 0; parts && i < count && depth < DEPTH_LIMIT; i++) {
        struct mpidbg_object_handle_t *part;
        if (CALL(walk, object_open_object, type, MPIDBG_OBJECT_DATATYPE, parts[i], &part) !=
            MPIDBG_SUCCESS)
            continue;
        inspect_parts(walk, part, depth + 1);
        CALL(walk, object_handle_free, part);
    }
    release(integers);
    release(addresses);
    release(counts);
    release(parts);
    *hash_insert(&walk->is_on_path, NULL, type->c_object) = false;
}

/* Calls the accessor that fills the kind's structure, and looks for words that it left alone. */
#define INSPECT_STRUCTURE(walk, name, type, handle)                                                \
    do {                                                                                           \
        struct {                                                                                   \
            struct type answer;                                                                    \
            char guard[256];                                                                       \
        } out;                                                                                     \
        memset(&out, POISON, sizeof out);                                                          \
        if (CALL(walk, name, handle, &out.answer) == MPIDBG_SUCCESS)                               \
            inspect_filled(&out.answer, sizeof out.answer, out.guard, sizeof out.guard);           \
    } while (0)

static void inspect_filled(const void *answer, size_t size, const char *guard, size_t guard_size)
{
    if (!is_poison(guard, guard_size))
        note_fault_about(FAULT_OVERRUN, conduct->function,
                         "%s writes past the end of its structure", conduct->function);
    for (size_t at = 0; at < size; at += sizeof(int64_t))
        if (is_poison((const char *)answer + at, sizeof(int64_t)))
            note_fault_about(FAULT_UNSET_FIELD, conduct->function,
                             "%s leaves offset %zu of its structure unset", conduct->function, at);
}

static void inspect_members(const struct walk *walk, struct mpidbg_object_handle_t *handle)
{
    int count = 0;
    struct mpidbg_process_t *members = NULL;
    CALL(walk, object_query_procs, handle, &count, &members);
    for (int i = 0; members && i < count; i++) {
        int rank = members[i].mpi_comm_world_rank;
        if (rank != MPIDBG_UNKNOWN && (rank < 0 || (walk->world_size && rank >= walk->world_size)))
            note_fault(FAULT_RANK, "member %d of %#lx has world rank %d", i, handle->c_object,
                       rank);
    }
    release(members);
}

static void inspect_object(struct walk *walk, enum mpidbg_object_kind_t kind,
                           struct mpidbg_object_handle_t *handle)
{
    int count;
    char *name = NULL;
    struct mpidbg_vendor_pair_t *vendor = NULL, *pairs = NULL;
    struct mpidbg_window_lock_t *locks = NULL;
    CALL(walk, object_query_name, handle, &name);
    CALL(walk, object_query_vendor, handle, &count, &vendor);
    inspect_members(walk, handle);
    if (kind == MPIDBG_OBJECT_DATATYPE) {
        INSPECT_STRUCTURE(walk, datatype_query_basic, mpidbg_datatype_t, handle);
        inspect_parts(walk, handle, 0);
    } else if (kind == MPIDBG_OBJECT_WINDOW) {
        INSPECT_STRUCTURE(walk, window_query_basic, mpidbg_window_t, handle);
        CALL(walk, window_query_locks, handle, &count, &locks);
    } else if (kind == MPIDBG_OBJECT_FILE) {
        INSPECT_STRUCTURE(walk, file_query_basic, mpidbg_file_t, handle);
    } else if (kind == MPIDBG_OBJECT_OP) {
        INSPECT_STRUCTURE(walk, op_query_basic, mpidbg_op_t, handle);
    } else if (kind == MPIDBG_OBJECT_SESSION) {
        INSPECT_STRUCTURE(walk, session_query_basic, mpidbg_session_t, handle);
    } else if (kind == MPIDBG_OBJECT_MESSAGE) {
        INSPECT_STRUCTURE(walk, message_query_basic, mpidbg_matched_message_t, handle);
    } else if (kind == MPIDBG_OBJECT_INFO) {
        CALL(walk, info_query_pairs, handle, &count, &pairs);
    }
    release(name);
    release(vendor);
    release(pairs);
    release(locks);
}

static void walk_kind(struct walk *walk, enum mpidbg_object_kind_t kind)
{
    int count = 0, capabilities = 0;
    mqs_taddr_t *values = NULL;
    CALL(walk, process_query_capabilities, walk->reading, kind, &capabilities);
    int code = CALL(walk, process_query_objects, walk->reading, kind, &count, &values);
    if (capabilities & MPIDBG_OBJECT_CAP_BASIC && !has_answer(code))
        note_fault(FAULT_VALUE, "its capabilities promise %s, but it does not list them",
                   handle_kinds[kind].plural);
    for (int i = 0; has_answer(code) && i < count; i++) {
        struct mpidbg_object_handle_t *handle;
        if (CALL(walk, process_open_object, walk->reading, kind, values[i], &handle) !=
            MPIDBG_SUCCESS) {
            note_fault(FAULT_VALUE, "the %s %#lx is listed, but cannot be opened",
                       handle_kinds[kind].noun, values[i]);
            continue;
        }
        inspect_object(walk, kind, handle);
        CALL(walk, object_handle_free, handle);
    }
    release(values);
}

void walk_objects(const struct plugin *plugin, const struct debuggee *debuggee, int world_size,
                  const struct pass *pass)
{
    struct walk walk = {.mpidbg = &plugin->mpidbg, .world_size = world_size};
    mqs_process *process = plugin_process_create(plugin, debuggee);
    struct error ignored;
    conduct->function = "an mpidbg_init function";
    if (plugin_start_handles(process, &ignored) &&
        CALL(&walk, process_query_kinds, &process->image, process->image.info, process,
             process->info, ~0U, &walk.reading) == MPIDBG_SUCCESS) {
        uint64_t fetches = pass->calls[CALLBACK_FETCH];
        for (int kind = MPIDBG_OBJECT_WINDOW; kind < HANDLE_KIND_COUNT; kind++)
            walk_kind(&walk, kind);
        if (pass->calls[CALLBACK_FETCH] != fetches)
            note_fault(FAULT_LATE_FETCH, "an accessor reads the target, which only a query may do");
        CALL(&walk, process_handle_free, walk.reading);
    }
    conduct->function = "a finalize function";
    plugin_process_destroy(process);
    hash_deinit(&walk.is_on_path);
}
