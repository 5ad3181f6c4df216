/* The calls that build datatypes. Each keeps its arguments in the order of MPI_Type_get_contents,
 * and then lays out its blocks. */
#include "sample_runtime/datatype.h"

#include <stdlib.h>

/* A datatype with these parts and no numbers yet; or NULL, with an error. */
static struct datatype *begin(struct call *call, enum mpidbg_combiner_t combiner, int part_count,
                              const MPI_Datatype *handles)
{
    for (int i = 0; i < part_count; i++)
        datatype_find(call, handles[i]);
    if (call->error)
        return NULL;
    struct datatype *type = allocate(sizeof *type);
    struct mpiq_datatype **parts = allocate(part_count * sizeof(struct mpiq_datatype *));
    for (int i = 0; i < part_count; i++) {
        struct datatype *part = datatype_find(call, handles[i]);
        part->references++;
        parts[i] = &part->record;
    }
    type->record.combiner = combiner;
    type->record.parts = parts;
    type->record.part_count = part_count;
    return type;
}

static int finish(struct call *call, struct datatype *type, MPI_Datatype *made)
{
    if (type)
        *made = datatype_publish(call, type);
    return leave(call);
}

static const struct datatype *part_of(const struct datatype *type, int index)
{
    return (const struct datatype *)type->record.parts[index];
}

/* Room for that many more numbers. */
static int64_t *extend(struct mpiq_numbers *numbers, int count)
{
    int64_t *items =
        allocated(reallocarray((void *)numbers->items, numbers->count + count + 1, sizeof *items));
    *numbers = (struct mpiq_numbers){items, numbers->count + count};
    return items + numbers->count - count;
}

static void keep_integers(struct datatype *type, int count, const int *values)
{
    int64_t *room = extend(&type->record.integers, count);
    for (int i = 0; i < count; i++)
        room[i] = values[i];
}

static void keep_addresses(struct datatype *type, int count, const MPI_Aint *values)
{
    int64_t *room = extend(&type->record.addresses, count);
    for (int i = 0; i < count; i++)
        room[i] = values[i];
}

static void require_counts(struct call *call, int count, const int *counts)
{
    for (int i = 0; i < count; i++)
        require(call, counts[i] >= 0, MPI_ERR_COUNT);
}

int MPI_Type_dup(MPI_Datatype element, MPI_Datatype *made)
{
    struct call *call = ENTER();
    struct datatype *type = begin(call, MPIDBG_COMBINER_DUP, 1, &element);
    if (type) {
        type_map_add(&type->map, 0, 1, &part_of(type, 0)->map);
        type->record.committed = part_of(type, 0)->record.committed;
    }
    return finish(call, type, made);
}

int MPI_Type_contiguous(int count, MPI_Datatype element, MPI_Datatype *made)
{
    struct call *call = ENTER();
    require_counts(call, 1, &count);
    struct datatype *type = begin(call, MPIDBG_COMBINER_CONTIGUOUS, 1, &element);
    if (type) {
        keep_integers(type, 1, &count);
        type_map_add(&type->map, 0, count, &part_of(type, 0)->map);
    }
    return finish(call, type, made);
}

int MPI_Type_create_resized(MPI_Datatype element, MPI_Aint lower, MPI_Aint extent,
                            MPI_Datatype *made)
{
    struct call *call = ENTER();
    struct datatype *type = begin(call, MPIDBG_COMBINER_RESIZED, 1, &element);
    if (type) {
        keep_addresses(type, 2, (MPI_Aint[]){lower, extent});
        type_map_add(&type->map, 0, 1, &part_of(type, 0)->map);
        type_map_resize(&type->map, lower, extent);
    }
    return finish(call, type, made);
}

/* ---- Blocks at equal distances ---- */

static int make_vector(struct call *call, enum mpidbg_combiner_t combiner, int count, int length,
                       MPI_Aint stride, MPI_Datatype element, MPI_Datatype *made)
{
    require_counts(call, 2, (int[]){count, length});
    struct datatype *type = begin(call, combiner, 1, &element);
    if (!type)
        return leave(call);
    const struct type_map *part = &part_of(type, 0)->map;
    keep_integers(type, 2, (int[]){count, length});
    if (combiner == MPIDBG_COMBINER_HVECTOR) {
        keep_addresses(type, 1, &stride);
    } else {
        keep_integers(type, 1, (int[]){(int)stride});
        stride *= type_map_extent(part);
    }
    for (int i = 0; i < count; i++)
        type_map_add(&type->map, i * stride, length, part);
    return finish(call, type, made);
}

int MPI_Type_vector(int count, int length, int stride, MPI_Datatype element, MPI_Datatype *made)
{
    return make_vector(ENTER(), MPIDBG_COMBINER_VECTOR, count, length, stride, element, made);
}

int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype element,
                            MPI_Datatype *made)
{
    return make_vector(ENTER(), MPIDBG_COMBINER_HVECTOR, count, length, stride, element, made);
}

