#include "collect/local.h"

#include "collect/child.h"
#include "collect/mpi_identity.h"
#include "collect/sampler.h"

#include <stdlib.h>
#include <string.h>

static void set_error(struct rank_record *record, char *message)
{
    record->error = record_text(record, message);
    free(message);
}

/* The jobs that are read as one, and which of them is being added. */
struct local_reading {
    struct sampler sampler;
    const struct local_jobs *jobs;
    job_family family;
    int first_rank, joint_size; /* as in struct world_place */
    enum truth is_alone;        /* as job_family_is_alone tells, once it has been asked */
    double patience;            /* that is left for children that are starting */
};

/* `process` is NULL for a rank that has none. */
static struct rank_record *add_target(struct local_reading *reading, const struct local_job *job,
                                      int rank, const struct host_process *process)
{
    const struct local_job *parent = reading->family.count ? reading->family.items[0] : job;
    char host[NAME_SIZE];
    host_name(host, &job->slurm);
    struct rank_record *record = record_create();
    record->job = record_text(record, parent->id);
    record->rank = known_number(rank);
    record->size = job->size ? known_number(job->size) : UNKNOWN_NUMBER;
    record->host = record_text(record, host);
    if (process)
        record->pid = known_number(process->pid);
    if (process || job->example) {
        char *program = host_process_program(process ? process : job->example);
        record->program = record_text(record, program);
        free(program);
    }
    if (job->launcher)
        record->launcher = known_number(job->launcher);
    struct rank_target *target = vector_append(&reading->sampler.targets);
    *target = (struct rank_target){
        .pid = process ? process->pid : 0,
        .rank = rank,
        .record = record,
        .place = {.launcher = process ? process->details->identity.launcher : NULL,
                  .rank = rank,
                  .size = job->size,
                  .first_rank = reading->first_rank,
                  .joint_size = reading->joint_size}};
    if (job != parent)
        memcpy(target->place.spawned_job, job->id, sizeof job->id);
    return record;
}

static bool is_wanted(const struct local_reading *reading, int rank)
{
    return collection_wants(reading->sampler.collection, reading->first_rank + rank);
}

/* The watcher of `mpiq run` reads again and again, and so need not wait. */
static void note_mpi_child(struct local_reading *reading, const struct local_rank *rank,
                           struct rank_record *record)
{
    const struct collect_request *request = reading->sampler.collection->request;
    if (!(request->parts & PART_EVIDENCE))
        return;
    double began = monotonic_seconds();
    pid_t child = rank_find_mpi_child(reading->jobs, rank, request->guard ? 0 : reading->patience);
    reading->patience -= monotonic_seconds() - began;
    if (child)
        record->mpi_child = known_number(child);
}

static void add_rank(struct local_reading *reading, const struct local_job *job,
                     const struct local_rank *rank)
{
    if (!is_wanted(reading, rank->rank))
        return;
    struct rank_record *record = add_target(reading, job, rank->rank, rank->process);
    /* A script loads its MPI only when it imports mpi4py, and the other ranks then wait for it. */
    bool is_script = !strncmp(basename(or_empty(record->program)), "python", strlen("python"));
    if (!rank->process->details->has_mpi && !is_script)
        set_error(record, xasprintf("it runs %s, which is not an MPI program: the rank has not "
                                    "started one yet, or that has ended",
                                    rank->process->name));
    note_mpi_child(reading, rank, record);
}

static void add_ended_ranks(struct local_reading *reading, const struct local_job *job)
{
    for (size_t rank = 0, next = 0; rank < (size_t)job->size; rank++) {
        if (next < job->ranks.count && job->ranks.items[next].rank == (int)rank) {
            next++;
        } else if (is_wanted(reading, (int)rank)) {
            struct rank_record *record = add_target(reading, job, (int)rank, NULL);
            set_error(record, xstrdup("the process has exited"));
            record->exited = true;
        }
    }
}

