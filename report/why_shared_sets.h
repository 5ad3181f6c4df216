/* The members that --shared-sets adds to the diagnosis in JSON. Without it they write nothing. */
#ifndef MPIQ_REPORT_WHY_SHARED_SETS_H
#define MPIQ_REPORT_WHY_SHARED_SETS_H

#include "diagnosis/diagnosis.h"
#include "support/json_writer.h"

void why_write_shared_sets(struct json_writer *writer, const struct diagnosis *diagnosis);
void why_write_sets_of_call(struct json_writer *writer, const struct diagnosis *diagnosis, int rank,
                            int index, bool any);

#endif
