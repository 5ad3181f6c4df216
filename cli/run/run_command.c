/* The options of `mpiq run`. */
#include "cli/run/run.h"

#include "cli/options.h"
#include "cli/run/recovery.h"
#include "snapshot/file/file.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEEP = 1,
    FAIL_FAST,
    SAVE_SNAPSHOT,
    STALL_TIMEOUT,
    END_ON,
    PROBABLE_AFTER,
    DEADLOCK_STATUS,
    RANK_TIMEOUT,
    SYNC_SENDS,
    ALLOW_ATTACH,
    RECORDER,
    HOSTS,
};

static struct run_options chosen = {.deadlock_status = STATUS_DEADLOCK, .probable_after = 30};
static enum recorder recorder = RECORDER_UNDECIDED;
static bool sync_sends, allows_attach;

static bool take_status(const char *value, struct error *error)
{
    char *end;
    long status = strtol(value, &end, 10);
    chosen.deadlock_status = status;
    return (end != value && !*end && status >= 0 && status <= 255) ||
           fail(error, "--deadlock-status takes a number from 0 to 255, not \"%.60s\"", value);
}

static bool take_option(int option, const char *value, struct error *error)
{
    switch (option) {
    case KEEP:
        chosen.keep = true;
        return true;
    case FAIL_FAST:
        chosen.fails_fast = true;
        return true;
    case ALLOW_ATTACH:
        allows_attach = true;
        return true;
    case SYNC_SENDS:
        sync_sends = true;
        return true;
    case SAVE_SNAPSHOT:
        chosen.snapshot = value;
        return true;
    case HOSTS:
        chosen.hosts = value;
        return true;
    case STALL_TIMEOUT:
        return parse_seconds("--stall-timeout", value, &chosen.stall_timeout, error);
    case END_ON:
        chosen.ends_on_probable = !strcmp(value, "probable");
        return chosen.ends_on_probable || !strcmp(value, "deadlock") ||
               fail(error, "--end-on takes deadlock or probable, not \"%.60s\"", value);
    case PROBABLE_AFTER:
        return parse_time_limit("--probable-after", value, &chosen.probable_after, error);
    case RANK_TIMEOUT:
        return parse_time_limit("--rank-timeout", value, &chosen.rank_timeout, error);
    case DEADLOCK_STATUS:
        return take_status(value, error);
    default:
        recorder = recorder_named(value);
        return recorder != RECORDER_UNDECIDED ||
               fail(error, "--recorder takes any, standard, openmpi, mpich or none, not \"%.60s\"",
                    value);
    }
}

/* Better to learn it now than when the job hangs, hours on. */
static bool check_snapshot_can_be_written(struct error *error)
{
    struct snapshot_writer *writer = snapshot_writer_create(chosen.snapshot, error);
    if (writer)
        snapshot_writer_abandon(writer);
    return writer;
}

static int run(const struct invocation *invocation)
{
    struct error error;
    struct launch launch = {.allows_attach = allows_attach};
    int status = STATUS_RUN_FAILED;
    chosen.invocation = invocation;
    struct watch_state *state = recovery_inherited_state();
    if (state)
        return watch(&chosen, state);
    if ((!chosen.snapshot || check_snapshot_can_be_written(&error)) &&
        launch_prepare(&launch, invocation->operands.items, recorder, sync_sends, &error))
        status = supervise(&chosen, &launch);
    else
        complain("%s.", error.message);
    launch_deinit(&launch);
    return status;
}

static const struct command_option own_options[] = {
    {"keep", NULL, "leave a hung job running, for a debugger", KEEP},
    {"fail-fast", NULL, "end the whole command with its first hung job", FAIL_FAST},
    {"save-snapshot", "FILE", "save a hung job's state", SAVE_SNAPSHOT},
    {"stall-timeout", "TIME", "end the job with status 124 once nothing has moved for TIME",
     STALL_TIMEOUT},
    {"end-on", "LEVEL", "deadlock (only a proved one; the default) or probable", END_ON},
    {"probable-after", "TIME", "how long a probable deadlock must last to count (30s)",
     PROBABLE_AFTER},
    {"deadlock-status", "N", "the exit status for a deadlock (3)", DEADLOCK_STATUS},
    {"rank-timeout", "TIME", "give up reading a rank after this long (20s, and more later)",
     RANK_TIMEOUT},
    {"allow-attach", NULL, "let your other processes read the job, where Yama forbids it",
     ALLOW_ATTACH},
    {"sync-sends", NULL, "make standard sends wait for their receives", SYNC_SENDS},
    {"recorder", "NAME", "any, standard, openmpi, mpich or none (by default, the one that fits)",
     RECORDER},
    {"hosts", "NODESET", "the job's hosts, if it spans several without Slurm", HOSTS},
    {0}};

const struct command run_command = {
    .name = "run",
    .operands = "-- LAUNCHER [ARGUMENT...]",
    .summary = "Run a job under the recorder; if it deadlocks, say why and end it",
    .takes = TAKES_FORMAT,
    .runs_program = true,
    .usage_status = STATUS_RUN_FAILED,
    .own_options = own_options,
    .take_option = take_option,
    .run = run,
};
