/* Moves a record's world ranks, so that the processes of several worlds can be read as one job. */
#ifndef MPIQ_SNAPSHOT_RENUMBER_H
#define MPIQ_SNAPSHOT_RENUMBER_H

#include "snapshot/record.h"

/* Adds `offset` to every world rank that the record names in a group or as a peer. The record's
 * own `rank` and `size` are the caller's to set. */
void record_shift_world_ranks(struct rank_record *record, int offset);

#endif
