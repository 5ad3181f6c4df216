#include "readers/address_map.h"

#include "readers/sort.h"

void address_map_add(struct plugin_arena *arena, address_map *map, mqs_taddr_t address,
                     size_t position)
{
    struct address_entry *entry = list_append(arena, map);
    if (entry)
        *entry = (struct address_entry){address, position};
}

static int compare_entries(const void *first, const void *second)
{
    const struct address_entry *a = first, *b = second;
    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(a->position, b->position);
}

void address_map_seal(address_map *map)
{
    sort_items(map->items, map->count, sizeof *map->items, compare_entries);
}

static size_t first_not_below(const address_map *map, mqs_taddr_t address)
{
    size_t low = 0, high = map->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_at(const address_map *map, size_t at, mqs_taddr_t address)
{
    return at < map->count && map->items[at].address == address;
}

ptrdiff_t address_map_find(const address_map *map, mqs_taddr_t address)
{
    size_t at = first_not_below(map, address);
    return has_at(map, at, address) ? (ptrdiff_t)map->items[at].position : -1;
}

ptrdiff_t address_map_find_only(const address_map *map, mqs_taddr_t address)
{
    size_t at = first_not_below(map, address);
    bool is_only = has_at(map, at, address) && !has_at(map, at + 1, address);
    return is_only ? (ptrdiff_t)map->items[at].position : -1;
}

size_t address_map_count(const address_map *map, mqs_taddr_t address)
{
    size_t first = first_not_below(map, address), end = first;
    while (has_at(map, end, address))
        end++;
    return end - first;
}
