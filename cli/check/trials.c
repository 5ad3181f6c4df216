#include "cli/check/trials.h"

#include "cli/check/intercept.h"
#include "cli/check/walk.h"
#include "cli/check/walk_objects.h"
#include "collect/child.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of each callback, this many calls are made to fail: all, or else an even spread. A slow plugin
 * gets fewer, so that the rank is not held for long. */
enum { FAILURES_TRIED = 200, FETCHES_FOR_FAILURES = 2000000 };

/* Of what a plugin prints, which is kept in memory. */
enum { OUTPUT_LIMIT = 1 << 20 };

struct trial {
    const char *path;
    const struct debuggee *debuggee;
    int world_size;
    double timeout;
    enum callback failing;
    struct plugin *plugin;
    bool hung; /* the latest one ran out of time */
};

static void limit_time(const struct trial *trial)
{
    alarm(trial->timeout > 0 ? (unsigned)(trial->timeout + 0.999) : 0);
}

static void run_pass(const struct trial *trial, enum walk_style style, uint64_t failing_call,
                     struct pass *pass)
{
    limit_time(trial);
    intercept_begin_pass(pass, trial->failing, failing_call);
    walk_plugin(trial->plugin, trial->debuggee, trial->world_size, style, pass);
    intercept_end_pass();
}

static void try_plainly(const struct trial *trial)
{
    conduct->function = "mqs_version_string";
    const char *version = trial->plugin->mqs.version_string();
    if (!version)
        note_fault(FAULT_VERSION, "mqs_version_string gives NULL");
    snprintf(conduct->version, sizeof conduct->version, "%s", version ? version : "");
    run_pass(trial, WALK_INSPECTING, 0, &conduct->plain);
    conduct->finished = true;
}

static void try_past_the_end(const struct trial *trial)
{
    struct pass pass;
    snprintf(conduct->situation, sizeof conduct->situation, " after the end of its list");
    run_pass(trial, WALK_PAST_THE_END, 0, &pass);
}

static void try_objects(const struct trial *trial)
{
    if (!trial->plugin->mpidbg.process_query_kinds)
        return;
    struct pass pass;
    limit_time(trial);
    intercept_begin_pass(&pass, trial->failing, 0);
    walk_objects(trial->plugin, trial->debuggee, trial->world_size, &pass);
    intercept_end_pass();
}

static bool admits_failure(const struct pass *pass, const struct pass *plain)
{
    return pass->hidden_queues > plain->hidden_queues || pass->refusals > pass->hidden_queues;
}

static uint64_t failures_to_try(enum callback failing)
{
    const struct pass *plain = &conduct->plain;
    uint64_t tries =
        1 + FETCHES_FOR_FAILURES / (1 + plain->calls[CALLBACK_FETCH] + plain->operations);
    tries = tries < FAILURES_TRIED ? tries : FAILURES_TRIED;
    return tries < plain->calls[failing] ? tries : plain->calls[failing];
}

/* Goes on from where the last trial crashed. */
static void try_failures(const struct trial *trial)
{
    static const char *const names[] = {[CALLBACK_FETCH] = "fetch",
                                        [CALLBACK_MALLOC] = "allocation",
                                        [CALLBACK_LOOK_UP] = "look-up"};
    const struct pass *plain = &conduct->plain;
    uint64_t calls = plain->calls[trial->failing], tries = failures_to_try(trial->failing);
    for (uint64_t i = conduct->failures_tried[trial->failing]; i < tries; i++) {
        uint64_t number = 1 + i * calls / tries;
        snprintf(conduct->situation, sizeof conduct->situation, " when %s %" PRIu64 " fails",
                 names[trial->failing], number);
        conduct->failures_tried[trial->failing]++;
        struct pass pass;
        run_pass(trial, WALK_QUIET, number, &pass);
        /* A failed look-up says that there is no such thing, so the answer may rightly change. */
        if (trial->failing != CALLBACK_LOOK_UP && !admits_failure(&pass, plain) &&
            pass.digest != plain->digest)
            note_fault_about(FAULT_IGNORED_FAILURE, names[trial->failing],
                             "the answers change, with no error,");
    }
}

