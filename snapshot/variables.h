/* The `variables` of a rank record. */
#ifndef MPIQ_SNAPSHOT_VARIABLES_H
#define MPIQ_SNAPSHOT_VARIABLES_H

#include "snapshot/record.h"

struct names;

/* Appends the value of an expression, even if the text is none. The handles in it get no `object`
 * yet. */
void record_add_variable(struct rank_record *record, struct names *names, const char *expression);

#endif
