#include "collect/rank_reader.h"

#include "collect/identity.h"
#include "collect/progress.h"
#include "collect/steadiness.h"
#include "debugger_shim/process/adapter.h"
#include "debugger_shim/process/threads_outside.h"
#include "profiles/profile.h"
#include "snapshot/activity.h"
#include "snapshot/arguments.h"
#include "snapshot/query/query.h"
#include "snapshot/query/variable_handles.h"
#include "snapshot/threads.h"
#include "support/work_steps.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *core_variable(void *process, const char *name)
{
    return process_getenv(process, name);
}

static bool has_mpi(struct process *process)
{
    uint64_t address;
    for (size_t i = 0; process_module_path(process, i); i++) {
        if (profile_is_mpi_library(process_module_path(process, i)))
            return true;
    }
    for (size_t i = 0; profile_mpi_symbol(i); i++) {
        if (process_find_symbol(process, profile_mpi_symbol(i), &address, NULL))
            return true;
    }
    return false;
}

static bool identify(const struct rank_reader *reader, struct process *process,
                     struct rank_record *record, struct error *error)
{
    const struct process_facts *facts = process_facts(process);
    struct identity identity;
    identity_read(&identity, &(struct variables){.read = core_variable, .source = process});
    if (identity.rank < 0 && !reader->choice->plugin && !has_mpi(process))
        return fail(error, "its program, %s, is not an MPI program%s%s", facts->program,
                    facts->warnings.count ? ", or its files are missing: " : "",
                    facts->warnings.count ? facts->warnings.items[0] : "");
    record->job = record_text(record, *identity.job ? identity.job : basename(facts->program));
    record->rank = identity.rank >= 0 ? known_number(identity.rank) : UNKNOWN_NUMBER;
    record->size = identity.size ? known_number(identity.size) : UNKNOWN_NUMBER;
    record->host = UNKNOWN_TEXT;
    record->pid = known_number(facts->pid);
    record->program = record_text(record, facts->program);
    return true;
}

static bool follows_target(const struct job_choice *choice)
{
    return choice->plugin && !strcmp(choice->plugin, "target");
}

/* The caller frees the path. */
static char *choose_plugin(const struct rank_reader *reader, const struct debuggee *debuggee,
                           struct error *error)
{
    const struct job_choice *choice = reader->choice;
    if (!choice->plugin)
        return reader->preloaded_plugin_path ? xstrdup(reader->preloaded_plugin_path)
                                             : reader->request->find_own_plugin();
    return follows_target(choice) ? plugin_named_by(debuggee, error) : xstrdup(choice->plugin);
}

static bool load_plugin(struct rank_reader *reader, const struct debuggee *debuggee,
                        struct error *error)
{
    char *path = choose_plugin(reader, debuggee, error);
    if (!path)
        return false;
    if (!reader->plugin || strcmp(path, reader->plugin_path) != 0) {
        if (reader->plugin)
            plugin_destroy(reader->plugin);
        reader->plugin = plugin_load(path, error);
    }
    free(reader->plugin_path);
    reader->plugin_path = path;
    return reader->plugin;
}

/* Another mpiq, such as `mpiq run`, holds a rank only for a moment. It may have let go before the
 * refusal was explained, so any prompt refusal is worth a few more tries. */
static bool stop(struct process *process, struct error *error)
{
    double began = monotonic_seconds(), tried = began;
    for (int unexplained = 0; !process_stop(process, error); tried = monotonic_seconds()) {
        double now = monotonic_seconds();
        unexplained += error->code != ERROR_TRACED_BY_MPIQ;
        if (now > began + 5 || now > tried + 0.5 || unexplained > 3)
            return false;
        usleep(2000);
    }
    return true;
}

/* How a rank is read. Only one tracer can stop a process, but any may read its memory. */
enum access { ACCESS_NONE, ACCESS_STOPPED, ACCESS_HELD_BY_DEBUGGER, ACCESS_RUNNING_IN_DEBUGGER };

/* For the last two, `debugger` gets the name and the pid of that tracer. */
static enum access gain_access(struct process *process, struct task_status *debugger,
                               struct error *error)
{
    if (stop(process, error))
        return ACCESS_STOPPED;
    struct task_status status;
    if (error->code == ERROR_TRACED_BY_MPIQ ||
        !procfs_status(process_facts(process)->pid, &status) || !status.tracer ||
        !procfs_status(status.tracer, debugger))
        return ACCESS_NONE;
    return process_take_held_threads(process) ? ACCESS_HELD_BY_DEBUGGER
                                              : ACCESS_RUNNING_IN_DEBUGGER;
}

