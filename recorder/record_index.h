/* Finds records by handle. Entries are members of the records, so adding one cannot fail. */
#ifndef MPIQ_RECORDER_RECORD_INDEX_H
#define MPIQ_RECORDER_RECORD_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct entry {
    struct entry *next;
    uint64_t key;
};

enum { INDEX_FIRST_BITS = 6 };

struct record_index {
    struct entry **buckets;
    unsigned shift; /* 64 less the logarithm of the number of buckets */
    size_t count;
    struct entry *first_buckets[1 << INDEX_FIRST_BITS];
};

#define EMPTY_INDEX(name)                                                                          \
    {                                                                                              \
        .buckets = (name).first_buckets, .shift = 64 - INDEX_FIRST_BITS                            \
    }

static inline struct entry **index_bucket(const struct record_index *index, uint64_t key)
{
    return &index->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> index->shift];
}

/* The newest entry with the key, or NULL. */
static inline struct entry *index_find(const struct record_index *index, uint64_t key)
{
    struct entry *entry = *index_bucket(index, key);
    while (entry && __builtin_expect(entry->key != key, 0))
        entry = entry->next;
    return entry;
}

/* The record whose member `entry` that is, or NULL. */
#define INDEX_FIND(index, key, type)                                                               \
    ({                                                                                             \
        struct entry *found_ = index_find(index, key);                                             \
        found_ ? (type *)((char *)found_ - offsetof(type, entry)) : NULL;                          \
    })

void index_grow(struct record_index *index);

static inline void index_add(struct record_index *index, struct entry *entry, uint64_t key)
{
    struct entry **bucket = index_bucket(index, key);
    *entry = (struct entry){*bucket, key};
    *bucket = entry;
    if (++index->count >> (64 - index->shift))
        index_grow(index);
}

/* Does nothing to an entry that is not in the index. */
static inline void index_remove(struct record_index *index, struct entry *entry)
{
    for (struct entry **link = index_bucket(index, entry->key); *link; link = &(*link)->next)
        if (*link == entry) {
            *link = entry->next;
            index->count--;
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