/* The launcher is looked at after the rank, which may have spawned a job just before it was read.
 */
static void note_other_jobs(struct rank_record *record, void *context)
{
    struct local_reading *reading = context;
    if (!(reading->sampler.collection->request->parts & PART_EVIDENCE) ||
        !record_reaches_other_job(record))
        return;
    if (reading->is_alone == WORD_ABSENT)
        reading->is_alone = truth_of(job_family_is_alone(reading->jobs, &reading->family));
    record->no_other_job = reading->is_alone == TRUTH_YES;
}

static void reading_init(struct local_reading *reading, struct collection *collection,
                         const struct local_jobs *jobs, job_family family)
{
    *reading = (struct local_reading){.jobs = jobs, .family = family, .patience = 0.5};
    sampler_init(&reading->sampler, collection);
    for (size_t i = 0; family.count > 1 && i < family.count; i++)
        reading->joint_size += family.items[i]->size;
}

bool collect_local_job(struct collection *collection, const struct local_jobs *jobs,
                       job_family family, struct error *error)
{
    struct local_reading reading;
    reading_init(&reading, collection, jobs, family);
    reading.sampler.annotate = note_other_jobs;
    reading.sampler.context = &reading;
    FOR_EACH_ITEM (member, family) {
        const struct local_job *job = *member;
        FOR_EACH_ITEM (rank, job->ranks)
            add_rank(&reading, job, rank);
        if ((int)job->ranks.count < job->size && local_job_missing_ranks_ended(jobs, job))
            add_ended_ranks(&reading, job);
        reading.first_rank += job->size;
    }
    const struct local_job *parent = family.items[0];
    if (parent->all_here)
        fail(&collection->absence_advice,
             "not to be found: not started yet, ended, or hidden from this user");
    else
        fail(&collection->absence_advice,
             "not on this host. To read the whole job, use --slurm %s or --hosts NODESET",
             *parent->slurm.job ? parent->slurm.job : "JOBID");
    bool done = sampler_run(&reading.sampler, error);
    if (!collection->totals->size)
        collection->totals->size = reading.first_rank;
    sampler_deinit(&reading.sampler);
    return done;
}

static bool leads_to_job(const struct local_jobs *jobs, pid_t pid)
{
    for (size_t i = 0; i < jobs->all.count; i++) {
        const struct local_job *job = &jobs->all.items[i];
        for (size_t j = 0; j < job->ranks.count; j++) {
            if (host_process_is_below(&jobs->processes, job->ranks.items[j].process, pid))
                return true;
        }
    }
    return false;
}

/* A process in which no MPI shows. It is read if there is reason to think that it has one, and if
 * it cannot be looked at, since the attempt finds out why not. */
static void add_doubtful(struct local_reading *reading, pid_t pid)
{
    struct collection *collection = reading->sampler.collection;
    struct host_process *process = host_process_find(&reading->jobs->processes, pid);
    const struct process_details *details = process ? host_process_inspect(process) : NULL;
    struct error error;
    if (!process) {
        fail(&error, "cannot read pid %d: no such process. `mpiq jobs` lists your MPI jobs", pid);
    } else if (host_process_is_zombie(process)) {
        fail(&error,
             "cannot read pid %d (%s): it has exited. To read the rest of its job, use "
             "--launcher",
             pid, process->name);
    } else if (!details->denied && !details->has_mpi && details->identity.rank < 0 &&
               !collection->choice->plugin) {
        fail(&error,
             "cannot read pid %d (%s): it is not an MPI process, as it has loaded no MPI library. "
             "`mpiq jobs` lists your MPI jobs",
             pid, process->name);
    } else {
        struct local_job job = {.size = details->identity.size, .slurm = details->slurm};
        memcpy(job.id, details->identity.job, sizeof job.id);
        add_target(reading, &job, details->identity.rank, process);
        return;
    }
    collection_lose(collection, error.message);
}

