/* A record's facts about the rank, its communicators and their operations. */
#include "diagnosis/intake.h"
#include "mpihandles_interface.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *intake_text(struct intake *intake, const json_t *object, const char *key)
{
    const char *text = member_text(object, key);
    return *text ? text_keep(&intake->job->texts, text) : intake->job->empty;
}

static const char *keep_made(struct intake *intake, char *made)
{
    const char *kept = text_keep(&intake->job->texts, made);
    free(made);
    return kept;
}

uint64_t hex_value(const json_t *value)
{
    return json_is_string(value) ? strtoull(json_string_value(value), NULL, 16) : 0;
}

/* A peer, root or tag from `lowest` up. */
static int envelope_number(const json_t *object, const char *key, int lowest)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value)) {
        json_int_t number = json_integer_value(value);
        return number >= lowest && number <= INT32_MAX ? (int)number : UNTOLD;
    }
    const char *word = json_is_string(value) ? json_string_value(value) : "";
    return !strcmp(word, "any") ? ANY : !strcmp(word, "null") ? NOBODY : UNTOLD;
}

int operation_with_handle(const struct intake *intake, const json_t *handle)
{
    return table_get(&intake->handles, wide_key(hex_value(handle), 0, 0));
}

static const char *derived_id(struct intake *intake, const char *id, const json_t *object)
{
    if (json_is_string(object))
        return keep_made(intake, xasprintf("%s/%s", id, json_string_value(object)));
    return keep_made(intake, xasprintf("%s/%" PRId64, id, (int64_t)json_integer_value(object)));
}

int member_with_id(struct intake *intake, const char *id, const json_t *object)
{
    if (object && !json_is_null(object))
        id = derived_id(intake, id, object);
    return table_get(&intake->job->member_table,
                     (struct key){text_number(id), intake->rank->number, 0, 0});
}

struct step intake_step(struct intake *intake, const json_t *object, const char *sequence_key)
{
    const char *name = intake_text(intake, object, "name");
    return (struct step){.name = name,
                         .type = call_type_of(name),
                         .sequence = member_integer(object, sequence_key, -1),
                         .bytes = member_integer(object, "bytes", -1),
                         .root = envelope_number(object, "root", 0)};
}

void note_step(struct job *job, int member, const struct step *step)
{
    if (member == NONE || step->sequence <= 0 || step->type.identity < 0)
        return;
    *table_at(&job->step_table, wide_key(step->sequence, member, 0)) = (int)job->steps.count;
    *vector_append(&job->steps) = *step;
}

static enum operation_state state_of(const json_t *object)
{
    static const char *const names[] = {"", "pending", "matched", "complete", "inactive"};
    const char *name = member_text(object, "state");
    for (size_t state = 0; state < COUNT_OF(names); state++) {
        if (!strcmp(name, names[state]))
            return state;
    }
    return OP_MATCHED; /* a state from a later release must not look stuck */
}

static struct operation *add_operation(struct intake *intake, int member, enum operation_kind kind,
                                       const json_t *object, const char *handle_key)
{
    struct job *job = intake->job;
    uint64_t handle = hex_value(json_object_get(object, handle_key));
    if (handle)
        *table_at(&intake->handles, wide_key(handle, 0, 0)) = (int)job->operations.count;
    struct operation *operation = vector_append(&job->operations);
    *operation = (struct operation){
        .rank = intake->rank->number,
        .member = member,
        .kind = kind,
        .state = state_of(object),
        .peer = envelope_number(object, "world_peer", 0),
        .peer_position = envelope_number(object, "peer", 0),
        .tag = envelope_number(object, "tag", UNTOLD + 1),
        .copies = 1,
        .bytes = member_integer(object, "bytes", -1),
        .sequence = member_integer(object, "sequence", -1),
        .location = intake_text(intake, object, "location"),
        .probe = kind == OP_RECEIVE && member_flag(object, "probe"),
        .synchronous = kind == OP_SEND && member_flag(object, "synchronous"),
        .buffered = kind == OP_SEND && member_flag(object, "buffered"),
        .sender_waits = kind == OP_MESSAGE && member_flag(object, "sender_waits"),
        .blocking = member_flag(object, "blocking"),
        .step = NONE,
        .node = NONE,
        .absent = NONE,
    };
    if (operation->peer_position == NOBODY)
        operation->peer = NOBODY;
    if (operation->peer == NOBODY && operation->state != OP_INACTIVE)
        operation->state = OP_COMPLETE;
    return operation;
}

