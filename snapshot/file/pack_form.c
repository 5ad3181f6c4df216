/* A pack's line is a JSON object, so that the launchers' labels and breaks come off it as they do
 * off a record. Its `data` is the pack's bytes, compressed by zlib, in base64 without padding. */
#include "snapshot/file/pack_form.h"

#include "snapshot/json_digest.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const char LINE_START[] = PACK_START ",\"data\":\"", LINE_END[] = "\"}";
static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

unsigned pack_word_count(const struct value_schema *schema)
{
    unsigned count = 0;
    while (schema->words && schema->words[count])
        count++;
    return schema->type == TYPE_TRUTH ? TRUTH_YES - FIRST_WORD + 1 : count;
}

/* It takes single bytes, so that it does not depend on their order in a word. */
static uint64_t with_text(uint64_t digest, const char *text)
{
    do
        digest = digest_mix(digest, (unsigned char)*text);
    while (*text++);
    return digest;
}

/* The schemas that enclose one, which may be among them. */
struct enclosing {
    const struct value_schema *schema;
    const struct enclosing *outer;
};

static uint64_t with_schema(uint64_t digest, const struct value_schema *schema,
                            const struct enclosing *outer)
{
    uint64_t distance = 0;
    for (const struct enclosing *other = outer; other; other = other->outer, distance++) {
        if (schema->type == TYPE_OBJECT && other->schema == schema)
            return digest_mix(digest, ~distance);
    }
    const struct enclosing self = {schema, outer};
    digest = digest_mix(digest_mix(digest, schema->type), schema->member_count);
    for (size_t i = 0; schema->words && schema->words[i]; i++)
        digest = with_text(digest, schema->words[i]);
    for (size_t i = 0; i < schema->member_count; i++)
        digest =
            with_schema(with_text(digest, schema->members[i].key), schema->members[i].value, &self);
    return schema->item ? with_schema(digest, schema->item, &self) : digest;
}

uint64_t pack_fingerprint(void)
{
    uint64_t digest = with_schema(PACK_VERSION, &rank_schema, NULL);
    for (size_t i = 0; i < ANY_OBJECT_CASES; i++)
        digest = with_schema(digest, any_object_cases[i].schema, NULL);
    return digest >> (64 - PACK_FINGERPRINT_BITS) | 1;
}

char *pack_line_create(const struct byte_buffer *bytes)
{
    uLongf size = compressBound(bytes->size);
    unsigned char *compressed = xcalloc(size + 1, 1);
    /* With that much room, it fails only if memory runs out. */
    allocated(compress(compressed, &size, (const Bytef *)bytes->bytes, bytes->size) == Z_OK
                  ? compressed
                  : NULL);
    size_t digits = (8 * size + 5) / 6;
    char *line = xcalloc(sizeof LINE_START + digits + sizeof LINE_END, 1);
    char *end = stpcpy(line, LINE_START);
    for (size_t bit = 0; bit < 8 * size; bit += 6) {
        unsigned pair = (unsigned)compressed[bit / 8] << 8 | compressed[bit / 8 + 1];
        *end++ = DIGITS[pair >> (10 - bit % 8) & 63];
    }
    stpcpy(stpcpy(end, LINE_END), "\n");
    free(compressed);
    return line;
}

bool line_is_pack(const struct line *line)
{
    return line->size >= strlen(LINE_START) && !memcmp(line->text, LINE_START, strlen(LINE_START));
}

/* Stops at the first letter that is no digit. zlib's checksum tells whether that was the end. */
static size_t decode_base64(const char *text, size_t length, unsigned char *bytes)
{
    unsigned char values[256] = {0}; /* each plus 1 */
    for (size_t i = 0; DIGITS[i]; i++)
        values[(unsigned char)DIGITS[i]] = (unsigned char)(i + 1);
    size_t size = 0;
    unsigned held = 0, bits = 0;
    for (size_t i = 0; i < length && values[(unsigned char)text[i]]; i++) {
        held = held << 6 | (values[(unsigned char)text[i]] - 1U);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes[size++] = (unsigned char)(held >> bits);
        }
    }
    return size;
}

unsigned char *pack_line_bytes(const struct line *line, size_t *size)
{
    if (!line_is_pack(line))
        return NULL;
    size_t length = line->size - strlen(LINE_START);
    unsigned char *compressed = xreallocarray(NULL, length, 1);
    unsigned char *bytes = xreallocarray(NULL, PACK_BYTE_LIMIT, 1);
    uLongf used = PACK_BYTE_LIMIT;
    int status = uncompress(bytes, &used, compressed,
                            decode_base64(line->text + strlen(LINE_START), length, compressed));
    free(compressed);
    *size = used;
    if (status == Z_OK)
        return bytes;
    free(bytes);
    return NULL;
}
