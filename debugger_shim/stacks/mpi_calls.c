/* Walks a stack from the outside in, noting where it crosses from the program into MPI and back. */
#include "debugger_shim/stacks/mpi_calls.h"

#include "debugger_shim/process/process_private.h"
#include "profiles/profile.h"

#include <stdlib.h>
#include <string.h>

static bool is_in(const struct frame *frame, enum module_kind kind)
{
    return frame->module && frame->module->kind == kind;
}

static struct callee located_callee(struct process *process, const struct frame *frame)
{
    struct callee callee = callee_of(frame);
    callee_locate(process, &callee);
    return callee;
}

static struct mpi_function entry_at(struct process *process, const struct frame *frame)
{
    return mpi_function_of(process, frame->module, symbol_of_frame(frame));
}

/* The outermost MPI function that the frames inside `caller` show. */
static struct mpi_function function_inside(struct process *process, const struct stack *stack,
                                           size_t caller)
{
    struct mpi_function function = {""};
    for (size_t i = caller; i-- > 0 && !function.name[0];) {
        const struct frame *frame = &stack->frames.items[i];
        function = mpi_function_behind(process, frame->module, symbol_of_frame(frame));
        if (!function.name[0]) {
            struct callee callee = located_callee(process, frame);
            function = mpi_function_behind(process, callee.module, callee.name);
        }
    }
    return function;
}

static struct mpi_function chain_end(struct process *process, const struct tail_chain *chain)
{
    const struct callee *end = &chain->calls[chain->count - 1].callee;
    return mpi_function_of(process, end->module, end->name);
}

/* Of the ways that lead from a callee to MPI, takes the one to the function that the stack shows.
 */
static bool choose_chain(struct process *process, struct callee callee, struct mpi_call *call)
{
    tail_chains chains = tail_chains_to_mpi(process, callee);
    struct mpi_function shown = call->function;
    size_t fitting = 0;
    for (size_t i = 0; i < chains.count; i++) {
        struct mpi_function end = chain_end(process, &chains.items[i]);
        if (shown.name[0] && strcmp(end.name, shown.name) != 0)
            continue;
        if (fitting++ == 0) {
            call->hidden = chains.items[i];
            call->function = end;
        } else if (strcmp(end.name, call->function.name) != 0) {
            call->function = shown;
        }
    }
    free(chains.items);
    call->line_is_ambiguous = fitting > 1;
    if (fitting > 1)
        call->hidden.count = 0;
    return fitting > 0;
}

/* Whether the program's frame `caller` made an MPI call, which then replaces *found. */
static bool enters_mpi(struct process *process, const struct stack *stack, size_t caller,
                       struct mpi_call *found)
{
    const struct frame *inner = &stack->frames.items[caller - 1];
    struct callee callee = located_callee(process, &stack->frames.items[caller]);
    struct mpi_call call = {INSIDE_MPI, mpi_function_of(process, callee.module, callee.name),
                            .caller = caller};
    if (!call.function.name[0]) {
        const char *symbol = symbol_of_frame(inner);
        bool is_mpi = is_in(inner, MODULE_MPI) || entry_at(process, inner).name[0];
        bool skips_frames = callee.name && (!symbol || strcmp(symbol, callee.name) != 0);
        /* An MPI function may itself end in a jump to one whose name gives nothing away. */
        if (!is_mpi && !(skips_frames && holds_mpi_code(process, inner->module)))
            return false;
        if (is_mpi)
            call.function = function_inside(process, stack, caller);
        if (!is_mpi && symbol && tail_calls_reach(process, callee, symbol))
            return false;
        if (!(skips_frames && choose_chain(process, callee, &call)) && !is_mpi)
            return false;
    }
    *found = call;
    return true;
}

static bool is_imported_by_mpi(const struct process *process, const char *name)
{
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        if (!module->file || !holds_mpi_code(process, module))
            continue;
        const import_vector *imports = symbols_imported(module->file);
        for (size_t k = 0; k < imports->count; k++)
            if (!strcmp(imports->items[k].name, name))
                return true;
    }
    return false;
}

/* A callback that ends in a jump to a system library leaves no frame of its own. The MPI calls
 * through pointers too, so there must be some sign that the function is not one that it uses. */