/* False if a list is missing. */
static bool add_queues(struct intake *intake, int member, const json_t *queues, bool internal)
{
    static const char *const lists[] = {"sends", "receives", "unexpected"};
    bool whole = true;
    for (enum operation_kind kind = OP_SEND; kind <= OP_MESSAGE; kind++) {
        const json_t *list = json_object_get(queues, lists[kind]), *item;
        size_t i;
        whole &= json_is_array(list) || (kind == OP_MESSAGE && !intake->rank->sees_matching);
        json_array_foreach (list, i, item) {
            add_operation(intake, member, kind, item, "request")->internal =
                internal || intake->job->members.items[member].internal;
        }
    }
    return whole;
}

/* False if a count is missing. */
static bool add_traffic(struct intake *intake, struct member *member, const json_t *traffic)
{
    const json_t *peers = json_object_get(traffic, "peers"), *item;
    int64_t bits = member_integer(traffic, "bits", 0);
    bool whole = json_is_array(peers) && bits >= 8 && bits <= 64;
    size_t i;
    member->counter_bits = whole ? (int)bits : 64;
    json_array_foreach (peers, i, item) {
        int peer = envelope_number(item, "world_peer", 0);
        const json_t *sent = json_object_get(item, "sent");
        const json_t *taken =
            json_object_get(item, intake->rank->sees_matching ? "arrived" : "received");
        whole &= peer >= 0 && json_is_integer(sent) && json_is_integer(taken);
        if (json_integer_value(sent)) {
            struct channel *out = channel_between(intake->job, member->id, member->rank, peer);
            out->sent = json_integer_value(sent);
            out->sent_digest = hex_value(json_object_get(item, "sent_digest"));
        }
        if (json_integer_value(taken)) {
            struct channel *in = channel_between(intake->job, member->id, peer, member->rank);
            in->taken = json_integer_value(taken);
            in->taken_digest = hex_value(json_object_get(item, "received_digest"));
        }
    }
    return whole;
}

static void add_history(struct intake *intake, const struct member *member, const json_t *history)
{
    struct job *job = intake->job;
    const json_t *item;
    size_t i;
    json_array_foreach (history, i, item) {
        int peer = envelope_number(item, "world_peer", 0);
        int *newest = strcmp(member_text(item, "direction"), "sent")
                          ? &channel_between(job, member->id, peer, member->rank)->newest_taken
                          : &channel_between(job, member->id, member->rank, peer)->newest_sent;
        *vector_append(&job->history) =
            (struct past_message){.sequence = member_integer(item, "sequence", 0),
                                  .bytes = member_integer(item, "bytes", -1),
                                  .location = intake_text(intake, item, "location"),
                                  .tag = envelope_number(item, "tag", 0),
                                  .previous = *newest};
        *newest = (int)job->history.count - 1;
    }
}

static int add_member(struct intake *intake, struct member member)
{
    struct job *job = intake->job;
    int *index =
        table_at(&job->member_table, (struct key){text_number(member.id), member.rank, 0, 0});
    if (*index != NONE || !*member.id)
        intake->rank->doubt = DOUBT_CHANGING;
    *index = (int)job->members.count;
    member.background_node = NONE;
    *vector_append(&job->members) = member;
    return *index;
}

static void add_derived(struct intake *intake, int parent, const json_t *objects, const char *noun)
{
    const json_t *object;
    size_t i;
    json_array_foreach (objects, i, object) {
        const json_t *id = json_object_get(object, "id"), *lock = json_object_get(object, "lock");
        intake->has_derived = true;
        if (!json_is_string(id) && !json_is_integer(id))
            continue;
        struct member member = intake->job->members.items[parent];
        const char *name = member_text(object, "name"), *mode = member_text(lock, "mode");
        member.id = derived_id(intake, member.id, id);
        member.label = keep_made(intake, *name ? xasprintf("%s \"%s\"", noun, name)
                                               : xasprintf("a %s of %s", noun, member.label));
        member.started = member_integer(object, "collectives", -1);
        member.lock = !*mode ? LOCK_NONE : strcmp(mode, "exclusive") ? LOCK_SHARED : LOCK_EXCLUSIVE;
        member.lock_target = envelope_number(lock, "target", 0);
        member.transfers.count = 0;
        add_member(intake, member);
    }
}

