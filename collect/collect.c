#include "collect/collect.h"

#include "cli/command.h"
#include "collect/collection.h"
#include "snapshot/record.h"

#include <stdlib.h>
#include <string.h>

void gathering_warn(struct gathering *gathering, const char *message)
{
    if (!gathering->request->quiet)
        complain("%s", message);
}

bool gathering_wants(const struct gathering *gathering, int rank)
{
    const struct rank_set *chosen = &gathering->choice->ranks;
    return !chosen->count || rank_set_find(chosen, rank) >= 0;
}

void gathering_add(struct gathering *gathering, const json_t *record)
{
    struct gather_totals *totals = gathering->totals;
    int rank = (int)member_integer(record, "rank", 0);
    if (!totals->size)
        totals->size = (int)member_integer(record, "size", 0);
    if (!gathering_wants(gathering, rank))
        return;
    while (gathering->seen.count <= (size_t)rank)
        *vector_append(&gathering->seen) = false;
    gathering->seen.items[rank] = true;
    totals->delivered++;
    if (!json_object_get(record, "error") || member_flag(record, "exited")) {
        gathering->readable++;
    } else {
        totals->unread++;
        struct error *first = &gathering->first_error;
        long pid = member_integer(record, "pid", 0);
        if (!*first->message && pid)
            fail(first, "cannot read rank %d (pid %ld): %s", rank, pid,
                 member_text(record, "error"));
        else if (!*first->message)
            fail(first, "cannot read rank %d: %s", rank, member_text(record, "error"));
    }
    gathering->request->deliver(record, gathering->request->context);
}

/* The newest loss is kept back: if nothing at all can be read, it is the failure itself. */
void gathering_lose(struct gathering *gathering, const char *message)
{
    if (*gathering->newest_loss.message)
        gathering_warn(gathering, gathering->newest_loss.message);
    fail(&gathering->newest_loss, "%s", message);
    gathering->totals->unread++;
}

static void consume(const json_t *record, void *context)
{
    gathering_add(context, record);
}

static void pass_warning_on(const char *message, void *context)
{
    gathering_warn(context, message);
}

static bool fail_with_list(const struct local_jobs *jobs, bool quiet, struct error *error)
{
    if (quiet) {
        fail(error, "there are %zu MPI jobs to choose from. Name one with", jobs->all.count);
        for (size_t i = 0; i < jobs->all.count; i++)
            fail(error, "%s%s --job %s", error->message, i ? " or" : "", jobs->all.items[i].id);
        return false;
    }
    local_jobs_print(stderr, jobs);
    bool one_launcher = jobs->all.items[0].launcher == jobs->all.items[1].launcher;
    return fail(error, "there are %zu MPI jobs to choose from. Name one with %s", jobs->all.count,
                one_launcher ? "--job ID" : "--launcher PID or --job ID");
}

static bool fail_without_job(const struct job_choice *choice, const struct local_jobs *jobs,
                             struct error *error)
{
    const struct host_process *launcher = host_process_find(&jobs->processes, choice->launcher);
    if (choice->source == JOB_LAUNCHER && !launcher)
        return fail(error, "--launcher %d: no such process. `mpiq jobs` lists your MPI jobs",
                    choice->launcher);
    if (launcher && jobs->denied)
        return fail(error,
                    "no permission to look at the processes below %d (%s). Run mpiq as the user "
                    "who started the job",
                    launcher->pid, launcher->name);
    if (choice->job)
        return fail(error, "no job \"%.200s\" runs here. `mpiq jobs` lists your MPI jobs",
                    choice->job);
    if (launcher)
        return fail(error,
                    "process %d (%s) has no MPI ranks below it on this host. `mpiq jobs` lists "
                    "your MPI jobs; for ranks on other hosts, use --slurm JOBID or --hosts NODESET",
                    launcher->pid, launcher->name);
    return fail(error, "you have no MPI job on this host. For a job elsewhere, use --slurm JOBID "
                       "or --hosts NODESET; for a saved one, --snapshot or --core");
}

static bool is_whole(const struct local_job *job)
{
    return job->all_here || (int)job->ranks.count == job->size;
}

/* This host's job or, where Slurm knows of more of it, the cluster's. */
static bool gather_from_here(struct gathering *gathering, struct error *error)
{
    const struct job_choice *choice = gathering->choice;
    struct slurm_place own;
    own_slurm_place(&own);
    bool in_allocation = choice->source == JOB_ONLY && *own.job;
    struct job_filter filter = {.id = choice->job};
    if (choice->source == JOB_LAUNCHER) {
        filter.below = &choice->launcher;
        filter.below_count = 1;
    } else if (choice->source == JOB_SLURM || in_allocation) {
        filter.slurm_job = in_allocation ? own.job : choice->cluster;
        filter.slurm_node = choice->this_host && *own.node ? own.node : NULL;
    }

    struct local_jobs jobs;
    local_jobs_init(&jobs, &filter);
    const struct local_job *job = jobs.all.count == 1 ? &jobs.all.items[0] : NULL;
    char *step = choice->source == JOB_LAUNCHER && !jobs.all.count && !choice->this_host
                     ? slurm_step_below(&jobs.processes, choice->launcher, choice->node_timeout)
                     : NULL;
    bool done;
    if (step)
        done = gather_slurm(gathering, step, error);
    else if (jobs.all.count > 1)
        done = fail_with_list(&jobs, gathering->request->quiet, error);
    else if (in_allocation && !choice->this_host && !(job && is_whole(job)) &&
             !gathering->request->work)
        done = gather_slurm(gathering, own.job, error);
    else if (job)
        done = gather_local_job(gathering, &jobs, job, error);
    else
        done = choice->this_host || fail_without_job(choice, &jobs, error);
    free(step);
    local_jobs_deinit(&jobs);
    return done;
}

