/* Checks that records from several places make up one job, and lets each rank through once. */
#ifndef MPIQ_SNAPSHOT_FILE_MERGE_H
#define MPIQ_SNAPSHOT_FILE_MERGE_H

#include "snapshot/file/file.h"

#include <stdint.h>

struct record_origin {
    const char *source; /* a file or a host; must outlive the merge */
    long line;          /* 0 if it has none */
    uint64_t digest;    /* of the record's contents */
};

/* Set the first two members and zero the rest. */
struct merge {
    const struct snapshot_consumer *consumer;
    bool rereads; /* a rank may have been read twice, and its first good record counts */

    char *job;
    int size;
    int highest_rank;
    struct record_origin first;
    struct merged_rank **pages;
};

/* Takes the record over, even if it fails. The message does not begin with the record's own origin,
 * which the caller adds. Records with an `error` are held back until merge_finish, since a better
 * one may follow. */
bool merge_add(struct merge *merge, struct rank_record *record, const struct record_origin *origin,
               struct error *error);
bool merge_has(const struct merge *merge, int rank);
void merge_finish(struct merge *merge);
void merge_deinit(struct merge *merge);

#endif
