/* A record's communicators, and the operations on them. */
#include "diagnosis/counts.h"
#include "diagnosis/intake_parts.h"
#include "snapshot/comm_description.h"

#include <string.h>

static enum operation_state state_of(const struct operation_record *operation)
{
    switch (operation->state) {
    case STATE_PENDING:
        return OP_PENDING;
    case STATE_MATCHED:
        return OP_MATCHED;
    case STATE_COMPLETE:
        return OP_COMPLETE;
    case STATE_INACTIVE:
        return OP_INACTIVE;
    }
    /* A state from a later release must not look stuck. */
    return operation->state == WORD_FOREIGN ? OP_MATCHED : OP_UNOBSERVED;
}

struct operation *add_operation(struct intake *intake, int view, enum operation_kind kind,
                                const struct operation_record *listed, struct address handle)
{
    struct job *job = intake->job;
    if (handle.value)
        *hash_insert(&intake->operations_by_handle, NULL, handle.value) =
            (int)job->operations.count;
    struct operation *operation = vector_append(&job->operations);
    *operation = (struct operation){
        .rank = intake->rank->number,
        .view = view,
        .kind = kind,
        .state = state_of(listed),
        .peer = intake_peer(listed->world_peer),
        .peer_position = intake_peer(listed->peer),
        .tag = intake_tag(listed->tag),
        .argument_tag = UNTOLD,
        .copies = 1,
        .bytes = number_or(listed->bytes, -1),
        .sequence = number_or(listed->sequence, -1),
        .location = intake_text(intake, listed->location),
        .probe = kind == OP_RECEIVE && listed->probe,
        .synchronous = kind == OP_SEND && listed->synchronous,
        .buffered = kind == OP_SEND && listed->buffered,
        .sender_waits = kind == OP_MESSAGE && listed->sender_waits,
        .blocking = listed->blocking,
        .message = NONE,
        .step = NONE,
        .node = NONE,
        .absent = NONE,
    };
    if (operation->peer_position == NOBODY)
        operation->peer = NOBODY;
    if (operation->peer == NOBODY && operation->state != OP_INACTIVE)
        operation->state = OP_COMPLETE;
    intake->rank->has_pending_requests |= is_incomplete(operation);
    return operation;
}

/* The recorder counts a message only once a call has returned with it. Until then, the MPI's own
 * queues account for it. */
static void note_arrival(struct intake *intake, const struct operation *operation,
                         const struct operation_record *listed)
{
    bool has_message = operation->kind == OP_RECEIVE && !operation->probe &&
                       (operation->state == OP_MATCHED || operation->state == OP_COMPLETE);
    intake->rank->is_receiving |= has_message && operation->state == OP_MATCHED;
    int sender = listed->actual ? intake_peer(listed->actual->world_peer) : operation->peer;
    if ((has_message || operation->kind == OP_MESSAGE) && !operation->internal && sender >= 0 &&
        shows_queues_without_counters(intake->rank))
        channel_between(intake->job, intake->job->views.items[operation->view].id, sender,
                        operation->rank)
            ->arrived++;
}

/* False if a list is missing. */
static bool add_queues(struct intake *intake, int view, const operation_list *queues, bool internal)
{
    static const enum operation_kind kinds[QUEUE_COUNT] = {[mqs_pending_sends] = OP_SEND,
                                                           [mqs_pending_receives] = OP_RECEIVE,
                                                           [mqs_unexpected_messages] = OP_MESSAGE};
    bool whole = true;
    for (size_t queue = 0; queue < QUEUE_COUNT; queue++) {
        whole &=
            is_whole(queues[queue]) || (kinds[queue] == OP_MESSAGE && !intake->rank->sees_matching);
        FOR_EACH_ITEM (item, queues[queue]) {
            struct operation *operation =
                add_operation(intake, view, kinds[queue], item, item->request);
            operation->internal = internal || intake->job->views.items[view].internal;
            /* MPICH's collectives use the program's range of tags, and never match its messages. */
            if (internal && operation->tag >= 0 && !intake->rank->counts_arrivals)
                operation->tag = -1 - operation->tag % (INT32_MAX / 2);
            note_arrival(intake, operation, item);
        }
    }
    return whole;
}

/* False if a count is missing. */
static bool add_traffic(struct intake *intake, struct view *view,
                        const struct traffic_record *traffic)
{
    int64_t bits = number_or(traffic->bits, 0);
    bool whole = is_whole(traffic->peers) && bits >= 8 && bits <= 64;
    view->counter_bits = whole ? (int)bits : 64;
    intake->rank->narrow_counters |= view->counter_bits < 32;
    FOR_EACH_ITEM (item, traffic->peers) {
        int peer = intake_peer(item->world_peer);
        struct number taken = intake->rank->counts_arrivals ? item->arrived : item->received;
        whole &= peer >= 0 && is_known(item->sent) && is_known(taken);
        add_counts(intake->job, view, peer,
                   (struct message_counts){number_or(item->sent, 0), number_or(taken, 0),
                                           item->sent_digest.value, item->received_digest.value});
    }
    return sort_counts(intake->job, view) && whole;
}

