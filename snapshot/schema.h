/* Describes the record's C types to the code that reads, writes, copies and trims records. Private
 * to snapshot/. */
#ifndef MPIQ_SNAPSHOT_SCHEMA_H
#define MPIQ_SNAPSHOT_SCHEMA_H

#include "snapshot/record.h"

enum value_type {
    TYPE_NUMBER,         /* struct number */
    TYPE_ADDRESS,        /* struct address */
    TYPE_TEXT,           /* const char * */
    TYPE_FLAG,           /* bool */
    TYPE_TRUTH,          /* enum truth */
    TYPE_WORD,           /* another enum */
    TYPE_WORD_SET,       /* struct word_set */
    TYPE_OBJECT,         /* a struct that begins with OBJECT_HEADER */
    TYPE_OBJECT_POINTER, /* a pointer to one, which is NULL if it is absent */
    TYPE_ANY_OBJECT,     /* struct any_object */
    TYPE_LIST,           /* LIST_OF */
    TYPE_MAP,            /* a LIST_OF structs that hold a key and then a value; a JSON object */
};

struct value_schema {
    enum value_type type;
    size_t size; /* of the C value */

    /* Ended by NULL. They stand for an enum's values from FIRST_WORD up, for a set's bits from the
     * lowest, or for a number's special values -1, -2 and so on. */
    const char *const *words;

    const struct value_schema *item; /* of a list or a map, or what a pointer points to */

    const struct member_schema *members; /* of an object, in the order in which they are written */
    size_t member_count;
};

/* A set of an object's members fits in this many bits. */
enum { MEMBER_LIMIT = 64 };

struct member_schema {
    const char *key;
    size_t key_length;
    size_t offset;
    const struct value_schema *value;
    unsigned parts; /* the member is kept only where all of these are wanted */
};

extern const struct value_schema rank_schema, comm_schema;

/* The schema of each type of object, and where a `struct any_object` points to it. */
struct any_object_case {
    enum object_type type; /* absent in the last case, which serves all further types */
    const struct value_schema *schema;
    size_t offset;
};
enum { ANY_OBJECT_CASES = 5 };
extern const struct any_object_case any_object_cases[ANY_OBJECT_CASES];

/* What all of those begin with, and a schema that reads only that. */
struct typed_object {
    OBJECT_HEADER;
    enum object_type type;
};
extern const struct value_schema typed_object_schema;

/* ---- The shapes that all objects, lists and maps share. Copy them in and out with memcpy. ---- */

struct object_header {
    OBJECT_HEADER;
};

typedef LIST_OF(char) any_list;

/* In a list, an item takes the size of its schema. In a map, its key comes first. */
size_t item_size(const struct value_schema *list);
size_t item_value_offset(const struct value_schema *list);

any_list list_at(const void *place);
void *pointer_at(const void *place);
struct object_header header_at(const void *object);

/* The object that is set in a known `struct any_object`, and in *found its case. */
void *any_object_content(const struct any_object *object, const struct any_object_case **found);

bool value_is_present(const struct value_schema *schema, const void *place);
bool member_is_partial(const struct member_schema *member, const void *object);

/* ---- What a file had beyond the schema ---- */

/* The member that names an object's partial lists. It has no place of its own in the C types. */
#define INCOMPLETE_KEY "incomplete"

enum { FOREIGN_MEMBER = -1, INCOMPLETE_MEMBER = -2 };

struct member_as_read {
    int index;          /* in the schema's members, or one of the two above */
    const char *key;    /* of a foreign member */
    const char *source; /* the JSON text of a value that the C types cannot hold, or NULL */
};

/* Only an object that has such a value, or has its members in another order, gets one. */
struct object_as_read {
    size_t count;
    struct member_as_read members[];
};

#endif
