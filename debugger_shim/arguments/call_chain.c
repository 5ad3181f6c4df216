#include "debugger_shim/arguments/call_chain.h"

#include "debugger_shim/arguments/convention.h"

#include <string.h>

/* Appends the call that a frame made, or else `jump`, which followed that call. At such a jump the
 * registers that callees keep are the frame's again, and the return address is on the stack. */
static bool append_call(struct call_chain *chain, struct call_sites *sites,
                        struct stopped_memory *memory, size_t index, const struct tail_call *jump)
{
    const struct stack *stack = memory->stack;
    const struct frame *frame = &stack->frames.items[index];
    const struct module *module = jump ? jump->module : frame->module;
    uint64_t address = jump ? jump->address : frame_address(frame);
    if (!frame->is_return_address || !module || !module->file)
        return false;
    const struct call_site *site = call_site_at(sites, module->file, address - module->bias, jump);
    if (!site)
        return false;
    const struct calling_convention *convention = site->convention;
    struct active_call *call = &chain->calls[chain->count++];
    *call = (struct active_call){site, memory, module->bias, frame->registers,
                                 .stack_arguments = frame->sp};
    call->registers.known &= convention->preserved;
    call->registers.known |= UINT64_C(1) << convention->stack_pointer;
    call->registers.values[convention->stack_pointer] =
        frame->sp - (jump ? convention->return_address_size : 0);
    if (!jump && index + 1 < stack->frames.count && was_unwound_by_tables(stack, index + 1))
        call->frame_end = frame[1].sp;
    return true;
}

/* Whether a callee is the function that made `call`, and no jump can have entered that again. */
static bool is_entered_by(const struct active_call *call, struct callee callee)
{
    if (!call->site->has_no_other_exit)
        return false;
    callee_locate(call->memory->process, &callee);
    return callee.module && callee.address == call->bias + call->site->entry;
}

static bool passes_on_arguments(const struct call_site *site)
{
    bool found = site->trace.begins_at_entry;
    FOR_EACH_ITEM (known, site->terms)
        found |= known->key.kind == TERM_ENTRY_ARGUMENT;
    return found;
}

static bool append_tail_calls(struct call_chain *chain, struct call_sites *sites,
                              struct stopped_memory *memory, const struct mpi_call *call)
{
    const struct frame *frame = &memory->stack->frames.items[call->caller];
    for (size_t i = call->hidden.count; i-- > 0;) {
        const struct tail_call *jump = &call->hidden.calls[i];
        if (!append_call(chain, sites, memory, call->caller, jump) ||
            !is_entered_by(&chain->calls[chain->count - 1], i ? jump[-1].callee : callee_of(frame)))
            return false;
    }
    return true;
}

static void append_outer_calls(struct call_chain *chain, struct call_sites *sites,
                               struct stopped_memory *memory, size_t caller)
{
    for (size_t i = caller + 1; chain->count < CALL_CHAIN_LIMIT; i++) {
        const struct active_call *inner = &chain->calls[chain->count - 1];
        if (!inner->frame_end || !passes_on_arguments(inner->site) ||
            !is_entered_by(inner, callee_of(&memory->stack->frames.items[i])) ||
            !append_call(chain, sites, memory, i, NULL))
            return;
    }
}

static void link_calls(struct call_chain *chain)
{
    for (size_t i = 1; i < chain->count; i++)
        chain->calls[i - 1].outer = &chain->calls[i];
}

/* C's entries are MPI_Recv and PMPI_Recv. Every other spelling is Fortran's. */
static bool is_entry_for_c(const char *symbol, const char *function)
{
    symbol += *symbol == 'P';
    size_t length = strlen(function);
    return strcspn(symbol, "@.") == length && !strncmp(symbol, function, length);
}

/* A profiling tool's wrapper takes the same arguments as the entry whose C name it has. */
static bool is_entry(struct process *process, struct callee callee, const char *function)
{
    callee_locate(process, &callee);
    return callee.name &&
           (is_entry_for_c(callee.name, function) ||
            !strcmp(mpi_function_of(process, callee.module, callee.name).name, function));
}

bool call_chain_init(struct call_chain *chain, struct call_sites *sites,
                     struct stopped_memory *memory, const struct mpi_call *call)
{
    const struct stack *stack = memory->stack;
    chain->count = 0;
    if (call->caller >= stack->frames.count || !was_unwound_by_tables(stack, call->caller))
        return false;
    /* A call through a pointer may have gone to a function that changed the arguments, and then
     * left no frame. */
    const struct tail_chain *hidden = &call->hidden;
    struct callee entry = hidden->count ? hidden->calls[hidden->count - 1].callee
                                        : callee_of(&stack->frames.items[call->caller]);
    if (!is_entry(memory->process, entry, call->function.name) ||
        !append_tail_calls(chain, sites, memory, call) ||
        !append_call(chain, sites, memory, call->caller, NULL)) {
        chain->count = 0;
        return false;
    }
    append_outer_calls(chain, sites, memory, call->caller);
    link_calls(chain);
    chain->by_address = !is_entry_for_c(entry.name, call->function.name);
    return true;
}

bool call_chain_init_at_entry(struct call_chain *chain, struct call_sites *sites,
                              struct stopped_memory *memory, size_t index)
{
    const struct stack *stack = memory->stack;
    *chain = (struct call_chain){0};
    /* The frame's own call tells where its function begins, and whether it has other exits. */
    if (!append_call(chain, sites, memory, index, NULL) || !chain->calls[0].frame_end ||
        !is_entered_by(&chain->calls[0], callee_of(&stack->frames.items[index + 1]))) {
        chain->count = 0;
        return false;
    }
    chain->count = 0;
    if (!append_call(chain, sites, memory, index + 1, NULL))
        return false;
    append_outer_calls(chain, sites, memory, index + 1);
    link_calls(chain);
    return true;
}

void call_chain_deinit(struct call_chain *chain)
{
    for (size_t i = 0; i < chain->count; i++)
        active_call_forget(&chain->calls[i]);
    chain->count = 0;
}
