/* A receive with a wildcard has taken a message that was meant for another receive. */
#include "diagnosis/causes.h"
#include "diagnosis/counts.h"
#include "diagnosis/outlooks.h"

#define KIND "wildcard-took-message"

static const struct cause_kind took_anothers = {
    KIND, "a wildcard took the message",
    "Name the source and the tag in that receive, or give its messages a tag or a communicator of "
    "their own.",
    "See whether an earlier receive with MPI_ANY_SOURCE or MPI_ANY_TAG was meant for another "
    "message."};
static const struct cause_kind took_next_round = {
    KIND, "a wildcard took a message of the next round",
    "Give each round its own tag, put a barrier between rounds, or name the source.",
    "See whether the receive with MPI_ANY_SOURCE is meant to take one message from each rank."};

static bool is_received_on(const struct past_transfer *past, int view)
{
    return !past->is_send && past->view == view;
}

/* Whether the waiting receive would have taken that message too. */
static bool is_wanted(const struct past_transfer *past, const struct operation *receive)
{
    if (past->is_send || (receive->tag != ANY && receive->tag != past->tag))
        return false;
    return past->view == NONE ? past->peer == receive->peer_position
                              : past->view == receive->view &&
                                    (receive->peer == ANY || past->peer == receive->peer);
}

/* Whether a wildcard could have taken the stray in place of its own message. */
static bool fits(const struct job *job, const struct past_transfer *wildcard,
                 const struct stray *stray)
{
    return wildcard->view != NONE && job->views.items[wildcard->view].id == stray->id &&
           (wildcard->any_source || wildcard->peer == stray->from) &&
           (wildcard->any_tag || wildcard->tag == stray->tag) &&
           (wildcard->peer != stray->from || wildcard->tag != stray->tag);
}

/* The stray at its rank that a wildcard was most likely meant for, or NULL. */
static const struct stray *passed_over(const struct search *search, int rank,
                                       const struct past_transfer *wildcard,
                                       struct outlook *outlook)
{
    const struct stray *best = NULL;
    struct stray_range strays = strays_to(&search->strays, rank, ANY);
    FOR_EACH_ITEM (stray, strays) {
        if (!fits(search->job, wildcard, stray))
            continue;
        struct outlook its = outlook_of_receive(search->job, stray);
        if (!best || its.kind < outlook->kind) {
            best = stray;
            *outlook = its;
        }
    }
    return best;
}

static void say_wildcard(struct words *words, const struct past_transfer *wildcard)
{
    say_text(words, wildcard->is_probe ? "probe" : "receive");
    if (wildcard->any_source)
        say_text(words, " from MPI_ANY_SOURCE");
    if (wildcard->any_tag)
        say_text(words, " with MPI_ANY_TAG");
    if (*wildcard->location)
        say(words, " at %s", wildcard->location);
}

static void say_passed_over(struct words *words, const struct stray *stray)
{
    say(words,
        "Rank %d's message with tag %d would have matched the wildcard, and is still unreceived.",
        stray->from, stray->tag);
}

/* The newest message that the receive would have taken, or the probe that chose that message. */
static const struct past_transfer *newest_wanted(const struct job *job,
                                                 const struct operation *receive,
                                                 const struct past_transfer **newest_of_all)
{
    const struct past_transfer *newest = NULL, *probe = NULL;
    struct span span = rank_at(job, receive->rank)->past_transfers;
    int64_t before_newest = -1;
    FOR_SPAN (i, span) {
        const struct past_transfer *past = &job->past_transfers.items[i];
        if (!past->is_send && !past->is_probe &&
            (!*newest_of_all || past->order >= (*newest_of_all)->order))
            *newest_of_all = past;
        if (!is_wanted(past, receive))
            continue;
        const struct past_transfer **best = past->is_probe ? &probe : &newest;
        if (*best && past->order < (*best)->order)
            continue;
        before_newest = !past->is_probe && newest ? newest->order : before_newest;
        *best = past;
    }
    bool was_probed =
        newest && probe && probe->order > before_newest && probe->order <= newest->order;
    return was_probed ? probe : newest;
}

