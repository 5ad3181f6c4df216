#include "debugger_shim/variables/globals.h"

#include "debugger_shim/elf/dwarf_sections.h"
#include "debugger_shim/elf/name_traces.h"
#include "debugger_shim/variables/locals.h"
#include "support/text_pool.h"
#include "support/work_steps.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct global_key {
    const struct elf_file *file;
    const char *name; /* interned */
};

struct global_index {
    struct text_pool texts;
    HASH_TABLE_OF(struct global_key, global_list) found;
};

struct global_search {
    struct global_index *index;
    const char *name;
    global_list globals;
};

/* An entry that is being searched, and those around it. */
struct surroundings {
    struct die die;
    const struct surroundings *outer; /* NULL for the unit */
    int tag, depth;
    bool is_in_function;
};

struct global_index *global_index_create(void)
{
    return xcalloc(1, sizeof(struct global_index));
}

void global_index_destroy(struct global_index *index)
{
    if (!index)
        return;
    FOR_EACH_ITEM (known, index->found)
        free(known->value.items);
    hash_deinit(&index->found);
    text_pool_deinit(&index->texts);
    free(index);
}

static bool has_fixed_address(struct die die)
{
    struct bytes code;
    return die_block(die, DW_AT_location, &code) && code.size &&
           (code.data[0] == DW_OP_addr || code.data[0] == DW_OP_addrx);
}

static bool has_inherited(struct die die, int attribute)
{
    struct die origin = die_origin(die, attribute);
    die_close(origin);
    return origin.entry;
}

static struct die_position declaration_of(struct die_position position)
{
    struct die die = die_open(position), origin = die_origin(die, DW_AT_name);
    position = die_position(origin);
    die_close(origin);
    die_close(die);
    return position;
}

/* A definition that stands apart from its declaration takes the declaration's place in the list,
 * and so its scope. Link-time optimisation may have put it first. */
static struct global *entry_for(struct global_search *search, struct die die)
{
    struct die_position wanted = declaration_of(die_position(die));
    FOR_EACH_ITEM (global, search->globals) {
        struct die_position known = declaration_of(global->variable);
        if (known.dwarf == wanted.dwarf && known.offset == wanted.offset)
            return global;
    }
    return vector_append(&search->globals);
}

/* A common block has one name in all the functions that use it. */
static const char *scope_of(struct global_index *index, const struct surroundings *around)
{
    if (!around->outer)
        return "";
    const char *outer = around->tag == DW_TAG_common_block ? "" : scope_of(index, around->outer);
    const char *name = die_inherited_string(around->die, DW_AT_name);
    if (!name)
        return outer;
    char *text = xasprintf("%s%s%s", outer, *outer ? "::" : "", name);
    const char *scope = text_intern(&index->texts, text);
    free(text);
    return scope;
}

static void add_variable(struct global_search *search, struct die die,
                         const struct surroundings *around)
{
    enum { GLOBAL_LIMIT = 1024 };
    if (around->is_in_function && !has_fixed_address(die))
        return;
    bool is_named = die_has(die, DW_AT_name);
    const char *name =
        is_named ? die_string(die, DW_AT_name) : die_inherited_string(die, DW_AT_name);
    if (!name || strcasecmp(name, search->name) != 0 || search->globals.count == GLOBAL_LIMIT)
        return;
    bool is_fortran = is_declared_in_fortran(die);
    if (!is_fortran && strcmp(name, search->name) != 0)
        return;
    struct global *global = entry_for(search, die);
    if (is_named || !global->scope) {
        global->scope = scope_of(search->index, around);
        global->is_in_function = around->is_in_function;
        if (around->tag == DW_TAG_common_block)
            global->common_block = die_position(around->die);
    }
    if (is_named && global->variable.dwarf)
        return;
    if (global->variable.dwarf && !die_has(die, DW_AT_location) && !global->is_declaration)
        return;
    global->variable = die_position(die);
    global->name = name;
    global->file = source_file_of(die);
    global->is_external = has_inherited(die, DW_AT_external);
    global->is_declaration = die_has(die, DW_AT_declaration) && !die_has(die, DW_AT_const_value);
    global->is_fortran = is_fortran;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static bool may_have_globals(struct die die, int tag, int outer_tag)
{
    if (tag == DW_TAG_subprogram)
        return !is_class(outer_tag) && !die_has(die, DW_AT_declaration);
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_common_block ||
           tag == DW_TAG_lexical_block || is_class(tag);
}

/* Before DWARF 5, a class's static variable is a member that is only declared. */
static void search_children(struct global_search *search, const struct surroundings *around)
{
    struct die die = around->depth < DWARF_DEPTH_LIMIT ? die_child(around->die) : (struct die){0};
    for (; die.entry; die = die_next(die)) {
        int tag = die_tag(die);
        bool is_in_function =
            tag == DW_TAG_subprogram || (around->is_in_function && tag != DW_TAG_common_block);
        if (tag == DW_TAG_variable || tag == DW_TAG_constant ||
            (tag == DW_TAG_member && die_has(die, DW_AT_declaration)))
            add_variable(search, die, around);
        else if (may_have_globals(die, tag, around->tag))
            search_children(search, &(struct surroundings){die, around, tag, around->depth + 1,
                                                           is_in_function});
    }
}

static char *with_case(const char *name, int (*convert)(int))
{
    char *text = xstrdup(name);
    for (char *letter = text; *letter; letter++)
        *letter = (char)convert((unsigned char)*letter);
    return text;
}

bool is_from_linker(struct die unit)
{
    const char *name = die_string(unit, DW_AT_name);
    return name && !strcmp(name, "<artificial>");
}

static void search_file(struct global_search *search, struct dwarf *dwarf)
{
    /* Fortran's compilers write names in one case or the other. */
    char *lower = with_case(search->name, tolower), *upper = with_case(search->name, toupper);
    const struct name_traces spellings[] = {name_traces_of(dwarf->file, search->name),
                                            name_traces_of(dwarf->file, lower),
                                            name_traces_of(dwarf->file, upper)};
    struct bytes info = section_contents(elf_file_section(dwarf->file, ".debug_info"));
    FOR_EACH_ITEM (listed, *dwarf_units(dwarf)) {
        struct die unit = listed->position.in_info ? die_open(listed->position) : (struct die){0};
        bool may_have_it = is_from_linker(unit);
        for (size_t i = 0; i < COUNT_OF(spellings) && !may_have_it; i++)
            may_have_it = unit_may_use(&spellings[i], info, listed);
        if (may_have_it)
            search_children(search, &(struct surroundings){.die = unit});
        die_close(unit);
    }
    free(lower);
    free(upper);
}

global_list globals_named(struct global_index *index, struct elf_file *file, const char *name)
{
    bool is_new;
    global_list *known =
        hash_insert(&index->found, &is_new, {file, text_intern(&index->texts, name)});
    if (!is_new)
        return *known;
    enum work_step outer = work_step_begin(STEP_DEBUG_INFO, file->path);
    struct global_search search = {index, .name = name};
    struct dwarf *dwarf = dwarf_of(file);
    if (dwarf)
        search_file(&search, dwarf);
    work_step_end(outer);
    return *known = search.globals;
}
