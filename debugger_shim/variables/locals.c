#include "debugger_shim/variables/locals.h"

#include "debugger_shim/stacks/mpi_calls.h"
#include "debugger_shim/stacks/thread_roles.h"
#include "debugger_shim/stacks/user_code.h"
#include "debugger_shim/variables/parts.h"
#include "support/work_steps.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef VECTOR_OF(struct die_position) position_list;

/* ---- Scopes ---- */

static bool holds_address(struct die die, struct die unit, uint64_t address)
{
    address_ranges ranges = {0};
    bool found = false;
    die_ranges(die, unit, &ranges);
    FOR_EACH_ITEM (range, ranges)
        found |= range->low <= address && address < range->high;
    free(ranges.items);
    return found;
}

/* Appends the blocks and inlined calls below an entry that hold the address, innermost first. */
static bool add_scopes(position_list *scopes, struct die unit, struct die parent, uint64_t address,
                       int depth)
{
    bool found = false;
    struct die die = depth < DWARF_DEPTH_LIMIT ? die_child(parent) : (struct die){0};
    for (; die.entry && !found; die = die_next(die)) {
        int tag = die_tag(die);
        if (tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine)
            continue;
        found = holds_address(die, unit, address);
        if (found || tag == DW_TAG_lexical_block)
            found |= add_scopes(scopes, unit, die, address, depth + 1);
        if (found)
            *vector_append(scopes) = die_position(die);
    }
    die_close(die);
    return found;
}

static position_list scopes_at(struct die_position function, uint64_t address)
{
    position_list scopes = {0};
    struct die die = die_open(function), unit = die_unit(die);
    add_scopes(&scopes, unit, die, address, 0);
    *vector_append(&scopes) = function;
    die_close(unit);
    die_close(die);
    return scopes;
}

static void add_frame(activation_list *activations, struct vantage vantage)
{
    const struct module *module = vantage.module = vantage.frame->module;
    uint64_t address = frame_address(vantage.frame);
    if (!module || !module->file || module->kind != MODULE_APPLICATION || module_is_python(module))
        return;
    const struct place *place = place_at(module, address);
    vantage.function = function_in_file(module->file, address - module->bias);
    if (!vantage.function.dwarf)
        return;
    position_list scopes = scopes_at(vantage.function, address - module->bias);
    for (size_t i = 0, first = 0, source = 0; i < scopes.count && source < place->frames.count;
         i++) {
        struct die die = die_open(scopes.items[i]);
        if (die_tag(die) != DW_TAG_lexical_block) {
            vantage.is_fortran = is_declared_in_fortran(die);
            struct activation *activation = vector_append(activations);
            *activation = (struct activation){
                vantage, &place->frames.items[source],
                .is_users = is_users_frame(vantage.process, module, place, source)};
            for (size_t k = i + 1; k-- > first;)
                *vector_append(&activation->scopes) = scopes.items[k];
            first = i + 1;
            source++;
        }
        die_close(die);
    }
    free(scopes.items);
}

static void add_threads(activation_list *activations, struct vantage vantage,
                        const struct stacks *stacks, bool in_mpi)
{
    FOR_EACH_ITEM (stack, stacks->threads) {
        if (!stack->frames.count || is_runtime_thread(vantage.process, stack))
            continue;
        struct mpi_call call = find_mpi_call(vantage.process, stack);
        if ((call.position != OUTSIDE_MPI) != in_mpi)
            continue;
        vantage.stack = stack;
        for (size_t i = call.position == INSIDE_MPI ? call.caller : 0; i < stack->frames.count;
             i++) {
            vantage.frame = &stack->frames.items[i];
            add_frame(activations, vantage);
        }
    }
}

activation_list activations_of(const struct vantage *base, const struct stacks *stacks)
{
    activation_list activations = {0};
    enum work_step outer = work_step_begin(STEP_DEBUG_INFO, NULL);
    add_threads(&activations, *base, stacks, true);
    add_threads(&activations, *base, stacks, false);
    work_step_end(outer);
    return activations;
}

void activations_deinit(activation_list *activations)
{
    FOR_EACH_ITEM (activation, *activations)
        free(activation->scopes.items);
    free(activations->items);
}

/* ---- Names ---- */

struct local_search {
    const struct vantage *vantage;
    const char *name;
    struct datum datum;
    bool is_global; /* the scope declares it as `extern` */
};

static bool has_name(const struct local_search *search, struct die die)
{
    const char *name = die_inherited_string(die, DW_AT_name);
    return name && !(search->vantage->is_fortran ? strcasecmp : strcmp)(name, search->name);
}

/* Fortran's `use grid, only: n => size` gives a module's variable a local name. */
static bool take_renamed(struct local_search *search, struct die import)
{
    struct die variable = die_reference(import, DW_AT_import);
    bool found = die_tag(variable) == DW_TAG_variable && has_name(search, import);
    if (found)
        search->datum = datum_of_variable(*search->vantage, variable, (struct die){0});
    die_close(variable);
    return found;
}

/* A block that has no code of its own counts as a part of the scope around it. Every block of an
 * `is_abstract` function is like that, and so tells nothing of where its variables can be seen. */
