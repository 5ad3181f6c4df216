/* Communicators' attributes. */
#include "recorder/records.h"

#include <stdlib.h>

/* What MPI_Comm_get_attr gives in C: the value itself, or its address. */
enum storage { STORED_POINTER, STORED_INT, STORED_AINT };

struct attribute {
    struct mpiq_attribute record;
    enum storage storage;
};

static struct attribute *find(const struct comm *comm, int keyval)
{
    struct mpiq_link *link = comm->record.attributes.first;
    while (link && ((struct mpiq_attribute *)link)->keyval != keyval)
        link = link->next;
    return (struct attribute *)link;
}

static void forget(struct attribute *attribute)
{
    if (attribute)
        mpiq_unlink(&attribute->record.link);
    free(attribute);
}

void attributes_free(struct comm *comm)
{
    for (struct mpiq_link *link = comm->record.attributes.first, *next; link; link = next) {
        next = link->next;
        forget((struct attribute *)link);
    }
}

static void store(word handle, struct attribute value)
{
    value.record.is_integer = value.storage != STORED_POINTER;
    records_open();
    struct comm *comm = comm_find(handle);
    struct attribute *attribute = comm ? find(comm, value.record.keyval) : NULL;
    if (attribute) {
        value.record.link = attribute->record.link;
        *attribute = value;
    } else if (comm && (attribute = malloc(sizeof *attribute))) {
        *attribute = value;
        mpiq_append(&comm->record.attributes, &attribute->record.link);
    } else if (comm) {
        comm->record.unknown |= MPIQ_UNKNOWN_ATTRIBUTES;
    }
    records_close();
}

/* Stores the attribute with the key of `like`, if the MPI has one. */
static void ask_for(word handle, struct attribute like)
{
    void *value;
    int present = 0;
    if (MPI(Comm_get_attr)(AS(MPI_Comm, handle), like.record.keyval, &value, &present) !=
            MPI_SUCCESS ||
        !present)
        return;
    /* Small numbers cannot be addresses: some MPIs hand a copied Fortran value out as it is. */
    if (like.storage == STORED_POINTER || (word)value < 1 << 16)
        like.record.value = (intptr_t)value;
    else
        like.record.value = like.storage == STORED_INT ? *(int *)value : *(MPI_Aint *)value;
    store(handle, like);
}

#define PREDEFINED(key) ((struct attribute){{.name = #key, .keyval = (key)}, STORED_INT})

void attributes_add_predefined(struct comm *world)
{
    const struct attribute all[] = {
        PREDEFINED(MPI_TAG_UB),          PREDEFINED(MPI_HOST),   PREDEFINED(MPI_IO),
        PREDEFINED(MPI_WTIME_IS_GLOBAL), PREDEFINED(MPI_APPNUM), PREDEFINED(MPI_LASTUSEDCODE),
#ifdef OPEN_MPI /* MPICH would ask its launcher, or even start one */
        PREDEFINED(MPI_UNIVERSE_SIZE),
#endif
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        ask_for(world->record.handle, all[i]);
}

void attributes_inherit(struct comm *comm, struct comm *parent)
{
    for (size_t index = 0;; index++) {
        records_open();
        const struct mpiq_link *link = parent ? parent->record.attributes.first : NULL;
        for (size_t i = 0; link && i < index; i++)
            link = link->next;
        struct attribute like = link ? *(const struct attribute *)link : (struct attribute){0};
        if (!link)
            comm->record.unknown &= ~MPIQ_UNKNOWN_ATTRIBUTES;
        records_close();
        if (!link)
            return;
        ask_for(comm->record.handle, like);
    }
}

int record_set_attr(struct frame *frame, const struct function *function, word *arguments)
{
    expect_finalize_callbacks(HANDLE(arguments[0]));
    int result = forward_locally(frame, function, arguments);
    if (result == MPI_SUCCESS)
        store(arguments[0],
              (struct attribute){{.keyval = (int)arguments[1], .value = (intptr_t)arguments[2]},
                                 STORED_POINTER});
    return result;
}

int record_delete_attr(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    records_open();
    struct comm *comm = comm_find(arguments[0]);
    if (comm && result == MPI_SUCCESS)
        forget(find(comm, (int)arguments[1]));
    records_close();
    return result;
}

int record_add_error(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    records_open();
    bool has_world = comm_find(HANDLE(MPI_COMM_WORLD));
    records_close();
    if (has_world && recorder.recording)
        ask_for(HANDLE(MPI_COMM_WORLD), PREDEFINED(MPI_LASTUSEDCODE));
    return result;
}

/* The Fortran bindings set attributes without any C function, so these have wrappers of their own.
 * The error argument may be absent in `use mpi_f08`. */
typedef void fortran_setter(const MPI_Fint *comm, const MPI_Fint *keyval, const void *value,
                            MPI_Fint *error);

static void set_from_fortran(fortran_setter *real, enum storage storage, const MPI_Fint *comm,
                             const MPI_Fint *keyval, const void *value, MPI_Fint *error)
{
    word handle = recorder.recording ? COMM_FROM_FORTRAN(*comm) : 0;
    expect_finalize_callbacks(handle);
    real(comm, keyval, value, error);
    if (handle && (!error || *error == MPI_SUCCESS))
        store(handle,
              (struct attribute){{.keyval = *keyval,
                                  .value = storage == STORED_INT ? *(const MPI_Fint *)value
                                                                 : *(const MPI_Aint *)value},
                                 storage});
}

#define FORTRAN_SETTER(name, storage)                                                              \
    __attribute__((visibility("default"))) fortran_setter name;                                    \
    void name(const MPI_Fint *comm, const MPI_Fint *keyval, const void *value, MPI_Fint *error)    \
    {                                                                                              \
        static fortran_setter *real;                                                               \
        if (real || (real = library_function(#name)))                                              \
            set_from_fortran(real, storage, comm, keyval, value, error);                           \
    }

FORTRAN_SETTER(mpi_attr_put_, STORED_INT)
FORTRAN_SETTER(mpi_comm_set_attr_, STORED_AINT)
FORTRAN_SETTER(mpi_comm_set_attr_f08_, STORED_AINT)
