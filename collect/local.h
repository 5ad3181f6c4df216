/* Collects the records of processes and cores on this host. */
#ifndef MPIQ_COLLECT_LOCAL_H
#define MPIQ_COLLECT_LOCAL_H

#include "collect/collection.h"
#include "collect/worlds.h"

/* Reads a job and those that it has spawned as one. */
bool collect_local_job(struct collection *collection, const struct local_jobs *jobs,
                       job_family family, struct error *error);
bool collect_pids(struct collection *collection, struct error *error);
bool collect_cores(struct collection *collection, struct error *error);

#endif
