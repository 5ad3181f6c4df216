#include "collect/progress_sampler.h"

#include "debugger_shim/process/adapter.h"

#include <stdlib.h>

/* A rank that is starting or ending may fail once or twice. */
enum { FAILURES_BEFORE_WARNING = 3 };

/* Ranks whose queues take this much memory are worth sparing: some 10,000 operations. */
enum { LONG_QUEUE_BYTES = 8 << 20 };

/* A rank that stays open from tick to tick. */
struct sampled_process {
    struct process *process;
    struct debuggee debuggee;
    mqs_process *hosted;
};

static void close_process(struct sampled_process *open)
{
    if (!open)
        return;
    plugin_process_destroy(open->hosted);
    process_close(open->process);
    free(open);
}

static struct sampled_process *open_process(struct progress_sampler *sampler, pid_t pid,
                                            struct error *error)
{
    struct process *process = process_open_live(sampler->files, pid, error);
    if (!process)
        return NULL;
    struct sampled_process *open = xcalloc(1, sizeof *open);
    open->process = process;
    open->debuggee = process_as_debuggee(process);
    open->hosted = plugin_process_create(sampler->plugin, &open->debuggee);
    if (plugin_start_handles(open->hosted, error))
        return open;
    close_process(open);
    return NULL;
}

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
        close_process(entry->value.process);
    /* A test suite runs one program after another, whose files must not pile up. */
    if (sampler->previous.count && !sampler->current.count) {
        file_cache_destroy(sampler->files);
        sampler->files = file_cache_create();
    }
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
        sample->process = open_process(sampler, pid, error);
    if (!sample->process)
        return false;
    bool done =
        progress_read_again(&sample->progress, sample->process->hosted, PROGRESS_SUMMARY, error);
    if (!done || (sample->progress.phase != MPIDBG_PHASE_INITIALIZED &&
                  sample->progress.phase != MPIDBG_PHASE_FINALIZED)) {
        close_process(sample->process);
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
    job->is_busy |= !waits && !now.has_polled;
    job->is_unsettled |= !now.process;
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

/* ---- Reads of whole queues ---- */

static bool read_in_full(struct progress_sampler *sampler, const struct local_rank *rank,
                         struct progress *progress)
{
    struct error ignored;
    const struct progress_sample *sample = hash_find(&sampler->current, rank->process->pid);
    if (!sample || !sample->process ||
        !sampler->guard->begin(rank->process->pid, rank->rank, false, &ignored))
        return false;
    bool done = progress_read_again(progress, sample->process->hosted, PROGRESS_FULL, &ignored);
    sampler->guard->end();
    return done;
}

uint64_t progress_sampler_full_digest(struct progress_sampler *sampler, const struct local_job *job)
{
    uint64_t digest = 0;
    struct progress progress;
    FOR_EACH_ITEM (rank, job->ranks) {
        if (read_in_full(sampler, rank, &progress))
            digest += progress_digest(rank->process->pid, progress.counter);
    }
    return digest;
}

/* The callback's context is the process, so the limit has to be here. */
static size_t bytes_left;

static bool read_within_limit(void *process, uint64_t address, size_t size, void *buffer)
{
    bytes_left = size < bytes_left ? bytes_left - size : 0;
    return bytes_left && process_read(process, address, buffer, size);
}

bool progress_sampler_finds_long_queues(struct progress_sampler *sampler,
                                        const struct local_job *job)
{
    FOR_EACH_ITEM (rank, job->ranks) {
        const struct progress_sample *sample = hash_find(&sampler->current, rank->process->pid);
        if (!sample || !sample->process)
            continue;
        struct debuggee *debuggee = &sample->process->debuggee;
        const struct debuggee_calls *calls = debuggee->calls;
        struct debuggee_calls limited = *calls;
        limited.read = read_within_limit;
        debuggee->calls = &limited;
        bytes_left = LONG_QUEUE_BYTES;
        read_in_full(sampler, rank, &(struct progress){0});
        debuggee->calls = calls;
        if (!bytes_left)
            return true;
    }
    return false;
}