static bool search_scope(struct local_search *search, struct die scope, bool is_abstract, int depth)
{
    bool found = false, is_common_block = die_tag(scope) == DW_TAG_common_block;
    struct die die = depth < DWARF_DEPTH_LIMIT ? die_child(scope) : (struct die){0};
    for (; die.entry && !found; die = die_next(die)) {
        int tag = die_tag(die);
        bool is_codeless = tag == DW_TAG_lexical_block && !is_abstract &&
                           !die_has(die, DW_AT_low_pc) && !die_has(die, DW_AT_ranges);
        if (tag == DW_TAG_common_block || is_codeless) {
            found = search_scope(search, die, is_abstract, depth + 1);
        } else if (tag == DW_TAG_imported_declaration) {
            found = take_renamed(search, die);
        } else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ||
                   tag == DW_TAG_constant) {
            found = has_name(search, die);
            search->is_global = found && die_has(die, DW_AT_declaration) && !is_common_block;
            if (found && !search->is_global)
                search->datum = datum_of_variable(*search->vantage, die,
                                                  is_common_block ? scope : (struct die){0});
        }
    }
    die_close(die);
    return found;
}

/* An inlined or specialised copy of a function may leave out the variables that it has lost. */
static bool search_scopes(const struct activation *activation, struct local_search *search)
{
    bool found = false;
    for (size_t i = activation->scopes.count; !found && i-- > 0;) {
        struct die scope = die_open(activation->scopes.items[i]);
        struct die origin = die_reference(scope, DW_AT_abstract_origin);
        found = search_scope(search, scope, false, 0) || search_scope(search, origin, true, 0);
        die_close(origin);
        die_close(scope);
    }
    return found && !search->is_global;
}

/* Where `this` itself is lost, its type still tells which names are members. */
static bool find_in_this(const struct activation *activation, const char *name, struct datum *datum)
{
    struct local_search search = {&activation->vantage, .name = "this"};
    if (activation->vantage.is_fortran || !search_scopes(activation, &search))
        return false;
    const struct datum *self = &search.datum;
    struct datum object = self->kind == DATUM_POINTER ? datum_target(self) : *self;
    if (object.kind != DATUM_MISSING)
        return datum_find_member(&object, name, datum);
    struct die pointer = die_strip_aliases(die_open(self->declared_type));
    struct datum shape =
        datum_at(self->vantage, die_referent(pointer, DW_AT_type), storage_in_memory(0));
    die_close(pointer);
    bool is_member = datum_find_member(&shape, name, datum);
    *datum = object;
    return is_member;
}

bool activation_find(const struct activation *activation, const char *name, struct datum *datum)
{
    struct local_search search = {&activation->vantage, .name = name};
    if (!search_scopes(activation, &search))
        return !search.is_global && find_in_this(activation, name, datum);
    *datum = search.datum;
    return true;
}

/* ---- What a function has imported ---- */

struct import_search {
    const char *scope, *name;
    int budget; /* of modules to look into */
};

static bool is_wanted_variable(const struct import_search *search, struct die variable)
{
    const char *symbol = die_string(variable, DW_AT_linkage_name);
    if (!symbol)
        return false;
    char *name = readable_name(symbol), *wanted = xasprintf("%s::%s", search->scope, search->name);
    bool found = !strcasecmp(name, wanted);
    free(wanted);
    free(name);
    return found;
}

/* A module passes on what it has imported. */
static bool imports(struct import_search *search, struct die scope)
{
    bool found = false;
    struct die die = search->budget-- > 0 ? die_child(scope) : (struct die){0};
    for (; die.entry && !found; die = die_next(die)) {
        int tag = die_tag(die);
        if (tag != DW_TAG_imported_module && tag != DW_TAG_imported_declaration)
            continue;
        struct die imported = die_reference(die, DW_AT_import);
        const char *name = die_string(imported, DW_AT_name);
        if (tag == DW_TAG_imported_module)
            found = (name && !strcasecmp(name, search->scope)) || imports(search, imported);
        else
            found = !die_has(die, DW_AT_name) && is_wanted_variable(search, imported);
        die_close(imported);
    }
    die_close(die);
    return found;
}

static bool is_inside(const char *function, const char *scope)
{
    size_t length = scope ? strlen(scope) : 0;
    return function && scope && !strncmp(function, scope, length) &&
           !strncmp(function + length, "::", 2);
}

static bool own_module_imports(struct import_search *search, struct die function, const char *name)
{
    bool found = false;
    struct die unit = die_unit(function), die = die_child(unit);
    for (; die.entry && !found; die = die_next(die))
        found = die_tag(die) == DW_TAG_module && is_inside(name, die_string(die, DW_AT_name)) &&
                imports(search, die);
    die_close(die);
    die_close(unit);
    return found;
}

bool activation_sees(const struct activation *activation, const char *scope, const char *name)
{
    enum { MODULE_LIMIT = 256 };
    struct import_search search = {scope, name, MODULE_LIMIT};
    const char *function = activation->source->function;
    struct die die = die_open(activation->scopes.items[0]), origin = die_origin(die, DW_AT_name);
    bool found = is_inside(function, scope) || imports(&search, die) || imports(&search, origin) ||
                 (activation->vantage.is_fortran && own_module_imports(&search, origin, function));
    die_close(origin);
    die_close(die);
    return found;
}

/* A C++ function's name is followed by its parameters. */
bool qualifier_names(const char *qualifier, const char *scope, bool ignores_case)
{
    size_t length = strlen(qualifier);
    for (const char *start = scope; start;) {
        if (!(ignores_case ? strncasecmp : strncmp)(start, qualifier, length) &&
            strchr("(<[", start[length]))
            return true;
        start = strstr(start, "::");
        start = start && !memchr(scope, '(', start - scope) ? start + 2 : NULL;
    }
    return false;
}

const char *source_file_of(struct die die)
{
    struct die origin = die_origin(die, DW_AT_name), unit = die_unit(origin);
    const char *path = die_string(unit, DW_AT_name);
    die_close(unit);
    die_close(origin);
    return path ? basename(path) : "";
}
