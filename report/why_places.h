/* The end of the text and HTML reports: the ranks' lines in the source, and where the ranks run. */
#ifndef MPIQ_REPORT_WHY_PLACES_H
#define MPIQ_REPORT_WHY_PLACES_H

#include "diagnosis/diagnosis.h"

/* Lines of text that end in newlines and are safe for a terminal: a heading, then the frames at
 * which the ranks part ways. "" if there is nothing to add to the rows. The caller frees it. */
char *why_parting_lines(const struct diagnosis *diagnosis, bool all, int width);

/* "pid 4714 on n017"; "" if neither is known. The caller frees and escapes it. */
char *why_process_words(const struct diagnosis *diagnosis, int rank);

/* " rank 0 (pid 4714 on n017) and rank 5 (...).", as such lines that go on from `column`; or NULL.
 */
char *why_key_ranks_lines(const struct diagnosis *diagnosis, const struct folding *folding,
                          int column, int width);

#endif
