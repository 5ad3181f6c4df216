/* Fills a record from the events of yajl's parser, as its schema says. A value that the schema has
 * no place for is kept as its JSON text, so that it can be written again. */
#include "snapshot/json_digest.h"
#include "snapshot/migrate.h"
#include "snapshot/record_json.h"
#include "snapshot/scalars.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* Only the tree of a datatype can lie deeper, and mpiq writes none that does. */
enum { SCHEMA_DEPTH = 48 };

/* In place of a member's index, for one whose part is not wanted. */
enum { UNWANTED_MEMBER = -3 };

/* An object or an array that is being read. */
struct level {
    struct slot slot;  /* with no schema, it is the array that names the partial lists */
    bool is_object;    /* of the schema; a map is not */
    bool is_irregular; /* an object needs an `as_read`; an array has an item that does not fit */

    /* Of an object. */
    int member;         /* whose value comes next */
    int expected;       /* the member after the last one */
    size_t value_start; /* in the text */
    size_t first_note;  /* in the parser's notes */
    uint64_t partial;   /* the members that `incomplete` names */

    /* Of a list or a map. The memory is used again by the next one at this depth. */
    VECTOR_OF(char) items;
};

struct parser {
    yajl_handle yajl;
    const char *text;
    struct arena *arena;
    unsigned parts;
    struct slot root;
    struct level levels[SCHEMA_DEPTH];
    int depth;
    VECTOR_OF(struct member_as_read) notes; /* the members of all open objects */

    /* A value that is not stored is only followed to its end. */
    int skipped_depth;
    struct slot skipped;
    size_t skipped_start;

    struct json_digest digest;
    size_t end; /* of the outermost object, once it has been reached */
    bool too_deep;
};

static bool parse_object(struct slot slot, struct arena *arena, unsigned parts, const char *text,
                         struct record_source *source, struct error *error);

static struct level *top(struct parser *parser)
{
    return &parser->levels[parser->depth - 1];
}

static size_t position(const struct parser *parser)
{
    return yajl_get_bytes_consumed(parser->yajl);
}

static char *add_item(struct level *level)
{
    size_t size = item_size(level->slot.schema);
    if (size > level->items.capacity - level->items.count) {
        level->items.capacity = 2 * (level->items.capacity + size);
        level->items.items = xreallocarray(level->items.items, level->items.capacity, 1);
    }
    level->items.count += size;
    return memset(level->items.items + level->items.count - size, 0, size);
}

static struct slot member_slot(const struct level *level)
{
    if (level->member < 0)
        return (struct slot){0};
    const struct member_schema *member = &level->slot.schema->members[level->member];
    return (struct slot){member->value, (char *)level->slot.place + member->offset};
}

/* Where the value that begins now belongs. */
static struct slot next_slot(struct parser *parser)
{
    if (!parser->depth)
        return parser->root;
    struct level *level = top(parser);
    const struct value_schema *schema = level->slot.schema;
    if (level->is_object)
        return member_slot(level);
    if (schema && schema->type == TYPE_LIST)
        return (struct slot){schema->item, add_item(level)};
    if (schema && schema->type == TYPE_MAP)
        return (struct slot){schema->item,
                             level->items.items + level->items.count - schema->item->size};
    return (struct slot){0};
}

/* Gives whether yajl should go on. */
static int end_value(struct parser *parser, bool was_stored)
{
    if (!parser->depth) {
        parser->end = was_stored ? position(parser) : 0;
        return false;
    }
    struct level *level = top(parser);
    if (was_stored || (level->is_object && level->member == UNWANTED_MEMBER))
        return true;
    level->is_irregular = true;
    if (level->is_object) {
        const char *source = parser->text + level->value_start;
        source += strspn(source, " \t\r\n:");
        parser->notes.items[parser->notes.count - 1].source =
            arena_copy(parser->arena, source, parser->text + position(parser) - source);
        if (level->member >= 0)
            store_foreign(member_slot(level));
    }
    return true;
}

/* ---- Single values ---- */

static int on_null(void *context)
{
    struct parser *parser = context;
    digest_add_value(&parser->digest, DIGEST_NULL);
    if (parser->skipped_depth)
        return true;
    struct slot slot = next_slot(parser);
    /* A list of objects has no gaps. */
    bool is_gap = slot.schema && slot.schema->type == TYPE_OBJECT &&
                  !(parser->depth && top(parser)->is_object);
    return end_value(parser, !is_gap && store_null(slot));
}

