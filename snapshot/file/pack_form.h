/* What the writer and the reader of packs agree on. A pack's bytes are its records, one after
 * another, as unsigned LEB128 numbers:
 *
 *   object        the set of members that are present, the set of those that are null, and then the
 *                 values of the others
 *   number        its difference from the latest one at that place of the schema, with the sign in
 *                 the lowest bit; an address likewise
 *   text          0, its length and its bytes when it first comes; later its number, from 1
 *   flag          nothing
 *   word, truth   its place among the words
 *   set of words  its bits
 *   list, map     twice the count, plus 1 if it is partial; then the items, each after its key in a
 *                 map. An item that is no object comes after a 1, or is a 0 if it is null
 *   any object    its place among any_object_cases, and the object
 *
 * Ranks that do alike, such as waiting for the next rank, so have equal bytes, which zlib shares.
 */
#ifndef MPIQ_SNAPSHOT_FILE_PACK_FORM_H
#define MPIQ_SNAPSHOT_FILE_PACK_FORM_H

#include "snapshot/file/pack.h"
#include "snapshot/record_json.h"
#include "snapshot/schema.h"

/* Raise it with any change to the above. */
enum { PACK_VERSION = 1 };

/* A record in a pack is within the limits of one in JSON: no object takes less than a byte, and
 * none lies more than two levels below the one that holds it. */
enum {
    PACK_BYTE_LIMIT = OBJECT_LIMIT,
    PACK_DEPTH_LIMIT = JSON_DEPTH_LIMIT / 2 - 1, /* of objects */
    PACK_RECORD_LIMIT = 256,
};

enum { PACK_PLACES = 1024 };

/* The place of an object's member, from that of the object. It costs only bytes if two coincide. */
static inline unsigned pack_place(unsigned of_object, unsigned member)
{
    return (of_object * 67 + member + 1) % PACK_PLACES;
}

/* How many values a word or a truth can have. */
unsigned pack_word_count(const struct value_schema *schema);

/* The line for a pack's bytes. The caller frees it. */
char *pack_line_create(const struct byte_buffer *bytes);

/* The bytes of a line, which the caller frees; or NULL if it is damaged. */
unsigned char *pack_line_bytes(const struct line *line, size_t *size);

#endif
