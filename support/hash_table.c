/* Entries lie in one array. An index with open addressing, at most three quarters full, finds them.
 */
#include "support/hash_table.h"

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

struct hash_slot {
    uint32_t hash;
    uint32_t entry; /* counts from 1; 0 marks a free slot */
};

/* The seed is an address, which differs from run to run. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    static const char seed;
    hash = (hash ^ word ^ (uintptr_t)&seed) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    if (!size)
        return hash;
    for (word = 0; size; size--)
        word = word << 8 | *next++;
    return mix(hash, word);
}

static char *entry_at(const void *items, struct hash_shape shape, size_t number)
{
    return (char *)items + (number - 1) * shape.entry_size;
}

/* The slot that has the key, or else the free one where it belongs. */
static struct hash_slot *slot_of(const struct hash_index *index, const void *items,
                                 struct hash_shape shape, const void *key, uint32_t hash)
{
    for (size_t place = hash;; place++) {
        struct hash_slot *slot = &index->slots[place & (index->slot_count - 1)];
        if (!slot->entry || (slot->hash == hash &&
                             !memcmp(entry_at(items, shape, slot->entry), key, shape.key_size)))
            return slot;
    }
}

void *hash_table_find(const struct hash_index *index, const void *items, struct hash_shape shape,
                      const void *key)
{
    if (!index->slot_count)
        return NULL;
    uint32_t entry =
        slot_of(index, items, shape, key, (uint32_t)hash_bytes(key, shape.key_size))->entry;
    return entry ? entry_at(items, shape, entry) + shape.value_offset : NULL;
}

static size_t capacity_of(const struct hash_index *index)
{
    return index->slot_count / 4 * 3;
}

static void grow(struct hash_index *index)
{
    struct hash_index old = *index;
    index->slot_count = old.slot_count ? 2 * old.slot_count : 16;
    index->slots = xcalloc(index->slot_count, sizeof *index->slots);
    for (size_t i = 0; i < old.slot_count; i++) {
        if (!old.slots[i].entry)
            continue;
        size_t place = old.slots[i].hash;
        while (index->slots[place & (index->slot_count - 1)].entry)
            place++;
        index->slots[place & (index->slot_count - 1)] = old.slots[i];
    }
    free(old.slots);
}

void *hash_table_insert(struct hash_index *index, void *items_member, size_t *count,
                        struct hash_shape shape, const void *key, bool *is_new)
{
    void *items;
    memcpy(&items, items_member, sizeof items);
    if (*count == capacity_of(index)) {
        grow(index);
        items = xreallocarray(items, capacity_of(index), shape.entry_size);
        memcpy(items_member, &items, sizeof items);
    }
    uint32_t hash = (uint32_t)hash_bytes(key, shape.key_size);
    struct hash_slot *slot = slot_of(index, items, shape, key, hash);
    if (is_new)
        *is_new = !slot->entry;
    if (!slot->entry) {
        *count += 1;
        *slot = (struct hash_slot){hash, (uint32_t)*count};
        char *entry = memset(entry_at(items, shape, slot->entry), 0, shape.entry_size);
        memcpy(entry, key, shape.key_size);
    }
    return entry_at(items, shape, slot->entry) + shape.value_offset;
}

void hash_table_deinit(struct hash_index *index, void *items_member, size_t *count)
{
    void *items;
    memcpy(&items, items_member, sizeof items);
    free(items);
    memset(items_member, 0, sizeof items);
    free(index->slots);
    *index = (struct hash_index){0};
    *count = 0;
}
