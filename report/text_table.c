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
    *table = (struct text_table){
        .records = records, .rank_count = records ? records->count : 0, .options = *options};
    return table;
}

void text_table_set_rank_count(struct text_table *table, size_t count)
{
    table->rank_count = count;
}

static void group_deinit(struct group *group)
{
    for (size_t i = 0; i < group->parts.count; i++) {
        group_deinit(group->parts.items[i]);
        free(group->parts.items[i]);
    }
    free(group->slots.items);
    free(group->parts.items);
    rank_set_deinit(&group->ranks);
}

/* ---- Folding ---- */

static struct slot slot_of(const struct text_table *table, const struct draft *draft, size_t index)
{
    const struct draft_slot *written = &table->slots.items[draft->first_slot + index];
    if (written->detail)
        return (struct slot){
            .detail = written->detail, .otherwise = written->otherwise, .same = true};
    int64_t peer = written->peer, rank = draft->rank, size = draft->size;
    struct slot slot = {.peer = peer, .same = true};
    if (table->rank_count >= FEWEST_RANKS_FOR_OFFSETS && rank >= 0 && rank < size && peer >= 0 &&
        peer < size) {
        slot.offset = (peer - rank + size) % size;
        if (slot.offset > size / 2)
            slot.offset -= size;
        slot.same_offset = true;
        slot.wraps = rank + slot.offset != peer;
    }
    return slot;
}

static struct slot slot_joined(struct slot slot, struct slot other)
{
    slot.same &= slot.detail == other.detail && slot.peer == other.peer;
    slot.same_offset &= other.same_offset && slot.offset == other.offset;
    slot.wraps |= other.wraps;
    return slot;
}

static bool join(const struct text_table *table, struct group *group, const struct draft *draft)
{
    if (group->last_rank == draft->rank || group->ranks.count == 0 ||
        group->slots.count != draft->slot_count)
        return false;
    for (size_t i = 0; i < group->slots.count; i++) {
        struct slot slot = slot_joined(group->slots.items[i], slot_of(table, draft, i));
        if (!slot.detail && !slot.same && !slot.same_offset)
            return false;
    }
    for (size_t i = 0; i < group->slots.count; i++)
        group->slots.items[i] = slot_joined(group->slots.items[i], slot_of(table, draft, i));
    return true;
}

static struct group *fold_draft(struct text_table *table, struct group *parent,
                                const struct draft *draft)
{
    struct group **latest = hash_insert(&table->latest_groups, NULL, {parent, draft->layout});
    struct group *group = draft->rank < 0 ? NULL : *latest;
    for (int tried = 1; group && !join(table, group, draft); tried++)
        group = tried < ALIKE_GROUPS_TRIED ? group->previous_alike : NULL;
    if (!group) {
        group = xcalloc(1, sizeof *group);
        *group =
            (struct group){.layout = draft->layout, .pid = draft->pid, .previous_alike = *latest};
        for (size_t i = 0; i < draft->slot_count; i++)
            *vector_append(&group->slots) = slot_of(table, draft, i);
        *latest = group;
        *vector_append(&parent->parts) = group;
    }
    group->last_rank = draft->rank;
    if (draft->rank >= 0)
        rank_set_append(&group->ranks, draft->rank);
    return group;
}

static int by_rank(const void *left_item, const void *right_item)
{
    const struct draft *left = left_item, *right = right_item;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static void fold_drafts(struct text_table *table)
{
    if (table->drafts.count)
        qsort(table->drafts.items, table->drafts.count, sizeof *table->drafts.items, by_rank);
    FOR_EACH_ITEM (draft, table->drafts) {
        if (!draft->is_part)
            table->entry = fold_draft(table, &table->root, draft);
        else if (*draft->layout)
            fold_draft(table, table->entry, draft);
    }
}

/* ---- Writing ---- */

static struct draft *last_draft(const struct text_table *table)
{
    return &table->drafts.items[table->drafts.count - 1];
}

static void end_draft(struct text_table *table)
{
    if (!table->stream)
        return;
    fclose(table->stream);
    table->stream = NULL;
    last_draft(table)->layout = text_intern(&table->texts, table->text);
    free(table->text);
}

static void begin_draft(struct text_table *table, struct draft draft)
{
    end_draft(table);
    draft.number = (uint32_t)table->drafts.count;
    draft.first_slot = (uint32_t)table->slots.count;
    draft.slot_count = 0;
    *vector_append(&table->drafts) = draft;
    table->stream = xopen_memstream(&table->text, &table->length);
    table->column_is_empty = true;
}

/* A rank or a job's size, or -1 if it is not known or cannot be one. */
static int within_rank_limit(struct number number)
{
    return is_known(number) && number.value >= 0 && number.value < RANK_LIMIT ? (int)number.value
                                                                              : -1;
}

void text_table_entry_of(struct text_table *table, const struct rank_record *record)
{
    begin_draft(table, (struct draft){.pid = number_or(record->pid, 0),
                                      .rank = within_rank_limit(record->rank),
                                      .size = within_rank_limit(record->size)});
}

void text_table_entry(struct text_table *table, size_t record)
{
    static const struct rank_record no_record;
    text_table_entry_of(table, record < table->records->count ? table->records->items[record]
                                                              : &no_record);
}

void text_table_part(struct text_table *table)
{
    struct draft part = *last_draft(table);
    part.is_part = true;
    begin_draft(table, part);
}

void text_table_end_section(struct text_table *table)
{
    end_draft(table);
    fold_drafts(table);
    table->drafts.count = table->slots.count = 0;
    *vector_append(&table->section_ends) = table->root.parts.count;
}

static void text_table_destroy(struct text_table *table)
{
    group_deinit(&table->root);
    hash_deinit(&table->latest_groups);
    text_pool_deinit(&table->texts);
    free(table->section_ends.items);
    free(table->drafts.items);
    free(table->slots.items);
    free(table);
}

void text_table_finish(struct text_table *table, FILE *out)
{
    text_table_end_section(table);
    if (out)
        text_table_print(table, out);
    text_table_destroy(table);
}

char *text_table_finish_line(struct text_table *table)
{
    text_table_end_section(table);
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

static void add_slot(struct text_table *table, struct draft_slot slot)
{
    fputc(MARK_SLOT, table->stream);
    *vector_append(&table->slots) = slot;
    last_draft(table)->slot_count++;
}

/* Frees the text. */
static void add_detail(struct text_table *table, char *text, const char *otherwise)
{
    add_slot(table, (struct draft_slot){text_intern(&table->texts, text), .otherwise = otherwise});
    free(text);
}

void text_table_detail(struct text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_detail(table, printable(format, arguments), "");
    va_end(arguments);
}

void text_table_address(struct text_table *table, const char *address)
{
    add_detail(table, text_printable(address), "differs by rank");
}

void text_table_peer(struct text_table *table, int64_t peer)
{
    add_slot(table, (struct draft_slot){.peer = peer});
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
