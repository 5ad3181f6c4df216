/* Causes that lie in the life of a request or a buffer: not started, freed, or left unfinished. */
#include "diagnosis/causes.h"
#include "diagnosis/outlooks.h"

#define START_FIRST                                                                                \
    "Call MPI_Start before every wait: waiting on an inactive request returns at once."
#define CHECK_START "See whether MPI_Start is called in every round."

static const struct cause_kind send_not_started = {
    "send-not-started", "a persistent send was not started", START_FIRST, CHECK_START};
static const struct cause_kind receive_not_started = {
    "receive-not-started", "a persistent receive was not started", START_FIRST, CHECK_START};
static const struct cause_kind buffer_detached = {
    "buffer-detached", "the send buffer is detached too early",
    "Detach the buffer only after the receives of its messages have been posted.",
    "See whether the receiver posts its receive only after this call."};
static const struct cause_kind freed_request = {
    "freed-request", "a wait on a freed request",
    "Free a request only after its last wait, and keep no copy of its handle.",
    "Look for a copy of the handle that outlives MPI_Request_free or an earlier wait."};
static const struct cause_kind unfinished_request = {
    "unfinished-request", "a request is unfinished at MPI_Finalize",
    "Complete every send and receive with a wait before MPI_Finalize. Freeing a request does not "
    "complete it.",
    "See whether each request is waited for."};

static void say_transfer(struct words *words, bool is_send, bool synchronous, int peer, int tag,
                         const char *location)
{
    say_text(words, !is_send ? "receive from " : synchronous ? "synchronous send to " : "send to ");
    say_peer(words, peer);
    say_text(words, " with ");
    say_tag(words, tag);
    if (*location)
        say(words, " (made at %s)", location);
}

static void say_idle(struct words *words, const struct idle_request *request)
{
    say_transfer(words, request->is_send, request->synchronous, request->peer, request->tag,
                 request->location);
}

static void say_freed(struct words *words, const struct idle_request *request)
{
    say(words, "freed%s%s", *request->freed_location ? " at " : "", request->freed_location);
}

/* ---- Persistent requests ---- */

static bool is_counterpart(const struct job *job, const struct idle_request *request,
                           const struct operation *waiting)
{
    return request->is_send == (waiting->kind == OP_RECEIVE) && request->view != NONE &&
           job->views.items[request->view].id == job->views.items[waiting->view].id &&
           (request->peer == ANY || request->peer == waiting->rank) &&
           (request->tag == ANY || waiting->tag == ANY || request->tag == waiting->tag);
}

/* A request that has been freed may have done all that it was meant to, unless the channel has
 * never had a message. */
static bool was_never_used(const struct job *job, const struct operation *waiting)
{
    const char *id = job->views.items[waiting->view].id;
    FOR_SPAN (i, rank_at(job, waiting->rank)->past_transfers) {
        const struct past_transfer *past = &job->past_transfers.items[i];
        if (waiting->kind == OP_RECEIVE && !past->is_send && past->peer == waiting->peer &&
            past->view == waiting->view)
            return false;
    }
    FOR_SPAN (i, rank_at(job, waiting->peer)->past_transfers) {
        const struct past_transfer *past = &job->past_transfers.items[i];
        if (waiting->kind == OP_SEND && !past->is_send && past->peer == waiting->rank &&
            past->view != NONE && job->views.items[past->view].id == id)
            return false;
    }
    return true;
}

static const struct idle_request *unstarted_counterpart(struct job *job,
                                                        const struct operation *waiting)
{
    const struct rank *peer = rank_at(job, waiting->peer);
    const struct idle_request *found = NULL;
    if (!spend(job, (size_t)peer->idle_requests.count))
        return NULL;
    FOR_SPAN (i, peer->idle_requests) {
        const struct idle_request *request = &job->idle_requests.items[i];
        if (!request->started && is_counterpart(job, request, waiting) && (!found || found->freed))
            found = request;
    }
    size_t history =
        (size_t)peer->past_transfers.count + rank_at(job, waiting->rank)->past_transfers.count;
    return found && found->freed && !(spend(job, history) && was_never_used(job, waiting)) ? NULL
                                                                                           : found;
}

