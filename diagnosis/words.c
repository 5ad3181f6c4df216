#include "diagnosis/words.h"

#include "diagnosis/activity_words.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS_NAMED = 5, OPERATIONS_NAMED = 2 };

void say_ranks(struct words *words, const struct rank_set *ranks)
{
    say_text(words, ranks->count == 1 ? "rank " : "ranks ");
    for (size_t i = 0; i < ranks->runs.count && i < RUNS_NAMED; i++) {
        const struct rank_run *run = &ranks->runs.items[i];
        say(words, "%s%d", i ? "," : "", run->first);
        if (run->count > 1)
            say(words, "-%d", run->first + run->count - 1);
    }
    if (ranks->runs.count > RUNS_NAMED)
        say(words, ",... (%d in all)", ranks->count);
}

char *ranks_in_words(const struct rank_set *ranks)
{
    struct words words = {0};
    say_ranks(&words, ranks);
    return words_take(&words);
}

static void say_number(struct words *words, const char *noun, int number)
{
    if (number == ANY)
        say(words, "any %s", noun);
    else if (number <= UNTOLD)
        say(words, "an unknown %s", noun);
    else
        say(words, "%s %d", noun, number);
}

void say_tag(struct words *words, int tag)
{
    say_number(words, "tag", tag);
}

void say_peer(struct words *words, int peer)
{
    if (peer == NOBODY)
        say_text(words, "MPI_PROC_NULL");
    else
        say_number(words, "rank", peer);
}

const char *view_label(const struct job *job, int view)
{
    return view == NONE ? "an unknown communicator" : job->views.items[view].label;
}

void say_envelope(struct words *words, const struct job *job, const struct operation *operation,
                  const char *peers)
{
    say_text(words, operation->kind == OP_SEND ? "to " : "from ");
    bool is_outside = operation->peer == UNTOLD && operation->peer_position >= 0 &&
                      operation->view != NONE && job->views.items[operation->view].outside_members;
    if (is_outside && !peers)
        say(words, "rank %d (in another job)", operation->peer_position);
    else if (peers)
        say_text(words, peers);
    else
        say_peer(words, operation->peer);
    say_text(words, ", ");
    say_tag(words, operation->tag);
    if (operation->kind != OP_RECEIVE && operation->bytes >= 0)
        say(words, ", %s", size_text(operation->bytes).text);
    say(words, ", on %s", view_label(job, operation->view));
    if (!peers && !is_outside && operation->peer_position >= 0 &&
        operation->peer_position != operation->peer)
        say(words, " (where that is rank %d)", operation->peer_position);
}

static void say_collective(struct words *words, const struct job *job, int view_index,
                           const struct step *step, int absent)
{
    if (view_index != NONE)
        say(words, " on %s", job->views.items[view_index].label);
    if (step->root >= 0)
        say(words, step->type.class == CALL_LOCK ? ", target %d" : ", root %d", step->root);
    if (absent == NONE || step->type.class == CALL_EPOCH)
        return;
    const struct rank_set *ranks = &job->sets.items[absent].dense;
    bool one = ranks->count == 1;
    say_text(words, ": ");
    say_ranks(words, ranks);
    /* Without counts, a member of a collective that need not synchronise may have left it. */
    if (step->sequence > 0 || !job->sets.items[absent].any)
        say_text(words, one ? " has not arrived" : " have not arrived");
    else
        say_text(words, one ? " is elsewhere" : " are elsewhere");
}

static void say_operation(struct words *words, const struct job *job, const struct call *call,
                          const struct operation *operation, const char *peers)
{
    bool plain = is_single_transfer(call->step.type.class);
    if (operation->kind == OP_COLLECTIVE) {
        const struct step *step = &job->steps.items[operation->step];
        say_text(words, *step->name ? step->name : "a nonblocking collective");
        say_collective(words, job, operation->view, step, operation->absent);
    } else if (!is_transfer(operation)) {
        say_text(words, operation->kind == OP_GENERALIZED ? "a generalized request" : "a request");
    } else {
        say_text(words, plain ? "" : operation->kind == OP_SEND ? "a send " : "a receive ");
        say_envelope(words, job, operation, peers);
        if (operation->kind == OP_SEND && !has_firm_doubt(operation->doubts) &&
            !operation->from_arguments)
            say_text(words, ": no receive matches it");
        else if (operation->state == OP_MATCHED)
            say_text(words, ": matched, data still moving");
    }
}

static const struct operation *shown_at(const struct job *job, int awaited)
{
    const struct operation *operation =
        &job->operations.items[job->awaited.items[awaited].operation];
    return job->awaited.items[awaited].shown && !operation->internal ? operation : NULL;
}

