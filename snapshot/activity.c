#include "snapshot/activity.h"

#include "debugger_shim/stacks/failures.h"
#include "debugger_shim/stacks/polling_loops.h"
#include "debugger_shim/stacks/sibling_waits.h"
#include "snapshot/kernel_waits.h"

#include <stdlib.h>
#include <string.h>

/* The record has more frames than the stack, for inlined calls and for Python. */
static struct number index_of_frame(const struct thread_record *thread, const struct frame *frame)
{
    FOR_EACH_ITEM (recorded, thread->frames) {
        if (recorded->address.value == frame->pc && !recorded->python)
            return known_number(recorded - thread->frames.items);
    }
    return UNKNOWN_NUMBER;
}

static void add_failures(struct rank_record *record, struct thread_record *thread,
                         struct process *process, const struct stack *stack)
{
    struct crash crash;
    struct exception exception;
    if (find_crash(process, stack, &crash))
        thread->crash = (struct crash_record){.presence = VALUE_KNOWN,
                                              .signal = crash.signal,
                                              .frame = index_of_frame(thread, crash.frame)};
    if (find_exception_in_flight(process, stack, &exception))
        thread->exception = (struct exception_record){
            .presence = VALUE_KNOWN,
            .type = record_text(record, *exception.type ? exception.type : NULL),
            .message = record_text(record, *exception.message ? exception.message : NULL)};
}

static void add_sibling_wait(struct activity_record *activity, struct process *process,
                             const struct stacks *stacks, const struct stack *stack)
{
    static const enum activity_kind kinds[] = {[WAITS_FOR_MUTEX] = ACTIVITY_WAITING_FOR_LOCK,
                                               [WAITS_IN_JOIN] = ACTIVITY_WAITING_FOR_THREAD,
                                               [WAITS_IN_OPENMP] = ACTIVITY_WAITING_IN_OPENMP};
    struct sibling_wait wait = find_sibling_wait(process, stacks, stack);
    if (wait.kind == WAITS_FOR_NO_SIBLING) {
        if (is_in_openmp_wait(stack))
            activity->kind = ACTIVITY_WAITING_IN_OPENMP;
        return;
    }
    activity->kind = kinds[wait.kind];
    activity->for_sibling = wait.is_proved;
    if (wait.kind != WAITS_IN_OPENMP)
        activity->thread = wait.other ? known_number(wait.other->thread) : UNKNOWN_NUMBER;
    if (wait.kind == WAITS_FOR_MUTEX)
        activity->mutex = known_address(stack->system_call.arguments[0]);
}

/* A function's frame and the registers that callees keep are the same at its sleep and at its poll.
 * So the poll's arguments are found as for a thread that is in it, from a copy of the stack in
 * which that frame has made the other call. */
static void add_poll_arguments(struct rank_record *record, struct thread_record *thread,
                               struct process *process, const struct stack *stack,
                               const struct polling_loop *loop, struct call_sites *sites,
                               int world_rank)
{
    struct stack in_poll = *stack;
    in_poll.frames.items = xcalloc(stack->frames.count, sizeof *in_poll.frames.items);
    memcpy(in_poll.frames.items, stack->frames.items,
           stack->frames.count * sizeof *in_poll.frames.items);
    in_poll.frames.items[loop->frame - stack->frames.items].pc = loop->poll.return_address;
    struct thread_record polling = {.mpi_call = thread->next_poll};
    __typeof__(record->threads) threads = record->threads;
    record->threads.items = &polling;
    record->threads.count = 1;
    record_add_arguments(record, process, &(struct stacks){{&in_poll, 1, 1}}, sites, world_rank);
    record->threads = threads;
    thread->next_poll.arguments = polling.mpi_call.arguments;
    free(in_poll.frames.items);
}

static bool has_active_requests(const struct rank_record *record)
{
    bool found = false;
    FOR_EACH_ITEM (comm, record->communicators)
        found |= !comm->internal && (comm->queues[mqs_pending_sends].count ||
                                     comm->queues[mqs_pending_receives].count);
    FOR_EACH_ITEM (request, record->requests)
        found |= !request->internal && !request->predefined && !request->null &&
                 request->kind != REQUEST_PROBE && request->operation.state != STATE_INACTIVE &&
                 request->operation.state != STATE_COMPLETE;
    return found;
}

static void add_next_poll(struct rank_record *record, struct thread_record *thread,
                          struct process *process, const struct stack *stack,
                          struct call_sites *sites, int world_rank)
{
    bool is_asleep = thread->activity.kind == ACTIVITY_SLEEPING;
    struct polling_hints hints = {is_asleep, has_active_requests(record)};
    struct polling_loop loop;
    if ((!is_asleep && thread->activity.kind != ACTIVITY_COMPUTING) || thread->activity.untimed ||
        is_present(thread->in_callback) || !find_polling_loop(process, stack, hints, &loop))
        return;
    /* Where a library polls for the loop, the loop's own line tells more. */
    const struct module *module = loop.frame->module;
    uint64_t site =
        loop.poll.module == module ? loop.poll.return_address : loop.poll.return_to_loop;
    const struct place *place = place_at(module, site - 1);
    thread->next_poll =
        (struct stack_call_record){.presence = VALUE_KNOWN,
                                   .name = record_text(record, loop.poll.function.name),
                                   .location = record_text(record, place->frames.items[0].location),
                                   .frame = index_of_frame(thread, loop.frame)};
    if (loop.frame_has_poll && loop.frame->is_return_address)
        add_poll_arguments(record, thread, process, stack, &loop, sites, world_rank);
}

void record_add_activity(struct rank_record *record, struct process *process,
                         const struct stacks *stacks, struct call_sites *sites, int world_rank)
{
    bool waits_for_sibling = false;
    for (size_t i = 0; i < record->threads.count && i < stacks->threads.count; i++) {
        struct thread_record *thread = &record->threads.items[i];
        const struct stack *stack = &stacks->threads.items[i];
        if (!stack->frames.count || thread->role == THREAD_OF_RUNTIME)
            continue;
        add_failures(record, thread, process, stack);
        if (is_present(thread->mpi_call))
            continue;
        thread->activity = describe_kernel_wait(record, process, stack);
        add_sibling_wait(&thread->activity, process, stacks, stack);
        add_next_poll(record, thread, process, stack, sites, world_rank);
        waits_for_sibling |= thread->activity.for_sibling;
    }
    record->handles_signals = waits_for_sibling && may_handle_signals(process);
}
