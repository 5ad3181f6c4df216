/* Memory for many small objects that are all freed together. */
#ifndef MPIQ_SUPPORT_ARENA_H
#define MPIQ_SUPPORT_ARENA_H

#include <stddef.h>

/* Zero it to begin. */
struct arena {
    struct arena_block *blocks; /* the newest first */
    char *next;
    size_t left;
};

/* Zeroed memory, aligned for pointers and 64-bit numbers. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* A copy of the bytes, with a NUL after them. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size)
    __attribute__((returns_nonnull));

/* Makes `arena` the owner of all that `other` has given out, and leaves `other` empty. */
void arena_adopt(struct arena *arena, struct arena *other);

/* Frees everything. The arena can be used again. */
void arena_deinit(struct arena *arena);

#endif
