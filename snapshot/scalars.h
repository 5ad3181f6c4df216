/* Stores JSON's single values in a record's members. Each function is false, and changes nothing,
 * if the member's type cannot hold the value. Private to snapshot/. */
#ifndef MPIQ_SNAPSHOT_SCALARS_H
#define MPIQ_SNAPSHOT_SCALARS_H

#include "snapshot/schema.h"

struct slot {
    const struct value_schema *schema; /* NULL for a value that is not stored */
    void *place;
};

bool store_null(struct slot slot);
bool store_bool(struct slot slot, bool value);
bool store_integer(struct slot slot, int64_t value);
bool store_string(struct slot slot, struct arena *arena, const char *text, size_t size);

/* Marks a member whose value it cannot hold. */
void store_foreign(struct slot slot);

/* The place of a word among the schema's, or -1. */
int word_index(const struct value_schema *schema, const char *text, size_t size);

#endif
