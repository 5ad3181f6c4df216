/* Watches the jobs below the launcher. At each tick it samples the progress of this host's ranks,
 * which does not stop them. That tells when a job is worth an inspection, which may end the watch.
 */
#include "cli/run/run.h"

#include "cli/run/gaps.h"
#include "cli/run/inspection.h"
#include "cli/run/recovery.h"
#include "collect/child.h"
#include "collect/progress_sampler.h"
#include "profiles/profile.h"

#include <stdlib.h>
#include <string.h>

/* A tick takes processor time from the job, so one that is moving gets fewer. A deadlock is seen
 * in the second tick after it. */
static const double TICK_SECONDS = 0.75, MOVING_TICK_SECONDS = 1.25;

/* Each round on other hosts is a job step or a login, and Slurm allows a job 40,000 steps. So the
 * pause between them is this share of the job's age, up to a limit. */
static const double CLUSTER_PAUSE_SHARE = 0.02, CLUSTER_PAUSE_LIMIT = 60;

/* How long a launcher may have ranks only on other hosts before its own are taken to be none. */
static const double NO_LOCAL_RANK_SECONDS = 10;

/* One job below the launcher. */
struct watched_job {
    char id[NAME_SIZE]; /* empty for that of an srun, whose ranks are not below it */
    struct inspection inspection;
    uint64_t digest, suspects_digest; /* as of the tick before */

    /* As of this tick. */
    bool is_present, spans_hosts;
    struct job_choice choice;
    struct job_progress progress;
};

struct watcher {
    const struct run_options *options;
    struct watch_state *state;
    struct progress_sampler sampler;
    VECTOR_OF(struct watched_job) jobs;
    double last_cluster_round;
    double last_without_remote_launch;
    double sampling_seconds; /* that the last tick took to sample progress */
    bool is_moving;          /* in the last tick some rank moved, and none stood still in a call */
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
    job->progress = progress_sampler_sample_job(&watcher->sampler, local);
    if (job->progress.unwatched_rank >= 0)
        tell_of_missing_progress(watcher->state, job->progress.unwatched_rank,
                                 job->progress.reason.message);
    if (job->progress.partial_rank >= 0)
        tell_of_partial_progress(options, watcher->state, job->progress.partial_rank);

    bool is_all_here = local->all_here || (int)local->ranks.count >= local->size;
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
    if (!local->all.count && find_process(&local->processes, "srun", launcher))
        meet_job(watcher, NULL)->spans_hosts = true;
    forget_ended_jobs(watcher);

    if (watcher->jobs.count || !launches_remotely(&local->processes, launcher))
        watcher->last_without_remote_launch = monotonic_seconds();
    else if (monotonic_seconds() - watcher->last_without_remote_launch > NO_LOCAL_RANK_SECONDS)
        tell_of_gap(watcher->state, GAP_OTHER_HOSTS,
                    "cannot watch the job, as none of its ranks runs on this host. Start it from "
                    "one of its hosts, and name them all with --hosts.");
}

/* ---- Checking them ---- */

static bool check_cluster(struct watcher *watcher, struct watched_job *job)
{
    double now = monotonic_seconds(), pause = (now - watcher->state->started) * CLUSTER_PAUSE_SHARE;
    if (now - watcher->last_cluster_round < pause &&
        now - watcher->last_cluster_round < CLUSTER_PAUSE_LIMIT)
        return false;
    bool ends_job = inspect(&job->inspection, &job->choice, true);
    watcher->last_cluster_round = monotonic_seconds();
    return ends_job;
}

