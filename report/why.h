/* The reports of `mpiq why`. Each takes a finished diagnosis. */
#ifndef MPIQ_REPORT_WHY_H
#define MPIQ_REPORT_WHY_H

#include "diagnosis/diagnosis.h"
#include "report/report.h"

void why_print_text(FILE *out, const struct diagnosis *diagnosis,
                    const struct report_options *options);
void why_print_json(FILE *out, const struct diagnosis *diagnosis);
void why_print_dot(FILE *out, const struct diagnosis *diagnosis);
void why_print_html(FILE *out, const struct diagnosis *diagnosis);

#endif
