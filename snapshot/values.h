/* The types of a record's members. Each can be absent (it was not asked for, or does not apply),
 * unknown (JSON's null: mpiq cannot tell) or known. A zeroed member is absent. */
#ifndef MPIQ_SNAPSHOT_VALUES_H
#define MPIQ_SNAPSHOT_VALUES_H

#include "support/arena.h"
#include "support/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum presence {
    VALUE_ABSENT,
    VALUE_UNKNOWN,
    VALUE_FOREIGN, /* the file has a value that this release cannot read; treat it as unknown */
    VALUE_KNOWN,
    VALUE_PARTIAL, /* a list of which only a part could be read */
};

/* For any member that has a `presence`. A partial list is known, but not whole. */
#define is_present(member) ((member).presence != VALUE_ABSENT)
#define is_known(member) ((member).presence == VALUE_KNOWN || (member).presence == VALUE_PARTIAL)
#define is_whole(list) ((list).presence == VALUE_KNOWN)

/* ---- Numbers. A peer, root or tag may also be MPIDBG_ANY, MPIDBG_PROC_NULL or MPIDBG_ROOT. ----
 */

struct number {
    int64_t value;
    enum presence presence;
};

#define UNKNOWN_NUMBER ((struct number){0, VALUE_UNKNOWN})

static inline struct number known_number(int64_t value)
{
    return (struct number){value, VALUE_KNOWN};
}

static inline int64_t number_or(struct number number, int64_t otherwise)
{
    return is_known(number) ? number.value : otherwise;
}

/* ---- Addresses, handles and other 64-bit patterns. The value is 0 unless it is known. ---- */

struct address {
    uint64_t value;
    enum presence presence;
};

#define UNKNOWN_ADDRESS ((struct address){0, VALUE_UNKNOWN})

static inline struct address known_address(uint64_t value)
{
    return (struct address){value, VALUE_KNOWN};
}

struct address_text {
    char text[20];
};

/* "0x55b8". Use the result within the statement. */
struct address_text address_text(uint64_t address);

/* ---- Text is a `const char *`: NULL if absent, and UNKNOWN_TEXT, which is empty, if unknown ----
 */

extern const char UNKNOWN_TEXT[1];

static inline bool text_is_known(const char *text)
{
    return text && text != UNKNOWN_TEXT;
}

static inline const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* ---- A flag is a `bool`, and absent when it is false ---- */

/* ---- A word from a fixed set is an enum, whose own values begin at FIRST_WORD ---- */

#define WORD_ABSENT 0
#define WORD_UNKNOWN 1
#define WORD_FOREIGN 2
#define FIRST_WORD 3

/* An answer that, unlike a flag, is stated either way and may be unknown. */
enum truth { TRUTH_NO = FIRST_WORD, TRUTH_YES };

static inline enum truth truth_of(bool value)
{
    return value ? TRUTH_YES : TRUTH_NO;
}

/* Any number of words from a fixed set, as bits. */
struct word_set {
    unsigned bits;
    enum presence presence;
};

/* ---- Lists. FOR_EACH_ITEM visits one; a list that is not known has no items. ---- */

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count;                                                                            \
        enum presence presence;                                                                    \
    }

/* Appends a zeroed item, and gives its address. Earlier items may move. The list becomes known,
 * unless it is partial. Only for lists that list_append itself has filled. */
#define list_append(arena, list)                                                                   \
    ((list)->items =                                                                               \
         list_grow(arena, (list)->items, (list)->count, sizeof *(list)->items, &(list)->presence), \
     &(list)->items[(list)->count++])

/* Makes it a known list of `size` zeroed items. This wastes no memory, as list_append may. */
#define list_allocate(arena, list, size)                                                           \
    ((list)->count = (uint32_t)(size), (list)->presence = VALUE_KNOWN,                             \
     (list)->items = arena_allocate(arena, (list)->count * sizeof *(list)->items))

void *list_grow(struct arena *arena, void *items, size_t count, size_t size,
                enum presence *presence) __attribute__((returns_nonnull));

typedef LIST_OF(struct number) number_list;
typedef LIST_OF(struct address) address_list;
typedef LIST_OF(const char *) text_list;

/* ---- Objects ---- */

/* Every object begins with these. `presence` matters only where the object is a direct member of
 * another. `as_read` is the reader's note of all that the types cannot hold, such as members that a
 * newer mpiq wrote, from which the writer gives the object back as it came. */
#define OBJECT_HEADER                                                                              \
    enum presence presence;                                                                        \
    struct object_as_read *as_read

#endif
