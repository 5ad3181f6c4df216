/* What reports show of a rank's stacks. */
#include "diagnosis/intake_parts.h"
#include "diagnosis/text_builder.h"

#include <stdlib.h>
#include <string.h>

void intake_caller(struct intake *intake, struct call *call, const struct thread_record *thread)
{
    struct job *job = intake->job;
    const struct stack_call_record *seen = &thread->mpi_call;
    /* The stack sees through language bindings, which a recorded return address does not. */
    if (*or_empty(seen->location) && !strcmp(or_empty(seen->name), call->step.name))
        call->location = intake_text(intake, seen->location);
    call->site = call->location;
    if (is_known(*seen))
        call->caller = find_caller(&job->frames, &job->texts, thread);
    bool is_direct =
        call->caller.frame == call->caller.innermost && call->caller.through == job->empty;
    if (call->caller.frame && (!is_direct || !*call->site))
        call->location = frame_numbered(&job->frames, call->caller.frame)->location;
}

/* The innermost line of the user's own, and what it has called. */
static void locate(struct intake *intake, const struct thread_record *thread)
{
    struct rank *rank = intake->rank;
    rank->caller = find_caller(&intake->job->frames, &intake->job->texts, thread);
    const struct code_frame *own = frame_numbered(&intake->job->frames, rank->caller.frame);
    const char *callee = rank->caller.through;
    struct words name = {0};
    say_short_name(&name, !callee   ? or_empty(thread->frames.items[0].function)
                          : *callee ? callee
                                    : own->function);
    rank->location = intake_text(intake, own->location);
    rank->function = intake_text(intake, name.text);
    free(name.text);
}

/* A crash matters more than where its handler is. */
static bool locate_crash(struct intake *intake)
{
    FOR_EACH_ITEM (thread, intake->record->threads) {
        int64_t first = number_or(thread->crash.frame, -1);
        if (first < 0 || first >= thread->frames.count)
            continue;
        struct thread_record at_fault = {.frames = thread->frames};
        at_fault.frames.items += first;
        at_fault.frames.count -= (uint32_t)first;
        locate(intake, &at_fault);
        return true;
    }
    return false;
}

void intake_stacks(struct intake *intake)
{
    const struct thread_record *telling = telling_thread(intake->record);
    struct words words = {0};
    FOR_EACH_ITEM (thread, intake->record->threads) {
        if (thread->role == THREAD_OF_RUNTIME || !thread->frames.count)
            continue;
        say_text(&words, words.length ? "\n" : "");
        say_stack(&words, thread);
    }
    if (!locate_crash(intake) && telling)
        locate(intake, telling);
    intake->rank->stack = intake_text(intake, words.text);
    free(words.text);
}
