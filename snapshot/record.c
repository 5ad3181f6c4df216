/* Making, copying and trimming records. */
#include "snapshot/schema.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

struct rank_record *record_create(void)
{
    struct rank_record *record = xcalloc(1, sizeof *record);
    record->type = "rank";
    record->format = known_number(RECORD_FORMAT);
    return record;
}

void record_destroy(struct rank_record *record)
{
    if (record)
        arena_deinit(&record->arena);
    free(record);
}

void record_vector_deinit(record_vector *records)
{
    FOR_EACH_ITEM (record, *records)
        record_destroy(*record);
    free(records->items);
    *records = (record_vector){0};
}

const char *record_text_bounded(struct rank_record *record, const char *bytes, size_t size)
{
    return bytes ? text_as_utf8(&record->arena, bytes, size) : UNKNOWN_TEXT;
}

const char *record_text(struct rank_record *record, const char *bytes)
{
    return record_text_bounded(record, bytes, bytes ? strlen(bytes) : 0);
}

static bool has_partial_list(const struct value_schema *schema, const void *object)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        if (member_is_partial(&schema->members[i], object))
            return true;
    }
    return false;
}

bool record_has_partial_list(const struct rank_record *record)
{
    return has_partial_list(&rank_schema, record);
}

bool comm_has_partial_list(const struct comm_record *comm)
{
    return has_partial_list(&comm_schema, comm);
}

/* ---- Copying. Each function replaces what a shallow copy points to by copies in the arena. ----
 */

static void copy_value(struct arena *arena, const struct value_schema *schema, void *place);

static void copy_text(struct arena *arena, const char **text)
{
    if (text_is_known(*text))
        *text = arena_copy(arena, *text, strlen(*text));
}

static void copy_object(struct arena *arena, const struct value_schema *schema, char *object)
{
    struct object_header header = header_at(object);
    if (header.as_read) {
        size_t count = header.as_read->count;
        header.as_read = arena_copy(arena, header.as_read,
                                    sizeof *header.as_read + count * sizeof(struct member_as_read));
        for (size_t i = 0; i < count; i++) {
            copy_text(arena, &header.as_read->members[i].key);
            copy_text(arena, &header.as_read->members[i].source);
        }
        memcpy(object, &header, sizeof header);
    }
    for (size_t i = 0; i < schema->member_count; i++)
        copy_value(arena, schema->members[i].value, object + schema->members[i].offset);
}

static void copy_pointee(struct arena *arena, const struct value_schema *schema, void *place)
{
    void *object = pointer_at(place);
    if (!object)
        return;
    object = arena_copy(arena, object, schema->size);
    copy_object(arena, schema, object);
    memcpy(place, &object, sizeof object);
}

static void copy_items(struct arena *arena, const struct value_schema *schema, void *place)
{
    any_list list = list_at(place);
    size_t size = item_size(schema);
    list.items = list.count ? arena_copy(arena, list.items, list.count * size) : NULL;
    for (size_t i = 0; i < list.count; i++) {
        if (schema->type == TYPE_MAP)
            copy_text(arena, (const char **)(list.items + i * size));
        copy_value(arena, schema->item, list.items + i * size + item_value_offset(schema));
    }
    memcpy(place, &list, sizeof list);
}

static void copy_any_object(struct arena *arena, struct any_object *object)
{
    for (size_t i = 0; i < ANY_OBJECT_CASES; i++)
        copy_pointee(arena, any_object_cases[i].schema,
                     (char *)object + any_object_cases[i].offset);
}

static void copy_value(struct arena *arena, const struct value_schema *schema, void *place)
{
    if (schema->type == TYPE_TEXT)
        copy_text(arena, place);
    else if (schema->type == TYPE_OBJECT)
        copy_object(arena, schema, place);
    else if (schema->type == TYPE_OBJECT_POINTER)
        copy_pointee(arena, schema->item, place);
    else if (schema->type == TYPE_ANY_OBJECT)
        copy_any_object(arena, place);
    else if (schema->type == TYPE_LIST || schema->type == TYPE_MAP)
        copy_items(arena, schema, place);
}

