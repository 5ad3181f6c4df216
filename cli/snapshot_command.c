#include "cli/command.h"
#include "cli/identity.h"
#include "snapshot/file.h"
#include "snapshot/record.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_LOCAL = 2, OPTION_NODE_REQUEST };

static const char *output;
static bool local_only;
static bool serves_fan_out;
static struct gather_request request = {.parts = PART_ALL, .two_looks = true};

static bool take_option(int option, const char *value, struct error *error)
{
    if (option == 'o') {
        output = value;
        return *value || fail(error, "-o needs a file's name, or - for standard output");
    }
    local_only = true;
    if (option == OPTION_LOCAL)
        return true;
    /* "PARTS,TWO_LOOKS,SPARE_MOVING", from cli/fan_out.c. */
    char *rest;
    request.parts = strtoul(value, &rest, 10) & PART_ALL;
    request.two_looks = !strncmp(rest, ",1", 2);
    request.spare_moving = !strcmp(rest, ",1,1");
    request.quiet = serves_fan_out = true;
    return true;
}

static void save(const json_t *record, void *writer)
{
    snapshot_writer_add(writer, record);
}

static void end_node_answer(struct snapshot_writer *writer, const struct slurm_place *place,
                            const char *problem)
{
    char host[NAME_SIZE];
    host_name(host, place);
    json_t *last = json_pack("{ss si so so*}", "type", "node", "format", 1, "host", text_json(host),
                             "error", problem ? text_json(problem) : NULL);
    snapshot_writer_add(writer, last);
    json_decref(last);
}

static int run(const struct invocation *invocation)
{
    if (!output) {
        complain("`mpiq snapshot` needs -o FILE; - is standard output");
        return STATUS_USAGE;
    }
    struct job_choice job = invocation->job;
    struct slurm_place place;
    own_slurm_place(&place);
    /* As a task of srun, it is one of many that each save their own node. */
    job.this_host = local_only || (job.source == JOB_ONLY && *place.step);

    struct error error;
    struct gather_totals totals;
    struct snapshot_writer *writer = snapshot_writer_create(output, &error);
    if (!writer)
        return complain("%s", error.message);
    request.deliver = save;
    request.context = writer;
    bool gathered = gather(&job, &request, &totals, &error);
    if (serves_fan_out) {
        end_node_answer(writer, &place, gathered ? NULL : error.message);
    } else if (!gathered) {
        snapshot_writer_abandon(writer);
        return complain("%s", error.message);
    }
    if (!snapshot_writer_commit(writer, &error))
        return complain("%s", error.message);
    if (serves_fan_out)
        return STATUS_DONE;
    if (totals.unread)
        complain("%d of the ranks could not be read; `mpiq queues --snapshot %s` says why",
                 totals.unread, strcmp(output, "-") ? output : "FILE");
    return gather_status(&totals);
}

static const struct command_option own_options[] = {
    {"output", "FILE", "where to; - is standard output, and FILE.gz is compressed", 'o'},
    {"local", NULL, "only this host's ranks, for running it on every host", OPTION_LOCAL},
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
