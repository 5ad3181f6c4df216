/* Findings that are no cause: things worth knowing, and the evidence that a proof lacks. */
#include "diagnosis/doubts.h"
#include "diagnosis/findings.h"
#include "diagnosis/passes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Unreceived messages from one sender, and from all beyond a few each, that are worth a remark. A
 * sender that is read a moment after a busy receiver is always ahead of it. */
enum { LONG_BACKLOG = 200, BACKLOG_PER_RANK = 4, BUSY_BACKLOG = 100000 };

#define LOOK_AGAIN "Run mpiq again in a moment."

/* In the order in which they are reported. */
static const struct gap {
    enum doubt doubt;
    struct finding_kind kind;
    const char *text;
} gaps[] = {
    {DOUBT_NO_QUEUES,
     {"no-queues", "only stacks can be read", USE_RECORDER_FOR_QUEUES},
     "Its MPI shows no queues."},
    {DOUBT_STARTING,
     {"starting", "the job has not started",
      "Look again later. If it stays there, check the launcher and the network."},
     "It has no queues yet."},
    {DOUBT_ONE_SAMPLE,
     {"one-look", "one look is not enough", "Run `mpiq` or `mpiq snapshot` on the live job."},
     "The recorder cannot see the library's progress, so a rank must be seen to run in vain."},
    {DOUBT_NOT_RUN,
     {"not-scheduled", "a rank did not run", "Look for longer, with --interval."},
     "It got no processor time between the two looks."},
    {DOUBT_MOVED,
     {"moved", "messages moved", LOOK_AGAIN},
     "It made progress between the two looks."},
    {DOUBT_CHANGING,
     {"changing", "queues were not whole", LOOK_AGAIN},
     "It was caught while changing its queues, or a part of them is unreadable."},
    {DOUBT_UNMODELLED,
     {"unmodelled", "calls that the recorder does not follow",
      "Read the stacks with `mpiq stacks`."},
     "Its counts of messages may be wrong, so they prove nothing."},
    {DOUBT_THREADS,
     {"other-threads", "other threads may still send",
      "See what they do with `mpiq stacks`. If they never call MPI, ask for a lower thread "
      "level."},
     "Under MPI_THREAD_MULTIPLE, a thread that is not blocked in MPI may release one that is."},
    {DOUBT_OPAQUE_CALL,
     {"opaque-call", "what a call waits for cannot be seen", USE_RECORDER},
     "No request or count ties it to another rank."},
    {DOUBT_OPAQUE_REQUEST,
     {"opaque-request", "a request may end by itself", "See it with `mpiq requests`."},
     "It waits for something that needs no known rank: a generalized "
     "request, say, or a process of another job."},
    {DOUBT_IN_TRANSIT,
     {"in-transit", "a message is on its way", LOOK_AGAIN},
     "A message that may release it has been sent, and has not yet arrived."},
    {DOUBT_MATCHED,
     {"transfer", "a transfer may be under way", LOOK_AGAIN},
     "What it waits for has found its match, or may have, and may only be slow."},
    {DOUBT_SHORT_HISTORY,
     {"short-history", "the recorder's history is too short",
      "Compare the tags in `mpiq queues`, or use Open MPI with `--mca pml ob1`, whose queues "
      "can be read."},
     "Messages were sent and never received, but too long ago to tell their tags."},
    {DOUBT_APART,
     {"read-apart", "ranks were read at different times",
      "Run `mpiq why` on the live job, with all of these ranks at once."},
     "No counters show that nothing passed between them in the meantime."},
    {DOUBT_ALL_ARRIVED,
     {"all-arrived", "a collective may only be slow",
      "Look again later. If it never ends, compare the members' counts and datatypes."},
     "Every member has come to it."},
    {DOUBT_TOO_COMPLEX,
     {"too-complex", "too many different groups", "Choose fewer ranks with --ranks."},
     "Its communicator's members are unknown, or there were too many groups to compare."},
};

static const struct finding_kind swelling = {
    "unexpected-queue", "a swelling unexpected queue",
    "Post receives earlier, or slow the sender with an MPI_Ssend now and then."};
static const struct finding_kind stopped = {"stopped", "a rank is stopped",
                                            "Let it go on, with `kill -CONT` or in its debugger."};
static const struct finding_kind unread = {
    "unread", "ranks were not read",
    "Include them with --slurm or --hosts if they are on other hosts, and leave out --ranks."};
static const struct finding_kind polling = {"polling", "ranks poll in vain",
                                            "See what they have posted with `mpiq queues`."};

