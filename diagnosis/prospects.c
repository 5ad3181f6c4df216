#include "diagnosis/prospects.h"

#include <string.h>

typedef bool call_test(const char *name, const struct step *step);

bool knows_all_later_calls(const struct job *job, const struct rank *rank)
{
    /* Any other thread of the program may make a call. */
    bool whole = rank->calls.count > 0 && rank->calls.count == rank->program_threads;
    FOR_SPAN (index, rank->calls)
        whole &= job->calls.items[index].knows_later_calls;
    return whole;
}

static struct prospect prospect_of(const struct job *job, int number, call_test *is_wanted,
                                   const struct step *step)
{
    const struct rank *rank = rank_at(job, number);
    struct prospect best = {PROSPECT_UNKNOWN, job->empty, job->empty};
    if (rank->finalizing || rank->state == RANK_EXITED)
        return (struct prospect){PROSPECT_NEVER, job->empty, job->empty};
    bool whole = knows_all_later_calls(job, rank);
    FOR_SPAN (index, rank->calls) {
        const struct call *call = &job->calls.items[index];
        FOR_SPAN (i, call->later_calls) {
            const struct nearby_call *later = &job->nearby_calls.items[i];
            if (best.kind != PROSPECT_SOON && (later->soon || best.kind == PROSPECT_UNKNOWN) &&
                is_wanted(later->name, step))
                best = (struct prospect){later->soon ? PROSPECT_SOON : PROSPECT_MAYBE, later->name,
                                         later->location};
        }
    }
    best.kind = best.kind == PROSPECT_UNKNOWN && whole ? PROSPECT_NEVER : best.kind;
    return best;
}

/* MPI_Start may start a send or a receive, but setting up a persistent one does neither. */
static bool transfers(const char *name, const char *verb)
{
    return (strcasestr(name, verb) && !strstr(name, "_init")) || !strncmp(name, "MPI_Start", 9);
}

bool function_sends(const char *name)
{
    return transfers(name, "send");
}

bool function_receives(const char *name)
{
    return transfers(name, "recv");
}

static bool sends(const char *name, const struct step *unused)
{
    (void)unused;
    return function_sends(name);
}

static bool receives(const char *name, const struct step *unused)
{
    (void)unused;
    return function_receives(name);
}

static bool is_function_of(const char *name, const struct step *step)
{
    return name == step->name ||
           (step->type.identity >= 0 && call_type_of(name).identity == step->type.identity);
}

struct prospect prospect_of_send(const struct job *job, int rank)
{
    return prospect_of(job, rank, sends, NULL);
}

struct prospect prospect_of_receive(const struct job *job, int rank)
{
    return prospect_of(job, rank, receives, NULL);
}

/* For a request whose function the runtime does not keep. */
static bool starts_collective(const char *name, const struct step *unused)
{
    (void)unused;
    struct call_type type = call_type_of(name);
    return type.class == CALL_LOCAL && type.identity >= 0;
}

struct prospect prospect_of_function(const struct job *job, int rank, const struct step *step)
{
    return prospect_of(job, rank, *step->name ? is_function_of : starts_collective, step);
}

bool has_passed(const struct job *job, int rank, const struct step *step)
{
    FOR_SPAN (index, rank_at(job, rank)->calls) {
        FOR_SPAN (i, job->calls.items[index].earlier_calls) {
            const struct nearby_call *earlier = &job->nearby_calls.items[i];
            if (earlier->name == step->name && *step->location &&
                earlier->location == step->location)
                return true;
        }
    }
    return false;
}
