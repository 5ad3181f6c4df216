#include "collect/progress.h"

static void read_calls(const struct handle_exports *mpidbg, struct mpidbg_process_handle_t *handle,
                       struct progress *progress)
{
    int count = 0;
    struct mpidbg_call_t *calls = NULL;
    progress->may_wait = !progress->sees_calls ||
                         mpidbg->process_query_calls(handle, &count, &calls) != MPIDBG_SUCCESS;
    for (int i = 0; i < count; i++) {
        progress->is_in_poll |= calls[i].kind == MPIDBG_CALL_POLL;
        progress->may_wait |= calls[i].kind != MPIDBG_CALL_POLL;
    }
    if (calls)
        plugin_basic_callbacks.mqs_free_fp(calls);
}

bool progress_read_again(struct progress *progress, mqs_process *process, enum progress_scope scope,
                         struct error *error)
{
    const struct handle_exports *mpidbg = &process->plugin->mpidbg;
    __typeof__(mpidbg->process_query) query =
        scope == PROGRESS_SUMMARY && mpidbg->process_query_summary ? mpidbg->process_query_summary
                                                                   : mpidbg->process_query;
    *progress = (struct progress){.phase = MPIDBG_PHASE_UNKNOWN};
    struct mpidbg_process_handle_t *handle;
    int code = query(&process->image, process->image.info, process, process->info, &handle);
    if (code != MPIDBG_SUCCESS)
        return fail(error, "%s", mpidbg->error_string(code));
    char runtime[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_process_info_bitmap_t flags = 0;
    const char *problem = NULL;
    int rank, size;
    mpidbg->process_query_basic(handle, runtime, &flags, &progress->phase, &rank, &size);
    mpidbg->process_query_problem(handle, &problem);
    progress->has_counter =
        mpidbg->process_query_progress(handle, &progress->counter) == MPIDBG_SUCCESS;
    progress->is_partial = flags & MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL;
    progress->sees_calls = flags & MPIDBG_PROCESS_INFO_SEES_CALLS;
    progress->misses_sends = flags & MPIDBG_PROCESS_INFO_SEES_QUEUES && !progress->sees_calls;
    progress->may_wait = progress->phase == MPIDBG_PHASE_FINALIZED;
    if (progress->phase == MPIDBG_PHASE_INITIALIZED)
        read_calls(mpidbg, handle, progress);
    bool done = progress->has_counter || progress->phase == MPIDBG_PHASE_UNINITIALIZED ||
                progress->phase == MPIDBG_PHASE_FINALIZED ||
                fail(error, "%s", problem ? problem : "it shows no progress counter");
    mpidbg->process_handle_free(handle);
    return done;
}

bool progress_read(struct progress *progress, const struct plugin *plugin,
                   const struct debuggee *debuggee, struct error *error)
{
    *progress = (struct progress){.phase = MPIDBG_PHASE_UNKNOWN};
    if (!plugin->has_handles)
        return fail(error, "the plugin has only the message-queue interface");
    mqs_process *hosted = plugin_process_create(plugin, debuggee);
    bool done = plugin_start_handles(hosted, error) &&
                progress_read_again(progress, hosted, PROGRESS_FULL, error);
    plugin_process_destroy(hosted);
    return done;
}
