#include "collect/progress_sampler.h"

#include "debugger_shim/process/adapter.h"

/* A rank that is starting or ending may fail once or twice. */
enum { FAILURES_BEFORE_WARNING = 3 };

bool progress_sampler_init(struct progress_sampler *sampler, const char *plugin_path,
                           struct error *error)
{
    sampler->files = file_cache_create();
    sampler->plugin = plugin_load(plugin_path, error);
    return sampler->plugin;
}

/* Ends the samples of the tick before, and makes those of this tick the previous ones. */
void progress_sampler_begin_tick(struct progress_sampler *sampler)
{
    FOR_EACH_ITEM (entry, sampler->previous)
        process_close(entry->value.process);
    hash_deinit(&sampler->previous);
    sampler->previous = sampler->current;
    sampler->current = (__typeof__(sampler->current)){0};
}

void progress_sampler_deinit(struct progress_sampler *sampler)
{
    while (sampler->previous.count || sampler->current.count)
        progress_sampler_begin_tick(sampler);
    if (sampler->plugin)
        plugin_destroy(sampler->plugin);
    file_cache_destroy(sampler->files);
}

uint64_t progress_digest(int rank, uint64_t progress)
{
    return (progress + 1) * (mpidbg_tag_digest(rank) | 1);
}

static bool read_rank(struct progress_sampler *sampler, pid_t pid, struct progress_sample *sample,
                      struct error *error)
{
    if (!sample->process)
        sample->process = process_open_live(sampler->files, pid, error);
    if (!sample->process)
        return false;
    struct debuggee debuggee = process_as_debuggee(sample->process);
    bool done = progress_read(&sample->progress, sampler->plugin, &debuggee, error);
    if (!done || sample->progress.phase != MPIDBG_PHASE_INITIALIZED) {
        process_close(sample->process);
        sample->process = NULL;
    }
    return done;
}

static void take_sample(struct progress_sampler *sampler, const struct local_rank *rank,
                        struct progress_sample *sample, struct job_progress *job)
{
    struct error error;
    bool done = sampler->guard->begin(rank->process->pid, rank->rank, false, &error);
    if (done) {
        done = read_rank(sampler, rank->process->pid, sample, &error);
        sampler->guard->end();
    }
    sample->failures = done ? 0 : sample->failures + 1;
    if (sample->failures >= FAILURES_BEFORE_WARNING && error.code != ERROR_REPORTED &&
        job->unwatched_rank < 0) {
        job->unwatched_rank = rank->rank;
        job->reason = error;
    }
    bool is_partial = sample->progress.is_partial && !sample->progress.sees_calls;
    if (is_partial && sample->progress.phase == MPIDBG_PHASE_INITIALIZED && job->partial_rank < 0)
        job->partial_rank = rank->rank;
    job->is_unsure |= !done || is_partial;
}

/* Gives whether the rank is a suspect. */
static bool sample_rank(struct progress_sampler *sampler, const struct local_rank *rank,
                        struct job_progress *job)
{
    pid_t pid = rank->process->pid;
    struct progress_sample now = {0};
    struct progress_sample *before = hash_find(&sampler->previous, pid);
    if (before) {
        now.process = before->process;
        now.failures = before->failures;
        before->process = NULL;
    }
    if (rank->process->details->has_mpi)
        take_sample(sampler, rank, &now, job);
    else
        now.failures = 0;
    bool stood = before && !now.failures && now.progress.counter == before->progress.counter;
    now.has_polled = stood && (now.progress.is_in_poll || before->has_polled);
    *hash_insert(&sampler->current, NULL, pid) = now;

    uint64_t digest = progress_digest(pid, now.progress.counter);
    bool waits = stood && now.progress.may_wait;
    job->digest += digest;
    job->suspects_digest += waits || now.has_polled ? digest : 0;
    job->moved |= !stood;
    job->waits |= waits;
    job->polls |= now.has_polled;
    return waits;
}

struct job_progress progress_sampler_sample_job(struct progress_sampler *sampler,
                                                const struct local_job *job)
{
    struct job_progress result = {
        .suspects_digest = job->ranks.count, .partial_rank = -1, .unwatched_rank = -1};
    size_t next = 0;
    for (int rank = 0; rank < RANK_LIMIT && (rank < job->size || next < job->ranks.count); rank++) {
        bool here = next < job->ranks.count && job->ranks.items[next].rank == rank;
        if (!here || sample_rank(sampler, &job->ranks.items[next++], &result))
            rank_set_append(&result.suspects, rank);
    }
    return result;
}
