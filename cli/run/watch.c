/* Decides when to take a real look at a job, and reports what ends the watch. */
#include "cli/run/run.h"

#include "collect/child.h"
#include "cli/run/glance.h"
#include "collect/sampler.h"
#include "report/why.h"
#include "snapshot/file/file.h"
#include "snapshot/record.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A round takes processor time from the job, so one that is moving gets fewer. A deadlock is seen
 * in the second round after it. */
static const double ROUND_SECONDS = 0.75, MOVING_ROUND_SECONDS = 1.25;

/* Ranks that go on standing still can become deadlocked with no counter changing, as when the last
 * other thread ends. */
static const double SECOND_LOOK_SECONDS = 2;

/* Each look at other hosts is a job step or a login, and Slurm allows a job 40,000 steps. So the
 * pause between them is this share of the job's age, up to a limit. */
static const double CLUSTER_PAUSE_SHARE = 0.02, CLUSTER_PAUSE_LIMIT = 60;

struct watcher {
    const struct run_options *options;
    pid_t launcher;
    struct glancer glancer;
    double started, last_movement, last_local_look, last_cluster_look;
    uint64_t local_digest, cluster_digest;
    bool has_read_twice; /* since the cluster's digest last changed */
    bool has_warned;
    bool is_moving; /* in the last round some rank moved, and none stood still in a call */
};

struct look {
    json_t *records;             /* NULL if the job could not be read */
    struct diagnosis *diagnosis; /* likewise */
    struct error error;
};

static void look_deinit(struct look *look)
{
    json_decref(look->records);
    if (look->diagnosis)
        diagnosis_destroy(look->diagnosis);
}

/* Lets saved records prove what the two looks together do: that these ranks stood still at once. */
static void join_looks(json_t *records, const struct diagnosis *earlier)
{
    char id[LOOK_ID_SIZE];
    look_id_create(id);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (diagnosis_has_stood_still(earlier, record))
            json_object_set_new(json_object_get(record, "looks"), "id", json_string(id));
    }
}

/* `earlier` may be NULL. */
static struct look take_look(const struct job_choice *choice, bool spare_moving,
                             const struct diagnosis *earlier)
{
    struct gather_request request = {.parts = PART_ALL,
                                     .two_looks = true,
                                     .quiet = true,
                                     .spare_moving = spare_moving,
                                     .in_process = true};
    struct gather_totals totals;
    struct look look = {0};
    look.records = gather_all(choice, &request, &totals, &look.error);
    if (look.records) {
        look.diagnosis = earlier ? diagnosis_create_after(earlier) : diagnosis_create();
        for (size_t i = 0; i < json_array_size(look.records); i++)
            diagnosis_add(look.diagnosis, json_array_get(look.records, i));
        diagnosis_finish(look.diagnosis);
        if (earlier)
            join_looks(look.records, earlier);
    }
    return look;
}

static bool is_deadlock(const struct look *look)
{
    return look->diagnosis && look->diagnosis->verdict == VERDICT_DEADLOCK;
}

static void warn_once(struct watcher *watcher, const char *reason)
{
    if (!watcher->has_warned)
        complain("a deadlock may go unnoticed: %s.", reason);
    watcher->has_warned = true;
}

/* ---- Reporting ---- */

static void save_snapshot(const char *path, const json_t *records)
{
    struct error error;
    struct snapshot_writer *writer = snapshot_writer_create(path, &error);
    for (size_t i = 0; writer && i < json_array_size(records); i++)
        snapshot_writer_add(writer, json_array_get(records, i));
    if (writer && snapshot_writer_commit(writer, &error))
        complain("saved the job's state. See it with: mpiq --snapshot %s", path);
    else
        complain("%s", error.message);
}

/* Standard output is the job's. */
static void report(const struct watcher *watcher, const struct look *look)
{
    const struct invocation *invocation = watcher->options->invocation;
    if (!look->diagnosis) {
        complain("%s", look->error.message);
        return;
    }
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        exit(complain("out of memory"));
    struct report_options style = {wants_colour() && isatty(STDERR_FILENO), invocation->all};
    if (invocation->format == FORMAT_JSON)
        why_print_json(out, look->diagnosis);
    else
        why_print_text(out, look->diagnosis, &style);
    fclose(out);
    fwrite(text, 1, size, stderr); /* in one piece, among the job's own messages */
    free(text);
    if (watcher->options->snapshot)
        save_snapshot(watcher->options->snapshot, look->records);
}

