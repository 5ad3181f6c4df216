#include "snapshot/values.h"

#include <inttypes.h>
#include <string.h>

const char UNKNOWN_TEXT[1] = "";

struct address_text address_text(uint64_t address)
{
    struct address_text hex;
    snprintf(hex.text, sizeof hex.text, "0x%" PRIx64, address);
    return hex;
}

/* A list's capacity is not stored: it is full whenever its count is 0 or a power of two. */
void *list_grow(struct arena *arena, void *items, size_t count, size_t size,
                enum presence *presence)
{
    if (*presence != VALUE_PARTIAL)
        *presence = VALUE_KNOWN;
    if (count & (count - 1)) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    void *larger = arena_allocate(arena, (count ? 2 * count : 1) * size);
    return count ? memcpy(larger, items, count * size) : larger;
}
