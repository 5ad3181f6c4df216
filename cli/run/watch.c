/* Watches the jobs below the launcher. At each tick it samples the progress of this host's ranks,
 * which does not stop them. That tells when a job is worth an inspection, which may end the watch.
 */
#include "cli/run/run.h"

#include "cli/run/budget.h"
#include "cli/run/end_job.h"
#include "cli/run/gaps.h"
#include "cli/run/recovery.h"
#include "cli/run/schedule.h"
#include "collect/child.h"
#include "collect/mpi_identity.h"
#include "collect/progress_sampler.h"
#include "collect/thread_usage.h"
#include "debugger_shim/process/procfs.h"
#include "profiles/profile.h"
#include "support/freed_memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A tick takes processor time from the job, so one that is moving gets fewer. A deadlock is seen
 * in the second tick after it. */
static const double TICK_SECONDS = 0.75, MOVING_TICK_SECONDS = 1.25;

static const double LONGEST_TICK_SECONDS = 60;

/* How often jobs are searched for while those that are known run on unchanged. */
static const double SEARCH_SECONDS = 5;

/* The shares of a processor for searching, sampling and inspecting add up to less than 1%. */
static const struct budget SEARCH_BUDGET = {.share = 0.002, .longest_saving = 60},
                           SAMPLING_BUDGET = {.share = 0.003, .longest_saving = 120},
                           INSPECTION_BUDGET = {.share = 0.003, .longest_saving = 30};

/* Each round on other hosts is a job step or a login, and Slurm allows a job 40,000 steps. So the
 * pause between them is this share of the job's age, up to a limit. */
static const double CLUSTER_PAUSE_SHARE = 0.02, CLUSTER_PAUSE_LIMIT = 60;

/* How long a launcher may have ranks only on other hosts before its own are taken to be none. */
static const double NO_LOCAL_RANK_SECONDS = 10;

/* One job below the launcher. */
struct watched_job {
    char id[NAME_SIZE]; /* empty for that of an srun, whose ranks are not below it */
    struct inspection inspection;
    struct schedule schedule;

    /* As of this tick. */
    bool is_present, spans_hosts;
    const struct local_job *local; /* NULL for that of an srun */
    pid_t top;                     /* the process that must end to end it; 0 if none is known */
    struct job_choice choice;
    struct job_progress progress;
};

struct watcher {
    const struct run_options *options;
    struct watch_state *state;
    struct progress_sampler sampler;
    struct mpi_identities identities;
    VECTOR_OF(struct watched_job) jobs;
    double last_cluster_round;
    double last_without_remote_launch;
    bool is_moving; /* in the last tick some rank moved, and none stood still in a call */

    struct local_jobs local; /* as the latest search found them */
    double last_search;
    bool is_settled; /* there are jobs, and all their ranks could be sampled */
    struct budget search_budget, sampling_budget, inspection_budget;

    /* Of the MPIs' own counters, early in a standstill that may become a stall. */
    uint64_t full_digest;
    double full_digest_time;
};

/* ---- Finding the jobs ---- */

static struct watched_job *meet_job(struct watcher *watcher, const char *id)
{
    struct watched_job *job = watcher->jobs.items, *end = job ? job + watcher->jobs.count : NULL;
    while (job != end && strcmp(job->id, or_empty(id)) != 0)
        job++;
    if (job == end) {
        job = vector_append(&watcher->jobs);
        *job = (struct watched_job){.inspection = {.options = watcher->options,
                                                   .state = watcher->state,
                                                   .guard = watcher->sampler.guard}};
        snprintf(job->id, sizeof job->id, "%s", or_empty(id));
        inspection_note_movement(&job->inspection);
    }
    job->is_present = true;
    job->inspection.files = watcher->sampler.files;
    job->choice = watcher->options->invocation->job;
    job->choice.source = JOB_LAUNCHER;
    job->choice.launcher = watcher->state->launcher;
    job->choice.job = id;
    job->choice.interval = 0.2; /* the ranks have stood still for a tick already */
    if (watcher->options->rank_timeout > 0)
        job->choice.rank_timeout = watcher->options->rank_timeout;
    /* A host is silent while it reads a rank. */
    if (job->choice.node_timeout < 1.5 * job->choice.rank_timeout)
        job->choice.node_timeout = 1.5 * job->choice.rank_timeout;
    return job;
}