/* The pid of a wrapper script or of a launcher stands for the ranks below it. */
bool collect_pids(struct collection *collection, struct error *error)
{
    const struct job_choice *choice = collection->choice;
    struct mpi_identities identities = {.choice = choice, .request = *collection->request};
    struct job_filter filter = {choice->pids.items, choice->pids.count, .id = choice->job,
                                .identities = &identities};
    struct local_jobs jobs;
    struct local_reading reading;
    local_jobs_init(&jobs, &filter);
    mpi_identities_deinit(&identities);
    reading_init(&reading, collection, &jobs, (job_family){0});
    for (size_t i = 0; jobs.all.count == 1 && i < jobs.all.items[0].ranks.count; i++)
        add_rank(&reading, &jobs.all.items[0], &jobs.all.items[0].ranks.items[i]);
    for (size_t i = 0; i < choice->pids.count && !choice->job; i++) {
        size_t first = 0;
        while (choice->pids.items[first] != choice->pids.items[i])
            first++;
        if (first == i && !leads_to_job(&jobs, choice->pids.items[i]))
            add_doubtful(&reading, choice->pids.items[i]);
    }
    if (jobs.all.count > 1 && !collection->request->quiet)
        local_jobs_print(stderr, &jobs);
    bool done = jobs.all.count > 1
                    ? fail(error,
                           "these processes are of %zu different jobs. Give one job's, or "
                           "choose it with --job ID",
                           jobs.all.count)
                    : sampler_run(&reading.sampler, error);
    if (jobs.all.count && !collection->totals->size)
        collection->totals->size = jobs.all.items[0].size;
    sampler_deinit(&reading.sampler);
    local_jobs_deinit(&jobs);
    return done;
}

static bool check_core_fits(const struct sampler *sampler, const struct rank_target *core,
                            size_t kept, struct error *error)
{
    for (size_t i = 0; i < kept && core->rank >= 0; i++) {
        const struct rank_target *other = &sampler->targets.items[i];
        if (other->rank < 0)
            continue;
        if (strcmp(or_empty(core->record->job), or_empty(other->record->job)) != 0)
            return fail(error,
                        "%s and %s are cores of different jobs (\"%.100s\" and \"%.100s\"). Give "
                        "one job's, or choose it with --job",
                        other->core, core->core, or_empty(other->record->job),
                        or_empty(core->record->job));
        if (core->rank == other->rank)
            return fail(error, "%s and %s are both cores of rank %d. Give only one", other->core,
                        core->core, core->rank);
    }
    return true;
}

bool collect_cores(struct collection *collection, struct error *error)
{
    const struct job_choice *choice = collection->choice;
    struct sampler sampler;
    sampler_init(&sampler, collection);
    for (size_t i = 0; i < choice->files.count; i++)
        *vector_append(&sampler.targets) = (struct rank_target){
            .core = choice->files.items[i], .rank = -1, .record = record_create()};
    for (size_t i = 0; i < sampler.targets.count; i++)
        sampler_read(&sampler, TASK_IDENTITY, i);
    /* The worker has a copy of the list, which is about to change. */
    worker_stop(&sampler.worker);

    bool fits = true;
    size_t kept = 0;
    for (size_t i = 0; i < sampler.targets.count; i++) {
        struct rank_target core = sampler.targets.items[i];
        core.rank = (int)number_or(core.record->rank, -1);
        core.place.rank = core.rank;
        core.place.size = (int)number_or(core.record->size, 0);
        if (fits && (core.rank < 0 ||
                     (collection_wants(collection, core.rank) &&
                      (!choice->job || !strcmp(choice->job, or_empty(core.record->job)))))) {
            fits = check_core_fits(&sampler, &core, kept, error);
            sampler.targets.items[kept++] = core;
        } else {
            record_destroy(core.record);
        }
    }
    sampler.targets.count = kept;
    bool done = fits && sampler_run(&sampler, error);
    sampler_deinit(&sampler);
    return done;
}
