/* The registry's layout, lists and strings. */
#include "readers/registry/reading.h"

#include "readers/layout.h"

#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): a member designator takes none */
#define RECORD(type, members)                                                                      \
    {"mpiq_" #type, NULL, offsetof(struct registry_layout, type.record_size), false}, members
#define MEMBER(type, member)                                                                       \
    {"mpiq_" #type, #member, offsetof(struct registry_layout, type.member), false},
static const struct layout_need needs[] = {REGISTRY_RECORDS(RECORD, MEMBER)};
#define LINK(type, member)                                                                         \
    {"mpiq_" #type, #member, offsetof(struct registry_layout, links.type##_##member), false},
static const struct layout_need journal_needs[] = {JOURNAL_RECORDS(RECORD, MEMBER)
                                                       JOURNAL_LINKS(LINK)};
static const struct layout_need catalog_needs[] = {CATALOG_LINKS(LINK)
                                                       CATALOG_RECORDS(RECORD, MEMBER)};
/* NOLINTEND(bugprone-macro-parentheses) */

enum { MAX_LAYOUT_ROWS = 4096, MAX_RECORD_SIZE = 1 << 16, MAX_VENDOR_PAIRS = 256 };

/* A row has only chars and an int32_t, so our own sizeof and offsetof hold for every target. */
static enum problem read_layout(struct reading *reading, mqs_taddr_t address, size_t count)
{
    struct target *target = reading->target;
    if (count == 0 || count > MAX_LAYOUT_ROWS)
        return PROBLEM_DAMAGED;
    struct view table = view_array(target, address, count, sizeof(struct mpiq_layout_row));
    struct mpiq_layout_row *texts = plugin_arena_allocate(&target->scratch, count, sizeof *texts);
    struct layout_row *rows = plugin_arena_allocate(&target->scratch, count, sizeof *rows);
    if (!texts || !rows)
        return PROBLEM_NO_MEMORY;
    for (size_t i = 0; i < count && !table.error; i++) {
        struct mpiq_layout_row *text = &texts[i];
        size_t at = i * sizeof *text;
        view_text(&table, at, sizeof text->type, text->type, sizeof text->type);
        view_text(&table, at + offsetof(struct mpiq_layout_row, member), sizeof text->member,
                  text->member, sizeof text->member);
        int value = view_int(&table, at + offsetof(struct mpiq_layout_row, value));
        if (value < 0 || value > MAX_RECORD_SIZE)
            return PROBLEM_DAMAGED;
        rows[i] = (struct layout_row){text->type, *text->member ? text->member : NULL, value};
    }
    if (table.error)
        return table.error;
    reading->layout.has_journals = layout_from_table(
        rows, count, journal_needs, sizeof journal_needs / sizeof *journal_needs, &reading->layout);
    reading->layout.has_catalog =
        reading->depth >= DEPTH_QUEUES &&
        layout_from_table(rows, count, catalog_needs, sizeof catalog_needs / sizeof *catalog_needs,
                          &reading->layout);
    return layout_from_table(rows, count, needs, sizeof needs / sizeof *needs, &reading->layout)
               ? PROBLEM_NONE
               : PROBLEM_DAMAGED;
}

enum problem registry_open(struct reading *reading, const char **reason)
{
    struct target *target = reading->target;
    mqs_taddr_t address = target_symbol(target, "mpiq_registry");
    size_t layout_at = offsetof(struct mpiq_registry, layout);
    struct view head = view_at(target, address, layout_at + target->pointer_size);
    char magic[sizeof MPIQ_REGISTRY_MAGIC + 1];
    view_text(&head, 0, sizeof MPIQ_REGISTRY_MAGIC, magic, sizeof magic);
    uint64_t version = view_unsigned(&head, offsetof(struct mpiq_registry, version), 4);
    uint64_t rows = view_unsigned(&head, offsetof(struct mpiq_registry, layout_rows), 4);
    mqs_taddr_t layout = view_pointer(&head, layout_at);
    if (head.error)
        return head.error;
    if (strcmp(magic, MPIQ_REGISTRY_MAGIC) != 0 || version == 0)
        return PROBLEM_DAMAGED;
    if (version > MPIQ_REGISTRY_VERSION) {
        *reason = "this process's records have a newer format than the plugin knows; use the "
                  "plugin that the process names, or a newer mpiq";
        return PROBLEM_UNKNOWN_BUILD;
    }
    enum problem problem = read_layout(reading, layout, rows);
    if (problem)
        return problem;
    reading->root = view_at(target, address, reading->layout.registry.record_size);
    if (reading->layout.has_catalog)
        reading->catalog = view_pointer(&reading->root, reading->layout.links.registry_catalog);
    return reading->root.error;
}

bool registry_check(struct reading *reading, const struct view *view)
{
    if (view->error)
        model_note_problem(reading->model, view->error, NULL);
    return !view->error;
}

void registry_damage(struct reading *reading, enum extent *extent)
{
    model_note_problem(reading->model, PROBLEM_DAMAGED, NULL);
    if (*extent == EXTENT_WHOLE)
        *extent = EXTENT_PARTIAL;
}

/* A walk goes round a loop several times before it notices. `next` closes that loop. */
static void drop_repeats(view_list *records, mqs_taddr_t next)
{
    size_t lap = 1, lead = 0;
    while (lap <= records->count && records->items[records->count - lap].address != next)
        lap++;
    while (lead + lap < records->count &&
           records->items[lead].address != records->items[lead + lap].address)
        lead++;
    if (lead + lap < records->count)
        records->count = lead + lap;
}

view_list registry_list(struct reading *reading, struct view *owner, int offset, int record_size)
{
    view_list records = {.extent = EXTENT_PARTIAL};
    struct walk walk = {0};
    mqs_taddr_t address = view_pointer(owner, offset + reading->layout.list.first);
    if (!registry_check(reading, owner))
        return records;
    while (address) {
        if (records.count == MODEL_MAX_OBJECTS) {
            model_note_problem(reading->model, PROBLEM_TOO_LARGE, NULL);
            return records;
        }
        if (!walk_step(&walk, address)) {
            drop_repeats(&records, address);
            registry_damage(reading, &records.extent);
            return records;
        }
        struct view record = view_at(reading->target, address, record_size);
        address = view_pointer(&record, reading->layout.link.next);
        struct view *item = registry_check(reading, &record)
                                ? list_append(&reading->target->scratch, &records)
                                : NULL;
        if (!item)
            return records;
        *item = record;
    }
    records.extent = EXTENT_WHOLE;
    return records;
}

void registry_text(struct reading *reading, struct view *view, int offset, char *text, size_t size)
{
    mqs_taddr_t address = view_pointer(view, offset);
    enum problem problem = address ? target_string(reading->target, address, text, size) : 0;
    if (problem)
        model_note_problem(reading->model, problem, NULL);
    if (!address || problem)
        *text = '\0';
}

const char *registry_name(struct reading *reading, struct view *view, int offset)
{
    char text[MPIDBG_MAX_SHORT_NAME];
    registry_text(reading, view, offset, text, sizeof text);
    char *name = *text ? plugin_arena_allocate(&reading->model->arena, strlen(text) + 1, 1) : NULL;
    return name ? memcpy(name, text, strlen(text)) : NULL;
}

void registry_read_vendor(struct reading *reading, struct view *view, int offset, pair_list *pairs)
{
    int width = reading->target->pointer_size;
    mqs_taddr_t strings = view_pointer(view, offset);
    for (int i = 0; strings && i < MAX_VENDOR_PAIRS; i++, strings += 2 * width) {
        struct view key_slot = view_at(reading->target, strings, width);
        const char *key = registry_name(reading, &key_slot, 0);
        if (!registry_check(reading, &key_slot) || !key)
            return;
        struct view value_slot = view_at(reading->target, strings + width, width);
        char value[MPIDBG_MAX_SHORT_NAME];
        registry_text(reading, &value_slot, 0, value, sizeof value);
        if (!registry_check(reading, &value_slot))
            return;
        model_add_pair(reading->model, pairs, key, "%s", value);
    }
}
