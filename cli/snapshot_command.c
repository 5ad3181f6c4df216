#include "cli/command.h"
#include "cli/round.h"
#include "collect/identity.h"
#include "collect/node.h"
#include "debugger_shim/variables/expression.h"
#include "snapshot/file/file.h"

#include <string.h>

enum { OPTION_LOCAL = 2, OPTION_OBJECTS, OPTION_PRINT, OPTION_NODE_REQUEST };

static const char *output;
static bool local_only;
static unsigned saved_parts = PART_ALL;
static expression_list expressions;
static const char *node_request; /* set where another mpiq runs this one on a host of its job */

static bool take_option(int option, const char *value, struct error *error)
{
    if (option == 'o') {
        output = value;
        return *value || fail(error, "-o needs a file's name, or - for standard output");
    }
    if (option == OPTION_OBJECTS) {
        saved_parts |= PART_OBJECTS;
        return true;
    }
    if (option == OPTION_PRINT) {
        *vector_append(&expressions) = value;
        return expression_check(value, error) || fail(error, "--print: %s", error->message);
    }
    local_only = true;
    if (option == OPTION_NODE_REQUEST)
        node_request = value;
    return true;
}

static void write_record(struct rank_record *record, void *writer)
{
    snapshot_writer_add(writer, record);
    record_destroy(record);
}

static struct collect_request request_for_everything(void)
{
    struct collect_request request = request_for_parts(saved_parts);
    request.expressions = expressions;
    return request;
}

static struct collect_request request_to_write(struct snapshot_writer *writer)
{
    struct collect_request request = request_for_everything();
    request.two_samples = true;
    request.deliver = write_record;
    request.context = writer;
    return request;
}

static int answer_as_node(const struct job_choice *job)
{
    struct error error;
    struct snapshot_writer *writer = snapshot_writer_create(output, &error);
    if (!writer)
        return complain("%s", error.message);
    node_answer(job, request_for_everything(), node_request, writer);
    return snapshot_writer_commit(writer, &error) ? STATUS_DONE : complain("%s", error.message);
}

static bool save_directly(const struct job_choice *job, struct collect_totals *totals,
                          struct error *error)
{
    struct snapshot_writer *writer = snapshot_writer_create(output, error);
    if (!writer)
        return false;
    struct collect_request request = request_to_write(writer);
    if (collect(job, &request, totals, error))
        return snapshot_writer_commit(writer, error);
    snapshot_writer_abandon(writer);
    return false;
}

/* Reads the job as `mpiq why` would, so that the file gives the answer that the job gives. */
static bool save_in_rounds(const struct job_choice *job, struct collect_totals *totals,
                           struct error *error)
{
    struct round_plan plan = {.job = job, .request = request_for_everything(), .output = output};
    struct round round;
    if (!round_run(&round, &plan)) {
        *error = round.error;
        return false;
    }
    round_run_second_if_useful(&round);
    *totals = round.totals;
    bool saved = round_commit(&round, error);
    round_deinit(&round);
    return saved;
}

static int save_job(const struct job_choice *job)
{
    bool may_span_hosts = !job->this_host && job->source != JOB_SNAPSHOTS &&
                          job->source != JOB_CORES && job->source != JOB_PIDS;
    struct collect_totals totals;
    struct error error;
    bool saved =
        may_span_hosts ? save_in_rounds(job, &totals, &error) : save_directly(job, &totals, &error);
    if (!saved)
        return complain("%s", error.message);
    if (totals.unread)
        complain("%d of the ranks could not be read; `mpiq queues --snapshot %s` says why",
                 totals.unread, strcmp(output, "-") ? output : "FILE");
    return status_of_totals(&totals);
}

static int run(const struct invocation *invocation)
{
    if (!output) {
        complain("`mpiq snapshot` needs -o FILE; - is standard output");
        return STATUS_USAGE;
    }
    if (expressions.count && invocation->job.source == JOB_SNAPSHOTS) {
        complain("--print needs the job or its cores; a snapshot keeps the variables that it has");
        return STATUS_USAGE;
    }
    struct job_choice job = invocation->job;
    if (job.source == JOB_SNAPSHOTS)
        saved_parts |= PART_OBJECTS; /* A copy loses nothing. */
    struct slurm_place place;
    own_slurm_place(&place);
    /* As a task of srun, it is one of many that each save their own node. */
    job.this_host = local_only || (job.source == JOB_ONLY && *place.step);
    return node_request ? answer_as_node(&job) : save_job(&job);
}

static const struct command_option own_options[] = {
    {"output", "FILE", "where to; - is standard output, and FILE.gz is compressed", 'o'},
    {"local", NULL, "only this host's ranks, for running it on every host", OPTION_LOCAL},
    {"objects", NULL, "also save what `mpiq objects` shows", OPTION_OBJECTS},
    {"print", "NAME", "save this variable too, for `mpiq print`; may be repeated", OPTION_PRINT},
    {"node-request", "REQUEST", NULL, OPTION_NODE_REQUEST},
    {0}};

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "Save all that any report needs",
    .takes = TAKES_ANY_TARGET | TAKES_INTERVAL,
    .own_options = own_options,
    .take_option = take_option,
    .run = run,
};
