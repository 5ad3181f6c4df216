#include "support/text_pool.h"

#include <string.h>

struct pooled_text {
    int number;
    char text[];
};

void text_pool_deinit(struct text_pool *pool)
{
    hash_deinit(&pool->by_hash);
    arena_deinit(&pool->arena);
}

/* A text whose hash is taken by another goes under the next free number, which *key becomes. */
static const char *search(const struct text_pool *pool, const char *text, uint64_t *key)
{
    *key = hash_bytes(text, strlen(text));
    for (const char **found; (found = hash_find(&pool->by_hash, *key)); ++*key) {
        if (!strcmp(*found, text))
            return *found;
    }
    return NULL;
}

const char *text_pool_find(const struct text_pool *pool, const char *text)
{
    uint64_t key;
    return search(pool, text, &key);
}

const char *text_intern(struct text_pool *pool, const char *text)
{
    uint64_t key;
    const char *found = search(pool, text, &key);
    if (found)
        return found;
    size_t size = strlen(text) + 1;
    struct pooled_text *pooled = arena_allocate(&pool->arena, sizeof *pooled + size);
    pooled->number = (int)pool->by_hash.count;
    return *hash_insert(&pool->by_hash, NULL, key) = memcpy(pooled->text, text, size);
}

int text_number(const char *interned)
{
    int number;
    memcpy(&number, interned - offsetof(struct pooled_text, text), sizeof number);
    return number;
}
