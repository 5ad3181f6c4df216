/* Near misses: a waiting receive, and a stray that would match it but for one argument.
 *
 * The stray may be innocent, and only early for a later receive. So the support for a near miss
 * depends on whether that receive, and a proper send for the waiting one, are still to come. */
#include "diagnosis/causes.h"
#include "diagnosis/outlooks.h"

#include <inttypes.h>

/* Of near misses with equal support, the one that is listed first is the likeliest. */
enum miss { OTHER_COMMUNICATOR, OTHER_TAG, OTHER_DESTINATION, OTHER_SOURCE, MISS_COUNT };

static const struct cause_kind wrong_communicator = {
    "wrong-communicator", "wrong communicator", "Send and receive on the same communicator.",
    "Compare the communicators of the receive and of the send that is meant for it."};
static const struct cause_kind tag_mismatch = {
    "tag-mismatch", "tag mismatch",
    "Use the same tag on both sides or, if both are meant, receive in the order of sending.",
    "Compare the tags of the receive and of the send that is meant for it."};
static const struct cause_kind wrong_peer = {
    "wrong-peer", "wrong peer",
    "Check both ranks, which count within the communicator, not within MPI_COMM_WORLD.",
    "Compare the receive's source with the destination of the send that is meant for it."};

static const struct cause_kind *const kind_of_miss[MISS_COUNT] = {
    [OTHER_COMMUNICATOR] = &wrong_communicator,
    [OTHER_TAG] = &tag_mismatch,
    [OTHER_DESTINATION] = &wrong_peer,
    [OTHER_SOURCE] = &wrong_peer,
};

struct near_miss {
    const struct stray *stray; /* NULL if there is none */
    enum support support;
    struct outlook receive, send; /* for the stray, and for the waiting receive */
    bool has_same_size;
};

/* MISS_COUNT if the stray differs in more than one argument. On the wrong communicator, the number
 * that the program has passed for a peer may stand for another process. */
static enum miss miss_between(const struct job *job, const struct operation *receive,
                              const struct stray *stray)
{
    const struct view *view = &job->views.items[receive->view];
    bool tag = receive->tag == ANY || receive->tag == stray->tag;
    bool source = receive->peer == ANY || receive->peer == stray->from;
    bool destination = stray->to == receive->rank;
    if (stray->id != view->id) {
        bool source_number =
            stray->from_position >= 0 && stray->from_position == receive->peer_position;
        bool destination_number = view->position >= 0 && stray->to_position == view->position;
        bool meant = destination ? source || source_number : source && destination_number;
        return tag && meant ? OTHER_COMMUNICATOR : MISS_COUNT;
    }
    if (tag + source + destination != 2)
        return MISS_COUNT;
    return !tag ? OTHER_TAG : source ? OTHER_DESTINATION : OTHER_SOURCE;
}

static bool is_too_large(const struct operation *receive, const struct stray *stray)
{
    return !receive->probe && receive->bytes >= 0 && stray->bytes > receive->bytes;
}

/* Tags are shared by many messages, so only the part of the envelope that is in question shows that
 * a later receive is meant for the stray. */
static bool is_expected(enum miss miss, const struct outlook *receive)
{
    return receive->kind == OUTLOOK_SPARE && receive->names_tag && !receive->takes_any_tag &&
           (miss == OTHER_TAG || receive->names_peer);
}

/* Whether the rank has one besides MPI_COMM_WORLD and MPI_COMM_SELF. */
static bool has_own_communicator(const struct job *job, int rank)
{
    enum { PREDEFINED_COMMUNICATORS = 2 };
    int count = 0;
    FOR_SPAN (i, rank_at(job, rank)->views)
        count += job->views.items[i].kind == ON_COMMUNICATOR && !job->views.items[i].internal;
    return count > PREDEFINED_COMMUNICATORS;
}

