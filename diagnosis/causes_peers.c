/* The cause that any kind of wait can have: a peer that has died or finalized. */
#include "diagnosis/causes.h"

bool find_gone_peer(struct search *search, const struct call *call, int peer)
{
    const struct rank *rank = rank_at(search->job, peer);
    if (rank->state != RANK_EXITED && !rank->finalizing)
        return false;
    struct words *words =
        add_case(&search->cases[rank->finalizing ? PEER_FINALIZED : PEER_DIED], call->rank, peer);
    if (words) {
        say(words, "Rank %d waits in %s for rank %d, which ", call->rank, call->step.name, peer);
        say_whereabouts(words, search->job, peer);
        say_text(words, rank->finalizing ? " and will send and receive nothing more." : ".");
    }
    return true;
}
