/* Parses lines of JSON on several threads, and hands the values back in order on the caller's.
 * Parsing is most of the cost of a large snapshot, and allocation much of that, so values live in
 * arenas that are reused as soon as they have been handed back. */
#ifndef MPIQ_SNAPSHOT_FILE_PARSER_H
#define MPIQ_SNAPSHOT_FILE_PARSER_H

#include "snapshot/file_lines.h"

#include <jansson.h>
#include <stdint.h>

struct parsed_line {
    long number;
    const json_t *value;       /* lent; NULL if the line is not JSON */
    const json_error_t *fault; /* why not */
    uint64_t digest;           /* of the value's text */
};

/* A line with several values comes once for each. */
typedef bool parsed_line_taker(const struct parsed_line *line, void *context, struct error *error);

struct parser;

/* It drops the `unwanted` parts of each record, which costs nothing while it is in an arena. */
struct parser *parser_create(parsed_line_taker *take, void *context, unsigned unwanted);
void parser_destroy(struct parser *parser);

/* These fail when `take` does, which may be on an earlier line. Only destroy the parser then. */
bool parser_add(struct parser *parser, const struct line *line, struct error *error);
bool parser_flush(struct parser *parser, struct error *error);

#endif
