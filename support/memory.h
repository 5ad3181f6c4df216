/* Allocation for the host side, which ends the program with status 1 when memory runs out. Check
 * any size that comes from a target or a file before passing it here. */
#ifndef MPIQ_SUPPORT_MEMORY_H
#define MPIQ_SUPPORT_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Passes on what another library has allocated, which is NULL if memory ran out. */
void *allocated(void *memory) __attribute__((returns_nonnull));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvasprintf(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));
FILE *xopen_memstream(char **text, size_t *length) __attribute__((returns_nonnull));

/* A growing array. Zero it to begin, and free `items` to end. */
#define VECTOR_OF(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends a zeroed item and gives its address. Earlier items may move. */
#define vector_append(vector)                                                                      \
    ((vector)->items = vector_grow((vector)->items, (vector)->count, &(vector)->capacity,          \
                                   sizeof *(vector)->items),                                       \
     &(vector)->items[(vector)->count++])

/* Visits the items of a vector, a record's list or a hash table through the pointer `item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name */
#define FOR_EACH_ITEM(item, list)                                                                  \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void *vector_grow(void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

#endif
