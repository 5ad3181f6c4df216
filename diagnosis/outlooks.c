#include "diagnosis/outlooks.h"

#include "diagnosis/prospects.h"
#include "diagnosis/words.h"

/* One end of a message: the rank, and the position by which its calls name the other end. */
struct end {
    int rank, peer_position;
    bool sends;
};

static bool may_equal(int constant, int wanted)
{
    return constant < 0 || wanted < 0 || constant == wanted;
}

static int rating(const struct outlook *outlook)
{
    return 4 * (int)outlook->kind + 2 * (outlook->names_tag && !outlook->takes_any_tag) +
           outlook->names_peer;
}

static bool is_probing(const struct job *job, const struct call *call)
{
    const struct operation *operation = first_shown(job, call);
    return call->step.type.class == CALL_PROBE || (operation && operation->probe);
}

/* An end's later calls within this turn that may be for the other end. */
struct tally {
    int with_tag; /* those that name the tag in question */
    int open;     /* those whose tag is a wildcard or a variable */
    int all;
};

/* Gives the likeliest of the end's later calls that may match. */
static struct outlook later_calls_of(const struct job *job, struct end end, int tag,
                                     struct tally *tally)
{
    const struct rank *rank = rank_at(job, end.rank);
    struct outlook best = {.kind = OUTLOOK_NEVER,
                           .rank = end.rank,
                           .of_send = end.sends,
                           .name = job->empty,
                           .location = job->empty};
    if (rank->finalizing || rank->state == RANK_EXITED)
        return best;
    best.kind = knows_all_later_calls(job, rank) ? OUTLOOK_NEVER : OUTLOOK_UNKNOWN;
    FOR_SPAN (index, rank->calls) {
        /* The receive that follows a probe is for the probe's message. */
        bool skips = !end.sends && is_probing(job, &job->calls.items[index]);
        FOR_SPAN (i, job->calls.items[index].later_calls) {
            const struct nearby_call *later = &job->nearby_calls.items[i];
            int its_tag = end.sends ? later->send_tag : later->receive_tag;
            int its_peer = end.sends ? later->destination : later->source;
            if (!(end.sends ? function_sends(later->name) : function_receives(later->name)))
                continue;
            bool is_skipped = skips && later->soon;
            skips = false;
            if (is_skipped || !may_equal(its_peer, end.peer_position))
                continue;
            tally->all += later->soon;
            if (!may_equal(its_tag, tag))
                continue;
            *(its_tag >= 0 && its_tag == tag ? &tally->with_tag : &tally->open) += later->soon;
            struct outlook outlook = {
                .kind = later->soon ? OUTLOOK_SPARE : OUTLOOK_SHARED,
                .rank = end.rank,
                .of_send = end.sends,
                .names_tag = its_tag != UNTOLD,
                .is_in_this_turn = later->soon,
                .takes_any_tag = its_tag == ANY,
                .names_peer = job->size == 2 || (its_peer >= 0 && its_peer == end.peer_position),
                .name = later->name,
                .location = later->location};
            best = rating(&outlook) > rating(&best) ? outlook : best;
        }
    }
    return best;
}

/* A call with an open tag can serve any of the waiting rank's later ones, whatever their tags. */
static struct outlook outlook_between(const struct job *job, struct end waiting, struct end awaited,
                                      int tag)
{
    struct tally offered = {0}, needed = {0};
    struct outlook outlook = later_calls_of(job, awaited, tag, &offered);
    later_calls_of(job, waiting, tag, &needed);
    bool is_spare = offered.with_tag > needed.with_tag + needed.open ||
                    (offered.with_tag + offered.open > needed.with_tag && offered.all > needed.all);
    if (outlook.kind == OUTLOOK_SPARE && !is_spare)
        outlook.kind = OUTLOOK_SHARED;
    return outlook;
}

struct outlook outlook_of_send(const struct job *job, int sender, const struct operation *receive)
{
    return outlook_between(job, (struct end){receive->rank, receive->peer_position, false},
                           (struct end){sender, job->views.items[receive->view].position, true},
                           receive->tag);
}

struct outlook outlook_of_receive(const struct job *job, const struct stray *stray)
{
    return outlook_between(job, (struct end){stray->from, stray->to_position, true},
                           (struct end){stray->to, stray->from_position, false}, stray->tag);
}

void say_later_call(struct words *words, const struct outlook *outlook)
{
    say(words, "%s%s%s", outlook->name, *outlook->location ? " at " : "", outlook->location);
}

void say_outlook(struct words *words, const struct job *job, const struct outlook *outlook)
{
    const struct rank *rank = rank_at(job, outlook->rank);
    const char *noun = outlook->of_send ? "send" : "receive";
    if (rank->finalizing || rank->state == RANK_EXITED) {
        say(words, "Rank %d has finished, and will %s nothing more.", outlook->rank, noun);
    } else if (outlook->kind == OUTLOOK_NEVER) {
        say(words, "No %s further on in rank %d's code can match %s.", noun, outlook->rank,
            outlook->of_send ? "the receive" : "the message");
    } else if (outlook->kind == OUTLOOK_UNKNOWN) {
        say(words, "Rank %d may have a matching %s further on: its code could not be followed.",
            outlook->rank, noun);
    } else {
        say(words, "Rank %d has ", outlook->rank);
        say_later_call(words, outlook);
        say(words, " further on%s%s.", outlook->names_tag ? ", whose tag fits" : "",
            outlook->kind == OUTLOOK_SHARED ? ", though that may be for a later message" : "");
    }
}