/* ---- Blocks anywhere ---- */

struct block_list {
    enum mpidbg_combiner_t combiner;
    int count;
    const int *lengths;           /* only one in the block forms */
    const int *offsets;           /* in elements, for the two indexed forms */
    const MPI_Aint *byte_offsets; /* for the others */
    const MPI_Datatype *elements; /* only one, except in a struct */
};

static int make_blocks(struct call *call, struct block_list list, MPI_Datatype *made)
{
    bool is_struct = list.combiner == MPIDBG_COMBINER_STRUCT;
    bool has_one_length = list.combiner == MPIDBG_COMBINER_INDEXED_BLOCK ||
                          list.combiner == MPIDBG_COMBINER_HINDEXED_BLOCK;
    int length_count = has_one_length ? 1 : list.count;
    require_counts(call, 1, &list.count);
    require_counts(call, length_count, list.lengths);
    require(call, list.count == 0 || list.offsets || list.byte_offsets, MPI_ERR_ARG);
    struct datatype *type = begin(call, list.combiner, is_struct ? list.count : 1, list.elements);
    if (!type)
        return leave(call);
    keep_integers(type, 1, &list.count);
    keep_integers(type, length_count, list.lengths);
    if (list.offsets)
        keep_integers(type, list.count, list.offsets);
    else
        keep_addresses(type, list.count, list.byte_offsets);
    for (int i = 0; i < list.count; i++) {
        const struct type_map *part = &part_of(type, is_struct ? i : 0)->map;
        int64_t offset =
            list.offsets ? list.offsets[i] * type_map_extent(part) : list.byte_offsets[i];
        type_map_add(&type->map, offset, list.lengths[has_one_length ? 0 : i], part);
    }
    if (is_struct)
        type_map_pad(&type->map);
    return finish(call, type, made);
}

#define BLOCKS(combiner, ...) ((struct block_list){MPIDBG_COMBINER_##combiner, __VA_ARGS__})

int MPI_Type_indexed(int count, const int *lengths, const int *offsets, MPI_Datatype element,
                     MPI_Datatype *made)
{
    return make_blocks(ENTER(), BLOCKS(INDEXED, count, lengths, offsets, NULL, &element), made);
}

int MPI_Type_create_hindexed(int count, const int *lengths, const MPI_Aint *offsets,
                             MPI_Datatype element, MPI_Datatype *made)
{
    return make_blocks(ENTER(), BLOCKS(HINDEXED, count, lengths, NULL, offsets, &element), made);
}

int MPI_Type_create_indexed_block(int count, int length, const int *offsets, MPI_Datatype element,
                                  MPI_Datatype *made)
{
    return make_blocks(ENTER(), BLOCKS(INDEXED_BLOCK, count, &length, offsets, NULL, &element),
                       made);
}

int MPI_Type_create_hindexed_block(int count, int length, const MPI_Aint *offsets,
                                   MPI_Datatype element, MPI_Datatype *made)
{
    return make_blocks(ENTER(), BLOCKS(HINDEXED_BLOCK, count, &length, NULL, offsets, &element),
                       made);
}

int MPI_Type_create_struct(int count, const int *lengths, const MPI_Aint *offsets,
                           const MPI_Datatype *elements, MPI_Datatype *made)
{
    return make_blocks(ENTER(), BLOCKS(STRUCT, count, lengths, NULL, offsets, elements), made);
}

/* ---- Subarrays ---- */

int MPI_Type_create_subarray(int ndims, const int *sizes, const int *subsizes, const int *starts,
                             int order, MPI_Datatype element, MPI_Datatype *made)
{
    struct call *call = ENTER();
    require(call, ndims > 0 && (order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN), MPI_ERR_ARG);
    for (int i = 0; i < ndims; i++)
        require(call, subsizes[i] > 0 && starts[i] >= 0 && subsizes[i] <= sizes[i] - starts[i],
                MPI_ERR_ARG);
    struct datatype *type = begin(call, MPIDBG_COMBINER_SUBARRAY, 1, &element);
    if (!type)
        return leave(call);
    keep_integers(type, 1, &ndims);
    keep_integers(type, ndims, sizes);
    keep_integers(type, ndims, subsizes);
    keep_integers(type, ndims, starts);
    keep_integers(type, 1, &order);
    /* Each dimension, from the fastest on, selects from an array of what the last one made. */
    type_map_add(&type->map, 0, 1, &part_of(type, 0)->map);
    for (int i = 0; i < ndims; i++) {
        int dimension = order == MPI_ORDER_C ? ndims - 1 - i : i;
        struct type_map inner = type->map;
        int64_t extent = type_map_extent(&inner);
        type->map = (struct type_map){0};
        type_map_add(&type->map, starts[dimension] * extent, subsizes[dimension], &inner);
        type_map_resize(&type->map, 0, sizes[dimension] * extent);
        type_map_deinit(&inner);
    }
    return finish(call, type, made);
}
