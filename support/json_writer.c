#include "support/json_writer.h"

#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

struct json_writer {
    yajl_gen generator;
};

/* yajl leaves all but ASCII as it is. Such bytes stand only in strings, where \u escapes do. */
static void print_as_ascii(void *out, const char *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        uint32_t code = (unsigned char)text[at];
        length = code < 0x80 ? 1 : utf8_decode(text + at, size - at, &code);
        if (length == 1)
            putc_unlocked((int)code, out);
        else if (length < 4)
            fprintf(out, "\\u%04X", length ? code : 0xfffd);
        else
            fprintf(out, "\\u%04X\\u%04X", 0xd800 | (code - 0x10000) >> 10,
                    0xdc00 | (code & 0x3ff));
    }
}

struct json_writer *json_writer_create(FILE *out)
{
    struct json_writer *writer = xcalloc(1, sizeof *writer);
    writer->generator = allocated(yajl_gen_alloc(NULL));
    yajl_gen_config(writer->generator, yajl_gen_print_callback, print_as_ascii, out);
    return writer;
}

void json_writer_destroy(struct json_writer *writer)
{
    yajl_gen_free(writer->generator);
    free(writer);
}

static yajl_gen after_key(struct json_writer *writer, const char *key)
{
    if (key)
        yajl_gen_string(writer->generator, (const unsigned char *)key, strlen(key));
    return writer->generator;
}

void json_begin_object(struct json_writer *writer, const char *key)
{
    yajl_gen_map_open(after_key(writer, key));
}

void json_end_object(struct json_writer *writer)
{
    yajl_gen_map_close(writer->generator);
}

void json_begin_array(struct json_writer *writer, const char *key)
{
    yajl_gen_array_open(after_key(writer, key));
}

void json_end_array(struct json_writer *writer)
{
    yajl_gen_array_close(writer->generator);
}

void json_write_null(struct json_writer *writer, const char *key)
{
    yajl_gen_null(after_key(writer, key));
}

void json_write_bool(struct json_writer *writer, const char *key, bool value)
{
    yajl_gen_bool(after_key(writer, key), value);
}

void json_write_integer(struct json_writer *writer, const char *key, int64_t value)
{
    yajl_gen_integer(after_key(writer, key), value);
}

void json_write_text(struct json_writer *writer, const char *key, const char *text)
{
    if (text)
        yajl_gen_string(after_key(writer, key), (const unsigned char *)text, strlen(text));
    else
        json_write_null(writer, key);
}

/* ---- Copying JSON text: each event of yajl's parser goes to its generator ---- */

#define COPY_EVENT(name, parameters, ...)                                                          \
    static int copy_##name parameters                                                              \
    {                                                                                              \
        return yajl_gen_##name(__VA_ARGS__) == yajl_gen_status_ok;                                 \
    }
COPY_EVENT(null, (void *generator), generator)
COPY_EVENT(bool, (void *generator, int value), generator, value)
COPY_EVENT(number, (void *generator, const char *text, size_t size), generator, text, size)
COPY_EVENT(string, (void *generator, const unsigned char *text, size_t size), generator, text, size)
COPY_EVENT(map_open, (void *generator), generator)
COPY_EVENT(map_close, (void *generator), generator)
COPY_EVENT(array_open, (void *generator), generator)
COPY_EVENT(array_close, (void *generator), generator)

void json_write_source(struct json_writer *writer, const char *key, const char *source)
{
    static const yajl_callbacks copy = {.yajl_null = copy_null,
                                        .yajl_boolean = copy_bool,
                                        .yajl_number = copy_number,
                                        .yajl_string = copy_string,
                                        .yajl_start_map = copy_map_open,
                                        .yajl_map_key = copy_string,
                                        .yajl_end_map = copy_map_close,
                                        .yajl_start_array = copy_array_open,
                                        .yajl_end_array = copy_array_close};
    yajl_handle parser = allocated(yajl_alloc(&copy, NULL, after_key(writer, key)));
    yajl_parse(parser, (const unsigned char *)source, strlen(source));
    yajl_complete_parse(parser);
    yajl_free(parser);
}