static void add_past_message(struct intake *intake, const struct view *view,
                             const struct past_message_record *message)
{
    struct job *job = intake->job;
    int peer = intake_peer(message->world_peer), tag = intake_tag(message->tag);
    int *newest = message->direction == DIRECTION_SENT
                      ? &channel_between(job, view->id, view->rank, peer)->newest_sent
                      : &channel_between(job, view->id, peer, view->rank)->newest_taken;
    *vector_append(&job->history) =
        (struct past_message){.sequence = number_or(message->sequence, 0),
                              .bytes = number_or(message->bytes, -1),
                              .location = intake_text(intake, message->location),
                              .tag = tag >= 0 || tag == ANY ? tag : UNTOLD,
                              .previous = *newest};
    *newest = (int)job->history.count - 1;
}

int add_view(struct intake *intake, struct view view)
{
    struct job *job = intake->job;
    int index = (int)job->views.count;
    if (!*view.id || view_of(job, view.id, view.rank))
        intake->rank->doubts |= DOUBT(CHANGING);
    if (++intake->rank->views.count > VIEWS_SEARCHED)
        *hash_insert(&job->view_indexes, NULL, {text_number(view.id), view.rank}) = index;
    view.background_node = NONE;
    *vector_append(&job->views) = view;
    return index;
}

static enum lock lock_of(const struct lock_record *lock)
{
    if (lock->mode == WORD_ABSENT || lock->mode == WORD_UNKNOWN)
        return LOCK_NONE;
    return lock->mode == LOCK_MODE_EXCLUSIVE ? LOCK_EXCLUSIVE : LOCK_SHARED;
}

static void add_history(struct intake *intake, int view, const call_list *recent,
                        const call_site_list *sites)
{
    struct job *job = intake->job;
    int first = (int)job->steps.count;
    FOR_EACH_ITEM (call, *recent) {
        struct step step = intake_step(intake, call);
        note_step(job, view, &step);
    }
    job->views.items[view].history = (struct span){first, (int)job->steps.count - first};
    job->views.items[view].sites = intake_sites(intake, sites);
}

static const char *derived_label(struct intake *intake, const struct derived_record *object,
                                 const char *noun, const char *parent)
{
    if (*or_empty(object->name))
        return intake_printf(intake, "%s \"%s\"", noun, object->name);
    if (*or_empty(object->location))
        return intake_printf(intake, "the %s made at %s", noun, object->location);
    return intake_printf(intake, "a %s of %s", noun, parent);
}

/* A count of collectives, or -1. One that could not be counted on from is garbage. */
static int64_t collectives_in(struct number count)
{
    return number_or(count, -1) < INT64_MAX / 2 ? number_or(count, -1) : -1;
}

static int64_t count_calls(const call_site_list *sites, const char *function)
{
    int64_t count = 0;
    FOR_EACH_ITEM (site, *sites) {
        if (!strcmp(or_empty(site->name), function))
            count += (uint32_t)number_or(site->calls, 0) % INT32_MAX;
    }
    return count;
}

static void add_derived(struct intake *intake, int parent, const derived_list *objects,
                        enum object_kind kind)
{
    FOR_EACH_ITEM (object, *objects) {
        if (!text_is_known(object->id))
            continue;
        struct view view = intake->job->views.items[parent];
        view.id = derived_id(intake, view.id, object->id);
        view.kind = kind;
        view.label =
            derived_label(intake, object, kind == ON_WINDOW ? "window" : "file", view.label);
        view.started = collectives_in(object->collectives);
        view.fences = number_or(object->fences, -1);
        view.starts = count_calls(&object->sites, "MPI_Win_start");
        view.posts = count_calls(&object->sites, "MPI_Win_post");
        view.knows_epochs = is_known(object->recent);
        view.knows_neighbours = false;
        view.access_group = object->access_group ? intake_text(intake, object->access_group) : NULL;
        view.exposure_group =
            object->exposure_group ? intake_text(intake, object->exposure_group) : NULL;
        view.lock = lock_of(&object->lock);
        view.lock_target = intake_peer(object->lock.target);
        view.transfers.count = view.counts.count = 0;
        add_history(intake, add_view(intake, view), &object->recent, &object->sites);
    }
}

static bool is_predefined(const struct comm_record *comm)
{
    return comm->predefined || !strcmp(or_empty(comm->name), "MPI_COMM_WORLD");
}

/* An id that is a digest means nothing to a reader: its end tells it from others. */
static const char *label_of(struct intake *intake, const struct comm_record *comm)
{
    enum { SHORT_ID = 6, DIGITS_KEPT = 4 };
    const char *name = or_empty(comm->name), *id = or_empty(comm->id);
    if (is_predefined(comm))
        return intake_text(intake, name);
    if (*name)
        return intake_printf(intake, "\"%s\"", name);
    bool is_cut = strlen(id) > SHORT_ID;
    struct comm_description what = comm_describe(comm, number_or(intake->record->size, 0));
    return intake_printf(intake, "communicator %s%s%s%s%s", is_cut ? "..." : "",
                         is_cut ? id + strlen(id) - DIGITS_KEPT : id, *what.text ? " (" : "",
                         what.text, *what.text ? ")" : "");
}

