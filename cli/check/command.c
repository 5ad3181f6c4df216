/* mpiq check-plugin */
#include "cli/command.h"

#include "cli/check/result.h"
#include "cli/check/trials.h"
#include "collect/identity.h"
#include "debugger_shim/process/adapter.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

struct check {
    double timeout; /* for one pass through the plugin */
    struct checked_job job;
};

static char *read_variable(void *process, const char *name)
{
    return process_getenv(process, name);
}

static bool check_rank(const struct stopped_rank *rank, struct rank_record *record, void *result,
                       void *context, struct error *error)
{
    (void)record;
    const struct check *check = context;
    conduct =
        mmap(NULL, sizeof *conduct, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (conduct == MAP_FAILED)
        return fail(error, "out of memory: %s", strerror(errno));
    struct debuggee debuggee = process_as_debuggee(rank->process);
    debuggee.rank = rank->rank;
    struct identity identity;
    identity_read(&identity, &(struct variables){.read = read_variable, .source = rank->process});
    bool ran = run_trials(rank->plugin, &debuggee, identity.size, check->timeout, error);
    if (ran)
        check_result_fill(result, rank->plugin);
    munmap(conduct, sizeof *conduct);
    return ran;
}

static void keep_result(const struct rank_record *record, const void *result, void *context)
{
    struct check *check = context;
    struct check_result *copy = xcalloc(1, sizeof *copy);
    *hash_insert(&check->job.results, NULL, record) = memcpy(copy, result, sizeof *copy);
}

static int run(const struct invocation *invocation)
{
    /* The time limit is for each pass through the plugin, of which a rank gets hundreds. */
    struct job_choice choice = invocation->job;
    struct check check = {.timeout = choice.rank_timeout};
    choice.rank_timeout *= 30;
    struct rank_work work = {check_rank, sizeof(struct check_result), keep_result, &check};
    struct collect_request request = request_for_parts(0);
    request.work = &work;
    struct collect_totals totals;
    struct error error;
    if (!collect_all(&choice, &request, &check.job.records, &totals, &error)) {
        checked_job_deinit(&check.job);
        return complain("%s", error.message);
    }

    if (invocation->format == FORMAT_JSON)
        checked_job_print_json(&check.job);
    else
        checked_job_print_text(&check.job,
                               &(struct report_options){wants_colour(), invocation->all});
    int status = checked_job_has_passed(&check.job) ? status_of_totals(&totals) : STATUS_FAILED;
    checked_job_deinit(&check.job);
    return status;
}

const struct command check_plugin_command = {
    .name = "check-plugin",
    .summary = "Run a message-queue plugin against a job and report its faults",
    .takes = TAKES_PROCESSES | TAKES_PLUGIN | TAKES_FORMAT,
    .run = run,
};
