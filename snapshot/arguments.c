/* Decides when memory is read. What the values mean is left to snapshot/argument_values.c. */
#include "snapshot/arguments.h"

#include "debugger_shim/arguments/calls_around.h"
#include "debugger_shim/process/process_private.h"
#include "mpi_functions/call_types.h"
#include "snapshot/argument_values.h"

#include <stdlib.h>

/* A call that has an argument outside the copy of its stack. */
struct unfinished_call {
    struct arguments_record *arguments;
    const struct stack *stack;
    struct mpi_call call;
};

struct recovery {
    struct argument_context context;
    struct process *process;
    struct call_sites *sites;
    VECTOR_OF(struct unfinished_call) unfinished;
};

static bool defines(void *file, const char *symbol)
{
    return symbol_named(file, symbol) != NULL;
}

/* Goes by the file that has a function which neither the recorder nor a profiling tool replaces. */
static const struct abi *abi_of(struct process *process)
{
    uint64_t address;
    if (!process_find_symbol(process, "PMPI_Initialized", &address, NULL) &&
        !process_find_symbol(process, "MPI_Initialized", &address, NULL))
        return NULL;
    const struct module *module = module_at(process, address);
    return module && module->file ? profile_abi(module->path, defines, module->file) : NULL;
}

static struct address value_of(struct process *process, const struct predefined_handle *handle)
{
    uint64_t value = handle->value;
    if (handle->symbol && !process_find_symbol(process, handle->symbol, &value, NULL))
        return UNKNOWN_ADDRESS;
    return known_address(value);
}

static bool lacks_argument(const struct arguments_record *arguments)
{
    const enum presence presences[] = {
        arguments->destination.presence,  arguments->send_tag.presence, arguments->source.presence,
        arguments->receive_tag.presence,  arguments->root.presence,     arguments->count.presence,
        arguments->communicator.presence, arguments->requests.presence,
    };
    for (size_t i = 0; i < COUNT_OF(presences); i++)
        if (presences[i] == VALUE_UNKNOWN)
            return true;
    return false;
}

/* Says whether it would find more with the process stopped. */
static bool recover(struct recovery *recovery, const struct unfinished_call *call, bool is_stopped)
{
    struct stopped_memory memory = {recovery->process, call->stack, .is_stopped = is_stopped};
    struct call_chain chain;
    call_chain_init(&chain, recovery->sites, &memory, &call->call);
    *call->arguments = describe_arguments(&recovery->context, call->call.function.name, &chain);
    call_chain_deinit(&chain);
    return memory.needs_stop && lacks_argument(call->arguments);
}

static struct number number_of(struct constant constant)
{
    return constant.is_known ? known_number(constant.value < 0 ? MPIDBG_ANY : constant.value)
                             : (struct number){0};
}

static nearby_call_list list_calls(struct rank_record *record, const nearby_call_vector *calls)
{
    nearby_call_list list;
    list_allocate(&record->arena, &list, calls->count);
    for (size_t i = 0; i < calls->count; i++)
        list.items[i] = (struct nearby_call_record){
            .presence = VALUE_KNOWN,
            .name = record_text(record, calls->items[i].function.name),
            .location = record_text(record, calls->items[i].location),
            .soon = calls->items[i].soon,
            .destination = number_of(calls->items[i].envelope.destination),
            .send_tag = number_of(calls->items[i].envelope.send_tag),
            .source = number_of(calls->items[i].envelope.source),
            .receive_tag = number_of(calls->items[i].envelope.receive_tag)};
    return list;
}

static void add_calls_around(struct recovery *recovery, struct stack_call_record *described,
                             const struct stack *stack, const struct mpi_call *call)
{
    struct calls_around found = find_calls_around(recovery->process, recovery->sites, stack, call);
    if (found.earlier.count)
        described->earlier_calls = list_calls(recovery->context.record, &found.earlier);
    described->later_calls = list_calls(recovery->context.record, &found.later);
    if (found.is_partial)
        described->later_calls.presence = found.later.count ? VALUE_PARTIAL : VALUE_UNKNOWN;
    described->in_loop = found.in_loop;
    calls_around_deinit(&found);
}

static void add_to_thread(struct recovery *recovery, struct thread_record *thread,
                          const struct stack *stack)
{
    const char *name = or_empty(thread->mpi_call.name);
    if (!is_present(thread->mpi_call))
        return;
    struct mpi_call made = find_mpi_call(recovery->process, stack);
    if (*name && call_type_of(name).class != CALL_LOCAL)
        add_calls_around(recovery, &thread->mpi_call, stack, &made);
    if (!argument_positions_of(name, &(struct argument_positions){0}))
        return;
    struct unfinished_call call = {
        arena_allocate(&recovery->context.record->arena, sizeof *call.arguments), stack, made};
    thread->mpi_call.arguments = call.arguments;
    if (recover(recovery, &call, process_facts(recovery->process)->is_core))
        *vector_append(&recovery->unfinished) = call;
}

/* Whether the variables that the call was given still exist. A thread that polls is seldom in the
 * same call twice, so for it the calling function's frame is enough. */
static bool is_still_there(const struct unfinished_call *call, const struct stacks *now)
{
    size_t index = call->call.caller + (call_type_of(call->call.function.name).class == CALL_POLL);
    if (index >= call->stack->frames.count)
        return false;
    const struct frame *then = &call->stack->frames.items[index];
    FOR_EACH_ITEM (stack, now->threads) {
        if (stack->thread != call->stack->thread)
            continue;
        FOR_EACH_ITEM (frame, stack->frames)
            if (frame->pc == then->pc && frame->sp == then->sp)
                return true;
    }
    return false;
}

/* The call sites have been decoded by now, so this stop is short. If it is refused, the arguments
 * that needed it stay unknown. */
static void finish_while_stopped(struct recovery *recovery)
{
    struct error error;
    if (!process_stop(recovery->process, &error))
        return;
    struct stacks *now = stacks_capture(recovery->process);
    FOR_EACH_ITEM (call, recovery->unfinished)
        if (is_still_there(call, now))
            recover(recovery, call, true);
    process_resume(recovery->process);
    stacks_destroy(now);
}

void record_add_arguments(struct rank_record *record, struct process *process,
                          const struct stacks *stacks, struct call_sites *sites, int world_rank)
{
    const struct abi *abi = abi_of(process);
    struct recovery recovery = {
        .context = {record, abi, .world_rank = world_rank}, .process = process, .sites = sites};
    if (abi) {
        recovery.context.world = value_of(process, &abi->world);
        recovery.context.null_request = value_of(process, &abi->null_request);
    }
    for (size_t i = 0; i < record->threads.count && i < stacks->threads.count; i++)
        add_to_thread(&recovery, &record->threads.items[i], &stacks->threads.items[i]);
    if (recovery.unfinished.count)
        finish_while_stopped(&recovery);
    free(recovery.unfinished.items);
}
