#include "diagnosis/callers.h"

#include "profiles/profile.h"

#include <stdlib.h>
#include <string.h>

enum { PATH_LIMIT = 1024, STACK_FRAMES_KEPT = 24, FUNCTION_LETTERS = 60 };

const struct code_frame *frame_numbered(const struct frame_tree *tree, int number)
{
    static const struct code_frame unknown = {
        .function = "", .location = "", .source = "", .place = ""};
    return number ? &tree->frames.items[number - 1].value : &unknown;
}

const struct frame_record *user_frame_from(const struct thread_record *thread, size_t first)
{
    const struct frame_record *with_line = NULL;
    for (size_t i = first; i < thread->frames.count; i++) {
        const struct frame_record *frame = &thread->frames.items[i];
        if (frame->user)
            return frame;
        if (!with_line && *or_empty(frame->location) && !is_c_library(or_empty(frame->module)))
            with_line = frame;
    }
    return with_line;
}

/* The frames that say something of the program, as indexes from `first` to before `end`. */
struct extent {
    size_t first, end;
    const char *interpreter; /* the module of Python's interpreter, or NULL */
};

static struct extent extent_of(const struct thread_record *thread)
{
    size_t count = thread->frames.count, outermost_own = 0, past_main = 0;
    struct extent extent = {0};
    if (is_known(thread->mpi_call)) {
        uint64_t caller = number_or(thread->mpi_call.frame, -1);
        extent.first = caller < count ? caller : count;
    }
    for (size_t i = extent.first; i < count && i - extent.first < PATH_LIMIT; i++) {
        const struct frame_record *frame = &thread->frames.items[i];
        if (frame->python)
            extent.interpreter = or_empty(frame->module);
        if (frame->user || (frame->python && !outermost_own))
            outermost_own = i + 1;
        if (!past_main && !strcmp(or_empty(frame->function), "main"))
            past_main = i + 1;
        extent.end = i + 1;
    }
    extent.end = outermost_own ? outermost_own : past_main ? past_main : extent.end;
    return extent;
}

static bool is_interpreter(struct extent extent, const struct frame_record *frame)
{
    return extent.interpreter && !frame->python && !frame->user &&
           !strcmp(or_empty(frame->module), extent.interpreter);
}

/* Cython's and ctypes' own functions stand between a script and the library that it means. */
static bool is_glue(const struct frame_record *frame)
{
    const char *module = or_empty(frame->module);
    return !strncmp(or_empty(frame->function), "__pyx_", 6) || !strncmp(module, "_ctypes.", 8) ||
           !strncmp(module, "libffi.", 7) || !*or_empty(frame->function);
}

/* As `through` in struct caller. */
static const char *function_called_by(const struct thread_record *thread, struct extent extent,
                                      const struct frame_record *own)
{
    if (*or_empty(own->callee))
        return own->callee;
    const char *name = "";
    for (size_t i = own - thread->frames.items; i-- > extent.first;) {
        const struct frame_record *frame = &thread->frames.items[i];
        if (is_interpreter(extent, frame))
            continue;
        if (!own->python || !is_glue(frame))
            return *or_empty(frame->function) ? frame->function : NULL;
        name = NULL;
    }
    return name;
}

static int add_frame(struct frame_tree *tree, struct text_pool *texts, int parent,
                     const struct frame_record *frame, bool is_users)
{
    const char *function = text_intern(texts, or_empty(frame->function));
    const char *location = text_intern(texts, or_empty(frame->location));
    bool is_new;
    struct code_frame *kept =
        hash_insert(&tree->frames, &is_new, {parent, text_number(function), text_number(location)});
    if (is_new) {
        struct words name = {0};
        say_short_name(&name, function);
        *kept = (struct code_frame){.parent = parent,
                                    .user = is_users,
                                    .function = function,
                                    .location = location,
                                    .source = text_intern(texts, or_empty(frame->source)),
                                    .built = number_or(frame->built, 0),
                                    .place = *location ? location
                                                       : text_intern(texts, or_empty(name.text))};
        free(name.text);
    }
    return (int)(((char *)kept - (char *)tree->frames.items) / sizeof *tree->frames.items) + 1;
}

