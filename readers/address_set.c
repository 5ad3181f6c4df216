#include "readers/address_set.h"

#include <stdint.h>

enum { FIRST_CAPACITY = 256 };

/* The slot that holds the address, or the free one where it belongs. */
static mqs_taddr_t *slot_of(const struct address_set *set, mqs_taddr_t address)
{
    size_t at = (size_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 32) % set->capacity;
    while (set->slots[at] && set->slots[at] != address)
        at = (at + 1) % set->capacity;
    return &set->slots[at];
}

static bool grow(struct plugin_arena *arena, struct address_set *set)
{
    struct address_set larger = {.count = set->count,
                                 .capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY};
    larger.slots = plugin_arena_allocate(arena, larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            *slot_of(&larger, set->slots[i]) = set->slots[i];
    *set = larger;
    return true;
}

bool address_set_add(struct plugin_arena *arena, struct address_set *set, mqs_taddr_t address)
{
    if (!address || (2 * set->count >= set->capacity && !grow(arena, set)))
        return false;
    mqs_taddr_t *slot = slot_of(set, address);
    if (*slot)
        return false;
    *slot = address;
    set->count++;
    return true;
}
