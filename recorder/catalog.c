/* What objects of all kinds share: their lists, their handles, and their end. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct mpiq_catalog catalog;

static pthread_mutex_t changing_catalog = PTHREAD_MUTEX_INITIALIZER;
static struct record_index objects_by_key = EMPTY_INDEX(objects_by_key);

void catalog_lock(void)
{
    pthread_mutex_lock(&changing_catalog);
}

void catalog_unlock(void)
{
    pthread_mutex_unlock(&changing_catalog);
}

/* Two kinds may share a handle's value. No handle reaches these bits but with an address's tag. */
static uint64_t key_of(enum mpidbg_object_kind_t kind, word handle)
{
    return handle ^ (uint64_t)kind << 60;
}

struct object *object_find(enum mpidbg_object_kind_t kind, word handle)
{
    return INDEX_FIND(&objects_by_key, key_of(kind, handle), struct object);
}

void replace_text(const char **kept, const char *text)
{
    const char *old = *kept, *copy = *text ? strdup(text) : NULL;
    mpiq_order();
    *kept = copy;
    mpiq_order();
    free((void *)old);
}

/* ---- The end of an object ---- */

/* Objects that are unlisted and not yet freed, linked by their entries. A chain of datatypes may be
 * too long for recursion. */
static struct entry *ending;

static void end_if_unused(struct object *object)
{
    if (object->holds > 0 || object->users > 0 ||
        object->head.flags & MPIDBG_OBJECT_INFO_PREDEFINED)
        return;
    mpiq_unlink(&object->head.link);
    index_remove(&objects_by_key, &object->entry);
    object->entry.next = ending;
    ending = &object->entry;
}

static void lose_user(struct object *object)
{
    if (object) {
        object->users--;
        end_if_unused(object);
    }
}

static void free_details(struct object *object)
{
    if (object->kind == MPIDBG_OBJECT_DATATYPE) {
        for (int i = 0; i < object->datatype.part_count; i++)
            lose_user((struct object *)object->datatype.parts[i]);
        free((void *)object->datatype.integers.items); /* One block has all the arguments. */
    } else if (object->kind == MPIDBG_OBJECT_GROUP) {
        free((void *)object->group.members.ranks);
    } else if (object->kind == MPIDBG_OBJECT_FILE) {
        lose_user((struct object *)object->file.etype);
        lose_user((struct object *)object->file.filetype);
        free((void *)object->file.representation);
    } else if (object->kind == MPIDBG_OBJECT_INFO) {
        for (struct mpiq_link *link = object->info.pairs.first, *next; link; link = next) {
            next = link->next;
            free((void *)((struct mpiq_info_pair *)link)->value);
            free(link);
        }
    }
}

static void free_ended(void)
{
    while (ending) {
        struct object *object = (struct object *)((char *)ending - offsetof(struct object, entry));
        ending = ending->next;
        free_details(object);
        free((void *)object->head.name);
        free(object);
    }
}

static void lose_hold(struct object *object)
{
    if (object->head.flags & MPIDBG_OBJECT_INFO_PREDEFINED || --object->holds > 0)
        return;
    object->holds = 0;
    object->head.flags |= MPIDBG_OBJECT_INFO_FREED_HANDLE;
}

void object_drop_hold(enum mpidbg_object_kind_t kind, word handle)
{
    catalog_lock();
    struct object *object = object_find(kind, handle);
    if (object) {
        lose_hold(object);
        end_if_unused(object);
        free_ended();
    }
    catalog_unlock();
}

struct object *object_use(enum mpidbg_object_kind_t kind, word handle)
{
    catalog_lock();
    struct object *object = object_find(kind, handle);
    if (object)
        object->users++;
    catalog_unlock();
    return object;
}

void object_end_use(struct object *object, bool is_freed)
{
    catalog_lock();
    if (object && is_freed)
        lose_hold(object);
    lose_user(object);
    free_ended();
    catalog_unlock();
}

/* Before the call, as another thread may get the freed handle at once. */
int record_object_free(struct frame *frame, const struct function *function, word *arguments)
{
    if (arguments[0])
        object_drop_hold(function->kind, handle_at(arguments[0]));
    return forward_locally(frame, function, arguments);
}

/* ---- Its beginning ---- */

