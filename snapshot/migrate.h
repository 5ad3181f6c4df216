/* Brings a record that an earlier release wrote up to this one. */
#ifndef MPIQ_SNAPSHOT_MIGRATE_H
#define MPIQ_SNAPSHOT_MIGRATE_H

#include "snapshot/record.h"

/* Works out the facts that the record lacks from those that it has. It changes nothing that is
 * written, so the record can still be saved as it came. */
void record_migrate(struct rank_record *record);

#endif
