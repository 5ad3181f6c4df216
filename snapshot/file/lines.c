#include "snapshot/file/lines.h"

#include "snapshot/file/file.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LABEL_SIZE = 256 };

/* A record whose closing brace is still to come. */
struct open_record {
    const char *label; /* of the splitter's pool */
    long number;
    struct byte_buffer text;
    long depth;
    bool in_string;
    bool escaped;
};

void byte_buffer_append(struct byte_buffer *buffer, const char *bytes, size_t size)
{
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        buffer->capacity = buffer->size + size + buffer->size / 4 + 64;
        buffer->bytes = xreallocarray(buffer->bytes, buffer->capacity, 1);
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

static bool starts_with(const struct line *line, const char *start)
{
    return line->size >= strlen(start) && !memcmp(line->text, start, strlen(start));
}

static void skip(struct line *line, size_t count)
{
    line->text += count;
    line->size -= count;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r';
}

void line_skip_blanks(struct line *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    while (line->size && (is_blank(*line->text) || starts_with(line, byte_order_mark)))
        skip(line, is_blank(*line->text) ? 1 : strlen(byte_order_mark));
}

/* A label is a task's number, "P1 3" in a heterogeneous job, or a host with its user or port. */
static bool take_label(struct line *line, char label[LABEL_SIZE])
{
    for (size_t i = 0; i < line->size && i < LABEL_SIZE; i++) {
        char letter = line->text[i];
        if (letter == '{' || letter == '"' || (unsigned char)letter < ' ')
            return false;
        if (letter == ':' && i > 0 && (i + 1 == line->size || line->text[i + 1] == ' ')) {
            memcpy(label, line->text, i);
            label[i] = '\0';
            skip(line, i + 1 == line->size ? i + 1 : i + 2);
            return true;
        }
    }
    return false;
}

/* Follows the braces through one more piece, and tells whether the record has ended. */
static bool closes(struct open_record *record, const struct line *piece)
{
    for (size_t i = 0; i < piece->size; i++) {
        char letter = piece->text[i];
        if (record->escaped)
            record->escaped = false;
        else if (letter == '"')
            record->in_string = !record->in_string;
        else if (record->in_string)
            record->escaped = letter == '\\';
        else
            record->depth += (letter == '{') - (letter == '}');
    }
    return record->depth <= 0;
}

static void open_record_destroy(struct open_record *record)
{
    if (record)
        free(record->text.bytes);
    free(record);
}

static bool hand_over(struct line_splitter *splitter, struct open_record *record,
                      struct error *error)
{
    *hash_insert(&splitter->open_records, NULL, record->label) = NULL;
    splitter->open_bytes -= sizeof *record + record->text.size;
    splitter->indented = false;
    struct line line = {record->text.bytes, record->text.size, record->label, record->number};
    bool taken = splitter->take(&line, splitter->context, error);
    open_record_destroy(record);
    return taken;
}

static bool too_long(struct error *error)
{
    return fail(error, "the line is longer than the limit of %d MiB", LINE_LIMIT >> 20);
}

static bool take_piece(struct line_splitter *splitter, struct line *piece, struct error *error)
{
    struct open_record **found =
        hash_find(&splitter->open_records, text_pool_find(&splitter->labels, piece->label));
    struct open_record *record = found ? *found : NULL;
    /* No record holds another, so the earlier one was cut off. */
    if (record && (starts_with(piece, RECORD_START) || starts_with(piece, PACK_START) ||
                   starts_with(piece, NODE_START))) {
        if (!hand_over(splitter, record, error))
            return false;
        record = NULL;
    }
    if (!record) {
        line_skip_blanks(piece);
        struct open_record fresh = {.number = piece->number};
        if (!piece->size)
            return true;
        if (*piece->text != '{' || closes(&fresh, piece))
            return splitter->take(piece, splitter->context, error);
        record = xcalloc(1, sizeof *record);
        *record = fresh;
        record->label = text_intern(&splitter->labels, piece->label);
        *hash_insert(&splitter->open_records, NULL, record->label) = record;
        splitter->open_bytes += sizeof *record;
        splitter->indented = !*piece->label;
    } else {
        closes(record, piece);
    }
    splitter->open_bytes += piece->size;
    if (splitter->open_bytes > LINE_LIMIT) {
        splitter->lines_ended = record->number - 1;
        return too_long(error);
    }
    byte_buffer_append(&record->text, piece->text, piece->size);
    return record->depth > 0 || hand_over(splitter, record, error);
}

static bool take_line(struct line_splitter *splitter, const char *text, size_t size,
                      struct error *error)
{
    char label[LABEL_SIZE] = "";
    struct line line = {text, size, label, splitter->lines_ended + 1};
    while (line.size && text[line.size - 1] == '\r')
        line.size--;
    line_skip_blanks(&line);
    /* A lone brace begins a record that a tool such as jq has indented. */
    bool in_pieces =
        splitter->indented || (line.size == 1 && *line.text == '{') || take_label(&line, label);
    bool taken = in_pieces ? take_piece(splitter, &line, error)
                           : !line.size || splitter->take(&line, splitter->context, error);
    splitter->lines_ended += taken;
    return taken;
}

bool line_splitter_feed(struct line_splitter *splitter, const char *bytes, size_t size,
                        struct error *error)
{
    struct byte_buffer *unended = &splitter->unended;
    while (size) {
        const char *end = memchr(bytes, '\n', size);
        size_t length = end ? (size_t)(end - bytes) : size;
        if (length > LINE_LIMIT - unended->size)
            return too_long(error);
        if (!end || unended->size)
            byte_buffer_append(unended, bytes, length);
        if (!end)
            break;
        if (!(unended->size ? take_line(splitter, unended->bytes, unended->size, error)
                            : take_line(splitter, bytes, length, error)))
            return false;
        unended->size = 0;
        bytes += length + 1;
        size -= length + 1;
    }
    return true;
}

bool line_splitter_finish(struct line_splitter *splitter, struct error *error)
{
    if (splitter->unended.size && !line_splitter_feed(splitter, "\n", 1, error))
        return false;
    for (size_t i = 0; i < splitter->open_records.count; i++) {
        struct open_record *record = splitter->open_records.items[i].value;
        if (record && !hand_over(splitter, record, error))
            return false;
    }
    return true;
}

void line_splitter_deinit(struct line_splitter *splitter)
{
    FOR_EACH_ITEM (entry, splitter->open_records)
        open_record_destroy(entry->value);
    hash_deinit(&splitter->open_records);
    text_pool_deinit(&splitter->labels);
    free(splitter->unended.bytes);
}
