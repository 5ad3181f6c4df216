/* Text reports that take each record as it arrives, in any order, and keep only what they show of
 * it: some tens of bytes for a rank that is like others. */
#ifndef MPIQ_REPORT_FOLD_H
#define MPIQ_REPORT_FOLD_H

#include "report/report.h"

struct folding_report {
    void *(*create)(const struct report_options *options);
    void (*add)(void *report, const struct rank_record *record);
    /* Prints the report, unless `out` is NULL, and ends it. */
    void (*finish)(void *report, FILE *out);
};

extern const struct folding_report queues_report, stacks_report;

/* Makes such a report of records that are all at hand. */
void report_all(const struct folding_report *kind, FILE *out, const record_vector *records,
                const struct report_options *options);

#endif