static void forget_ended_jobs(struct watcher *watcher)
{
    size_t kept = 0;
    FOR_EACH_ITEM (job, watcher->jobs) {
        if (job->is_present)
            watcher->jobs.items[kept++] = *job;
        else
            inspection_deinit(&job->inspection);
    }
    watcher->jobs.count = kept;
}

static void sample_job(struct watcher *watcher, const struct local_job *local)
{
    const struct run_options *options = watcher->options;
    struct watched_job *job = meet_job(watcher, local->id);
    job->local = local;
    job->top = local->launcher ? local->launcher : local->size == 1 ? local->example->pid : 0;
    job->progress = progress_sampler_sample_job(&watcher->sampler, local);
    if (job->progress.unwatched_rank >= 0)
        tell_of_missing_progress(watcher->state, job->progress.unwatched_rank,
                                 job->progress.reason.message);
    if (job->progress.partial_rank >= 0)
        tell_of_partial_progress(options, watcher->state, job->progress.partial_rank);

    bool is_all_here = local_job_is_all_here(local);
    job->spans_hosts = !is_all_here && (options->hosts || *local->slurm.job);
    if (job->spans_hosts) {
        job->choice.source = options->hosts ? JOB_HOSTS : JOB_SLURM;
        job->choice.cluster = options->hosts ? options->hosts : local->slurm.job;
    } else if (!is_all_here) {
        job->progress.is_unsure = true; /* the others may have moved */
        if (job->progress.waits || job->progress.polls)
            tell_of_gap(watcher->state, GAP_OTHER_HOSTS,
                        "a deadlock may go unnoticed: some ranks are on other hosts. Name the "
                        "job's hosts with --hosts.");
    }
}

/* NULL if there is none at or below the ancestor. */
static const struct host_process *find_process(const struct host_processes *processes,
                                               const char *name, pid_t ancestor)
{
    FOR_EACH_ITEM (process, processes->all) {
        if (!strcmp(process->name, name) && host_process_is_below(processes, process, ancestor))
            return process;
    }
    return NULL;
}

static bool launches_remotely(const struct host_processes *processes, pid_t ancestor)
{
    const struct host_process *shell = find_process(processes, "ssh", ancestor);
    shell = shell ? shell : find_process(processes, "rsh", ancestor);
    const struct host_process *parent = shell ? host_process_find(processes, shell->parent) : NULL;
    return parent && profile_is_launcher_process(parent->name);
}

static void find_jobs(struct watcher *watcher, const struct local_jobs *local)
{
    pid_t launcher = watcher->state->launcher;
    progress_sampler_begin_tick(&watcher->sampler);
    FOR_EACH_ITEM (job, local->all)
        sample_job(watcher, job);
    /* collect() finds an srun's ranks through Slurm. */
    const struct host_process *srun = find_process(&local->processes, "srun", launcher);
    if (!local->all.count && srun) {
        struct watched_job *job = meet_job(watcher, NULL);
        job->spans_hosts = true;
        job->top = srun->pid;
    }
    forget_ended_jobs(watcher);

    if (watcher->jobs.count || !launches_remotely(&local->processes, launcher))
        watcher->last_without_remote_launch = monotonic_seconds();
    else if (monotonic_seconds() - watcher->last_without_remote_launch > NO_LOCAL_RANK_SECONDS)
        tell_of_gap(watcher->state, GAP_OTHER_HOSTS,
                    "cannot watch the job, as none of its ranks runs on this host. Start it from "
                    "one of its hosts, and name them all with --hosts.");
}

