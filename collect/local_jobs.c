#include "collect/local_jobs.h"

#include "collect/mpi_identity.h"
#include "profiles/profile.h"
#include "support/rank_set.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process that carries a rank's variables: the rank itself, a wrapper above it or a child. */
struct candidate {
    char job[NAME_SIZE];
    struct local_rank local;
    int size; /* 0 if unknown */
    bool all_here;
    pid_t launcher;
    int depth; /* below its starter */
    struct slurm_place slurm;
};

typedef VECTOR_OF(struct candidate) candidate_list;

static struct host_process *parent_of(const struct local_jobs *jobs,
                                      const struct host_process *process)
{
    struct host_process *parent = host_process_find(&jobs->processes, process->parent);
    return parent && parent->started <= process->started ? parent : NULL;
}

static bool is_named(const struct host_process *process, const char *const *starts)
{
    for (; process && *starts; starts++) {
        if (!strncmp(process->name, *starts, strlen(*starts)))
            return true;
    }
    return false;
}

static const char *const hydra_proxy_names[] = {"hydra_pmi_proxy", NULL};

static bool same_rank(struct host_process *one, struct host_process *other)
{
    const struct identity *left = &host_process_inspect(one)->identity;
    const struct identity *right = &host_process_inspect(other)->identity;
    return left->rank == right->rank && !strcmp(left->job, right->job);
}

/* One proxy may start the ranks of several spawned jobs, which nothing names. It starts each job's
 * in rank order, so they are counted here by the times that the order begins anew. */
static int number_of_spawned_job(const struct local_jobs *jobs, const struct host_process *starter,
                                 const struct host_process *process)
{
    int number = 0;
    const struct identity *last = NULL;
    FOR_EACH_ITEM (sibling, jobs->processes.all) {
        if (sibling->parent != starter->pid || !host_process_inspect(sibling)->identity.is_spawned)
            continue;
        const struct identity *identity = &sibling->details->identity;
        number += !last || identity->rank <= last->rank || identity->size != last->size;
        last = identity;
        if (host_process_is_below(&jobs->processes, process, sibling->pid))
            break;
    }
    return number;
}

/* Hydra gives ranks no name for their job, but each of its proxies has the launcher's address.
 * `spawned_job` is 0 unless the job is a spawned one. */
static void name_after_starter(char name[NAME_SIZE], const struct host_process *starter,
                               int spawned_job)
{
    char host[NAME_SIZE];
    host_name(host, &(struct slurm_place){0});
    snprintf(name, NAME_SIZE, "%d@%.255s", starter ? starter->pid : 0, host);
    if (!is_named(starter, hydra_proxy_names))
        return;
    struct arena arena = {0};
    text_list words = host_process_arguments(starter->pid, &arena);
    const char *address = NULL, *group = "0";
    for (size_t i = 1; i < words.count; i++) {
        const char *option = words.items[i - 1];
        if (!strcmp(option, "--control-port"))
            address = words.items[i];
        else if (!strcmp(option, "--pgid"))
            group = words.items[i];
    }
    if (address && strcmp(group, "0") != 0)
        snprintf(name, NAME_SIZE, "hydra-%s-%s", address, group);
    else if (address && spawned_job)
        snprintf(name, NAME_SIZE, "hydra-%s-spawned-%d", address, spawned_job);
    else if (address)
        snprintf(name, NAME_SIZE, "hydra-%s", address);
    arena_deinit(&arena);
}

static void place_candidate(const struct local_jobs *jobs, struct candidate *candidate)
{
    struct host_process *process = candidate->local.process, *starter = parent_of(jobs, process);
    for (; starter && same_rank(starter, process); starter = parent_of(jobs, starter))
        candidate->depth++;
    bool adopted = starter && (starter->pid == 1 || !strcmp(starter->name, "systemd"));
    if (adopted && !(starter && profile_is_launcher_process(starter->name)))
        starter = NULL;
    candidate->local.starter = starter;

    struct host_process *above = starter ? parent_of(jobs, starter) : NULL;
    if (starter && !profile_is_daemon_process(starter->name))
        candidate->launcher = starter->pid;
    else if (above && profile_is_launcher_process(above->name))
        candidate->launcher = above->pid;

    /* A launcher may copy its own host's variables to all ranks; its daemon has the true ones. */
    candidate->slurm = process->details->slurm;
    if (starter && *host_process_inspect(starter)->slurm.job)
        candidate->slurm = starter->details->slurm;

    const struct identity *identity = &process->details->identity;
    if (*identity->job)
        strcpy(candidate->job, identity->job); /* NOLINT: of equal size */
    else
        name_after_starter(
            candidate->job, starter,
            starter && identity->is_spawned ? number_of_spawned_job(jobs, starter, process) : 0);
}

