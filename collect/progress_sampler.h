/* Samples the progress of this host's ranks again and again, without stopping them. It only tells
 * when it is worthwhile to collect records, so a sample that a running rank has torn does no harm.
 */
#ifndef MPIQ_COLLECT_PROGRESS_SAMPLER_H
#define MPIQ_COLLECT_PROGRESS_SAMPLER_H

#include "collect/collect.h"
#include "collect/local_jobs.h"
#include "collect/progress.h"
#include "support/hash_table.h"
#include "support/rank_set.h"

#include <stdint.h>

struct progress_sample {
    struct sampled_process *process; /* kept once its libraries are loaded, or NULL */
    struct progress progress;
    bool has_polled; /* a sample has found it in a poll since it last moved */
    int failures;    /* how many samples in a row have found no progress counter */
};

/* Set the first member and zero the rest. */
struct progress_sampler {
    const struct rank_guard *guard;

    struct file_cache *files;
    struct plugin *plugin;
    HASH_TABLE_OF(pid_t, struct progress_sample) previous, current;
};

/* One job, compared with the tick before. */
struct job_progress {
    bool moved;               /* some rank did, or might have */
    bool is_unsure;           /* some rank may have moved although `digest` is the same */
    bool waits;               /* some rank has stood still, and may be blocked */
    bool polls;               /* some rank has stood still, and has been seen in a poll */
    bool is_busy;             /* some rank has moved, or neither waits nor polls */
    bool is_unsettled;        /* some rank has yet to start MPI, has ended, or could not be read */
    struct rank_set suspects; /* all ranks but those seen to move or to be outside blocking calls */
    uint64_t digest;          /* of all ranks' progress */
    uint64_t suspects_digest; /* of which ranks wait or poll, and their progress */

    /* A rank whose counter misses messages, and one that could not be sampled several times in a
     * row; or -1. */
    int partial_rank, unwatched_rank;
    struct error reason; /* why not */
};

/* The sampler needs progress_sampler_deinit even if the plugin fails to load. */
bool progress_sampler_init(struct progress_sampler *sampler, const char *plugin_path,
                           struct error *error);
void progress_sampler_deinit(struct progress_sampler *sampler);

/* In one tick, each job is sampled once. The caller ends `suspects`. */
void progress_sampler_begin_tick(struct progress_sampler *sampler);
struct job_progress progress_sampler_sample_job(struct progress_sampler *sampler,
                                                const struct local_job *job);

/* These are for a job that this tick has sampled, and read its ranks' queues. The first sees what
 * moves inside the MPI, past the recorder. The second gives up early, so it is never costly. */
uint64_t progress_sampler_full_digest(struct progress_sampler *sampler,
                                      const struct local_job *job);
bool progress_sampler_finds_long_queues(struct progress_sampler *sampler,
                                        const struct local_job *job);

/* A sum of these stands for a set of ranks and their progress. */
uint64_t progress_digest(int rank, uint64_t progress);

#endif
