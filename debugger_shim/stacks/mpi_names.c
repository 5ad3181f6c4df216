#include "debugger_shim/stacks/mpi_names.h"

#include "debugger_shim/elf/symbols.h"
#include "debugger_shim/process/process_private.h"
#include "mpi_functions/call_types.h"
#include "profiles/profile.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool drop_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), suffix_length = strlen(suffix);
    if (length <= suffix_length || strcmp(name + length - suffix_length, suffix) != 0)
        return false;
    name[length - suffix_length] = '\0';
    return true;
}

static bool is_defined(struct process *process, const char *prefix, const char *name)
{
    char symbol[sizeof(struct mpi_function) + 1];
    snprintf(symbol, sizeof symbol, "%s%s", prefix, name);
    return process_find_symbol(process, symbol, &(uint64_t){0}, NULL);
}

/* Without an MPI library, the MPI is linked into the program or has a name that we do not know.
 * A function is then the MPI's if it is in the table, or has a twin for profiling. */
static bool is_provided(struct process *process, const char *name)
{
    bool has_library = false;
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        if (module->kind != MODULE_MPI || !module->file)
            continue;
        if (symbol_named(module->file, name))
            return true;
        has_library |= symbol_named(module->file, "PMPI_Init") != NULL;
    }
    return !has_library && is_defined(process, "", name) &&
           (is_listed_function(name) || is_defined(process, "P", name));
}

/* `stem` is a symbol without its prefix. */
static struct mpi_function function_of_stem(struct process *process, const char *stem)
{
    static const char *const fortran_suffixes[] = {"_cptr", "_f08ts", "_f08", "_fts", "_f"};
    struct mpi_function function = {""};
    char name[sizeof function.name - sizeof "MPI__c"] = "";
    if (!stem)
        return function;
    /* A compiler's ".cold" or a symbol's "@VERSION" ends it. */
    for (size_t i = 0; i + 1 < sizeof name && stem[i] && !strchr(".@", stem[i]); i++)
        name[i] = (i == 0 ? toupper : tolower)((unsigned char)stem[i]);
    while (drop_suffix(name, "_"))
        continue;
    bool large_count = drop_suffix(name, "_large");
    for (size_t i = 0; i < COUNT_OF(fortran_suffixes); i++)
        drop_suffix(name, fortran_suffixes[i]);
    snprintf(function.name, sizeof function.name, "MPI_%s%s", name, large_count ? "_c" : "");
    return is_provided(process, function.name) ? function : (struct mpi_function){""};
}

struct mpi_function mpi_function_of(struct process *process, const char *symbol)
{
    return function_of_stem(process, profile_after_entry_prefix(symbol));
}

struct mpi_function mpi_function_behind(struct process *process, const char *symbol)
{
    const char *stem = profile_after_inner_entry_prefix(symbol);
    return stem ? function_of_stem(process, stem) : mpi_function_of(process, symbol);
}
