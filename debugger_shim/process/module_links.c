/* Follows the links between a process's libraries, to find those that only serve its MPI. */
#include "debugger_shim/process/process_private.h"

#include <stdlib.h>
#include <string.h>

static bool links(const struct elf_file *user, const struct elf_file *library)
{
    uint64_t offset = elf_file_dynamic(library, DT_SONAME);
    const char *name = offset ? elf_file_dynamic_string(library, offset) : NULL;
    for (int next = 0; name && elf_file_next_dynamic(user, DT_NEEDED, &next, &offset);) {
        const char *needed = elf_file_dynamic_string(user, offset);
        if (needed && !strcmp(needed, name))
            return true;
    }
    return false;
}

static bool serves_mpi(const struct process *process, const struct module *module, bool *visited)
{
    if (module->kind == MODULE_MPI || module->kind == MODULE_TRANSPORT)
        return true;
    visited[module - process->modules.items] = true;
    for (size_t i = 0; module->file && i < process->modules.count; i++) {
        const struct module *user = &process->modules.items[i];
        if (!visited[i] && user->file && links(user->file, module->file) &&
            serves_mpi(process, user, visited))
            return true;
    }
    return false;
}

bool module_serves_mpi(const struct process *process, const struct module *module)
{
    bool *visited = xcalloc(process->modules.count, sizeof *visited);
    bool serves = serves_mpi(process, module, visited);
    free(visited);
    return serves;
}
