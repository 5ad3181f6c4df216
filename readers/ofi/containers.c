/* libfabric's lists, arrays and pools. */
#include "readers/ofi/reading.h"

/* The header before each entry of a pool, a struct ofi_bufpool_region, and a struct ofi_bufpool. */
enum { HEADER_NEXT = 0, HEADER_REGION = 16, HEADER_SIZE = 32 };
enum { REGION_FIRST = 40, REGION_POOL = 64, REGION_SIZE = 72 };
enum { POOL_STRIDE = 16, POOL_REGIONS = 32, POOL_REGION_COUNT = 40, POOL_REGION_BYTES = 56 };
enum { POOL_ENTRY_SIZE = 64, POOL_SIZE = 72 };

/* An entry of the tcp provider has 16 KiB of room for data, so reading ahead there trades many
 * bytes for few fetches. It begins once a list has proved long, and it has a budget. */
enum { SHORT_LIST = 32, READ_AHEAD_BYTES = 272 << 10, READ_AHEAD_BUDGET = 256 << 20 };
enum { HEAP_PAGES = 16 << 10 };
enum { MOST_REGIONS = 1 << 14, MOST_STRIDE = 1 << 26 };

static struct ofi_list list_at(struct view *owner, int offset, bool is_ring)
{
    struct ofi_list list = {.is_ring = is_ring, .previous = owner->address + offset};
    list.node = view_pointer(owner, offset);
    list.end = is_ring ? list.previous : view_pointer(owner, offset + 8);
    list.error = owner->error;
    if (!list.error && (is_ring ? !list.node : !list.node != !list.end))
        list.error = PROBLEM_DAMAGED;
    if (list.error || (is_ring && list.node == list.end))
        list.node = 0;
    return list;
}

struct ofi_list ofi_slist(struct view *owner, int offset)
{
    return list_at(owner, offset, false);
}

struct ofi_list ofi_dlist(struct view *owner, int offset)
{
    return list_at(owner, offset, true);
}

bool ofi_list_step(struct ofi_list *list, struct view *node, int offset)
{
    mqs_taddr_t next = view_pointer(node, offset);
    bool is_last = list->end == (list->is_ring ? next : list->node);
    view_require(node, walk_step(&list->walk, list->node));
    view_require(node, is_last ? list->is_ring || !next : next != 0);
    view_require(node, !list->is_ring || view_pointer(node, offset + 8) == list->previous);
    list->error = node->error;
    list->previous = list->node;
    list->node = is_last || list->error ? 0 : next;
    return !list->error;
}

enum problem ofi_visit_queues(struct ofi_reading *reading, struct view *owner, int offset,
                              void (*visit)(struct ofi_reading *, struct ofi_list, uint64_t index))
{
    for (int i = 0; i < OFI_CHUNKS; i++) {
        mqs_taddr_t address = view_pointer(owner, offset + 8 * i);
        if (!address)
            continue;
        struct view chunk = view_array(reading->target, address, OFI_CHUNK_ITEMS, 16);
        for (int item = 0; item < OFI_CHUNK_ITEMS && !chunk.error; item++) {
            struct ofi_list queue = ofi_slist(&chunk, 16 * item);
            if (queue.node || queue.error)
                visit(reading, queue, (uint64_t)i * OFI_CHUNK_ITEMS + item);
        }
        if (chunk.error)
            return chunk.error;
    }
    return owner->error;
}

/* Reads a struct ofi_bufpool_region, and checks that its pool's entries have `size` bytes. */
static enum problem read_region(struct target *target, mqs_taddr_t address, size_t size,
                                struct ofi_region *found)
{
    struct view region = view_at(target, address, REGION_SIZE);
    if (region.error)
        return region.error;
    struct view pool = view_at(target, view_pointer(&region, REGION_POOL), POOL_SIZE);
    uint64_t stride = view_size(&pool, POOL_STRIDE), bytes = view_size(&pool, POOL_REGION_BYTES);
    view_require(&pool, view_size(&pool, POOL_ENTRY_SIZE) >= size);
    if (stride < size + HEADER_SIZE || stride > MOST_STRIDE || !bytes || bytes % stride ||
        bytes > UINT32_MAX || pool.error)
        return pool.error ? pool.error : PROBLEM_DAMAGED;
    *found = (struct ofi_region){view_pointer(&region, REGION_FIRST), stride, bytes / stride};
    return PROBLEM_NONE;
}

