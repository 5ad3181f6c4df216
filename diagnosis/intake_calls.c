/* The calls that a rank's threads are in, from the runtime's list joined to the stacks. */
#include "diagnosis/intake.h"

#include <string.h>

/* Stacks are searched for each call, and operations for each thread; this keeps both bounded. */
enum { THREAD_LIMIT = 1024 };

void await(struct job *job, struct call *call, int operation, bool likely)
{
    *vector_append(&job->awaited) = (struct awaited){operation, likely, false};
    call->awaited.count++;
}

static struct call *add_call(struct intake *intake, const json_t *named, const json_t *thread)
{
    struct job *job = intake->job;
    struct call *call = vector_append(&job->calls);
    *call = (struct call){.rank = intake->rank->number,
                          .member = NONE,
                          .thread = member_integer(thread, "id", 0),
                          .location = intake_text(intake, named, "location"),
                          .communicator = job->empty,
                          .step = intake_step(intake, named, "sequence"),
                          .doubt = DOUBT_OPAQUE_CALL,
                          .awaited.first = (int)job->awaited.count,
                          .absent = NONE,
                          .holder = NONE};
    call->blocked = call->step.type.class > CALL_POLL;
    call->any = call->step.type.class == CALL_WAIT_ANY;
    intake->rank->calls.count++;
    return call;
}

static size_t thread_of(const json_t *threads, const json_t *listed)
{
    int64_t id = member_integer(listed, "thread", 0);
    uint64_t address = hex_value(json_object_get(listed, "stack_address"));
    const json_t *thread;
    size_t i;
    json_array_foreach (threads, i, thread) {
        const json_t *stack = json_object_get(thread, "stack");
        if (id > 0 ? member_integer(thread, "id", 0) == id
                   : hex_value(json_object_get(stack, "low")) <= address &&
                         address < hex_value(json_object_get(stack, "high")))
            break;
    }
    return i;
}

static void take_requests(struct intake *intake, struct call *call, const json_t *requests)
{
    const json_t *handle;
    size_t i;
    json_array_foreach (requests, i, handle) {
        int operation = operation_with_handle(intake, handle);
        if (operation != NONE)
            await(intake->job, call, operation, true);
    }
    /* A request that is not listed may have completed. */
    bool all_listed = (size_t)call->awaited.count == json_array_size(requests);
    if (call->awaited.count && (all_listed || !call->any))
        call->doubt = NO_DOUBT;
}

static void add_listed_call(struct intake *intake, const json_t *listed, const json_t *thread)
{
    struct job *job = intake->job;
    const char *kind = member_text(listed, "kind");
    const json_t *seen = json_object_get(thread, "mpi_call");
    struct call *call = add_call(intake, listed, thread);
    call->thread = member_integer(listed, "thread", call->thread);
    /* The stack sees through language bindings, which the return address does not. */
    if (*member_text(seen, "location") && !strcmp(member_text(seen, "name"), call->step.name))
        call->location = intake_text(intake, seen, "location");
    call->communicator = intake_text(intake, listed, "communicator");
    call->member = member_with_id(intake, call->communicator, json_object_get(listed, "object"));
    call->any = !strcmp(kind, "wait-any");
    bool on_requests = call->any || !strcmp(kind, "wait-all");
    bool collective = !strcmp(kind, "collective");
    call->blocked = strcmp(kind, "poll") && (call->blocked || strcmp(kind, "other"));
    if (!call->blocked)
        return;
    if (collective && call->step.type.class < CALL_COLLECTIVE)
        call->step.type.class = CALL_COLLECTIVE;
    note_step(job, call->member, &call->step);
    if (on_requests || collective)
        take_requests(intake, call, json_object_get(listed, "requests"));
    if (!call->awaited.count && intake->rank->sees_matching)
        infer_wait(intake, call, thread);
}

void intake_calls(struct intake *intake)
{
    struct rank *rank = intake->rank;
    const json_t *threads = json_object_get(intake->record, "threads"), *thread, *listed;
    const json_t *calls = json_object_get(intake->record, "calls");
    rank->calls.first = (int)intake->job->calls.count;
    if (json_array_size(threads) > THREAD_LIMIT || json_array_size(calls) > THREAD_LIMIT) {
        rank->error = text_keep(&intake->job->texts, "it has more than 1024 threads");
        return;
    }

    bool joined[THREAD_LIMIT + 1] = {false};
    size_t i;
    json_array_foreach (calls, i, listed) {
        size_t index = thread_of(threads, listed);
        thread = json_array_get(threads, index);
        bool calling_back =
            json_object_get(thread, "in_callback") && !json_object_get(thread, "mpi_call");
        if (*member_text(listed, "name") && !calling_back) {
            add_listed_call(intake, listed, thread);
            joined[index] = true;
        }
    }
    bool stacks_seen = false;
    json_array_foreach (threads, i, thread) {
        const json_t *seen = json_object_get(thread, "mpi_call");
        stacks_seen |= json_array_size(json_object_get(thread, "frames")) > 0;
        if (rank->sees_matching && thread_is_matching(thread))
            rank->doubt = DOUBT_CHANGING;
        if (joined[i] || !strcmp(member_text(thread, "role"), "runtime"))
            continue;
        if (json_is_object(seen)) {
            struct call *call = add_call(intake, seen, thread);
            if (call->blocked && rank->sees_matching)
                infer_wait(intake, call, thread);
        } else if (!member_flag(thread, "joining")) {
            rank->free_threads = true;
        }
    }

    rank->state = RANK_ACTIVE;
    rank->free_threads |= !json_array_size(threads);
    FOR_SPAN (index, rank->calls) {
        struct call *call = &intake->job->calls.items[index];
        call->blocked &= !rank->finalized;
        if (call->blocked)
            rank->state = RANK_BLOCKED;
        else
            rank->free_threads = true;
    }
    rank->free_threads &= rank->thread_multiple;
    if (!rank->calls.count && !stacks_seen && !rank->sees_calls) {
        rank->state = RANK_UNREAD;
        rank->error = text_keep(&intake->job->texts, "its stacks could not be read");
    }
}