static enum support support_of_theft(const struct past_transfer *wildcard, bool is_latest,
                                     const struct stray *stray, const struct outlook *receive,
                                     const struct outlook *send)
{
    if (send->kind == OUTLOOK_SPARE && send->names_tag)
        return SUPPORT_WEAK;
    if (wildcard->unwaited)
        return wildcard->may_be_wildcard ? SUPPORT_FITS : stray ? SUPPORT_SHOWN : SUPPORT_LIKELY;
    /* Messages of one sender arrive in order, so a wrong tag would look just the same. */
    if (!wildcard->any_source || (stray && stray->from == wildcard->peer))
        return stray && is_latest ? SUPPORT_FITS : SUPPORT_WEAK;
    if (!stray || (receive->kind == OUTLOOK_SPARE && receive->names_tag && receive->names_peer))
        return is_latest ? SUPPORT_FITS : SUPPORT_WEAK;
    return SUPPORT_SHOWN;
}

static bool find_theft(struct search *search, const struct call *call,
                       const struct operation *receive)
{
    const struct job *job = search->job;
    const struct past_transfer *latest = NULL, *wildcard = newest_wanted(job, receive, &latest);
    if (!wildcard || !(wildcard->any_source || wildcard->any_tag || wildcard->may_be_wildcard))
        return false;
    /* A receive that asks for no less than the wildcard did has no better claim to the message. */
    if ((receive->peer == ANY || !wildcard->any_source) &&
        (receive->tag == ANY || !wildcard->any_tag) && !wildcard->may_be_wildcard)
        return false;
    if (wildcard->may_be_wildcard && (receive->peer < 0 || call->step.type.class == CALL_WAIT_ALL))
        return false;
    int sender = receive->peer == ANY ? wildcard->peer : receive->peer;
    struct outlook later = {0}, send = outlook_of_send(job, sender, receive);
    const struct stray *stray = passed_over(search, receive->rank, wildcard, &later);
    enum support support = support_of_theft(wildcard, wildcard == latest, stray, &later, &send);
    if (support == SUPPORT_WEAK)
        return false;
    note_explanation(search, receive->rank, stray ? stray->from : sender, support);
    struct candidate *candidate =
        propose(&search->candidates, &took_anothers, support, receive->rank, sender);
    if (candidate) {
        say_wish(&candidate->seen, receive);
        say_text(&candidate->seen, ", but its earlier ");
        say_wildcard(&candidate->seen, wildcard);
        if (wildcard->unwaited)
            say_text(&candidate->seen, ", which it has yet to wait for,");
        say(&candidate->seen, " took rank %d's message with tag %d.", sender, wildcard->tag);
        if (stray)
            say_passed_over(evidence_for(candidate), stray);
        if (wildcard->may_be_wildcard)
            say_text(evidence_against(candidate),
                     "This MPI does not keep whether that receive had a wildcard.");
        if (send.kind != OUTLOOK_UNKNOWN)
            say_outlook(send.kind == OUTLOOK_NEVER ? evidence_for(candidate)
                                                   : evidence_against(candidate),
                        job, &send);
    }
    return support >= SUPPORT_LIKELY;
}

/* How many messages from one sender the wildcard's line has taken, as far as the history goes. */
static int count_taken(const struct job *job, int rank, const struct past_transfer *wildcard,
                       int sender)
{
    int count = 0;
    FOR_SPAN (i, rank_at(job, rank)->past_transfers) {
        const struct past_transfer *past = &job->past_transfers.items[i];
        count += is_received_on(past, wildcard->view) && past->any_source && past->peer == sender &&
                 past->location == wildcard->location && past->is_probe == wildcard->is_probe &&
                 (past->any_tag || past->tag == wildcard->tag);
    }
    return count;
}

