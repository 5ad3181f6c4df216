/* A set of target addresses that can be asked while it grows, as an address_map cannot. */
#ifndef MPIQ_READERS_ADDRESS_SET_H
#define MPIQ_READERS_ADDRESS_SET_H

#include "readers/arena.h"

/* Zero it to begin. */
struct address_set {
    mqs_taddr_t *slots;
    size_t count, capacity;
};

/* Adds an address and says whether it was new. It is false also for 0, and when out of memory. */
bool address_set_add(struct plugin_arena *arena, struct address_set *set, mqs_taddr_t address);

#endif