static bool is_end_of_callback(struct process *process, const struct frame *frame)
{
    const struct frame *inner = frame - 1;
    if (!holds_mpi_code(process, frame->module) ||
        passage_from(process, frame) != PASSAGE_BY_POINTER)
        return false;
    if (profile_is_callback_caller(symbol_of_frame(frame)) ||
        profile_is_callback_caller(callee_of(frame).name))
        return true;
    const struct symbol *symbol = place_at(inner->module, frame_address(inner))->symbol;
    if (symbol && profile_library_call(symbol->name) == LIBRARY_CALL_SLEEPS)
        return true;
    if (!is_c_library(inner->module->path))
        return inner->module->path[0] != '[' && !profile_starts_plain_threads(inner->module->path);
    return symbol && symbol->is_global && !is_imported_by_mpi(process, symbol->name);
}

bool leaves_mpi(struct process *process, const struct stack *stack, size_t caller)
{
    const struct frame *frame = &stack->frames.items[caller], *inner = frame - 1;
    const char *symbol = symbol_of_frame(inner);
    if (!inner->module)
        return true;
    /* A signal has interrupted the frame. The next is the trampoline, and then comes the handler.
     */
    if (!frame->is_return_address && caller >= 2 && is_in(inner - 1, MODULE_SYSTEM))
        return true;
    if (is_in(inner, MODULE_SYSTEM))
        return is_end_of_callback(process, frame);
    if (module_is_part_of_mpi(inner->module) || inner->module->serves_mpi)
        return false;
    if (module_has_static_mpi(process, inner->module) &&
        (profile_is_internal_symbol(symbol) || entry_at(process, inner).name[0]))
        return false;
    /* A language binding, or the recorder, may call a profiling tool's wrapper. */
    if (mpi_function_replaced_by(process, symbol).name[0])
        return true;
    /* What MPI calls by name is a part of it that is linked into the program, or a replacement
     * for a function of libc. A callback is called through a pointer. */
    struct callee callee = located_callee(process, frame);
    if (callee.module != inner->module)
        return true;
    return symbol && callee.name && !tail_calls_reach(process, callee, symbol);
}

/* A callback that ends in a jump to an MPI function has made a call of its own, from a line that
 * nothing shows. The recorder and the bindings also call through pointers, to pass their call on.
 */
static void take_call_by_callback(struct process *process, const struct stack *stack, size_t caller,
                                  struct mpi_call *call)
{
    const struct frame *frame = &stack->frames.items[caller];
    struct mpi_function function = entry_at(process, frame - 1);
    if (function.name[0] && call->function.name[0] &&
        strcmp(function.name, call->function.name) != 0 && frame->module &&
        !frame->module->is_recorder && passage_from(process, frame) == PASSAGE_BY_POINTER)
        *call = (struct mpi_call){INSIDE_MPI, function, caller, .line_is_ambiguous = true};
}

static bool is_wrapper_of(struct process *process, const char *symbol, const struct mpi_call *call)
{
    return call->function.name[0] &&
           !strcmp(mpi_function_replaced_by(process, symbol).name, call->function.name);
}

/* A profiling tool's wrapper that has called on into the function that it wraps is a part of that
 * call. The program's line is then that of the wrapper's caller. */
static void skip_wrappers(struct process *process, const struct stack *stack, struct mpi_call *call)
{
    while (call->hidden.count > 0) {
        const struct tail_call *jump = &call->hidden.calls[call->hidden.count - 1];
        const struct symbol *symbol = place_at(jump->module, jump->address)->symbol;
        if (!symbol || !is_wrapper_of(process, symbol->name, call))
            return;
        call->hidden.count--;
    }
    for (size_t i = call->caller; i + 1 < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        bool is_wrapper = is_wrapper_of(process, symbol_of_frame(frame), call) ||
                          is_wrapper_of(process, callee_of(frame + 1).name, call);
        if (is_wrapper)
            call->caller = i + 1;
        /* A wrapper may go through its tool's helpers, unless the tool is in the executable. */
        else if (!frame->module || frame->module->order == 0 || frame->module != frame[1].module)
            return;
    }
}

struct mpi_call find_mpi_call(struct process *process, const struct stack *stack)
{
    struct mpi_call call = {.position = OUTSIDE_MPI};
    size_t count = stack->frames.count;
    if (count > 0 && is_in(&stack->frames.items[count - 1], MODULE_MPI))
        call = (struct mpi_call){INSIDE_MPI, .caller = count};
    for (size_t caller = count; caller-- > 1;) {
        if (call.position != INSIDE_MPI)
            enters_mpi(process, stack, caller, &call);
        else if (leaves_mpi(process, stack, caller))
            call.position = IN_CALLBACK;
        else
            take_call_by_callback(process, stack, caller, &call);
    }
    if (call.position != OUTSIDE_MPI)
        skip_wrappers(process, stack, &call);
    return call;
}
