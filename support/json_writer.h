/* Writes one JSON value to a stream, piece by piece, with no blanks. The output is ASCII, since a
 * terminal obeys control characters that JSON lets through. The stream's owner checks it for
 * errors. */
#ifndef MPIQ_SUPPORT_JSON_WRITER_H
#define MPIQ_SUPPORT_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Deeper values cannot be written, and so are refused when they are read. */
enum { JSON_DEPTH_LIMIT = 100 };

struct json_writer;

struct json_writer *json_writer_create(FILE *out);
void json_writer_destroy(struct json_writer *writer);

/* `key` is the member's name within an object, and NULL in an array or for the outermost value. */
void json_begin_object(struct json_writer *writer, const char *key);
void json_end_object(struct json_writer *writer);
void json_begin_array(struct json_writer *writer, const char *key);
void json_end_array(struct json_writer *writer);
void json_write_null(struct json_writer *writer, const char *key);
void json_write_bool(struct json_writer *writer, const char *key, bool value);
void json_write_integer(struct json_writer *writer, const char *key, int64_t value);

/* NULL is written as null, and bytes that are not UTF-8 as U+FFFD. */
void json_write_text(struct json_writer *writer, const char *key, const char *text);

/* Writes a value that is given as valid JSON text. */
void json_write_source(struct json_writer *writer, const char *key, const char *source);

#endif
