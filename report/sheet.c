#include "report/sheet_private.h"

#include "snapshot/record.h"
#include "support/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIKE_GROUPS_TRIED = 64, /* a periodic halo exchange in three dimensions has 27 */
    FEWEST_RANKS_FOR_OFFSETS = 4,
    LIST_HEAD = 6,
    LIST_TAIL = 3,
};

struct sheet *sheet_create(const json_t *records, const struct report_options *options)
{
    struct sheet *sheet = xcalloc(1, sizeof *sheet);
    *sheet = (struct sheet){.records = records, .options = *options, .shapes = json_object()};
    return sheet;
}

static void group_deinit(struct group *group)
{
    for (size_t i = 0; i < group->slots.count; i++)
        free(group->slots.items[i].detail);
    for (size_t i = 0; i < group->parts.count; i++) {
        group_deinit(group->parts.items[i]);
        free(group->parts.items[i]);
    }
    free(group->shape);
    free(group->slots.items);
    free(group->parts.items);
    rank_set_deinit(&group->ranks);
}

/* -1 if the record has none. */
static int64_t draft_number(const struct sheet *sheet, const char *key)
{
    int64_t number =
        member_integer(json_array_get(sheet->records, sheet->draft.first_record), key, -1);
    return number >= 0 && number < RANK_LIMIT ? number : -1;
}

static struct slot slot_joined(struct slot slot, const struct slot *other)
{
    slot.same &= slot.detail ? strcmp(slot.detail, other->detail) == 0 : slot.peer == other->peer;
    slot.same_offset &= other->same_offset && slot.offset == other->offset;
    slot.wraps |= other->wraps;
    return slot;
}

static bool join(struct group *group, const struct group *draft)
{
    if (group->last_record == draft->first_record || group->ranks.count == 0)
        return false;
    for (size_t i = 0; i < group->slots.count; i++) {
        struct slot slot = slot_joined(group->slots.items[i], &draft->slots.items[i]);
        if (!slot.detail && !slot.same && !slot.same_offset)
            return false;
    }
    for (size_t i = 0; i < group->slots.count; i++)
        group->slots.items[i] = slot_joined(group->slots.items[i], &draft->slots.items[i]);
    group->last_record = draft->first_record;
    return true;
}

static struct group *fold_draft(struct sheet *sheet)
{
    struct group *draft = &sheet->draft;
    int64_t rank = draft_number(sheet, "rank");
    char *key = xasprintf("%p%s", (void *)sheet->parent, draft->shape);
    json_t *latest = json_object_get(sheet->shapes, key);
    draft->like = latest ? sheet->parent->parts.items[json_integer_value(latest)] : NULL;

    struct group *group = rank < 0 ? NULL : draft->like;
    for (int tried = 1; group && !join(group, draft); tried++)
        group = tried < LIKE_GROUPS_TRIED ? group->like : NULL;
    if (group) {
        group_deinit(draft);
    } else {
        group = memcpy(xcalloc(1, sizeof *group), draft, sizeof *group);
        json_object_set_new_nocheck(sheet->shapes, key,
                                    json_integer((json_int_t)sheet->parent->parts.count));
        *vector_append(&sheet->parent->parts) = group;
    }
    if (rank >= 0)
        rank_set_append(&group->ranks, (int)rank);
    free(key);
    return group;
}

static void end_draft(struct sheet *sheet)
{
    if (!sheet->parent)
        return;
    fclose(sheet->stream);
    if (sheet->parent == &sheet->root)
        sheet->entry = fold_draft(sheet);
    else if (*sheet->draft.shape)
        fold_draft(sheet);
    else
        group_deinit(&sheet->draft);
    sheet->parent = NULL;
}

static void begin_draft(struct sheet *sheet, struct group *parent, size_t record)
{
    sheet->draft = (struct group){.first_record = record, .last_record = record};
    sheet->parent = parent;
    sheet->stream = xopen_memstream(&sheet->draft.shape, &sheet->length);
    sheet->column_is_empty = true;
}

