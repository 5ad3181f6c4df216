#include "snapshot/file/pack_form.h"

#include <stdlib.h>
#include <string.h>

/* Sharing gains little past this, and the collecting host holds a line of each host at a time. */
enum { ENOUGH_BYTES = 256 << 10 };

struct pack_writer {
    struct byte_buffer bytes;
    size_t records;
    int depth;
    bool has_refused; /* the two members below then know of bytes that were taken back */
    struct text_pool texts;
    uint64_t latest[PACK_PLACES];
};

struct pack_writer *pack_writer_create(void)
{
    return xcalloc(1, sizeof(struct pack_writer));
}

static void begin_again(struct pack_writer *writer)
{
    free(writer->bytes.bytes);
    text_pool_deinit(&writer->texts);
    memset(writer, 0, sizeof *writer);
}

void pack_writer_destroy(struct pack_writer *writer)
{
    begin_again(writer);
    free(writer);
}

static void put_bytes(struct pack_writer *writer, const char *bytes, size_t size)
{
    writer->has_refused |= size > PACK_BYTE_LIMIT - writer->bytes.size;
    if (!writer->has_refused)
        byte_buffer_append(&writer->bytes, bytes, size);
}

static void put_number(struct pack_writer *writer, uint64_t number)
{
    char bytes[10];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (char)(number | 0x80);
    bytes[size++] = (char)number;
    put_bytes(writer, bytes, size);
}

static void put_difference(struct pack_writer *writer, unsigned place, uint64_t value)
{
    uint64_t difference = value - writer->latest[place];
    writer->latest[place] = value;
    put_number(writer, difference << 1 ^ -(difference >> 63));
}

static void put_text(struct pack_writer *writer, const char *text)
{
    size_t known = writer->texts.by_hash.count;
    size_t number = (size_t)text_number(text_intern(&writer->texts, text));
    put_number(writer, number < known ? number + 1 : 0);
    if (number == known) {
        put_number(writer, strlen(text));
        put_bytes(writer, text, strlen(text));
    }
}

/* Whether JSON would have null for it. */
static bool is_null(const struct value_schema *schema, const void *value)
{
    const struct any_object_case *found;
    switch (schema->type) {
    case TYPE_NUMBER:
        return !is_known(*(const struct number *)value);
    case TYPE_ADDRESS:
        return !is_known(*(const struct address *)value);
    case TYPE_TEXT:
        return !text_is_known(pointer_at(value));
    case TYPE_FLAG:
        return !*(const bool *)value;
    case TYPE_TRUTH:
    case TYPE_WORD:
        return *(const unsigned *)value - FIRST_WORD >= pack_word_count(schema);
    case TYPE_WORD_SET:
        return !is_known(*(const struct word_set *)value);
    case TYPE_OBJECT:
        return !is_known(header_at(value));
    case TYPE_OBJECT_POINTER:
        return !pointer_at(value);
    case TYPE_ANY_OBJECT:
        return !any_object_content(value, &found);
    case TYPE_LIST:
    case TYPE_MAP:
        return !is_known(list_at(value));
    }
    return true;
}

static void put_value(struct pack_writer *writer, const struct value_schema *schema,
                      const void *value, unsigned place);

static void put_object(struct pack_writer *writer, const struct value_schema *schema,
                       const char *object, unsigned place)
{
    const struct object_as_read *as_read = header_at(object).as_read;
    for (size_t i = 0; as_read && i < as_read->count; i++)
        writer->has_refused |= as_read->members[i].source != NULL;
    writer->has_refused |= writer->depth == PACK_DEPTH_LIMIT;
    if (writer->has_refused)
        return;
    uint64_t present = 0, null = 0;
    for (unsigned i = 0; i < schema->member_count; i++) {
        const struct member_schema *member = &schema->members[i];
        if (member->parts & PART_PRIVATE ||
            !value_is_present(member->value, object + member->offset))
            continue;
        present |= UINT64_C(1) << i;
        null |= (uint64_t)is_null(member->value, object + member->offset) << i;
    }
    put_number(writer, present);
    put_number(writer, null);
    writer->depth++;
    for (unsigned i = 0; i < schema->member_count; i++) {
        const struct member_schema *member = &schema->members[i];
        if ((present & ~null) >> i & 1)
            put_value(writer, member->value, object + member->offset, pack_place(place, i));
    }
    writer->depth--;
}

static void put_items(struct pack_writer *writer, const struct value_schema *schema, any_list list,
                      unsigned place)
{
    put_number(writer, 2 * (uint64_t)list.count + (list.presence == VALUE_PARTIAL));
    for (size_t i = 0; i < list.count && !writer->has_refused; i++) {
        const char *item = list.items + i * item_size(schema);
        if (schema->type == TYPE_MAP)
            put_text(writer, or_empty(pointer_at(item)));
        item += item_value_offset(schema);
        bool is_object = schema->item->type == TYPE_OBJECT;
        bool has_value = is_object || !is_null(schema->item, item);
        if (!is_object)
            put_number(writer, has_value);
        if (has_value)
            put_value(writer, schema->item, item, place);
    }
}

static void put_any_object(struct pack_writer *writer, const struct any_object *object,
                           unsigned place)
{
    const struct any_object_case *found;
    const void *content = any_object_content(object, &found);
    put_number(writer, (uint64_t)(found - any_object_cases));
    put_object(writer, found->schema, content, place);
}

static void put_value(struct pack_writer *writer, const struct value_schema *schema,
                      const void *value, unsigned place)
{
    switch (schema->type) {
    case TYPE_NUMBER:
        put_difference(writer, place, (uint64_t)((const struct number *)value)->value);
        break;
    case TYPE_ADDRESS:
        put_difference(writer, place, ((const struct address *)value)->value);
        break;
    case TYPE_TEXT:
        put_text(writer, pointer_at(value));
        break;
    case TYPE_FLAG:
        break;
    case TYPE_TRUTH:
    case TYPE_WORD:
        put_number(writer, *(const unsigned *)value - FIRST_WORD);
        break;
    case TYPE_WORD_SET:
        put_number(writer, ((const struct word_set *)value)->bits &
                               ((UINT64_C(1) << pack_word_count(schema)) - 1));
        break;
    case TYPE_OBJECT:
        put_object(writer, schema, value, place);
        break;
    case TYPE_OBJECT_POINTER:
        put_object(writer, schema->item, pointer_at(value), place);
        break;
    case TYPE_ANY_OBJECT:
        put_any_object(writer, value, place);
        break;
    case TYPE_LIST:
    case TYPE_MAP:
        put_items(writer, schema, list_at(value), place);
        break;
    }
}

bool pack_writer_add(struct pack_writer *writer, const struct rank_record *record)
{
    size_t before = writer->bytes.size;
    put_object(writer, &rank_schema, (const char *)record, 0);
    if (writer->has_refused)
        writer->bytes.size = before;
    writer->records += !writer->has_refused;
    return !writer->has_refused;
}

bool pack_writer_is_full(const struct pack_writer *writer)
{
    return writer->has_refused || writer->records == PACK_RECORD_LIMIT ||
           writer->bytes.size >= ENOUGH_BYTES;
}

char *pack_writer_take(struct pack_writer *writer)
{
    char *line = writer->records ? pack_line_create(&writer->bytes) : NULL;
    begin_again(writer);
    return line;
}
