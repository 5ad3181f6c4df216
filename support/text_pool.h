/* Keeps each distinct text once, so that texts can be compared, and used as keys, by address. */
#ifndef MPIQ_SUPPORT_TEXT_POOL_H
#define MPIQ_SUPPORT_TEXT_POOL_H

#include "support/arena.h"
#include "support/hash_table.h"

/* Zero it to begin. */
struct text_pool {
    HASH_TABLE_OF(uint64_t, const char *) by_hash; /* its `count` is the number of texts */
    struct arena arena;
};

void text_pool_deinit(struct text_pool *pool);

/* The pool's copy of the text, which is added if it is new. It lasts as long as the pool. */
const char *text_intern(struct text_pool *pool, const char *text) __attribute__((returns_nonnull));

/* The pool's copy, or NULL if it has none. */
const char *text_pool_find(const struct text_pool *pool, const char *text);

/* How many texts its pool had before this one, which must come from text_intern. */
int text_number(const char *interned);

#endif