bool find_unstarted(struct search *search, const struct operation *waiting)
{
    struct job *job = search->job;
    bool receives = waiting->kind == OP_RECEIVE;
    int peer = waiting->peer;
    if (peer == ANY) {
        const struct envelope *envelope =
            envelope_at(job, job->views.items[waiting->view].id, waiting->rank, ANY, waiting->tag);
        peer = envelope && envelope->inactive != NONE
                   ? job->operations.items[envelope->inactive].rank
                   : NONE;
    }
    struct operation named = *waiting;
    named.peer = peer;
    const struct idle_request *request =
        peer >= 0 && waiting->view != NONE ? unstarted_counterpart(job, &named) : NULL;
    if (!request)
        return false;
    /* Where the start is still to come, the request is idle only because its rank is held up. */
    struct stray stray = receives ? (struct stray){0} : stray_of_send(job, waiting);
    struct outlook start =
        receives ? outlook_of_send(job, peer, waiting) : outlook_of_receive(job, &stray);
    enum support support = start.kind == OUTLOOK_SPARE   ? SUPPORT_WEAK
                           : start.kind == OUTLOOK_NEVER ? SUPPORT_SHOWN
                                                         : SUPPORT_LIKELY;
    note_explanation(search, receives ? waiting->rank : peer, receives ? peer : waiting->rank,
                     support);
    struct candidate *candidate =
        propose(&search->candidates, receives ? &send_not_started : &receive_not_started, support,
                waiting->rank, peer);
    if (candidate) {
        struct words *words = &candidate->seen;
        if (receives)
            say_wish(words, waiting);
        else
            say(words, "Rank %d's send with tag %d waits for rank %d", waiting->rank, waiting->tag,
                peer);
        say(words, ". Rank %d %s a persistent ", peer, request->freed ? "has freed" : "has");
        say_idle(words, request);
        say_text(words, request->freed ? " that fits, and never started it."
                                       : " that fits, but it is inactive.");
        if (start.kind == OUTLOOK_SPARE)
            say_outlook(evidence_against(candidate), job, &start);
    }
    return support >= SUPPORT_LIKELY;
}

/* ---- MPI_Buffer_detach ---- */

static bool was_buffered(const struct job *job, const struct stray *stray)
{
    FOR_SPAN (i, rank_at(job, stray->from)->past_transfers) {
        const struct past_transfer *past = &job->past_transfers.items[i];
        if (past->buffered && past->peer == stray->to && past->tag == stray->tag)
            return true;
    }
    return false;
}

static void examine_detach(struct search *search, const struct call *call)
{
    const struct job *job = search->job;
    struct stray_range strays = strays_from(&search->strays, call->rank);
    const struct stray *first = NULL;
    int64_t others = -1;
    FOR_EACH_ITEM (stray, strays) {
        if ((stray->holds_sender_up || was_buffered(job, stray)) &&
            rank_at(job, stray->to)->stuck) {
            first = first ? first : stray;
            others += stray->copies ? stray->copies : 1;
        }
    }
    if (!first || search->sender_explained[call->rank])
        return;
    struct outlook receive = outlook_of_receive(job, first);
    enum support support = receive.kind == OUTLOOK_NEVER ? SUPPORT_FITS : SUPPORT_SHOWN;
    if (support == SUPPORT_SHOWN)
        note_explanation(search, first->to, call->rank, support);
    struct candidate *candidate =
        propose(&search->candidates, &buffer_detached, support, call->rank, first->to);
    if (!candidate)
        return;
    struct words *words = &candidate->seen;
    say(words, "Rank %d ", call->rank);
    say_whereabouts(words, job, call->rank);
    say_text(words, ", which waits until its buffered ");
    say_transfer(words, true, false, first->to, first->tag, where_sent(job, first));
    if (others > 0)
        say(words, " and %lld more", (long long)others);
    say(words, " %s delivered. Rank %d has posted no receive for it, and ",
        others > 0 ? "are" : "is", first->to);
    say_whereabouts(words, job, first->to);
    say_text(words, ".");
    if (receive.kind != OUTLOOK_UNKNOWN)
        say_outlook(receive.kind == OUTLOOK_NEVER ? evidence_against(candidate)
                                                  : evidence_for(candidate),
                    job, &receive);
}

/* ---- Freed requests ---- */

