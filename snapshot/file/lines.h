/* Cuts a stream into the texts of records. Takes off byte-order marks, carriage returns and the
 * labels of `srun -l`, clush and pdsh, and joins the pieces into which those break a long line. */
#ifndef MPIQ_SNAPSHOT_FILE_LINES_H
#define MPIQ_SNAPSHOT_FILE_LINES_H

#include "support/error.h"
#include "support/text_pool.h"

#include <stddef.h>

/* How every record begins as mpiq writes it. No object inside one does. */
#define RECORD_START "{\"type\":\"rank\""

/* Likewise the other lines of a host's answer: a pack of records, and the last line. */
#define PACK_START "{\"type\":\"pack\""
#define NODE_START "{\"type\":\"node\""

/* Never blank. It may be anything else: a record that was cut off, or no record at all. */
struct line {
    const char *text; /* not terminated */
    size_t size;
    const char *label; /* "" if none */
    long number;       /* where it began, from 1 */
};

/* Byte-order marks count as blanks, since joined files each bring their own. */
void line_skip_blanks(struct line *line);

struct byte_buffer {
    char *bytes;
    size_t size;
    size_t capacity;
};

void byte_buffer_append(struct byte_buffer *buffer, const char *bytes, size_t size);

/* Set the first two members and zero the rest. */
struct line_splitter {
    bool (*take)(const struct line *line, void *context, struct error *error);
    void *context;

    long lines_ended;
    struct byte_buffer unended;
    struct text_pool labels;
    HASH_TABLE_OF(const char *, struct open_record *) open_records; /* by label; NULL once closed */
    size_t open_bytes;
    bool indented; /* within a record that is spread over lines without labels */
};

/* These fail when `take` does, and on a line past LINE_LIMIT, which is line lines_ended + 1. */
bool line_splitter_feed(struct line_splitter *splitter, const char *bytes, size_t size,
                        struct error *error);
bool line_splitter_finish(struct line_splitter *splitter, struct error *error);
void line_splitter_deinit(struct line_splitter *splitter);

#endif
