/* Watches a job. At each tick it samples the progress of this host's ranks, which does not stop
 * them. That tells when a round (cli/round.h) is worthwhile, and a round may end the watch. */
#include "cli/run/run.h"

#include "cli/round.h"
#include "collect/child.h"
#include "collect/progress_sampler.h"
#include "report/why.h"
#include "snapshot/file/file.h"
#include "snapshot/record.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A tick takes processor time from the job, so one that is moving gets fewer. A deadlock is seen
 * in the second tick after it. */
static const double TICK_SECONDS = 0.75, MOVING_TICK_SECONDS = 1.25;

/* Ranks that go on standing still can become deadlocked with no counter changing, as when the last
 * other thread ends. */
static const double REPEAT_SECONDS = 2;

/* Each round on other hosts is a job step or a login, and Slurm allows a job 40,000 steps. So the
 * pause between them is this share of the job's age, up to a limit. */
static const double CLUSTER_PAUSE_SHARE = 0.02, CLUSTER_PAUSE_LIMIT = 60;

struct watcher {
    const struct run_options *options;
    pid_t launcher;
    struct progress_sampler sampler;
    double started, last_movement, last_local_round, last_cluster_round;
    uint64_t local_digest, cluster_digest;
    bool has_had_second_round; /* since the cluster's digest last changed */
    bool has_warned;
    bool is_moving; /* in the last tick some rank moved, and none stood still in a call */
};

/* The round borrows `choice`. */
static struct round run_round(const struct job_choice *choice, bool spare_moving)
{
    struct round_plan plan = {
        .job = choice, .request = request_for_parts(PART_ALL), .keeps_records = true};
    plan.request.quiet = plan.request.in_process = true;
    plan.request.spare_moving = spare_moving;
    struct round round;
    round_run(&round, &plan);
    return round;
}

static bool is_deadlock(const struct round *round)
{
    return round->diagnosis && round->diagnosis->verdict == VERDICT_DEADLOCK;
}

static bool has_all_ranks(const struct round *round)
{
    return round->diagnosis && round->records.count == (size_t)round->diagnosis->size;
}

static void warn_of_unwatched_rank(int rank, pid_t pid, const char *reason)
{
    complain("cannot watch rank %d (pid %d), so a deadlock may go unnoticed: %s\nIf the "
             "recorder is the wrong one or did not reach it, see --recorder in `man mpiq`.",
             rank, pid, reason);
}

static void warn_once(struct watcher *watcher, const char *reason)
{
    if (!watcher->has_warned)
        complain("a deadlock may go unnoticed: %s.", reason);
    watcher->has_warned = true;
}

/* ---- Reporting ---- */

static void save_snapshot(const char *path, const record_vector *records)
{
    struct error error;
    struct snapshot_writer *writer = snapshot_writer_create(path, &error);
    for (size_t i = 0; writer && i < records->count; i++)
        snapshot_writer_add(writer, records->items[i]);
    if (writer && snapshot_writer_commit(writer, &error))
        complain("saved the job's state. See it with: mpiq --snapshot %s", path);
    else
        complain("%s", error.message);
}

/* Standard output is the job's. */
static void report(const struct watcher *watcher, const struct round *round)
{
    const struct invocation *invocation = watcher->options->invocation;
    if (!round->diagnosis) {
        complain("%s", round->error.message);
        return;
    }
    char *text;
    size_t size;
    FILE *out = xopen_memstream(&text, &size);
    struct report_options style = {wants_colour() && isatty(STDERR_FILENO), invocation->all};
    if (invocation->format == FORMAT_JSON)
        why_print_json(out, round->diagnosis);
    else
        why_print_text(out, round->diagnosis, &style);
    fclose(out);
    fwrite(text, 1, size, stderr); /* in one piece, among the job's own messages */
    free(text);
    if (watcher->options->snapshot)
        save_snapshot(watcher->options->snapshot, &round->records);
}

static bool is_of_whole_job(const struct round *round)
{
    for (size_t i = 0; i < round->records.count; i++)
        if (round->records.items[i]->samples.moved == TRUTH_YES)
            return false;
    return has_all_ranks(round);
}