static void tell_of_debugger(struct rank_record *record, enum access access,
                             const struct task_status *debugger)
{
    char *warning = xasprintf(
        access == ACCESS_HELD_BY_DEBUGGER
            ? "%s (pid %d) holds it, so most registers are out of reach and stacks may be cut short"
            : "it runs under %s (pid %d), so it was read without a stop: its queues may be caught "
              "changing, and its stacks cannot be seen. Interrupt it in that debugger for both",
        debugger->name, debugger->process);
    *list_append(&record->arena, &record->warnings) = record_text(record, warning);
    record->changing |= access == ACCESS_RUNNING_IN_DEBUGGER;
    free(warning);
}

static bool do_work(struct rank_reader *reader, struct process *process,
                    const struct debuggee *debuggee, struct answer *answer, struct error *error)
{
    const struct rank_work *work = reader->request->work;
    char *path = choose_plugin(reader, debuggee, error);
    struct stopped_rank rank = {process, path, debuggee->rank, &reader->variables};
    variable_reader_warm_up(&reader->variables, process, &reader->request->expressions);
    answer->result = work->result_size ? xcalloc(1, work->result_size) : NULL;
    struct task_status debugger;
    enum access access = path ? gain_access(process, &debugger, error) : ACCESS_NONE;
    bool done = (access == ACCESS_STOPPED || access == ACCESS_HELD_BY_DEBUGGER) &&
                work->perform(&rank, answer->record, answer->result, work->context, error);
    free(path);
    return done;
}

static void record_change(struct rank_record *record, enum change change)
{
    record->samples.presence = VALUE_KNOWN;
    record->samples.steady = truth_of(change == CHANGE_NONE);
    if (change == CHANGE_CALL_RETURNED)
        record->samples.moved = TRUTH_YES;
}

static bool read_progress(const struct rank_reader *reader, struct open_rank *rank,
                          const struct debuggee *debuggee, struct rank_record *record)
{
    struct progress progress = {0};
    struct error ignored;
    if (!rank->steadiness || rank->has_counter)
        progress_read(&progress, reader->plugin, debuggee, &ignored);
    if (progress.has_counter)
        record->progress = known_address(progress.counter);
    record->progress_partial = progress.is_partial;
    if (progress.misses_sends)
        record->sees = (struct word_set){SEES_QUEUES, VALUE_KNOWN};
    if (rank->steadiness)
        record_change(record, steadiness_sample(rank->steadiness, rank->process));
    else
        rank->has_counter = progress.has_counter;
    return true;
}

static bool read_world(const struct plugin *plugin, const struct debuggee *debuggee,
                       struct rank_record *record, struct error *error)
{
    if (!plugin->has_handles)
        return fail(error, "the plugin has only the message-queue interface");
    mqs_process *hosted = plugin_process_create(plugin, debuggee);
    struct mpidbg_process_handle_t *handle;
    bool done = plugin_start_handles(hosted, error);
    if (done && plugin->mpidbg.process_query(&hosted->image, hosted->image.info, hosted,
                                             hosted->info, &handle) == MPIDBG_SUCCESS) {
        char runtime[MPIDBG_MAX_OBJECT_NAME];
        enum mpidbg_process_info_bitmap_t flags;
        enum mpidbg_phase_t phase;
        int rank = -1, size = 0;
        plugin->mpidbg.process_query_basic(handle, runtime, &flags, &phase, &rank, &size);
        plugin->mpidbg.process_handle_free(handle);
        record->rank = known_number(rank);
        record->size = known_number(size);
    }
    plugin_process_destroy(hosted);
    return done;
}

static bool begin_watch(struct open_rank *rank, struct error *error)
{
    struct task_status debugger;
    enum access access = gain_access(rank->process, &debugger, error);
    if (access != ACCESS_STOPPED) /* under a debugger it goes unwatched, and so is never steady */
        return access != ACCESS_NONE;
    struct stacks *stacks = stacks_capture(rank->process);
    process_resume(rank->process);
    rank->steadiness = steadiness_create(rank->process, stacks, !rank->has_counter);
    stacks_destroy(stacks);
    return true;
}