static int on_bool(void *context, int value)
{
    struct parser *parser = context;
    digest_add_value(&parser->digest, value ? DIGEST_TRUE : DIGEST_FALSE);
    return parser->skipped_depth || end_value(parser, store_bool(next_slot(parser), value));
}

static int on_integer(void *context, long long value)
{
    struct parser *parser = context;
    digest_add_value(&parser->digest, value);
    return parser->skipped_depth || end_value(parser, store_integer(next_slot(parser), value));
}

static int on_real(void *context, double value)
{
    struct parser *parser = context;
    digest_add_value(&parser->digest, digest_of_text((const char *)&value, sizeof value));
    if (parser->skipped_depth)
        return true;
    next_slot(parser);
    return end_value(parser, false);
}

/* Keys are so short that calling memcmp takes longer than comparing them. */
static bool is_same_key(const char *left, const char *right, size_t size)
{
    if (size < sizeof(uint32_t))
        return !memcmp(left, right, size);
    size_t last = size - sizeof(uint32_t);
    for (size_t at = 0; at < last; at += sizeof(uint32_t)) {
        if (memcmp(left + at, right + at, sizeof(uint32_t)) != 0)
            return false;
    }
    return !memcmp(left + last, right + last, sizeof(uint32_t));
}

/* Members mostly come in the schema's order, so the search begins at `expected`. */
static int member_index(const struct value_schema *schema, size_t expected, const char *key,
                        size_t size)
{
    for (size_t tried = 0, i = expected; tried < schema->member_count; tried++, i++) {
        i = i < schema->member_count ? i : 0;
        if (schema->members[i].key_length == size && is_same_key(schema->members[i].key, key, size))
            return (int)i;
    }
    return FOREIGN_MEMBER;
}

static bool note_partial(struct level *owner, const char *key, size_t size)
{
    int index = member_index(owner->slot.schema, 0, key, size);
    if (index >= 0)
        owner->partial |= UINT64_C(1) << index;
    return index >= 0;
}

static bool add_word(struct slot set, const char *word, size_t size)
{
    int index = word_index(set.schema, word, size);
    if (index >= 0)
        ((struct word_set *)set.place)->bits |= 1U << index;
    return index >= 0;
}

static int on_string(void *context, const unsigned char *bytes, size_t size)
{
    struct parser *parser = context;
    const char *text = (const char *)bytes;
    digest_add_value(&parser->digest, digest_of_text(text, size));
    if (parser->skipped_depth)
        return true;
    struct level *level = parser->depth ? top(parser) : NULL;
    if (level && !level->slot.schema)
        return end_value(parser, note_partial(level - 1, text, size));
    if (level && level->slot.schema->type == TYPE_WORD_SET)
        return end_value(parser, add_word(level->slot, text, size));
    return end_value(parser, store_string(next_slot(parser), parser->arena, text, size));
}

/* ---- Objects and arrays ---- */

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct parser *parser = context;
    const char *key = (const char *)bytes;
    struct level *level = parser->skipped_depth ? NULL : top(parser);
    if (!level || !level->is_object) {
        digest_add_key(&parser->digest, digest_of_text(key, size));
        if (level)
            *(const char **)add_item(level) = arena_copy(parser->arena, key, size);
        return true;
    }
    const struct value_schema *schema = level->slot.schema;
    struct member_as_read note = {.index = member_index(schema, level->expected, key, size)};
    digest_add_key(&parser->digest,
                   note.index >= 0 ? (uint64_t)note.index : digest_of_text(key, size));
    if (note.index >= 0) {
        level->is_irregular |= note.index < level->expected;
        level->expected = note.index + 1;
        if (schema->members[note.index].parts & ~parser->parts) {
            level->member = UNWANTED_MEMBER;
            return true;
        }
    } else if (size == strlen(INCOMPLETE_KEY) && !memcmp(key, INCOMPLETE_KEY, size)) {
        note.index = INCOMPLETE_MEMBER;
        level->expected = (int)schema->member_count;
    } else {
        note.key = arena_copy(parser->arena, key, size);
    }
    level->member = note.index;
    level->value_start = position(parser);
    if (parser->notes.count < parser->notes.capacity)
        parser->notes.items[parser->notes.count++] = note;
    else
        *vector_append(&parser->notes) = note;
    return true;
}

