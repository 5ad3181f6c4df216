/* What text_table.c, which folds entries, hands to text_table_print.c. */
#ifndef MPIQ_REPORT_TEXT_TABLE_PRIVATE_H
#define MPIQ_REPORT_TEXT_TABLE_PRIVATE_H

#include "report/text_table.h"
#include "support/rank_set.h"
#include "support/text_pool.h"

/* A layout is an entry's text with marks in it. Printable text has no control characters, so those
 * serve as the marks. */
enum { MARK_SLOT = '\1', MARK_HIDE = '\2', MARK_SHOW = '\3', MARK_COLUMN = '\t' };

/* A place where folded ranks may differ. It keeps the first rank's value. */
struct slot {
    const char *detail;    /* interned; NULL for a peer */
    const char *otherwise; /* in place of a detail that differs */
    int64_t peer;
    int64_t offset; /* of the peer from the rank, modulo the job's size */
    bool same;
    bool same_offset;
    bool wraps; /* some rank's offset passes an end of the job */
};

/* An entry, or a part of one, and the ranks that share it. */
struct group {
    const char *layout; /* interned */
    VECTOR_OF(struct slot) slots;
    struct rank_set ranks;
    int last_rank;
    int64_t pid;                  /* of the first rank */
    struct group *previous_alike; /* with the same parent and layout */
    VECTOR_OF(struct group *) parts;
};

struct group_key {
    const struct group *parent;
    const char *layout;
};

/* A slot as one rank has written it. */
struct draft_slot {
    const char *detail; /* interned; NULL for a peer */
    union {
        int64_t peer;
        const char *otherwise;
    };
};

/* An entry, or a part of one, as one rank has written it. How ranks fold depends on their order, so
 * drafts are kept until all have come. */
struct draft {
    const char *layout; /* interned */
    int64_t pid;
    int rank, size;  /* or -1 */
    uint32_t number; /* in the order of writing */
    uint32_t first_slot, slot_count;
    bool is_part;
};

struct text_table {
    const record_vector *records;
    size_t rank_count;
    struct report_options options;
    struct group root;              /* its parts are the entries */
    VECTOR_OF(size_t) section_ends; /* among the entries */
    struct text_pool texts;
    VECTOR_OF(struct draft) drafts;
    VECTOR_OF(struct draft_slot) slots;
    HASH_TABLE_OF(struct group_key, struct group *) latest_groups;
    struct group *entry; /* the group that the latest entry joined */

    /* The last draft, while it is being written. */
    FILE *stream; /* NULL if none is */
    char *text;   /* the stream's, which becomes the draft's layout */
    size_t length;
    bool column_is_empty;
};

void text_table_print(const struct text_table *table, FILE *out);
char *text_table_first_line(const struct text_table *table);

#endif
