#include "diagnosis/worlds.h"

#include "diagnosis/findings.h"

#include <stdlib.h>
#include <string.h>

/* What a record says of its rank's place among the worlds. */
struct world_notes {
    const char *foreign_launcher, *own_launcher; /* the first is NULL if the launcher fits */
    bool no_other_job;
    int64_t mpi_child;
};

struct spawned_job {
    const char *id;
    int size;
};

struct worlds {
    HASH_TABLE_OF(int, struct world_notes) notes;   /* by rank */
    HASH_TABLE_OF(int, struct spawned_job) spawned; /* by the number of its first rank */
    int first_spawned;                              /* the ranks below this are the parent's */
};

static struct worlds *worlds_of(struct job *job)
{
    if (!job->worlds) {
        job->worlds = xcalloc(1, sizeof *job->worlds);
        job->worlds->first_spawned = RANK_LIMIT;
    }
    return job->worlds;
}

void worlds_destroy(struct worlds *worlds)
{
    if (!worlds)
        return;
    hash_deinit(&worlds->notes);
    hash_deinit(&worlds->spawned);
    free(worlds);
}

static void note_spawned_job(struct job *job, const struct world_record *world, int number)
{
    int64_t rank = number_or(world->rank, -1), size = number_or(world->size, 0);
    if (rank < 0 || rank > number || rank >= size || size > job->size - (number - rank))
        return;
    struct worlds *worlds = worlds_of(job);
    int first = number - (int)rank;
    *hash_insert(&worlds->spawned, NULL, first) =
        (struct spawned_job){text_intern(&job->texts, world->spawned_job), (int)size};
    worlds->first_spawned = first < worlds->first_spawned ? first : worlds->first_spawned;
}

void worlds_add_record(struct job *job, const struct rank_record *record, int number)
{
    const struct world_record *world = &record->world;
    if (world->spawned_job)
        note_spawned_job(job, world, number);
    FOR_EACH_ITEM (comm, record->communicators) {
        int64_t outside = number_or(comm->outside_members, 0);
        struct view *view = outside > 0 && outside < RANK_LIMIT
                                ? view_of(job, text_intern(&job->texts, or_empty(comm->id)), number)
                                : NULL;
        if (view) {
            view->outside_members = (int)outside;
            view->is_between_jobs = comm->remote_group && text_is_known(comm->group);
            worlds_of(job);
        }
    }
    if (!world->foreign_launcher && !record->no_other_job && !is_known(record->mpi_child))
        return;
    struct world_notes *notes = hash_insert(&worlds_of(job)->notes, NULL, number);
    notes->no_other_job = record->no_other_job;
    notes->mpi_child = number_or(record->mpi_child, 0);
    if (world->foreign_launcher) {
        notes->foreign_launcher = text_intern(&job->texts, world->foreign_launcher);
        notes->own_launcher = text_intern(&job->texts, or_empty(world->own_launcher));
    }
}

static struct world_notes notes_of(const struct job *job, int number)
{
    const struct world_notes *notes = hash_find(&job->worlds->notes, number);
    return notes ? *notes : (struct world_notes){0};
}

/* Adds a finding before all the others. */
static void add_leading_cause(struct diagnosis *diagnosis, const struct finding_kind *kind,
                              struct cases *cases, enum support support)
{
    if (!cases->count)
        return;
    add_finding(diagnosis, kind, cases, FINDING_CAUSE);
    struct finding *findings = diagnosis->findings.items;
    struct finding newest = findings[diagnosis->findings.count - 1];
    memmove(findings + 1, findings, (diagnosis->findings.count - 1) * sizeof *findings);
    newest.support = support;
    findings[0] = newest;
}

static void drop_findings(struct diagnosis *diagnosis, bool (*is_dropped)(const struct finding *))
{
    size_t kept = 0;
    FOR_EACH_ITEM (finding, diagnosis->findings) {
        if (is_dropped(finding))
            finding_deinit(finding);
        else
            diagnosis->findings.items[kept++] = *finding;
    }
    diagnosis->findings.count = kept;
}

