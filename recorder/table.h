/* Finds records by handle. Entries are members of the records, so adding one cannot fail. */
#ifndef MPIQ_RECORDER_TABLE_H
#define MPIQ_RECORDER_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct entry {
    struct entry *next;
    uint64_t key;
};

enum { TABLE_FIRST_BITS = 6 };

struct table {
    struct entry **buckets;
    unsigned shift; /* 64 less the logarithm of the number of buckets */
    size_t count;
    struct entry *first_buckets[1 << TABLE_FIRST_BITS];
};

#define EMPTY_TABLE(name)                                                                          \
    {                                                                                              \
        .buckets = (name).first_buckets, .shift = 64 - TABLE_FIRST_BITS                            \
    }

static inline struct entry **table_bucket(const struct table *table, uint64_t key)
{
    return &table->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> table->shift];
}

/* The newest entry with the key, or NULL. */
static inline struct entry *table_find(const struct table *table, uint64_t key)
{
    struct entry *entry = *table_bucket(table, key);
    while (entry && __builtin_expect(entry->key != key, 0))
        entry = entry->next;
    return entry;
}

/* The record whose member `entry` that is, or NULL. */
#define TABLE_FIND(table, key, type)                                                               \
    ({                                                                                             \
        struct entry *found_ = table_find(table, key);                                             \
        found_ ? (type *)((char *)found_ - offsetof(type, entry)) : NULL;                          \
    })

void table_grow(struct table *table);

static inline void table_add(struct table *table, struct entry *entry, uint64_t key)
{
    struct entry **bucket = table_bucket(table, key);
    *entry = (struct entry){*bucket, key};
    *bucket = entry;
    if (++table->count >> (64 - table->shift))
        table_grow(table);
}

/* Does nothing to an entry that is not in the table. */
static inline void table_remove(struct table *table, struct entry *entry)
{
    for (struct entry **link = table_bucket(table, entry->key); *link; link = &(*link)->next)
        if (*link == entry) {
            *link = entry->next;
            table->count--;
            return;
        }
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ (hash >> 31)) * UINT64_C(0xd6e8feb86659fd93) + value + 1;
    hash = (hash ^ (hash >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

uint64_t hash_text(const char *text);

#endif