static bool has_all_exports(void *library)
{
    bool all = true;
#define X(name)                                                                                    \
    if (!dlsym(library, "mqs_" #name)) {                                                           \
        note_fault_about(FAULT_MISSING_EXPORT, #name, "mqs_%s is not exported", #name);            \
        all = false;                                                                               \
    }
    QUEUE_EXPORTS(X)
#undef X
    return all;
}

static void load_and_try(struct trial *trial, void (*try)(const struct trial *))
{
    struct error error;
    conduct->function = "loading the plugin";
    limit_time(trial);
    intercept_callbacks();
    void *library = plugin_open_library(trial->path, &conduct->load_error);
    if (!library || !has_all_exports(library))
        return;
    intercept_allocators(library);
    trial->plugin = plugin_load(trial->path, &error);
    if (trial->plugin)
        try(trial);
    else
        note_fault(FAULT_VERSION,
                   "its compatibility level is not %d, or its addresses are not %zu bytes",
                   MQS_INTERFACE_COMPATIBILITY, sizeof(mqs_taddr_t));
}

static void prepare_child(pid_t parent, int output)
{
    child_detach(parent, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){OUTPUT_LIMIT, OUTPUT_LIMIT});
    signal(SIGXFSZ, SIG_IGN);
    /* Not even a sanitizer is to handle these. */
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], SIG_DFL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
}

static void judge_ending(struct trial *trial, int status, int output)
{
    /* One finding for each function in each sort of trial, which the situation's start names. */
    char topic[sizeof conduct->findings->topic];
    snprintf(topic, sizeof topic, "%.11s%s", conduct->situation, conduct->function);
    trial->hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    if (trial->hung)
        note_fault_about(FAULT_HANG, topic, "%s is still running after %g s", conduct->function,
                         trial->timeout);
    else if (WIFSIGNALED(status))
        note_fault_about(FAULT_CRASH, topic, "%s crashes (%s)", conduct->function,
                         strsignal(WTERMSIG(status)));
    else if (!conduct->returned)
        note_fault_about(FAULT_CRASH, topic, "%s ends the debugger's process", conduct->function);

    conduct->situation[0] = '\0';
    char text[81] = "";
    if (conduct->returned && pread(output, text, sizeof text - 1, 0) > 0)
        note_fault(FAULT_OUTPUT,
                   "the plugin writes to a standard stream, on which padb talks: %.*s",
                   (int)strcspn(text, "\n"), text);
}

static bool run_trial(struct trial *trial, void (*try)(const struct trial *), struct error *error)
{
    int output = memfd_create("plugin-output", MFD_CLOEXEC), status = 0;
    conduct->returned = false;
    fflush(NULL);
    pid_t parent = getpid(), child = output < 0 ? -1 : fork();
    if (child == 0) {
        prepare_child(parent, output);
        load_and_try(trial, try);
        fflush(NULL);
        conduct->returned = true;
        _exit(0);
    }
    if (child < 0)
        fail(error, "cannot start a process for the plugin: %s", strerror(errno));
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (child > 0)
        judge_ending(trial, status, output);
    if (output >= 0)
        close(output);
    return child > 0;
}

/* A crash costs only its own try. A hang ends them all, as each would cost the time limit. */
static bool run_failure_trials(struct trial *trial, struct error *error)
{
    const uint64_t *tried = &conduct->failures_tried[trial->failing];
    trial->hung = false;
    for (uint64_t left = failures_to_try(trial->failing);
         left > 0 && *tried < failures_to_try(trial->failing) && !trial->hung; left--)
        if (!run_trial(trial, try_failures, error))
            return false;
    return true;
}

bool run_trials(const char *path, const struct debuggee *debuggee, int world_size, double timeout,
                struct error *error)
{
    struct trial trial = {path, debuggee, world_size, timeout, .failing = CALLBACK_FETCH};
    if (!run_trial(&trial, try_plainly, error))
        return false;
    if (conduct->load_error.code != ERROR_NONE)
        return fail(error, "%s", conduct->load_error.message);
    if (!conduct->finished || conduct->plain.endless)
        return true;
    bool ran = run_trial(&trial, try_past_the_end, error) && run_trial(&trial, try_objects, error);
    for (int callback = 0; ran && callback < CALLBACK_COUNT; callback++) {
        trial.failing = callback;
        ran = run_failure_trials(&trial, error);
    }
    return ran;
}
