/* Gets mpiq's variables to the ranks where srun would pass on few or none, as it does in a job that
 * was submitted with `sbatch --export=NONE`. */
#ifndef MPIQ_CLI_RUN_SRUN_EXPORT_H
#define MPIQ_CLI_RUN_SRUN_EXPORT_H

#include "cli/run/preload.h"

/* Adds the names of the launch's variables to each list of exports, in the environment and in
 * srun's own words. Call it before the words get their closing NULL. */
void launch_export_through_srun(struct launch *launch);

#endif
