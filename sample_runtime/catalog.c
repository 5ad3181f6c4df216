#include "sample_runtime/catalog.h"

static struct mpiq_catalog catalog;

/* No object has an address this low. */
enum { PREDEFINED_HANDLES = 0x1000 };

/* Each kind numbers its Fortran handles from 0, which is the null handle. */
static void append(enum mpidbg_object_kind_t kind, struct mpiq_object *object)
{
    static int next_fortran_handle[MPIQ_CATALOG_KINDS];
    object->fortran_handle = next_fortran_handle[kind]++;
    mpiq_append(&catalog.objects[kind], &object->link);
}

void *catalog_add(const struct call *call, enum mpidbg_object_kind_t kind,
                  struct mpiq_object *object)
{
    object->handle = (uintptr_t)object;
    object->call_site = call->record.call_site;
    append(kind, object);
    return object;
}

void catalog_add_predefined(enum mpidbg_object_kind_t kind, struct mpiq_object *object,
                            const void *handle, const char *name)
{
    object->handle = (uintptr_t)handle;
    object->name = name;
    object->flags |= MPIDBG_OBJECT_INFO_PREDEFINED;
    append(kind, object);
}

void catalog_init(void)
{
    enum {
        LISTS = MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_FREED_HANDLE,
        DESCRIBES = LISTS | MPIDBG_OBJECT_CAP_CONTENTS
    };
    static struct mpiq_datatype no_datatype = {.object.flags = MPIDBG_OBJECT_INFO_NULL};
    static struct mpiq_group_object no_group = {.object.flags = MPIDBG_OBJECT_INFO_NULL};
    static struct mpiq_op no_op = {.object.flags = MPIDBG_OBJECT_INFO_NULL};
    catalog_add_predefined(MPIDBG_OBJECT_DATATYPE, &no_datatype.object, MPI_DATATYPE_NULL,
                           "MPI_DATATYPE_NULL");
    catalog_add_predefined(MPIDBG_OBJECT_GROUP, &no_group.object, MPI_GROUP_NULL, "MPI_GROUP_NULL");
    catalog_add_predefined(MPIDBG_OBJECT_OP, &no_op.object, MPI_OP_NULL, "MPI_OP_NULL");
    catalog.capabilities[MPIDBG_OBJECT_DATATYPE] = DESCRIBES | MPIDBG_OBJECT_CAP_STRING_NAMES;
    catalog.capabilities[MPIDBG_OBJECT_GROUP] = LISTS | MPIDBG_OBJECT_CAP_PROCS;
    catalog.capabilities[MPIDBG_OBJECT_OP] = DESCRIBES;
    mpiq_registry.catalog = &catalog;
}

/* A list begins with the null handle, and then has the other predefined objects. */
void *catalog_find(enum mpidbg_object_kind_t kind, void *handle)
{
    if ((uintptr_t)handle >= PREDEFINED_HANDLES)
        return handle;
    struct mpiq_link *link = catalog.objects[kind].first->next;
    while (link && ((struct mpiq_object *)link)->handle != (uintptr_t)handle)
        link = link->next;
    return link;
}

static MPI_Fint to_fortran(struct call *call, enum mpidbg_object_kind_t kind, void *handle)
{
    const struct mpiq_object *object = catalog_find(kind, handle);
    MPI_Fint number = object ? object->fortran_handle : 0;
    leave(call);
    return number;
}

static void *from_fortran(struct call *call, enum mpidbg_object_kind_t kind, MPI_Fint number)
{
    uintptr_t handle = 0;
    for (struct mpiq_link *link = catalog.objects[kind].first; link; link = link->next) {
        const struct mpiq_object *object = (struct mpiq_object *)link;
        if (object->fortran_handle == number || object->flags & MPIDBG_OBJECT_INFO_NULL)
            handle = object->handle;
    }
    leave(call);
    return (void *)handle;
}

#define CONVERSIONS(prefix, type, kind)                                                            \
    MPI_Fint MPI_##prefix##_c2f(type handle)                                                       \
    {                                                                                              \
        return to_fortran(ENTER(), kind, handle);                                                  \
    }                                                                                              \
    type MPI_##prefix##_f2c(MPI_Fint number)                                                       \
    {                                                                                              \
        return from_fortran(ENTER(), kind, number);                                                \
    }

CONVERSIONS(Type, MPI_Datatype, MPIDBG_OBJECT_DATATYPE)
CONVERSIONS(Group, MPI_Group, MPIDBG_OBJECT_GROUP)
CONVERSIONS(Op, MPI_Op, MPIDBG_OBJECT_OP)
