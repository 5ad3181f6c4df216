/* Every MPI waits in a loop that calls a progress function, or pauses. Such loops are found in the
 * machine code, because most of them have no symbol, or are inlined into larger functions. */
#include "debugger_shim/stacks/waiting.h"

#include "debugger_shim/elf/control_flow.h"

#include <string.h>

static bool pauses(enum library_call call)
{
    return call == LIBRARY_CALL_YIELDS || call == LIBRARY_CALL_SLEEPS;
}

static bool has_progress_call(const struct module *module, const branch_vector *calls)
{
    for (size_t i = 0; i < calls->count; i++)
        if (profile_is_progress_function(callee_of_branch(module, calls->items[i]).name))
            return true;
    return false;
}

/* Whether the function at an address of the process calls a progress function directly. In a
 * stripped MPI, that is how its own progress function shows. */
static bool drives_progress(const struct module *module, uint64_t address)
{
    const struct function_exits *exits = function_exits_at(module->file, address - module->bias);
    return has_progress_call(module, &exits->calls) ||
           has_progress_call(module, &exits->tail_calls);
}

static bool is_waiting_loop(const struct module *module, const struct loop *loop)
{
    if (has_progress_call(module, &loop->calls))
        return true;
    for (size_t i = 0; i < loop->calls.count; i++) {
        struct callee callee = callee_of_branch(module, loop->calls.items[i]);
        if (pauses(profile_library_call(callee.name)) ||
            (callee.module && drives_progress(callee.module, callee.address)))
            return true;
    }
    return false;
}

static bool is_in_progress(const struct frame *frame)
{
    return profile_is_progress_function(symbol_of_frame(frame)) ||
           profile_is_progress_function(callee_of(frame).name);
}

/* The function outside the MPI that a frame of the MPI is calling. Its name is "" if that is not
 * known, and NULL if it may be the program's callback that has jumped there. */
static const char *outside_function(struct process *process, const struct frame *frame)
{
    const char *symbol = symbol_of_frame(frame - 1);
    if (passage_from(process, frame) == PASSAGE_BY_NAME) {
        struct callee callee = callee_of(frame);
        callee_locate(process, &callee);
        const char *name = holds_mpi_code(process, callee.module) ? symbol : callee.name;
        return name ? name : "";
    }
    /* Open MPI's progress function yields through a pointer. */
    bool yields = is_in_progress(frame) && profile_library_call(symbol) == LIBRARY_CALL_YIELDS;
    return yields ? symbol : NULL;
}

/* Goes outward from a frame, for as long as each function is about to return. Any other loop on
 * the way is work of unknown length, unless it is one over the queues or hooks that progress polls.
 */
static bool is_within_waiting_loop(const struct process *process, const struct frame *frame,
                                   const struct frame *end)
{
    for (; frame < end; frame++) {
        const struct module *module = frame->module;
        if (!holds_mpi_code(process, module) || !module->file || module->is_recorder)
            return false;
        const struct loop *loop = loop_at(module->file, frame_address(frame) - module->bias);
        if (is_waiting_loop(module, loop))
            return true;
        bool is_called_by_progress = frame + 1 < end && frame[1].module == module &&
                                     callee_of(frame + 1).is_known &&
                                     drives_progress(module, frame_address(frame + 1));
        if (loop->exists && !is_called_by_progress &&
            !drives_progress(module, frame_address(frame)))
            return false;
    }
    return false;
}

enum mpi_activity find_mpi_activity(struct process *process, const struct stack *stack,
                                    const struct mpi_call *call)
{
    const struct frame *first = stack->frames.items, *end = first + call->caller, *innermost = NULL;
    const char *outside = NULL; /* what the MPI's innermost frame is calling */
    bool in_progress = false;
    for (const struct frame *frame = first; frame < end; frame++) {
        if (frame > first && !frame->is_return_address) /* a signal handler is running */
            return MPI_ACTIVITY_UNKNOWN;
        if (!holds_mpi_code(process, frame->module))
            continue;
        in_progress |= is_in_progress(frame);
        if (frame > first && !holds_mpi_code(process, frame[-1].module)) {
            const char *function = outside_function(process, frame);
            if (!function)
                return MPI_ACTIVITY_UNKNOWN;
            outside = innermost ? outside : function;
        }
        innermost = innermost ? innermost : frame;
    }
    enum library_call library_call = profile_library_call(outside);
    if (library_call == LIBRARY_CALL_COPIES)
        return MPI_ACTIVITY_COPYING;
    if (in_progress)
        return MPI_ACTIVITY_WAITING;
    /* MPICH's ranks meet there through their launcher, and sleep until it answers. */
    if (outside && !strcmp(outside, "read") && !strcmp(call->function.name, "MPI_Finalize"))
        return MPI_ACTIVITY_WAITING;
    if (!innermost || (outside && library_call == LIBRARY_CALL_OTHER))
        return MPI_ACTIVITY_UNKNOWN;
    return is_within_waiting_loop(process, innermost, end) ? MPI_ACTIVITY_WAITING
                                                           : MPI_ACTIVITY_UNKNOWN;
}
