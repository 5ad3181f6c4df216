/* The text reports. Each takes the rank records, in rank order, and trusts nothing in
 * them. Each names the ranks that could not be read, and prints the records' warnings. */
#ifndef MPIQ_REPORT_REPORT_H
#define MPIQ_REPORT_REPORT_H

#include "snapshot/record.h"

#include <stdbool.h>
#include <stdio.h>

struct report_options {
    bool colour;
    bool all; /* --all: cut no list short */
};

void report_queues(FILE *out, const record_vector *records, const struct report_options *options);
void report_comms(FILE *out, const record_vector *records, const struct report_options *options);
void report_requests(FILE *out, const record_vector *records, const struct report_options *options);
void report_errhandlers(FILE *out, const record_vector *records,
                        const struct report_options *options);

/* Whichever lists of the on-demand kinds the records have: datatypes, groups and so on. */
void report_objects(FILE *out, const record_vector *records, const struct report_options *options);

/* The `object` of each record; see snapshot/query/handle.h. */
void report_handle(FILE *out, const record_vector *records, const struct report_options *options);

/* {"type":"ranks",...} on one line. It leaves out the communicators that were kept only to describe
 * a record's `object` or `variables`. */
void report_json(FILE *out, const record_vector *records);

/* One record's `object` in one printable line, or NULL if it has none. The caller frees it. */
char *report_handle_line(const struct rank_record *record);

#endif