static int open_level(struct parser *parser, struct slot slot)
{
    struct level *level = &parser->levels[parser->depth++];
    level->slot = slot;
    level->is_object = slot.schema && slot.schema->type == TYPE_OBJECT;
    level->is_irregular = false;
    level->expected = 0;
    level->first_note = parser->notes.count;
    level->partial = 0;
    level->items.count = 0;
    return true;
}

static int skip_deeper(struct parser *parser, struct slot slot)
{
    if (!parser->skipped_depth++) {
        parser->skipped = slot;
        parser->skipped_start = position(parser) - 1;
    }
    parser->too_deep = parser->depth + parser->skipped_depth > JSON_DEPTH_LIMIT;
    return !parser->too_deep;
}

static int on_object_start(void *context)
{
    struct parser *parser = context;
    digest_open(&parser->digest, DIGEST_OBJECT);
    struct slot slot = parser->skipped_depth ? (struct slot){0} : next_slot(parser);
    if (slot.schema && slot.schema->type == TYPE_OBJECT_POINTER) {
        void *object = arena_allocate(parser->arena, slot.schema->item->size);
        memcpy(slot.place, &object, sizeof object);
        slot = (struct slot){slot.schema->item, object};
    }
    bool fits = slot.schema && (slot.schema->type == TYPE_OBJECT || slot.schema->type == TYPE_MAP);
    return fits && parser->depth < SCHEMA_DEPTH ? open_level(parser, slot)
                                                : skip_deeper(parser, slot);
}

static int on_array_start(void *context)
{
    struct parser *parser = context;
    digest_open(&parser->digest, DIGEST_ARRAY);
    if (parser->skipped_depth)
        return skip_deeper(parser, (struct slot){0});
    struct slot slot = next_slot(parser);
    bool fits = slot.schema ? slot.schema->type == TYPE_LIST || slot.schema->type == TYPE_WORD_SET
                            : top(parser)->is_object && top(parser)->member == INCOMPLETE_MEMBER;
    return fits && parser->depth < SCHEMA_DEPTH ? open_level(parser, slot)
                                                : skip_deeper(parser, (struct slot){0});
}

/* The member that tells an object's type may be its last, so its text is read twice. */
static bool parse_any_object(struct parser *parser, struct any_object *object)
{
    const char *text = parser->text + parser->skipped_start;
    struct record_source source = {.size = position(parser) - parser->skipped_start};
    struct typed_object typed = {0};
    struct arena scratch = {0};
    struct error ignored;
    parse_object((struct slot){&typed_object_schema, &typed}, &scratch, 0, text, &source, &ignored);
    arena_deinit(&scratch);
    for (size_t i = 0; i < ANY_OBJECT_CASES; i++) {
        const struct any_object_case *found = &any_object_cases[i];
        if (found->type ? found->type != typed.type : typed.type < OBJECT_WINDOW)
            continue;
        void *content = arena_allocate(parser->arena, found->schema->size);
        *object = (struct any_object){.presence = VALUE_KNOWN};
        memcpy((char *)object + found->offset, &content, sizeof content);
        return parse_object((struct slot){found->schema, content}, parser->arena, PART_ALL, text,
                            &source, &ignored);
    }
    return false;
}

static void close_object(struct parser *parser, const struct level *level)
{
    struct object_header header = {.presence = VALUE_KNOWN};
    size_t count = parser->notes.count - level->first_note;
    if (level->is_irregular && count) {
        size_t size = count * sizeof *parser->notes.items;
        header.as_read = arena_allocate(parser->arena, sizeof *header.as_read + size);
        header.as_read->count = count;
        memcpy(header.as_read->members, parser->notes.items + level->first_note, size);
    }
    parser->notes.count = level->first_note;
    memcpy(level->slot.place, &header, sizeof header);

    for (size_t i = 0; level->partial && i < level->slot.schema->member_count; i++) {
        const struct member_schema *member = &level->slot.schema->members[i];
        void *place = (char *)level->slot.place + member->offset;
        if (!(level->partial >> i & 1) || member->value->type != TYPE_LIST)
            continue;
        any_list list = list_at(place);
        list.presence = is_known(list) ? VALUE_PARTIAL : list.presence;
        memcpy(place, &list, sizeof list);
    }
}

static void close_list(struct parser *parser, const struct level *level)
{
    any_list list = {.presence = VALUE_KNOWN};
    if (level->items.count) {
        list.items = arena_copy(parser->arena, level->items.items, level->items.count);
        list.count = (uint32_t)(level->items.count / item_size(level->slot.schema));
    }
    memcpy(level->slot.place, &list, sizeof list);
}

