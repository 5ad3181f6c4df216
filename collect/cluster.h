/* How Slurm and ClusterShell are asked for their hosts, and to run a command on each. */
#ifndef MPIQ_COLLECT_CLUSTER_H
#define MPIQ_COLLECT_CLUSTER_H

#include "collect/collection.h"

bool collect_slurm(struct collection *collection, const char *job_and_step, struct error *error);
bool collect_hosts(struct collection *collection, struct error *error);

#endif
