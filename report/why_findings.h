/* A finding as the lines that every report prints for it. */
#ifndef MPIQ_REPORT_WHY_FINDINGS_H
#define MPIQ_REPORT_WHY_FINDINGS_H

#include "diagnosis/diagnosis.h"
#include "support/json_writer.h"

/* "Likely cause", "Also" or the like, for the finding at this index. */
const char *why_finding_label(const struct diagnosis *diagnosis, size_t index);
/* "Fix", "Try" or the like, for the finding's `fix`. */
const char *why_advice_label(const struct finding *finding);
/* What the finding's evidence adds to its text, as " For: ... Against: ...", or "". The caller
 * frees it. */
char *why_evidence_words(const struct finding *finding);
/* The members that only a cause has, for the finding at this index. */
void why_write_evidence(struct json_writer *writer, const struct diagnosis *diagnosis,
                        size_t index);

#endif