/* A proof needs only the ranks that wait, so the others are spared for as long as possible. */
static bool check_local(struct watched_job *job)
{
    const struct job_progress *progress = &job->progress;
    bool has_changed = progress->suspects_digest != job->suspects_digest;
    if (has_changed || progress->digest != job->digest)
        inspection_note_movement(&job->inspection);
    job->digest = progress->digest;
    job->suspects_digest = progress->suspects_digest;

    bool needs_all = (progress->waits || progress->polls) && !progress->moved &&
                     inspection_needs_all_ranks(&job->inspection);
    if (!(progress->waits || needs_all) ||
        !(has_changed || monotonic_seconds() >= job->inspection.next_round))
        return false;
    struct job_choice choice = job->choice;
    if (!needs_all)
        choice.ranks = progress->suspects;
    return inspect(&job->inspection, &choice, false);
}

static void note_local_progress(struct watcher *watcher)
{
    uint64_t digest = 0;
    bool moved = false, is_unsure = false, waits = false;
    FOR_EACH_ITEM (job, watcher->jobs) {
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

static void report_stall(struct watcher *watcher)
{
    struct watch_state *state = watcher->state;
    snprintf(state->verdict, sizeof state->verdict, "nothing has moved for %g s (--stall-timeout)",
             watcher->options->stall_timeout);
    if (!state->is_reporting_stall)
        complain("%s.", state->verdict);
    state->is_reporting_stall = true;
    FOR_EACH_ITEM (job, watcher->jobs)
        inspection_report_stall(&job->inspection, &job->choice);
}

/* A deadlock is the better finding. But an inspection that fails again and again must not keep a
 * stall from being reported. */
static int check_jobs(struct watcher *watcher, double sampled)
{
    note_local_progress(watcher);
    if (!has_stalled(watcher, sampled) || !has_failed_reads(watcher->state)) {
        FOR_EACH_ITEM (job, watcher->jobs) {
            if (job->spans_hosts ? check_cluster(watcher, job) : check_local(job))
                return STATUS_DEADLOCK;
        }
    }
    if (!has_stalled(watcher, sampled))
        return 0;
    report_stall(watcher);
    return STATUS_STALLED;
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
    pid_t launcher_pid = watcher->state->launcher;
    struct local_jobs local;
    local_jobs_init(&local, &(struct job_filter){.below = &launcher_pid, .below_count = 1});
    const struct host_process *launcher = host_process_find(&local.processes, launcher_pid);
    if (launcher && launcher->state == 'T')
        note_suspension(watcher);

    double sampled = monotonic_seconds();
    find_jobs(watcher, &local);
    watcher->sampling_seconds = monotonic_seconds() - sampled;
    int finding = check_jobs(watcher, sampled);
    FOR_EACH_ITEM (job, watcher->jobs) {
        rank_set_deinit(&job->progress.suspects);
        job->progress = (struct job_progress){0};
        job->is_present = false;
    }
    local_jobs_deinit(&local);
    return finding;
}

int watch(const struct run_options *options, struct watch_state *state)
{
    struct watcher watcher = {.options = options,
                              .state = state,
                              .sampler.guard = recovery_begin(options, state),
                              .last_without_remote_launch = monotonic_seconds()};
    if (!watcher.sampler.guard)
        return complain("its watcher keeps crashing (%s).", strsignal(state->fatal_signal));
    struct error error;
    char *plugin = own_plugin_path();
    int finding =
        progress_sampler_init(&watcher.sampler, plugin, &error) ? 0 : complain("%s", error.message);
    free(plugin);
    while (!finding) {
        /* Where very long queues make ticks slow, the watcher still rests for half its time. */
        double rest = watcher.is_moving ? MOVING_TICK_SECONDS : TICK_SECONDS;
        sleep_until(monotonic_seconds() +
                    (rest > watcher.sampling_seconds ? rest : watcher.sampling_seconds));
        finding = watch_one_tick(&watcher);
    }
    if (options->keep && finding != STATUS_FAILED)
        complain("the job is still running (--keep). Look at it with `mpiq stacks --launcher %d` "
                 "or a debugger, and end it with Ctrl-C.",
                 state->launcher);
    forget_ended_jobs(&watcher);
    free(watcher.jobs.items);
    progress_sampler_deinit(&watcher.sampler);
    return finding;
}