static bool is_cause(const struct finding *finding)
{
    return finding->role == FINDING_CAUSE;
}

/* Such a gap only says that mpiq cannot see what a rank waits for. */
static bool is_about_opaque_wait(const struct finding *finding)
{
    return finding->role == FINDING_GAP &&
           (!strcmp(finding->kind, "opaque-request") || !strcmp(finding->kind, "opaque-call"));
}

/* ---- Another MPI's launcher ---- */

static const char *launcher_advice(struct job *job, struct world_notes notes)
{
    struct words words = {0};
    if (!strcmp(notes.foreign_launcher, "srun"))
        say_text(&words, "Give srun the --mpi that the program's MPI was built for, such as pmix "
                         "or pmi2 (`srun --mpi=list` shows them). Or start it with ");
    else
        say_text(&words, "Start it with ");
    if (*notes.own_launcher)
        say(&words, "%s, which belongs to the program's MPI.", notes.own_launcher);
    else
        say_text(&words, "the mpiexec that was installed with the program's MPI.");
    const char *advice = text_intern(&job->texts, words.text);
    free(words_take(&words));
    return advice;
}

static void find_foreign_launcher(struct diagnosis *diagnosis)
{
    struct job *job = diagnosis->facts;
    struct finding_kind kind = {"foreign-launcher", "the launcher does not fit the MPI", NULL};
    struct cases cases = {0};
    bool is_stuck = false;
    for (int number = 0; number < job->size; number++) {
        struct world_notes notes = notes_of(job, number);
        if (!notes.foreign_launcher)
            continue;
        is_stuck |= rank_at(job, number)->stuck;
        struct words *words = add_case(&cases, number, NONE);
        if (!words)
            continue;
        say(words,
            "The %d processes were started by %s, and %s did not recognise that launcher. "
            "So each is rank 0 of 1, alone in its own MPI_COMM_WORLD. This report numbers "
            "them as the launcher does.",
            job->size, *notes.foreign_launcher ? notes.foreign_launcher : "a launcher",
            *diagnosis->runtime ? diagnosis->runtime : "their MPI");
        kind.fix = launcher_advice(job, notes);
    }
    cases.count = cases.count > 0; /* it is one mistake, however many ranks it has */
    if (!is_stuck || diagnosis->verdict == VERDICT_RUNNING) {
        add_finding(diagnosis, &kind, &cases, FINDING_REMARK);
        return;
    }
    /* Whatever else seems wrong with a rank that is alone follows from that. */
    drop_findings(diagnosis, is_cause);
    add_leading_cause(diagnosis, &kind, &cases, SUPPORT_CERTAIN);
}

/* ---- Spawned jobs ---- */

static const struct finding_kind spawned_job_ended = {
    "spawned-job-ended", "a spawned job has ended",
    "Look in the job's output for why it ended early. On an error, have it tell the other side or "
    "call MPI_Abort."};
static const struct finding_kind parent_job_ended = {
    "parent-job-ended", "the parent job has ended",
    "Have the parent tell the jobs that it has spawned to stop, before it calls MPI_Finalize."};
static const struct finding_kind spawned_jobs = {
    "spawned-jobs", "spawned jobs were read too",
    "Compare the calls of both sides: mpiq does not match messages between jobs."};

/* A call's wait for another job. */
struct outside_wait {
    int rank;
    const struct operation *transfer; /* NULL in a collective */
    const struct view *view;
};

static bool leads_outside(const struct job *job, const struct operation *operation)
{
    if (!is_transfer(operation) || operation->view == NONE)
        return false;
    const struct view *view = &job->views.items[operation->view];
    /* A wildcard on a merged communicator may be served by this job's own ranks. */
    return view->outside_members &&
           (operation->peer == UNTOLD || (operation->peer == ANY && view->is_between_jobs));
}

