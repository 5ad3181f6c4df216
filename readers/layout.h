/* Structure layouts. A reader declares, as data, the sizes and offsets that it needs; they come
 * from the debugger's types or from a table. */
#ifndef MPIQ_READERS_LAYOUT_H
#define MPIQ_READERS_LAYOUT_H

#include "readers/target.h"

enum { LAYOUT_ABSENT = -1 };

struct layout_need {
    const char *type;  /* one token: a typedef or a struct tag */
    const char *field; /* NULL asks for the type's size */
    size_t slot;       /* offset of the int that receives the answer, in the reader's struct */
    bool optional;     /* if missing, the answer is LAYOUT_ABSENT */
};

struct layout_row {
    const char *type;
    const char *field; /* NULL for the type's size */
    int value;
};

/* Both fill `layout` and say whether every need that is not optional was met. */
bool layout_from_debugger(const struct host *host, const struct layout_need *needs, size_t count,
                          void *layout);
bool layout_from_table(const struct layout_row *rows, size_t row_count,
                       const struct layout_need *needs, size_t count, void *layout);

#endif
