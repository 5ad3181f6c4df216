#include "report/stacks.h"

#include "report/objects.h"
#include "report/stack_tree.h"

#include <string.h>

/* More than mpiq unwinds; it bounds the tree's depth for a record from elsewhere. */
enum { FRAME_LIMIT = 4096 };

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* What every process and thread begins with. */
static bool is_start_up(const json_t *frame, bool is_outermost)
{
    const char *function = member_text(frame, "function"), *module = member_text(frame, "module");
    return (is_outermost && !*member_text(frame, "location")) || starts_with(module, "libc.so") ||
           starts_with(module, "libpthread") || starts_with(function, "__libc_start_") ||
           !strcmp(function, "start_thread");
}

static void add_frame(struct stack_tree *tree, const json_t *frame)
{
    const char *function = member_text(frame, "function"),
               *location = member_text(frame, "location");
    const char *place = *location ? location : member_text(frame, "module");
    stack_tree_add(tree, phrase("%.400s%s%s", *function ? function : "??",
                                *location ? " at "
                                : *place  ? " in "
                                          : "",
                                place)
                             .text);
}

/* Of a Python program's frames, those of the interpreter say nothing. */
static bool has_python(const json_t *frames)
{
    size_t i;
    const json_t *frame;
    json_array_foreach (frames, i, frame)
        if (member_flag(frame, "python"))
            return true;
    return false;
}

static void add_thread(struct stack_tree *tree, const json_t *thread, bool all)
{
    const json_t *frames = json_object_get(thread, "frames"),
                 *call = json_object_get(thread, "mpi_call");
    size_t count = json_array_size(frames), end = count < FRAME_LIMIT ? count : FRAME_LIMIT,
           first = 0;
    if (member_flag(thread, "cut_short") || end < count)
        stack_tree_add(tree, "(outer frames unknown)");
    else
        while (!all && end > 1 && is_start_up(json_array_get(frames, end - 1), end == count))
            end--;

    /* Ranks that wait in the same call are at different points of the MPI's polling loop. */
    bool ends_at_call = !all && *member_text(call, "name");
    if (ends_at_call)
        first = member_integer(call, "frame", end);
    bool hides_interpreter = !all && has_python(frames);
    for (size_t i = end; i-- > first;) {
        const json_t *frame = json_array_get(frames, i);
        const char *module = member_text(frame, "module");
        if (!hides_interpreter || member_flag(frame, "python") ||
            !(starts_with(module, "python") || starts_with(module, "libpython")))
            add_frame(tree, frame);
    }
    if (ends_at_call)
        stack_tree_add(tree, member_text(call, "name"));
}

bool record_has_stacks(const json_t *record)
{
    size_t i;
    const json_t *thread;
    json_array_foreach (json_object_get(record, "threads"), i, thread)
        if (json_array_size(json_object_get(thread, "frames")))
            return true;
    return false;
}

static void add_rank(struct stack_tree *tree, const json_t *record, bool all)
{
    int64_t rank = member_integer(record, "rank", -1);
    size_t i;
    const json_t *thread;
    json_array_foreach (json_object_get(record, "threads"), i, thread) {
        if (!all && !strcmp(member_text(thread, "role"), "runtime"))
            continue;
        stack_tree_begin(tree, rank < RANK_LIMIT ? rank : -1);
        if (json_array_size(json_object_get(thread, "frames")))
            add_thread(tree, thread, all);
        else
            stack_tree_add(tree, "(this thread's stack cannot be read)");
        stack_tree_end(tree);
    }
}

void report_stacks(FILE *out, const json_t *records, const struct report_options *options)
{
    struct stack_tree *tree = stack_tree_create();
    struct sheet *missing = sheet_create(records, options);
    bool any = false;
    size_t i;
    const json_t *record;
    json_array_foreach (records, i, record) {
        if (record_has_stacks(record)) {
            add_rank(tree, record, options->all);
            any = true;
        } else if (!json_object_get(record, "error")) {
            sheet_entry(missing, i);
            sheet_add(missing, "cannot tell: %s",
                      json_array_size(json_object_get(record, "threads"))
                          ? "mpiq cannot unwind this kind of processor's stacks; GDB can"
                          : "its record has no threads");
        }
    }
    print_overview(out, records, any ? "stacks, outermost frame first" : "");
    bool left_out = stack_tree_print(tree, out, options);
    stack_tree_destroy(tree);
    sheet_finish(missing, out);
    print_troubles(out, records, NULL, options);
    if (any && !options->all)
        fprintf(out, "\n--all adds %sthe MPI's own frames and threads%s.\n",
                left_out ? "the other stacks and " : "", left_out ? "; --ranks picks ranks" : "");
}
