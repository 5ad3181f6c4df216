#include "support/arena.h"

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Each block is twice as large as the last, so that a small arena stays small. */
enum { FIRST_BLOCK_BYTES = 512, LARGEST_BLOCK_BYTES = 256 << 10, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static char *reserve(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->left || !arena->blocks) {
        size_t usual = arena->blocks ? 2 * arena->blocks->size : FIRST_BLOCK_BYTES;
        usual = usual < LARGEST_BLOCK_BYTES ? usual : LARGEST_BLOCK_BYTES;
        arena->left = size > usual ? size : usual;
        struct arena_block *block = xreallocarray(NULL, 1, sizeof *block + arena->left);
        block->older = arena->blocks;
        block->size = arena->left;
        arena->blocks = block;
        arena->next = block->bytes;
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    return memset(reserve(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = reserve(arena, size + 1);
    copy[size] = '\0';
    return size ? memcpy(copy, bytes, size) : copy;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    struct arena_block **end = &arena->blocks;
    while (*end)
        end = &(*end)->older;
    *end = other->blocks;
    *other = (struct arena){0};
}

void arena_deinit(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