struct caller find_caller(struct frame_tree *tree, struct text_pool *texts,
                          const struct thread_record *thread)
{
    struct extent extent = extent_of(thread);
    const struct frame_record *own = user_frame_from(thread, extent.first);
    struct caller caller = {0};
    if (!own || own >= thread->frames.items + extent.end)
        return caller;
    size_t last = is_known(thread->mpi_call) ? extent.first : (size_t)(own - thread->frames.items);
    for (size_t i = extent.end; i-- > last;) {
        const struct frame_record *frame = &thread->frames.items[i];
        bool has_name = *or_empty(frame->function) || *or_empty(frame->location);
        if (frame != own && (!has_name || is_interpreter(extent, frame)))
            continue;
        caller.innermost =
            add_frame(tree, texts, caller.innermost, frame, frame->user || frame == own);
        if (frame == own)
            caller.frame = caller.innermost;
    }
    const char *through = function_called_by(thread, extent, own);
    caller.through = through ? text_intern(texts, through) : NULL;
    return caller;
}

void say_stack(struct words *words, const struct thread_record *thread)
{
    struct extent extent = extent_of(thread);
    if (!*or_empty(thread->mpi_call.name))
        extent.first = 0;
    extent.end = extent.end ? extent.end : thread->frames.count;
    size_t end = extent.first;
    for (int kept = 0; end < extent.end && kept < STACK_FRAMES_KEPT; end++)
        kept += !is_interpreter(extent, &thread->frames.items[end]);
    say_text(words, end < extent.end ? "...\n" : "");
    while (end-- > extent.first) {
        const struct frame_record *frame = &thread->frames.items[end];
        if (is_interpreter(extent, frame))
            continue;
        say_text(words, *or_empty(frame->function) ? frame->function : "?");
        say_text(words, "  ");
        say_text(words, *or_empty(frame->location) ? frame->location : or_empty(frame->module));
        say_text(words, "\n");
    }
    if (*or_empty(thread->mpi_call.name)) {
        say_text(words, thread->mpi_call.name);
        say_text(words, "\n");
    }
}

/* Takes out what is in brackets, and then the result's type and the qualifiers. */
static void drop_types(char *name)
{
    char *end = name, *start = name;
    int depth = 0;
    for (const char *letter = name; *letter; letter++) {
        if (!depth && end - start >= 8 && !strncmp(end - 8, "operator", 8)) {
            size_t length =
                *letter == '(' ? strspn(letter, "()") > 1 ? 2 : 0 : strcspn(letter, "( ");
            end = (char *)memmove(end, letter, length) + length;
            break;
        }
        if (strchr("<([", *letter))
            depth++;
        else if (strchr(">)]", *letter) && depth)
            depth--;
        else if (!depth && *letter == ' ' && !strncmp(letter, " const", 6))
            letter += 5;
        else if (!depth && *letter == ' ' && letter[1] && !strchr("&[", letter[1]))
            start = end;
        else if (!depth && *letter != ' ' && *letter != '&')
            *end++ = *letter;
    }
    *end = '\0';
    start += strspn(start, ":");
    memmove(name, start, strlen(start) + 1);
}

void say_short_name(struct words *words, const char *function)
{
    char *name = xstrdup(function);
    /* Python has angle brackets too, as in "<module>" and "main.<locals>.step". */
    const char *bracket = strchr(name, '<');
    if (strchr(name, '(') || (bracket && bracket > name && bracket[-1] != '.'))
        drop_types(name);
    const char *shown = *name ? name : function;
    size_t length = strlen(shown);
    if (length > FUNCTION_LETTERS) {
        say_text(words, "...");
        shown += length - FUNCTION_LETTERS;
    }
    say_text(words, shown);
    free(name);
}
