#include "report/stacks.h"

#include "report/fold.h"
#include "report/objects.h"
#include "report/stack_tree.h"

#include <stdlib.h>
#include <string.h>

/* More than mpiq unwinds; it bounds the tree's depth for a record from elsewhere. */
enum { FRAME_LIMIT = 4096 };

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* What every process and thread begins with. */
static bool is_start_up(const struct frame_record *frame, bool is_outermost)
{
    const char *function = or_empty(frame->function), *module = or_empty(frame->module);
    return (is_outermost && !*or_empty(frame->location)) || starts_with(module, "libc.so") ||
           starts_with(module, "libpthread") || starts_with(function, "__libc_start_") ||
           !strcmp(function, "start_thread");
}

static void add_frame(struct stack_tree *tree, const struct frame_record *frame)
{
    const char *function = or_empty(frame->function), *location = or_empty(frame->location);
    const char *place = *location ? location : or_empty(frame->module);
    stack_tree_add(tree, phrase("%.400s%s%s", *function ? function : "??",
                                *location ? " at "
                                : *place  ? " in "
                                          : "",
                                place)
                             .text);
}

/* Of a Python program's frames, those of the interpreter say nothing. */
static bool has_python(const struct thread_record *thread)
{
    FOR_EACH_ITEM (frame, thread->frames)
        if (frame->python)
            return true;
    return false;
}

static void add_thread(struct stack_tree *tree, const struct thread_record *thread, bool all)
{
    const struct frame_record *frames = thread->frames.items;
    size_t count = thread->frames.count, end = count < FRAME_LIMIT ? count : FRAME_LIMIT, first = 0;
    if (thread->cut_short || end < count)
        stack_tree_add(tree, "(outer frames unknown)");
    else
        while (!all && end > 1 && is_start_up(&frames[end - 1], end == count))
            end--;

    /* Ranks that wait in the same call are at different points of the MPI's polling loop. */
    bool ends_at_call = !all && *or_empty(thread->mpi_call.name);
    if (ends_at_call)
        first = number_or(thread->mpi_call.frame, (int64_t)end);
    bool hides_interpreter = !all && has_python(thread);
    for (size_t i = end; i-- > first;) {
        const char *module = or_empty(frames[i].module);
        if (!hides_interpreter || frames[i].python ||
            !(starts_with(module, "python") || starts_with(module, "libpython")))
            add_frame(tree, &frames[i]);
    }
    if (ends_at_call)
        stack_tree_add(tree, thread->mpi_call.name);
}

bool record_has_stacks(const struct rank_record *record)
{
    FOR_EACH_ITEM (thread, record->threads)
        if (thread->frames.count)
            return true;
    return false;
}

static void add_rank(struct stack_tree *tree, const struct rank_record *record, bool all)
{
    int64_t rank = number_or(record->rank, -1);
    FOR_EACH_ITEM (thread, record->threads) {
        if (!all && thread->role == THREAD_OF_RUNTIME)
            continue;
        stack_tree_begin(tree, rank >= 0 && rank < RANK_LIMIT ? (int)rank : -1);
        if (thread->frames.count)
            add_thread(tree, thread, all);
        else
            stack_tree_add(tree, "(this thread's stack cannot be read)");
        stack_tree_end(tree);
    }
}

struct folded_stacks {
    struct report_options options;
    struct overview overview;
    struct stack_tree *tree;
    bool has_any;
    struct text_table *missing;
    struct troubles troubles;
};

static void *create_report(const struct report_options *options)
{
    struct folded_stacks *report = xcalloc(1, sizeof *report);
    *report = (struct folded_stacks){.options = *options,
                                     .tree = stack_tree_create(),
                                     .missing = text_table_create(NULL, options),
                                     .troubles = troubles_create(options)};
    return report;
}

static void add_record(void *context, const struct rank_record *record)
{
    struct folded_stacks *report = context;
    overview_add(&report->overview, record);
    troubles_add(&report->troubles, record, false);
    if (record_has_stacks(record)) {
        add_rank(report->tree, record, report->options.all);
        report->has_any = true;
    } else if (!record->error) {
        text_table_entry_of(report->missing, record);
        text_table_add(report->missing, "cannot tell: %s",
                       record->threads.count
                           ? "mpiq cannot unwind this kind of processor's stacks; GDB can"
                           : "its record has no threads");
    }
}

static void finish_report(void *context, FILE *out)
{
    struct folded_stacks *report = context;
    overview_finish(&report->overview, out, report->has_any ? "stacks, outermost frame first" : "");
    bool left_out = out && stack_tree_print(report->tree, out, &report->options);
    stack_tree_destroy(report->tree);
    text_table_finish(report->missing, out);
    troubles_finish(&report->troubles, out);
    if (out && report->has_any && !report->options.all)
        fprintf(out, "\n--all adds %sthe MPI's own frames and threads%s.\n",
                left_out ? "the other stacks and " : "", left_out ? "; --ranks picks ranks" : "");
    free(report);
}

const struct folding_report stacks_report = {create_report, add_record, finish_report};

void report_stacks(FILE *out, const record_vector *records, const struct report_options *options)
{
    report_all(&stacks_report, out, records, options);
}
