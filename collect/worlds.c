#include "collect/worlds.h"

#include "collect/child.h"
#include "profiles/profile.h"
#include "snapshot/renumber.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Another MPI's launcher ---- */

/* The profiles know a library by its soname, which ends with the first number. */
static enum recorder family_of_library(const char *path)
{
    const char *name = basename(path), *version = strstr(name, ".so.");
    int length = version ? (int)(version + 4 - name + strcspn(version + 4, ".")) : 0;
    char *soname = xasprintf("%.*s", length, name);
    enum recorder family = profile_recorder_for_library(soname);
    free(soname);
    return family;
}

/* The mpiexec that is installed beside the process's MPI library, or NULL. The caller frees it. A
 * distribution may keep several MPIs under one prefix, each with a suffix to its launcher. */
static char *find_own_launcher(pid_t pid)
{
    char *library = host_process_mpi_library(pid), *found = NULL;
    if (!library)
        return NULL;
    enum recorder wanted = family_of_library(library);
    *strrchr(library, '/') = '\0';
    for (int level = 0; level < 3 && !found && strrchr(library, '/'); level++) {
        *strrchr(library, '/') = '\0';
        char *pattern = xasprintf("%s/bin/mpiexec*", library);
        glob_t launchers = {0};
        glob(pattern, 0, NULL, &launchers);
        for (size_t i = 0; i < launchers.gl_pathc && !found; i++) {
            char *real = realpath(launchers.gl_pathv[i], NULL);
            enum recorder family = real ? profile_recorder_for_launcher(real) : RECORDER_NONE;
            if (family == wanted || family == RECORDER_UNDECIDED)
                found = xstrdup(launchers.gl_pathv[i]);
            free(real);
        }
        globfree(&launchers);
        free(pattern);
    }
    free(library);
    return found;
}

/* Without communicators, a call on MPI_COMM_WORLD would be taken to be one on all the ranks. */
static void forget_world_in_arguments(struct rank_record *record)
{
    FOR_EACH_ITEM (thread, record->threads) {
        if (thread->mpi_call.arguments && !is_known(record->communicators))
            thread->mpi_call.arguments->on_world = false;
    }
}

void world_place_apply(const struct world_place *place, pid_t pid, struct rank_record *record)
{
    bool is_alone = place->size > 1 && number_or(record->size, 0) == 1 && !record->error;
    if (!is_alone && !place->joint_size)
        return;
    int offset = place->first_rank + (is_alone ? place->rank : 0);
    struct world_record world = {
        .presence = VALUE_KNOWN, .rank = record->rank, .size = record->size};
    record_shift_world_ranks(record, offset);
    forget_world_in_arguments(record);
    if (*place->spawned_job)
        world.spawned_job = record_text(record, place->spawned_job);
    if (is_alone) {
        char *own = pid ? find_own_launcher(pid) : NULL;
        world.foreign_launcher = record_text(record, place->launcher);
        world.own_launcher = record_text(record, own);
        free(own);
    }
    if (is_alone || *place->spawned_job)
        record->world = world;
    record->rank = known_number(offset + number_or(record->rank, 0));
    record->size = known_number(place->joint_size ? place->joint_size : place->size);
}

/* ---- Spawned jobs ---- */

static bool is_below_rank(const struct host_processes *processes, const struct local_job *job,
                          const struct host_process *process)
{
    FOR_EACH_ITEM (rank, job->ranks) {
        if (host_process_is_below(processes, process, rank->process->pid))
            return true;
    }
    return false;
}

/* A program that was started without a launcher starts one of its own in order to spawn. */
static bool may_have_spawned(const struct local_jobs *jobs, const struct local_job *parent,
                             const struct local_job *child)
{
    return (parent->launcher && parent->launcher == child->launcher) ||
           is_below_rank(&jobs->processes, parent, child->example);
}

static int by_age(const void *left_item, const void *right_item)
{
    const struct local_job *const *left = left_item, *const *right = right_item;
    const struct host_process *one = (*left)->example, *other = (*right)->example;
    if (one->started != other->started)
        return one->started < other->started ? -1 : 1;
    return one->pid - other->pid;
}

