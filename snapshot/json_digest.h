/* A digest of a JSON text from its parser's events: the sum, over all values, of a hash of the
 * value and of the path to it. So the order of an object's members does not count. It tells a copy
 * from another record, and is no defence against a forged one. */
#ifndef MPIQ_SNAPSHOT_JSON_DIGEST_H
#define MPIQ_SNAPSHOT_JSON_DIGEST_H

#include "support/json_writer.h"

#include <stdint.h>
#include <string.h>

/* Zero it to begin. The caller stops at a depth past JSON_DEPTH_LIMIT. */
struct json_digest {
    uint64_t sum;
    uint64_t path; /* of the next value */
    int depth;
    uint64_t open_paths[JSON_DEPTH_LIMIT + 2];
};

/* What stands for values that are neither numbers nor strings. */
enum { DIGEST_NULL = -1001, DIGEST_FALSE, DIGEST_TRUE, DIGEST_OBJECT, DIGEST_ARRAY };

static inline uint64_t digest_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t digest_of_text(const char *text, size_t size)
{
    uint64_t hash = size, word = 0;
    if (size < sizeof word) {
        while (size--)
            word = word << 8 | (unsigned char)text[size];
        return digest_mix(hash << 56, word);
    }
    for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = digest_mix(hash, word);
    }
    memcpy(&word, text + size - sizeof word, sizeof word);
    return digest_mix(hash, word);
}

static inline void digest_add_value(struct json_digest *digest, uint64_t value)
{
    digest->sum += digest_mix(digest->path, value);
    digest->path += UINT64_C(0xd6e8feb86659fd93); /* to an array's next item */
}

/* `key` is any number that tells the member from the others of its object. */
static inline void digest_add_key(struct json_digest *digest, uint64_t key)
{
    digest->path = digest_mix(digest->open_paths[digest->depth - 1], key);
}

static inline void digest_open(struct json_digest *digest, uint64_t kind)
{
    digest_add_value(digest, kind);
    digest->open_paths[digest->depth++] = digest->path;
    digest->path = digest_mix(digest->path, kind);
}

static inline void digest_close(struct json_digest *digest)
{
    digest->path = digest->open_paths[--digest->depth];
}

#endif
