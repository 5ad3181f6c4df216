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

static const struct symbol *prefixed_symbol(const struct module *module, const char *prefix,
                                            const char *name)
{
    char symbol[2 * sizeof(struct mpi_function)];
    snprintf(symbol, sizeof symbol, "%s%.*s", prefix, (int)strcspn(name, ".@"), name);
    return symbol_named(module->file, symbol);
}

static bool is_provided(struct process *process, const char *name)
{
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        if (module->file && module->kind == MODULE_MPI && symbol_named(module->file, name))
            return true;
    }
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        if (module_has_static_mpi(process, module) &&
            (prefixed_symbol(module, "P", name) ||
             (is_listed_function(name) && symbol_named(module->file, name))))
            return true;
    }
    return false;
}

/* In a module that has both an MPI and other code, an entry is a name for profiling, or another
 * name of the same code. An MPI with no such names has only the standard's C names. */
static bool is_static_entry(const struct module *module, const char *symbol,
                            const struct mpi_function *function)
{
    if (!symbol_named(module->file, "PMPI_Init"))
        return prefixed_symbol(module, "", symbol) == symbol_named(module->file, function->name);
    if (tolower((unsigned char)symbol[0]) == 'p')
        return true;
    const struct symbol *own = prefixed_symbol(module, "", symbol);
    const struct symbol *twin = prefixed_symbol(module, symbol[0] == 'M' ? "P" : "p", symbol);
    return own && twin && own->address == twin->address;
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

struct mpi_function mpi_function_of(struct process *process, const struct module *module,
                                    const char *symbol)
{
    struct mpi_function function = function_of_stem(process, profile_after_entry_prefix(symbol));
    bool is_entry = function.name[0] && module &&
                    (module->kind == MODULE_MPI || (module_has_static_mpi(process, module) &&
                                                    is_static_entry(module, symbol, &function)));
    return is_entry ? function : (struct mpi_function){""};
}

struct mpi_function mpi_function_behind(struct process *process, const struct module *module,
                                        const char *symbol)
{
    const char *stem = profile_after_inner_entry_prefix(symbol);
    if (stem && module && (module->kind == MODULE_MPI || module_has_static_mpi(process, module)))
        return function_of_stem(process, stem);
    return mpi_function_of(process, module, symbol);
}

struct mpi_function mpi_function_replaced_by(struct process *process, const char *symbol)
{
    struct mpi_function function = function_of_stem(process, profile_after_entry_prefix(symbol));
    for (size_t i = 0; function.name[0] && i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        if (module->file &&
            (module->kind == MODULE_MPI || module_has_static_mpi(process, module)) &&
            prefixed_symbol(module, symbol[0] == 'M' ? "P" : "p", symbol))
            return function;
    }
    return (struct mpi_function){""};
}
