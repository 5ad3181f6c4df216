#include "debugger_shim/stacks/mpi_names.h"

#include "debugger_shim/process/process_private.h"
#include "debugger_shim/elf/symbols.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* What follows the first of the prefixes that a symbol has, or NULL. */
static const char *after_prefix(const char *symbol, const char *const *prefixes)
{
    for (; symbol && *prefixes; prefixes++)
        if (!strncasecmp(symbol, *prefixes, strlen(*prefixes)))
            return symbol + strlen(*prefixes);
    return NULL;
}

static bool drop_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), suffix_length = strlen(suffix);
    if (length <= suffix_length || strcmp(name + length - suffix_length, suffix) != 0)
        return false;
    name[length - suffix_length] = '\0';
    return true;
}

/* Without an MPI library, the MPI is linked into the program or has a name that we do not know. */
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
    return !has_library && process_find_symbol(process, name, &(uint64_t){0}, NULL);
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
    static const char *const prefixes[] = {"mpi_", "pmpi_", "pmpir_", NULL};
    return function_of_stem(process, after_prefix(symbol, prefixes));
}

struct mpi_function mpi_function_behind(struct process *process, const char *symbol)
{
    static const char *const prefixes[] = {"ompi_mpi_", "MPII_", "internal_", NULL};
    const char *stem = after_prefix(symbol, prefixes);
    return stem ? function_of_stem(process, stem) : mpi_function_of(process, symbol);
}

bool is_mpi_internal(const char *symbol)
{
    static const char *const prefixes[] = {"ompi_", "opal_", "mca_",  "MPID", "MPIR_",
                                           "MPII_", "MPIC_", "ucp_",  "uct_", "ucs_",
                                           "ofi_",  "pmix_", "mpiq_", NULL};
    return after_prefix(symbol, prefixes) != NULL;
}