static double stall_seconds_left(const struct watcher *watcher)
{
    double timeout = watcher->options->stall_timeout;
    return timeout > 0 ? watcher->state->last_movement + timeout - monotonic_seconds() : INFINITY;
}

static bool some_process_has_ended(const struct watcher *watcher)
{
    FOR_EACH_ITEM (job, watcher->jobs) {
        if (job->top && process_has_ended(job->top))
            return true;
    }
    FOR_EACH_ITEM (job, watcher->local.all) {
        FOR_EACH_ITEM (rank, job->ranks) {
            if (process_has_ended(rank->process->pid))
                return true;
        }
    }
    return false;
}

/* A search reads all of the host's processes, which costs more than sampling the ranks. */
static void search_if_due(struct watcher *watcher)
{
    double since = monotonic_seconds() - watcher->last_search;
    bool is_needed = watcher->last_search == 0 || stall_seconds_left(watcher) <= 0 ||
                     (!watcher->is_settled && some_process_has_ended(watcher));
    if (!is_needed && ((watcher->is_settled && since < SEARCH_SECONDS) ||
                       !budget_is_ready(&watcher->search_budget)))
        return;
    budget_begin_work(&watcher->search_budget);
    local_jobs_deinit(&watcher->local);
    local_jobs_init(&watcher->local, &(struct job_filter){.below = &watcher->state->launcher,
                                                          .below_count = 1,
                                                          .identities = &watcher->identities});
    budget_end_work(&watcher->search_budget);
    watcher->last_search = monotonic_seconds();
}

/* ---- Ending them ---- */

static bool can_end_alone(const struct watcher *watcher, const struct watched_job *job)
{
    return job->top && job->top != watcher->state->launcher && !watcher->options->keep &&
           !watcher->options->fails_fast;
}

/* The state is written first, as the command may end along with the job. */
static void end_alone(struct watcher *watcher, const struct watched_job *job, int finding)
{
    struct watch_state *state = watcher->state;
    memcpy(state->ended_verdict, state->verdict, sizeof state->ended_verdict);
    state->has_ended_deadlock |= finding == STATUS_DEADLOCK;
    state->is_ending_job = true;
    state->ended_jobs++;
    complain("ending this job (pid %d). The command goes on; --fail-fast would end it too.",
             job->top);
    end_job(state->launcher, job->top, job->local);
    state->is_ending_job = false;
    state->last_movement = monotonic_seconds();
    watcher->last_search = 0;
}

/* ---- Checking them ---- */

static bool check_cluster(struct watcher *watcher, struct watched_job *job)
{
    double now = monotonic_seconds(), pause = (now - watcher->state->started) * CLUSTER_PAUSE_SHARE;
    if (now - watcher->last_cluster_round < pause &&
        now - watcher->last_cluster_round < CLUSTER_PAUSE_LIMIT)
        return false;
    if (inspection_shows_waiting(&job->inspection) && stall_seconds_left(watcher) > 0 &&
        !budget_is_ready(&watcher->inspection_budget))
        return false;
    budget_begin_work(&watcher->inspection_budget);
    bool ends_job = inspect(&job->inspection, &job->choice, true);
    budget_end_work(&watcher->inspection_budget);
    watcher->last_cluster_round = monotonic_seconds();
    return ends_job;
}

static bool is_worth_inspecting(struct watcher *watcher, struct watched_job *job)
{
    struct schedule *schedule = &job->schedule;
    /* A deadlock is a better finding than the stall that is about to be reported. */
    if (schedule_is_urgent(schedule, &job->inspection) || stall_seconds_left(watcher) <= 0)
        return true;
    if (!schedule_has_free_round(schedule) && !budget_is_ready(&watcher->inspection_budget))
        return false;
    if (schedule->queues == QUEUES_UNSEEN) {
        budget_begin_work(&watcher->inspection_budget);
        bool are_long = progress_sampler_finds_long_queues(&watcher->sampler, job->local);
        budget_end_work(&watcher->inspection_budget);
        schedule->queues = are_long ? QUEUES_LONG : QUEUES_SHORT;
    }
    return schedule_is_due(schedule, &job->inspection);
}

