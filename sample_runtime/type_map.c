#include "sample_runtime/type_map.h"

#include "sample_runtime/fatal.h"

#include <stdlib.h>
#include <sys/param.h>

bool type_map_is_dense(const struct type_map *map)
{
    return map->run_count == 1 && map->runs[0].offset == 0 && map->size == type_map_extent(map);
}

static void add_run(struct type_map *map, struct run run)
{
    bool is_first = map->run_count == 0;
    map->size += run.bytes;
    map->true_lower = is_first ? run.offset : MIN(map->true_lower, run.offset);
    map->true_upper = MAX(is_first ? INT64_MIN : map->true_upper, run.offset + run.bytes);
    if (!is_first) {
        struct run *last = &map->runs[map->run_count - 1];
        if (last->offset + last->bytes == run.offset) {
            last->bytes += run.bytes;
            return;
        }
    }
    if (map->run_count == map->run_capacity) {
        map->run_capacity = 2 * map->run_capacity + 1;
        map->runs = allocated(reallocarray(map->runs, map->run_capacity, sizeof *map->runs));
    }
    map->runs[map->run_count++] = run;
}

/* Bounds that were set by hand prevail over those of the data. Call it before adding the runs. */
static void add_bounds(struct type_map *map, int64_t lower, int64_t upper, bool is_resized)
{
    if (map->is_resized && !is_resized)
        return;
    bool replaces = !map->is_resized && (is_resized || map->run_count == 0);
    map->lower = replaces ? lower : MIN(map->lower, lower);
    map->upper = replaces ? upper : MAX(map->upper, upper);
    map->is_resized = is_resized;
}

void type_map_add_basic(struct type_map *map, int64_t offset, int64_t bytes, int alignment)
{
    add_bounds(map, offset, offset + bytes, false);
    add_run(map, (struct run){offset, bytes});
    map->alignment = MAX(map->alignment, alignment);
}

void type_map_add(struct type_map *map, int64_t offset, int64_t count, const struct type_map *part)
{
    if (count == 0 || (part->run_count == 0 && !part->is_resized))
        return;
    int64_t extent = type_map_extent(part), last = offset + (count - 1) * extent;
    add_bounds(map, MIN(offset, last) + part->lower, MAX(offset, last) + part->upper,
               part->is_resized);
    map->alignment = MAX(map->alignment, part->alignment);
    if (type_map_is_dense(part)) {
        add_run(map, (struct run){offset, count * extent});
        return;
    }
    for (int64_t item = 0; item < count; item++)
        for (size_t i = 0; i < part->run_count; i++)
            add_run(map, (struct run){offset + item * extent + part->runs[i].offset,
                                      part->runs[i].bytes});
}

void type_map_pad(struct type_map *map)
{
    if (!map->is_resized && map->alignment)
        map->upper = map->lower + roundup(type_map_extent(map), map->alignment);
}

void type_map_resize(struct type_map *map, int64_t lower, int64_t extent)
{
    map->lower = lower;
    map->upper = lower + extent;
    map->is_resized = true;
}

void type_map_deinit(struct type_map *map)
{
    free(map->runs);
    *map = (struct type_map){0};
}
