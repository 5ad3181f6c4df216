/* A blocked call's own arguments, as they were found in its caller's frame. They are never proof.
 */
#include "diagnosis/intake_parts.h"

#include <inttypes.h>

/* Where the runtime shows no communicators, all that is known of one is whether it is the world. */
static int add_unlisted_view(struct intake *intake, const struct arguments_record *arguments)
{
    struct view view = {
        .rank = intake->rank->number, .position = UNTOLD, .started = -1, .counter_bits = 64};
    int64_t size = number_or(intake->record->size, 0);
    if (arguments->on_world && size > 0) {
        view.id = intake_text(intake, "0");
        view.label = intake_text(intake, "MPI_COMM_WORLD");
        view.group = intake_printf(intake, "0-%" PRId64, size - 1);
        view.position = view.rank;
    } else {
        view.id = intake_printf(intake, "%d:%" PRIx64, view.rank, arguments->communicator.value);
        view.label =
            is_known(arguments->communicator)
                ? intake_printf(intake, "communicator 0x%" PRIx64, arguments->communicator.value)
                : intake_text(intake, "an unknown communicator");
        view.group = intake->job->empty;
    }
    view.peers = view.group;
    int known = view_with_id(intake, view.id, NULL);
    return known == NONE ? add_view(intake, view) : known;
}

static int listed_view(struct intake *intake, const struct arguments_record *arguments)
{
    const int *view = is_known(arguments->communicator)
                          ? hash_find(&intake->views_by_handle, arguments->communicator.value)
                          : NULL;
    return view                  ? *view
           : arguments->on_world ? view_with_id(intake, intake_text(intake, "0"), NULL)
                                 : NONE;
}

static struct number world_peer(const struct view *view, struct number peer)
{
    if (!is_known(peer) || peer.value < 0)
        return peer;
    int rank = peer.value < RANK_LIMIT ? group_member(view->peers, (int)peer.value) : NONE;
    return rank == NONE ? UNKNOWN_NUMBER : known_number(rank);
}

static void add_transfer(struct intake *intake, struct call *call, int view,
                         enum operation_kind kind, struct number peer, struct number tag,
                         bool peer_may_differ)
{
    struct job *job = intake->job;
    enum call_class class = call->step.type.class;
    struct operation_record listed = {.peer = peer,
                                      .world_peer = world_peer(&job->views.items[view], peer),
                                      .tag = tag,
                                      .location = call->location,
                                      .probe = class == CALL_PROBE || class == CALL_POLL};
    struct operation *operation = add_operation(intake, view, kind, &listed, (struct address){0});
    operation->from_arguments = true;
    operation->peer_may_differ = peer_may_differ;
    intake->rank->operations.count++;
    add_awaited(job, call, (int)job->operations.count - 1, true);
}

static void add_transfers(struct intake *intake, struct call *call, int view,
                          const struct arguments_record *arguments)
{
    FOR_SPAN (i, call->awaited)
        intake->job->awaited.items[i].likely = false;
    if (is_present(arguments->destination))
        add_transfer(intake, call, view, OP_SEND, arguments->destination, arguments->send_tag,
                     arguments->may_have_changed.bits & ARGUMENT_DESTINATION);
    if (is_present(arguments->source))
        add_transfer(intake, call, view, OP_RECEIVE, arguments->source, arguments->receive_tag,
                     arguments->may_have_changed.bits & ARGUMENT_SOURCE);
    call->named_by_arguments = true;
}

static bool fits(struct number argument, int value)
{
    return !is_known(argument) || value == UNTOLD ||
           value == (argument.value == MPIDBG_ANY ? ANY : argument.value);
}

static bool has_envelope(const struct operation *operation, int view,
                         const struct arguments_record *arguments)
{
    bool sends = operation->kind == OP_SEND;
    struct number peer = sends ? arguments->destination : arguments->source;
    return is_transfer(operation) && is_present(peer) &&
           (view == NONE || operation->view == NONE || operation->view == view) &&
           fits(peer, operation->peer_position) &&
           fits(sends ? arguments->send_tag : arguments->receive_tag, operation->tag);
}

/* Makes the operations that the arguments name the likely ones, if there are any. */
static void choose_among_awaited(struct intake *intake, struct call *call, int view,
                                 const struct arguments_record *arguments)
{
    struct job *job = intake->job;
    HASH_TABLE_OF(int, bool) named = {0};
    bool all_listed = true;
    FOR_EACH_ITEM (handle, arguments->requests) {
        int operation = operation_with_handle(intake, *handle);
        all_listed &= operation != NONE && is_incomplete(&job->operations.items[operation]);
        *hash_insert(&named, NULL, operation) = true;
    }
    bool found = false;
    FOR_SPAN (i, call->awaited) {
        int operation = job->awaited.items[i].operation;
        if (has_envelope(&job->operations.items[operation], view, arguments))
            *hash_insert(&named, NULL, operation) = true;
        found |= hash_find(&named, operation) != NULL;
    }
    /* A wait for any request may be ended by the one that is not listed. */
    call->named_by_arguments = found && (all_listed || call->step.type.class != CALL_WAIT_ANY);
    for (int i = 0; call->named_by_arguments && i < call->awaited.count; i++) {
        struct awaited *awaited = &job->awaited.items[call->awaited.first + i];
        awaited->likely = hash_find(&named, awaited->operation);
    }
    hash_deinit(&named);
}

/* Some runtimes do not keep a send's tag, and its receiver may never read the message. */
static void note_tag_of_send(struct job *job, const struct call *call, int view,
                             const struct arguments_record *arguments)
{
    struct operation *send = NULL;
    int count = 0;
    FOR_SPAN (i, call->awaited) {
        struct operation *operation = &job->operations.items[job->awaited.items[i].operation];
        if (job->awaited.items[i].likely && operation->kind == OP_SEND &&
            has_envelope(operation, view, arguments)) {
            send = operation;
            count++;
        }
    }
    if (count == 1 && !(arguments->may_have_changed.bits & ARGUMENT_SEND_TAG))
        send->argument_tag = intake_tag(arguments->send_tag);
}

void intake_arguments(struct intake *intake, struct call *call,
                      const struct arguments_record *arguments)
{
    enum call_class class = call->step.type.class;
    bool names_peer = is_present(arguments->destination) || is_present(arguments->source);
    bool is_unqueued = !intake->rank->has_queues || class == CALL_POLL ||
                       (class == CALL_PROBE && !call->awaited.count);
    int view = listed_view(intake, arguments);
    if (view == NONE && is_present(arguments->communicator) && !intake->rank->has_queues)
        view = add_unlisted_view(intake, arguments);

    if (is_collective(class)) {
        /* The messages of a call with a tag need not be on the communicator of its members. */
        bool prefers_argument = call->view == NONE ||
                                intake->job->views.items[call->view].internal ||
                                (call->step.type.takes_tag && view != NONE);
        call->view = prefers_argument ? view : call->view;
        if (call->step.root == UNTOLD && is_rooted(call->step.type.flow))
            call->step.root = intake_peer(arguments->root);
        if (call->step.details == NONE && is_known(arguments->count)) {
            struct call_record counted = {.sent =
                                              &(struct amount_record){.count = arguments->count}};
            call->step.details = intake_step(intake, &counted).details;
        }
        if (has_members(intake->job, call->view))
            call->communicator = intake->job->views.items[call->view].id;
    } else if (names_peer && is_unqueued && view != NONE) {
        add_transfers(intake, call, view, arguments);
    } else if (call->any || call->doubts) {
        choose_among_awaited(intake, call, view, arguments);
    }
    note_tag_of_send(intake->job, call, view, arguments);
}
