#include "readers/sort.h"

#include <string.h>

struct heap {
    unsigned char *items;
    size_t size;
    int (*compare)(const void *, const void *);
};

static void *item(const struct heap *heap, size_t index)
{
    return heap->items + index * heap->size;
}

static void swap(const struct heap *heap, size_t first, size_t second)
{
    unsigned char spare[64], *a = item(heap, first), *b = item(heap, second);
    for (size_t done = 0; done < heap->size; done += sizeof spare) {
        size_t piece = heap->size - done < sizeof spare ? heap->size - done : sizeof spare;
        memcpy(spare, a + done, piece);
        memcpy(a + done, b + done, piece);
        memcpy(b + done, spare, piece);
    }
}

static void sift_down(const struct heap *heap, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && heap->compare(item(heap, child), item(heap, child + 1)) < 0)
            child++;
        if (heap->compare(item(heap, parent), item(heap, child)) >= 0)
            return;
        swap(heap, parent, child);
    }
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    const struct heap heap = {items, size, compare};
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(&heap, parent, count);
    while (count-- > 1) {
        swap(&heap, 0, count);
        sift_down(&heap, 0, count);
    }
}
