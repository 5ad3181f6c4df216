#include "cli/command.h"
#include "collect/identity.h"
#include "collect/sampler.h"
#include "diagnosis/diagnosis.h"
#include "snapshot/file/file.h"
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

/* One reading of the job, written but not yet committed. */
struct draft {
    struct snapshot_writer *writer;
    struct gather_totals totals;
    struct diagnosis *diagnosis;     /* gets the records too, if not NULL */
    const struct diagnosis *earlier; /* of a reading that ended before this one began, or NULL */
    char joint_id[LOOK_ID_SIZE];
};

/* Ranks that have not moved since an earlier reading stood still together, whatever their hosts. */
static void save(const json_t *record, void *context)
{
    struct draft *draft = context;
    json_t *joined = NULL;
    if (draft->diagnosis)
        diagnosis_add(draft->diagnosis, record);
    if (draft->earlier && diagnosis_has_stood_still(draft->earlier, record)) {
        joined = json_deep_copy(record);
        json_object_set_new(json_object_get(joined, "looks"), "id", json_string(draft->joint_id));
    }
    snapshot_writer_add(draft->writer, joined ? joined : record);
    json_decref(joined);
}

static bool fill(struct draft *draft, const struct job_choice *job, struct error *error)
{
    request.deliver = save;
    request.context = draft;
    return gather(job, &request, &draft->totals, error);
}

/* As `mpiq why` would, so that the file gives the answer that the job gives. */
static void read_again_if_it_proves_more(struct draft *draft, const struct job_choice *job)
{
    diagnosis_finish(draft->diagnosis);
    if (!draft->diagnosis->wants_second_reading)
        return;
    struct error error;
    struct draft second = {snapshot_writer_create_held(output, &error),
                           .earlier = draft->diagnosis};
    if (!second.writer)
        return;
    look_id_create(second.joint_id);
    request.quiet = true;
    bool better = fill(&second, job, &error) && second.totals.unread + second.totals.absent <=
                                                    draft->totals.unread + draft->totals.absent;
    snapshot_writer_abandon(better ? draft->writer : second.writer);
    if (better) {
        draft->writer = second.writer;
        draft->totals = second.totals;
    }
}

/* The part of one host in cli/fan_out.h. */
static int answer_as_node(const struct job_choice *job, const struct slurm_place *place)
{
    struct error error;
    struct draft draft = {.writer = snapshot_writer_create(output, &error)};
    if (!draft.writer)
        return complain("%s", error.message);
    json_t *problem = fill(&draft, job, &error) ? NULL : text_json(error.message);
    char host[NAME_SIZE];
    host_name(host, place);
    json_t *last = json_pack("{ss si so so*}", "type", "node", "format", 1, "host", text_json(host),
                             "error", problem);
    snapshot_writer_add(draft.writer, last);
    json_decref(last);
    return snapshot_writer_commit(draft.writer, &error) ? STATUS_DONE
                                                        : complain("%s", error.message);
}

static int save_job(const struct job_choice *job)
{
    bool may_span_hosts = !job->this_host && job->source != JOB_SNAPSHOTS &&
                          job->source != JOB_CORES && job->source != JOB_PIDS;
    struct error error;
    struct draft draft = {.writer = may_span_hosts ? snapshot_writer_create_held(output, &error)
                                                   : snapshot_writer_create(output, &error)};
    if (!draft.writer)
        return complain("%s", error.message);
    draft.diagnosis = may_span_hosts ? diagnosis_create() : NULL;
    bool filled = fill(&draft, job, &error);
    if (draft.diagnosis) {
        if (filled)
            read_again_if_it_proves_more(&draft, job);
        diagnosis_destroy(draft.diagnosis);
    }
    if (!filled)
        snapshot_writer_abandon(draft.writer);
    if (!filled || !snapshot_writer_commit(draft.writer, &error))
        return complain("%s", error.message);
    if (draft.totals.unread)
        complain("%d of the ranks could not be read; `mpiq queues --snapshot %s` says why",
                 draft.totals.unread, strcmp(output, "-") ? output : "FILE");
    return gather_status(&draft.totals);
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
    return serves_fan_out ? answer_as_node(&job, &place) : save_job(&job);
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