static bool is_predefined(const json_t *comm)
{
    return member_flag(comm, "predefined") || !strcmp(member_text(comm, "name"), "MPI_COMM_WORLD");
}

/* An id that is a digest means nothing to a reader: its end tells it from others, and its group
 * says which communicator it is. */
static const char *label_of(struct intake *intake, const json_t *comm)
{
    enum { SHORT_ID = 6, DIGITS_KEPT = 4, SHORT_GROUP = 20 };
    const char *name = intake_text(intake, comm, "name"), *id = member_text(comm, "id");
    const char *group = member_text(comm, "group");
    if (is_predefined(comm))
        return name;
    if (*name)
        return keep_made(intake, xasprintf("\"%s\"", name));
    if (strlen(id) <= SHORT_ID)
        return keep_made(intake, xasprintf("communicator %s", id));
    id += strlen(id) - DIGITS_KEPT;
    if (!*group || strlen(group) > SHORT_GROUP || json_object_get(comm, "remote_group"))
        return keep_made(intake, xasprintf("communicator ...%s", id));
    return keep_made(intake, xasprintf("communicator ...%s (ranks %s)", id, group));
}

static void add_communicator(struct intake *intake, const json_t *comm)
{
    struct job *job = intake->job;
    const json_t *collectives = json_object_get(comm, "collectives"), *item;
    const char *peers_key = json_object_get(comm, "remote_group") ? "remote_group" : "group";
    int index =
        add_member(intake, (struct member){
                               .rank = intake->rank->number,
                               .position = envelope_number(comm, "rank", 0),
                               .id = intake_text(intake, comm, "id"),
                               .label = label_of(intake, comm),
                               .group = intake_text(intake, comm, "group"),
                               .peers = intake_text(intake, comm, peers_key),
                               .internal = member_flag(comm, "internal"),
                               .reusable = !intake->rank->sees_calls && !is_predefined(comm),
                               .started = member_integer(collectives, "started", -1),
                               .transfers.first = (int)job->operations.count,
                           });
    struct member *member = &job->members.items[index];
    bool whole = add_queues(intake, index, comm, false);
    whole &= add_queues(intake, index, json_object_get(comm, "internal_operations"), true) ||
             !intake->rank->sees_collective_messages ||
             !json_object_get(comm, "internal_operations");
    member->transfers.count = (int)job->operations.count - member->transfers.first;
    if (json_array_size(json_object_get(comm, "incomplete")) || !whole)
        intake->rank->doubt = DOUBT_CHANGING;
    member->counted = add_traffic(intake, member, json_object_get(comm, "traffic"));
    if (!intake->rank->sees_matching)
        add_history(intake, member, json_object_get(comm, "history"));

    size_t i;
    json_array_foreach (json_object_get(collectives, "recent"), i, item) {
        struct step step = intake_step(intake, item, "sequence");
        note_step(job, index, &step);
    }
    if (member->started > 0) {
        struct step newest = intake_step(intake, collectives, "started");
        note_step(job, index, &newest);
    }
    add_derived(intake, index, json_object_get(comm, "windows"), "window");
    add_derived(intake, index, json_object_get(comm, "files"), "file");
}

/* Adds the requests that are in no queue, and what only `requests` tells of those that are. */
static void add_request(struct intake *intake, const json_t *request)
{
    struct job *job = intake->job;
    int queued = operation_with_handle(intake, json_object_get(request, "handle"));
    if (queued != NONE) {
        job->operations.items[queued].cancelled = member_flag(request, "cancelled");
        return;
    }
    const char *word = member_text(request, "kind");
    int member = member_with_id(intake, intake_text(intake, request, "communicator"), NULL);
    enum operation_kind kind = OP_OTHER;
    if (member != NONE && !strcmp(word, "collective"))
        kind = OP_COLLECTIVE;
    else if (member != NONE && !strcmp(word, "send") && state_of(request) == OP_INACTIVE)
        kind = OP_SEND;
    else if (!strcmp(word, "generalized"))
        kind = OP_GENERALIZED;
    struct operation *operation = add_operation(intake, member, kind, request, "handle");
    operation->internal = member_flag(request, "internal");
    if (kind == OP_COLLECTIVE) {
        struct step step = intake_step(intake, json_object_get(request, "origin"), "sequence");
        note_step(job, member, &step);
        operation->step = (int)job->steps.count;
        *vector_append(&job->steps) = step;
        job->members.items[member].background_calls += is_incomplete(operation);
    }
}

