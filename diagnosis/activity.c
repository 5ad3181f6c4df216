/* The findings that come from what ranks do outside MPI. None of them changes a verdict. */
#include "diagnosis/activity_words.h"
#include "diagnosis/candidates.h"
#include "diagnosis/passes.h"

#include <stdlib.h>
#include <string.h>

static const struct cause_kind crashed = {
    "crashed", "a rank has crashed",
    "Mend the fault at that line. Have a handler of a fatal signal end the process, so that the "
    "launcher ends the job.",
    NULL};
static const struct cause_kind thread_deadlock = {
    "thread-deadlock", "a deadlock on a mutex",
    "Unlock on every path, and take mutexes in the same order in every thread.", NULL};

static const struct finding_kind mutex_held = {
    "mutex-held", "a thread waits for a mutex",
    "Release the mutex before anything that may wait, such as a blocking MPI call."};
static const struct finding_kind exception_in_flight = {
    "exception-in-flight", "an exception is in flight",
    "Catch it before that destructor runs and call MPI_Abort, or have the destructor skip what may "
    "wait while std::uncaught_exceptions() is not 0."};
static const struct finding_kind odd_rank = {"odd-rank", "some ranks differ from the rest",
                                             "Compare their stacks with `mpiq stacks`."};
static const struct finding_kind idle_job = {
    "idle", "no rank computes or is in MPI",
    "Check what the ranks wait for. `--samples 5 --interval 10` shows whether they get further."};

const struct rank_activity *diagnosis_activity(const struct diagnosis *diagnosis, int number)
{
    /* A stopped rank may count as unread, and then has no activity of its own. */
    static const struct rank_activity stopped = {.kind = ACTIVITY_STOPPED};
    const struct rank *rank = rank_at(diagnosis->facts, number);
    return rank->stopped && rank->state == RANK_UNREAD ? &stopped : &rank->activity;
}

bool diagnosis_has_movement(const struct diagnosis *diagnosis)
{
    FOR_EACH_ITEM (rank, diagnosis->facts->ranks) {
        if (rank->moved)
            return true;
    }
    return false;
}

bool diagnosis_is_idle(const struct diagnosis *diagnosis)
{
    enum { BUSY_PERCENT = 10 };
    if (diagnosis->verdict != VERDICT_RUNNING || diagnosis_has_movement(diagnosis))
        return false;
    FOR_EACH_ITEM (rank, diagnosis->facts->ranks) {
        const struct rank_activity *activity = &rank->activity;
        bool rests = activity->kind >= FIRST_WORD && activity->kind != ACTIVITY_COMPUTING &&
                     number_or(activity->cpu_percent, 0) < BUSY_PERCENT;
        if (rank->state != RANK_EXITED && !rests)
            return false;
    }
    return true;
}

/* ---- Failures ---- */

static void say_crash(struct words *words, const struct job *job, const struct rank *rank)
{
    const struct rank_activity *activity = &rank->activity;
    say(words, "Rank %d", rank->number);
    say_activity(words, " has ", activity, true);
    if (activity->fault_function)
        say(words, " in %s", activity->fault_function);
    if (activity->fault_location)
        say(words, " at %s", activity->fault_location);
    say_text(words, ", and is still in the signal's handler");
    if (first_blocked_call(job, rank->number)) {
        say_text(words, ". It ");
        say_whereabouts(words, job, rank->number);
    }
    say_text(words, ".");
}

static void say_exception(struct words *words, const struct job *job, const struct rank *rank)
{
    const struct rank_activity *activity = &rank->activity;
    say(words, "Rank %d has thrown %s", rank->number,
        activity->exception_type ? activity->exception_type : "an exception");
    if (activity->exception_message)
        say(words, " (\"%s\")", activity->exception_message);
    say_text(words, ", and no handler has caught it yet. On the way there, in a destructor, it ");
    say_whereabouts(words, job, rank->number);
    say_text(words, ".");
}

/* These causes are certain, so they go before those that have been chosen already. */
static void put_causes_first(struct diagnosis *diagnosis, struct candidates *candidates)
{
    size_t earlier = diagnosis->findings.count;
    choose_causes(diagnosis, candidates);
    for (size_t added = 0; earlier + added < diagnosis->findings.count; added++) {
        struct finding *place = &diagnosis->findings.items[added], cause = place[earlier];
        memmove(place + 1, place, earlier * sizeof *place);
        *place = cause;
    }
}