static enum support support_of(const struct job *job, const struct operation *receive,
                               enum miss miss, const struct near_miss *near)
{
    const struct stray *stray = near->stray;
    bool same_ranks = stray->to == receive->rank && miss != OTHER_SOURCE;
    bool will_be_sent = near->send.kind == OUTLOOK_SPARE && near->send.names_tag;
    bool is_far = miss == OTHER_COMMUNICATOR && !same_ranks;
    /* A send that nothing will receive holds up the one that is meant for this receive. */
    if (near->receive.kind == OUTLOOK_NEVER && stray->holds_sender_up && will_be_sent)
        return near->send.names_peer ? SUPPORT_WEAK : SUPPORT_FITS;
    if (near->receive.kind == OUTLOOK_NEVER)
        return is_far ? SUPPORT_LIKELY : SUPPORT_SHOWN;
    if (!rank_at(job, stray->to)->stuck)
        return SUPPORT_WEAK;
    if (is_expected(miss, &near->receive)) {
        /* The later receive may be on another communicator, which the code does not tell. */
        bool is_only_send = near->send.kind == OUTLOOK_NEVER && stray->holds_sender_up;
        return is_only_send && has_own_communicator(job, stray->to) ? SUPPORT_FITS : SUPPORT_WEAK;
    }
    if (will_be_sent)
        return same_ranks ? SUPPORT_FITS : SUPPORT_WEAK;
    /* With a call to spare, the stray's rank expects more messages than it will get. */
    bool may_be_expected = near->receive.kind == OUTLOOK_SPARE && near->receive.names_tag;
    /* Both may also have their proper partners ahead, and be merely out of order. */
    may_be_expected |=
        near->receive.is_in_this_turn && near->receive.names_tag &&
        (receive->peer == ANY || (near->send.is_in_this_turn && near->send.names_tag));
    return same_ranks && !may_be_expected ? SUPPORT_LIKELY : SUPPORT_FITS;
}

static void consider(const struct job *job, const struct operation *receive, bool is_awaited,
                     struct stray_range strays, struct near_miss best[MISS_COUNT])
{
    FOR_EACH_ITEM (stray, strays) {
        enum miss miss = miss_between(job, receive, stray);
        if (miss == MISS_COUNT || (!is_awaited && !stray->holds_sender_up))
            continue;
        int sender =
            receive->peer == ANY || miss == OTHER_COMMUNICATOR ? stray->from : receive->peer;
        struct near_miss near = {.stray = stray,
                                 .receive = outlook_of_receive(job, stray),
                                 .send = outlook_of_send(job, sender, receive),
                                 .has_same_size =
                                     stray->bytes >= 0 && stray->bytes == receive->bytes};
        near.support = support_of(job, receive, miss, &near);
        /* A receive that nothing waits for yet usually has its send still to come. */
        if (!is_awaited && near.support == SUPPORT_LIKELY && near.send.kind != OUTLOOK_NEVER)
            near.support = SUPPORT_FITS;
        /* One from any source may never be meant to get a message. */
        if (!is_awaited && receive->peer == ANY) {
            if (near.receive.kind != OUTLOOK_NEVER || near.support < SUPPORT_FITS)
                continue;
            near.support = SUPPORT_FITS;
        }
        /* A send and a receive that block each other's ranks face each other, whatever their sizes.
         */
        bool face_each_other = is_awaited && stray->holds_sender_up && stray->to == receive->rank &&
                               stray->from == receive->peer;
        if (is_too_large(receive, stray) && !face_each_other && near.support > SUPPORT_WEAK)
            near.support = near.support == SUPPORT_SHOWN ? SUPPORT_LIKELY : SUPPORT_WEAK;
        if (!best[miss].stray || near.support > best[miss].support ||
            (near.support == best[miss].support && near.has_same_size && !best[miss].has_same_size))
            best[miss] = near;
    }
}

static void say_other_communicator(struct words *words, const struct job *job,
                                   const struct operation *receive, const struct stray *stray)
{
    say(words, " on %s", view_label(job, receive->view));
    if (receive->peer != ANY && receive->peer != stray->from)
        say(words,
            ", where that is rank %d. A message with that source number and tag is there, but rank "
            "%d sent it",
            receive->peer_position, stray->from);
    else
        say(words, ", but rank %d sent it", stray->from);
    say(words, " on %s", stray->label);
    if (stray->to != receive->rank)
        say(words, ", where destination %d is rank %d", stray->to_position, stray->to);
}

static void say_miss(struct words *words, const struct job *job, const struct operation *receive,
                     enum miss miss, const struct stray *stray)
{
    say_wish(words, receive);
    if (miss == OTHER_COMMUNICATOR) {
        say_other_communicator(words, job, receive, stray);
    } else if (miss == OTHER_TAG && receive->peer == ANY) {
        say(words, ", but the message from rank %d has tag %d", stray->from, stray->tag);
    } else if (miss == OTHER_TAG) {
        say(words, ", whose message with tag %d is already there", stray->tag);
    } else if (miss == OTHER_SOURCE) {
        say(words, " on %s, but the message with that tag came from rank %d",
            view_label(job, receive->view), stray->from);
    } else {
        say(words, " on %s, but that message sits at rank %d", view_label(job, receive->view),
            stray->to);
        if (stray->to_position >= 0 && stray->to_position != stray->to)
            say(words, ", which is rank %d of that communicator", stray->to_position);
    }
    const char *location = where_sent(job, stray);
    say(words, *location ? " (sent at %s)." : ".%s", location);
}

