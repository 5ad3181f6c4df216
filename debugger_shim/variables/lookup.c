#include "debugger_shim/variables/lookup.h"

#include "debugger_shim/process/process_private.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A variable that has the name, among those that are no locals. */
struct candidate {
    const struct global *global;
    struct datum datum;
    size_t distance; /* the lowest wins */
};

typedef VECTOR_OF(struct candidate) candidate_list;

void names_init(struct names *names, struct process *process, const struct stacks *stacks,
                struct call_sites *call_sites, struct global_index *globals)
{
    *names = (struct names){.base = {.process = process, call_sites, &names->arena},
                            .globals = globals,
                            .has_stacks = stacks};
    if (!stacks)
        return;
    names->activations = activations_of(&names->base, stacks);
    FOR_EACH_ITEM (stack, stacks->threads)
        names->runs_python |= stack->python.count > 0;
    if (names->activations.count)
        names->base.stack = names->activations.items[0].vantage.stack;
}

void names_deinit(struct names *names)
{
    activations_deinit(&names->activations);
    arena_deinit(&names->arena);
}

/* ---- Locals ---- */

/* A library's function counts only if the user names it. */
static bool is_meant(const struct activation *activation, const char *qualifier)
{
    const char *function = activation->source->function;
    if (!qualifier)
        return activation->is_users;
    return *qualifier && function &&
           qualifier_names(qualifier, function, activation->vantage.is_fortran);
}

static const struct activation *find_local(const struct names *names, const struct expression *name,
                                           const struct activation *preferred, struct datum *datum)
{
    if (preferred && !name->qualifier && activation_find(preferred, name->name, datum))
        return preferred;
    FOR_EACH_ITEM (activation, names->activations)
        if (is_meant(activation, name->qualifier) && activation_find(activation, name->name, datum))
            return activation;
    return NULL;
}

/* ---- Globals ---- */

static bool fits_qualifier(const struct global *global, const char *qualifier)
{
    if (!qualifier)
        return true;
    if (!*qualifier)
        return !global->is_in_function;
    return qualifier_names(qualifier, global->scope, global->is_fortran) ||
           (!strcmp(qualifier, global->file) && !global->is_in_function);
}

static bool is_seen_from(const struct activation *activation, const struct global *global)
{
    if (*global->scope)
        return activation_sees(activation, global->scope, global->name);
    struct die function = die_open(activation->scopes.items[0]);
    bool is_in_file = !strcmp(source_file_of(function), global->file);
    die_close(function);
    return is_in_file;
}

/* What the user's innermost function can name comes first. Any function can name an external
 * variable that has no scope, unless another hides it. */
static size_t distance_of(const struct names *names, const struct global *global)
{
    enum { OF_EXTERNAL = 1, UNSEEN = INT_MAX - 1, IN_OTHER_FUNCTION = INT_MAX };
    if (global->is_in_function)
        return IN_OTHER_FUNCTION;
    if (global->is_external && !*global->scope)
        return OF_EXTERNAL;
    size_t distance = 0;
    FOR_EACH_ITEM (activation, names->activations) {
        if (activation->is_users && is_seen_from(activation, global))
            return distance;
        distance += activation->is_users ? 2 : 0;
    }
    return UNSEEN;
}

static struct datum datum_of_global(const struct names *names, const struct module *module,
                                    const struct global *global)
{
    struct vantage vantage = names->base;
    vantage.module = module;
    struct die variable = die_open(global->variable), block = die_open(global->common_block);
    struct datum datum = datum_of_variable(vantage, variable, block);
    die_close(block);
    die_close(variable);
    return datum;
}

static bool are_one_variable(const struct candidate *a, const struct candidate *b)
{
    bool is_shared = a->global->is_external || a->global->common_block.dwarf;
    bool is_also_shared = b->global->is_external || b->global->common_block.dwarf;
    if (!is_shared || !is_also_shared || strcmp(a->global->scope, b->global->scope) != 0)
        return false;
    /* Two functions may lay out one common block differently. */
    return !a->global->common_block.dwarf || a->datum.storage.offset == b->datum.storage.offset;
}

/* Of the entries for one variable, a definition has the fullest type. */
static void add_candidate(candidate_list *candidates, struct candidate candidate)
{
    FOR_EACH_ITEM (known, *candidates) {
        if (!are_one_variable(known, &candidate))
            continue;
        if (!candidate.global->is_declaration &&
            (known->global->is_declaration || known->datum.is_optimized_out))
            *known = candidate;
        return;
    }
    *vector_append(candidates) = candidate;
}

static bool is_of_program(const struct module *module)
{
    return module->file && module->kind == MODULE_APPLICATION && !module->serves_mpi &&
           !module_is_python(module);
}

static candidate_list find_candidates(const struct names *names, const struct expression *name)
{
    candidate_list candidates = {0};
    FOR_EACH_ITEM (module, names->base.process->modules) {
        global_list globals = is_of_program(module)
                                  ? globals_named(names->globals, module->file, name->name)
                                  : (global_list){0};
        FOR_EACH_ITEM (global, globals) {
            if (!fits_qualifier(global, name->qualifier))
                continue;
            struct datum datum = datum_of_global(names, module, global);
            if (!global->is_declaration || !datum.is_optimized_out)
                add_candidate(&candidates,
                              (struct candidate){global, datum, distance_of(names, global)});
        }
    }
    return candidates;
}

