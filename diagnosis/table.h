/* Hash tables: from four integers to one, and of texts that are kept once. Zero them to begin. */
#ifndef MPIQ_DIAGNOSIS_TABLE_H
#define MPIQ_DIAGNOSIS_TABLE_H

#include "support/memory.h"

#include <stdint.h>

enum { NONE = -1 };

struct key {
    int32_t a, b, c, d;
};

struct table {
    struct table_slot *slots;
    size_t count, capacity;
};

void table_deinit(struct table *table);
/* NONE if the key is absent. */
int table_get(const struct table *table, struct key key);
/* The place of the key's value, which starts as NONE. Valid until the next table_at. */
int *table_at(struct table *table, struct key key);

struct key wide_key(uint64_t wide, int32_t c, int32_t d);

struct texts {
    struct table by_hash;
    VECTOR_OF(struct kept_text *) kept;
};

void texts_deinit(struct texts *texts);
/* A copy that lasts as long as `texts`. Equal texts give the same pointer. */
const char *text_keep(struct texts *texts, const char *text);
/* A small number that stands for a text from text_keep. */
int text_number(const char *kept);

#endif