static bool is_chosen(const struct local_jobs *jobs, const struct job_filter *filter,
                      const struct host_process *process)
{
    if (process->pid == getpid() || host_process_is_zombie(process))
        return false;
    for (size_t i = 0; i < filter->below_count; i++) {
        if (host_process_is_below(&jobs->processes, process, filter->below[i]))
            return true;
    }
    return !filter->below_count && user_is_chosen(filter->users, process->user);
}

static bool passes(const struct job_filter *filter, const struct candidate *candidate)
{
    return (!filter->slurm_job || slurm_place_is_in(&candidate->slurm, filter->slurm_job)) &&
           (!filter->slurm_node || !*candidate->slurm.node ||
            !strcmp(filter->slurm_node, candidate->slurm.node));
}

/* A program that was started without a launcher. Where a tool that links MPI is preloaded, the
 * launcher and the shells above it have the library too. */
static bool is_singleton(const struct local_jobs *jobs, const struct host_process *process,
                         const candidate_list *ranks)
{
    const struct process_details *details = process->details;
    if (!details || !details->has_mpi || details->identity.rank >= 0 || process->forked)
        return false;
    for (size_t i = 0; i < ranks->count; i++) {
        const struct host_process *rank = ranks->items[i].local.process;
        if (rank->details->has_mpi && host_process_is_below(&jobs->processes, rank, process->pid))
            return false;
    }
    return true;
}

static candidate_list find_candidates(struct local_jobs *jobs, const struct job_filter *filter)
{
    candidate_list found = {0}, alone = {0};
    for (size_t i = 0; i < jobs->processes.all.count; i++) {
        struct host_process *process = &jobs->processes.all.items[i];
        if (!is_chosen(jobs, filter, process))
            continue;
        const struct process_details *details = host_process_inspect(process);
        jobs->denied += details->denied;
        struct candidate candidate = {.local = {details->identity.rank, process, NULL},
                                      .size = details->identity.size,
                                      .all_here = details->identity.all_here};
        if (candidate.local.rank < 0)
            continue;
        place_candidate(jobs, &candidate);
        /* A launcher runs a program, so a bare fork directly below one is a rank's orphan. */
        if (!(process->forked && candidate.depth == 0))
            *vector_append(&found) = candidate;
    }
    for (size_t i = 0; i < jobs->processes.all.count; i++) {
        struct host_process *process = &jobs->processes.all.items[i];
        if (is_chosen(jobs, filter, process) && is_singleton(jobs, process, &found)) {
            struct candidate *candidate = vector_append(&alone);
            *candidate = (struct candidate){.local.process = process, .size = 1, .all_here = true};
            candidate->slurm = process->details->slurm;
            name_after_starter(candidate->job, process, 0);
        }
    }
    for (size_t i = 0; i < alone.count; i++)
        *vector_append(&found) = alone.items[i];
    free(alone.items);
    return found;
}

/* Lower is likelier to be the rank: a wrapper has no MPI, or has not started it, and the rank's
 * own children are deeper. */
static int doubt_about(const struct candidate *candidate)
{
    const struct host_process *process = candidate->local.process;
    bool may_load_mpi = process->details->has_mpi || !strncmp(process->name, "python", 6);
    return !process->details->has_mpi << 25 | !may_load_mpi << 24 |
           !process->details->shares_memory << 23 | process->forked << 22 | candidate->depth;
}

/* Two users' processes are never of one job, whatever their variables say. */
static int compare_jobs(const struct candidate *left, const struct candidate *right)
{
    uid_t one = left->local.process->user, other = right->local.process->user;
    return one != other ? (one > other) - (one < other) : strcmp(left->job, right->job);
}

static int by_job_and_rank(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    int order = compare_jobs(left, right);
    if (!order)
        order = left->local.rank - right->local.rank;
    return order ? order : doubt_about(left) - doubt_about(right);
}

/* Open MPI 4's names have 16 bits, so two launchers can come up with the same. */
static void tell_namesakes_apart(candidate_list *candidates)
{
    struct candidate *items = candidates->items;
    for (size_t first = 0, end; first < candidates->count; first = end) {
        bool clash = false;
        for (end = first + 1; end < candidates->count && !compare_jobs(&items[end], &items[first]);
             end++) {
            const struct candidate *one = &items[end - 1], *other = &items[end];
            clash |= one->local.rank == other->local.rank && one->launcher != other->launcher &&
                     one->launcher && other->launcher && other->local.process->details->has_mpi;
        }
        for (size_t i = first; clash && i < end; i++) {
            size_t length = strnlen(items[i].job, NAME_SIZE - 16);
            snprintf(items[i].job + length, 16, "-%d", items[i].launcher);
        }
    }
}

