#include "snapshot/frames.h"

#include "debugger_shim/stacks/projects.h"
#include "debugger_shim/stacks/user_code.h"

#include <stdlib.h>
#include <string.h>

struct listing {
    struct rank_record *record;
    struct thread_record *thread;
    struct process *process;
    const struct stack *stack;
    const struct mpi_call *call;
};

static struct frame_record *append_frame(const struct listing *listing,
                                         const struct source_frame *source,
                                         const struct module *module, uint64_t address)
{
    struct rank_record *record = listing->record;
    struct frame_record *frame = list_append(&record->arena, &listing->thread->frames);
    *frame = (struct frame_record){
        .presence = VALUE_KNOWN,
        .function = record_text(record, source->function),
        .location = record_text(record, source->location),
        .module = record_text(record, module ? basename(module->path) : NULL),
        .address = known_address(address),
    };
    return frame;
}

static void mark_as_users(const struct listing *listing, struct frame_record *frame,
                          const char *path, int64_t built)
{
    frame->user = true;
    if (!path)
        return;
    frame->source = record_text(listing->record, path);
    if (built)
        frame->built = known_number(built);
}

/* Appends the frame of a function, after those of the calls that were inlined into it there. */
static void append_place(const struct listing *listing, const struct module *module,
                         uint64_t address, uint64_t shown_address, bool is_tail_call,
                         bool may_be_users)
{
    const struct place *place = place_at(module, address);
    /* Under a script, compiled code is an extension's, unless the program embeds Python. */
    may_be_users &= !listing->stack->python.count || (module && module->order == 0);
    for (size_t i = 0; i < place->frames.count; i++) {
        const struct source_frame *source = &place->frames.items[i];
        struct frame_record *frame = append_frame(listing, source, module, shown_address);
        frame->inlined = i + 1 < place->frames.count;
        frame->tail_call = is_tail_call;
        if (may_be_users && is_users_frame(listing->process, module, place, i))
            mark_as_users(listing, frame, source->path, module_build_time(module));
    }
}

/* A library's function that ended in a jump has left no frame, so the next one has another name. */
static void note_callee(const struct listing *listing, size_t index, const struct frame *frame)
{
    struct frame_record *frames = listing->thread->frames.items;
    if (index == 0 || !frames[index].user || frames[index - 1].user || frames[index - 1].tail_call)
        return;
    const char *symbol = callee_of(frame).name;
    char *name = symbol ? readable_name(symbol) : NULL;
    if (name && strcmp(name, or_empty(frames[index - 1].function)) != 0)
        frames[index].callee = record_text(listing->record, name);
    free(name);
}

static bool has_symbol(const struct frame *frame, const char *part)
{
    const char *symbol = symbol_of_frame(frame);
    return symbol && strstr(symbol, part);
}

/* The frame before which Python's frames belong: the interpreter's innermost that runs code or, if
 * none has a name, its innermost outside the MPI call. SIZE_MAX if Python has no part in the stack.
 */
static size_t python_position(const struct stack *stack, const struct mpi_call *call)
{
    size_t position = SIZE_MAX;
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        if (stack->python.count && has_symbol(frame, "_PyEval_EvalFrame"))
            return i;
        if (position == SIZE_MAX && module_is_python(frame->module) &&
            (call->position != INSIDE_MPI || i >= call->caller))
            position = i;
    }
    return position == SIZE_MAX && stack->python.count ? stack->frames.count - 1 : position;
}

/* In a stripped interpreter, the only sign may be a call of MPI_Finalize from no Python code. */
static bool is_ending_python(const struct stack *stack, const struct mpi_call *call)
{
    bool runs_code = stack->python.count;
    FOR_EACH_ITEM (frame, stack->frames) {
        if (module_is_python(frame->module) && has_symbol(frame, "Py_Finalize"))
            return true;
        runs_code |= has_symbol(frame, "_PyEval_EvalFrame");
    }
    return !runs_code && !strcmp(call->function.name, "MPI_Finalize");
}

/* mpi4py calls MPI_Finalize when the script has no frame left, so one is made up to say that. */
static void append_python(const struct listing *listing, const struct frame *interpreter)
{
    static char end_of_script[] = "<end of script>";
    int64_t started = listing->stack->python.count ? process_start_time(listing->process) : 0;
    FOR_EACH_ITEM (source, listing->stack->python) {
        struct frame_record *frame =
            append_frame(listing, source, interpreter->module, interpreter->pc);
        frame->python = true;
        if (!is_installed_python(source->path))
            mark_as_users(listing, frame, source->path, started);
    }
    if (is_ending_python(listing->stack, listing->call)) {
        struct frame_record *frame =
            append_frame(listing, &(struct source_frame){.function = end_of_script},
                         interpreter->module, interpreter->pc);
        frame->python = frame->user = true;
    }
}

static bool is_made_by_python(const struct stack *stack, const struct mpi_call *call)
{
    const struct module *module =
        call->caller < stack->frames.count ? stack->frames.items[call->caller].module : NULL;
    return module && profile_is_python_binding(module->path);
}

size_t thread_add_frames(struct rank_record *record, struct thread_record *thread,
                         struct process *process, const struct stack *stack,
                         const struct mpi_call *call)
{
    struct listing listing = {record, thread, process, stack, call};
    size_t caller = SIZE_MAX, python_at = python_position(stack, call);
    size_t first_outside = call->position == INSIDE_MPI ? call->caller : 0;
    /* The outermost frame is the entry point, which the linker has added. */
    size_t end = stack->frames.count - !stack->cut_short;
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        size_t index = thread->frames.count;
        if (i == python_at)
            append_python(&listing, frame);
        if (i > call->caller && thread->frames.count > index && is_made_by_python(stack, call))
            caller = index;
        if (i == call->caller) {
            caller = index;
            for (size_t k = call->hidden.count; k-- > 0;) {
                const struct tail_call *jump = &call->hidden.calls[k];
                append_place(&listing, jump->module, jump->address, jump->address, true, true);
            }
        }
        index = thread->frames.count;
        append_place(&listing, frame->module, frame_address(frame), frame->pc, false,
                     i >= first_outside && i < end);
        if (call->position == INSIDE_MPI && i > call->caller)
            note_callee(&listing, index, frame);
    }
    return caller;
}
