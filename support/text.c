#include "support/text.h"

#include "support/memory.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* mbrtowc would depend on the locale, which inside GDB is not ours to set. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first = text[0];
    size_t length = first < 0x80 ? 1 : first < 0xc0 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    if (length == 0 || length > size || first > 0xf4)
        return 0;
    *code = length == 1 ? first : first & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

char *text_as_utf8(struct arena *arena, const char *bytes, size_t size)
{
    static const char replacement[] = "\xef\xbf\xbd";
    size = strnlen(bytes, size);
    size_t invalid = 0;
    uint32_t code;
    for (size_t at = 0, length; at < size; at += length ? length : 1)
        invalid += !(length = utf8_decode(bytes + at, size - at, &code));
    char *valid = arena_allocate(arena, size + invalid * strlen(replacement) + 1), *end = valid;
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        length = utf8_decode(bytes + at, size - at, &code);
        end = length ? mempcpy(end, bytes + at, length) : stpcpy(end, replacement);
    }
    return valid;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

char *text_printable(const char *text)
{
    size_t size = strlen(text);
    char *printable = xcalloc(size + 1, 4), *end = printable;
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = utf8_decode(text + at, size - at, &code);
        if (length && !is_control(code))
            end = mempcpy(end, text + at, length);
        else if (length > 1)
            end += sprintf(end, "\\u%04" PRIx32, code);
        else
            end += sprintf(end, "\\x%02x", (unsigned char)text[at]);
        at += length ? length : 1;
    }
    return printable;
}

void text_print(FILE *out, const char *text)
{
    char *printable = text_printable(text);
    fputs(printable, out);
    free(printable);
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

struct size_text size_text(int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct size_text size;
    /* Small sizes stay exact, since a few bytes decide whether a send is eager. */
    if (bytes < 1024 || (bytes < 100000 && bytes % 1024)) {
        snprintf(size.text, sizeof size.text, "%" PRId64 " B", bytes);
        return size;
    }
    int power = 0;
    int64_t unit = 1024;
    for (; bytes / unit >= 1024; unit *= 1024)
        power++;
    snprintf(size.text, sizeof size.text, "%s%.*f %s", bytes % (unit / 2) ? "~" : "",
             bytes % unit != 0, (double)bytes / (double)unit, units[power]);
    return size;
}
