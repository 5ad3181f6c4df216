/* Findings that are no cause: things worth knowing, and the evidence that a proof lacks. */

#include "diagnosis/advice.h"
#include "diagnosis/findings.h"
#include "diagnosis/passes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Unreceived messages from one sender, and from all beyond a few each, that are worth a remark. A
 * sender that is read a moment after a busy receiver is always ahead of it. */
enum { LONG_BACKLOG = 200, BACKLOG_PER_RANK = 4, BUSY_BACKLOG = 100000 };

static const struct finding_kind swelling = {
    "unexpected-queue", "a swelling unexpected queue",
    "Post receives earlier, or slow the sender with an MPI_Ssend now and then."};
static const struct finding_kind stopped = {"stopped", "a rank is stopped",
                                            "Let it go on, with `kill -CONT` or in its debugger."};
static const struct finding_kind all_finalizing = {
    "finalizing", "the job is in MPI_Finalize",
    "Look again later. If it stays there, look for a request that was freed or never waited for, "
    "and check the launcher."};
static const struct finding_kind unexplained = {
    "unexplained", "nothing shows what it waits for",
    "Read the stacks with `mpiq stacks`, and look again later."};
static const struct finding_kind polling = {"polling", "ranks poll in vain",
                                            "See what they have posted with `mpiq queues`."};

static const struct finding_kind narrow_counters = {
    "narrow-counters", "the proof rests on 16-bit counters",
    "Run `mpiq` on the live job, where it sees each rank run and take no new message."};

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

/* The doubt to report about a rank that is neither proved nor probably stuck: what is known about
 * the whole rank comes first, and what cannot be set aside before what can. */
static doubt_set first_doubt(const struct job *job, const struct rank *rank)
{
    doubt_set all = all_doubts_of(job, rank), firm = ~assumable_doubts();
    /* An opaque call may be a collective, but one that drains a buffer is not. */
    const struct call *call = first_blocked_call(job, rank->number);
    if (call && call->step.type.drains_buffer)
        all &= ~DOUBT(ALL_ARRIVED);
    doubt_set choices[] = {all & DOUBT(NO_QUEUES), rank->doubts & firm, all & firm, all};
    for (size_t choice = 0; choice < COUNT_OF(choices); choice++) {
        for (size_t i = 0; i < COUNT_OF(doubt_words); i++) {
            if (choices[choice] & set_of_doubt(doubt_words[i].doubt))
                return set_of_doubt(doubt_words[i].doubt);
        }
    }
    return 0;
}

static void say_gap(struct words *words, const struct diagnosis *diagnosis, const struct rank *rank,
                    const struct doubt_words *gap)
{
    const struct job *job = diagnosis->facts;
    bool cut_short = gap->doubt == DOUBT_CHANGING && has_lasting_problem(rank);
    say(words, "Rank %d ", rank->number);
    say_whereabouts(words, job, rank->number);
    say_text(words, ". ");
    /* A reader's reason for having no queues ends with the advice to use `mpiq run`. */
    if (cut_short ||
        (gap->doubt == DOUBT_NO_QUEUES && *rank->problem && !diagnosis->origin.under_run))
        say(words, "Its queues cannot be read%s: %s%s", cut_short ? " whole" : "", rank->problem,
            rank->problem[strlen(rank->problem) - 1] == '.' ? "" : ".");
    else
        say_text(words, gap->evidence);
    if ((gap->doubt == DOUBT_BUSY_THREADS || gap->doubt == DOUBT_IDLE_THREADS) && *rank->location)
        say(words, " One is at %s.", rank->location);
}