const struct operation *first_shown(const struct job *job, const struct call *call)
{
    if (!call || waits_for_group(call->step.type.class))
        return NULL;
    FOR_SPAN (i, call->awaited) {
        if (shown_at(job, i))
            return shown_at(job, i);
    }
    return NULL;
}

void say_call(struct words *words, const struct job *job, const struct call *call,
              enum detail detail, const char *peers)
{
    enum call_class class = call->step.type.class;
    say_text(words, *call->step.name ? call->step.name : "inside MPI");
    if (detail == DETAIL_NAME_ONLY || class == CALL_FINALIZE)
        return;
    say_text(words, class == CALL_POLL ? " (polling)" : "");
    if (!call->blocked && !call->polls)
        return;
    if (waits_for_group(class)) {
        say_collective(words, job, call->view, &call->step, call->absent);
        if (call->holder != NONE)
            say(words, ": rank %d holds the lock", call->holder);
    } else {
        int count = 0, named = detail == DETAIL_EXACT ? OPERATIONS_NAMED : 1;
        FOR_SPAN (i, call->awaited) {
            if (!shown_at(job, i) || count++ >= named)
                continue;
            bool plain = is_single_transfer(class);
            say_text(words, count > 1 ? (call->any ? "; or " : "; and ") : plain ? " " : " for ");
            say_operation(words, job, call, shown_at(job, i),
                          detail == DETAIL_EXACT ? NULL : peers);
        }
        if (count > named)
            say(words, "; %s %d more", call->any ? "or" : "and", count - named);
    }
}

void say_state(struct words *words, const struct rank *rank, enum detail detail)
{
    if (rank->state == RANK_EXITED) {
        say_text(words, "has exited");
    } else if (rank->state == RANK_UNREAD) {
        say_text(words, "not read");
        if (*rank->error && detail == DETAIL_EXACT)
            say(words, ": %s", rank->error);
    } else {
        say_text(words, rank->finalized ? "past MPI_Finalize" : "outside MPI");
        if (detail != DETAIL_NAME_ONLY)
            say_activity(words, ", ", &rank->activity, detail == DETAIL_EXACT);
        if (*rank->function && detail != DETAIL_NAME_ONLY)
            say(words, ", in %s", rank->function);
    }
}

const struct call *first_blocked_call(const struct job *job, int rank)
{
    FOR_SPAN (i, rank_at(job, rank)->calls) {
        if (job->calls.items[i].blocked || job->calls.items[i].polls)
            return &job->calls.items[i];
    }
    return NULL;
}

void say_whereabouts(struct words *words, const struct job *job, int number)
{
    const struct call *call = first_blocked_call(job, number);
    if (call) {
        say(words, "is in %s", *call->step.name ? call->step.name : "MPI");
        if (*call->location)
            say(words, " at %s", call->location);
        else if (*frame_numbered(&job->frames, call->caller.frame)->place)
            say(words, ", called from %s", frame_numbered(&job->frames, call->caller.frame)->place);
    } else {
        say_text(words, rank_at(job, number)->state == RANK_EXITED ? "" : "is ");
        say_state(words, rank_at(job, number), DETAIL_NAME_ONLY);
    }
}

char *diagnosis_queues(const struct diagnosis *diagnosis, int rank, int limit)
{
    static const char *const kinds[] = {
        [OP_SEND] = "send", [OP_RECEIVE] = "receive", [OP_MESSAGE] = "unexpected"};
    static const char *const states[] = {[OP_UNOBSERVED] = "",
                                         [OP_PENDING] = "",
                                         [OP_MATCHED] = " (matched)",
                                         [OP_COMPLETE] = " (complete)"};
    const struct job *job = diagnosis->facts;
    struct words words = {0};
    int count = 0;
    for (size_t i = 0; i < job->operations.count; i++) {
        const struct operation *operation = &job->operations.items[i];
        if (operation->rank != rank || !(is_transfer(operation) || operation->kind == OP_MESSAGE) ||
            operation->internal || operation->from_arguments || operation->state == OP_INACTIVE ||
            count++ >= limit)
            continue;
        bool deduced = operation->kind == OP_MESSAGE && !rank_at(job, rank)->sees_matching;
        say(&words, "%s ",
            deduced            ? "not yet received"
            : operation->probe ? "probe"
                               : kinds[operation->kind]);
        say_envelope(&words, job, operation, NULL);
        say(&words, "%s\n", states[operation->state]);
    }
    if (count > limit)
        say(&words, "and %d more\n", count - limit);
    if (!rank_at(job, rank)->has_queues)
        say_text(&words, "cannot be read\n");
    return words_take(&words);
}