static int on_end(void *context)
{
    struct parser *parser = context;
    digest_close(&parser->digest);
    if (parser->skipped_depth) {
        if (--parser->skipped_depth)
            return true;
        const struct value_schema *schema = parser->skipped.schema;
        return end_value(parser, schema && schema->type == TYPE_ANY_OBJECT &&
                                     parse_any_object(parser, parser->skipped.place));
    }
    const struct level *level = &parser->levels[--parser->depth];
    if (level->is_object)
        close_object(parser, level);
    else if (level->slot.schema && level->slot.schema->type == TYPE_WORD_SET)
        ((struct word_set *)level->slot.place)->presence = VALUE_KNOWN;
    else if (level->slot.schema)
        close_list(parser, level);
    return end_value(parser, level->is_object || !level->is_irregular);
}

/* ---- One text ---- */

static bool explain_failure(const struct parser *parser, yajl_status status, struct error *error)
{
    if (parser->too_deep)
        return fail(error, "the record is past the limit of %d levels of nesting",
                    JSON_DEPTH_LIMIT);
    if (status == yajl_status_ok)
        return fail_with(error, ERROR_CUT_OFF, "cut off");
    if (status == yajl_status_client_canceled)
        return fail_with(error, ERROR_DAMAGED, "not a JSON object");
    char *cause = (char *)yajl_get_error(parser->yajl, false, NULL, 0);
    fail_with(error, ERROR_DAMAGED, "damaged at byte %zu (%.*s)", position(parser),
              (int)strcspn(cause, ".\n"), cause);
    yajl_free_error(parser->yajl, (unsigned char *)cause);
    return false;
}

/* The source comes with the size of the text, and gets that of the object. */
static bool parse_object(struct slot slot, struct arena *arena, unsigned parts, const char *text,
                         struct record_source *source, struct error *error)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_bool,
                                             .yajl_integer = on_integer,
                                             .yajl_double = on_real,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object_start,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array_start,
                                             .yajl_end_array = on_end};
    struct parser parser = {.text = text, .arena = arena, .parts = parts, .root = slot};
    parser.yajl = allocated(yajl_alloc(&callbacks, NULL, &parser));
    yajl_status status = yajl_parse(parser.yajl, (const unsigned char *)text, source->size);
    bool parsed = parser.end || explain_failure(&parser, status, error);
    *source = (struct record_source){parser.end, parser.digest.sum};
    yajl_free(parser.yajl);
    for (size_t i = 0; i < SCHEMA_DEPTH; i++)
        free(parser.levels[i].items.items);
    free(parser.notes.items);
    return parsed;
}

/* Counts before anything is allocated, so that a record past the limits is refused quickly. */
static bool check_limits(const char *text, size_t size, struct error *error)
{
    if (size <= OBJECT_LIMIT)
        return true;
    size_t objects = 0, closed = 0, values = 0;
    bool in_string = false;
    for (size_t i = 0; i < size && objects <= OBJECT_LIMIT && values <= VALUE_LIMIT; i++) {
        if (text[i] == '"') {
            in_string = !in_string;
        } else if (in_string) {
            i += text[i] == '\\';
        } else if (text[i] == '}' && ++closed == objects) {
            break;
        } else {
            objects += text[i] == '{';
            values += text[i] == ',' || text[i] == '[';
        }
    }
    if (objects > OBJECT_LIMIT)
        return fail(error, "the record is past the limit of %d operations and other objects",
                    OBJECT_LIMIT);
    return values <= VALUE_LIMIT ||
           fail(error, "the record is past the limit of %d values", VALUE_LIMIT);
}

struct rank_record *record_parse_source(const char *text, size_t size, unsigned parts,
                                        struct record_source *source, struct error *error)
{
    struct rank_record *record = xcalloc(1, sizeof *record);
    source->size = size;
    if (!check_limits(text, size, error) ||
        !parse_object((struct slot){&rank_schema, record}, &record->arena, parts, text, source,
                      error)) {
        record_destroy(record);
        return NULL;
    }
    if (parts & PART_EVIDENCE)
        record_migrate(record);
    else
        record_keep(record, parts);
    return record;
}

struct rank_record *record_parse(const char *text, size_t size, unsigned parts, size_t *used,
                                 struct error *error)
{
    struct record_source source;
    struct rank_record *record = record_parse_source(text, size, parts, &source, error);
    if (record && used)
        *used = source.size;
    return record;
}
