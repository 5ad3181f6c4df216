/* Text that comes from a target or a file, and sizes in words. */
#ifndef MPIQ_SUPPORT_TEXT_H
#define MPIQ_SUPPORT_TEXT_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A JSON string of the bytes before the first NUL, with U+FFFD for those that are not UTF-8. */
json_t *text_json(const char *bytes);
/* The same for a field of `size` bytes, which may lack its NUL. */
json_t *text_json_bounded(const char *bytes, size_t size);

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
