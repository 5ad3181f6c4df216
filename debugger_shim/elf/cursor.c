#include "debugger_shim/elf/cursor.h"

bool is_at_end(const struct cursor *cursor)
{
    return !cursor->failed && cursor->rest.size == 0;
}

struct bytes take_bytes(struct cursor *cursor, uint64_t size)
{
    cursor->failed |= cursor->rest.size < size;
    if (cursor->failed || size == 0)
        return (struct bytes){0};
    struct bytes taken = {cursor->rest.data, size};
    cursor->rest = (struct bytes){taken.data + size, cursor->rest.size - size};
    return taken;
}

uint64_t take_fixed(struct cursor *cursor, size_t size)
{
    struct bytes taken = take_bytes(cursor, size);
    return decode_unsigned(taken.data, taken.size, false);
}

uint64_t take_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
    cursor->failed = true;
    return 0;
}
