/* What stacks add: which requests a call waits for, where the runtime keeps no list of calls. */
#include "diagnosis/intake.h"
#include "diagnosis/words.h"

#include <stdlib.h>
#include <string.h>

enum { FRAMES_KEPT = 24 };

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* The depth of the innermost frame whose function begins like this, or NONE. */
static int frame_in(const json_t *thread, const char *function)
{
    const json_t *frame;
    size_t i;
    json_array_foreach (json_object_get(thread, "frames"), i, frame) {
        if (starts_with(member_text(frame, "function"), function))
            return (int)i;
    }
    return NONE;
}

bool thread_is_matching(const json_t *thread)
{
    const json_t *frames = json_object_get(thread, "frames");
    for (int i = frame_in(thread, "opal_progress") - 1; i >= 0; i--) {
        const json_t *frame = json_array_get(frames, i);
        if (starts_with(member_text(frame, "function"), "mca_pml_") ||
            strstr(member_text(frame, "module"), "mca_pml_"))
            return true;
    }
    return frame_in(thread, "mca_pml_ob1_recv_frag") != NONE ||
           frame_in(thread, "mca_pml_ob1_recv_req") != NONE ||
           frame_in(thread, "mca_pml_ob1_send_request") != NONE;
}

/* Whether the thread is in a loop that waits, and not on its way into or out of the call. */
static bool is_waiting(const struct rank *rank, const json_t *thread)
{
    if (member_flag(thread, "spinning") || frame_in(thread, "opal_progress") != NONE)
        return true;
    return rank->settled && (frame_in(thread, "ompi_request_default_wait") != NONE ||
                             frame_in(thread, "ompi_sync_wait_mt") != NONE ||
                             frame_in(thread, "mca_pml_ob1_recv") != NONE ||
                             frame_in(thread, "mca_pml_ob1_send") != NONE);
}

/* These exchange messages with the program's tag, on the program's communicator. */
static bool takes_tag(const struct call *call)
{
    return !strcmp(call->step.name, "MPI_Intercomm_create") ||
           !strcmp(call->step.name, "MPI_Comm_create_group");
}

static bool may_wait_for(const struct call *call, const struct operation *operation)
{
    enum call_class class = call->step.type.class;
    bool sends = operation->kind == OP_SEND, receives = operation->kind == OP_RECEIVE;
    if (operation->kind == OP_MESSAGE || operation->state == OP_INACTIVE)
        return false;
    if (class == CALL_DERIVED)
        return true; /* files are written with messages that look like the program's */
    if (class == CALL_COLLECTIVE)
        return (operation->internal || takes_tag(call)) && (sends || receives);
    if (operation->internal)
        return false;
    switch (class) {
    case CALL_SEND:
        return sends;
    case CALL_RECEIVE:
        return receives && !operation->probe;
    case CALL_PROBE:
        return operation->probe;
    case CALL_SENDRECV:
        return sends || receives;
    default:
        return class == CALL_WAIT || class == CALL_WAIT_ALL || class == CALL_WAIT_ANY;
    }
}

/* A wait on several requests leaves its marks on them, and the runtime lists it with no name. */
static const json_t *marked_wait(const struct intake *intake, const json_t *thread)
{
    const json_t *stack = json_object_get(thread, "stack"), *listed;
    size_t i;
    json_array_foreach (json_object_get(intake->record, "calls"), i, listed) {
        uint64_t address = hex_value(json_object_get(listed, "stack_address"));
        bool on_stack = hex_value(json_object_get(stack, "low")) <= address &&
                        address < hex_value(json_object_get(stack, "high"));
        if (!*member_text(listed, "name") && (on_stack || !intake->rank->thread_multiple))
            return listed;
    }
    return NULL;
}

/* Open MPI lists no requests of files, windows or MPI_Comm_idup, whose rounds are internal ones. */
static bool may_have_unlisted_requests(const struct intake *intake)
{
    FOR_SPAN (index, intake->rank->operations) {
        const struct operation *operation = &intake->job->operations.items[index];
        if (operation->kind == OP_COLLECTIVE && operation->internal)
            return true;
    }
    return intake->has_derived;
}

