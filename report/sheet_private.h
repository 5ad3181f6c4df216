/* What sheet.c, which folds entries, hands to sheet_print.c. */
#ifndef MPIQ_REPORT_SHEET_PRIVATE_H
#define MPIQ_REPORT_SHEET_PRIVATE_H

#include "report/sheet.h"
#include "support/rank_set.h"

/* Printable text has no control characters, so a shape uses them as marks. */
enum { MARK_SLOT = '\1', MARK_HIDE = '\2', MARK_SHOW = '\3', MARK_COLUMN = '\t' };

/* A place where folded ranks may differ. It keeps the first rank's value. */
struct slot {
    char *detail;          /* NULL for a peer */
    const char *otherwise; /* in place of a detail that differs */
    int64_t peer;
    int64_t offset; /* of the peer from the rank, modulo the job's size */
    bool same;
    bool same_offset;
    bool wraps; /* some rank's offset passes an end of the job */
};

struct group {
    char *shape;
    VECTOR_OF(struct slot) slots;
    struct rank_set ranks;
    size_t first_record;
    size_t last_record;
    struct group *like; /* the previous group of the same shape */
    VECTOR_OF(struct group *) parts;
};

struct sheet {
    const json_t *records;
    struct report_options options;
    struct group root;   /* its parts are the entries */
    json_t *shapes;      /* parent and shape -> the latest group of them */
    struct group *entry; /* the group that the latest entry joined */

    /* What is being written. */
    struct group draft;
    struct group *parent; /* NULL if there is no draft */
    FILE *stream;
    size_t length;
    bool column_is_empty;
};

void sheet_print(const struct sheet *sheet, FILE *out);
char *sheet_first_line(const struct sheet *sheet);

#endif