static void find_failures(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    struct candidates candidates = {0};
    struct cases exceptions = {0}, mutexes = {0};
    bool holds_up = diagnosis->verdict != VERDICT_RUNNING || diagnosis_is_idle(diagnosis);
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        struct candidate *candidate;
        struct words *words;
        if (rank->moved)
            continue;
        if (rank->activity.kind == ACTIVITY_CRASHED &&
            (candidate = propose(&candidates, &crashed, SUPPORT_CERTAIN, number, NONE)))
            say_crash(&candidate->seen, job, rank);
        if (rank->activity.has_exception && (words = add_case(&exceptions, number, NONE)))
            say_exception(words, job, rank);
        if (rank->threads_deadlocked) {
            candidate = propose(&candidates, &thread_deadlock, SUPPORT_CERTAIN, number, NONE);
            words = candidate ? &candidate->seen : NULL;
        } else {
            words = rank->mutex_chain && holds_up ? add_case(&mutexes, number, NONE) : NULL;
        }
        if (words)
            say(words, "On rank %d, %s.", number, rank->mutex_chain);
    }
    put_causes_first(diagnosis, &candidates);
    add_finding(diagnosis, &exception_in_flight, &exceptions, FINDING_REMARK);
    add_finding(diagnosis, &mutex_held, &mutexes, FINDING_REMARK);
}

/* ---- The rank that differs ---- */

/* Ranks in MPI are alike if their stacks are. Ranks outside it are alike if they do the same. */
static bool are_alike(const struct rank *first, const struct rank *second)
{
    if (first->calls.count || second->calls.count)
        return first->stack == second->stack;
    return first->state == second->state && first->activity.kind == second->activity.kind;
}

/* The rank that more than half of the read ranks are like, if there is one; otherwise any. */
static const struct rank *most_common(const struct job *job)
{
    const struct rank *leader = NULL;
    int lead = 0;
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        if (rank->state == RANK_UNREAD)
            continue;
        leader = lead ? leader : rank;
        lead += are_alike(leader, rank) ? 1 : -1;
    }
    return leader;
}

static void say_doing(struct words *words, const struct job *job, const struct rank *rank)
{
    say_whereabouts(words, job, rank->number);
    if (first_blocked_call(job, rank->number) || rank->state == RANK_EXITED)
        return;
    say_activity(words, ", ", &rank->activity, true);
    if (*rank->location && rank->activity.kind != ACTIVITY_COMPUTING)
        say(words, ", at %s", rank->location);
}

/* With stacks alone there may be no cause to name, and the few that differ are the best lead. */
static void find_odd_ranks(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    const struct rank *usual = most_common(job);
    if (!usual || !is_held(usual) || usual->uninitialized || diagnosis_has_movement(diagnosis))
        return;
    int alike = 0, odd = 0;
    FOR_EACH_ITEM (rank, job->ranks) {
        if (rank->has_queues)
            return;
        alike += rank->state != RANK_UNREAD && are_alike(usual, rank);
        odd += rank->state != RANK_UNREAD && !are_alike(usual, rank);
    }
    struct cases cases = {0};
    for (int number = 0; alike >= 2 * odd && number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        struct words *words = rank->state != RANK_UNREAD && !are_alike(usual, rank)
                                  ? add_case(&cases, number, NONE)
                                  : NULL;
        if (!words)
            continue;
        say(words, "Rank %d ", number);
        say_doing(words, job, rank);
        say(words, ". That sets it apart from %d ranks with one stack, each of which ", alike);
        say_doing(words, job, usual);
        say_text(words, ".");
    }
    add_finding(diagnosis, &odd_rank, &cases, FINDING_REMARK);
}

static void find_idle_job(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    struct cases cases = {0};
    bool is_idle = diagnosis_is_idle(diagnosis);
    for (int number = 0; is_idle && number < job->size; number++) {
        struct words *words =
            rank_at(job, number)->state == RANK_ACTIVE ? add_case(&cases, number, NONE) : NULL;
        if (words) {
            say(words, "Rank %d ", number);
            say_doing(words, job, rank_at(job, number));
            say_text(words, ".");
        }
    }
    add_finding(diagnosis, &idle_job, &cases, FINDING_REMARK);
}

void find_activities(struct diagnosis *diagnosis)
{
    find_failures(diagnosis);
    find_odd_ranks(diagnosis);
    find_idle_job(diagnosis);
}
