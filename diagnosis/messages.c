#include "diagnosis/messages.h"

#include "diagnosis/sends.h"
#include "diagnosis/transit.h"

static struct envelope_key envelope_key(const char *id, int to, int from, int tag)
{
    return (struct envelope_key){text_number(id), to, from, tag};
}

struct envelope *envelope_at(const struct job *job, const char *id, int to, int from, int tag)
{
    return hash_find(&job->envelopes, envelope_key(id, to, from, tag));
}

static struct envelope *ask_about(struct job *job, const char *id, int to, int from, int tag)
{
    bool is_new;
    struct envelope *envelope =
        hash_insert(&job->envelopes, &is_new, envelope_key(id, to, from, tag));
    if (is_new)
        *envelope = (struct envelope){.inactive = NONE};
    return envelope;
}

/* Whether a receive may still take a message, or has taken one that is not counted as received. */
static bool is_posted(const struct operation *operation)
{
    return operation->kind == OP_RECEIVE && is_unmatched(operation->state);
}

static void index_receive(struct job *job, struct operation *receive)
{
    const char *id = job->views.items[receive->view].id;
    struct envelope *envelope = ask_about(job, id, receive->rank, receive->peer, receive->tag);
    const struct rank *rank = rank_at(job, receive->rank);
    /* Threads may post in another order than the recorder lists; a cancelled one takes nothing. */
    if (!rank->thread_multiple && !rank->sees_matching)
        receive->earlier = envelope->sure_receives;
    envelope->receives += !receive->probe;
    envelope->sure_receives += !receive->probe && !receive->cancelled;
}

/* The same choice whatever the order in which the records came. */
static void offer_example(const struct job *job, int *example, int index)
{
    const struct operation *new = &job->operations.items[index];
    const struct operation *old = *example == NONE ? NULL : &job->operations.items[*example];
    if (!old || (new->rank != old->rank   ? new->rank < old->rank
                 : new->peer != old->peer ? new->peer < old->peer
                                          : new->view < old->view))
        *example = index;
}

/* The envelopes that a message fits are those with each mix of its own parts and wildcards. */
enum { WILD_SOURCE = 1, WILD_TAG = 2, WILD_MIXES = 4 };

static struct envelope *fitting(const struct job *job, const struct operation *operation, int wild)
{
    int to = operation->kind == OP_SEND ? operation->peer : operation->rank;
    int from = operation->kind == OP_SEND ? operation->rank : operation->peer;
    if (wild & WILD_TAG && operation->tag < 0)
        return NULL;
    return envelope_at(job, job->views.items[operation->view].id, to,
                       wild & WILD_SOURCE ? ANY : from, wild & WILD_TAG ? ANY : operation->tag);
}

static void index_message(struct job *job, int index)
{
    struct operation *message = &job->operations.items[index];
    const struct view *view = &job->views.items[message->view];
    int64_t receives = 0;
    for (int wild = 0; wild < WILD_MIXES; wild++) {
        struct envelope *envelope = fitting(job, message, wild);
        if (envelope) {
            envelope->messages += message->copies;
            receives += envelope->receives;
        }
    }
    /* Messages of one envelope are matched in order, so the receives go to the earliest. */
    int64_t place = 1;
    if (receives && !rank_at(job, message->rank)->sees_matching &&
        !rank_at(job, message->peer)->thread_multiple)
        place = ask_about(job, view->id, message->rank, message->peer, message->tag)->served +=
            message->copies;
    message->claimed = place <= receives;
    if (!message->internal && rank_at(job, message->rank)->sees_matching)
        channel_between(job, view->id, message->peer, message->rank)->backlog++;
}

static void index_inactive_send(struct job *job, int index)
{
    for (int wild = 0; wild < WILD_MIXES; wild++) {
        struct envelope *envelope = fitting(job, &job->operations.items[index], wild);
        if (envelope)
            offer_example(job, &envelope->inactive, index);
    }
}

/* Where no queue can be read, a blocked send is all that shows of its message. */
static void add_messages_of_arguments(struct job *job)
{
    for (size_t i = 0, count = job->operations.count; i < count; i++) {
        struct operation message = job->operations.items[i];
        if (message.kind != OP_SEND || !message.from_arguments || message.tag < 0)
            continue;
        const struct view *view = counterpart(job, &job->views.items[message.view], message.peer);
        if (!view)
            continue;
        message.kind = OP_MESSAGE;
        message.peer = message.rank;
        message.rank = view->rank;
        message.view = (int)(view - job->views.items);
        message.message = job->operations.items[i].message = (int)job->operations.count;
        *vector_append(&job->operations) = message;
    }
}

void match_messages(struct job *job)
{
    balance_channels(job);
    add_messages_of_arguments(job);
    for (size_t i = 0; i < job->operations.count; i++) {
        if (is_posted(&job->operations.items[i]))
            index_receive(job, &job->operations.items[i]);
    }
    for (int i = 0; i < (int)job->operations.count; i++) {
        const struct operation *operation = &job->operations.items[i];
        if (operation->kind == OP_MESSAGE && (operation->peer < 0 || operation->tag <= UNTOLD))
            rank_at(job, operation->rank)->doubts |= DOUBT(CHANGING);
        else if (operation->kind == OP_MESSAGE)
            index_message(job, i);
        else if (operation->kind == OP_SEND && operation->state == OP_INACTIVE)
            index_inactive_send(job, i);
    }
    tie_sends_to_messages(job);
}

static bool has_fitting_message(const struct job *job, const struct operation *receive)
{
    const char *id = job->views.items[receive->view].id;
    return envelope_at(job, id, receive->rank, receive->peer, receive->tag)->messages >
           receive->earlier;
}

static doubt_set doubts_about_arguments(const struct job *job, const struct operation *operation)
{
    bool matched =
        operation->kind == OP_SEND
            ? operation->message != NONE && job->operations.items[operation->message].claimed
            : has_fitting_message(job, operation) || rank_at(job, operation->rank)->is_receiving;
    return matched ? DOUBT(MATCHED) : DOUBT(ARGUMENTS);
}

doubt_set transfer_doubts(struct job *job, struct operation *operation)
{
    bool sends = operation->kind == OP_SEND;
    const struct rank *rank = rank_at(job, operation->rank);
    if (!is_unmatched(operation->state) || operation->cancelled)
        return DOUBT(MATCHED);
    /* A send that no message stands for may be on its way to any rank. */
    if (sends && operation->peer == UNTOLD && shows_queues_without_counters(rank))
        return DOUBT(MATCHED);
    if (operation->peer == UNTOLD || (sends && operation->peer < 0) ||
        (operation->tag == UNTOLD && !operation->from_arguments && !(sends && rank->sees_matching)))
        return DOUBT(OPAQUE_REQUEST);
    operation->may_be_done = sends && !operation->synchronous && !rank->sees_matching;
    if (operation->from_arguments)
        return doubts_about_arguments(job, operation);
    if (sends)
        return send_doubts(job, operation);
    return has_fitting_message(job, operation) ? DOUBT(MATCHED) : transit_doubts(job, operation);
}
