/* A map from target addresses to positions: add every entry, seal it, then look things up. */
#ifndef MPIQ_READERS_ADDRESS_MAP_H
#define MPIQ_READERS_ADDRESS_MAP_H

#include "readers/arena.h"

struct address_entry {
    mqs_taddr_t address;
    size_t position;
};

/* Zero it to begin. Sealing orders the entries by address, then by position. */
typedef LIST_OF(struct address_entry) address_map;

void address_map_add(struct plugin_arena *arena, address_map *map, mqs_taddr_t address,
                     size_t position);
void address_map_seal(address_map *map);

/* The lowest position that was added with this address, or -1. */
ptrdiff_t address_map_find(const address_map *map, mqs_taddr_t address);

/* The same, but -1 also if the address was added more than once. */
ptrdiff_t address_map_find_only(const address_map *map, mqs_taddr_t address);

/* How many times the address was added. */
size_t address_map_count(const address_map *map, mqs_taddr_t address);

#endif
