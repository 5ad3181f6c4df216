#include "snapshot/file/pack_form.h"

#include "snapshot/migrate.h"
#include "snapshot/scalars.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

struct pack_text {
    const char *text; /* in the reader's arena */
    size_t length;
    const char *copy; /* in the arena of the record with this number, from 1 */
    size_t record;
};

/* After damage every number reads as 0, which ends every object and list. */
struct pack_reader {
    const unsigned char *next, *end;
    bool is_damaged;
    int depth;
    size_t items_left; /* of lists; each takes a byte at least, and so this bounds the memory */
    size_t record;
    struct arena *arena; /* of that record */
    struct arena own_arena;
    VECTOR_OF(struct pack_text) texts;
    uint64_t latest[PACK_PLACES];
};

static uint64_t note_damage(struct pack_reader *reader)
{
    reader->is_damaged = true;
    reader->next = reader->end;
    return 0;
}

static uint64_t take_long_number(struct pack_reader *reader)
{
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
        number |= (uint64_t)(*reader->next & 0x7f) << shift;
        if (*reader->next++ < 0x80)
            return number;
    }
    return note_damage(reader);
}

static inline uint64_t take_number(struct pack_reader *reader)
{
    return reader->next < reader->end && *reader->next < 0x80 ? *reader->next++
                                                              : take_long_number(reader);
}

static uint64_t take_number_below(struct pack_reader *reader, uint64_t limit)
{
    uint64_t number = take_number(reader);
    return number < limit ? number : note_damage(reader);
}

static inline uint64_t take_difference(struct pack_reader *reader, unsigned place)
{
    uint64_t coded = take_number(reader);
    return reader->latest[place] += coded >> 1 ^ -(coded & 1);
}

static void add_text(struct pack_reader *reader)
{
    size_t length = take_number(reader);
    if (length > (size_t)(reader->end - reader->next))
        length = note_damage(reader);
    const char *text = text_as_utf8(&reader->own_arena, (const char *)reader->next, length);
    *vector_append(&reader->texts) = (struct pack_text){.text = text, .length = strlen(text)};
    reader->next += length;
}

static const char *take_text(struct pack_reader *reader)
{
    size_t number = take_number_below(reader, reader->texts.count + 1);
    if (!number)
        add_text(reader);
    struct pack_text *text = &reader->texts.items[(number ? number : reader->texts.count) - 1];
    if (text->record != reader->record) {
        text->record = reader->record;
        text->copy = arena_copy(reader->arena, text->text, text->length);
    }
    return text->copy;
}

static void take_value(struct pack_reader *reader, const struct value_schema *schema, void *value,
                       unsigned place);

static void take_object(struct pack_reader *reader, const struct value_schema *schema, char *object,
                        unsigned place)
{
    memcpy(object, &(struct object_header){.presence = VALUE_KNOWN}, sizeof(struct object_header));
    uint64_t present = take_number(reader), null = take_number(reader);
    if (++reader->depth > PACK_DEPTH_LIMIT || present >> (schema->member_count - 1) > 1)
        present = note_damage(reader);
    for (; present; present &= present - 1) {
        unsigned index = (unsigned)__builtin_ctzll(present);
        const struct member_schema *member = &schema->members[index];
        void *value = object + member->offset;
        if (null >> index & 1)
            store_null((struct slot){member->value, value});
        else if (member->value->type == TYPE_NUMBER) /* as most are */
            *(struct number *)value =
                known_number((int64_t)take_difference(reader, pack_place(place, index)));
        else
            take_value(reader, member->value, value, pack_place(place, index));
    }
    reader->depth--;
}

static void take_object_behind(struct pack_reader *reader, const struct value_schema *schema,
                               void *pointer, unsigned place)
{
    void *object = arena_allocate(reader->arena, schema->size);
    memcpy(pointer, &object, sizeof object);
    take_object(reader, schema, object, place);
}

