/* Chooses among the types of the same name in the modules of a process. */
#include "debugger_shim/process/process_private.h"

static const struct type *find_in_space(struct process *process, bool of_mpi, const char *name,
                                        enum name_space space, const char **tag)
{
    FOR_EACH_ITEM (module, process->modules) {
        if (!module->file || module->kind == MODULE_SYSTEM ||
            (module->kind == MODULE_MPI) != of_mpi)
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