static const struct past_transfer *newest_from_any_source(const struct job *job, int rank)
{
    const struct past_transfer *newest = NULL;
    FOR_SPAN (i, rank_at(job, rank)->past_transfers) {
        const struct past_transfer *past = &job->past_transfers.items[i];
        if (past->any_source && !past->unwaited && (!newest || past->order >= newest->order))
            newest = past;
    }
    return newest;
}

/* One sender is two messages ahead of another whose message waits. `sender` may be ANY. A pool of
 * workers is as uneven by design, so this counts for much only if the rank now waits for that very
 * sender. */
static bool find_overtaking(struct search *search, int rank, int sender, enum support support)
{
    const struct job *job = search->job;
    const struct past_transfer *wildcard = newest_from_any_source(job, rank);
    if (!wildcard || (sender != ANY && wildcard->peer != sender))
        return false;
    struct outlook later;
    const struct stray *stray = passed_over(search, rank, wildcard, &later);
    int ahead = count_taken(job, rank, wildcard, wildcard->peer);
    if (!stray)
        return false;
    int behind = count_taken(job, rank, wildcard, stray->from);
    if (ahead < behind + 2)
        return false;
    note_explanation(search, rank, stray->from, support);
    struct candidate *candidate =
        propose(&search->candidates, &took_next_round, support, rank, wildcard->peer);
    propose_rank(&search->candidates, &took_next_round, support, stray->from);
    if (candidate) {
        say(&candidate->seen, "Rank %d's ", rank);
        say_wildcard(&candidate->seen, wildcard);
        say(&candidate->seen,
            " took %d messages with tag %d from rank %d, and %d from rank %d. So rank %d's latest "
            "belongs to a later round.",
            ahead, wildcard->tag, wildcard->peer, behind, stray->from, wildcard->peer);
        say_passed_over(evidence_for(candidate), stray);
        if (support < SUPPORT_LIKELY)
            say_text(evidence_against(candidate), "Ranks may be meant to send at different rates.");
    }
    return true;
}

static bool may_walk_history(struct search *search, int rank)
{
    return spend(search->job, 4 * (size_t)rank_at(search->job, rank)->past_transfers.count);
}

bool find_wildcard_mistake(struct search *search, const struct call *call,
                           const struct operation *receive)
{
    return may_walk_history(search, receive->rank) &&
           (find_theft(search, call, receive) ||
            (receive->peer != ANY &&
             find_overtaking(search, receive->rank, receive->peer, SUPPORT_SHOWN)));
}

bool find_overtaken_send(struct search *search, const struct operation *send)
{
    return may_walk_history(search, send->peer) &&
           find_overtaking(search, send->peer, ANY, SUPPORT_FITS);
}

bool wildcard_may_be_unseen(const struct job *job, const struct operation *receive)
{
    const struct rank *rank = rank_at(job, receive->rank);
    const struct view *view = &job->views.items[receive->view];
    if (rank->sees_calls || receive->peer == receive->rank)
        return false;
    return !rank->counts_arrivals || !view->counted ||
           counts_between(job, view->id, receive->peer, receive->rank).taken;
}

void propose_unseen_wildcard(struct search *search, const struct operation *receive,
                             const struct stray *stray, enum support support)
{
    static const struct cause_kind unseen = {
        KIND, "a wildcard took the message",
        "Name the source in that receive, or give its messages a tag of their own.",
        "Look for an earlier receive from MPI_ANY_SOURCE; under `mpiq run`, the report says what "
        "it took."};
    struct candidate *candidate =
        propose(&search->candidates, &unseen, support, receive->rank, receive->peer);
    if (!candidate)
        return;
    say(&candidate->seen,
        "An earlier receive of rank %d from MPI_ANY_SOURCE may have taken a message of rank %d in "
        "place of rank %d's.",
        receive->rank, receive->peer, stray->from);
    say_text(evidence_against(candidate), "This MPI keeps no past receives, so none was seen.");
}
