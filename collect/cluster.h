/* How Slurm and ClusterShell are asked for their hosts, and to run a command on each. */
#ifndef MPIQ_COLLECT_CLUSTER_H
#define MPIQ_COLLECT_CLUSTER_H

#include "collect/collection.h"
#include "collect/host_processes.h"

bool collect_slurm(struct collection *collection, const char *job_and_step, struct error *error);
bool collect_hosts(struct collection *collection, struct error *error);

/* Sets `step` to the "JOBID.STEP" that an srun at or below this process runs, if there is one. The
 * caller frees it. Fails if Slurm does not answer. */
bool slurm_find_step(const struct host_processes *processes, pid_t ancestor, double timeout,
                     char **step, struct error *error);

#endif
