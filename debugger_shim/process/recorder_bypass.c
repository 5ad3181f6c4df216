#include "debugger_shim/process/recorder_bypass.h"

#include "debugger_shim/elf/symbols.h"
#include "debugger_shim/process/process_private.h"

static bool is_mpi_library(const struct module *module)
{
    return module && module->file && !module->is_recorder &&
           symbol_named(module->file, "PMPI_Init");
}

/* The calls that the MPI makes of its own functions are not the program's. Those of its language
 * bindings are, and a plugin may bring its own copy of them. */
static bool makes_programs_calls(const struct module *module)
{
    if (!module->file || module->is_recorder || is_mpi_library(module))
        return false;
    return module->kind == MODULE_APPLICATION ||
           (module->kind == MODULE_MPI && profile_is_language_binding(module->path));
}

static bool is_bound_past(struct process *process, const struct module *recorder,
                          const struct module *user, const struct import *import)
{
    if (!profile_after_entry_prefix(import->name))
        return false;
    const struct symbol *wrapper = symbol_named(recorder->file, import->name);
    uint64_t address;
    if (!wrapper || !wrapper->is_global ||
        !process_read_word(process, user->bias + import->slot, &address))
        return false;
    /* A slot that has not been bound yet points into its own module, and has not been used. */
    const struct module *target = module_at(process, address);
    return target && target != user && !target->is_recorder &&
           (target->kind == MODULE_MPI || is_mpi_library(target));
}

bool recorder_is_bypassed(struct process *process)
{
    const struct module *modules = process->modules.items, *recorder = NULL;
    for (size_t i = 0; i < process->modules.count && !recorder; i++)
        if (modules[i].is_recorder && symbol_named(modules[i].file, "mpiq_registry"))
            recorder = &modules[i];
    for (size_t i = 0; recorder && i < process->modules.count; i++) {
        if (!makes_programs_calls(&modules[i]))
            continue;
        const import_vector *imports = symbols_imported(modules[i].file);
        for (size_t k = 0; k < imports->count; k++)
            if (is_bound_past(process, recorder, &modules[i], &imports->items[k]))
                return true;
    }
    return false;
}
