/* Snapshot files: JSON Lines, one rank record a line (docs/snapshots.md). */
#ifndef MPIQ_SNAPSHOT_FILE_H
#define MPIQ_SNAPSHOT_FILE_H

#include "support/error.h"

#include <jansson.h>

enum {
    LINE_LIMIT = 256 << 20, /* bytes in one record */
    OBJECT_LIMIT = 2000000, /* operations, requests and other JSON objects in one record */
    VALUE_LIMIT = 24000000, /* numbers, strings and other JSON values in one record */
};

/* Whether a record's text is within the last two limits, which bound what parsing it costs. */
bool record_text_fits(const char *text, size_t size, struct error *error);

struct snapshot_consumer {
    /* Gets each rank once. The record is lent: it must not be changed, and no reference to any
     * part of it may be kept. */
    void (*deliver)(const json_t *record, void *context);
    void (*warn)(const char *message, void *context);
    void *context;
    const char *job;   /* if not NULL, records of other jobs are passed over */
    unsigned unwanted; /* parts (snapshot/record.h) that may be dropped before delivery */
};

/* Reads the files as one; "-" is standard input. Stops at the first fault, and names its file and
 * line. */
bool snapshot_read(char *const *paths, size_t count, const struct snapshot_consumer *consumer,
                   struct error *error);

struct snapshot_writer;

/* "-" is standard output, and a name that ends in .gz is compressed. A regular file appears only
 * at snapshot_writer_commit, whole. */
struct snapshot_writer *snapshot_writer_create(const char *path, struct error *error);
/* The same, but a stream too gets nothing before the commit. */
struct snapshot_writer *snapshot_writer_create_held(const char *path, struct error *error);
void snapshot_writer_add(struct snapshot_writer *writer, const json_t *record);

/* Either of these ends the writer. Commit reports the first failure of any write. */
bool snapshot_writer_commit(struct snapshot_writer *writer, struct error *error);
void snapshot_writer_abandon(struct snapshot_writer *writer);

#endif