/* Ends the round. If it has proved a deadlock, the ranks that it spared are read for the report. */
static bool report_if_deadlock(struct watcher *watcher, struct job_choice choice,
                               struct round *round)
{
    bool deadlock = is_deadlock(round);
    if (deadlock) {
        choice.ranks = (struct rank_set){0};
        struct round whole = is_of_whole_job(round) ? (struct round){0} : run_round(&choice, false);
        report(watcher, is_deadlock(&whole) ? &whole : round);
        round_deinit(&whole);
    }
    round_deinit(round);
    return deadlock;
}

/* ---- One tick ---- */

/* One job below the launcher. */
struct watched_job {
    struct job_choice choice;
    struct job_progress progress;
    bool spans_hosts;
};

static bool check_cluster(struct watcher *watcher, const struct job_choice *choice)
{
    double now = monotonic_seconds(), pause = (now - watcher->started) * CLUSTER_PAUSE_SHARE;
    if (now - watcher->last_cluster_round < pause &&
        now - watcher->last_cluster_round < CLUSTER_PAUSE_LIMIT)
        return false;
    struct round round = run_round(choice, true);
    watcher->last_cluster_round = monotonic_seconds();

    uint64_t digest = 0;
    bool all_seen = has_all_ranks(&round);
    for (size_t i = 0; i < round.records.count; i++) {
        const struct rank_record *record = round.records.items[i];
        all_seen &= is_known(record->progress) || record->exited;
        digest += progress_digest((int)i, record->progress.value);
    }
    if (!all_seen || digest != watcher->cluster_digest)
        watcher->last_movement = watcher->last_cluster_round;
    watcher->has_had_second_round &= digest == watcher->cluster_digest;
    watcher->cluster_digest = digest;

    if (all_seen && !watcher->has_had_second_round && round_run_second_if_useful(&round))
        watcher->has_had_second_round = !round.diagnosis->unread.count;
    return report_if_deadlock(watcher, *choice, &round);
}

static struct job_choice choose_local(const struct watcher *watcher, const char *id)
{
    struct job_choice choice = watcher->options->invocation->job;
    choice.source = JOB_LAUNCHER;
    choice.launcher = watcher->launcher;
    choice.job = id;
    choice.interval = 0.2; /* the ranks have stood still for a tick already */
    return choice;
}

static struct watched_job watch_job(struct watcher *watcher, const struct local_job *job)
{
    struct watched_job watched = {.choice = choose_local(watcher, job->id),
                                  .progress = progress_sampler_sample_job(&watcher->sampler, job)};
    if (job->all_here || (int)job->ranks.count >= job->size)
        return watched;
    watched.spans_hosts = watcher->options->hosts || *job->slurm.job;
    if (watched.spans_hosts) {
        watched.choice.source = watcher->options->hosts ? JOB_HOSTS : JOB_SLURM;
        watched.choice.cluster = watcher->options->hosts ? watcher->options->hosts : job->slurm.job;
    } else {
        watched.progress.moved = true; /* the others may */
        if (watched.progress.waits)
            warn_once(watcher, "some ranks are on other hosts. Name the job's hosts with --hosts");
    }
    return watched;
}

static bool check_local(struct watcher *watcher, const struct watched_job *job)
{
    struct job_choice suspects = job->choice;
    suspects.ranks = job->progress.suspects;
    struct round round = run_round(&suspects, true);
    watcher->last_local_round = monotonic_seconds();
    return report_if_deadlock(watcher, job->choice, &round);
}

/* On other hosts, only a round shows that nothing has moved. */
static bool has_stalled(const struct watcher *watcher, bool spans_hosts)
{
    double known_until = spans_hosts ? watcher->last_cluster_round : monotonic_seconds();
    return watcher->options->stall_timeout > 0 &&
           known_until - watcher->last_movement >= watcher->options->stall_timeout;
}

