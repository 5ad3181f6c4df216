/* The report of `mpiq print`. */
#ifndef MPIQ_REPORT_VARIABLES_H
#define MPIQ_REPORT_VARIABLES_H

#include "report/report.h"

/* Shows each record's `variables`. Every record that has them must have the same expressions, in
 * the same order; one that breaks this is left out of the lines that it does not fit. */
void report_variables(FILE *out, const record_vector *records,
                      const struct report_options *options);

#endif
