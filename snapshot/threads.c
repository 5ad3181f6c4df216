#include "snapshot/threads.h"

#include "debugger_shim/process/recorder_bypass.h"
#include "debugger_shim/stacks/sibling_waits.h"
#include "debugger_shim/stacks/thread_roles.h"
#include "debugger_shim/stacks/waiting.h"
#include "profiles/profile.h"
#include "snapshot/frames.h"
#include "snapshot/stack_references.h"

#include <string.h>

static struct stack_call_record describe_call(struct rank_record *record,
                                              const struct thread_record *thread,
                                              const struct mpi_call *call, size_t caller)
{
    bool has_frame = caller < thread->frames.count;
    const char *name = call->function.name;
    const char *location = has_frame ? thread->frames.items[caller].location : UNKNOWN_TEXT;
    return (struct stack_call_record){
        .presence = VALUE_KNOWN,
        .name = record_text(record, *name ? name : NULL),
        .location = *location && !call->line_is_ambiguous ? location : UNKNOWN_TEXT,
        .frame = has_frame ? known_number((int64_t)caller) : UNKNOWN_NUMBER,
    };
}

/* A runtime's own thread may be matching too. One that is matching is not waiting. */
static unsigned mpi_state_of(struct process *process, const struct thread_record *thread,
                             const struct stack *stack, const struct mpi_call *call)
{
    unsigned state = profile_mpi_state(thread);
    if (call->position != INSIDE_MPI || state & MPI_STATE_MATCHING)
        return state;
    enum mpi_activity activity = find_mpi_activity(process, stack, call);
    if (activity == MPI_ACTIVITY_COPYING)
        return state | MPI_STATE_MATCHING;
    return activity == MPI_ACTIVITY_WAITING ? state | MPI_STATE_WAITING : state;
}

static void describe_thread(struct rank_record *record, struct thread_record *thread,
                            struct process *process, const struct stack *stack)
{
    bool is_runtime = is_runtime_thread(process, stack);
    thread->presence = VALUE_KNOWN;
    thread->id = known_number(stack->thread);
    thread->role = is_runtime ? THREAD_OF_RUNTIME : THREAD_OF_APPLICATION;
    if (stack->frames.count == 0) {
        thread->frames.presence = VALUE_UNKNOWN;
        return;
    }
    struct mpi_call call =
        is_runtime ? (struct mpi_call){.position = OUTSIDE_MPI} : find_mpi_call(process, stack);
    size_t caller = thread_add_frames(record, thread, process, stack, &call);
    thread->cut_short = stack->cut_short;
    thread->stack = (struct stack_range_record){
        .presence = VALUE_KNOWN,
        .low = known_address(stack->frames.items[0].sp),
        .high = known_address(stack->frames.items[stack->frames.count - 1].sp),
    };
    if (call.position == IN_CALLBACK)
        thread->in_callback = describe_call(record, thread, &call, caller);
    if (call.position == INSIDE_MPI) {
        thread->mpi_call = describe_call(record, thread, &call, caller);
        if (is_present(record->requests))
            thread->references = find_stack_references(record, stack, call.caller);
    }
    thread->mpi_state = (struct word_set){mpi_state_of(process, thread, stack, &call), VALUE_KNOWN};
    thread->spinning = thread->mpi_state.bits & MPI_STATE_WAITING;
}

void record_add_threads(struct rank_record *record, struct process *process,
                        const struct stacks *stacks)
{
    list_allocate(&record->arena, &record->threads, stacks->threads.count);
    for (size_t i = 0; i < stacks->threads.count; i++) {
        struct thread_record *thread = &record->threads.items[i];
        describe_thread(record, thread, process, &stacks->threads.items[i]);
        struct sibling_wait wait = find_sibling_wait(process, stacks, &stacks->threads.items[i]);
        thread->joining = wait.kind == WAITS_IN_JOIN && wait.is_proved;
    }
    record->recorder_bypassed |= recorder_is_bypassed(process);
}
