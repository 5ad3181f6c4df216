/* Rank records as JSON text. */
#ifndef MPIQ_SNAPSHOT_RECORD_JSON_H
#define MPIQ_SNAPSHOT_RECORD_JSON_H

#include "snapshot/record.h"
#include "support/error.h"
#include "support/json_writer.h"

/* These bound what reading one record costs. */
enum {
    OBJECT_LIMIT = 2000000, /* operations, requests and other JSON objects in one record */
    VALUE_LIMIT = 24000000, /* numbers, strings and other JSON values in one record */
};

/* Reads the JSON object that `text` begins with, keeps these `parts` of it, and brings it up to
 * this release. The object need not be a valid rank record: `type`, `format` and `rank` are for
 * the caller to check. *used, unless it is NULL, becomes the object's length. On failure this gives
 * NULL, with ERROR_CUT_OFF or ERROR_DAMAGED unless a limit was passed. */
struct rank_record *record_parse(const char *text, size_t size, unsigned parts, size_t *used,
                                 struct error *error);

/* What record_parse_source has read. */
struct record_source {
    size_t size;
    /* Of all parts, wanted or not. Blanks, escapes and the order of members do not change it. */
    uint64_t digest;
};

struct rank_record *record_parse_source(const char *text, size_t size, unsigned parts,
                                        struct record_source *source, struct error *error);

/* Writes the record as the next value, or as a line of its own. Members that a newer mpiq wrote
 * are written as they were read. */
void record_write(struct json_writer *writer, const struct rank_record *record);
void record_print(FILE *out, const struct rank_record *record);

#endif