struct object *object_create(const struct frame *frame, enum mpidbg_object_kind_t kind, word handle)
{
    struct object *object = calloc(1, sizeof *object);
    if (!object) {
        __atomic_or_fetch(&catalog.incomplete, 1U << kind, __ATOMIC_RELAXED);
        return NULL;
    }
    object->kind = kind;
    object->holds = 1;
    object->head.handle = handle;
    object->head.fortran_handle = FORTRAN_OBJECT(handle);
    if (kind == MPIDBG_OBJECT_FILE)
        object->head.fortran_handle = MPIDBG_UNKNOWN;
    object->head.call_site = frame ? frame->call.call_site : NULL;
    return object;
}

struct object *object_create_predefined(enum mpidbg_object_kind_t kind, word handle,
                                        const char *name, int flags)
{
    catalog_lock();
    bool is_listed = object_find(kind, handle);
    catalog_unlock();
    struct object *object = is_listed ? NULL : object_create(NULL, kind, handle);
    if (object) {
        object->head.flags = MPIDBG_OBJECT_INFO_PREDEFINED | flags;
        replace_text(&object->head.name, name);
    }
    return object;
}

void object_publish(struct object *object)
{
    if (!object)
        return;
    catalog_lock();
    struct object *older = object_find(object->kind, object->head.handle);
    if (older) {
        index_remove(&objects_by_key, &older->entry);
        older->holds = 0;
        older->head.flags = MPIDBG_OBJECT_INFO_FREED_HANDLE | MPIDBG_OBJECT_INFO_FREED_OBJECT;
        end_if_unused(older);
        free_ended();
    }
    index_add(&objects_by_key, &object->entry, key_of(object->kind, object->head.handle));
    mpiq_append(&catalog.objects[object->kind], &object->head.link);
    catalog_unlock();
}

bool object_hold(enum mpidbg_object_kind_t kind, word handle)
{
    catalog_lock();
    struct object *object = object_find(kind, handle);
    if (object && !(object->head.flags & MPIDBG_OBJECT_INFO_PREDEFINED)) {
        object->holds++;
        object->head.flags &= ~MPIDBG_OBJECT_INFO_FREED_HANDLE;
    }
    catalog_unlock();
    return object;
}

/* ---- The start of MPI ---- */

static void add_null_handles(bool has_sessions)
{
#define ADD(kind, handle, name, flags)                                                             \
    object_publish(object_create_predefined(MPIDBG_OBJECT_##kind, handle, name, flags))
#define ADD_NULL(kind, name) ADD(kind, HANDLE(name), #name, MPIDBG_OBJECT_INFO_NULL)
    ADD_NULL(DATATYPE, MPI_DATATYPE_NULL);
    ADD_NULL(GROUP, MPI_GROUP_NULL);
    ADD_NULL(OP, MPI_OP_NULL);
    ADD_NULL(INFO, MPI_INFO_NULL);
    ADD_NULL(WINDOW, MPI_WIN_NULL);
    ADD_NULL(FILE, MPI_FILE_NULL);
    ADD_NULL(MESSAGE, MPI_MESSAGE_NULL);
    ADD(MESSAGE, HANDLE(MPI_MESSAGE_NO_PROC), "MPI_MESSAGE_NO_PROC", 0);
    if (has_sessions)
        ADD(SESSION, SESSION_NULL, "MPI_SESSION_NULL", MPIDBG_OBJECT_INFO_NULL);
}

void catalog_start(void)
{
    enum {
        LISTS = MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_FREED_HANDLE,
        DESCRIBES = LISTS | MPIDBG_OBJECT_CAP_CONTENTS,
        NAMES = DESCRIBES | MPIDBG_OBJECT_CAP_STRING_NAMES,
        ALL = NAMES | MPIDBG_OBJECT_CAP_PROCS | MPIDBG_OBJECT_CAP_STATE
    };
    bool has_sessions = library_function("PMPI_Session_init") && SESSION_NULL;
    int32_t *capabilities = catalog.capabilities;
    capabilities[MPIDBG_OBJECT_DATATYPE] = NAMES;
    capabilities[MPIDBG_OBJECT_GROUP] = LISTS | MPIDBG_OBJECT_CAP_PROCS;
    capabilities[MPIDBG_OBJECT_OP] = capabilities[MPIDBG_OBJECT_INFO] = DESCRIBES;
    capabilities[MPIDBG_OBJECT_MESSAGE] = DESCRIBES;
    capabilities[MPIDBG_OBJECT_WINDOW] = capabilities[MPIDBG_OBJECT_FILE] = ALL;
    capabilities[MPIDBG_OBJECT_SESSION] = has_sessions ? LISTS : 0;
    add_null_handles(has_sessions);
    datatypes_add_predefined();
    groups_add_predefined();
    ops_add_predefined();
    mpiq_order();
    mpiq_registry.catalog = &catalog;
}
