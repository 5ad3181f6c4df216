/* Lays out a report in which ranks that say the same thing share one entry.
 *
 * Write each rank's entries in turn, in rank order. Entries fold together when they differ only in
 * details, and in peers that lie at the same offset from each rank. All text is made printable. */
#ifndef MPIQ_REPORT_SHEET_H
#define MPIQ_REPORT_SHEET_H

#include "report/report.h"

#include <stdint.h>

#define SHEET_FORMAT(at) __attribute__((format(printf, (at), (at) + 1)))

struct sheet *sheet_create(const json_t *records, const struct report_options *options);
/* Prints the sheet and ends it. */
void sheet_finish(struct sheet *sheet, FILE *out);

/* Instead of that, gives its only entry's first line, with no heading. The caller frees it. */
char *sheet_finish_line(struct sheet *sheet);

/* Begins an entry of the record at this index. Text before its first line follows its heading. */
void sheet_entry(struct sheet *sheet, size_t record);
/* Begins a part of the latest entry that folds by itself, so as not to keep the entry apart from
 * other ranks'. It has lines only, and is left out if it gets none. */
void sheet_part(struct sheet *sheet);

void sheet_line(struct sheet *sheet, int depth);
/* Moves to the line's next column. */
void sheet_column(struct sheet *sheet);
void sheet_add(struct sheet *sheet, const char *format, ...) SHEET_FORMAT(2);
/* Adds text after a comma, unless the column is empty. */
void sheet_note(struct sheet *sheet, const char *format, ...) SHEET_FORMAT(2);
/* Text that is shown only if all the folded ranks have the same, such as an address. */
void sheet_detail(struct sheet *sheet, const char *format, ...) SHEET_FORMAT(2);
/* A detail that becomes "differs by rank" rather than nothing. */
void sheet_address(struct sheet *sheet, const char *address);
/* A world rank: "3", or "r+1" where ranks fold by offset. */
void sheet_peer(struct sheet *sheet, int64_t rank);

/* Call before each item of a list. The middle of a long list
 * gives way to a line at this depth that counts it; it still keeps unlike ranks apart. */
void sheet_item(struct sheet *sheet, size_t index, size_t count, int depth, const char *plural);

bool sheet_shows_all(const struct sheet *sheet);

#endif
