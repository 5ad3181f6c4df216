#include "cli/run/glance.h"

#include "cli/command.h"
#include "debugger_shim/process/adapter.h"
#include "debugger_shim/plugin/plugin.h"

#include <stdlib.h>

/* A rank that is starting or ending may fail once or twice. */
enum { FAILURES_BEFORE_WARNING = 3 };

bool glancer_init(struct glancer *glancer, struct error *error)
{
    char *path = installed_path("lib/mpiq/libmpiq_dll.so");
    glancer->files = file_cache_create();
    glancer->plugin = plugin_load(path, error);
    free(path);
    return glancer->plugin;
}

/* Ends the glances of the round before, and makes those of this round the previous ones. */
void glancer_begin_round(struct glancer *glancer)
{
    for (size_t i = 0; i < glancer->previous.count; i++)
        process_close(glancer->previous.items[i].process);
    glancer->previous.count = 0;
    for (size_t i = 0; i < glancer->current.count; i++)
        *vector_append(&glancer->previous) = glancer->current.items[i];
    glancer->current.count = 0;
}

void glancer_deinit(struct glancer *glancer)
{
    while (glancer->previous.count || glancer->current.count)
        glancer_begin_round(glancer);
    if (glancer->plugin)
        plugin_destroy(glancer->plugin);
    file_cache_destroy(glancer->files);
    free(glancer->previous.items);
    free(glancer->current.items);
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
                       struct glance *glance, struct error *error)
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
    bool known = mpidbg->process_query_progress(handle, &glance->progress) == MPIDBG_SUCCESS ||
                 phase == MPIDBG_PHASE_UNINITIALIZED || phase == MPIDBG_PHASE_FINALIZED;
    glance->initialized = phase == MPIDBG_PHASE_INITIALIZED;
    glance->may_wait =
        phase == MPIDBG_PHASE_FINALIZED ||
        (phase == MPIDBG_PHASE_INITIALIZED &&
         (!(flags & MPIDBG_PROCESS_INFO_SEES_CALLS) || is_in_blocking_call(mpidbg, handle)));
    mpidbg->process_handle_free(handle);
    return known || fail(error, "%s", problem ? problem : "it shows no progress counter");
}

static bool read_rank(struct glancer *glancer, struct glance *glance, struct error *error)
{
    if (!glance->process)
        glance->process = process_open_live(glancer->files, glance->pid, error);
    if (!glance->process)
        return false;
    struct debuggee debuggee = process_as_debuggee(glance->process);
    mqs_process *hosted = plugin_process_create(glancer->plugin, &debuggee);
    bool done = plugin_start_handles(hosted, error) &&
                ask_plugin(&glancer->plugin->mpidbg, hosted, glance, error);
    plugin_process_destroy(hosted);
    if (!done || !glance->initialized) {
        process_close(glance->process);
        glance->process = NULL;
    }
    return done;
}

static struct glance *previous_glance(const struct glancer *glancer, pid_t pid)
{
    for (size_t i = 0; i < glancer->previous.count; i++)
        if (glancer->previous.items[i].pid == pid)
            return &glancer->previous.items[i];
    return NULL;
}

/* Gives whether the rank is a suspect. */
static bool glance_at_rank(struct glancer *glancer, const struct local_rank *rank,
                           struct job_glance *job)
{
    struct glance now = {.pid = rank->process->pid};
    struct glance *before = previous_glance(glancer, now.pid);
    if (before) {
        now.process = before->process;
        before->process = NULL;
    }
    struct error error;
    if (rank->process->details->has_mpi && !read_rank(glancer, &now, &error))
        now.failures = 1 + (before ? before->failures : 0);
    if (now.failures == FAILURES_BEFORE_WARNING && !glancer->has_warned) {
        glancer->has_warned = true;
        complain("cannot watch rank %d (pid %d), so a deadlock may go unnoticed: %s\nIf the "
                 "recorder is the wrong one or did not reach it, see --recorder in `man mpiq`.",
                 rank->rank, now.pid, error.message);
    }
    *vector_append(&glancer->current) = now;

    bool stood = before && !now.failures && now.progress == before->progress;
    job->moved |= !stood;
    if (!stood || !now.may_wait)
        return false;
    job->waits = true;
    job->digest += progress_digest(now.pid, now.progress);
    return true;
}

struct job_glance glance_at_job(struct glancer *glancer, const struct local_job *job)
{
    struct job_glance result = {.digest = job->ranks.count};
    size_t next = 0;
    for (int rank = 0; rank < RANK_LIMIT && (rank < job->size || next < job->ranks.count); rank++) {
        bool here = next < job->ranks.count && job->ranks.items[next].rank == rank;
        if (!here || glance_at_rank(glancer, &job->ranks.items[next++], &result))
            rank_set_append(&result.suspects, rank);
    }
    return result;
}
