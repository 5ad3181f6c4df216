#include "diagnosis/doubts.h"

#include "support/memory.h"

const char USE_RECORDER[] =
    "Relaunch with `mpiq run -- LAUNCHER ARGS...`, whose recorder follows these calls.";
const char USE_RECORDER_FOR_QUEUES[] =
    "Relaunch with `mpiq run -- LAUNCHER ARGS...` to see messages and progress.";

#define LOOK_AGAIN "Run mpiq again in a moment."
#define LOOK_LATER "Look again later: work that is only slow will have ended."

/* clang-format off */
const struct doubt_words doubt_words[DOUBT_COUNT - 1] = {
    {DOUBT_NO_QUEUES, "no-queues", "only stacks can be read", USE_RECORDER_FOR_QUEUES,
     "Its MPI shows no queues.",
     "No message is on its way, and no request that the stacks do not show can release a rank."},
    {DOUBT_STARTING, "starting", "the job has not started",
     "Look again later. If it stays there, check the launcher and the network.",
     "It has no queues yet.", NULL},
    {DOUBT_MOVED, "moved", "messages moved", LOOK_AGAIN,
     "It made progress between the two looks.", NULL},
    {DOUBT_CHANGING, "changing", "queues were not whole", LOOK_AGAIN,
     "It was caught while changing its queues, or a part of them is unreadable.", NULL},
    {DOUBT_BYPASSED, "recorder-bypassed", "calls that go past the recorder",
     "Look for a library that is opened with RTLD_DEEPBIND or dlmopen.",
     "A part of the program calls MPI directly, so the recorder's counts prove nothing.", NULL},
    {DOUBT_UNMODELLED, "unmodelled", "calls that the recorder does not follow",
     "Read the stacks with `mpiq stacks`.",
     "Its counts of messages may be wrong, so they prove nothing.",
     "The calls that the recorder did not follow have sent nothing that a rank waits for."},
    {DOUBT_ONE_SAMPLE, "one-look", "one look is not enough",
     "Run `mpiq` or `mpiq snapshot` on the live job.",
     "Its MPI counts no messages, so mpiq must sample it twice and see it run without progress.",
     NULL},
    {DOUBT_NOT_RUN, "not-scheduled", "a rank did not run", "Look for longer, with --interval.",
     "It got no processor time between the two looks.", NULL},
    {DOUBT_UNSTEADY, "unsteady", "a rank may be moving", LOOK_AGAIN,
     "Its MPI has no count of progress, and repeated samples did not show it standing still.",
     NULL},
    {DOUBT_BUSY_THREADS, "other-threads", "other threads may still send",
     "See what they do with `mpiq stacks`. If they never call MPI, ask for a lower thread level.",
     "Under MPI_THREAD_MULTIPLE, a thread that is not blocked in MPI may release one that is.",
     NULL},
    {DOUBT_IDLE_THREADS, "other-threads", "other threads are idle",
     "See what they wait for with `mpiq stacks`. If they never call MPI, ask for a lower thread "
     "level.",
     "Under MPI_THREAD_MULTIPLE, an idle thread may wake and release one that is blocked.",
     "The threads that are idle outside MPI will not wake and call it."},
    {DOUBT_POLLING, "polling", "a rank polls", "Check whether the loop has a time-out or another exit.",
     "A rank that polls may give up.",
     "The polling loop goes on until a message comes."},
    {DOUBT_IN_TRANSIT, "in-transit", "a message is on its way", LOOK_AGAIN,
     "A message that may release it has been sent, and has not yet arrived.", NULL},
    {DOUBT_MATCHED, "transfer", "a transfer may be under way", LOOK_AGAIN,
     "What it waits for has found its match, or may have, and may only be slow.", NULL},
    {DOUBT_ALL_ARRIVED, "all-arrived", "a collective may only be slow",
     "Look again later. If it never ends, compare the members' counts and datatypes.",
     "Every member has come to it.", NULL},
    {DOUBT_OPAQUE_REQUEST, "opaque-request", "a request may end by itself",
     "See it with `mpiq requests`.",
     "It waits for something that needs no known rank: a generalized request, say, or a process "
     "of another job.", NULL},
    {DOUBT_APART, "read-apart", "ranks were read at different times",
     "Run `mpiq why` on the live job, with all of these ranks at once.",
     "No counters show that nothing passed between them in the meantime.", NULL},
    {DOUBT_TOO_COMPLEX, "too-complex", "too many different groups",
     "Choose fewer ranks with --ranks.",
     "Its communicator's members are unknown, or there were too many groups to compare.", NULL},
    {DOUBT_OPAQUE_CALL, "opaque-call", "what a call waits for cannot be seen", USE_RECORDER,
     "No request or count ties it to another rank.",
     "The call cannot return until some other rank does something."},
    {DOUBT_NOT_WAITING, "not-waiting", "a call may be at work", LOOK_LATER,
     "It was not seen in the loop in which its MPI waits.", NULL},
    {DOUBT_ARGUMENTS, "arguments", "a call is known only by its arguments", USE_RECORDER,
     "Its MPI keeps no trace of what the call waits for.",
     "The arguments that were found in the caller's frame are those of the call."},
    {DOUBT_SHORT_HISTORY, "short-history", "the recorder's history is too short",
     "Compare the tags in `mpiq queues`.",
     "Messages were sent and never received, but too long ago to tell their tags.",
     "None of the old messages that were never received matches a waiting receive."},
    {DOUBT_NARROW_COUNTERS, "narrow-counters", "a rank did not run",
     "Let the rank go on, and look again.",
     "Its MPI counts messages in 16 bits, which proves something only of a rank that runs.",
     "The counters agree because nothing is on its way, not because a multiple of 65,536 "
     "messages is."},
    {DOUBT_NO_COUNTERS, "no-counters", "the MPI counts no messages", USE_RECORDER,
     "Its MPI has no counter that shows every message.",
     "No message moved unseen between the samples, all of which were alike."},
    {DOUBT_ON_THE_WIRE, "on-the-wire", "the network may still deliver a message",
     "Look with `--interval 10`, which outlasts a network's retries.",
     "No counter shows that the network is empty, and the pause was shorter than its retries.",
     "No message is held up in the network."},
    {DOUBT_OTHER_JOB, "other-job", "another job cannot be seen",
     "If the program uses MPI_Comm_connect, run mpiq on the job at the other end.",
     "It waits for another job, and mpiq counts no messages between jobs.",
     "The other job was this launcher's, and nothing that it sent is still on its way."},
    {DOUBT_BUFFERING, "may-be-buffered", "a send may yet be buffered",
     "Relaunch with `mpiq run --sync-sends`, which makes every standard send wait for its receive.",
     "Its MPI's queues cannot be read, so the send may be slow and not waiting for a receive.",
     "The standard send, which has not returned, needs its receive."},
    {DOUBT_UNSEEN_TRANSFER, "unseen-transfer", "a transfer may be slow", LOOK_LATER,
     "Its MPI's queues cannot be read, so a message that has its match may still be moving.",
     "The transfers that have found their match are over."},
    {DOUBT_UNSEEN_COLLECTIVE, "unseen-collective", "a collective may be slow", LOOK_LATER,
     "The standard lets it return without the absent members, and its messages cannot be seen.",
     "The collective needs a member that has not come to it."},
    {DOUBT_UNSEEN_WINDOW_CALL, "unseen-window-call", "a window call may be slow", LOOK_LATER,
     "It may be moving data, which cannot be seen.",
     "The window call waits for another rank, and is not moving data."},
};
/* clang-format on */

doubt_set assumable_doubts(void)
{
    static doubt_set assumable;
    if (!assumable) {
        for (size_t i = 0; i < COUNT_OF(doubt_words); i++)
            assumable |= doubt_words[i].assumption ? set_of_doubt(doubt_words[i].doubt) : 0;
    }
    return assumable;
}

bool has_firm_doubt(doubt_set doubts)
{
    return doubts & ~assumable_doubts();
}

doubt_set doubts_of_both(doubt_set first, doubt_set second)
{
    if (!first || !second)
        return 0;
    if (has_firm_doubt(first) != has_firm_doubt(second))
        return has_firm_doubt(first) ? second : first;
    return first | second;
}
