#include "sample_runtime/data.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* With MPI_BOTTOM the base is NULL and the offset an address, which C's pointers cannot add. */
static void *address_at(const void *base, int64_t offset)
{
    return (void *)((uintptr_t)base + (uintptr_t)offset);
}

static int64_t item_extent(struct data data)
{
    return data.type ? type_map_extent(&data.type->map) : 1;
}

struct data data_describe(struct call *call, const void *base, int count, MPI_Datatype handle)
{
    struct datatype *type = datatype_find(call, handle);
    if (type && require(call, type->record.committed, MPI_ERR_TYPE) &&
        require(call, count >= 0, MPI_ERR_COUNT))
        return (struct data){base, count, type};
    return (struct data){0};
}

int64_t data_bytes(struct data data)
{
    return data.type ? data.count * data.type->map.size : data.count;
}

bool data_is_packed(struct data data)
{
    return !data.type || type_map_is_dense(&data.type->map);
}

struct data data_slice(struct data data, int64_t first, int64_t count)
{
    return (struct data){address_at(data.base, first * item_extent(data)), count, data.type};
}

static void copy_runs(struct data data, char *packed, int64_t bytes, bool packing)
{
    const struct run whole = {0, bytes};
    const struct run *runs = data_is_packed(data) ? &whole : data.type->map.runs;
    size_t run_count = runs == &whole ? 1 : data.type->map.run_count;
    for (int64_t item = 0, done = 0; done < bytes; item++) {
        for (size_t i = 0; i < run_count && done < bytes; i++) {
            void *place = address_at(data.base, item * item_extent(data) + runs[i].offset);
            int64_t length = MIN(runs[i].bytes, bytes - done);
            memcpy(packing ? packed + done : place, packing ? place : packed + done, length);
            done += length;
        }
    }
}

void *data_pack(struct data data)
{
    char *packed = allocate(data_bytes(data));
    copy_runs(data, packed, data_bytes(data), true);
    return packed;
}

void data_unpack(struct data data, const void *packed, int64_t bytes)
{
    copy_runs(data, (char *)packed, bytes, false);
}

void data_copy(struct data from, struct data to)
{
    void *packed = data_pack(from);
    data_unpack(to, packed, data_bytes(from));
    free(packed);
}

/* A reduction may copy whole items, padding included, so the room covers the bounds too. */
void *data_allocate(struct data *data)
{
    int64_t lower = 0, upper = data->count;
    if (data->type && data->count) {
        const struct type_map *map = &data->type->map;
        int64_t last = (data->count - 1) * type_map_extent(map);
        lower = MIN(map->lower, map->true_lower) + MIN(last, 0);
        upper = MAX(map->upper, map->true_upper) + MAX(last, 0);
    }
    void *memory = allocate(upper - lower);
    data->base = address_at(memory, -lower);
    return memory;
}

void *data_duplicate(struct data *data)
{
    struct data original = *data;
    void *memory = data_allocate(data);
    data_copy(original, *data);
    return memory;
}
