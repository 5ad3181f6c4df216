#include "report/text_table_private.h"

#include "support/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIKE_GROUPS_TRIED = 64, /* a periodic halo exchange in three dimensions has 27 */
    FEWEST_RANKS_FOR_OFFSETS = 4,
    LIST_HEAD = 6,
    LIST_TAIL = 3,
};

struct text_table *text_table_create(const record_vector *records,
                                     const struct report_options *options)
{
    struct text_table *table = xcalloc(1, sizeof *table);
    *table = (struct text_table){.records = records, .options = *options};
    return table;
}

static void group_deinit(struct group *group)
{
    for (size_t i = 0; i < group->slots.count; i++)
        free(group->slots.items[i].detail);
    for (size_t i = 0; i < group->parts.count; i++) {
        group_deinit(group->parts.items[i]);
        free(group->parts.items[i]);
    }
    free(group->slots.items);
    free(group->parts.items);
    rank_set_deinit(&group->ranks);
}

/* A rank or a job's size, or -1 if it is not known or cannot be one. */
static int64_t within_rank_limit(struct number number)
{
    return is_known(number) && number.value >= 0 && number.value < RANK_LIMIT ? number.value : -1;
}

static const struct rank_record *draft_record(const struct text_table *table)
{
    static const struct rank_record no_record;
    size_t index = table->draft.first_record;
    return index < table->records->count ? table->records->items[index] : &no_record;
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

static struct group *fold_draft(struct text_table *table)
{
    struct group *draft = &table->draft;
    int64_t rank = within_rank_limit(draft_record(table)->rank);
    struct group **latest =
        hash_insert(&table->latest_groups, NULL, {table->parent, draft->layout});
    draft->previous_alike = *latest;

    struct group *group = rank < 0 ? NULL : *latest;
    for (int tried = 1; group && !join(group, draft); tried++)
        group = tried < ALIKE_GROUPS_TRIED ? group->previous_alike : NULL;
    if (group) {
        group_deinit(draft);
    } else {
        group = memcpy(xcalloc(1, sizeof *group), draft, sizeof *group);
        *latest = group;
        *vector_append(&table->parent->parts) = group;
    }
    if (rank >= 0)
        rank_set_append(&group->ranks, (int)rank);
    return group;
}

static void end_draft(struct text_table *table)
{
    if (!table->parent)
        return;
    fclose(table->stream);
    table->draft.layout = text_intern(&table->layouts, table->text);
    free(table->text);
    if (table->parent == &table->root)
        table->entry = fold_draft(table);
    else if (*table->draft.layout)
        fold_draft(table);
    else
        group_deinit(&table->draft);
    table->parent = NULL;
}

static void begin_draft(struct text_table *table, struct group *parent, size_t record)
{
    table->draft = (struct group){.first_record = record, .last_record = record};
    table->parent = parent;
    table->stream = xopen_memstream(&table->text, &table->length);
    table->column_is_empty = true;
}

void text_table_entry(struct text_table *table, size_t record)
{
    end_draft(table);
    begin_draft(table, &table->root, record);
}

void text_table_part(struct text_table *table)
{
    end_draft(table);
    begin_draft(table, table->entry, table->entry->last_record);
}

void text_table_end_section(struct text_table *table)
{
    end_draft(table);
    *vector_append(&table->section_ends) = table->root.parts.count;
}

static void text_table_destroy(struct text_table *table)
{
    group_deinit(&table->root);
    hash_deinit(&table->latest_groups);
    text_pool_deinit(&table->layouts);
    free(table->section_ends.items);
    free(table);
}

void text_table_finish(struct text_table *table, FILE *out)
{
    text_table_end_section(table);
    text_table_print(table, out);
    text_table_destroy(table);
}

char *text_table_finish_line(struct text_table *table)
{
    end_draft(table);
    char *line = text_table_first_line(table);
    text_table_destroy(table);
    return line;
}

void text_table_line(struct text_table *table, int depth)
{
    fprintf(table->stream, "\n%*s", 2 * depth, "");
    table->column_is_empty = true;
}

void text_table_column(struct text_table *table)
{
    fputc(MARK_COLUMN, table->stream);
    table->column_is_empty = true;
}

__attribute__((format(printf, 1, 0))) static char *printable(const char *format, va_list arguments)
{
    char *raw = xvasprintf(format, arguments), *text = text_printable(raw);
    free(raw);
    return text;
}

static void add_text(struct text_table *table, const char *separator, char *text)
{
    fprintf(table->stream, "%s%s", table->column_is_empty ? "" : separator, text);
    table->column_is_empty &= !*text;
    free(text);
}

void text_table_add(struct text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_text(table, "", printable(format, arguments));
    va_end(arguments);
}

void text_table_note(struct text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_text(table, ", ", printable(format, arguments));
    va_end(arguments);
}

static void add_slot(struct text_table *table, struct slot slot)
{
    fputc(MARK_SLOT, table->stream);
    *vector_append(&table->draft.slots) = slot;
}

void text_table_detail(struct text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_slot(table,
             (struct slot){.detail = printable(format, arguments), .otherwise = "", .same = true});
    va_end(arguments);
}

void text_table_address(struct text_table *table, const char *address)
{
    add_slot(table, (struct slot){.detail = text_printable(address),
                                  .otherwise = "differs by rank",
                                  .same = true});
}

void text_table_peer(struct text_table *table, int64_t peer)
{
    struct slot slot = {.peer = peer, .same = true};
    int64_t rank = within_rank_limit(draft_record(table)->rank),
            size = within_rank_limit(draft_record(table)->size);
    if (table->records->count >= FEWEST_RANKS_FOR_OFFSETS && rank >= 0 && rank < size &&
        peer >= 0 && peer < size) {
        slot.offset = (peer - rank + size) % size;
        if (slot.offset > size / 2)
            slot.offset -= size;
        slot.same_offset = true;
        slot.wraps = rank + slot.offset != peer;
    }
    add_slot(table, slot);
    table->column_is_empty = false;
}

void text_table_item(struct text_table *table, size_t index, size_t count, int depth,
                     const char *plural)
{
    if (table->options.all || count <= LIST_HEAD + LIST_TAIL + 1)
        return;
    if (index == LIST_HEAD) {
        text_table_line(table, depth);
        text_table_add(table, "... %zu more %s; --all shows them", count - LIST_HEAD - LIST_TAIL,
                       plural);
        fputc(MARK_HIDE, table->stream);
    } else if (index == count - LIST_TAIL) {
        fputc(MARK_SHOW, table->stream);
    }
}

bool text_table_shows_all(const struct text_table *table)
{
    return table->options.all;
}
