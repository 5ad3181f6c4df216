#include "diagnosis/table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct table_slot {
    struct key key;
    int value;
    bool used;
};

struct kept_text {
    int number;
    char text[];
};

/* Seeded by an address, so that a file cannot be written to collide. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    static const char seed;
    hash = (hash ^ word ^ (uintptr_t)&seed) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 29;
}

static struct table_slot *slot_of(const struct table *table, struct key key)
{
    uint64_t words[2];
    memcpy(words, &key, sizeof words);
    for (size_t place = mix(mix(0, words[0]), words[1]);; place++) {
        struct table_slot *slot = &table->slots[place & (table->capacity - 1)];
        if (!slot->used || !memcmp(&slot->key, &key, sizeof key))
            return slot;
    }
}

void table_deinit(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}

int table_get(const struct table *table, struct key key)
{
    const struct table_slot *slot = table->count ? slot_of(table, key) : NULL;
    return slot && slot->used ? slot->value : NONE;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 16;
    table->slots = xcalloc(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].used)
            *slot_of(table, old.slots[i].key) = old.slots[i];
    }
    free(old.slots);
}

int *table_at(struct table *table, struct key key)
{
    if (table->count >= table->capacity / 4 * 3)
        grow(table);
    struct table_slot *slot = slot_of(table, key);
    if (!slot->used) {
        *slot = (struct table_slot){key, NONE, true};
        table->count++;
    }
    return &slot->value;
}

struct key wide_key(uint64_t wide, int32_t c, int32_t d)
{
    return (struct key){(int32_t)wide, (int32_t)(wide >> 32), c, d};
}

void texts_deinit(struct texts *texts)
{
    for (size_t i = 0; i < texts->kept.count; i++)
        free(texts->kept.items[i]);
    free(texts->kept.items);
    table_deinit(&texts->by_hash);
    *texts = (struct texts){0};
}

const char *text_keep(struct texts *texts, const char *text)
{
    size_t length = strlen(text);
    uint64_t hash = length;
    for (size_t done = 0; done < length; done += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + done, length - done < sizeof word ? length - done : sizeof word);
        hash = mix(hash, word);
    }
    for (int collisions = 0;; collisions++) {
        int *number = table_at(&texts->by_hash, wide_key(hash, collisions, 0));
        if (*number == NONE) {
            struct kept_text *kept = xcalloc(1, sizeof *kept + length + 1);
            kept->number = *number = (int)texts->kept.count;
            *vector_append(&texts->kept) = kept;
            return memcpy(kept->text, text, length);
        }
        if (!strcmp(texts->kept.items[*number]->text, text))
            return texts->kept.items[*number]->text;
    }
}

int text_number(const char *kept)
{
    int number;
    memcpy(&number, kept - offsetof(struct kept_text, text), sizeof number);
    return number;
}
