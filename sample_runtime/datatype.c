#include "sample_runtime/datatype.h"

#include "sample_runtime/basic_types.h"
#include "sample_runtime/catalog.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

static void record_shape(struct datatype *type)
{
    const struct type_map *map = &type->map;
    type->record.size = map->size;
    type->record.lower_bound = map->lower;
    type->record.extent = type_map_extent(map);
    type->record.true_lower_bound = map->true_lower;
    type->record.true_extent = map->true_upper - map->true_lower;
    type->holds = type->references = 1;
}

/* A pair has its index at `index_offset`, which is 0 for any other type. */
static void add_predefined(MPI_Datatype handle, const char *name, size_t size, int alignment,
                           size_t index_offset)
{
    struct datatype *type = allocate(sizeof *type);
    type_map_add_basic(&type->map, 0, (int64_t)size, alignment);
    if (index_offset)
        type_map_add_basic(&type->map, (int64_t)index_offset, sizeof(int), alignof(int));
    type_map_pad(&type->map);
    record_shape(type);
    type->record.combiner = MPIDBG_COMBINER_NAMED;
    type->record.committed = true;
    snprintf(type->label.name, sizeof type->label.name, "%s", name);
    catalog_add_predefined(MPIDBG_OBJECT_DATATYPE, &type->record.object, handle, type->label.name);
}

void datatypes_init(void)
{
#define ADD_SCALAR(name, type, rules)                                                              \
    add_predefined(MPI_##name, "MPI_" #name, sizeof(type), alignof(type), 0);
#define ADD_PAIR(name, type)                                                                       \
    add_predefined(MPI_##name, "MPI_" #name, sizeof(type), alignof(type),                          \
                   offsetof(struct pair_##name, index));
    SCALARS(ADD_SCALAR)
    PAIRS(ADD_PAIR)
}

struct datatype *datatype_find(struct call *call, MPI_Datatype handle)
{
    struct datatype *type = catalog_find(MPIDBG_OBJECT_DATATYPE, handle);
    return require(call, type, MPI_ERR_TYPE) ? type : NULL;
}

static bool is_derived(const struct datatype *type)
{
    return type->record.combiner != MPIDBG_COMBINER_NAMED;
}

MPI_Datatype datatype_publish(const struct call *call, struct datatype *type)
{
    record_shape(type);
    type->record.object.name = type->label.name;
    mpiq_label_describe(&type->label, &type->record);
    return catalog_add(call, MPIDBG_OBJECT_DATATYPE, &type->record.object);
}

void datatype_release(struct datatype *type) /* NOLINT(misc-no-recursion): down its parts */
{
    if (--type->references > 0)
        return;
    struct mpiq_datatype *record = &type->record;
    mpiq_unlink(&record->object.link);
    for (int i = 0; i < record->part_count; i++)
        datatype_release((struct datatype *)record->parts[i]);
    free((void *)record->integers.items);
    free((void *)record->addresses.items);
    free((void *)record->parts);
    type_map_deinit(&type->map);
    free(type);
}

int MPI_Type_commit(MPI_Datatype *handle)
{
    struct call *call = ENTER();
    struct datatype *type = datatype_find(call, *handle);
    if (type)
        type->record.committed = true;
    return leave(call);
}

int MPI_Type_free(MPI_Datatype *handle)
{
    struct call *call = ENTER();
    struct datatype *type = datatype_find(call, *handle);
    if (type && require(call, is_derived(type) && type->holds > 0, MPI_ERR_TYPE)) {
        if (--type->holds == 0)
            type->record.object.flags |= MPIDBG_OBJECT_INFO_FREED_HANDLE;
        datatype_release(type);
        *handle = MPI_DATATYPE_NULL;
    }
    return leave(call);
}

int MPI_Type_size(MPI_Datatype handle, int *size)
{
    struct call *call = ENTER();
    const struct datatype *type = datatype_find(call, handle);
    if (type)
        *size = type->record.size <= INT32_MAX ? (int)type->record.size : MPI_UNDEFINED;
    return leave(call);
}

int MPI_Type_get_extent(MPI_Datatype handle, MPI_Aint *lower, MPI_Aint *extent)
{
    struct call *call = ENTER();
    const struct datatype *type = datatype_find(call, handle);
    if (type) {
        *lower = type->record.lower_bound;
        *extent = type->record.extent;
    }
    return leave(call);
}

int MPI_Type_get_true_extent(MPI_Datatype handle, MPI_Aint *lower, MPI_Aint *extent)
{
    struct call *call = ENTER();
    const struct datatype *type = datatype_find(call, handle);
    if (type) {
        *lower = type->record.true_lower_bound;
        *extent = type->record.true_extent;
    }
    return leave(call);
}

_Static_assert((int)MPI_COMBINER_SUBARRAY == MPIDBG_COMBINER_SUBARRAY &&
                   (int)MPI_COMBINER_RESIZED == MPIDBG_COMBINER_RESIZED &&
                   (int)MPI_ORDER_FORTRAN == MPIDBG_ORDER_FORTRAN,
               "combiners and orders go into the records as they are");

int MPI_Type_get_envelope(MPI_Datatype handle, int *integers, int *addresses, int *parts,
                          int *combiner)
{
    struct call *call = ENTER();
    const struct datatype *type = datatype_find(call, handle);
    if (type) {
        *integers = (int)type->record.integers.count;
        *addresses = (int)type->record.addresses.count;
        *parts = type->record.part_count;
        *combiner = type->record.combiner;
    }
    return leave(call);
}

static MPI_Datatype hold_again(struct datatype *type)
{
    if (is_derived(type)) {
        type->holds++;
        type->references++;
        type->record.object.flags &= ~MPIDBG_OBJECT_INFO_FREED_HANDLE;
    }
    return datatype_handle(type);
}

int MPI_Type_get_contents(MPI_Datatype handle, int integer_room, int address_room, int part_room,
                          int *integers, MPI_Aint *addresses, MPI_Datatype *parts)
{
    struct call *call = ENTER();
    const struct datatype *type = datatype_find(call, handle);
    if (!type || !require(call, is_derived(type), MPI_ERR_TYPE))
        return leave(call);
    const struct mpiq_datatype *record = &type->record;
    bool fits = integer_room >= record->integers.count && address_room >= record->addresses.count &&
                part_room >= record->part_count;
    if (!require(call, fits, MPI_ERR_ARG))
        return leave(call);
    for (int64_t i = 0; i < record->integers.count; i++)
        integers[i] = (int)record->integers.items[i];
    for (int64_t i = 0; i < record->addresses.count; i++)
        addresses[i] = record->addresses.items[i];
    for (int i = 0; i < record->part_count; i++)
        parts[i] = hold_again((struct datatype *)record->parts[i]);
    return leave(call);
}

int MPI_Type_set_name(MPI_Datatype handle, const char *name)
{
    struct call *call = ENTER();
    struct datatype *type = datatype_find(call, handle);
    if (type && require(call, name, MPI_ERR_ARG))
        snprintf(type->label.name, sizeof type->label.name, "%s", name);
    return leave(call);
}

int MPI_Type_get_name(MPI_Datatype handle, char *name, int *length)
{
    struct call *call = ENTER();
    const struct datatype *type = datatype_find(call, handle);
    if (type)
        *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", type->label.name);
    return leave(call);
}

int MPI_Get_address(const void *place, MPI_Aint *address)
{
    *address = (MPI_Aint)place;
    return MPI_SUCCESS;
}