static void add_collectives(struct intake *intake, int view,
                            const struct collectives_record *collectives)
{
    add_history(intake, view, &collectives->recent, &collectives->sites);
    int64_t started = number_or(collectives->started, 0);
    if (started > 0 && !hash_find(&intake->job->step_indexes, {started, view})) {
        struct step newest =
            intake_step(intake, &(struct call_record){.name = collectives->name,
                                                      .sequence = collectives->started,
                                                      .root = collectives->root});
        note_step(intake->job, view, &newest);
    }
}

void intake_communicator(struct intake *intake, const struct comm_record *comm)
{
    struct job *job = intake->job;
    int index = add_view(
        intake,
        (struct view){
            .rank = intake->rank->number,
            .position = intake_peer(comm->rank),
            .id = intake_text(intake, comm->id),
            .label = label_of(intake, comm),
            .group = intake_text(intake, comm->group),
            .peers = intake_text(intake, comm->remote_group ? comm->remote_group : comm->group),
            .internal = comm->internal,
            .reusable = !intake->rank->sees_calls && !is_predefined(comm),
            .started = collectives_in(comm->collectives.started),
            .transfers.first = (int)job->operations.count,
        });
    *hash_insert(&intake->views_by_handle, NULL, comm->handle.value) = index;
    struct view *view = &job->views.items[index];
    bool whole = add_queues(intake, index, comm->queues, false);
    whole &= add_queues(intake, index, comm->internal_operations.queues, true) ||
             !intake->rank->sees_collective_messages || !is_present(comm->internal_operations);
    view->transfers.count = (int)job->operations.count - view->transfers.first;
    /* Of a freed communicator the MPI may have no queues left, and then only its counts are kept.
     */
    whole |= comm->freed && !is_known(comm->queues[mqs_unexpected_messages]);
    if (intake->rank->has_queues && (comm_has_partial_list(comm) || !whole))
        intake->rank->doubts |= DOUBT(CHANGING);
    view->counted = add_traffic(intake, view, &comm->traffic);
    for (size_t i = 0; !intake->rank->sees_matching && i < comm->history.count; i++)
        add_past_message(intake, view, &comm->history.items[i]);
    intake_neighbours(intake, view, comm);
    add_collectives(intake, index, &comm->collectives);
    add_derived(intake, index, &comm->windows, ON_WINDOW);
    add_derived(intake, index, &comm->freed_windows, ON_WINDOW);
    add_derived(intake, index, &comm->files, ON_FILE);
    add_derived(intake, index, &comm->closed_files, ON_FILE);
}

static void name_carriers(struct intake *intake, const char *parent, const derived_list *objects)
{
    FOR_EACH_ITEM (object, *objects) {
        int index = text_is_known(object->id) ? view_with_id(intake, parent, object->id) : NONE;
        struct view *carrier =
            view_of(intake->job, intake_text(intake, object->id), intake->rank->number);
        if (index != NONE && carrier && carrier->internal)
            carrier->label = intake->job->views.items[index].label;
    }
}

void name_private_communicators(struct intake *intake)
{
    FOR_EACH_ITEM (comm, intake->record->communicators) {
        name_carriers(intake, intake_text(intake, comm->id), &comm->windows);
        name_carriers(intake, intake_text(intake, comm->id), &comm->files);
    }
}

void intake_request(struct intake *intake, const struct request_record *request)
{
    struct job *job = intake->job;
    int queued = operation_with_handle(intake, request->handle);
    if (queued != NONE) {
        job->operations.items[queued].cancelled = request->cancelled;
        return;
    }
    int view = view_with_id(intake, intake_text(intake, request->communicator), NULL);
    enum operation_kind kind = OP_OTHER;
    if (view != NONE && request->kind == REQUEST_COLLECTIVE)
        kind = OP_COLLECTIVE;
    else if (request->kind == REQUEST_SEND && (request->operation.state == STATE_INACTIVE
                                                   ? view != NONE
                                                   : shows_queues_without_counters(intake->rank)))
        kind = OP_SEND;
    else if (request->kind == REQUEST_GENERALIZED)
        kind = OP_GENERALIZED;
    struct operation *operation =
        add_operation(intake, view, kind, &request->operation, request->handle);
    operation->internal = request->internal;
    /* A request that the reader cannot explain may be a message on its way in or out. */
    if (kind == OP_OTHER && is_incomplete(operation) &&
        shows_queues_without_counters(intake->rank) &&
        (request->kind == REQUEST_RECEIVE || (request->kind == REQUEST_OTHER && request->internal)))
        intake->rank->doubts |= DOUBT(MATCHED);
    if (kind == OP_COLLECTIVE) {
        struct step step =
            intake_step(intake, request->origin ? request->origin : &(struct call_record){0});
        note_step(job, view, &step);
        operation->step = (int)job->steps.count;
        *vector_append(&job->steps) = step;
        if (strstr(step.name, "MPI_Comm_idup"))
            job->views.items[view].is_being_duplicated |= is_incomplete(operation);
        else
            job->views.items[view].background_calls += is_incomplete(operation);
    }
}
