#include "diagnosis/doubts.h"

enum doubt doubt_about(const struct job *job, const struct rank *rank)
{
    enum doubt doubt = rank->doubt;
    FOR_SPAN (index, rank->calls) {
        const struct call *call = &job->calls.items[index];
        doubt = doubt || !call->blocked ? doubt : call->doubt;
        FOR_SPAN (i, call->awaited) {
            if (!doubt && job->awaited.items[i].shown)
                doubt = job->operations.items[job->awaited.items[i].operation].doubt;
        }
        FOR_SPAN (i, call->awaited) {
            if (!doubt && !job->awaited.items[i].likely)
                doubt = DOUBT_OPAQUE_CALL;
        }
    }
    return doubt;
}

bool may_be_moving(const struct job *job, const struct rank *rank)
{
    enum doubt doubt = doubt_about(job, rank);
    return doubt == DOUBT_CHANGING || doubt == DOUBT_IN_TRANSIT || doubt == DOUBT_MATCHED ||
           doubt == DOUBT_ALL_ARRIVED;
}
