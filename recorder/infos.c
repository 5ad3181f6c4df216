/* Infos; and sessions, which say in an info what they are. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 1024 }; /* No ABI's keys or values are longer. */

struct pair {
    struct mpiq_info_pair record;
    char key[];
};

static struct pair *find_pair(const struct mpiq_info *info, const char *key)
{
    struct pair *pair = (struct pair *)info->pairs.first;
    while (pair && strcmp(pair->key, key) != 0)
        pair = (struct pair *)pair->record.link.next;
    return pair;
}

/* Needs the lock, if the info is listed. */
static void set_pair(struct mpiq_info *info, const char *key, const char *value)
{
    struct pair *pair = find_pair(info, key);
    size_t key_size = strlen(key) + 1;
    if (pair) {
        replace_text(&pair->record.value, value);
    } else if ((pair = calloc(1, sizeof *pair + key_size))) {
        pair->record.key = memcpy(pair->key, key, key_size);
        replace_text(&pair->record.value, value);
        mpiq_append(&info->pairs, &pair->record.link);
    }
}

/* The function that replaces MPI_Info_get is too new for some MPIs, whose successors' headers warn
 * of this one. */
static bool ask_for_value(word info, const char *key, char value[LONGEST_TEXT + 1])
{
    static int (*get)(word, const char *, int, char *, int *);
    int found = 0;
    if (!get)
        get = library_function("PMPI_Info_get");
    return get && get(info, key, LONGEST_TEXT, value, &found) == MPI_SUCCESS && found;
}

/* `object` may be NULL. */
static void publish_with_pairs(struct object *object)
{
    if (!object)
        return;
    MPI_Info info = AS(MPI_Info, object->head.handle);
    char key[LONGEST_TEXT + 1], value[LONGEST_TEXT + 1];
    int count = 0;
    MPI(Info_get_nkeys)(info, &count);
    for (int i = 0; i < count; i++)
        if (MPI(Info_get_nthkey)(info, i, key) == MPI_SUCCESS &&
            ask_for_value(object->head.handle, key, value))
            set_pair(&object->info, key, value);
    object_publish(object);
}

void info_add_environment(void)
{
    publish_with_pairs(
        object_create_predefined(MPIDBG_OBJECT_INFO, HANDLE(MPI_INFO_ENV), "MPI_INFO_ENV", 0));
}

int record_info_create(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    word handle = result == MPI_SUCCESS ? handle_at(LAST_ARGUMENT(function, arguments)) : 0;
    if (handle && handle != HANDLE(MPI_INFO_NULL))
        publish_with_pairs(object_create(frame, MPIDBG_OBJECT_INFO, handle));
    return result;
}

/* info, key, value */
int record_info_set(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    catalog_lock();
    struct object *object = object_find(MPIDBG_OBJECT_INFO, HANDLE(arguments[0]));
    if (object && result == MPI_SUCCESS)
        set_pair(&object->info, AS(const char *, arguments[1]), AS(const char *, arguments[2]));
    catalog_unlock();
    if (!object && result == MPI_SUCCESS) /* It comes from a function that is not wrapped. */
        publish_with_pairs(object_create(NULL, MPIDBG_OBJECT_INFO, HANDLE(arguments[0])));
    return result;
}

/* info, key */
int record_info_delete(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    catalog_lock();
    struct object *object = object_find(MPIDBG_OBJECT_INFO, HANDLE(arguments[0]));
    struct pair *pair = object && result == MPI_SUCCESS
                            ? find_pair(&object->info, AS(const char *, arguments[1]))
                            : NULL;
    if (pair) {
        mpiq_unlink(&pair->record.link);
        free((void *)pair->record.value);
        free(pair);
    }
    catalog_unlock();
    return result;
}

/* ---- Sessions ---- */

/* MPI 4.0 named the key in two ways. */
static int ask_for_thread_level(word session)
{
    static const char *const levels[] = {
        [MPIDBG_THREAD_SINGLE] = "MPI_THREAD_SINGLE",
        [MPIDBG_THREAD_FUNNELED] = "MPI_THREAD_FUNNELED",
        [MPIDBG_THREAD_SERIALIZED] = "MPI_THREAD_SERIALIZED",
        [MPIDBG_THREAD_MULTIPLE] = "MPI_THREAD_MULTIPLE",
    };
    int (*get_info)(word, MPI_Info *) = library_function("PMPI_Session_get_info");
    MPI_Info info;
    char value[LONGEST_TEXT + 1];
    if (!get_info || get_info(session, &info) != MPI_SUCCESS)
        return MPIDBG_UNKNOWN;
    bool is_told = ask_for_value(HANDLE(info), "thread_level", value) ||
                   ask_for_value(HANDLE(info), "mpi_thread_support_level", value);
    MPI(Info_free)(&info);
    for (int level = 0; is_told && level <= MPIDBG_THREAD_MULTIPLE; level++)
        if (strcmp(value, levels[level]) == 0)
            return level;
    return MPIDBG_UNKNOWN;
}

/* MPICH 4.0 ignores the one that MPI_Session_init is given. */
static word ask_for_errhandler(word session)
{
    int (*get)(word, MPI_Errhandler *) = library_function("PMPI_Session_get_errhandler");
    MPI_Errhandler errhandler;
    if (!get || get(session, &errhandler) != MPI_SUCCESS)
        return 0;
    word handle = HANDLE(errhandler);
    MPI(Errhandler_free)(&errhandler);
    return handle;
}

void session_add(const struct frame *frame, word handle)
{
    struct object *object = object_create(frame, MPIDBG_OBJECT_SESSION, handle);
    if (!object)
        return;
    object->session.errhandler = ask_for_errhandler(handle);
    object->session.thread_level = ask_for_thread_level(handle);
    object_publish(object);
}

/* session, error handler */
int record_session_set_errhandler(struct frame *frame, const struct function *function,
                                  word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    struct object *object = object_use(MPIDBG_OBJECT_SESSION, HANDLE(arguments[0]));
    if (object && result == MPI_SUCCESS)
        object->session.errhandler = ask_for_errhandler(object->head.handle);
    object_end_use(object, false);
    return result;
}
