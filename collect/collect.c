#include "collect/collect.h"

#include "collect/cluster.h"
#include "collect/local.h"
#include "collect/mpi_identity.h"
#include "collect/slurm.h"

#include <stdlib.h>
#include <unistd.h>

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

static bool fail_without_job_of(uid_t user, struct error *error)
{
    char *name = user_name(user);
    if (geteuid() != 0 && geteuid() != user)
        fail(error, "no permission to look at the processes of %s. Run mpiq with sudo", name);
    else
        fail_with(error, ERROR_NO_JOB,
                  "%s has no MPI job on this host. `mpiq jobs --all` lists every user's", name);
    free(name);
    return false;
}

static bool fail_without_job(const struct job_choice *choice, const struct local_jobs *jobs,
                             struct error *error)
{
    const struct host_process *launcher = host_process_find(&jobs->processes, choice->launcher);
    if (choice->source == JOB_LAUNCHER && !launcher)
        return fail_with(error, ERROR_NO_JOB,
                         "--launcher %d: no such process. `mpiq jobs` lists your MPI jobs",
                         choice->launcher);
    if (launcher && jobs->denied)
        return fail(error,
                    "no permission to look at the processes below %d (%s). Run mpiq as the user "
                    "who started the job, or with sudo",
                    launcher->pid, launcher->name);
    if (choice->job)
        return fail_with(error, ERROR_NO_JOB,
                         "no job \"%.200s\" runs here. `mpiq jobs` lists your MPI jobs",
                         choice->job);
    if (launcher)
        return fail_with(
            error, ERROR_NO_JOB,
            "process %d (%s) has no MPI ranks below it on this host. `mpiq jobs` lists "
            "your MPI jobs; for ranks on other hosts, use --slurm JOBID or --hosts NODESET",
            launcher->pid, launcher->name);
    if (choice->users.kind == USERS_ONE)
        return fail_without_job_of(choice->users.user, error);
    return fail_with(
        error, ERROR_NO_JOB,
        "you have no MPI job on this host. For a job elsewhere, use --slurm JOBID "
        "or --hosts NODESET; for a saved one, --snapshot or --core%s",
        geteuid() ? "" : ". `mpiq jobs --all` lists every user's, and --user NAME chooses one");
}

/* This host's job or, where Slurm knows of more of it, the cluster's. */
static bool collect_from_here(struct collection *collection, struct error *error)
{
    const struct job_choice *choice = collection->choice;
    struct slurm_place own;
    own_slurm_place(&own);
    bool in_allocation = choice->source == JOB_ONLY && *own.job;
    struct mpi_identities identities = {.choice = choice, .request = *collection->request};
    struct job_filter filter = {
        .id = choice->job, .users = choice->users, .identities = &identities};
    if (choice->source == JOB_LAUNCHER) {
        filter.below = &choice->launcher;
        filter.below_count = 1;
    } else if (choice->source == JOB_SLURM || in_allocation) {
        filter.slurm_job = in_allocation ? own.job : choice->cluster;
        filter.slurm_node = choice->this_host && *own.node ? own.node : NULL;
    }

    struct local_jobs jobs;
    local_jobs_init(&jobs, &filter);
    mpi_identities_deinit(&identities);
    job_family family;
    const struct local_job *job = job_family_find(&jobs, &family) ? family.items[0] : NULL;
    char *step = NULL;
    bool done;
    if (choice->source == JOB_LAUNCHER && !jobs.all.count && !choice->this_host &&
        !slurm_find_step(&jobs.processes, choice->launcher, choice->node_timeout, &step, error))
        done = false;
    else if (step)
        done = collect_slurm(collection, step, error);
    else if (jobs.all.count && !job)
        done = fail_with_list(&jobs, collection->request->quiet, error);
    else if (in_allocation && !choice->this_host && !(job && local_job_is_all_here(job)) &&
             !collection->request->work)
        done = collect_slurm(collection, own.job, error);
    else if (job)
        done = collect_local_job(collection, &jobs, family, error);
    else
        done = choice->this_host || fail_without_job(choice, &jobs, error);
    free(step);
    free(family.items);
    local_jobs_deinit(&jobs);
    return done;
}

static bool collect_from_source(struct collection *collection, struct error *error)
{
    const struct job_choice *choice = collection->choice;
    switch (choice->source) {
    case JOB_PIDS:
        return collect_pids(collection, error);
    case JOB_CORES:
        return collect_cores(collection, error);
    case JOB_SNAPSHOTS:
        fail(&collection->absence_advice, "not in the snapshot. Give the other hosts' files too");
        return snapshot_read(choice->files.items, choice->files.count, &collection->consumer,
                             error);
    case JOB_SLURM:
        return choice->this_host ? collect_from_here(collection, error)
                                 : collect_slurm(collection, choice->cluster, error);
    case JOB_HOSTS:
        return collect_hosts(collection, error);
    default:
        return collect_from_here(collection, error);
    }
}

bool job_is_read_elsewhere(const struct job_choice *choice)
{
    return choice->source == JOB_SNAPSHOTS || choice->source == JOB_SLURM ||
           choice->source == JOB_HOSTS;
}

bool collect(const struct job_choice *choice, const struct collect_request *request,
             struct collect_totals *totals, struct error *error)
{
    struct collection collection;
    collection_init(&collection, choice, request, totals);
    bool done = request->work && job_is_read_elsewhere(choice)
                    ? fail(error, "this needs a process on this host, or a core")
                    : collect_from_source(&collection, error);
    return collection_finish(&collection, done, error);
}

static int by_rank(const void *left_item, const void *right_item)
{
    const struct rank_record *const *left = left_item, *const *right = right_item;
    return (int)(number_or((*left)->rank, 0) - number_or((*right)->rank, 0));
}

void records_sort_by_rank(record_vector *records)
{
    if (records->count)
        qsort(records->items, records->count, sizeof(struct rank_record *), by_rank);
}

static void append_record(struct rank_record *record, void *context)
{
    record_vector *records = context;
    *vector_append(records) = record;
}

bool collect_all(const struct job_choice *choice, const struct collect_request *request,
                 record_vector *records, struct collect_totals *totals, struct error *error)
{
    struct collect_request appending = *request;
    appending.deliver = append_record;
    appending.context = records;
    *records = (record_vector){0};
    if (!collect(choice, &appending, totals, error)) {
        record_vector_deinit(records);
        *records = (record_vector){0};
        return false;
    }
    for (size_t i = 0; i < records->count && !request->work; i++)
        record_keep(records->items[i], request->parts);
    records_sort_by_rank(records);
    return true;
}