void sheet_entry(struct sheet *sheet, size_t record)
{
    end_draft(sheet);
    begin_draft(sheet, &sheet->root, record);
}

void sheet_part(struct sheet *sheet)
{
    end_draft(sheet);
    begin_draft(sheet, sheet->entry, sheet->entry->last_record);
}

static void sheet_destroy(struct sheet *sheet)
{
    group_deinit(&sheet->root);
    json_decref(sheet->shapes);
    free(sheet);
}

void sheet_finish(struct sheet *sheet, FILE *out)
{
    end_draft(sheet);
    sheet_print(sheet, out);
    sheet_destroy(sheet);
}

char *sheet_finish_line(struct sheet *sheet)
{
    end_draft(sheet);
    char *line = sheet_first_line(sheet);
    sheet_destroy(sheet);
    return line;
}

void sheet_line(struct sheet *sheet, int depth)
{
    fprintf(sheet->stream, "\n%*s", 2 * depth, "");
    sheet->column_is_empty = true;
}

void sheet_column(struct sheet *sheet)
{
    fputc(MARK_COLUMN, sheet->stream);
    sheet->column_is_empty = true;
}

__attribute__((format(printf, 1, 0))) static char *printable(const char *format, va_list arguments)
{
    char *raw = xvasprintf(format, arguments), *text = text_printable(raw);
    free(raw);
    return text;
}

static void add_text(struct sheet *sheet, const char *separator, char *text)
{
    fprintf(sheet->stream, "%s%s", sheet->column_is_empty ? "" : separator, text);
    sheet->column_is_empty &= !*text;
    free(text);
}

void sheet_add(struct sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_text(sheet, "", printable(format, arguments));
    va_end(arguments);
}

void sheet_note(struct sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_text(sheet, ", ", printable(format, arguments));
    va_end(arguments);
}

static void add_slot(struct sheet *sheet, struct slot slot)
{
    fputc(MARK_SLOT, sheet->stream);
    *vector_append(&sheet->draft.slots) = slot;
}

void sheet_detail(struct sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_slot(sheet,
             (struct slot){.detail = printable(format, arguments), .otherwise = "", .same = true});
    va_end(arguments);
}

void sheet_address(struct sheet *sheet, const char *address)
{
    add_slot(sheet, (struct slot){.detail = text_printable(address),
                                  .otherwise = "differs by rank",
                                  .same = true});
}

void sheet_peer(struct sheet *sheet, int64_t peer)
{
    struct slot slot = {.peer = peer, .same = true};
    int64_t rank = draft_number(sheet, "rank"), size = draft_number(sheet, "size");
    if (json_array_size(sheet->records) >= FEWEST_RANKS_FOR_OFFSETS && rank >= 0 && rank < size &&
        peer >= 0 && peer < size) {
        slot.offset = (peer - rank + size) % size;
        if (slot.offset > size / 2)
            slot.offset -= size;
        slot.same_offset = true;
        slot.wraps = rank + slot.offset != peer;
    }
    add_slot(sheet, slot);
    sheet->column_is_empty = false;
}

void sheet_item(struct sheet *sheet, size_t index, size_t count, int depth, const char *plural)
{
    if (sheet->options.all || count <= LIST_HEAD + LIST_TAIL + 1)
        return;
    if (index == LIST_HEAD) {
        sheet_line(sheet, depth);
        sheet_add(sheet, "... %zu more %s; --all shows them", count - LIST_HEAD - LIST_TAIL,
                  plural);
        fputc(MARK_HIDE, sheet->stream);
    } else if (index == count - LIST_TAIL) {
        fputc(MARK_SHOW, sheet->stream);
    }
}

bool sheet_shows_all(const struct sheet *sheet)
{
    return sheet->options.all;
}
