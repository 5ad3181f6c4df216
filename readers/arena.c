#include "readers/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

enum { BLOCK_SIZE = 32 * 1024, ARENA_LIMIT = INT32_MAX };

struct plugin_arena_block {
    struct plugin_arena_block *next;
    size_t size;
    size_t used;
    alignas(max_align_t) unsigned char bytes[];
};

/* A block made for one large item goes second, so that the first keeps serving small ones. */
static struct plugin_arena_block *add_block(struct plugin_arena *arena, size_t needed)
{
    bool large = needed > BLOCK_SIZE / 4;
    size_t size = large ? needed : BLOCK_SIZE;
    if (size > ARENA_LIMIT - arena->total)
        return NULL;
    struct plugin_arena_block *block = arena->host->mqs_malloc_fp(sizeof *block + size);
    if (!block)
        return NULL;
    struct plugin_arena_block **link =
        large && arena->blocks ? &arena->blocks->next : &arena->blocks;
    *block = (struct plugin_arena_block){.next = *link, .size = size};
    *link = block;
    arena->total += size;
    return block;
}

void *plugin_arena_allocate_raw(struct plugin_arena *arena, size_t count, size_t size)
{
    if (arena->exhausted || (size && count > ARENA_LIMIT / size)) {
        arena->exhausted = true;
        return NULL;
    }
    size_t needed = (count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct plugin_arena_block *block = arena->blocks;
    if (!block || needed > block->size - block->used)
        block = add_block(arena, needed);
    if (!block) {
        arena->exhausted = true;
        return NULL;
    }
    void *memory = block->bytes + block->used;
    block->used += needed;
    return memory;
}

void *plugin_arena_allocate(struct plugin_arena *arena, size_t count, size_t size)
{
    void *memory = plugin_arena_allocate_raw(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void plugin_arena_deinit(struct plugin_arena *arena)
{
    while (arena->blocks) {
        struct plugin_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        arena->host->mqs_free_fp(block);
    }
    arena->total = 0;
}

void plugin_arena_adopt(struct plugin_arena *arena, struct plugin_arena *other)
{
    struct plugin_arena_block **end = &arena->blocks;
    while (*end)
        end = &(*end)->next;
    *end = other->blocks;
    arena->exhausted |= other->exhausted || other->total > ARENA_LIMIT - arena->total;
    arena->total += other->total;
    other->blocks = NULL;
    other->total = 0;
}

bool plugin_arena_reserve(struct plugin_arena *arena, void *items, size_t count, size_t *capacity,
                          size_t size, size_t wanted)
{
    if (wanted <= *capacity)
        return true;
    void *array, *moved = plugin_arena_allocate_raw(arena, wanted, size);
    if (!moved)
        return false;
    memcpy(&array, items, sizeof array);
    if (count)
        memcpy(moved, array, count * size);
    memcpy(items, &moved, sizeof moved);
    *capacity = wanted;
    return true;
}

bool plugin_arena_grow(struct plugin_arena *arena, void *items, size_t count, size_t *capacity,
                       size_t size)
{
    if (count >= *capacity &&
        !plugin_arena_reserve(arena, items, count, capacity, size, count ? 2 * count : 2))
        return false;
    char *array;
    memcpy(&array, items, sizeof array);
    memset(array + count * size, 0, size);
    return true;
}