struct rank_record *record_copy(const struct rank_record *record)
{
    struct rank_record *copy = xcalloc(1, sizeof *copy);
    *copy = *record;
    copy->arena = (struct arena){0};
    copy_object(&copy->arena, &rank_schema, (char *)copy);
    return copy;
}

/* A look-up states the type first, wherever the file had it. It is the first member of each schema.
 */
static void put_type_first(struct object_as_read *as_read)
{
    for (size_t i = as_read ? as_read->count : 0; i-- > 1;) {
        if (as_read->members[i].index == 0) {
            as_read->members[i] = as_read->members[i - 1];
            as_read->members[i - 1] = (struct member_as_read){.index = 0};
        }
    }
}

struct any_object record_copy_object(struct rank_record *record, const struct any_object *object)
{
    struct any_object copy = *object;
    copy_any_object(&record->arena, &copy);
    const struct any_object_case *found;
    char *content = any_object_content(&copy, &found);
    if (content) {
        copy.presence = VALUE_KNOWN;
        put_type_first(header_at(content).as_read);
        if (found->type)
            memcpy(content + offsetof(struct typed_object, type), &found->type, sizeof found->type);
    }
    return copy;
}

void record_update(struct rank_record *record, struct rank_record *newer)
{
    for (size_t i = 0; i < rank_schema.member_count; i++) {
        const struct member_schema *member = &rank_schema.members[i];
        if (value_is_present(member->value, (char *)newer + member->offset))
            memcpy((char *)record + member->offset, (char *)newer + member->offset,
                   member->value->size);
    }
    arena_adopt(&record->arena, &newer->arena);
    record_destroy(newer);
}

/* ---- Trimming ---- */

static void drop_member(const struct value_schema *schema, char *object, size_t index)
{
    memset(object + schema->members[index].offset, 0, schema->members[index].value->size);
    struct object_as_read *as_read = header_at(object).as_read;
    for (size_t i = 0; as_read && i < as_read->count; i++) {
        if (as_read->members[i].index == (int)index)
            as_read->members[i].source = NULL;
    }
}

static void keep_members(const struct value_schema *schema, char *object, unsigned parts)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        const struct member_schema *member = &schema->members[i];
        if (member->parts & ~parts) {
            drop_member(schema, object, i);
        } else if (member->value->type == TYPE_LIST && member->value->item->type == TYPE_OBJECT) {
            any_list list = list_at(object + member->offset);
            for (size_t item = 0; item < list.count; item++)
                keep_members(member->value->item, list.items + item * item_size(member->value),
                             parts);
        } else if (member->value->type == TYPE_OBJECT) {
            keep_members(member->value, object + member->offset, parts);
        } else if (member->value->type == TYPE_OBJECT_POINTER) {
            char *inner;
            memcpy(&inner, object + member->offset, sizeof inner);
            if (inner)
                keep_members(member->value->item, inner, parts);
        }
    }
}

void comm_keep(struct comm_record *comm, unsigned parts)
{
    keep_members(&comm_schema, (char *)comm, parts);
}

#define DROP_IF(list, condition)                                                                   \
    do {                                                                                           \
        uint32_t kept = 0;                                                                         \
        FOR_EACH_ITEM (item, list) {                                                               \
            if (!(condition))                                                                      \
                (list).items[kept++] = *item;                                                      \
        }                                                                                          \
        (list).count = kept;                                                                       \
    } while (0)

void record_keep(struct rank_record *record, unsigned parts)
{
    keep_members(&rank_schema, (char *)record, parts);
    if (!(parts & PART_EVIDENCE)) {
        DROP_IF(record->communicators, item->internal || item->destroyed);
        DROP_IF(record->requests, item->internal);
    }
}