static bool holds_entry(const struct ofi_region *region, mqs_taddr_t address)
{
    mqs_taddr_t distance = address - region->first;
    return distance / region->stride < region->count && distance % region->stride == 0;
}

static enum problem find_region(struct ofi_reading *reading, mqs_taddr_t entry, size_t size,
                                struct ofi_region *region)
{
    for (size_t i = reading->regions.count; i-- > 0;) {
        *region = reading->regions.items[i];
        if (holds_entry(region, entry))
            return size < region->stride ? PROBLEM_NONE : PROBLEM_DAMAGED;
    }
    if (reading->regions.count == MOST_REGIONS)
        return PROBLEM_TOO_LARGE;
    struct view header = view_at(reading->target, entry - HEADER_SIZE, HEADER_SIZE + size);
    mqs_taddr_t address = view_pointer(&header, HEADER_REGION);
    enum problem problem =
        header.error ? header.error : read_region(reading->target, address, size, region);
    if (problem || !holds_entry(region, entry))
        return problem ? problem : PROBLEM_DAMAGED;
    struct ofi_region *kept = list_append(&reading->target->scratch, &reading->regions);
    if (kept)
        *kept = *region;
    return kept ? PROBLEM_NONE : PROBLEM_NO_MEMORY;
}

/* Fetches the group of entries, with their headers, in which one lies. A failure costs nothing
 * but time, since the entry is then fetched alone. */
static void read_ahead(struct ofi_reading *reading, const struct ofi_region *region, size_t index,
                       size_t size)
{
    size_t group = READ_AHEAD_BYTES / region->stride;
    if (++reading->entries_read <= SHORT_LIST || group < 2 ||
        reading->bytes_read_ahead > READ_AHEAD_BUDGET)
        return;
    size_t first = index - index % group;
    size_t count = group < region->count - first ? group : region->count - first;
    size_t before = reading->target->scratch.total;
    view_at(reading->target, region->first + first * region->stride - HEADER_SIZE,
            (count - 1) * region->stride + HEADER_SIZE + size);
    reading->bytes_read_ahead += reading->target->scratch.total - before;
}

struct view ofi_pool_entry(struct ofi_reading *reading, mqs_taddr_t address, size_t size)
{
    struct ofi_region region;
    enum problem problem = find_region(reading, address, size, &region);
    if (problem)
        return (struct view){.target = reading->target, .address = address, .error = problem};
    read_ahead(reading, &region, (address - region.first) / region.stride, size);
    return view_at(reading->target, address, size);
}

struct view ofi_heap_entry(struct ofi_reading *reading, mqs_taddr_t address, size_t size)
{
    if (++reading->entries_read > SHORT_LIST)
        view_at(reading->target, address - address % HEAP_PAGES, HEAP_PAGES + size);
    return view_at(reading->target, address, size);
}

/* The mark is a link to itself. A pool hands out its entries in order and reuses the last one that
 * was freed, so all that were ever used come before all that were not. */
enum problem ofi_visit_pool(struct ofi_reading *reading, mqs_taddr_t pool, size_t size, int trace,
                            ofi_entry_visitor *visit, void *context)
{
    struct target *target = reading->target;
    struct view head = view_at(target, pool, POOL_SIZE);
    uint64_t regions = view_size(&head, POOL_REGION_COUNT);
    if (head.error || regions > MOST_REGIONS)
        return head.error ? head.error : PROBLEM_DAMAGED;
    struct view table = view_array(target, view_pointer(&head, POOL_REGIONS), (int)regions, 8);
    for (int i = 0; i < (int)regions && !table.error; i++) {
        struct ofi_region region;
        enum problem problem = read_region(target, view_pointer(&table, 8 * i), size, &region);
        if (problem)
            return problem;
        for (size_t index = 0; index < region.count; index++) {
            mqs_taddr_t address = region.first + index * region.stride;
            read_ahead(reading, &region, index, size);
            struct view whole = view_at(target, address - HEADER_SIZE, HEADER_SIZE + size);
            view_require(&whole,
                         view_pointer(&whole, HEADER_REGION) == view_pointer(&table, 8 * i));
            if (whole.error)
                return whole.error;
            struct view entry = view_at(target, address, size);
            bool is_marked = view_pointer(&whole, HEADER_NEXT) == whole.address;
            if (!is_marked && !view_size(&entry, trace))
                return entry.error;
            visit(reading, &entry, is_marked, context);
        }
    }
    return table.error;
}