static bool is_of_whole_job(const struct look *look)
{
    for (size_t i = 0; i < json_array_size(look->records); i++)
        if (member_flag(json_object_get(json_array_get(look->records, i), "looks"), "moved"))
            return false;
    return json_array_size(look->records) == (size_t)look->diagnosis->size;
}

/* Ends the look. If it has proved a deadlock, the ranks that it spared are read for the report. */
static bool report_if_deadlock(struct watcher *watcher, struct job_choice choice, struct look *look)
{
    bool deadlock = is_deadlock(look);
    if (deadlock) {
        choice.ranks = (struct rank_set){0};
        struct look whole =
            is_of_whole_job(look) ? (struct look){0} : take_look(&choice, false, NULL);
        report(watcher, is_deadlock(&whole) ? &whole : look);
        look_deinit(&whole);
    }
    look_deinit(look);
    return deadlock;
}

/* ---- One round ---- */

/* One job below the launcher. */
struct watched_job {
    struct job_choice choice;
    struct job_glance glance;
    bool spans_hosts;
};

static bool check_cluster(struct watcher *watcher, const struct job_choice *choice)
{
    double now = monotonic_seconds(), pause = (now - watcher->started) * CLUSTER_PAUSE_SHARE;
    if (now - watcher->last_cluster_look < pause &&
        now - watcher->last_cluster_look < CLUSTER_PAUSE_LIMIT)
        return false;
    struct look look = take_look(choice, true, NULL);
    watcher->last_cluster_look = monotonic_seconds();

    uint64_t digest = 0;
    bool all_seen = look.diagnosis && json_array_size(look.records) == (size_t)look.diagnosis->size;
    for (size_t i = 0; i < json_array_size(look.records); i++) {
        const json_t *record = json_array_get(look.records, i);
        const char *progress = member_text(record, "progress");
        all_seen &= *progress || member_flag(record, "exited");
        digest += progress_digest((int)i, strtoull(progress, NULL, 16));
    }
    if (!all_seen || digest != watcher->cluster_digest)
        watcher->last_movement = watcher->last_cluster_look;
    watcher->has_read_twice &= digest == watcher->cluster_digest;
    watcher->cluster_digest = digest;

    /* Hosts are read each in its own time, and only a second round orders them. */
    if (all_seen && look.diagnosis->wants_second_reading && !watcher->has_read_twice) {
        struct look first = look;
        look = take_look(choice, false, first.diagnosis);
        watcher->has_read_twice = look.diagnosis && !look.diagnosis->unread.count;
        look_deinit(&first);
    }
    return report_if_deadlock(watcher, *choice, &look);
}

static struct job_choice choose_local(const struct watcher *watcher, const char *id)
{
    struct job_choice choice = watcher->options->invocation->job;
    choice.source = JOB_LAUNCHER;
    choice.launcher = watcher->launcher;
    choice.job = id;
    choice.interval = 0.2; /* the ranks have stood still for a round already */
    return choice;
}

static struct watched_job watch_job(struct watcher *watcher, const struct local_job *job)
{
    struct watched_job watched = {.choice = choose_local(watcher, job->id),
                                  .glance = glance_at_job(&watcher->glancer, job)};
    if (job->all_here || (int)job->ranks.count >= job->size)
        return watched;
    watched.spans_hosts = watcher->options->hosts || *job->slurm.job;
    if (watched.spans_hosts) {
        watched.choice.source = watcher->options->hosts ? JOB_HOSTS : JOB_SLURM;
        watched.choice.cluster = watcher->options->hosts ? watcher->options->hosts : job->slurm.job;
    } else {
        watched.glance.moved = true; /* the others may */
        if (watched.glance.waits)
            warn_once(watcher, "some ranks are on other hosts. Name the job's hosts with --hosts");
    }
    return watched;
}