static void propose_miss(struct search *search, const struct operation *receive, enum miss miss,
                         const struct near_miss *near)
{
    const struct job *job = search->job;
    const struct stray *stray = near->stray;
    const struct cause_kind *kind = kind_of_miss[miss];
    note_explanation(search, receive->rank, stray->from, near->support);
    struct candidate *candidate =
        propose(&search->candidates, kind, near->support, receive->rank, stray->from);
    propose_rank(&search->candidates, kind, near->support, stray->to);
    if (!candidate)
        return;
    say_miss(&candidate->seen, job, receive, miss, stray);
    if (near->receive.kind == OUTLOOK_NEVER)
        say_outlook(evidence_for(candidate), job, &near->receive);
    else if (near->support < SUPPORT_LIKELY || near->receive.names_tag)
        say_outlook(evidence_against(candidate), job, &near->receive);
    if (near->send.kind == OUTLOOK_NEVER && receive->peer == near->send.rank &&
        near->receive.kind != OUTLOOK_NEVER)
        say_outlook(evidence_for(candidate), job, &near->send);
    else if (near->send.kind == OUTLOOK_SPARE)
        say_outlook(evidence_against(candidate), job, &near->send);
    if (is_too_large(receive, stray))
        say(evidence_against(candidate),
            "The message has %" PRId64 " bytes, and the receive has room for %" PRId64 ".",
            stray->bytes, receive->bytes);
}

/* Two ranks that each hold the message that the other wants are seldom both just early. */
static void reward_crossed_peers(const struct job *job, struct near_miss best[MISS_COUNT])
{
    struct near_miss *astray = &best[OTHER_DESTINATION];
    if (!astray->stray || astray->support != SUPPORT_FITS || astray->send.kind > OUTLOOK_SHARED)
        return;
    const struct call *call = first_blocked_call(job, astray->stray->to);
    if (call && best[OTHER_SOURCE].stray && best[OTHER_SOURCE].support >= SUPPORT_FITS &&
        !waits_for_group(call->step.type.class))
        astray->support = SUPPORT_LIKELY;
}

/* The best support, which is then that of one kind of cause only unless it is below SHOWN. */
static enum support leading_support(struct near_miss best[MISS_COUNT])
{
    const struct cause_kind *shown = NULL;
    enum support top = SUPPORT_WEAK;
    bool contested = false;
    for (int miss = 0; miss < MISS_COUNT; miss++) {
        if (!best[miss].stray)
            continue;
        top = best[miss].support > top ? best[miss].support : top;
        contested |= best[miss].support == SUPPORT_SHOWN && shown && shown != kind_of_miss[miss];
        shown = best[miss].support == SUPPORT_SHOWN ? kind_of_miss[miss] : shown;
    }
    for (int miss = 0; contested && miss < MISS_COUNT; miss++) {
        if (best[miss].support == SUPPORT_SHOWN)
            best[miss].support = top = SUPPORT_LIKELY;
        else
            best[miss].stray = NULL;
    }
    return top;
}

void find_near_miss(struct search *search, const struct operation *receive, bool is_awaited)
{
    const struct job *job = search->job;
    struct near_miss best[MISS_COUNT] = {0};
    if (receive->peer != ANY) {
        consider(job, receive, is_awaited, strays_to(&search->strays, receive->rank, receive->peer),
                 best);
        consider(job, receive, is_awaited, strays_from(&search->strays, receive->peer), best);
    }
    consider(job, receive, is_awaited, strays_to(&search->strays, receive->rank, ANY), best);
    if (receive->peer == ANY && receive->tag != ANY)
        consider(job, receive, is_awaited, strays_from_any(&search->strays), best);
    reward_crossed_peers(job, best);
    enum support top = leading_support(best);
    if (top < SUPPORT_FITS)
        return;
    bool is_behind = rank_at(job, receive->rank)->role == ROLE_BEHIND;
    const struct cause_kind *proposed = NULL;
    for (int miss = 0; miss < MISS_COUNT; miss++) {
        struct near_miss *near = &best[miss];
        if (!near->stray || near->support < top || kind_of_miss[miss] == proposed)
            continue;
        /* What holds up a rank that is merely behind seldom explains the others' wait, unless
         * nothing else can take the stray. */
        if (is_behind && top < SUPPORT_LIKELY && near->receive.kind != OUTLOOK_NEVER)
            continue;
        if (miss == OTHER_SOURCE && wildcard_may_be_unseen(job, receive)) {
            near->support = top > SUPPORT_LIKELY ? SUPPORT_LIKELY : top;
            propose_miss(search, receive, miss, near);
            propose_unseen_wildcard(search, receive, near->stray, near->support);
        } else {
            propose_miss(search, receive, miss, near);
        }
        proposed = kind_of_miss[miss];
    }
}
