/* Memory from the host's allocator that is all freed at once, and lists that grow in it. */
#ifndef MPIQ_READERS_ARENA_H
#define MPIQ_READERS_ARENA_H

#include "mqs_interface.h"

#include <stdbool.h>

struct plugin_arena {
    const mqs_basic_callbacks *host;
    struct plugin_arena_block *blocks;
    size_t total;
    bool exhausted; /* some allocation failed; whatever was built since must be dropped */
};

/* Zeroed room for `count` items, or NULL. Past 2 GiB in all, the arena counts as exhausted. */
void *plugin_arena_allocate(struct plugin_arena *arena, size_t count, size_t size);
/* The same, not zeroed. Room that is never written costs no memory. */
void *plugin_arena_allocate_raw(struct plugin_arena *arena, size_t count, size_t size);
void plugin_arena_deinit(struct plugin_arena *arena);

/* Takes over all of `other`'s memory, which stays where it is, and leaves `other` empty. */
void plugin_arena_adopt(struct plugin_arena *arena, struct plugin_arena *other);

/* How much of a list is known. The zero value claims nothing. */
enum extent { EXTENT_UNKNOWN, EXTENT_PARTIAL, EXTENT_WHOLE };

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
        enum extent extent;                                                                        \
    }

/* Appends a zeroed item and gives its address, or NULL. Earlier items may move. */
#define list_append(arena, list)                                                                   \
    (plugin_arena_grow((arena), &(list)->items, (list)->count, &(list)->capacity,                  \
                       sizeof *(list)->items)                                                      \
         ? &(list)->items[(list)->count++]                                                         \
         : NULL)

/* Makes room for `more` items at once. A list that grows by itself leaves its earlier copies in
 * the arena, which doubles the memory of a long one. */
#define list_reserve(arena, list, more)                                                            \
    plugin_arena_reserve((arena), &(list)->items, (list)->count, &(list)->capacity,                \
                         sizeof *(list)->items, (list)->count + (more))

bool plugin_arena_reserve(struct plugin_arena *arena, void *items, size_t count, size_t *capacity,
                          size_t size, size_t wanted);

/* For list_append: makes room for one more item. `items` is the address of the array's pointer. */
bool plugin_arena_grow(struct plugin_arena *arena, void *items, size_t count, size_t *capacity,
                       size_t size);

#endif
