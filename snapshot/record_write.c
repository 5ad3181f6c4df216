/* Writes a record as its schema says. */
#include "snapshot/record_json.h"
#include "snapshot/schema.h"

static void write_value(struct json_writer *writer, const char *key,
                        const struct value_schema *schema, const void *place);

/* NULL if the schema has no such word. */
static const char *word_at(const struct value_schema *schema, uint64_t index)
{
    for (size_t i = 0; schema->words && schema->words[i]; i++) {
        if (i == index)
            return schema->words[i];
    }
    return NULL;
}

static void write_number(struct json_writer *writer, const char *key,
                         const struct value_schema *schema, struct number number)
{
    const char *word = number.value < 0 ? word_at(schema, -(number.value + 1)) : NULL;
    if (!is_known(number))
        json_write_null(writer, key);
    else if (word)
        json_write_text(writer, key, word);
    else
        json_write_integer(writer, key, number.value);
}

static void write_word_set(struct json_writer *writer, const char *key,
                           const struct value_schema *schema, struct word_set set)
{
    if (!is_known(set)) {
        json_write_null(writer, key);
        return;
    }
    json_begin_array(writer, key);
    for (size_t i = 0; schema->words[i]; i++) {
        if (set.bits >> i & 1)
            json_write_text(writer, NULL, schema->words[i]);
    }
    json_end_array(writer);
}

static void write_partial_names(struct json_writer *writer, const struct value_schema *schema,
                                const void *object)
{
    bool begun = false;
    for (size_t i = 0; i < schema->member_count; i++) {
        if (!member_is_partial(&schema->members[i], object))
            continue;
        if (!begun)
            json_begin_array(writer, INCOMPLETE_KEY);
        begun = true;
        json_write_text(writer, NULL, schema->members[i].key);
    }
    if (begun)
        json_end_array(writer);
}

/* One object on its way out. No member is written twice. */
struct object_output {
    struct json_writer *writer;
    const struct value_schema *schema;
    const char *object;
    uint64_t written;
    bool wrote_partial_names;
};

static void write_member(struct object_output *output, struct member_as_read member)
{
    if (member.index == FOREIGN_MEMBER) {
        json_write_source(output->writer, member.key, member.source);
    } else if (member.index == INCOMPLETE_MEMBER) {
        if (!output->wrote_partial_names && member.source)
            json_write_source(output->writer, INCOMPLETE_KEY, member.source);
        else if (!output->wrote_partial_names)
            write_partial_names(output->writer, output->schema, output->object);
        output->wrote_partial_names = true;
    } else if (!(output->written >> member.index & 1)) {
        const struct member_schema *schema = &output->schema->members[member.index];
        output->written |= UINT64_C(1) << member.index;
        if (member.source)
            json_write_source(output->writer, schema->key, member.source);
        else if (value_is_present(schema->value, output->object + schema->offset))
            write_value(output->writer, schema->key, schema->value,
                        output->object + schema->offset);
    }
}

static void write_object(struct json_writer *writer, const char *key,
                         const struct value_schema *schema, const void *object)
{
    struct object_output output = {.writer = writer, .schema = schema, .object = object};
    const struct object_as_read *as_read = header_at(object).as_read;
    json_begin_object(writer, key);
    for (size_t i = 0; as_read && i < as_read->count; i++)
        write_member(&output, as_read->members[i]);
    for (size_t i = 0; i < schema->member_count; i++)
        write_member(&output, (struct member_as_read){.index = (int)i});
    write_member(&output, (struct member_as_read){.index = INCOMPLETE_MEMBER});
    json_end_object(writer);
}

static void write_items(struct json_writer *writer, const char *key,
                        const struct value_schema *schema, any_list list)
{
    if (!is_known(list)) {
        json_write_null(writer, key);
        return;
    }
    bool is_map = schema->type == TYPE_MAP;
    (is_map ? json_begin_object : json_begin_array)(writer, key);
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items + i * item_size(schema);
        if (schema->item->type == TYPE_OBJECT)
            write_object(writer, NULL, schema->item, item);
        else
            write_value(writer, is_map ? or_empty(pointer_at(item)) : NULL, schema->item,
                        item + item_value_offset(schema));
    }
    (is_map ? json_end_object : json_end_array)(writer);
}

static void write_any_object(struct json_writer *writer, const char *key,
                             const struct any_object *object)
{
    const struct any_object_case *found;
    const void *content = any_object_content(object, &found);
    if (content)
        write_object(writer, key, found->schema, content);
    else
        json_write_null(writer, key);
}

static void write_value(struct json_writer *writer, const char *key,
                        const struct value_schema *schema, const void *place)
{
    switch (schema->type) {
    case TYPE_NUMBER:
        write_number(writer, key, schema, *(const struct number *)place);
        break;
    case TYPE_ADDRESS: {
        const struct address *address = place;
        json_write_text(writer, key, is_known(*address) ? address_text(address->value).text : NULL);
        break;
    }
    case TYPE_TEXT:
        json_write_text(writer, key, text_is_known(pointer_at(place)) ? pointer_at(place) : NULL);
        break;
    case TYPE_FLAG:
        json_write_bool(writer, key, *(const bool *)place);
        break;
    case TYPE_TRUTH: {
        enum truth truth = *(const enum truth *)place;
        if (truth == TRUTH_YES || truth == TRUTH_NO)
            json_write_bool(writer, key, truth == TRUTH_YES);
        else
            json_write_null(writer, key);
        break;
    }
    case TYPE_WORD:
        json_write_text(writer, key, word_at(schema, *(const unsigned *)place - FIRST_WORD));
        break;
    case TYPE_WORD_SET:
        write_word_set(writer, key, schema, *(const struct word_set *)place);
        break;
    case TYPE_OBJECT:
        if (is_known(header_at(place)))
            write_object(writer, key, schema, place);
        else
            json_write_null(writer, key);
        break;
    case TYPE_OBJECT_POINTER:
        if (header_at(pointer_at(place)).presence == VALUE_UNKNOWN)
            json_write_null(writer, key);
        else
            write_object(writer, key, schema->item, pointer_at(place));
        break;
    case TYPE_ANY_OBJECT:
        write_any_object(writer, key, place);
        break;
    case TYPE_LIST:
    case TYPE_MAP:
        write_items(writer, key, schema, list_at(place));
        break;
    }
}

void record_write(struct json_writer *writer, const struct rank_record *record)
{
    write_object(writer, NULL, &rank_schema, record);
}

void record_print(FILE *out, const struct rank_record *record)
{
    struct json_writer *writer = json_writer_create(out);
    record_write(writer, record);
    json_writer_destroy(writer);
    putc('\n', out);
}
