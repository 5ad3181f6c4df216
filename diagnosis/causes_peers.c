/* What the rules share, and the cause that any wait can have: a peer that has died or finalized. */
#include "diagnosis/causes.h"

static const struct cause_kind peer_died = {
    "peer-died", "a peer has died",
    "Look in the job's output for why it ended, and call MPI_Abort on fatal errors.", NULL};
static const struct cause_kind peer_finalized = {
    "peer-finalized", "a peer has finalized",
    "Find the path that ends early. After an error on some ranks only, call MPI_Abort.",
    "See why the peer went to MPI_Finalize."};

bool find_gone_peer(struct search *search, const struct call *call, int peer)
{
    const struct rank *rank = rank_at(search->job, peer);
    if (rank->state != RANK_EXITED && !rank->finalizing)
        return false;
    /* Some MPIs let a rank return from MPI_Finalize and end while the others still run. So where a
     * mismatch explains the wait, the peer may have ended as it should. */
    bool may_have_finished = rank->finalizing || search->receiver_explained[call->rank];
    struct candidate *candidate =
        propose(&search->candidates, rank->finalizing ? &peer_finalized : &peer_died,
                may_have_finished ? SUPPORT_LIKELY : SUPPORT_CERTAIN, call->rank, peer);
    if (candidate) {
        struct words *words = &candidate->seen;
        say(words, "Rank %d waits in %s for rank %d, which ", call->rank, call->step.name, peer);
        say_whereabouts(words, search->job, peer);
        say_text(words, rank->finalizing ? " and will send and receive nothing more." : ".");
    }
    return true;
}

void note_explanation(struct search *search, int receiver, int sender, enum support support)
{
    if (support < SUPPORT_FITS)
        return;
    bool explains = support >= SUPPORT_LIKELY;
    search->has_explanation |= explains;
    (explains ? search->receiver_explained : search->has_rival)[receiver] = true;
    if (sender >= 0 && sender < search->job->size)
        (explains ? search->sender_explained : search->has_rival)[sender] = true;
}

void say_wish(struct words *words, const struct operation *receive)
{
    say(words, "Rank %d wants ", receive->rank);
    say_tag(words, receive->tag);
    say_text(words, " from ");
    say_peer(words, receive->peer);
}
