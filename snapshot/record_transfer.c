/* A record travels as the bytes of its structs, each followed by what it points to. Both ends walk
 * it by the same code. To the receiver, a pointer that has arrived says only whether something
 * follows, and is replaced at once. The bytes go in chunks, each after its length. */
#include "snapshot/record_transfer.h"

#include "snapshot/migrate.h"
#include "snapshot/record_json.h"
#include "snapshot/schema.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 128 << 10, KNOWN_TEXTS = 1024, SIZE_LIMIT = 1 << 30 };

struct transfer {
    struct record_channel channel;
    struct arena *arena; /* of the receiver; NULL for the sender */
    bool has_failed, is_past_limit;
    size_t objects, bytes; /* received so far */

    /* Thousands of operations share a few texts, each of which is mostly sent only once. */
    struct {
        const char *senders, *receivers;
    } texts[KNOWN_TEXTS];

    uint32_t used, size; /* of the chunk */
    char chunk[CHUNK_BYTES];
};

static void move_directly(struct transfer *transfer, void *bytes, size_t size)
{
    transfer->has_failed =
        transfer->has_failed || !transfer->channel.move(bytes, size, transfer->channel.context);
}

static void move_chunk(struct transfer *transfer)
{
    uint32_t size = transfer->used;
    move_directly(transfer, &size, sizeof size);
    transfer->has_failed |= size == 0 || size > CHUNK_BYTES;
    move_directly(transfer, transfer->chunk, size);
    transfer->used = 0;
    transfer->size = transfer->arena ? size : CHUNK_BYTES;
}

static void move_bytes(struct transfer *transfer, void *place, size_t size)
{
    for (char *bytes = place; size && !transfer->has_failed;) {
        size_t room = transfer->size - transfer->used, piece = size < room ? size : room;
        char *chunk = transfer->chunk + transfer->used;
        memcpy(transfer->arena ? bytes : chunk, transfer->arena ? chunk : bytes, piece);
        transfer->used += piece;
        bytes += piece;
        size -= piece;
        if (size)
            move_chunk(transfer);
    }
}

/* Moves the `size` bytes that *pointer leads to, and gives them; or NULL on failure. */
static char *move_pointee(struct transfer *transfer, void *pointer, size_t size)
{
    if (transfer->arena) {
        transfer->is_past_limit |=
            size > SIZE_LIMIT - transfer->bytes || transfer->objects > OBJECT_LIMIT;
        transfer->has_failed |= transfer->is_past_limit;
        if (transfer->has_failed)
            return NULL;
        transfer->bytes += size;
        void *room = arena_allocate(transfer->arena, size);
        memcpy(pointer, &room, sizeof room);
    }
    move_bytes(transfer, pointer_at(pointer), size);
    return transfer->has_failed ? NULL : pointer_at(pointer);
}

static void move_text(struct transfer *transfer, const char **text)
{
    const char *senders = *text;
    if (!text_is_known(senders))
        return;
    __typeof__(&transfer->texts[0]) known = &transfer->texts[(uintptr_t)senders / 8 % KNOWN_TEXTS];
    if (known->senders != senders) {
        uint32_t length = transfer->arena ? 0 : (uint32_t)strlen(senders);
        move_bytes(transfer, &length, sizeof length);
        const char *moved = move_pointee(transfer, (void *)text, (size_t)length + 1);
        transfer->has_failed |= moved && moved[length];
        known->senders = senders;
        known->receivers = moved;
    } else if (transfer->arena) {
        *text = known->receivers;
    }
}

static void move_value(struct transfer *transfer, const struct value_schema *schema, void *place);

static void move_members(struct transfer *transfer, const struct value_schema *schema, char *object)
{
    struct object_header header = header_at(object);
    transfer->has_failed |= header.as_read != NULL;
    transfer->objects += is_known(header);
    for (size_t i = 0; i < schema->member_count && !transfer->has_failed; i++) {
        const struct member_schema *member = &schema->members[i];
        if (member->value->type != TYPE_NUMBER && member->value->type != TYPE_FLAG)
            move_value(transfer, member->value, object + member->offset);
    }
}

static void move_object_behind(struct transfer *transfer, const struct value_schema *schema,
                               void *pointer)
{
    char *object = pointer_at(pointer) ? move_pointee(transfer, pointer, schema->size) : NULL;
    if (object)
        move_members(transfer, schema, object);
}

static void move_items(struct transfer *transfer, const struct value_schema *schema, void *place)
{
    size_t count = list_at(place).count, size = item_size(schema);
    char *items = count ? move_pointee(transfer, place, count * size) : NULL;
    if (!count && transfer->arena)
        memset(place, 0, sizeof items);
    for (size_t i = 0; items && i < count && !transfer->has_failed; i++) {
        if (schema->type == TYPE_MAP)
            move_text(transfer, (const char **)(items + i * size));
        move_value(transfer, schema->item, items + i * size + item_value_offset(schema));
    }
}

static void move_value(struct transfer *transfer, const struct value_schema *schema, void *place)
{
    if (schema->type == TYPE_TEXT)
        move_text(transfer, place);
    else if (schema->type == TYPE_OBJECT)
        move_members(transfer, schema, place);
    else if (schema->type == TYPE_OBJECT_POINTER)
        move_object_behind(transfer, schema->item, place);
    else if (schema->type == TYPE_LIST || schema->type == TYPE_MAP)
        move_items(transfer, schema, place);
    for (size_t i = 0; schema->type == TYPE_ANY_OBJECT && i < ANY_OBJECT_CASES; i++)
        move_object_behind(transfer, any_object_cases[i].schema,
                           (char *)place + any_object_cases[i].offset);
}

/* The chunk is left as it is, since most records need little of it. */
static struct transfer *transfer_create(struct record_channel channel, struct arena *arena)
{
    struct transfer *transfer = xreallocarray(NULL, 1, sizeof *transfer);
    memset(transfer, 0, offsetof(struct transfer, chunk));
    transfer->channel = channel;
    transfer->arena = arena;
    transfer->size = arena ? 0 : CHUNK_BYTES;
    return transfer;
}

bool record_send(const struct rank_record *record, struct record_channel channel)
{
    struct rank_record top = *record;
    struct transfer *transfer = transfer_create(channel, NULL);
    move_bytes(transfer, &top, sizeof top);
    move_members(transfer, &rank_schema, (char *)&top);
    move_chunk(transfer);
    bool is_sent = !transfer->has_failed;
    free(transfer);
    return is_sent;
}

struct rank_record *record_receive(struct record_channel channel, struct error *error)
{
    struct rank_record *record = xcalloc(1, sizeof *record);
    struct transfer *transfer = transfer_create(channel, &record->arena);
    move_bytes(transfer, record, sizeof *record);
    record->arena = (struct arena){0};
    move_members(transfer, &rank_schema, (char *)record);
    if (transfer->is_past_limit || transfer->objects > OBJECT_LIMIT)
        fail(error, "the record is past the limit of %d operations and other objects, or of 1 GiB",
             OBJECT_LIMIT);
    else if (transfer->has_failed)
        fail_with(error, ERROR_CUT_OFF, "cut off");
    if (transfer->has_failed || transfer->objects > OBJECT_LIMIT) {
        record_destroy(record);
        record = NULL;
    } else {
        record_migrate(record);
    }
    free(transfer);
    return record;
}
