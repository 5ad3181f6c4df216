/* Chooses among the types of the same name in the modules of a process. */
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/stacks/python_frames.h"

/* Beside a shared MPI, only a small module that was built to describe that MPI has its types. */
static bool is_worth_searching(const struct process *process, const struct module *module)
{
    if (module_is_python(module))
        return false;
    if (module->kind != MODULE_APPLICATION || module->serves_mpi ||
        !has_large_debug_info(module->file))
        return true;
    FOR_EACH_ITEM (other, process->modules)
        if (other->kind == MODULE_MPI && !other->is_recorder)
            return false;
    return true;
}

static const struct type *find_in_space(struct process *process, bool of_mpi, const char *name,
                                        enum name_space space, const char **tag)
{
    FOR_EACH_ITEM (module, process->modules) {
        if (!module->file || module->kind == MODULE_SYSTEM ||
            (module->kind == MODULE_MPI) != of_mpi || !is_worth_searching(process, module))
            continue;
        const struct type *type = type_in_file(module->file, name, space, tag);
        if (type)
            return type;
    }
    return NULL;
}

/* Searches one group of modules. *tag becomes the tag that a typedef leads to. */
static const struct type *find_in_group(struct process *process, bool of_mpi, const char *name,
                                        const char **tag)
{
    const struct type *type = find_in_space(process, of_mpi, name, TYPEDEF_NAME, tag);
    return type ? type : find_in_space(process, of_mpi, *tag, TAG_NAME, tag);
}

const struct type *process_find_type(struct process *process, const char *name)
{
    /* The MPI's own libraries are small, and know their types best. */
    const char *tag = name;
    const struct type *type = find_in_group(process, true, name, &tag);
    if (!type)
        type = find_in_group(process, false, name, &tag);
    /* The program may have the typedef for a struct that only the MPI defines. */
    return type || tag == name ? type : find_in_group(process, true, name, &tag);
}