static void take_items(struct pack_reader *reader, const struct value_schema *schema, void *value,
                       unsigned place)
{
    uint64_t coded = take_number_below(reader, 2 * (reader->items_left + 1));
    any_list list = {.count = (uint32_t)(coded / 2),
                     .presence = coded % 2 ? VALUE_PARTIAL : VALUE_KNOWN};
    size_t size = list.count ? item_size(schema) : 0;
    size_t offset = list.count ? item_value_offset(schema) : 0;
    reader->items_left -= list.count;
    if (list.count)
        list.items = arena_allocate(reader->arena, list.count * size);
    memcpy(value, &list, sizeof list);
    for (size_t i = 0; i < list.count && !reader->is_damaged; i++) {
        char *item = list.items + i * size;
        if (schema->type == TYPE_MAP)
            *(const char **)item = take_text(reader);
        if (schema->item->type == TYPE_OBJECT)
            take_object(reader, schema->item, item + offset, place);
        else if (take_number(reader))
            take_value(reader, schema->item, item + offset, place);
        else
            store_null((struct slot){schema->item, item + offset});
    }
}

static void take_any_object(struct pack_reader *reader, struct any_object *object, unsigned place)
{
    const struct any_object_case *found =
        &any_object_cases[take_number_below(reader, ANY_OBJECT_CASES)];
    object->presence = VALUE_KNOWN;
    take_object_behind(reader, found->schema, (char *)object + found->offset, place);
}

static void take_value(struct pack_reader *reader, const struct value_schema *schema, void *value,
                       unsigned place)
{
    switch (schema->type) {
    case TYPE_NUMBER:
        *(struct number *)value = known_number((int64_t)take_difference(reader, place));
        break;
    case TYPE_ADDRESS:
        *(struct address *)value = known_address(take_difference(reader, place));
        break;
    case TYPE_TEXT:
        *(const char **)value = take_text(reader);
        break;
    case TYPE_FLAG:
        *(bool *)value = true;
        break;
    case TYPE_TRUTH:
    case TYPE_WORD:
        *(unsigned *)value =
            FIRST_WORD + (unsigned)take_number_below(reader, pack_word_count(schema));
        break;
    case TYPE_WORD_SET:
        *(struct word_set *)value = (struct word_set){
            (unsigned)take_number_below(reader, UINT64_C(1) << pack_word_count(schema)),
            VALUE_KNOWN};
        break;
    case TYPE_OBJECT:
        take_object(reader, schema, value, place);
        break;
    case TYPE_OBJECT_POINTER:
        take_object_behind(reader, schema->item, value, place);
        break;
    case TYPE_ANY_OBJECT:
        take_any_object(reader, value, place);
        break;
    case TYPE_LIST:
    case TYPE_MAP:
        take_items(reader, schema, value, place);
        break;
    }
}

/* NULL if the pack is damaged. */
static struct rank_record *take_record(struct pack_reader *reader)
{
    struct rank_record *record = xcalloc(1, sizeof *record);
    reader->arena = &record->arena;
    if (++reader->record > PACK_RECORD_LIMIT)
        note_damage(reader);
    take_object(reader, &rank_schema, (char *)record, 0);
    if (reader->is_damaged) {
        record_destroy(record);
        return NULL;
    }
    record_migrate(record);
    return record;
}

bool pack_read(const struct line *line, bool (*deliver)(struct rank_record *record, void *context),
               void *context)
{
    size_t size;
    unsigned char *bytes = pack_line_bytes(line, &size);
    if (!bytes)
        return false;
    struct pack_reader reader = {.next = bytes, .end = bytes + size, .items_left = size};
    for (bool is_wanted = true; is_wanted && reader.next < reader.end;) {
        struct rank_record *record = take_record(&reader);
        is_wanted = record && deliver(record, context);
    }
    free(reader.texts.items);
    arena_deinit(&reader.own_arena);
    free(bytes);
    return !reader.is_damaged;
}
