/* What ranks do outside MPI, for the rows of a report. */
#ifndef MPIQ_DIAGNOSIS_ACTIVITY_WORDS_H
#define MPIQ_DIAGNOSIS_ACTIVITY_WORDS_H

#include "diagnosis/words.h"

/* "reading standard input", or nothing if that is not known. Without `is_exact` it leaves out the
 * names and ids that differ from rank to rank. `lead` goes before it. */
void say_activity(struct words *words, const char *lead, const struct rank_activity *activity,
                  bool is_exact);

/* " (stack unchanged, messages moved)", or nothing if there was one sample. */
void say_changes(struct words *words, const struct rank *rank);

/* " (97% of a processor)" for a group of ranks that compute, and otherwise nothing. */
void say_processor_share(struct words *words, const struct job *job, const struct rank_set *group);

#endif