/* A proof needs only the ranks that wait, so the others are spared for as long as possible. */
static bool check_local(struct watcher *watcher, struct watched_job *job)
{
    const struct job_progress *progress = &job->progress;
    schedule_note_progress(&job->schedule, &job->inspection, progress);
    bool needs_all = (progress->waits || progress->polls) && !progress->moved &&
                     inspection_needs_all_ranks(&job->inspection);
    if (!(progress->waits || needs_all) || !is_worth_inspecting(watcher, job))
        return false;
    struct job_choice choice = job->choice;
    if (!needs_all)
        choice.ranks = progress->suspects;
    budget_begin_work(&watcher->inspection_budget);
    bool ends_job = inspect(&job->inspection, &choice, false);
    budget_end_work(&watcher->inspection_budget);
    job->schedule.has_had_round = true;
    job->schedule.rounds++;
    return ends_job;
}

static void note_local_progress(struct watcher *watcher)
{
    uint64_t digest = 0;
    bool moved = false, is_unsure = false, waits = false;
    watcher->is_settled = watcher->jobs.count;
    FOR_EACH_ITEM (job, watcher->jobs) {
        watcher->is_settled &= job->local && !job->progress.is_unsettled;
        digest += job->progress.digest;
        moved |= job->progress.moved;
        is_unsure |= job->progress.is_unsure;
        waits |= job->progress.waits;
    }
    if (is_unsure || digest != watcher->state->local_digest)
        watcher->state->last_movement = monotonic_seconds();
    watcher->state->local_digest = digest;
    watcher->is_moving = moved && !waits;
}

/* The recorder's count misses what moves within one long call, and calls that bypass it. So a
 * stall also needs the MPIs' own counters to be the same a quarter into its time and at its end. */
static void note_full_progress(struct watcher *watcher)
{
    struct watch_state *state = watcher->state;
    double left = stall_seconds_left(watcher);
    bool is_first = watcher->full_digest_time <= state->last_movement;
    if (left > (is_first ? 0.75 * watcher->options->stall_timeout : 0))
        return;
    uint64_t digest = 0;
    FOR_EACH_ITEM (job, watcher->local.all)
        digest += progress_sampler_full_digest(&watcher->sampler, job);
    if (!is_first && digest != watcher->full_digest)
        state->last_movement = monotonic_seconds();
    watcher->full_digest = digest;
    watcher->full_digest_time = monotonic_seconds();
}

/* `sampled` is when this tick's samples began. On other hosts, only a round shows movement. */
static bool has_stalled(const struct watcher *watcher, double sampled)
{
    double known_until = sampled;
    FOR_EACH_ITEM (job, watcher->jobs) {
        if (job->spans_hosts)
            known_until = watcher->last_cluster_round;
    }
    return watcher->options->stall_timeout > 0 &&
           known_until - watcher->state->last_movement >= watcher->options->stall_timeout;
}

/* Gives the finding if it ends the whole command, or else 0. */
static int report_stall(struct watcher *watcher)
{
    struct watch_state *state = watcher->state;
    snprintf(state->verdict, sizeof state->verdict, "nothing has moved for %g s (--stall-timeout)",
             watcher->options->stall_timeout);
    if (!state->is_reporting_stall)
        complain("%s.", state->verdict);
    state->is_reporting_stall = true;
    bool ends_command = !watcher->jobs.count;
    FOR_EACH_ITEM (job, watcher->jobs)
        ends_command |= !can_end_alone(watcher, job);
    FOR_EACH_ITEM (job, watcher->jobs) {
        inspection_report_stall(&job->inspection, &job->choice);
        if (!ends_command)
            end_alone(watcher, job, STATUS_STALLED);
    }
    state->is_reporting_stall = false;
    return ends_command ? STATUS_STALLED : 0;
}

/* A deadlock is the better finding. But an inspection that fails again and again must not keep a
 * stall from being reported. */