/* A runtime notes its threads by the ids that they have in its own pid namespace. */
static void translate_thread_ids(struct rank_record *record, const struct stacks *stacks)
{
    FOR_EACH_ITEM (call, record->calls) {
        int64_t inner = number_or(call->thread, 0);
        FOR_EACH_ITEM (stack, stacks->threads) {
            if (inner > 0 && stack->inner_thread == inner)
                call->thread = known_number(stack->thread);
        }
    }
}

/* `stacks` are those that the record's threads are made from, if it is to have them. */
static void read_variables(struct rank_reader *reader, struct process *process,
                           const struct debuggee *debuggee, enum access access,
                           const struct stacks *stacks, struct rank_record *record)
{
    struct stacks *own =
        stacks || access == ACCESS_RUNNING_IN_DEBUGGER ? NULL : stacks_capture(process);
    variable_reader_read(&reader->variables, process, own ? own : stacks,
                         &reader->request->expressions, record);
    record_describe_handles(record, reader->plugin, debuggee);
    stacks_destroy(own);
}

static bool read_all(struct rank_reader *reader, const struct open_rank *rank,
                     const struct debuggee *debuggee, struct rank_record *record,
                     struct error *error)
{
    const struct collect_request *request = reader->request;
    struct process *process = rank->process;
    plugin_query_warm_up(reader->plugin, debuggee);
    variable_reader_warm_up(&reader->variables, process, &request->expressions);
    struct task_status debugger;
    enum access access = gain_access(process, &debugger, error);
    bool wants_only_stacks = request->parts == PART_THREADS;
    if (access == ACCESS_NONE || (access == ACCESS_RUNNING_IN_DEBUGGER && wants_only_stacks))
        return false;
    struct plugin_query *query =
        plugin_query_create(reader->plugin, debuggee, request->parts, NULL);
    struct stacks *stacks = request->parts & PART_THREADS && access != ACCESS_RUNNING_IN_DEBUGGER
                                ? stacks_capture(process)
                                : NULL;
    if (request->expressions.count)
        read_variables(reader, process, debuggee, access, stacks, record);
    process_resume(process);
    if (access == ACCESS_HELD_BY_DEBUGGER && !process_take_held_threads(process)) {
        access = ACCESS_RUNNING_IN_DEBUGGER;
        stacks_destroy(stacks);
        stacks = NULL;
    }

    plugin_query_fill(query, record);
    if (record->phase == WORD_UNKNOWN && !reader->choice->plugin && !has_mpi(process)) {
        record->phase = PHASE_UNINITIALIZED;
        record->problem = "it has not loaded an MPI library yet";
    }
    if (access != ACCESS_STOPPED)
        tell_of_debugger(record, access, &debugger);
    if (stacks)
        translate_thread_ids(record, stacks);
    else if (request->parts & PART_THREADS)
        record->threads.presence = VALUE_UNKNOWN;
    if (stacks)
        record_add_threads(record, process, stacks);
    if (stacks && request->parts & PART_EVIDENCE)
        record_add_arguments(record, process, stacks, reader->call_sites, debuggee->rank);
    if (stacks && request->parts & PART_EVIDENCE)
        record_add_activity(record, process, stacks, reader->call_sites, debuggee->rank);
    if (request->two_samples && process_facts(process)->was_stopped)
        record->samples = (struct samples_record){.presence = VALUE_KNOWN, .stopped = TRUTH_YES};
    if (stacks && rank->steadiness)
        record_change(record, steadiness_compare(rank->steadiness, process, stacks));
    stacks_destroy(stacks);
    plugin_query_destroy(query);
    return true;
}

static void add_warnings(const struct process *process, struct rank_record *record)
{
    const struct process_facts *facts = process_facts(process);
    for (size_t i = 0; i < facts->warnings.count; i++) {
        const char *warning = record_text(record, facts->warnings.items[i]);
        *list_append(&record->arena, &record->warnings) = warning;
    }
}

/* A watched rank stays open for its many samples of progress. Every other task opens it anew, as it
 * may have loaded libraries meanwhile. */
static struct open_rank *open_target(struct rank_reader *reader, struct task task,
                                     struct error *error)
{
    if (!reader->files)
        reader->files = reader->request->files ? reader->request->files : file_cache_create();
    if (!reader->call_sites)
        reader->call_sites = call_sites_create();
    while (reader->open_ranks.count <= (size_t)task.index)
        *vector_append(&reader->open_ranks) = (struct open_rank){0};
    struct open_rank *rank = &reader->open_ranks.items[task.index];
    if (rank->process && task.kind == TASK_PROGRESS)
        return rank;
    const struct rank_target *target = &reader->targets[task.index];
    struct core_paths paths = {target->core, reader->choice->executable, reader->choice->sysroot};
    process_close(rank->process);
    rank->process = target->core ? process_open_core(reader->files, &paths, error)
                                 : process_open_live(reader->files, target->pid, error);
    return rank->process ? rank : NULL;
}