static void find_backlogs(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    struct backlog {
        uint64_t total, longest;
        int sender;
    } *backlogs = xcalloc(job->ranks.count, sizeof *backlogs);
    for (size_t i = 0; i < job->channels.count; i++) {
        const struct channel *channel = &job->channels.items[i].value;
        const struct rank *rank = rank_at(job, channel->to);
        if (!channel->backlog ||
            (!rank->sees_matching && !rank->settled && channel->backlog < BUSY_BACKLOG))
            continue;
        struct backlog *backlog = &backlogs[rank - job->ranks.items];
        backlog->total += channel->backlog;
        if (channel->backlog > backlog->longest ||
            (channel->backlog == backlog->longest && channel->from < backlog->sender))
            *backlog = (struct backlog){backlog->total, channel->backlog, channel->from};
    }
    struct cases cases = {0};
    for (int number = 0; number < job->size; number++) {
        if (!rank_at(job, number)->has_queues)
            continue;
        const struct backlog *backlog = &backlogs[rank_at(job, number) - job->ranks.items];
        bool is_long = backlog->longest >= LONG_BACKLOG ||
                       backlog->total >= LONG_BACKLOG + BACKLOG_PER_RANK * (uint64_t)job->size;
        struct words *words = is_long ? add_case(&cases, number, backlog->sender) : NULL;
        if (!words)
            continue;
        say(words, "%" PRIu64 " messages wait for rank %d to receive them, ", backlog->total,
            number);
        if (backlog->longest == backlog->total)
            say(words, "all from rank %d.", backlog->sender);
        else
            say(words, "%" PRIu64 " of them from rank %d.", backlog->longest, backlog->sender);
    }
    add_finding(diagnosis, &swelling, &cases, FINDING_REMARK);
    free(backlogs);
}

static const struct gap *gap_of(enum doubt doubt)
{
    const struct gap *gap = gaps;
    while (gap->doubt != doubt)
        gap++;
    return gap;
}

static bool has_several_sample_ids(const struct job *job)
{
    const char *first = NULL;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct rank *rank = &job->ranks.items[i];
        if (rank->state == RANK_UNREAD)
            continue;
        if (first && rank->sample_id != first)
            return true;
        first = rank->sample_id;
    }
    return false;
}

static void find_doubts(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    struct cases cases[DOUBT_COUNT] = {0};
    bool recorded[DOUBT_COUNT] = {false}, several = has_several_sample_ids(job);
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        enum doubt doubt = rank->stuck ? doubt_about(job, rank) : NO_DOUBT;
        if (doubt == DOUBT_APART && !several && diagnosis->unread.count)
            continue; /* the finding about unread ranks says it */
        struct words *words = doubt ? add_case(&cases[doubt], number, NONE) : NULL;
        if (!words)
            continue;
        recorded[doubt] = rank->sees_calls;
        say(words, "Rank %d ", number);
        say_whereabouts(words, job, number);
        say_text(words, ". ");
        if (doubt == DOUBT_NO_QUEUES && *rank->problem)
            say(words, "Its queues cannot be read: %s%s", rank->problem,
                rank->problem[strlen(rank->problem) - 1] == '.' ? "" : ".");
        else
            say_text(words, gap_of(doubt)->text);
        if (doubt == DOUBT_THREADS && *rank->location)
            say(words, " One is at %s.", rank->location);
    }
    diagnosis->wants_second_round = several && cases[DOUBT_APART].count;
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        enum doubt doubt = gaps[i].doubt;
        struct finding_kind kind = gaps[i].kind;
        if (doubt == DOUBT_OPAQUE_CALL && recorded[doubt])
            kind.fix = "Read the stacks with `mpiq stacks`, and look again later.";
        add_finding(diagnosis, &kind, &cases[doubt], FINDING_GAP);
    }
}

void find_gaps(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    bool undecided = diagnosis->verdict == VERDICT_STALLED || diagnosis->verdict == VERDICT_UNKNOWN;
    bool moved = false;
    struct cases stopped_cases = {0}, unread_cases = {0}, polling_cases = {0};
    for (size_t i = 0; i < job->ranks.count; i++)
        moved |= job->ranks.items[i].moved;
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        struct words *words;
        if (rank->stopped && (words = add_case(&stopped_cases, number, NONE)))
            say(words, "Rank %d is stopped by a signal or a debugger.", number);
        if (undecided && rank->state == RANK_UNREAD && !rank->stopped &&
            (words = add_case(&unread_cases, number, NONE)))
            say(words, "Rank %d may still do anything: %s.", number,
                *rank->error ? rank->error : "there is no record of it");
        bool polls = rank->state == RANK_ACTIVE && rank->calls.count &&
                     job->calls.items[rank->calls.first].step.type.class == CALL_POLL;
        if (polls && !moved && rank->sampled_twice &&
            (words = add_case(&polling_cases, number, NONE)))
            say(words,
                "No message moved while rank %d was calling %s. A rank that polls may give up, so "
                "it is never called deadlocked.",
                number, job->calls.items[rank->calls.first].step.name);
    }
    find_backlogs(diagnosis);
    add_finding(diagnosis, &stopped, &stopped_cases, FINDING_REMARK);
    add_finding(diagnosis, &polling, &polling_cases, FINDING_REMARK);
    add_finding(diagnosis, &unread, &unread_cases, FINDING_GAP);
    if (undecided)
        find_doubts(diagnosis);
}
