/* Where a datatype has its data, as runs of bytes in the order in which they travel. */
#ifndef MPIQ_SAMPLE_TYPE_MAP_H
#define MPIQ_SAMPLE_TYPE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct run {
    int64_t offset, bytes;
};

/* Empty when zeroed. */
struct type_map {
    struct run *runs;
    size_t run_count, run_capacity;
    int64_t size;
    int64_t lower, upper;           /* the bounds, which give the distance between items */
    int64_t true_lower, true_upper; /* of the data alone */
    int alignment;                  /* the strictest of its basic types; 0 while it has none */
    bool is_resized;                /* the bounds were set by hand, here or in a part */
};

static inline int64_t type_map_extent(const struct type_map *map)
{
    return map->upper - map->lower;
}

/* Whether any number of items form one run that begins at the buffer's address. */
bool type_map_is_dense(const struct type_map *map);

void type_map_add_basic(struct type_map *map, int64_t offset, int64_t bytes, int alignment);

/* Adds `count` items of `part`, the first of them at `offset`. */
void type_map_add(struct type_map *map, int64_t offset, int64_t count, const struct type_map *part);

/* Pads the extent as a C compiler pads a struct, unless the bounds were set by hand. */
void type_map_pad(struct type_map *map);

void type_map_resize(struct type_map *map, int64_t lower, int64_t extent);
void type_map_deinit(struct type_map *map);

#endif
