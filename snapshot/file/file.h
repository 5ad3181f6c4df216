/* Snapshot files: JSON Lines, one rank record a line (docs/snapshots.md). */
#ifndef MPIQ_SNAPSHOT_FILE_FILE_H
#define MPIQ_SNAPSHOT_FILE_FILE_H

#include "snapshot/record.h"
#include "support/error.h"

enum { LINE_LIMIT = 256 << 20 }; /* bytes in one record */

struct snapshot_consumer {
    /* Gets each rank once, and with it the duty to destroy the record. */
    void (*deliver)(struct rank_record *record, void *context);
    void (*warn)(const char *message, void *context);
    void *context;
    const char *job; /* if not NULL, records of other jobs are passed over */
    unsigned parts;  /* of enum record_part; snapshot_read drops the others */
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
void snapshot_writer_add(struct snapshot_writer *writer, const struct rank_record *record);
/* Adds a text that ends with its newline. */
void snapshot_writer_add_line(struct snapshot_writer *writer, const char *line, size_t size);

/* Either of these ends the writer. Commit reports the first failure of any write. */
bool snapshot_writer_commit(struct snapshot_writer *writer, struct error *error);
void snapshot_writer_abandon(struct snapshot_writer *writer);

#endif
