/* Turns jobs, pids and cores on this host into the subjects of a survey. */
#include "collect/sampler.h"

#include "snapshot/record.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static void set_error(json_t *record, char *message)
{
    json_object_set_new(record, "error", text_json(message));
    free(message);
}

/* `process` is NULL for a rank that has none. */
static json_t *add_subject(struct survey *survey, const struct local_job *job, int rank,
                           const struct host_process *process)
{
    char host[NAME_SIZE];
    host_name(host, &job->slurm);
    json_t *record = record_create();
    json_object_set_new(record, "job", text_json(job->id));
    json_object_set_new(record, "rank", json_integer(rank));
    json_object_set_new(record, "size", job->size ? json_integer(job->size) : json_null());
    json_object_set_new(record, "host", text_json(host));
    if (process)
        json_object_set_new(record, "pid", json_integer(process->pid));
    if (process || job->example) {
        char *program = host_process_program(process ? process : job->example);
        json_object_set_new(record, "program", text_json(program));
        free(program);
    }
    if (job->launcher)
        json_object_set_new(record, "launcher", json_integer(job->launcher));
    *vector_append(&survey->subjects) =
        (struct subject){.pid = process ? process->pid : 0, .rank = rank, .record = record};
    return record;
}

static void add_rank(struct survey *survey, const struct local_job *job,
                     const struct local_rank *rank)
{
    if (!gathering_wants(survey->gathering, rank->rank))
        return;
    json_t *record = add_subject(survey, job, rank->rank, rank->process);
    if (!rank->process->details->has_mpi)
        set_error(record, xasprintf("it runs %s, which is not an MPI program: the rank has not "
                                    "started one yet, or that has ended",
                                    rank->process->name));
}

static void add_ended_ranks(struct survey *survey, const struct local_job *job)
{
    for (size_t rank = 0, next = 0; rank < (size_t)job->size; rank++) {
        if (next < job->ranks.count && job->ranks.items[next].rank == (int)rank) {
            next++;
        } else if (gathering_wants(survey->gathering, (int)rank)) {
            json_t *record = add_subject(survey, job, (int)rank, NULL);
            set_error(record, xstrdup("the process has exited"));
            json_object_set_new(record, "exited", json_true());
        }
    }
}

bool gather_local_job(struct gathering *gathering, const struct local_jobs *jobs,
                      const struct local_job *job, struct error *error)
{
    struct survey survey;
    survey_init(&survey, gathering);
    for (size_t i = 0; i < job->ranks.count; i++)
        add_rank(&survey, job, &job->ranks.items[i]);
    if ((int)job->ranks.count < job->size && local_job_missing_ranks_ended(jobs, job))
        add_ended_ranks(&survey, job);
    if (job->all_here)
        fail(&gathering->absence_advice,
             "not to be found: not started yet, ended, or hidden from this user");
    else
        fail(&gathering->absence_advice,
             "not on this host. To read the whole job, use --slurm %s or --hosts NODESET",
             *job->slurm.job ? job->slurm.job : "JOBID");
    bool done = survey_run(&survey, error);
    if (!gathering->totals->size)
        gathering->totals->size = job->size;
    survey_deinit(&survey);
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
static void add_doubtful(struct survey *survey, const struct local_jobs *jobs, pid_t pid)
{
    struct gathering *gathering = survey->gathering;
    struct host_process *process = host_process_find(&jobs->processes, pid);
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
               !gathering->choice->plugin) {
        fail(&error,
             "cannot read pid %d (%s): it is not an MPI process, as it has loaded no MPI library. "
             "`mpiq jobs` lists your MPI jobs",
             pid, process->name);
    } else {
        struct local_job job = {.size = details->identity.size, .slurm = details->slurm};
        memcpy(job.id, details->identity.job, sizeof job.id);
        add_subject(survey, &job, details->identity.rank, process);
        return;
    }
    gathering_lose(gathering, error.message);
}

/* The pid of a wrapper script or of a launcher stands for the ranks below it. */
bool gather_pids(struct gathering *gathering, struct error *error)
{
    const struct job_choice *choice = gathering->choice;
    struct job_filter filter = {choice->pids.items, choice->pids.count, .id = choice->job};
    struct local_jobs jobs;
    struct survey survey;
    local_jobs_init(&jobs, &filter);
    survey_init(&survey, gathering);
    for (size_t i = 0; jobs.all.count == 1 && i < jobs.all.items[0].ranks.count; i++)
        add_rank(&survey, &jobs.all.items[0], &jobs.all.items[0].ranks.items[i]);
    for (size_t i = 0; i < choice->pids.count && !choice->job; i++) {
        size_t first = 0;
        while (choice->pids.items[first] != choice->pids.items[i])
            first++;
        if (first == i && !leads_to_job(&jobs, choice->pids.items[i]))
            add_doubtful(&survey, &jobs, choice->pids.items[i]);
    }
    if (jobs.all.count > 1 && !gathering->request->quiet)
        local_jobs_print(stderr, &jobs);
    bool done = jobs.all.count > 1
                    ? fail(error,
                           "these processes are of %zu different jobs. Give one job's, or "
                           "choose it with --job ID",
                           jobs.all.count)
                    : survey_run(&survey, error);
    if (jobs.all.count && !gathering->totals->size)
        gathering->totals->size = jobs.all.items[0].size;
    survey_deinit(&survey);
    local_jobs_deinit(&jobs);
    return done;
}

static bool check_core_fits(const struct survey *survey, const struct subject *core, size_t kept,
                            struct error *error)
{
    for (size_t i = 0; i < kept && core->rank >= 0; i++) {
        const struct subject *other = &survey->subjects.items[i];
        if (other->rank < 0)
            continue;
        if (strcmp(member_text(core->record, "job"), member_text(other->record, "job")) != 0)
            return fail(error,
                        "%s and %s are cores of different jobs (\"%.100s\" and \"%.100s\"). Give "
                        "one job's, or choose it with --job",
                        other->core, core->core, member_text(other->record, "job"),
                        member_text(core->record, "job"));
        if (core->rank == other->rank)
            return fail(error, "%s and %s are both cores of rank %d. Give only one", other->core,
                        core->core, core->rank);
    }
    return true;
}

bool gather_cores(struct gathering *gathering, struct error *error)
{
    const struct job_choice *choice = gathering->choice;
    struct survey survey;
    survey_init(&survey, gathering);
    for (size_t i = 0; i < choice->files.count; i++)
        *vector_append(&survey.subjects) =
            (struct subject){.core = choice->files.items[i], .rank = -1, .record = record_create()};
    for (size_t i = 0; i < survey.subjects.count; i++)
        survey_look(&survey, LOOK_IDENTITY, i);
    /* The worker has a copy of the list, which is about to change. */
    worker_stop(&survey.worker);

    bool fits = true;
    size_t kept = 0;
    for (size_t i = 0; i < survey.subjects.count; i++) {
        struct subject core = survey.subjects.items[i];
        core.rank = (int)member_integer(core.record, "rank", -1);
        if (fits && (core.rank < 0 ||
                     (gathering_wants(gathering, core.rank) &&
                      (!choice->job || !strcmp(choice->job, member_text(core.record, "job")))))) {
            fits = check_core_fits(&survey, &core, kept, error);
            survey.subjects.items[kept++] = core;
        } else {
            json_decref(core.record);
        }
    }
    survey.subjects.count = kept;
    bool done = fits && survey_run(&survey, error);
    survey_deinit(&survey);
    return done;
}