static int check_jobs(struct watcher *watcher, double sampled)
{
    note_local_progress(watcher);
    note_full_progress(watcher);
    if (!has_stalled(watcher, sampled) || !has_failed_reads(watcher->state)) {
        FOR_EACH_ITEM (job, watcher->jobs) {
            if (!(job->spans_hosts ? check_cluster(watcher, job) : check_local(watcher, job)))
                continue;
            if (!can_end_alone(watcher, job))
                return STATUS_DEADLOCK;
            end_alone(watcher, job, STATUS_DEADLOCK);
        }
    }
    return has_stalled(watcher, sampled) ? report_stall(watcher) : 0;
}

/* Time for which the user has suspended the job does not count. */
static void note_suspension(struct watcher *watcher)
{
    watcher->state->last_movement = monotonic_seconds();
    FOR_EACH_ITEM (job, watcher->jobs) {
        inspection_note_movement(&job->inspection);
        round_deinit(&job->inspection.baseline);
    }
}

/* Gives the finding, or 0. */
static int watch_one_tick(struct watcher *watcher)
{
    struct thread_usage launcher;
    if (thread_usage_read(&launcher, watcher->state->launcher) && launcher.state == 'T')
        note_suspension(watcher);

    double sampled = monotonic_seconds();
    search_if_due(watcher);
    budget_begin_work(&watcher->sampling_budget);
    find_jobs(watcher, &watcher->local);
    budget_end_work(&watcher->sampling_budget);
    int finding = check_jobs(watcher, sampled);
    FOR_EACH_ITEM (job, watcher->jobs) {
        rank_set_deinit(&job->progress.suspects);
        job->progress = (struct job_progress){0};
        job->is_present = false;
    }
    return finding;
}

/* Very many ranks, or long queues with no recorder, make ticks costly and so rare. */
static void rest(const struct watcher *watcher)
{
    double now = monotonic_seconds(), seconds = watcher->sampling_budget.ready_at - now;
    double shortest = watcher->is_moving ? MOVING_TICK_SECONDS : TICK_SECONDS;
    double longest = LONGEST_TICK_SECONDS, timeout = watcher->options->stall_timeout;
    if (timeout > 0 && timeout / 4 < longest)
        longest = timeout / 4;
    if (seconds > longest)
        seconds = longest;
    sleep_until(now + (seconds > shortest ? seconds : shortest));
}

int watch(const struct run_options *options, struct watch_state *state)
{
    struct watcher watcher = {.options = options,
                              .state = state,
                              .sampler.guard = recovery_begin(options, state),
                              .search_budget = SEARCH_BUDGET,
                              .sampling_budget = SAMPLING_BUDGET,
                              .inspection_budget = INSPECTION_BUDGET,
                              .last_without_remote_launch = monotonic_seconds()};
    if (!watcher.sampler.guard)
        return complain("its watcher keeps crashing (%s).", strsignal(state->fatal_signal));
    watcher.identities.choice = &options->invocation->job;
    watcher.identities.request = request_for_parts(0);
    watcher.identities.request.guard = watcher.sampler.guard;
    struct error error;
    char *plugin = own_plugin_path();
    int finding =
        progress_sampler_init(&watcher.sampler, plugin, &error) ? 0 : complain("%s", error.message);
    free(plugin);
    freed_memory_keep();
    while (!finding) {
        rest(&watcher);
        finding = watch_one_tick(&watcher);
        freed_memory_give_back();
    }
    if (options->keep && finding != STATUS_FAILED)
        complain("the job is still running (--keep). Look at it with `mpiq stacks --launcher %d` "
                 "or a debugger, and end it with Ctrl-C.",
                 state->launcher);
    forget_ended_jobs(&watcher);
    free(watcher.jobs.items);
    local_jobs_deinit(&watcher.local);
    progress_sampler_deinit(&watcher.sampler);
    mpi_identities_deinit(&watcher.identities);
    return finding;
}