/* A process names its debug files and, with `--plugin target`, code to run. So root's worker takes
 * on the rights of that process's user before it opens anything. It keeps the right to trace only
 * while it runs no code of that user's choosing. */
static bool leave_root(struct rank_reader *reader, const struct rank_target *target,
                       struct error *error)
{
    struct task_status status;
    if (geteuid() != 0 || target->core || !procfs_status(target->pid, &status) || status.user == 0)
        return true;
    if (reader->request->guard) /* `mpiq run` reads only what root itself has started */
        return true;
    bool runs_users_code = follows_target(reader->choice);
    if (!runs_users_code) { /* The user may be unable to reach root's files. */
        struct error ignored;
        char *path = choose_plugin(reader, NULL, error);
        free(reader->preloaded_plugin_path);
        plugin_open_library(path, &ignored);
        reader->preloaded_plugin_path = path;
    }
    reader->has_left_root =
        user_become(status.user, runs_users_code ? KEEP_NOTHING : KEEP_TRACING, error);
    return reader->has_left_root;
}

static bool read_target(struct rank_reader *reader, struct task task, struct answer *answer,
                        struct error *error)
{
    if (!leave_root(reader, &reader->targets[task.index], error))
        return false;
    enum work_step outer = work_step_begin(STEP_OPENING, NULL);
    struct open_rank *rank = open_target(reader, task, error);
    work_step_end(outer);
    if (!rank && reader->has_left_root && follows_target(reader->choice))
        return fail(error,
                    "--plugin target gives up root's rights, and then: %s. If you trust that "
                    "plugin, give its path instead",
                    error->message);
    if (!rank)
        return false;
    struct debuggee debuggee = process_as_debuggee(rank->process);
    debuggee.rank = reader->targets[task.index].rank;
    bool done;
    if (task.kind == TASK_IDENTITY)
        done = identify(reader, rank->process, answer->record, error);
    else if (reader->request->work)
        done = do_work(reader, rank->process, &debuggee, answer, error);
    else if (task.kind == TASK_WATCH)
        done = begin_watch(rank, error);
    else if (!load_plugin(reader, &debuggee, error))
        done = false;
    else if (task.kind == TASK_WORLD)
        done = read_world(reader->plugin, &debuggee, answer->record, error);
    else if (task.kind == TASK_PROGRESS)
        done = read_progress(reader, rank, &debuggee, answer->record);
    else
        done = read_all(reader, rank, &debuggee, answer->record, error);
    if (task.kind == TASK_FULL)
        add_warnings(rank->process, answer->record);
    if (task.kind == TASK_FULL || !rank->steadiness) {
        process_close(rank->process);
        rank->process = NULL;
    }
    return done;
}

struct answer answer_of_failure(const char *message)
{
    struct rank_record *record = record_create();
    record->error = record_text(record, message);
    return (struct answer){.record = record};
}

struct answer rank_reader_perform(struct task task, void *context)
{
    struct rank_reader *reader = context;
    struct error error;
    struct answer answer = {.record = record_create()};
    bool done = task.kind == TASK_PLUGIN
                    ? follows_target(reader->choice) || load_plugin(reader, NULL, &error)
                    : read_target(reader, task, &answer, &error);
    if (done)
        return answer;
    answer_deinit(&answer);
    return answer_of_failure(error.message);
}

void rank_reader_finish(void *context)
{
    struct rank_reader *reader = context;
    FOR_EACH_ITEM (rank, reader->open_ranks) {
        steadiness_destroy(rank->steadiness);
        process_close(rank->process);
    }
    free(reader->open_ranks.items);
    if (reader->plugin)
        plugin_destroy(reader->plugin);
    call_sites_destroy(reader->call_sites);
    variable_reader_deinit(&reader->variables);
    if (reader->files != reader->request->files)
        file_cache_destroy(reader->files);
    free(reader->plugin_path);
    free(reader->preloaded_plugin_path);
    *reader = (struct rank_reader){.choice = reader->choice, .request = reader->request};
}
