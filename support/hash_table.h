/* The host's one hash table, typed by its key and its value.
 *
 *     HASH_TABLE_OF(struct channel_key, int) indexes = {0};
 *     *hash_insert(&indexes, NULL, {.from = 0, .to = 1}) = 7;
 *     const int *index = hash_find(&indexes, {.from = 0, .to = 1});
 *     hash_deinit(&indexes);
 *
 * Keys are compared byte by byte, so a key's type must have no padding. To use a text as a key,
 * intern it first (support/text_pool.h). Entries stay in the order of their insertion, and are
 * never removed. An insertion may move them all. */
#ifndef MPIQ_SUPPORT_HASH_TABLE_H
#define MPIQ_SUPPORT_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash_index {
    struct hash_slot *slots;
    size_t slot_count;
};

/* Zero it to begin. `items[i].key` and `items[i].value` are the `count` entries. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types and initializers */
#define HASH_TABLE_OF(key_type, value_type)                                                        \
    struct {                                                                                       \
        struct {                                                                                   \
            key_type key;                                                                          \
            value_type value;                                                                      \
        } * items;                                                                                 \
        size_t count;                                                                              \
        struct hash_index index;                                                                   \
    }

/* The address of the key's value, or NULL. The key is an expression or an initializer. */
#define hash_find(table, ...)                                                                      \
    ((__typeof__((table)->items->value) *)hash_table_find(                                         \
        &(table)->index, (table)->items, HASH_SHAPE(table), HASH_KEY(table, __VA_ARGS__)))

/* The address of the key's value, which is zeroed if it is new. `is_new` may be NULL. */
#define hash_insert(table, is_new, ...)                                                            \
    ((__typeof__((table)->items->value) *)hash_table_insert(&(table)->index, &(table)->items,      \
                                                            &(table)->count, HASH_SHAPE(table),    \
                                                            HASH_KEY(table, __VA_ARGS__), is_new))

/* Frees the table, which can then be used again. */
#define hash_deinit(table) hash_table_deinit(&(table)->index, &(table)->items, &(table)->count)

/* A hash that a file cannot be written to collide in, for keys of any length. */
uint64_t hash_bytes(const void *bytes, size_t size);

/* ---- What the macros use ---- */

#define HASH_KEY(table, ...) ((__typeof__((table)->items->key)[1]){__VA_ARGS__})
#define HASH_SHAPE(table)                                                                          \
    ((struct hash_shape){sizeof((table)->items->key),                                              \
                         offsetof(__typeof__(*(table)->items), value), sizeof *(table)->items})
/* NOLINTEND(bugprone-macro-parentheses) */

struct hash_shape {
    uint32_t key_size, value_offset, entry_size;
};

void *hash_table_find(const struct hash_index *index, const void *items, struct hash_shape shape,
                      const void *key);
void *hash_table_insert(struct hash_index *index, void *items_member, size_t *count,
                        struct hash_shape shape, const void *key, bool *is_new)
    __attribute__((returns_nonnull));
void hash_table_deinit(struct hash_index *index, void *items_member, size_t *count);

#endif
