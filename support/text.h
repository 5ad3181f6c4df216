/* Text that comes from a target or a file, and sizes in words. */
#ifndef MPIQ_SUPPORT_TEXT_H
#define MPIQ_SUPPORT_TEXT_H

#include "support/arena.h"

#include <stdint.h>
#include <stdio.h>

/* The length of the UTF-8 character at `text`, or 0 if there is none. `size` is at least 1. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code);

/* A copy of the bytes before the first NUL, `size` at most, with U+FFFD for those that are not
 * UTF-8. */
char *text_as_utf8(struct arena *arena, const char *bytes, size_t size);

/* Text that a terminal only displays: C0 and C1 controls (newline too), bidirectional controls,
 * line separators and bytes that are not UTF-8 become "\x1b" or "\u202e". The caller frees it. */
char *text_printable(const char *text);
void text_print(FILE *out, const char *text);

/* The columns that printable text takes, counting one for each character. */
int text_width(const char *text);

struct size_text {
    char text[32];
};

/* "12 B", "2 MiB", "1.5 GiB"; a size that had to be rounded is "~1.2 MiB". Use the result within
 * the statement, as in printf("%s", size_text(bytes).text). */
struct size_text size_text(int64_t bytes);

#endif