static void report_stall(const struct watcher *watcher, const struct watched_job *jobs,
                         size_t count)
{
    complain("nothing has moved for %g s (--stall-timeout).", watcher->options->stall_timeout);
    for (size_t i = 0; i < count; i++) {
        struct round round = run_round(&jobs[i].choice, false);
        report(watcher, &round);
        round_deinit(&round);
    }
}

static int check_jobs(struct watcher *watcher, const struct watched_job *jobs, size_t count)
{
    uint64_t digest = 0;
    bool spans_hosts = false, moved = false, waits = false;
    for (size_t i = 0; i < count; i++) {
        digest += jobs[i].progress.digest;
        spans_hosts |= jobs[i].spans_hosts;
        moved |= jobs[i].progress.moved;
        waits |= jobs[i].progress.waits;
    }
    if (moved)
        watcher->last_movement = monotonic_seconds();
    watcher->is_moving = moved && !waits;
    bool round_is_due = digest != watcher->local_digest ||
                        monotonic_seconds() - watcher->last_local_round >= REPEAT_SECONDS;
    watcher->local_digest = digest;
    for (const struct watched_job *job = jobs; job < jobs + count; job++)
        if (job->spans_hosts ? check_cluster(watcher, &job->choice)
                             : job->progress.waits && round_is_due && check_local(watcher, job))
            return STATUS_DEADLOCK;
    if (!has_stalled(watcher, spans_hosts))
        return 0;
    report_stall(watcher, jobs, count);
    return STATUS_STALLED;
}

/* srun's ranks are not below it, even on this host. collect() finds them through Slurm. */
static bool has_srun(const struct host_processes *processes, pid_t launcher)
{
    for (size_t i = 0; i < processes->all.count; i++) {
        const struct host_process *process = &processes->all.items[i];
        if (strcmp(process->name, "srun") == 0 &&
            host_process_is_below(processes, process, launcher))
            return true;
    }
    return false;
}

/* Gives the finding, or 0. */
static int watch_one_tick(struct watcher *watcher)
{
    struct local_jobs local;
    local_jobs_init(&local, &(struct job_filter){.below = &watcher->launcher, .below_count = 1});
    const struct host_process *launcher = host_process_find(&local.processes, watcher->launcher);
    if (launcher && launcher->state == 'T') /* time that the user has suspended does not count */
        watcher->last_movement = monotonic_seconds();

    VECTOR_OF(struct watched_job) jobs = {0};
    progress_sampler_begin_tick(&watcher->sampler);
    for (size_t i = 0; i < local.all.count; i++)
        *vector_append(&jobs) = watch_job(watcher, &local.all.items[i]);
    if (!jobs.count && has_srun(&local.processes, watcher->launcher))
        *vector_append(&jobs) =
            (struct watched_job){.choice = choose_local(watcher, NULL), .spans_hosts = true};

    int finding = check_jobs(watcher, jobs.items, jobs.count);
    for (size_t i = 0; i < jobs.count; i++)
        rank_set_deinit(&jobs.items[i].progress.suspects);
    free(jobs.items);
    local_jobs_deinit(&local);
    return finding;
}

int watch(const struct run_options *options, pid_t launcher)
{
    double now = monotonic_seconds();
    struct watcher watcher = {.options = options,
                              .launcher = launcher,
                              .started = now,
                              .last_movement = now,
                              .sampler.warn = warn_of_unwatched_rank};
    struct error error;
    char *plugin = own_plugin_path();
    int finding =
        progress_sampler_init(&watcher.sampler, plugin, &error) ? 0 : complain("%s", error.message);
    free(plugin);
    while (!finding) {
        usleep((watcher.is_moving ? MOVING_TICK_SECONDS : TICK_SECONDS) * 1e6);
        finding = watch_one_tick(&watcher);
    }
    if (options->keep && finding != STATUS_FAILED)
        complain("the job is still running (--keep). Look at it with `mpiq stacks --launcher %d` "
                 "or a debugger, and end it with Ctrl-C.",
                 launcher);
    progress_sampler_deinit(&watcher.sampler);
    return finding;
}