static bool check_local(struct watcher *watcher, const struct watched_job *job)
{
    struct job_choice suspects = job->choice;
    suspects.ranks = job->glance.suspects;
    struct look look = take_look(&suspects, true, NULL);
    watcher->last_local_look = monotonic_seconds();
    return report_if_deadlock(watcher, job->choice, &look);
}

/* On other hosts, only a look shows that nothing has moved. */
static bool has_stalled(const struct watcher *watcher, bool spans_hosts)
{
    double known_until = spans_hosts ? watcher->last_cluster_look : monotonic_seconds();
    return watcher->options->stall_timeout > 0 &&
           known_until - watcher->last_movement >= watcher->options->stall_timeout;
}

static void report_stall(const struct watcher *watcher, const struct watched_job *jobs,
                         size_t count)
{
    complain("nothing has moved for %g s (--stall-timeout).", watcher->options->stall_timeout);
    for (size_t i = 0; i < count; i++) {
        struct look look = take_look(&jobs[i].choice, false, NULL);
        report(watcher, &look);
        look_deinit(&look);
    }
}

static int check_jobs(struct watcher *watcher, const struct watched_job *jobs, size_t count)
{
    uint64_t digest = 0;
    bool spans_hosts = false, moved = false, waits = false;
    for (size_t i = 0; i < count; i++) {
        digest += jobs[i].glance.digest;
        spans_hosts |= jobs[i].spans_hosts;
        moved |= jobs[i].glance.moved;
        waits |= jobs[i].glance.waits;
    }
    if (moved)
        watcher->last_movement = monotonic_seconds();
    watcher->is_moving = moved && !waits;
    bool look_is_due = digest != watcher->local_digest ||
                       monotonic_seconds() - watcher->last_local_look >= SECOND_LOOK_SECONDS;
    watcher->local_digest = digest;
    for (const struct watched_job *job = jobs; job < jobs + count; job++)
        if (job->spans_hosts ? check_cluster(watcher, &job->choice)
                             : job->glance.waits && look_is_due && check_local(watcher, job))
            return STATUS_DEADLOCK;
    if (!has_stalled(watcher, spans_hosts))
        return 0;
    report_stall(watcher, jobs, count);
    return STATUS_STALLED;
}

/* srun's ranks are not below it, even on this host. gather finds them through Slurm. */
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
static int watch_one_round(struct watcher *watcher)
{
    struct local_jobs local;
    local_jobs_init(&local, &(struct job_filter){.below = &watcher->launcher, .below_count = 1});
    const struct host_process *launcher = host_process_find(&local.processes, watcher->launcher);
    if (launcher && launcher->state == 'T') /* time that the user has suspended does not count */
        watcher->last_movement = monotonic_seconds();

    VECTOR_OF(struct watched_job) jobs = {0};
    glancer_begin_round(&watcher->glancer);
    for (size_t i = 0; i < local.all.count; i++)
        *vector_append(&jobs) = watch_job(watcher, &local.all.items[i]);
    if (!jobs.count && has_srun(&local.processes, watcher->launcher))
        *vector_append(&jobs) =
            (struct watched_job){.choice = choose_local(watcher, NULL), .spans_hosts = true};

    int finding = check_jobs(watcher, jobs.items, jobs.count);
    for (size_t i = 0; i < jobs.count; i++)
        rank_set_deinit(&jobs.items[i].glance.suspects);
    free(jobs.items);
    local_jobs_deinit(&local);
    return finding;
}

int watch(const struct run_options *options, pid_t launcher)
{
    double now = monotonic_seconds();
    struct watcher watcher = {
        .options = options, .launcher = launcher, .started = now, .last_movement = now};
    struct error error;
    int finding = glancer_init(&watcher.glancer, &error) ? 0 : complain("%s", error.message);
    while (!finding) {
        usleep((watcher.is_moving ? MOVING_ROUND_SECONDS : ROUND_SECONDS) * 1e6);
        finding = watch_one_round(&watcher);
    }
    if (options->keep && finding != STATUS_FAILED)
        complain("the job is still running (--keep). Look at it with `mpiq stacks --launcher %d` "
                 "or a debugger, and end it with Ctrl-C.",
                 launcher);
    glancer_deinit(&watcher.glancer);
    return finding;
}
