/* Sorting that allocates nothing: glibc's qsort may call malloc, which a plugin must not. */
#ifndef MPIQ_READERS_SORT_H
#define MPIQ_READERS_SORT_H

#include <stddef.h>

/* Like qsort, and no more stable than it. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