static void take_marked(struct intake *intake, struct call *call, const json_t *marked,
                        bool spinning)
{
    const json_t *requests = json_object_get(marked, "requests"), *handle;
    enum call_class class = call->step.type.class;
    size_t i;
    json_array_foreach (requests, i, handle) {
        int operation = operation_with_handle(intake, handle);
        if (operation != NONE)
            await(intake->job, call, operation, true);
    }
    call->any = class == CALL_WAIT_ANY ||
                (class != CALL_WAIT_ALL && strcmp(member_text(marked, "kind"), "wait-all"));
    /* A wait for all may still be marking, but needs those that it has marked. */
    bool whole = spinning && (size_t)call->awaited.count == json_array_size(requests);
    whole &= class != CALL_WAIT_ANY || !may_have_unlisted_requests(intake);
    if (call->awaited.count && (whole || class == CALL_WAIT_ALL))
        call->doubt = NO_DOUBT;
}

/* How strongly a thread is tied to a request. Its stack may hold stale pointers. */
enum hold { NOT_HELD, ON_STACK, IN_REGISTERS };

static unsigned char *holds_of(const struct intake *intake, const json_t *thread)
{
    struct span operations = intake->rank->operations;
    unsigned char *holds = xcalloc(operations.count, sizeof *holds);
    for (enum hold hold = ON_STACK; hold <= IN_REGISTERS; hold++) {
        const char *key = hold == ON_STACK ? "on_stack" : "in_registers";
        const json_t *handle;
        size_t i;
        json_array_foreach (json_object_get(json_object_get(thread, "holds"), key), i, handle) {
            int operation = operation_with_handle(intake, handle);
            if (operation != NONE)
                holds[operation - operations.first] = hold;
        }
    }
    FOR_SPAN (index, operations) {
        if (intake->job->operations.items[index].blocking && !intake->rank->thread_multiple)
            holds[index - operations.first] = IN_REGISTERS;
    }
    return holds;
}

/* The call is shown with the requests that it holds most firmly, and may be released by any. */
static void take_held(struct intake *intake, struct call *call, const json_t *thread, bool spinning)
{
    struct job *job = intake->job;
    const struct rank *rank = intake->rank;
    enum call_class class = call->step.type.class;
    unsigned char *holds = holds_of(intake, thread);
    int firmest = NONE, firmest_complete = NONE;
    bool in_background = false;
    FOR_SPAN (index, rank->operations) {
        const struct operation *operation = &job->operations.items[index];
        int *firm = is_incomplete(operation) ? &firmest : &firmest_complete;
        if (may_wait_for(call, operation) && holds[index - rank->operations.first] > *firm)
            *firm = holds[index - rank->operations.first];
        in_background |= operation->kind == OP_COLLECTIVE && !operation->internal;
    }
    bool pinned = firmest == IN_REGISTERS;
    FOR_SPAN (index, rank->operations) {
        const struct operation *operation = &job->operations.items[index];
        int hold = holds[index - rank->operations.first];
        if (is_incomplete(operation) && may_wait_for(call, operation) && (hold || !pinned))
            await(job, call, index, hold == firmest);
    }
    free(holds);

    /* MPI_Wait, or a collective, may be waiting for a request that the runtime cannot list. */
    bool own_request = class == CALL_SEND || class == CALL_RECEIVE || class == CALL_PROBE;
    bool listed =
        own_request || class == CALL_SENDRECV || (class == CALL_COLLECTIVE && !in_background);
    bool alone = pinned && (own_request || class == CALL_WAIT) && !rank->sees_calls;
    /* A complete request may be the one that it has waited for, unless it went on spinning. */
    bool may_be_released = firmest_complete >= firmest && !(rank->settled && spinning);
    if (class == CALL_WAIT_ALL || class == CALL_WAIT_ANY || firmest == NONE)
        return;
    call->any = true;
    if (may_be_released)
        call->doubt = DOUBT_MATCHED;
    else if (alone || (spinning && (pinned || listed)))
        call->doubt = NO_DOUBT;
}

/* Whatever makes a communicator has its members agree on an id, in nonblocking collectives. */
static bool is_making_communicator(const json_t *thread)
{
    return frame_in(thread, "ompi_comm_nextcid") != NONE ||
           frame_in(thread, "ompi_comm_activate") != NONE;
}

/* The call may be released by any nonblocking collective, or by any message of one. */
static void take_background(struct intake *intake, struct call *call, bool spinning)
{
    bool collective = false, finished = false;
    FOR_SPAN (index, intake->rank->operations) {
        const struct operation *operation = &intake->job->operations.items[index];
        bool is_transfer = operation->kind <= OP_RECEIVE && operation->internal;
        if (!is_transfer && operation->kind != OP_COLLECTIVE)
            continue;
        if (is_incomplete(operation))
            await(intake->job, call, index, is_transfer);
        collective |= !is_transfer && is_incomplete(operation);
        finished |= !is_transfer && operation->state == OP_COMPLETE;
    }
    call->any = true;
    if (collective && spinning)
        call->doubt = finished && !intake->rank->settled ? DOUBT_MATCHED : NO_DOUBT;
}

