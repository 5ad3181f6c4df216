#include "diagnosis/collective_search.h"

#include <ctype.h>
#include <string.h>

const char *step_name(const struct step *step)
{
    return *step->name ? step->name : "a nonblocking collective";
}

bool is_function(const struct step *step, const char *name)
{
    return !strcmp(step->name, name);
}

void say_step_location(struct words *words, const struct job *job, int rank,
                       const struct step *step)
{
    const struct call *call = first_blocked_call(job, rank);
    bool is_current =
        call && *call->location &&
        (!*step->name || (call->step.name == step->name && call->step.sequence == step->sequence &&
                          call->step.location == step->location));
    const char *location = is_current ? call->location : step->location;
    if (*location)
        say(words, " at %s", location);
}

static void say_function(struct words *words, const struct step *step)
{
    say_text(words, step_name(step));
    if (step->root >= 0 && is_rooted(step->type.flow))
        say(words, " with root %d", step->root);
}

void say_step(struct words *words, const struct job *job, int rank, const struct step *step)
{
    say_function(words, step);
    say_step_location(words, job, rank, step);
}

void say_collective_call(struct words *words, const struct job *job, const struct view *view,
                         const struct step *step)
{
    say_function(words, step);
    say(words, " on %s", view->label);
    say_step_location(words, job, view->rank, step);
}

void say_ranks_first(struct words *words, const struct rank_set *ranks)
{
    size_t start = words->length;
    say_ranks(words, ranks);
    words->text[start] = (char)toupper((unsigned char)words->text[start]);
}