/* ---- Asking the MPI ---- */

static bool has_started_mpi(const struct candidate *candidate)
{
    return candidate->local.process->details->has_mpi && !candidate->local.process->forked;
}

/* Whether the variables of one job's candidates leave doubt. They do if they give no size, or the
 * same rank to two programs of which neither has started the other: those have inherited the
 * variables from a launcher that we do not know. */
static bool are_in_doubt(const struct local_jobs *jobs, const struct candidate *items, size_t count)
{
    const struct candidate *first_of_rank = items;
    for (const struct candidate *item = items; item < items + count; item++) {
        if (item->local.rank != first_of_rank->local.rank)
            first_of_rank = item;
        const struct host_process *process = item->local.process;
        const struct host_process *first = first_of_rank->local.process;
        if (has_started_mpi(item) &&
            (!process->details->identity.size ||
             (!host_process_is_below(&jobs->processes, process, first->pid) &&
              !host_process_is_below(&jobs->processes, first, process->pid))))
            return true;
    }
    return false;
}

/* With no variables, all that the hosts of a job have in common is its program and its size. */
static void name_after_program(const struct local_jobs *jobs, struct candidate *candidate)
{
    const struct host_process *process = candidate->local.process;
    candidate->local.starter = parent_of(jobs, process);
    candidate->launcher = candidate->local.starter ? candidate->local.starter->pid : 0;
    snprintf(candidate->job, NAME_SIZE, "%s-%d", process->name, candidate->size);
}

/* An MPI that takes itself to be alone under a launcher keeps the launcher's numbers, so that each
 * process is read (collect/worlds.h). */
static void take_mpi_identity(const struct local_jobs *jobs, struct candidate *candidate,
                              struct mpi_identity told)
{
    if (told.size <= 1)
        return;
    candidate->all_here &= candidate->size == told.size;
    candidate->local.rank = told.rank;
    candidate->size = told.size;
    if (candidate->local.process->details->identity.rank < 0)
        name_after_program(jobs, candidate);
}

/* The candidates must be sorted, and are not afterwards. */
static void ask_mpi_where_in_doubt(const struct local_jobs *jobs, candidate_list *candidates,
                                   const struct job_filter *filter)
{
    struct candidate *items = candidates->items;
    VECTOR_OF(struct host_process *) doubtful = {0};
    for (size_t first = 0, end; first < candidates->count; first = end) {
        for (end = first; end < candidates->count && !compare_jobs(&items[end], &items[first]);)
            end++;
        bool is_in_doubt = are_in_doubt(jobs, items + first, end - first);
        for (size_t i = first; is_in_doubt && i < end; i++) {
            if (has_started_mpi(&items[i]) && passes(filter, &items[i]))
                *vector_append(&doubtful) = items[i].local.process;
        }
    }
    if (doubtful.count)
        mpi_identities_ask(filter->identities, doubtful.items, doubtful.count);
    free(doubtful.items);
    FOR_EACH_ITEM (candidate, *candidates)
        take_mpi_identity(jobs, candidate,
                          mpi_identity_of(filter->identities, candidate->local.process));
}

/* ---- Jobs ---- */

static void sort_candidates(candidate_list *candidates)
{
    qsort(candidates->items, candidates->count, sizeof *candidates->items, by_job_and_rank);
}

static void add_rank(struct local_job *job, const struct candidate *candidate)
{
    struct host_process *process = candidate->local.process;
    *vector_append(&job->ranks) = candidate->local;
    if (job->example || !process->details->has_mpi)
        return;
    memcpy(job->id, candidate->job, sizeof job->id);
    job->example = process;
    job->size = candidate->size;
    job->all_here = candidate->all_here;
    job->launcher = candidate->launcher;
    job->slurm = candidate->slurm;
}

