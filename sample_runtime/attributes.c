/* Attributes of communicators, and their keys. */
#include "sample_runtime/comm.h"
#include "sample_runtime/matching.h"

#include <stdlib.h>

enum { FIRST_USER_KEYVAL = MPI_WTIME_IS_GLOBAL + 1 };

/* A freed key stays, since attributes may still have it. */
struct key {
    MPI_Comm_copy_attr_function *on_copy;
    MPI_Comm_delete_attr_function *on_delete;
    void *extra_state;
    bool freed;
};

struct attribute {
    struct mpiq_attribute record;
    void *value;
};

static struct key *keys; /* by keyval */
static int key_count = FIRST_USER_KEYVAL;

/* Only a predefined attribute has a name, and its value points to an int. */
static void attach(struct comm *comm, int keyval, void *value, const char *name)
{
    struct attribute *attribute = allocate(sizeof *attribute);
    attribute->value = value;
    attribute->record = (struct mpiq_attribute){.name = name,
                                                .keyval = keyval,
                                                .is_integer = name != NULL,
                                                .value = (int64_t)(uintptr_t)value};
    if (name)
        attribute->record.value = *(int *)value;
    mpiq_append(&comm->record.attributes, &attribute->record.link);
}

void attributes_init_predefined(struct comm *world)
{
    static int tag_limit = TAG_LIMIT, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, global_time = 1;
    attach(world, MPI_TAG_UB, &tag_limit, "MPI_TAG_UB");
    attach(world, MPI_HOST, &host, "MPI_HOST");
    attach(world, MPI_IO, &io, "MPI_IO");
    attach(world, MPI_WTIME_IS_GLOBAL, &global_time, "MPI_WTIME_IS_GLOBAL");
}

static struct attribute *lookup(const struct comm *comm, int keyval)
{
    FOR_EACH (attribute, attribute, comm->record.attributes)
        if (attribute->record.keyval == keyval)
            return attribute;
    return NULL;
}

static void detach(struct call *call, struct comm *comm, struct attribute *attribute)
{
    if (!attribute)
        return;
    mpiq_unlink(&attribute->record.link);
    int keyval = attribute->record.keyval;
    if (!attribute->record.name && keys[keyval].on_delete) {
        struct key key = keys[keyval];
        call_suspend(call);
        int code = key.on_delete(comm->handle, keyval, attribute->value, key.extra_state);
        call_resume(call);
        require(call, code == MPI_SUCCESS, code);
    }
    free(attribute);
}

void attributes_delete_all(struct call *call, struct comm *comm)
{
    while (comm->record.attributes.last)
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): unlinking an attribute moves `last`. */
        detach(call, comm, (struct attribute *)comm->record.attributes.last);
}

void attributes_copy(struct call *call, struct comm *to, struct comm *from)
{
    /* By key and not along the list, which a callback may change. */
    for (int keyval = 0; keyval < key_count; keyval++) {
        struct attribute *attribute = lookup(from, keyval);
        if (attribute && attribute->record.name) {
            attach(to, keyval, attribute->value, attribute->record.name);
        } else if (attribute && keys[keyval].on_copy) {
            struct key key = keys[keyval];
            void *copy = NULL;
            int copied = 0;
            call_suspend(call);
            int code = key.on_copy(from->handle, keyval, key.extra_state, attribute->value, &copy,
                                   &copied);
            call_resume(call);
            if (require(call, code == MPI_SUCCESS, code) && copied)
                attach(to, keyval, copy, NULL);
        }
    }
}

int MPI_COMM_DUP_FN(MPI_Comm comm, int keyval, void *extra_state, void *value, void *copy,
                    int *copied)
{
    (void)comm, (void)keyval, (void)extra_state;
    *(void **)copy = value;
    *copied = 1;
    return MPI_SUCCESS;
}

static bool require_user_key(struct call *call, int keyval)
{
    return require(call, keyval >= FIRST_USER_KEYVAL && keyval < key_count && !keys[keyval].freed,
                   MPI_ERR_KEYVAL);
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *on_copy,
                           MPI_Comm_delete_attr_function *on_delete, int *keyval, void *extra_state)
{
    struct call *call = ENTER();
    keys = allocated(reallocarray(keys, key_count + 1, sizeof *keys));
    keys[key_count] = (struct key){on_copy, on_delete, extra_state, false};
    *keyval = key_count++;
    return leave(call);
}

int MPI_Comm_free_keyval(int *keyval)
{
    struct call *call = ENTER();
    if (require_user_key(call, *keyval))
        keys[*keyval].freed = true;
    *keyval = MPI_KEYVAL_INVALID;
    return leave(call);
}

int MPI_Comm_set_attr(MPI_Comm handle, int keyval, void *value)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm && require_user_key(call, keyval)) {
        detach(call, comm, lookup(comm, keyval));
        attach(comm, keyval, value, NULL);
    }
    return leave(call);
}

int MPI_Comm_get_attr(MPI_Comm handle, int keyval, void *value, int *flag)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm && require(call, keyval >= 0 && keyval < key_count, MPI_ERR_KEYVAL)) {
        struct attribute *attribute = lookup(comm, keyval);
        *flag = attribute != NULL;
        if (attribute)
            *(void **)value = attribute->value;
    }
    return leave(call);
}

int MPI_Comm_delete_attr(MPI_Comm handle, int keyval)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm && require(call, keyval >= FIRST_USER_KEYVAL && keyval < key_count, MPI_ERR_KEYVAL))
        detach(call, comm, lookup(comm, keyval));
    return leave(call);
}
