#include "recorder/record_index.h"

#include <stdlib.h>

void index_grow(struct record_index *index)
{
    size_t old_count = (size_t)1 << (64 - index->shift);
    struct entry **old = index->buckets, **buckets = calloc(2 * old_count, sizeof *buckets);
    if (!buckets)
        return;
    index->buckets = buckets;
    index->shift--;
    /* Each chain splits in two and keeps its order, so that the newest entry stays first. */
    for (size_t i = 0; i < old_count; i++) {
        struct entry **ends[] = {&buckets[2 * i], &buckets[2 * i + 1]};
        for (struct entry *entry = old[i]; entry; entry = entry->next) {
            size_t half = index_bucket(index, entry->key) - &buckets[2 * i];
            *ends[half] = entry;
            ends[half] = &entry->next;
        }
        *ends[0] = *ends[1] = NULL;
    }
    if (old != index->first_buckets)
        free(old);
}

uint64_t hash_text(const char *text)
{
    uint64_t hash = 0;
    while (*text)
        hash = hash_mix(hash, (unsigned char)*text++);
    return hash;
}