void local_jobs_init(struct local_jobs *jobs, const struct job_filter *filter)
{
    *jobs = (struct local_jobs){0};
    host_processes_init(&jobs->processes);
    candidate_list candidates = find_candidates(jobs, filter);
    if (!candidates.count)
        return;
    sort_candidates(&candidates);
    if (filter->identities) {
        ask_mpi_where_in_doubt(jobs, &candidates, filter);
        sort_candidates(&candidates);
    }
    tell_namesakes_apart(&candidates);
    sort_candidates(&candidates);

    for (size_t i = 0; i < candidates.count;) {
        struct local_job job = {0};
        const struct candidate *first = &candidates.items[i];
        for (int last = -1; i < candidates.count && !compare_jobs(&candidates.items[i], first);
             i++) {
            const struct candidate *candidate = &candidates.items[i];
            if (candidate->local.rank != last && passes(filter, candidate))
                add_rank(&job, candidate);
            last = candidate->local.rank;
        }
        if (job.example && (!filter->id || !strcmp(filter->id, job.id)))
            *vector_append(&jobs->all) = job;
        else
            free(job.ranks.items);
    }
    free(candidates.items);
}

void local_jobs_deinit(struct local_jobs *jobs)
{
    for (size_t i = 0; i < jobs->all.count; i++)
        free(jobs->all.items[i].ranks.items);
    free(jobs->all.items);
    host_processes_deinit(&jobs->processes);
}

bool local_job_is_all_here(const struct local_job *job)
{
    return job->all_here || (job->size && (int)job->ranks.count >= job->size);
}

/* Whether a rank is this child of the starter, or lies below it. */
static bool leads_to_rank(const struct local_jobs *jobs, const struct local_job *job, pid_t child)
{
    for (size_t i = 0; i < job->ranks.count; i++) {
        if (host_process_is_below(&jobs->processes, job->ranks.items[i].process, child))
            return true;
    }
    return false;
}

bool local_job_missing_ranks_ended(const struct local_jobs *jobs, const struct local_job *job)
{
    const struct host_process *starter = job->ranks.items[0].starter;
    if (!job->all_here || !starter)
        return false;
    /* An idle launcher has started all that it will, so its children are listed after that. */
    bool idle = false;
    for (int tries = 0; tries < 50 && !(idle = host_process_is_idle(starter->pid)); tries++)
        usleep(2000);
    struct host_processes now;
    host_processes_init(&now);
    size_t zombies = 0, strangers = 0;
    for (size_t i = 0; i < now.all.count; i++) {
        struct host_process *process = &now.all.items[i];
        if (process->parent == starter->pid && !leads_to_rank(jobs, job, process->pid))
            *(host_process_is_zombie(process) ? &zombies : &strangers) += 1;
        /* A rank outside the launcher's tree: its wrapper has left it behind. */
        const struct host_process *known = host_process_find(&jobs->processes, process->pid);
        if (process->user == starter->user && !leads_to_rank(jobs, job, process->pid) &&
            !(known && host_process_is_below(&jobs->processes, known, starter->pid))) {
            const struct process_details *details = host_process_inspect(process);
            strangers += details->identity.rank >= 0 && details->has_mpi && !process->forked &&
                         !strcmp(details->identity.job, job->id);
        }
    }
    host_processes_deinit(&now);
    return !strangers && (idle || job->ranks.count + zombies >= (size_t)job->size);
}

char *local_job_ranks(const struct local_job *job)
{
    struct rank_set set = {0};
    for (size_t i = 0; i < job->ranks.count; i++)
        rank_set_append(&set, job->ranks.items[i].rank);
    char *text = rank_set_text(&set);
    rank_set_deinit(&set);
    return text;
}

void local_jobs_print(FILE *out, const struct local_jobs *jobs)
{
    bool names_users = false;
    FOR_EACH_ITEM (job, jobs->all)
        names_users |= job->example->user != geteuid();
    if (names_users)
        fprintf(out, "%-12s ", "USER");
    fprintf(out, "%-20s %-16s %-24s %s\n", "TARGET", "RANKS HERE", "JOB", "PROGRAM");
    for (size_t i = 0; i < jobs->all.count; i++) {
        const struct local_job *job = &jobs->all.items[i];
        char *id = text_printable(job->id), *here = local_job_ranks(job);
        char *program = host_process_program(job->example);
        char *ranks = job->size ? xasprintf("%s of %d", here, job->size) : xstrdup(here);
        char *target = job->launcher    ? xasprintf("--launcher %d", job->launcher)
                       : job->size == 1 ? xasprintf("--pid %d", job->example->pid)
                                        : xasprintf("--job %s", id);
        if (names_users) {
            char *user = user_name(job->example->user);
            fprintf(out, "%-12s ", user);
            free(user);
        }
        fprintf(out, "%-20s %-16s %-24s ", target, ranks, id);
        text_print(out, program);
        fputc('\n', out);
        free(target);
        free(ranks);
        free(program);
        free(here);
        free(id);
    }
}