static const char *qualifier_of(const struct global *global)
{
    return *global->scope ? global->scope : global->file;
}

static struct datum explain_ambiguity(const struct names *names, const char *name,
                                      const candidate_list *candidates, size_t distance)
{
    enum { SHOWN = 4 };
    struct error choices = {0};
    int count = 0;
    FOR_EACH_ITEM (candidate, *candidates)
        if (candidate->distance == distance && count++ < SHOWN)
            fail(&choices, "%s%s%.80s::%s", choices.message, count > 1 ? " or " : "",
                 qualifier_of(candidate->global), name);
    return datum_missing(&names->base, "%d variables have this name; write %s%s", count,
                         choices.message, count > SHOWN ? " or the like" : "");
}

static bool find_global(const struct names *names, const struct expression *name,
                        struct binding *binding, struct datum *datum)
{
    candidate_list candidates = find_candidates(names, name);
    const struct candidate *best = NULL;
    bool is_ambiguous = false;
    FOR_EACH_ITEM (candidate, candidates) {
        if (best && candidate->distance > best->distance)
            continue;
        is_ambiguous = best && candidate->distance == best->distance;
        best = candidate;
    }
    if (is_ambiguous) {
        *datum = explain_ambiguity(names, name->name, &candidates, best->distance);
    } else if (best) {
        *datum = best->datum;
        if (*best->global->scope || !best->global->is_external)
            binding->scope = qualifier_of(best->global);
    }
    free(candidates.items);
    return best;
}

/* Link-time optimisation may describe a function's static variables apart from its code. */
static void find_linked_static(const struct names *names, const struct activation *activation,
                               const char *name, struct datum *datum)
{
    const struct module *module = activation->vantage.module;
    struct die code = die_open(activation->vantage.function), unit = die_unit(code);
    struct die function = die_open(activation->scopes.items[0]);
    const char *function_name = die_inherited_string(function, DW_AT_name);
    global_list globals = function_name && is_from_linker(unit)
                              ? globals_named(names->globals, module->file, name)
                              : (global_list){0};
    FOR_EACH_ITEM (global, globals)
        if (global->is_in_function && qualifier_names(function_name, global->scope, false) &&
            !strcmp(global->file, source_file_of(function)))
            *datum = datum_of_global(names, module, global);
    die_close(function);
    die_close(unit);
    die_close(code);
}

/* ---- Without debug information ---- */

/* A static one is left out, since several may have its name. */
static bool find_symbol(const struct names *names, const struct expression *name,
                        struct datum *datum)
{
    bool has_module = name->qualifier && *name->qualifier;
    char *wanted = has_module ? xasprintf("__%s_MOD_%s", name->qualifier, name->name) /* gfortran */
                              : xstrdup(name->name);
    bool found = false;
    FOR_EACH_ITEM (module, names->base.process->modules) {
        const struct symbol *symbol =
            !found && is_of_program(module) ? symbol_named(module->file, wanted) : NULL;
        if (!symbol || symbol->is_function || !symbol->is_global || !symbol->size)
            continue;
        found = true;
        *datum =
            (struct datum){DATUM_UNTYPED, &names->base,
                           storage_in_memory(module->bias + symbol->address), .size = symbol->size};
    }
    free(wanted);
    return found;
}

static struct datum explain_absence(const struct names *names, const struct expression *name)
{
    const struct activation *innermost = NULL;
    FOR_EACH_ITEM (activation, names->activations)
        if (!innermost && activation->is_users && activation->source->function)
            innermost = activation;
    if (innermost)
        return datum_missing(&names->base,
                             "there is no variable %s in %s or its callers, nor a global one",
                             name->text, innermost->source->function);
    if (names->runs_python)
        return datum_missing(&names->base,
                             "mpiq does not read Python's variables, and no compiled code has %s",
                             name->text);
    return datum_missing(&names->base, "no global variable %s is known, and %s", name->text,
                         names->has_stacks
                             ? "the rank is in no function of yours that was compiled with -g"
                             : "the rank's stacks cannot be seen");
}

struct datum look_up(struct names *names, const struct expression *name,
                     const struct activation *preferred, struct binding *binding)
{
    const struct process_facts *facts = process_facts(names->base.process);
    struct datum datum;
    *binding = (struct binding){0};
    if (facts->pointer_size != sizeof(uint64_t) || facts->big_endian)
        return datum_missing(&names->base,
                             "mpiq reads the variables of 64-bit little-endian programs only");
    binding->activation = find_local(names, name, preferred, &datum);
    if (binding->activation && datum.is_optimized_out)
        find_linked_static(names, binding->activation, name->name, &datum);
    bool is_described = binding->activation || find_global(names, name, binding, &datum);
    binding->is_symbol = !is_described && find_symbol(names, name, &datum);
    binding->is_found = is_described || binding->is_symbol;
    return binding->is_found ? datum : explain_absence(names, name);
}
