/* The parts of a diagnosis that tell what ranks do outside MPI, and what changed between samples.
 */
#ifndef MPIQ_REPORT_WHY_ACTIVITY_H
#define MPIQ_REPORT_WHY_ACTIVITY_H

#include "diagnosis/activity.h"
#include "support/json_writer.h"

/* A rank's members `activity`, `activity_details`, `exception` and `changed`, where they apply. */
void why_write_activity(struct json_writer *writer, const struct diagnosis *diagnosis, int rank);

/* The member `samples`, if there were several. */
void why_write_samples(struct json_writer *writer, const struct diagnosis *diagnosis);

/* A sentence or two on what changed, or NULL if there was one sample. The caller frees it. */
char *why_samples_words(const struct diagnosis *diagnosis);

/* What the verdict `running` stands for in this job. */
const char *why_running_words(const struct diagnosis *diagnosis);

#endif
