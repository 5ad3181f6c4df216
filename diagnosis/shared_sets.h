/* Thousands of calls may wait for one long set of ranks. Where a diagnosis has `shares_sets`,
 * diagnosis_call leaves such sets out of `waits_for`, and these functions give them by number. */
#ifndef MPIQ_DIAGNOSIS_SHARED_SETS_H
#define MPIQ_DIAGNOSIS_SHARED_SETS_H

#include "diagnosis/diagnosis.h"

typedef VECTOR_OF(int) set_numbers;

/* Those that were left out of one call, whose summary has this `any`. The caller frees the items.
 */
set_numbers diagnosis_shared_sets_of_call(const struct diagnosis *diagnosis, int rank, int index,
                                          bool any);

/* All that any call links to, each once. The caller frees the items. */
set_numbers diagnosis_shared_sets(const struct diagnosis *diagnosis);

const struct rank_set *diagnosis_shared_set(const struct diagnosis *diagnosis, int number);

#endif
