/* The parts of the HTML report. */
#ifndef MPIQ_REPORT_WHY_HTML_H
#define MPIQ_REPORT_WHY_HTML_H

#include "report/why_words.h"

/* Text for an element or a quoted attribute. */
void html_print(FILE *out, const char *text);
/* The class that styles a role. */
const char *html_role(enum rank_role role);

/* The wait-for graph as an svg element. */
void why_print_svg(FILE *out, const struct folding *folding);

#endif