/* The program's communicator that a collective is on. */
static int member_in_use(struct intake *intake, const struct call *call, const json_t *thread)
{
    const struct job *job = intake->job;
    int member = NONE;
    FOR_SPAN (i, call->awaited) {
        if (job->awaited.items[i].likely && member == NONE)
            member = job->operations.items[job->awaited.items[i].operation].member;
    }
    const json_t *held = json_object_get(json_object_get(thread, "holds"), "communicators"), *id;
    size_t i;
    json_array_foreach (held, i, id) {
        if (json_is_string(id) && (member == NONE || job->members.items[member].internal)) {
            int other =
                member_with_id(intake, text_keep(&intake->job->texts, json_string_value(id)), NULL);
            if (other != NONE && !job->members.items[other].internal)
                member = other;
        }
    }
    return member;
}

void infer_wait(struct intake *intake, struct call *call, const json_t *thread)
{
    enum call_class class = call->step.type.class;
    if (class < CALL_SEND || class > CALL_DERIVED)
        return;
    const json_t *marked = marked_wait(intake, thread);
    bool spinning = is_waiting(intake->rank, thread);
    if (class >= CALL_COLLECTIVE && is_making_communicator(thread) && !takes_tag(call))
        take_background(intake, call, spinning);
    else if (marked && class != CALL_SENDRECV) /* which marks only one half at a time */
        take_marked(intake, call, marked, spinning);
    else
        take_held(intake, call, thread, spinning);
    if (class >= CALL_COLLECTIVE && call->member == NONE)
        call->member = member_in_use(intake, call, thread);
    if (call->member != NONE && !*call->communicator)
        call->communicator = intake->job->members.items[call->member].id;
}

static void say_frame(struct words *words, const json_t *frame)
{
    const char *function = member_text(frame, "function"), *place = member_text(frame, "location");
    say_text(words, *function ? function : "?");
    say_text(words, "  ");
    say_text(words, *place ? place : member_text(frame, "module"));
    say_text(words, "\n");
}

static bool is_in_libc(const json_t *frame)
{
    const char *module = member_text(frame, "module"), *slash = strrchr(module, '/');
    module = slash ? slash + 1 : module;
    return starts_with(module, "libc.") || starts_with(module, "libc-") ||
           starts_with(module, "libpthread") || starts_with(module, "ld-");
}

/* The innermost line of the program's own, and what it has called. */
static void locate(struct intake *intake, const json_t *frames)
{
    const json_t *frame;
    size_t i;
    intake->rank->function = intake_text(intake, json_array_get(frames, 0), "function");
    json_array_foreach (frames, i, frame) {
        if (*member_text(frame, "location") && !is_in_libc(frame)) {
            bool has_callee = i && !member_flag(frame, "python");
            const json_t *callee = has_callee ? json_array_get(frames, i - 1) : frame;
            intake->rank->location = intake_text(intake, frame, "location");
            intake->rank->function = intake_text(intake, callee, "function");
            return;
        }
    }
}

void intake_stacks(struct intake *intake)
{
    struct words words = {0};
    const json_t *thread;
    size_t i;
    json_array_foreach (json_object_get(intake->record, "threads"), i, thread) {
        const json_t *frames = json_object_get(thread, "frames");
        const json_t *call = json_object_get(thread, "mpi_call");
        if (!strcmp(member_text(thread, "role"), "runtime") || !json_array_size(frames))
            continue;
        if (!call && !*intake->rank->location && !member_flag(thread, "joining"))
            locate(intake, frames);
        say_text(&words, words.length ? "\n" : "");
        size_t first = 0;
        if (*member_text(call, "name")) {
            first = member_integer(call, "frame", 0);
            say_text(&words, member_text(call, "name"));
            say_text(&words, "\n");
        }
        size_t end = json_array_size(frames);
        for (size_t depth = first; depth < end && depth - first < FRAMES_KEPT; depth++) {
            say_frame(&words, json_array_get(frames, depth));
            if (!strcmp(member_text(json_array_get(frames, depth), "function"), "main"))
                break;
        }
    }
    char *text = words_take(&words);
    intake->rank->stack = text_keep(&intake->job->texts, text);
    free(text);
}
