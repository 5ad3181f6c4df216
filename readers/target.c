#include "readers/target.h"

#include <string.h>

enum {
    PAGE = 4096,
    BUCKETS = 4096,
    VIEW_LIMIT = 256 << 20,
    PROBED_SIZE = 1 << 20,
    VIEWS_PER_READING = 1 << 25,
    WALK_LIMIT = 1 << 24
};

/* Bytes already fetched. They are filed under every page that they touch; `target->regions` is
 * the hash table's array of list heads. */
struct region {
    struct region *next;
    mqs_taddr_t address;
    size_t size;
    const unsigned char *bytes;
};

static bool host_is_big_endian(void)
{
    const uint16_t one = 1;
    return *(const unsigned char *)&one == 0;
}

enum problem target_init(struct target *target, const struct host *host)
{
    /* Open MPI's header, and so hosts built against it, have two more members. */
    struct {
        mqs_target_type_sizes standard;
        int extra[2];
    } sizes = {0};
    host->image_callbacks->mqs_get_type_sizes_fp(host->process, &sizes.standard);

    /* Asking once spares a callback for every value, which is slow in a scripted host. */
    const uint32_t probe = 0x01020304;
    uint32_t converted = 0;
    host->process_callbacks->mqs_target_to_host_fp(host->process, &probe, &converted, sizeof probe);

    *target = (struct target){
        .host = host,
        .pointer_size = sizes.standard.pointer_size,
        .long_size = sizes.standard.long_size,
        .big_endian = host_is_big_endian() == (converted == probe),
        .scratch = {.host = host->basic},
        .views_left = VIEWS_PER_READING,
    };
    if (sizes.standard.int_size != 4 || (target->pointer_size != 4 && target->pointer_size != 8) ||
        target->pointer_size > (int)sizeof(mqs_taddr_t))
        return PROBLEM_UNKNOWN_BUILD;
    target->regions = plugin_arena_allocate(&target->scratch, BUCKETS, sizeof(struct region *));
    return target->regions ? PROBLEM_NONE : PROBLEM_NO_MEMORY;
}

void target_deinit(struct target *target)
{
    plugin_arena_deinit(&target->scratch);
}

mqs_taddr_t target_symbol(const struct target *target, const char *name)
{
    const struct host *host = target->host;
    mqs_taddr_t address = 0;
    int result = host->image_callbacks->mqs_find_symbol_fp(host->image, (char *)name, &address);
    return result == mqs_ok ? address : 0;
}

static struct region **bucket_of(const struct target *target, mqs_taddr_t page)
{
    return &target->regions[page % BUCKETS];
}

static const unsigned char *recall(const struct target *target, mqs_taddr_t address, size_t size)
{
    for (const struct region *at = *bucket_of(target, address / PAGE); at; at = at->next)
        if (address >= at->address && size <= at->size && address - at->address <= at->size - size)
            return at->bytes + (address - at->address);
    return NULL;
}

static bool copy_in(const struct target *target, mqs_taddr_t address, size_t size, void *bytes)
{
    const struct host *host = target->host;
    return host->process_callbacks->mqs_fetch_data_fp(host->process, address, (int)size, bytes) ==
           mqs_ok;
}

static enum problem fetch(struct target *target, struct view *view)
{
    /* A wild count must not cost a large allocation before its fetch fails. */
    mqs_taddr_t last = view->address + view->size - 1;
    unsigned char probe;
    if (view->size > PROBED_SIZE && !copy_in(target, last, 1, &probe))
        return PROBLEM_UNREADABLE;

    size_t pages = last / PAGE - view->address / PAGE + 1;
    unsigned char *bytes = plugin_arena_allocate_raw(&target->scratch, view->size, 1);
    struct region *regions = plugin_arena_allocate(&target->scratch, pages, sizeof *regions);
    if (!bytes || !regions)
        return PROBLEM_NO_MEMORY;
    if (!copy_in(target, view->address, view->size, bytes))
        return PROBLEM_UNREADABLE;
    for (size_t i = 0; i < pages; i++) {
        struct region **bucket = bucket_of(target, view->address / PAGE + i);
        regions[i] = (struct region){*bucket, view->address, view->size, bytes};
        *bucket = &regions[i];
    }
    view->bytes = bytes;
    return PROBLEM_NONE;
}