/* `view` is NULL in the result unless only another job can end the call. */
static struct outside_wait outside_wait_of(const struct job *job, const struct call *call)
{
    struct outside_wait wait = {.rank = call->rank};
    if (call->view != NONE && job->views.items[call->view].outside_members &&
        is_collective(call->step.type.class)) {
        wait.view = &job->views.items[call->view];
        return wait;
    }
    FOR_SPAN (i, call->awaited) {
        const struct awaited *awaited = &job->awaited.items[i];
        const struct operation *operation = &job->operations.items[awaited->operation];
        if (!awaited->likely || !is_incomplete(operation))
            continue;
        if (!leads_outside(job, operation) && call->step.type.class == CALL_WAIT_ANY)
            return (struct outside_wait){0};
        if (leads_outside(job, operation) && !wait.view) {
            wait.view = &job->views.items[operation->view];
            wait.transfer = operation->internal ? NULL : operation;
        }
    }
    return wait;
}

static bool is_gone(const struct job *job, int number)
{
    const struct rank *rank = rank_at(job, number);
    return rank->state == RANK_EXITED || rank->finalizing;
}

/* A rank of `ranks` whose end leaves the wait without an answer, or NONE. A wildcard receive needs
 * all of them to be gone, and a collective any. */
static int gone_peer_among(struct job *job, const struct outside_wait *wait, struct span ranks)
{
    const struct operation *transfer = wait->transfer;
    bool is_whole_job = wait->view->outside_members == ranks.count;
    if (transfer && wait->view->is_between_jobs && is_whole_job && transfer->peer_position >= 0 &&
        transfer->peer_position < ranks.count)
        ranks = (struct span){ranks.first + transfer->peer_position, 1};
    if (!spend(job, ranks.count))
        return NONE;
    int gone = NONE;
    FOR_SPAN (number, ranks) {
        if (is_gone(job, number))
            gone = gone == NONE ? number : gone;
        else if (transfer || !is_whole_job)
            return NONE;
    }
    return gone;
}

/* Nothing ties a communicator to a job. So the peer has ended only if it has in every job that the
 * communicator may lead to. *peer is then a rank that was read, or NONE if the job is no more. */
static bool has_peer_ended(struct job *job, const struct outside_wait *wait, int *peer)
{
    const struct worlds *worlds = job->worlds;
    int own = wait->rank;
    *peer = NONE;
    if (!notes_of(job, own).no_other_job || (int)job->ranks.count < job->size ||
        !spend(job, worlds->spawned.count))
        return false;
    if (own >= worlds->first_spawned) {
        *peer = gone_peer_among(job, wait, (struct span){0, worlds->first_spawned});
        if (*peer == NONE)
            return false;
    }
    FOR_EACH_ITEM (entry, worlds->spawned) {
        struct span ranks = {entry->key, entry->value.size};
        bool is_own = own >= ranks.first && own < ranks.first + ranks.count;
        if (is_own)
            continue;
        int gone = gone_peer_among(job, wait, ranks);
        if (gone == NONE)
            return false;
        *peer = *peer == NONE && worlds->spawned.count == 1 ? gone : *peer;
    }
    return true;
}

bool needs_ended_job(struct job *job, const struct operation *transfer)
{
    if (!job->worlds || transfer->internal || !leads_outside(job, transfer))
        return false;
    struct outside_wait wait = {transfer->rank, transfer, &job->views.items[transfer->view]};
    int peer;
    return has_peer_ended(job, &wait, &peer);
}

static void say_ended_job(struct words *words, const struct job *job, const struct call *call,
                          const struct outside_wait *wait, int peer)
{
    say(words, "Rank %d waits in %s", call->rank, *call->step.name ? call->step.name : "MPI");
    if (*call->location)
        say(words, " at %s", call->location);
    if (wait->transfer) {
        say_text(words, wait->transfer->kind == OP_SEND ? " to send " : " for a message ");
        say_envelope(words, job, wait->transfer, NULL);
    } else {
        say(words, " on %s, which has members in another job", wait->view->label);
    }
    if (peer == NONE) {
        say_text(words, ". The launcher has no process of that job at work any more, so it has "
                        "ended, unless it was launched apart and joined with MPI_Comm_connect.");
        return;
    }
    say(words, ". On that side, rank %d of this report ", peer);
    say_whereabouts(words, job, peer);
    say_text(words, " and will send and receive nothing more.");
}

