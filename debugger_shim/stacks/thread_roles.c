#include "debugger_shim/stacks/thread_roles.h"

#include "debugger_shim/elf/unwind_table.h"
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/stacks/mpi_calls.h"

/* The frame just inside clone and start_thread, or NULL. */
static const struct frame *outermost_frame(const struct stack *stack)
{
    for (size_t i = stack->frames.count; i-- > 0;) {
        const struct frame *frame = &stack->frames.items[i];
        if (!frame->module || !profile_starts_plain_threads(frame->module->path))
            return frame->module ? frame : NULL;
    }
    return NULL;
}

/* The module of the function that the thread was started on, or NULL. */
static const struct module *start_module(struct process *process, const struct stack *stack,
                                         const struct frame *outermost)
{
    const struct module *module = module_at(process, stack->start_routine);
    if (stack->start_routine && !(module && profile_starts_plain_threads(module->path)))
        return module;
    /* The C library does not tell, or a sanitizer stands between. The program's own function may
     * have ended in a jump to this frame's, unless that is in a library that it does not link. */
    module = outermost->module;
    return module->serves_mpi && !module->serves_program && module->file &&
                   !symbol_named(module->file, "PMPI_Init")
               ? module
               : NULL;
}

static bool is_worker_library(const struct module *module)
{
    if (!profile_has_worker_threads(module->path))
        return false;
    const import_vector *imports = symbols_imported(module->file);
    for (size_t i = 0; i < imports->count; i++)
        if (profile_after_entry_prefix(imports->items[i].name))
            return false;
    for (size_t i = 0; profile_worker_library_symbol(i); i++)
        if (symbol_named(module->file, profile_worker_library_symbol(i)))
            return true;
    return false;
}

/* An idle worker is in its start routine, or in a function of the C library that this has named. */
static bool is_idle_worker(struct process *process, const struct stack *stack,
                           const struct frame *outermost, const struct module *module)
{
    uint64_t start = unwind_range_at(module->file, frame_address(outermost) - module->bias).start;
    if (outermost->module != module || module->bias + start != stack->start_routine)
        return false;
    for (const struct frame *frame = stack->frames.items; frame < outermost; frame++)
        if (!frame->module || frame->module->kind != MODULE_SYSTEM)
            return false;
    return outermost == stack->frames.items || passage_from(process, outermost) == PASSAGE_BY_NAME;
}

static bool runs_only_mpis_code(struct process *process, const struct stack *stack,
                                const struct frame *outermost)
{
    if (!outermost->module->serves_mpi || outermost->module->kind == MODULE_SYSTEM ||
        mpi_function_behind(process, outermost->module, symbol_of_frame(outermost)).name[0])
        return false;
    for (size_t caller = outermost - stack->frames.items; caller > 0; caller--)
        if (leaves_mpi(process, stack, caller))
            return false;
    return true;
}

bool is_runtime_thread(struct process *process, const struct stack *stack)
{
    if (stack->cut_short || stack->thread == process->facts.pid)
        return false;
    const struct frame *outermost = outermost_frame(stack);
    const struct module *module = outermost ? start_module(process, stack, outermost) : NULL;
    if (!module || !module->file || module->kind == MODULE_SYSTEM)
        return false;
    if (is_worker_library(module))
        return is_idle_worker(process, stack, outermost, module);
    /* A library that the program shares with the MPI may have started the thread for either. */
    bool is_mpis = module->serves_mpi && (module_is_part_of_mpi(module) || !module->serves_program);
    return is_mpis && runs_only_mpis_code(process, stack, outermost);
}
