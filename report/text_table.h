/* Lays out a report in which ranks that say the same thing share one entry.
 *
 * Write each rank's entries in turn. Ranks may come in any order. Entries fold together when they
 * differ only in details, and in peers that lie at the same offset from each rank. All text is made
 * printable. */
#ifndef MPIQ_REPORT_TEXT_TABLE_H
#define MPIQ_REPORT_TEXT_TABLE_H

#include "report/report.h"

#include <stdint.h>

#define TEXT_TABLE_FORMAT(at) __attribute__((format(printf, (at), (at) + 1)))

/* The records must last as long as the table. */
struct text_table *text_table_create(const record_vector *records,
                                     const struct report_options *options);
/* For a report that has no `records`, and passes NULL: how many it has had in all. */
void text_table_set_rank_count(struct text_table *table, size_t count);
/* Prints the table, unless `out` is NULL, and ends it. */
void text_table_finish(struct text_table *table, FILE *out);

/* Instead of that, gives its only entry's first line, with no heading. The caller frees it. */
char *text_table_finish_line(struct text_table *table);

/* Begins an entry of the record at this index. Text before its first line follows its heading. */
void text_table_entry(struct text_table *table, size_t record);
/* The same for any record, which need not last. */
void text_table_entry_of(struct text_table *table, const struct rank_record *record);
/* Begins a part of the latest entry that folds by itself, so as not to keep the entry apart from
 * other ranks'. It has lines only, and is left out if it gets none. */
void text_table_part(struct text_table *table);

/* Many entries are cut short in each section by itself. The next may begin at the first rank again.
 */
void text_table_end_section(struct text_table *table);

void text_table_line(struct text_table *table, int depth);
/* Moves to the line's next column. */
void text_table_column(struct text_table *table);
void text_table_add(struct text_table *table, const char *format, ...) TEXT_TABLE_FORMAT(2);
/* Adds text after a comma, unless the column is empty. */
void text_table_note(struct text_table *table, const char *format, ...) TEXT_TABLE_FORMAT(2);
/* Text that is shown only if all the folded ranks have the same, such as an address. */
void text_table_detail(struct text_table *table, const char *format, ...) TEXT_TABLE_FORMAT(2);
/* A detail that becomes "differs by rank" rather than nothing. */
void text_table_address(struct text_table *table, const char *address);
/* A world rank: "3", or "r+1" where ranks fold by offset. */
void text_table_peer(struct text_table *table, int64_t rank);

/* Call before each item of a list. The middle of a long list
 * gives way to a line at this depth that counts it; it still keeps unlike ranks apart. */
void text_table_item(struct text_table *table, size_t index, size_t count, int depth,
                     const char *plural);

bool text_table_shows_all(const struct text_table *table);

#endif
