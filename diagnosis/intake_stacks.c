/* What reports show of a rank's stacks. */
#include "diagnosis/intake_parts.h"
#include "diagnosis/text_builder.h"
#include "profiles/profile.h"

#include <stdlib.h>
#include <string.h>

enum { FRAMES_KEPT = 24 };

static void say_frame(struct words *words, const struct frame_record *frame)
{
    say_text(words, *or_empty(frame->function) ? frame->function : "?");
    say_text(words, "  ");
    say_text(words, *or_empty(frame->location) ? frame->location : or_empty(frame->module));
    say_text(words, "\n");
}

/* The innermost line of the program's own, and what it has called. */
static void locate(struct intake *intake, const struct thread_record *thread)
{
    intake->rank->function = intake_text(intake, thread->frames.items[0].function);
    FOR_EACH_ITEM (frame, thread->frames) {
        if (*or_empty(frame->location) && !is_c_library(or_empty(frame->module))) {
            bool has_callee = frame != thread->frames.items && !frame->python;
            intake->rank->location = intake_text(intake, frame->location);
            intake->rank->function = intake_text(intake, (frame - has_callee)->function);
            return;
        }
    }
}

static void say_stack(struct words *words, const struct thread_record *thread)
{
    size_t first = 0;
    if (*or_empty(thread->mpi_call.name)) {
        first = number_or(thread->mpi_call.frame, 0);
        say_text(words, thread->mpi_call.name);
        say_text(words, "\n");
    }
    for (size_t depth = first; depth < thread->frames.count && depth - first < FRAMES_KEPT;
         depth++) {
        say_frame(words, &thread->frames.items[depth]);
        if (!strcmp(or_empty(thread->frames.items[depth].function), "main"))
            break;
    }
}

void intake_stacks(struct intake *intake)
{
    struct words words = {0};
    FOR_EACH_ITEM (thread, intake->record->threads) {
        if (thread->role == THREAD_OF_RUNTIME || !thread->frames.count)
            continue;
        if (!is_present(thread->mpi_call) && !*intake->rank->location && !thread->joining)
            locate(intake, thread);
        say_text(&words, words.length ? "\n" : "");
        say_stack(&words, thread);
    }
    intake->rank->stack = intake_text(intake, words.text);
    free(words.text);
}
