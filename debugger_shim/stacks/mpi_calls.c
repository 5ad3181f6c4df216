/* Walks a stack from the outside in, noting where it crosses from the program into MPI and back. */
#include "debugger_shim/stacks/mpi_calls.h"

#include "debugger_shim/process/process_private.h"
#include "profiles/profile.h"

#include <stdlib.h>
#include <string.h>

static const char *symbol_of(const struct frame *frame)
{
    const struct symbol *symbol = place_at(frame->module, frame_address(frame))->symbol;
    return symbol ? symbol->name : NULL;
}

static bool is_in(const struct frame *frame, enum module_kind kind)
{
    return frame->module && frame->module->kind == kind;
}

static bool is_one_of(const char *name, const char *const *names)
{
    for (; name && *names; names++)
        if (!strcmp(name + strspn(name, "_"), *names))
            return true;
    return false;
}

/* The outermost MPI function that the frames inside `caller` show. */
static struct mpi_function function_inside(struct process *process, const struct stack *stack,
                                           size_t caller)
{
    struct mpi_function function = {""};
    for (size_t i = caller; i-- > 0 && !function.name[0];) {
        const struct frame *frame = &stack->frames.items[i];
        function = mpi_function_behind(process, symbol_of(frame));
        if (!function.name[0])
            function = mpi_function_behind(process, callee_of(frame).name);
    }
    return function;
}

static struct mpi_function chain_end(struct process *process, const struct tail_chain *chain)
{
    return mpi_function_of(process, chain->calls[chain->count - 1].callee.name);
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

static bool is_linked_with_mpi(const struct frame *frame)
{
    return frame->module && frame->module->file && symbol_named(frame->module->file, "MPI_Init");
}

/* Whether the program's frame `caller` made an MPI call, which then replaces *found. */
static bool enters_mpi(struct process *process, const struct stack *stack, size_t caller,
                       struct mpi_call *found)
{
    const struct frame *inner = &stack->frames.items[caller - 1];
    struct callee callee = callee_of(&stack->frames.items[caller]);
    struct mpi_call call = {INSIDE_MPI, mpi_function_of(process, callee.name), .caller = caller};
    if (!call.function.name[0]) {
        const char *symbol = symbol_of(inner);
        bool is_mpi = is_in(inner, MODULE_MPI) || mpi_function_of(process, symbol).name[0];
        bool skips_frames = callee.name && (!symbol || strcmp(symbol, callee.name) != 0);
        /* An MPI function may itself end in a jump to one whose name gives nothing away. */
        if (!is_mpi &&
            !(skips_frames && (is_in(inner, MODULE_TRANSPORT) || is_linked_with_mpi(inner))))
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

/* Whether MPI's frame `caller` has passed control to the program. */
static bool leaves_mpi(struct process *process, const struct stack *stack, size_t caller)
{
    static const char *const sleeps[] = {"sleep", "usleep", "pause", NULL};
    const struct frame *frame = &stack->frames.items[caller], *inner = frame - 1;
    const char *symbol = symbol_of(inner);
    if (!inner->module)
        return true;
    /* A callback that ends in a call to sleep() leaves no frame of its own. */
    if (is_in(inner, MODULE_SYSTEM))
        return is_one_of(symbol, sleeps) && !callee_of(frame).is_known;
    if (module_serves_mpi(process, inner->module) || profile_is_internal_symbol(symbol) ||
        mpi_function_of(process, symbol).name[0])
        return false;
    /* What MPI calls by name is a part of it that is linked into the program, or a replacement
     * for a function of libc. A callback is called through a pointer. */
    struct callee callee = callee_of(frame);
    callee_locate(process, &callee);
    if (callee.module != inner->module)
        return true;
    return symbol && callee.name && !tail_calls_reach(process, callee, symbol);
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
    }
    return call;
}

bool is_runtime_thread(struct process *process, const struct stack *stack)
{
    if (stack->cut_short || stack->thread == process->facts.pid)
        return false;
    /* Outside the function that the thread was started on are only clone and start_thread. */
    size_t start = stack->frames.count;
    while (start > 0 && is_in(&stack->frames.items[start - 1], MODULE_SYSTEM))
        start--;
    if (start == 0)
        return false;
    const struct frame *routine = &stack->frames.items[start - 1];
    if (routine->module && profile_has_worker_threads(routine->module->path))
        return true;
    /* Or else OpenMP's or C++'s threads, whose function may have ended in a jump into MPI. */
    for (size_t i = start; i < stack->frames.count; i++)
        if (!profile_starts_plain_threads(stack->frames.items[i].module->path))
            return false;
    return (is_in(routine, MODULE_MPI) || is_in(routine, MODULE_TRANSPORT)) &&
           !mpi_function_behind(process, symbol_of(routine)).name[0];
}

static bool calls_progress(const struct frame *frame)
{
    return profile_is_progress_function(callee_of(frame).name);
}

bool is_spinning(const struct stack *stack)
{
    /* The loop is only that call and a test of a flag, so all of it is this near the call's end. */
    enum { LOOP_BYTES = 20 };
    for (size_t i = 1; i < stack->frames.count; i++)
        if (calls_progress(&stack->frames.items[i]))
            return true;
    struct frame near = stack->frames.items[0];
    near.is_return_address = true;
    for (int distance = -LOOP_BYTES; is_in(&near, MODULE_MPI) && distance <= LOOP_BYTES;
         distance++) {
        near.pc = stack->frames.items[0].pc + distance;
        if (calls_progress(&near))
            return true;
    }
    return false;
}

/* A join sleeps on a futex for as long as that holds the other thread's id, which is therefore
 * among the arguments of the system call. */
static bool names_sibling(const struct process *process, const struct stack *stack)
{
    const struct registers *registers = &stack->frames.items[0].registers;
    for (size_t i = 0; i < process->threads.count; i++) {
        pid_t id = process->threads.items[i].id;
        for (int number = 0; id != stack->thread && number < REGISTER_LIMIT; number++)
            if (registers->known >> number & 1 && registers->values[number] == (uint64_t)id)
                return true;
    }
    return false;
}

bool is_joining(const struct process *process, const struct stack *stack)
{
    /* pthread_join ends in a jump to the function that it shares with the timed joins, so only
     * its caller's instruction names it. */
    static const char *const joins[] = {"pthread_join", "thrd_join", NULL};
    enum { DEPTH_IN_LIBC = 6 };
    for (size_t i = 0; i < stack->frames.count && i <= DEPTH_IN_LIBC; i++) {
        const struct frame *frame = &stack->frames.items[i];
        if (i > 0 && !frame->is_return_address) /* it is running a signal handler */
            break;
        if (is_one_of(symbol_of(frame), joins) || is_one_of(callee_of(frame).name, joins))
            return names_sibling(process, stack);
        if (frame->module != stack->frames.items[0].module && !is_in(frame, MODULE_SYSTEM))
            break;
    }
    return false;
}