bool job_family_find(const struct local_jobs *jobs, job_family *family)
{
    *family = (job_family){0};
    FOR_EACH_ITEM (job, jobs->all)
        *vector_append(family) = job;
    if (family->count)
        qsort(family->items, family->count, sizeof(struct local_job *), by_age);
    bool is_one = family->count > 0;
    for (size_t i = 1; i < family->count && is_one; i++) {
        const struct local_job *parent = family->items[0], *child = family->items[i];
        is_one = child->example->details->identity.is_spawned &&
                 may_have_spawned(jobs, parent, child) && local_job_is_all_here(parent) &&
                 local_job_is_all_here(child);
    }
    if (!is_one) {
        free(family->items);
        *family = (job_family){0};
    }
    return is_one;
}

bool record_reaches_other_job(const struct rank_record *record)
{
    FOR_EACH_ITEM (comm, record->communicators) {
        if (number_or(comm->outside_members, 0) > 0)
            return true;
    }
    return false;
}

static bool starts_ranks(const struct host_process *process)
{
    return process &&
           (profile_is_launcher_process(process->name) || profile_is_daemon_process(process->name));
}

static bool leads_to_family(const struct host_processes *now, const job_family *family, pid_t pid)
{
    FOR_EACH_ITEM (job, *family) {
        FOR_EACH_ITEM (rank, (*job)->ranks) {
            if (host_process_is_below(now, host_process_find(now, rank->process->pid), pid))
                return true;
        }
    }
    return false;
}

static bool only_connects(pid_t pid)
{
    static const char *const connecting[] = {"comm_connect", "comm_accept", "comm_join", NULL};
    static const char *const spawning[] = {"comm_spawn", NULL};
    return host_process_imports(pid, connecting) && !host_process_imports(pid, spawning);
}

bool job_family_is_alone(const struct local_jobs *jobs, const job_family *family)
{
    const struct local_job *first = family->items[0];
    bool is_singleton = first->example->details->identity.rank < 0;
    pid_t root = is_singleton ? first->example->pid : first->launcher;
    if (!root || !local_job_is_all_here(first) || only_connects(first->example->pid) ||
        !(is_singleton || starts_ranks(host_process_find(&jobs->processes, root))))
        return false;
    /* Any other child of the launcher or its daemons may be a rank, or an ssh that leads to one. */
    struct host_processes now;
    host_processes_init(&now);
    bool is_alone = true;
    FOR_EACH_ITEM (process, now.all) {
        is_alone &= !starts_ranks(host_process_find(&now, process->parent)) ||
                    starts_ranks(process) || host_process_is_zombie(process) ||
                    !host_process_is_below(&now, process, root) ||
                    leads_to_family(&now, family, process->pid);
    }
    host_processes_deinit(&now);
    return is_alone;
}

/* ---- A rank's own children ---- */

/* Sets *is_starting if a child that has no MPI is so young that it may yet load one. */
static pid_t find_mpi_child_in(const struct host_processes *processes,
                               const struct host_process *rank, bool *is_starting)
{
    const double young_seconds = 1;
    const struct identity *own = &rank->details->identity;
    FOR_EACH_ITEM (process, processes->all) {
        if (process->pid == rank->pid || starts_ranks(process) ||
            !host_process_is_below(processes, process, rank->pid))
            continue;
        const struct process_details *details = host_process_inspect(process);
        if (details->has_mpi && !process->forked && details->identity.rank == own->rank &&
            !strcmp(details->identity.job, own->job))
            return process->pid;
        *is_starting |= host_process_age(process) < young_seconds;
    }
    return 0;
}

pid_t rank_find_mpi_child(const struct local_jobs *jobs, const struct local_rank *rank,
                          double patience)
{
    if (!rank->process->details->has_mpi || rank->process->details->identity.rank < 0)
        return 0;
    bool is_starting = false;
    pid_t child = find_mpi_child_in(&jobs->processes, rank->process, &is_starting);
    for (double end = monotonic_seconds() + patience;
         !child && is_starting && monotonic_seconds() < end;) {
        usleep(20000);
        struct host_processes now;
        host_processes_init(&now);
        child = find_mpi_child_in(&now, rank->process, &is_starting);
        host_processes_deinit(&now);
    }
    return child;
}