static void read_flags(struct intake *intake)
{
    struct rank *rank = intake->rank;
    const json_t *record = intake->record, *looks = json_object_get(record, "looks");
    const char *phase = member_text(record, "phase");
    rank->sees_matching = member_lists(record, "sees", "matching");
    rank->sees_calls = member_lists(record, "sees", "calls");
    rank->sees_collective_messages = member_lists(record, "sees", "collective-messages");
    rank->has_queues = json_is_array(json_object_get(record, "communicators")) &&
                       (rank->sees_matching || rank->sees_calls);
    rank->thread_multiple = member_flag(record, "thread_multiple");
    rank->uninitialized = !strcmp(phase, "uninitialized");
    rank->finalized = !strcmp(phase, "finalized");
    rank->finalizing = rank->finalized || !strcmp(phase, "finalizing");
    rank->looked_twice = json_is_boolean(json_object_get(looks, "moved"));
    rank->moved = member_flag(looks, "moved");
    rank->stopped = member_flag(looks, "stopped");
    rank->settled =
        rank->looked_twice && !rank->moved && !rank->stopped && member_flag(looks, "ran");
    rank->problem = intake_text(intake, record, "problem");
}

static enum doubt doubt_about_rank(const struct intake *intake)
{
    const struct rank *rank = intake->rank;
    if (rank->moved)
        return DOUBT_MOVED;
    if (rank->uninitialized)
        return DOUBT_STARTING;
    if (!rank->has_queues)
        return rank->finalized ? NO_DOUBT : DOUBT_NO_QUEUES;
    if (member_flag(intake->record, "unmodelled"))
        return DOUBT_UNMODELLED;
    if (member_flag(intake->record, "changing") ||
        json_array_size(json_object_get(intake->record, "incomplete")))
        return DOUBT_CHANGING;
    if (!rank->sees_matching && !rank->settled && rank->state == RANK_BLOCKED)
        return rank->looked_twice ? DOUBT_NOT_RUN : DOUBT_ONE_LOOK;
    return rank->doubt;
}

uint64_t mark_of(const json_t *record)
{
    enum { GONE = 1 };
    const json_t *progress = json_object_get(record, "progress");
    if (member_flag(record, "exited") || !strcmp(member_text(record, "phase"), "finalized"))
        return GONE;
    if (!json_is_string(progress))
        return 0;
    return hex_value(progress) + mpidbg_tag_digest((int)member_integer(record, "pid", 0));
}

void job_add_record(struct job *job, const json_t *record, int number)
{
    struct rank *rank = vector_append(&job->ranks);
    struct intake intake = {job, rank, record, {0}, false};
    *rank = job->absent_rank;
    rank->number = number;
    rank->error = intake_text(&intake, record, "error");
    rank->reading = intake_text(&intake, json_object_get(record, "looks"), "id");
    rank->mark = mark_of(record);
    if (member_flag(record, "exited"))
        rank->state = RANK_EXITED;
    if (*rank->error || rank->state == RANK_EXITED)
        return;
    read_flags(&intake);
    if (rank->stopped && rank->has_queues && !rank->sees_matching) {
        rank->error = text_keep(&job->texts, "it is stopped, so what it would do cannot be seen");
        return;
    }

    const json_t *item;
    size_t i;
    rank->members.first = (int)job->members.count;
    rank->operations.first = (int)job->operations.count;
    json_array_foreach (json_object_get(record, "communicators"), i, item)
        add_communicator(&intake, item);
    json_array_foreach (json_object_get(record, "requests"), i, item)
        add_request(&intake, item);
    rank->members.count = (int)job->members.count - rank->members.first;
    rank->operations.count = (int)job->operations.count - rank->operations.first;
    intake_calls(&intake);
    intake_stacks(&intake);
    rank->doubt = doubt_about_rank(&intake);
    table_deinit(&intake.handles);
}
