#include "readers/layout.h"

#include <string.h>

static bool store(const struct layout_need *need, int value, void *layout)
{
    value = value < 0 ? LAYOUT_ABSENT : value;
    memcpy((char *)layout + need->slot, &value, sizeof value);
    return value != LAYOUT_ABSENT || need->optional;
}

bool layout_from_debugger(const struct host *host, const struct layout_need *needs, size_t count,
                          void *layout)
{
    const mqs_image_callbacks *debugger = host->image_callbacks;
    mqs_type *type = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct layout_need *need = &needs[i];
        if (i == 0 || strcmp(need->type, needs[i - 1].type) != 0)
            type = debugger->mqs_find_type_fp(host->image, (char *)need->type, mqs_lang_c);
        int value = LAYOUT_ABSENT;
        if (type && need->field)
            value = debugger->mqs_field_offset_fp(type, (char *)need->field);
        else if (type)
            value = debugger->mqs_sizeof_fp(type);
        if (!store(need, value, layout))
            return false;
    }
    return true;
}

static bool answers(const struct layout_row *row, const struct layout_need *need)
{
    bool same_field = row->field && need->field ? strcmp(row->field, need->field) == 0
                                                : row->field == need->field;
    return same_field && strcmp(row->type, need->type) == 0;
}

bool layout_from_table(const struct layout_row *rows, size_t row_count,
                       const struct layout_need *needs, size_t count, void *layout)
{
    size_t next = 0; /* tables usually follow the order of the needs, so resume there */
    for (size_t i = 0; i < count; i++) {
        int value = LAYOUT_ABSENT;
        for (size_t tried = 0; tried < row_count && value == LAYOUT_ABSENT; tried++) {
            if (answers(&rows[next], &needs[i]))
                value = rows[next].value;
            next = (next + 1) % row_count;
        }
        if (!store(&needs[i], value, layout))
            return false;
    }
    return true;
}
