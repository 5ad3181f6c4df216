/* A record's single values in the diagnosis's terms, and look-ups in what has been taken in. */
#include "diagnosis/intake_parts.h"

#include <stdlib.h>

const char *intake_text(struct intake *intake, const char *text)
{
    return text && *text ? text_intern(&intake->job->texts, text) : intake->job->empty;
}

const char *intake_printf(struct intake *intake, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *made = xvasprintf(format, arguments);
    va_end(arguments);
    const char *kept = intake_text(intake, made);
    free(made);
    return kept;
}

int intake_peer(struct number peer)
{
    int64_t value = number_or(peer, UNTOLD);
    if (value == MPIDBG_ANY || value == MPIDBG_PROC_NULL)
        return value == MPIDBG_ANY ? ANY : NOBODY;
    return value >= 0 && value <= INT32_MAX ? (int)value : UNTOLD;
}

int intake_tag(struct number tag)
{
    int64_t value = number_or(tag, UNTOLD);
    return value == MPIDBG_ANY ? ANY : value > UNTOLD && value <= INT32_MAX ? (int)value : UNTOLD;
}

void note_step(struct job *job, int view, const struct step *step)
{
    if (view == NONE || step->sequence <= 0 || step->type.identity < 0)
        return;
    /* The history comes first, and says at least as much as a call or a request. */
    bool is_new;
    int *index = hash_insert(&job->step_indexes, &is_new, {step->sequence, view});
    if (!is_new && job->steps.items[*index].details != NONE)
        return;
    *index = (int)job->steps.count;
    *vector_append(&job->steps) = *step;
}

int operation_with_handle(const struct intake *intake, struct address handle)
{
    const int *index = hash_find(&intake->operations_by_handle, handle.value);
    return index ? *index : NONE;
}

const char *derived_id(struct intake *intake, const char *id, const char *object)
{
    return intake_printf(intake, "%s/%s", id, object);
}

int view_with_id(struct intake *intake, const char *id, const char *object)
{
    const struct view *view =
        view_of(intake->job, text_is_known(object) ? derived_id(intake, id, object) : id,
                intake->rank->number);
    return view ? (int)(view - intake->job->views.items) : NONE;
}

bool is_on_stack(const struct thread_record *thread, struct address address)
{
    return thread->stack.low.value <= address.value && address.value < thread->stack.high.value;
}
