#include "collect/rank_reader.h"

#include "cli/command.h"
#include "collect/host_processes.h"
#include "debugger_shim/process/adapter.h"
#include "snapshot/query/query.h"
#include "snapshot/threads.h"
#include "support/text.h"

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
        if (is_mpi_library(process_module_path(process, i)))
            return true;
    }
    for (const char *const *symbol = mpi_symbols; *symbol; symbol++) {
        if (process_find_symbol(process, *symbol, &address, NULL))
            return true;
    }
    return false;
}

static bool identify(const struct looker *looker, struct process *process, json_t *answer,
                     struct error *error)
{
    const struct process_facts *facts = process_facts(process);
    struct identity identity;
    identity_read(&identity, core_variable, process);
    if (identity.rank < 0 && !looker->choice->plugin && !has_mpi(process))
        return fail(error, "its program, %s, is not an MPI program%s%s", facts->program,
                    facts->warnings.count ? ", or its files are missing: " : "",
                    facts->warnings.count ? facts->warnings.items[0] : "");
    json_object_set_new(answer, "job",
                        text_json(*identity.job ? identity.job : basename(facts->program)));
    json_object_set_new(answer, "rank", json_integer(identity.rank));
    json_object_set_new(answer, "size", identity.size ? json_integer(identity.size) : json_null());
    json_object_set_new(answer, "host", json_null());
    json_object_set_new(answer, "pid", json_integer(facts->pid));
    json_object_set_new(answer, "program", text_json(facts->program));
    return true;
}

static bool follows_target(const struct job_choice *choice)
{
    return choice->plugin && !strcmp(choice->plugin, "target");
}

/* The caller frees the path. */
static char *choose_plugin(const struct job_choice *choice, const struct debuggee *debuggee,
                           struct error *error)
{
    if (!choice->plugin)
        return installed_path("lib/mpiq/libmpiq_dll.so");
    return follows_target(choice) ? plugin_named_by(debuggee, error) : xstrdup(choice->plugin);
}

static bool load_plugin(struct looker *looker, const struct debuggee *debuggee, struct error *error)
{
    char *path = choose_plugin(looker->choice, debuggee, error);
    if (!path)
        return false;
    if (!looker->plugin || strcmp(path, looker->plugin_path) != 0) {
        if (looker->plugin)
            plugin_destroy(looker->plugin);
        looker->plugin = plugin_load(path, error);
    }
    free(looker->plugin_path);
    looker->plugin_path = path;
    return looker->plugin;
}

/* Another mpiq, such as `mpiq run`, holds a rank only for a moment. It may have let go before the
 * refusal was explained, so any prompt refusal is worth a few more tries. */
static bool stop(struct process *process, struct error *error)
{
    double began = monotonic_seconds(), tried = began;
    for (int unexplained = 0; !process_stop(process, error); tried = monotonic_seconds()) {
        double now = monotonic_seconds();
        unexplained += !strstr(error->message, "traced by mpiq (");
        if (now > began + 5 || now > tried + 0.5 || unexplained > 3)
            return false;
        usleep(2000);
    }
    return true;
}

static bool do_work(const struct looker *looker, struct process *process,
                    const struct debuggee *debuggee, json_t *answer, struct error *error)
{
    char *path = choose_plugin(looker->choice, debuggee, error);
    struct stopped_rank rank = {process, path, debuggee->rank};
    bool done = path && stop(process, error) &&
                looker->request->work(&rank, answer, looker->request->context, error);
    free(path);
    return done;
}

static bool read_progress(const struct looker *looker, const struct debuggee *debuggee,
                          json_t *answer)
{
    uint64_t progress;
    if (collect_progress(looker->plugin, debuggee, &progress))
        json_object_set_new(answer, "progress", address_json(progress));
    return true;
}

static bool read_all(const struct looker *looker, struct process *process,
                     const struct debuggee *debuggee, json_t *answer, struct error *error)
{
    const struct gather_request *request = looker->request;
    struct wanted wanted = {.parts = request->parts};
    collect_warm_up(looker->plugin, debuggee);
    if (!stop(process, error))
        return false;
    struct reading *reading = reading_take(looker->plugin, debuggee, &wanted);
    struct stacks *stacks = request->parts & PART_THREADS ? stacks_capture(process) : NULL;
    process_resume(process);

    reading_fill(reading, answer);
    if (request->parts & PART_THREADS)
        json_object_set_new(answer, "threads", threads_to_json(process, stacks, answer));
    if (request->two_looks && process_facts(process)->was_stopped)
        json_object_set_new(answer, "looks", json_pack("{sb}", "stopped", true));
    stacks_destroy(stacks);
    reading_destroy(reading);
    return true;
}

static void add_warnings(const struct process *process, json_t *answer)
{
    const struct process_facts *facts = process_facts(process);
    for (size_t i = 0; i < facts->warnings.count; i++) {
        if (!json_object_get(answer, "warnings"))
            json_object_set_new(answer, "warnings", json_array());
        json_array_append_new(json_object_get(answer, "warnings"),
                              text_json(facts->warnings.items[i]));
    }
}

static bool look_at(struct looker *looker, enum look_kind kind, const struct subject *subject,
                    json_t *answer, struct error *error)
{
    if (!looker->files)
        looker->files = file_cache_create();
    struct core_paths paths = {subject->core, looker->choice->executable, looker->choice->sysroot};
    struct process *process = subject->core ? process_open_core(looker->files, &paths, error)
                                            : process_open_live(looker->files, subject->pid, error);
    if (!process)
        return false;
    struct debuggee debuggee = process_as_debuggee(process);
    debuggee.rank = subject->rank;
    bool done;
    if (kind == LOOK_IDENTITY)
        done = identify(looker, process, answer, error);
    else if (looker->request->work)
        done = do_work(looker, process, &debuggee, answer, error);
    else if (!load_plugin(looker, &debuggee, error))
        done = false;
    else if (kind == LOOK_PROGRESS)
        done = read_progress(looker, &debuggee, answer);
    else
        done = read_all(looker, process, &debuggee, answer, error);
    if (kind == LOOK_FULL)
        add_warnings(process, answer);
    process_close(process);
    return done;
}

json_t *look(struct task task, void *context)
{
    struct looker *looker = context;
    struct error error;
    json_t *answer = json_object();
    bool done = task.kind == LOOK_PLUGIN
                    ? follows_target(looker->choice) || load_plugin(looker, NULL, &error)
                    : look_at(looker, task.kind, &looker->subjects[task.index], answer, &error);
    if (!done) {
        json_object_clear(answer);
        json_object_set_new(answer, "error", text_json(error.message));
    }
    return answer;
}

void looker_finish(void *context)
{
    struct looker *looker = context;
    if (looker->plugin)
        plugin_destroy(looker->plugin);
    if (looker->files)
        file_cache_destroy(looker->files);
    free(looker->plugin_path);
    *looker = (struct looker){.choice = looker->choice, .request = looker->request};
}