static bool gather_from_source(struct gathering *gathering, struct error *error)
{
    const struct job_choice *choice = gathering->choice;
    switch (choice->source) {
    case JOB_PIDS:
        return gather_pids(gathering, error);
    case JOB_CORES:
        return gather_cores(gathering, error);
    case JOB_SNAPSHOTS:
        fail(&gathering->absence_advice, "not in the snapshot. Give the other hosts' files too");
        return snapshot_read(choice->files.items, choice->files.count, &gathering->consumer, error);
    case JOB_SLURM:
        return choice->this_host ? gather_from_here(gathering, error)
                                 : gather_slurm(gathering, choice->cluster, error);
    case JOB_HOSTS:
        return gather_hosts(gathering, error);
    default:
        return gather_from_here(gathering, error);
    }
}

static void count_absent(struct gathering *gathering)
{
    struct rank_set absent = {0};
    for (int rank = 0; rank < gathering->totals->size; rank++) {
        bool seen = (size_t)rank < gathering->seen.count && gathering->seen.items[rank];
        if (!seen && gathering_wants(gathering, rank))
            rank_set_append(&absent, rank);
    }
    gathering->totals->absent = absent.count;
    if (absent.count) {
        char *ranks = rank_set_text(&absent);
        char *message =
            xasprintf("%s %.200s%s of %d %s %s", absent.count > 1 ? "ranks" : "rank", ranks,
                      strlen(ranks) > 200 ? "..." : "", gathering->totals->size,
                      absent.count > 1 ? "are" : "is", gathering->absence_advice.message);
        gathering_lose(gathering, message);
        gathering->totals->unread--;
        free(message);
        free(ranks);
    }
    rank_set_deinit(&absent);
}

static bool conclude(struct gathering *gathering, struct error *error)
{
    const struct job_choice *choice = gathering->choice;
    const char *loss = gathering->newest_loss.message;
    if (*gathering->absence_advice.message && !choice->this_host)
        count_absent(gathering);
    if (gathering->readable || choice->this_host || gathering->totals->delivered) {
        if (*loss)
            gathering_warn(gathering, loss);
        return gathering->readable || choice->this_host ||
               fail(error, "%s", gathering->first_error.message);
    }
    if (*loss)
        return fail(error, "%s", loss);
    if (choice->ranks.count && gathering->totals->size)
        return fail(error, "--ranks chooses none of the ranks given; the job has ranks 0-%d",
                    gathering->totals->size - 1);
    return fail(error, "no rank is left once --ranks and --job have chosen");
}

bool gather(const struct job_choice *choice, const struct gather_request *request,
            struct gather_totals *totals, struct error *error)
{
    *totals = (struct gather_totals){0};
    struct gathering gathering = {.choice = choice, .request = request, .totals = totals};
    gathering.consumer = (struct snapshot_consumer){consume, pass_warning_on, &gathering,
                                                    choice->job, PART_ALL & ~request->parts};
    bool elsewhere = choice->source == JOB_SNAPSHOTS || choice->source == JOB_SLURM ||
                     choice->source == JOB_HOSTS;
    if (request->work && elsewhere)
        return fail(error, "this needs a process on this host, or a core");
    bool done = gather_from_source(&gathering, error);
    if (!done && *gathering.newest_loss.message)
        gathering_warn(&gathering, gathering.newest_loss.message);
    done = done && conclude(&gathering, error);
    free(gathering.seen.items);
    return done;
}

struct collection {
    const struct gather_request *request;
    VECTOR_OF(json_t *) records;
};

static void collect(const json_t *record, void *context)
{
    struct collection *collection = context;
    json_t *copy = json_deep_copy(record);
    if (!collection->request->work)
        record_keep(copy, collection->request->parts);
    *vector_append(&collection->records) = copy;
}

static bool work_for_collection(const struct stopped_rank *rank, json_t *record, void *context,
                                struct error *error)
{
    const struct gather_request *request = ((struct collection *)context)->request;
    return request->work(rank, record, request->context, error);
}

static int by_rank(const void *left, const void *right)
{
    return (int)(member_integer(*(json_t *const *)left, "rank", 0) -
                 member_integer(*(json_t *const *)right, "rank", 0));
}

json_t *gather_all(const struct job_choice *choice, const struct gather_request *request,
                   struct gather_totals *totals, struct error *error)
{
    struct collection collection = {.request = request};
    struct gather_request collecting = *request;
    collecting.work = request->work ? work_for_collection : NULL;
    collecting.deliver = collect;
    collecting.context = &collection;
    bool done = gather(choice, &collecting, totals, error);
    if (collection.records.count)
        qsort(collection.records.items, collection.records.count, sizeof(json_t *), by_rank);
    json_t *records = json_array();
    for (size_t i = 0; i < collection.records.count; i++)
        json_array_append_new(records, collection.records.items[i]);
    free(collection.records.items);
    if (done)
        return records;
    json_decref(records);
    return NULL;
}

int gather_status(const struct gather_totals *totals)
{
    return totals->unread || totals->absent ? STATUS_PARTIAL : STATUS_DONE;
}