struct view view_at(struct target *target, mqs_taddr_t address, size_t size)
{
    struct view view = {.target = target, .address = address, .size = size};
    if (size == 0)
        return view;
    if (size > VIEW_LIMIT || target->views_left == 0) {
        view.error = PROBLEM_TOO_LARGE;
    } else if (address == 0 || address + size < address) {
        view.error = PROBLEM_DAMAGED;
    } else {
        target->views_left--;
        view.bytes = recall(target, address, size);
        if (!view.bytes)
            view.error = fetch(target, &view);
    }
    return view;
}

struct view view_array(struct target *target, mqs_taddr_t address, int64_t count, size_t size)
{
    if (count < 0 || size == 0 || (uint64_t)count > VIEW_LIMIT / size)
        return (struct view){.target = target, .address = address, .error = PROBLEM_DAMAGED};
    return view_at(target, address, (size_t)count * size);
}

void view_require(struct view *view, bool condition)
{
    if (!condition && !view->error)
        view->error = PROBLEM_DAMAGED;
}

static inline const unsigned char *field_bytes(struct view *view, int64_t offset, size_t width)
{
    if (!view->error && (offset < 0 || width > view->size || (uint64_t)offset > view->size - width))
        view->error = PROBLEM_DAMAGED;
    return view->error || !view->bytes ? NULL : view->bytes + offset;
}

/* Every value of every request passes through here, so each accessor has its own inline copy. */
static inline uint64_t field_value(struct view *view, int64_t offset, size_t width)
{
    const unsigned char *bytes = field_bytes(view, offset, width);
    uint64_t value = 0;
    uint32_t narrow;
    if (!bytes)
        return 0;
    bool is_in_host_order = view->target->big_endian == host_is_big_endian();
    if (is_in_host_order && width == sizeof narrow)
        return *(uint32_t *)memcpy(&narrow, bytes, sizeof narrow);
    if (is_in_host_order && width == sizeof value)
        return *(uint64_t *)memcpy(&value, bytes, sizeof value);
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[view->target->big_endian ? i : width - 1 - i];
    return value;
}

uint64_t view_unsigned(struct view *view, int64_t offset, int width)
{
    if (width < 1 || width > 8)
        view_require(view, false);
    return field_value(view, offset, width);
}

int64_t view_signed(struct view *view, int64_t offset, int width)
{
    uint64_t value = view_unsigned(view, offset, width);
    uint64_t sign = view->error || width < 1 ? 0 : UINT64_C(1) << (8 * width - 1);
    return (int64_t)((value ^ sign) - sign);
}

int view_int(struct view *view, int64_t offset)
{
    return (int32_t)field_value(view, offset, 4);
}

bool view_bool(struct view *view, int64_t offset)
{
    return field_value(view, offset, 1) != 0;
}

mqs_taddr_t view_pointer(struct view *view, int64_t offset)
{
    return (mqs_taddr_t)field_value(view, offset, view->target->pointer_size);
}

uint64_t view_size(struct view *view, int64_t offset)
{
    return field_value(view, offset, view->target->pointer_size);
}

void view_text(struct view *view, int64_t offset, size_t width, char *text, size_t capacity)
{
    const char *bytes = (const char *)field_bytes(view, offset, width);
    size_t length = bytes ? strnlen(bytes, width < capacity ? width : capacity - 1) : 0;
    if (length)
        memcpy(text, bytes, length);
    text[length] = '\0';
}

enum problem target_string(struct target *target, mqs_taddr_t address, char *text, size_t capacity)
{
    size_t length = 0;
    text[0] = '\0';
    while (length < capacity - 1) {
        size_t wanted = capacity - 1 - length, in_page = PAGE - (address + length) % PAGE;
        struct view piece = view_at(target, address + length, wanted < in_page ? wanted : in_page);
        if (piece.error)
            return piece.error;
        view_text(&piece, 0, piece.size, text + length, capacity - length);
        if (strlen(text + length) < piece.size)
            break;
        length += piece.size;
    }
    return PROBLEM_NONE;
}

/* Brent's method: the landmark moves up at every power of two. */
bool walk_step(struct walk *walk, mqs_taddr_t node)
{
    if ((walk->steps && node == walk->landmark) || walk->steps >= WALK_LIMIT)
        return false;
    walk->steps++;
    if ((walk->steps & (walk->steps - 1)) == 0)
        walk->landmark = node;
    return true;
}
