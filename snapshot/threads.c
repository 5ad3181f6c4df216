#include "snapshot/threads.h"

#include "debugger_shim/stacks/mpi_calls.h"
#include "debugger_shim/elf/places.h"
#include "snapshot/stack_references.h"
#include "snapshot/record.h"
#include "support/text.h"

#include <string.h>

static json_t *text_or_null(const char *text)
{
    return text ? text_json(text) : json_null();
}

static void set_flag(json_t *object, const char *key, bool value)
{
    if (value)
        json_object_set_new(object, key, json_true());
}

static json_t *append_frame(json_t *frames, const struct source_frame *source,
                            const struct module *module, uint64_t address)
{
    json_t *frame = json_pack("{so so so so}", "function", text_or_null(source->function),
                              "location", text_or_null(source->location), "module",
                              text_or_null(module ? basename(module->path) : NULL), "address",
                              address_json(address));
    json_array_append_new(frames, frame);
    return frame;
}

/* Appends the frame of a function, after those of the calls that were inlined into it there. */
static void append_place(json_t *frames, const struct module *module, uint64_t address,
                         uint64_t shown_address, bool is_tail_call)
{
    const struct place *place = place_at(module, address);
    for (size_t i = 0; i < place->frames.count; i++) {
        json_t *frame = append_frame(frames, &place->frames.items[i], module, shown_address);
        set_flag(frame, "inlined", i + 1 < place->frames.count);
        set_flag(frame, "tail_call", is_tail_call);
    }
}

static bool is_interpreter(const struct frame *frame)
{
    const struct symbol *symbol = place_at(frame->module, frame_address(frame))->symbol;
    return symbol && strstr(symbol->name, "_PyEval_EvalFrame");
}

/* The frame before which Python's frames belong: the interpreter's innermost, if it has a name. */
static size_t python_position(const struct stack *stack)
{
    size_t position = 0;
    while (position + 1 < stack->frames.count && !is_interpreter(&stack->frames.items[position]))
        position++;
    return position;
}

static bool is_made_by_mpi4py(const struct stack *stack, const struct mpi_call *call)
{
    const struct module *module =
        call->caller < stack->frames.count ? stack->frames.items[call->caller].module : NULL;
    return module && strstr(module->path, "/mpi4py/");
}

/* *caller becomes the index of the frame that made the MPI call, if the stack has it. */
static json_t *frames_to_json(const struct stack *stack, const struct mpi_call *call,
                              size_t *caller)
{
    json_t *frames = json_array();
    size_t python_at = stack->python.count ? python_position(stack) : SIZE_MAX;
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        if (i == python_at) {
            if (i > call->caller && is_made_by_mpi4py(stack, call))
                *caller = json_array_size(frames);
            for (size_t k = 0; k < stack->python.count; k++)
                set_flag(append_frame(frames, &stack->python.items[k], frame->module, frame->pc),
                         "python", true);
        }
        if (i == call->caller) {
            *caller = json_array_size(frames);
            for (size_t k = call->hidden.count; k-- > 0;) {
                const struct tail_call *jump = &call->hidden.calls[k];
                append_place(frames, jump->module, jump->address, jump->address, true);
            }
        }
        append_place(frames, frame->module, frame_address(frame), frame->pc, false);
    }
    return frames;
}

static json_t *call_to_json(const struct mpi_call *call, const json_t *frames, size_t caller)
{
    const json_t *frame = json_array_get(frames, caller);
    const char *name = call->function.name, *location = member_text(frame, "location");
    return json_pack("{so so so}", "name", text_or_null(*name ? name : NULL), "location",
                     text_or_null(*location && !call->line_is_ambiguous ? location : NULL), "frame",
                     frame ? json_integer(caller) : json_null());
}

static json_t *thread_to_json(struct process *process, const struct stack *stack,
                              const json_t *record)
{
    bool is_runtime = is_runtime_thread(process, stack);
    json_t *thread =
        json_pack("{si ss}", "id", stack->thread, "role", is_runtime ? "runtime" : "application");
    if (stack->frames.count == 0) {
        json_object_set_new(thread, "frames", json_null());
        return thread;
    }
    struct mpi_call call = is_runtime ? (struct mpi_call){0} : find_mpi_call(process, stack);
    size_t caller = SIZE_MAX;
    json_t *frames = frames_to_json(stack, &call, &caller);
    set_flag(thread, "joining", is_joining(process, stack));
    set_flag(thread, "spinning", call.state == INSIDE_MPI && is_spinning(stack));
    if (call.state != OUTSIDE_MPI)
        json_object_set_new(thread, call.state == INSIDE_MPI ? "mpi_call" : "in_callback",
                            call_to_json(&call, frames, caller));
    if (call.state == INSIDE_MPI && json_object_get(record, "requests"))
        json_object_set_new(thread, "holds", holds_to_json(stack, call.caller, record));
    json_object_set_new(thread, "frames", frames);
    set_flag(thread, "cut_short", stack->cut_short);
    json_object_set_new(thread, "stack",
                        json_pack("{so so}", "low", address_json(stack->frames.items[0].sp), "high",
                                  address_json(stack->frames.items[stack->frames.count - 1].sp)));
    return thread;
}

json_t *threads_to_json(struct process *process, const struct stacks *stacks, const json_t *record)
{
    json_t *threads = json_array();
    for (size_t i = 0; i < stacks->threads.count; i++)
        json_array_append_new(threads, thread_to_json(process, &stacks->threads.items[i], record));
    return threads;
}
