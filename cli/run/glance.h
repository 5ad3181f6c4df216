/* What can be told of this host's ranks without stopping them. It only decides when a real look is
 * worthwhile, so a reading that a running rank has torn does no harm. */
#ifndef MPIQ_CLI_RUN_GLANCE_H
#define MPIQ_CLI_RUN_GLANCE_H

#include "collect/local_jobs.h"
#include "support/rank_set.h"

#include <stdint.h>

struct glance {
    pid_t pid;
    struct process *process; /* kept for the next round once its libraries are loaded, or NULL */
    uint64_t progress;
    bool initialized;
    bool may_wait; /* it is in a blocking call, or does not show its calls */
    int failures;  /* how many glances in a row have found no progress counter */
};

/* Zero it to begin. */
struct glancer {
    struct file_cache *files;
    struct plugin *plugin;
    VECTOR_OF(struct glance) previous, current;
    bool has_warned;
};

/* One job, compared with the round before. */
struct job_glance {
    bool moved;               /* some rank did, or might have */
    bool waits;               /* some rank has stood still, and may be blocked */
    struct rank_set suspects; /* all ranks but those seen to move or to be outside MPI */
    uint64_t digest;          /* of the suspects' state */
};

bool glancer_init(struct glancer *glancer, struct error *error);
void glancer_deinit(struct glancer *glancer);

/* A round takes each job once. The caller ends `suspects`. */
void glancer_begin_round(struct glancer *glancer);
struct job_glance glance_at_job(struct glancer *glancer, const struct local_job *job);

/* A sum of these stands for a set of ranks and their progress. */
uint64_t progress_digest(int rank, uint64_t progress);

#endif