static void find_doubts(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    struct cases cases[COUNT_OF(doubt_words)] = {0};
    const char *advice[COUNT_OF(doubt_words)] = {NULL};
    bool several = has_several_sample_ids(job);
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        doubt_set doubts = diagnosis->probable.count ? rank->assumed
                           : rank->stuck             ? first_doubt(job, rank)
                                                     : 0;
        diagnosis->wants_second_round |=
            several && rank->stuck && all_doubts_of(job, rank) & DOUBT(APART);
        if (!several && diagnosis->unread.count)
            doubts &= ~DOUBT(APART); /* the finding about unread ranks says it */
        for (size_t i = 0; doubts && i < COUNT_OF(doubt_words); i++) {
            struct words *words = doubts & set_of_doubt(doubt_words[i].doubt)
                                      ? add_case(&cases[i], number, NONE)
                                      : NULL;
            if (words) {
                advice[i] = advice_on_doubt(diagnosis, &doubt_words[i], rank);
                say_gap(words, diagnosis, rank, &doubt_words[i]);
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(doubt_words); i++) {
        const struct doubt_words *gap = &doubt_words[i];
        struct finding_kind kind = {gap->kind, gap->title, advice[i]};
        bool assumed = cases[i].count && diagnosis->probable.count;
        add_finding(diagnosis, &kind, &cases[i], assumed ? FINDING_ASSUMPTION : FINDING_GAP);
        if (assumed)
            diagnosis->findings.items[diagnosis->findings.count - 1].assumption = gap->assumption;
    }
}

/* A stalled job in which no doubt has a name still gets a finding. */
static void find_last_resort(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    bool finalizing = !job->sets.items[job->unfinalized].ranks.count;
    struct cases cases = {0};
    for (int number = 0; number < job->size; number++) {
        struct words *words = is_held(rank_at(job, number)) ? add_case(&cases, number, NONE) : NULL;
        if (!words)
            continue;
        say(words, "Rank %d ", number);
        say_whereabouts(words, job, number);
        say_text(words, finalizing
                            ? ". Every rank has come that far, so none waits for another's program."
                            : ". No request or count ties it to a rank that is stuck.");
    }
    add_finding(diagnosis, finalizing ? &all_finalizing : &unexplained, &cases, FINDING_GAP);
}

static bool has_gap(const struct diagnosis *diagnosis)
{
    FOR_EACH_ITEM (finding, diagnosis->findings) {
        if (finding->role == FINDING_GAP || finding->role == FINDING_ASSUMPTION)
            return true;
    }
    return false;
}

void find_gaps(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    bool undecided = diagnosis->verdict == VERDICT_STALLED || diagnosis->verdict == VERDICT_UNKNOWN;
    bool moved = false;
    struct finding_kind unread = {"unread", "ranks were not read", NULL};
    struct cases stopped_cases = {0}, narrow_cases = {0};
    struct cases unread_cases = {0}, polling_cases = {0};
    for (size_t i = 0; i < job->ranks.count; i++)
        moved |= job->ranks.items[i].moved;
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = rank_at(job, number);
        struct words *words;
        if (rank->stopped && (words = add_case(&stopped_cases, number, NONE)))
            say(words, "Rank %d is stopped by a signal or a debugger.", number);
        if (undecided && rank->state == RANK_UNREAD && !rank->stopped &&
            (words = add_case(&unread_cases, number, NONE))) {
            say(words, "Rank %d may still do anything: %s.", number,
                *rank->error ? rank->error : "there is no record of it");
            unread.fix = advice_on_unread(diagnosis, rank);
        }
        if (diagnosis->deadlocked.count && rank->stuck && rank->narrow_counters && !rank->settled &&
            (words = add_case(&narrow_cases, number, NONE)))
            say_text(words, "If the job was busy and its cores were taken at different times, the "
                            "counters may agree by chance, once in 65,536.");
        bool polls = rank->state == RANK_ACTIVE && !(rank->polls && rank->stuck) &&
                     rank->calls.count &&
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
    add_finding(diagnosis, &narrow_counters, &narrow_cases, FINDING_REMARK);
    add_finding(diagnosis, &polling, &polling_cases, FINDING_REMARK);
    add_finding(diagnosis, &unread, &unread_cases, FINDING_GAP);
    if (undecided || diagnosis->probable.count)
        find_doubts(diagnosis);
    if (diagnosis->verdict == VERDICT_STALLED && !has_gap(diagnosis))
        find_last_resort(diagnosis);
}