static void find_ended_jobs(struct diagnosis *diagnosis)
{
    struct job *job = diagnosis->facts;
    struct cases spawned_cases = {0}, parent_cases = {0};
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        const struct call *call = first_blocked_call(job, number);
        if (!call || rank->moved || rank->finalizing)
            continue;
        struct outside_wait wait = outside_wait_of(job, call);
        int peer;
        if (!wait.view || (wait.transfer && !is_unmatched(wait.transfer->state)) ||
            !has_peer_ended(job, &wait, &peer))
            continue;
        bool is_parent = peer == NONE ? strstr(wait.view->label, "MPI_COMM_PARENT") != NULL
                                      : peer < job->worlds->first_spawned;
        struct words *words = add_case(is_parent ? &parent_cases : &spawned_cases, number, peer);
        if (words)
            say_ended_job(words, job, call, &wait, peer);
    }
    if (parent_cases.count || spawned_cases.count)
        drop_findings(diagnosis, is_about_opaque_wait);
    add_leading_cause(diagnosis, &parent_job_ended, &parent_cases, SUPPORT_SHOWN);
    add_leading_cause(diagnosis, &spawned_job_ended, &spawned_cases, SUPPORT_SHOWN);
}

static void tell_of_spawned_jobs(struct diagnosis *diagnosis)
{
    enum { JOBS_NAMED = 4 };
    const struct job *job = diagnosis->facts;
    struct cases cases = {0};
    int named = 0;
    for (int number = 0; number < job->size; number++) {
        const struct spawned_job *spawned = hash_find(&job->worlds->spawned, number);
        if (!spawned)
            continue;
        cases.count = 1;
        for (int i = 0; i < spawned->size; i++)
            *vector_append(&cases.ranks) = number + i;
        int first = number;
        number += spawned->size - 1;
        if (++named > JOBS_NAMED)
            continue;
        if (first == number)
            say(&cases.words, "Rank %d is rank 0", first);
        else
            say(&cases.words, "Ranks %d-%d are ranks 0-%d", first, number, number - first);
        say(&cases.words, " of the spawned job %s. ", spawned->id);
    }
    if (named > JOBS_NAMED)
        say(&cases.words, "%d more jobs follow those. ", named - JOBS_NAMED);
    if (named)
        say_text(&cases.words, "Each job has an MPI_COMM_WORLD of its own.");
    add_finding(diagnosis, &spawned_jobs, &cases, FINDING_REMARK);
}

/* ---- A rank's own children ---- */

static void find_mpi_children(struct diagnosis *diagnosis)
{
    static const struct finding_kind kind = {
        "child-loads-mpi", "a rank's child process has loaded MPI again",
        "Keep MPI out of child processes. The workers of a Python pool import the script afresh, "
        "so import mpi4py under `if __name__ == \"__main__\":`."};
    const struct job *job = diagnosis->facts;
    struct cases cases = {0};
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        int64_t child = notes_of(job, number).mpi_child;
        struct words *words = child > 0 && rank->state == RANK_ACTIVE && !rank->moved
                                  ? add_case(&cases, number, NONE)
                                  : NULL;
        if (words)
            say(words,
                "Rank %d is outside MPI, and its child (pid %lld) runs a program that has loaded "
                "MPI too. The child has inherited the rank's identity, so MPI_Init would fail or "
                "hang there.",
                number, (long long)child);
    }
    add_finding(diagnosis, &kind, &cases, FINDING_REMARK);
}

void find_world_findings(struct diagnosis *diagnosis)
{
    if (!diagnosis->facts->worlds)
        return;
    find_ended_jobs(diagnosis);
    find_foreign_launcher(diagnosis);
    tell_of_spawned_jobs(diagnosis);
    find_mpi_children(diagnosis);
}
