#include "collect/progress_sampler.h"

#include "debugger_shim/plugin/plugin.h"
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

static bool is_in_blocking_call(const struct handle_exports *mpidbg,
                                struct mpidbg_process_handle_t *handle)
{
    int count = 0;
    struct mpidbg_call_t *calls = NULL;
    bool blocking = mpidbg->process_query_calls(handle, &count, &calls) != MPIDBG_SUCCESS;
    for (int i = 0; i < count; i++)
        blocking |= calls[i].kind != MPIDBG_CALL_POLL;
    if (calls)
        plugin_basic_callbacks.mqs_free_fp(calls);
    return blocking;
}

static bool ask_plugin(const struct handle_exports *mpidbg, mqs_process *process,
                       struct progress_sample *sample, struct error *error)
{
    struct mpidbg_process_handle_t *handle;
    int code = mpidbg->process_query(&process->image, process->image.info, process, process->info,
                                     &handle);
    if (code != MPIDBG_SUCCESS)
        return fail(error, "%s", mpidbg->error_string(code));
    char runtime[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_process_info_bitmap_t flags = 0;
    enum mpidbg_phase_t phase = MPIDBG_PHASE_UNKNOWN;
    const char *problem = NULL;
    int rank, size;
    mpidbg->process_query_basic(handle, runtime, &flags, &phase, &rank, &size);
    mpidbg->process_query_problem(handle, &problem);
    bool known = mpidbg->process_query_progress(handle, &sample->progress) == MPIDBG_SUCCESS ||
                 phase == MPIDBG_PHASE_UNINITIALIZED || phase == MPIDBG_PHASE_FINALIZED;
    sample->initialized = phase == MPIDBG_PHASE_INITIALIZED;
    sample->may_wait =
        phase == MPIDBG_PHASE_FINALIZED ||
        (phase == MPIDBG_PHASE_INITIALIZED &&
         (!(flags & MPIDBG_PROCESS_INFO_SEES_CALLS) || is_in_blocking_call(mpidbg, handle)));
    mpidbg->process_handle_free(handle);
    return known || fail(error, "%s", problem ? problem : "it shows no progress counter");
}

static bool read_rank(struct progress_sampler *sampler, pid_t pid, struct progress_sample *sample,
                      struct error *error)
{
    if (!sample->process)
        sample->process = process_open_live(sampler->files, pid, error);
    if (!sample->process)
        return false;
    struct debuggee debuggee = process_as_debuggee(sample->process);
    mqs_process *hosted = plugin_process_create(sampler->plugin, &debuggee);
    bool done = plugin_start_handles(hosted, error) &&
                ask_plugin(&sampler->plugin->mpidbg, hosted, sample, error);
    plugin_process_destroy(hosted);
    if (!done || !sample->initialized) {
        process_close(sample->process);
        sample->process = NULL;
    }
    return done;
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
        before->process = NULL;
    }
    struct error error;
    if (rank->process->details->has_mpi && !read_rank(sampler, pid, &now, &error))
        now.failures = 1 + (before ? before->failures : 0);
    if (now.failures == FAILURES_BEFORE_WARNING && !sampler->has_warned) {
        sampler->has_warned = true;
        sampler->warn(rank->rank, pid, error.message);
    }
    *hash_insert(&sampler->current, NULL, pid) = now;

    bool stood = before && !now.failures && now.progress == before->progress;
    job->moved |= !stood;
    if (!stood || !now.may_wait)
        return false;
    job->waits = true;
    job->digest += progress_digest(pid, now.progress);
    return true;
}

struct job_progress progress_sampler_sample_job(struct progress_sampler *sampler,
                                                const struct local_job *job)
{
    struct job_progress result = {.digest = job->ranks.count};
    size_t next = 0;
    for (int rank = 0; rank < RANK_LIMIT && (rank < job->size || next < job->ranks.count); rank++) {
        bool here = next < job->ranks.count && job->ranks.items[next].rank == rank;
        if (!here || sample_rank(sampler, &job->ranks.items[next++], &result))
            rank_set_append(&result.suspects, rank);
    }
    return result;
}