static bool is_wait(enum call_class class)
{
    return class == CALL_WAIT || class == CALL_WAIT_ALL || class == CALL_WAIT_ANY;
}

static struct candidate *propose_stale_wait(struct search *search, const struct call *call,
                                            enum support support)
{
    note_explanation(search, call->rank, call->rank, support);
    struct candidate *candidate =
        propose(&search->candidates, &freed_request, support, call->rank, NONE);
    if (candidate) {
        say(&candidate->seen, "Rank %d ", call->rank);
        say_whereabouts(&candidate->seen, search->job, call->rank);
    }
    return candidate;
}

static void examine_wait(struct search *search, const struct call *call)
{
    const struct job *job = search->job;
    const struct rank *rank = rank_at(job, call->rank);
    struct candidate *candidate;
    FOR_SPAN (i, rank->idle_requests) {
        const struct idle_request *request = &job->idle_requests.items[i];
        if (request->awaited && (candidate = propose_stale_wait(search, call, SUPPORT_CERTAIN))) {
            say_text(&candidate->seen, " for the ");
            say_idle(&candidate->seen, request);
            say_text(&candidate->seen, ", whose request it has ");
            say_freed(&candidate->seen, request);
            say_text(&candidate->seen, ".");
        }
    }
    /* The recorder would have seen it, and the MPI's own list lacks only rare kinds of request. */
    if (!is_wait(call->step.type.class) || rank->sees_calls || !rank->sees_matching ||
        rank->has_pending_requests || call->awaited.count || !call->waiting || !rank->settled)
        return;
    if ((candidate = propose_stale_wait(
             search, call, rank->role == ROLE_CAUSE ? SUPPORT_LIKELY : SUPPORT_FITS))) {
        say_text(&candidate->seen, ", but has no pending request. So the handle that it waits on "
                                   "has been freed, by MPI_Request_free or by an earlier wait.");
        if (!rank->sees_all_requests)
            say_text(evidence_against(candidate),
                     "Requests for windows, files and MPI_Comm_idup cannot all be seen.");
    }
}

void examine_requests(struct search *search, const struct call *call)
{
    if (call->step.type.drains_buffer)
        examine_detach(search, call);
    else if (is_wait(call->step.type.class) || call->polls)
        examine_wait(search, call);
}

/* ---- MPI_Finalize ---- */

static const struct operation *first_unfinished(const struct job *job, const struct rank *rank)
{
    FOR_SPAN (i, rank->operations) {
        const struct operation *operation = &job->operations.items[i];
        if (is_transfer(operation) && is_incomplete(operation) && !operation->internal)
            return operation;
    }
    return NULL;
}

/* A freed standard send is common in correct programs, and needs no answer from its receiver. */
static const struct idle_request *first_abandoned(const struct job *job, const struct rank *rank)
{
    FOR_SPAN (i, rank->idle_requests) {
        const struct idle_request *request = &job->idle_requests.items[i];
        if (request->freed && request->started && (!request->is_send || request->synchronous))
            return request;
    }
    return NULL;
}

void examine_finalize(struct search *search, const struct call *call)
{
    const struct job *job = search->job;
    const struct rank *rank = rank_at(job, call->rank);
    if (!rank->finalizing || job->sets.items[job->unfinalized].ranks.count)
        return;
    const struct operation *pending = first_unfinished(job, rank);
    const struct idle_request *freed = first_abandoned(job, rank);
    if (!pending && !freed)
        return;
    struct candidate *candidate =
        propose(&search->candidates, &unfinished_request, pending ? SUPPORT_LIKELY : SUPPORT_FITS,
                call->rank, freed ? freed->peer : pending->peer);
    if (!candidate)
        return;
    struct words *words = &candidate->seen;
    say(words, "Every rank has come to MPI_Finalize. Rank %d's ", call->rank);
    if (freed) {
        say_idle(words, freed);
        say_text(words, " was ");
        say_freed(words, freed);
        say_text(words, " while it was active.");
    } else {
        say_transfer(words, pending->kind == OP_SEND, pending->synchronous, pending->peer,
                     pending->tag, pending->location);
        say_text(words, pending->freed ? " was freed while it was active, and has not ended."
                                       : " has not ended, and nothing waits for it.");
    }
    if (!pending)
        say_text(evidence_against(candidate), "The transfer may have ended since, unseen.");
}
