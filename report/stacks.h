/* The text of `mpiq stacks`: the stacks of all ranks and threads, merged into one tree. */
#ifndef MPIQ_REPORT_STACKS_H
#define MPIQ_REPORT_STACKS_H

#include "report/report.h"

void report_stacks(FILE *out, const record_vector *records, const struct report_options *options);

/* Whether a record has the frames of any thread. */
bool record_has_stacks(const struct rank_record *record);

#endif
