#include "diagnosis/advice.h"

static const char READ_STACKS[] = "Read the stacks with `mpiq stacks`, and look again later.";

bool has_lasting_problem(const struct rank *rank)
{
    return *rank->problem && rank->has_queues && rank->settled;
}

/* The recorder cannot tell for whom an opaque function waits either. */
static bool recorder_would_help(const struct diagnosis *diagnosis, const struct rank *rank,
                                enum doubt doubt)
{
    if (rank->sees_calls || diagnosis->origin.under_run)
        return false;
    FOR_SPAN (i, rank->calls) {
        const struct call *call = &diagnosis->facts->calls.items[i];
        if (doubt == DOUBT_OPAQUE_CALL && call->blocked && call->step.type.class == CALL_OPAQUE)
            return false;
    }
    return true;
}

static bool is_saved(enum origin_kind source)
{
    return source == FROM_CORES || source == FROM_SNAPSHOTS;
}

const char *advice_on_doubt(const struct diagnosis *diagnosis, const struct doubt_words *doubt,
                            const struct rank *rank)
{
    const char *advice = doubt->advice;
    bool saved = is_saved(diagnosis->origin.source);
    if (doubt->doubt == DOUBT_CHANGING && has_lasting_problem(rank))
        advice = USE_RECORDER_FOR_QUEUES;
    if (advice == USE_RECORDER || advice == USE_RECORDER_FOR_QUEUES)
        return recorder_would_help(diagnosis, rank, doubt->doubt) ? advice : READ_STACKS;
    if (doubt->doubt == DOUBT_APART && !saved)
        return "Look again: some rank moved on while the others were read.";
    if (doubt->doubt == DOUBT_ONE_SAMPLE && !saved)
        return "Look again: the second sample of the rank could not be taken.";
    return advice;
}

const char *advice_on_unread(const struct diagnosis *diagnosis, const struct rank *rank)
{
    if (*rank->error)
        return "Deal with that reason, and look again.";
    if (diagnosis->origin.chose_ranks)
        return "Leave out --ranks.";
    switch (diagnosis->origin.source) {
    case FROM_PIDS:
        return "Name every rank with --pid, or the whole job with --launcher.";
    case FROM_CORES:
        return "Give the core of every rank.";
    case FROM_SNAPSHOTS:
        return "Give the snapshots of all of the job's hosts together.";
    case FROM_SLURM:
        return "See whether every node answered, and whether those ranks have started.";
    case FROM_HOSTS:
        return "See whether the list of hosts has all of the job's, and whether each answered.";
    default:
        return diagnosis->origin.under_run
                   ? "If they are on other hosts, name those with --hosts."
                   : "If they are on other hosts, read the whole job with --slurm or --hosts.";
    }
}
