/* A pending send is stuck only if its message lies unmatched at its receiver. Runtimes with
 * counters number both alike. Others may give the two a common token, and often know less about the
 * send than about the message, so the message supplies the send's envelope. */
#include "diagnosis/sends.h"

#include "diagnosis/transit.h"

#include <stdlib.h>

struct send_key {
    int64_t sequence;
    struct channel_key channel;
    int is_token;
};

typedef HASH_TABLE_OF(struct send_key, int) message_table;

/* The key of a send, or of the message that stands for it. */
static struct send_key key_of(const struct job *job, const struct operation *operation)
{
    bool is_send = operation->kind == OP_SEND;
    int from = is_send ? operation->rank : operation->peer;
    if (shows_queues_without_counters(rank_at(job, operation->rank)))
        return (struct send_key){operation->sequence, {.from = from}, true};
    const struct view *view = &job->views.items[operation->view];
    return (struct send_key){
        (int64_t)wrapped_count(view, operation->sequence),
        {text_number(view->id), from, is_send ? operation->peer : operation->rank},
        false};
}

static bool may_stand_for(const struct job *job, const struct operation *message,
                          const struct operation *send)
{
    return (send->peer == UNTOLD || send->peer == message->rank) &&
           (send->tag == UNTOLD || send->tag == message->tag) &&
           (send->view == NONE ||
            job->views.items[send->view].id == job->views.items[message->view].id);
}

static void tie(struct job *job, struct operation *send, struct operation *message)
{
    send->message = (int)(message - job->operations.items);
    message->message = send->message;
    if (!shows_queues_without_counters(rank_at(job, send->rank)))
        return;
    const struct view *view = view_of(job, job->views.items[message->view].id, send->rank);
    if (send->view == NONE && view) {
        send->view = (int)(view - job->views.items);
        send->internal = message->internal;
    }
    send->peer = message->rank;
    send->tag = message->tag;
    send->bytes = send->bytes < 0 ? message->bytes : send->bytes;
}

static bool is_pending_send(const struct operation *operation)
{
    return operation->kind == OP_SEND && is_incomplete(operation) && !operation->from_arguments;
}

static void tie_by_number(struct job *job)
{
    message_table messages = {0};
    FOR_EACH_ITEM (message, job->operations) {
        if (message->kind == OP_MESSAGE && message->sequence >= 0 && message->peer >= 0)
            *hash_insert(&messages, NULL, key_of(job, message)) =
                (int)(message - job->operations.items);
    }
    FOR_EACH_ITEM (send, job->operations) {
        const int *index = is_pending_send(send) && send->sequence >= 0
                               ? hash_find(&messages, key_of(job, send))
                               : NULL;
        if (index && may_stand_for(job, &job->operations.items[*index], send))
            tie(job, send, &job->operations.items[*index]);
    }
    hash_deinit(&messages);
}

typedef VECTOR_OF(struct operation *) operation_vector;

/* Each message whose sender waits has a pending send. If a rank has no more pending sends than such
 * messages, then none of its sends is moving, and they can be paired by what is known of them. */
static void tie_by_count(struct job *job, const struct rank *sender, operation_vector *messages)
{
    size_t count = 0, first = 0;
    bool one_destination = true;
    FOR_SPAN (i, sender->operations)
        count +=
            is_pending_send(&job->operations.items[i]) && job->operations.items[i].message == NONE;
    FOR_EACH_ITEM (message, *messages)
        one_destination &= (*message)->rank == messages->items[0]->rank;
    /* Sends whose peer is known choose first. */
    for (int pass = 0; pass <= one_destination && count == messages->count; pass++) {
        FOR_SPAN (i, sender->operations) {
            struct operation *send = &job->operations.items[i];
            if (!is_pending_send(send) || send->message != NONE || (!pass && send->peer == UNTOLD))
                continue;
            while (first < count && messages->items[first]->message != NONE)
                first++;
            for (size_t j = first; j < count && send->message == NONE && spend(job, 1); j++) {
                if (messages->items[j]->message == NONE &&
                    may_stand_for(job, messages->items[j], send))
                    tie(job, send, messages->items[j]);
            }
        }
    }
}

void tie_sends_to_messages(struct job *job)
{
    tie_by_number(job);
    HASH_TABLE_OF(int, operation_vector) untied = {0}; /* by sender */
    FOR_EACH_ITEM (message, job->operations) {
        if (message->kind != OP_MESSAGE || !message->sender_waits || message->message != NONE ||
            !shows_queues_without_counters(rank_at(job, message->rank)))
            continue;
        operation_vector *messages = hash_insert(&untied, NULL, message->peer);
        *vector_append(messages) = message;
    }
    FOR_EACH_ITEM (entry, untied) {
        if (shows_queues_without_counters(rank_at(job, entry->key)))
            tie_by_count(job, rank_at(job, entry->key), &entry->value);
        free(entry->value.items);
    }
    hash_deinit(&untied);
    FOR_EACH_ITEM (send, job->operations) {
        if (is_pending_send(send) && send->message == NONE &&
            shows_queues_without_counters(rank_at(job, send->rank)))
            note_loose_send(job, send);
    }
}

/* Some MPIs stop reading their inbound channels in MPI_Finalize, so a message may never show there.
 * A send that has a token waits for a receive, and such a rank has none and will post none. */
static bool is_never_received(const struct job *job, const struct operation *send)
{
    const struct rank *receiver = rank_at(job, send->peer);
    return receiver->finalizing && shows_queues_without_counters(receiver) &&
           !receiver->has_pending_requests && send->sequence >= 0;
}

doubt_set send_doubts(const struct job *job, const struct operation *send)
{
    const struct rank *sender = rank_at(job, send->rank), *receiver = rank_at(job, send->peer);
    if (send->buffered || send->view == NONE)
        return DOUBT(MATCHED);
    const struct view *view = &job->views.items[send->view];
    const struct operation *message =
        send->message == NONE ? NULL : &job->operations.items[send->message];
    /* Only the MPI's own queues show that a standard send waits for its receive. */
    doubt_set doubts = sender->sees_matching || send->synchronous ? 0 : DOUBT(BUFFERING);

    if (!message && (!counterpart(job, view, send->peer) || receiver->finalized ||
                     is_never_received(job, send)))
        return doubts | wire_doubts(job, sender, receiver) | progress_doubts(sender, send);
    if (!message) {
        doubt_set counted = channel_doubts(job, view->id, send->rank, send->peer);
        return has_firm_doubt(counted) ? counted : DOUBT(MATCHED);
    }
    if (message->claimed || !message->sender_waits)
        return DOUBT(MATCHED);
    /* A token is used again by a later send, and so may be the id of a communicator. */
    bool may_be_another = shows_queues_without_counters(sender) || (view->reusable && job->torn);
    if (may_be_another && !sampled_together(sender, receiver))
        doubts |= DOUBT(APART);
    return doubts | progress_doubts(sender, send);
}
