/* Quicksort, which gives way to heapsort where a target's data would make it quadratic. */
#include "readers/sort.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { FEW_ITEMS = 8 };

struct array {
    unsigned char *items;
    size_t size;
    int (*compare)(const void *, const void *);
};

static bool is_before(const struct array *array, size_t first, size_t second)
{
    return array->compare(array->items + first * array->size, array->items + second * array->size) <
           0;
}

static void swap(const struct array *array, size_t first, size_t second)
{
    unsigned char *a = array->items + first * array->size, *b = array->items + second * array->size;
    size_t left = array->size;
    for (uint64_t x, y; left >= sizeof x; left -= sizeof x, a += sizeof x, b += sizeof x) {
        memcpy(&x, a, sizeof x);
        memcpy(&y, b, sizeof y);
        memcpy(a, &y, sizeof y);
        memcpy(b, &x, sizeof x);
    }
    while (left--) {
        unsigned char spare = a[left];
        a[left] = b[left];
        b[left] = spare;
    }
}

static void sift_down(const struct array *heap, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && is_before(heap, child, child + 1))
            child++;
        if (!is_before(heap, parent, child))
            return;
        swap(heap, parent, child);
    }
}

static void sort_by_heap(const struct array *heap, size_t count)
{
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(heap, parent, count);
    while (count-- > 1) {
        swap(heap, 0, count);
        sift_down(heap, 0, count);
    }
}

/* Gives the place of the pivot: no item before it is greater, and none after it less. The pivot is
 * chosen erratically, since addresses often come as a few runs that are in order. */
static size_t partition(const struct array *array, size_t count)
{
    swap(array, 0, (size_t)(count * UINT64_C(0x9e3779b97f4a7c15) >> 32) % count);
    for (size_t low = 1, high = count - 1;; swap(array, low++, high--)) {
        while (low <= high && is_before(array, low, 0))
            low++;
        while (low <= high && is_before(array, 0, high))
            high--;
        if (low >= high) {
            swap(array, 0, high);
            return high;
        }
    }
}

static void sort_part(struct array array, size_t count, int levels_left)
{
    size_t in_order = 1;
    while (in_order < count && !is_before(&array, in_order, in_order - 1))
        in_order++;
    if (in_order >= count)
        return;
    if (count <= FEW_ITEMS) {
        for (size_t next = in_order; next < count; next++)
            for (size_t at = next; at > 0 && is_before(&array, at, at - 1); at--)
                swap(&array, at, at - 1);
    } else if (!levels_left) {
        sort_by_heap(&array, count);
    } else {
        size_t pivot = partition(&array, count);
        sort_part(array, pivot, levels_left - 1);
        array.items += (pivot + 1) * array.size;
        sort_part(array, count - pivot - 1, levels_left - 1);
    }
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    enum { LEVEL_LIMIT = 48 };
    sort_part((struct array){items, size, compare}, count, LEVEL_LIMIT);
}
