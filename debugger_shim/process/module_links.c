/* Finds the modules that really are the MPI's. A file's name only makes it a candidate. It must
 * also define a symbol that marks it, be needed by a part of the MPI, or be a component. */
#include "debugger_shim/process/process_private.h"

#include "debugger_shim/elf/symbols.h"

#include <stdlib.h>
#include <string.h>

struct linking {
    struct process *process;
    const char **sonames; /* one for each module; may be NULL */
};

bool module_is_part_of_mpi(const struct module *module)
{
    return module && (module->kind == MODULE_MPI || module->kind == MODULE_TRANSPORT);
}

static bool exports(const struct module *module, const char *name)
{
    const struct symbol *symbol = module->file ? symbol_named(module->file, name) : NULL;
    return symbol && symbol->is_global;
}

/* Calls `visit` on each loaded library that a module needs. */
static void visit_needed(const struct linking *linking, const struct module *user,
                         void (*visit)(const struct linking *, struct module *))
{
    uint64_t offset;
    for (int next = 0;
         user->file && elf_file_next_dynamic(user->file, DT_NEEDED, &next, &offset);) {
        const char *needed = elf_file_dynamic_string(user->file, offset);
        for (size_t i = 0; needed && i < linking->process->modules.count; i++)
            if (linking->sonames[i] && !strcmp(linking->sonames[i], needed))
                visit(linking, &linking->process->modules.items[i]);
    }
}

static void mark_as_serving_mpi(const struct linking *linking, struct module *module)
{
    if (module->serves_mpi)
        return;
    module->serves_mpi = true;
    visit_needed(linking, module, mark_as_serving_mpi);
}

static void mark_as_serving_program(const struct linking *linking, struct module *module)
{
    (void)linking;
    module->serves_program = true;
}

static bool has_marking_symbol(const struct module *module)
{
    for (size_t i = 0; profile_marking_symbol(module->kind, i); i++)
        if (exports(module, profile_marking_symbol(module->kind, i)))
            return true;
    char *component = profile_component_symbol(module->path);
    bool is_component = component && exports(module, component);
    free(component);
    return is_component;
}

void modules_confirm_kinds(struct process *process)
{
    struct module *modules = process->modules.items;
    size_t count = process->modules.count;
    struct linking linking = {process, xcalloc(count + 1, sizeof(const char *))};
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = modules[i].file ? elf_file_dynamic(modules[i].file, DT_SONAME) : 0;
        linking.sonames[i] = offset ? elf_file_dynamic_string(modules[i].file, offset) : NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (!module_is_part_of_mpi(&modules[i]))
            continue;
        modules[i].is_recorder = exports(&modules[i], "mpiq_recorder_abi");
        if (!modules[i].serves_mpi &&
            (profile_is_in_component_directory(modules[i].path) || has_marking_symbol(&modules[i])))
            mark_as_serving_mpi(&linking, &modules[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (modules[i].serves_mpi || !modules[i].file)
            continue;
        if (module_is_part_of_mpi(&modules[i]))
            modules[i].kind = MODULE_APPLICATION;
        visit_needed(&linking, &modules[i], mark_as_serving_program);
    }
    free((void *)linking.sonames);
}

bool module_has_static_mpi(const struct process *process, const struct module *module)
{
    if (!module || !module->file || module->kind != MODULE_APPLICATION ||
        !symbol_named(module->file, "MPI_Init"))
        return false;
    /* Beside an MPI in another module, its MPI_Init is a profiling tool's wrapper. */
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *other = &process->modules.items[i];
        if (!other->is_recorder && exports(other, "PMPI_Init"))
            return other == module || symbol_named(module->file, "PMPI_Init");
    }
    return true;
}
