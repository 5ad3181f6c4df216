#include "debugger_shim/elf/places.h"

#include "debugger_shim/elf/unit_index.h"
#include "support/hash_table.h"
#include "support/work_steps.h"

#include <stdlib.h>
#include <string.h>

/* From the C++ ABI, whose header is not for C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

struct line {
    struct address_range range;
    uint32_t file;
    uint32_t number;
};

/* A function, or a call that was inlined into one. */
struct scope {
    struct address_range range;
    struct die_position position;
    bool inlined;
};

typedef VECTOR_OF(struct scope) scope_list; /* each before those inside it */

struct unit {
    struct die_position position;
    bool is_by_gcc;
    VECTOR_OF(char *) files; /* by DWARF's numbers; may hold NULL */
    VECTOR_OF(struct line) lines;
    scope_list functions;       /* the outermost scopes, as far as they have been read */
    struct die_position unread; /* the first of the unit's children that they lack */
    bool has_nested_functions;  /* `functions` has those inside others too */
};

struct unit_key {
    const struct dwarf *dwarf;
    uint64_t offset;
};

struct places {
    HASH_TABLE_OF(struct unit_key, struct unit) units; /* those that were needed */
    HASH_TABLE_OF(uint64_t, struct place *) by_address;
};

char *readable_name(const char *symbol)
{
    char *name = xasprintf("%.*s", (int)strcspn(symbol, "@"), symbol); /* without its version */
    const char *separator = strstr(name, "_MOD_");
    char *readable = NULL;
    if (!strncmp(name, "_Z", 2))
        readable = __cxa_demangle(name, NULL, NULL, &(int){0});
    else if (!strncmp(name, "__", 2) && separator && separator > name + 2) /* gfortran */
        readable = xasprintf("%.*s::%s", (int)(separator - name - 2), name + 2, separator + 5);
    else if ((separator = strstr(name, "_mp_")) && name[strlen(name) - 1] == '_' &&
             separator[4]) /* Intel Fortran */
        readable = xasprintf("%.*s::%.*s", (int)(separator - name), name,
                             (int)strlen(separator) - 5, separator + 4);
    if (!readable)
        return name;
    free(name);
    return readable;
}

static bool contains(struct address_range range, uint64_t address)
{
    return range.low <= address && address < range.high;
}

static void load_files(struct unit *unit, struct die die, bool count_from_one)
{
    char **names;
    Dwarf_Signed count;
    if (count_from_one)
        *vector_append(&unit->files) = NULL;
    if (dwarf_srcfiles(die.entry, &names, &count, NULL) != DW_DLV_OK)
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        *vector_append(&unit->files) = xstrdup(names[i]);
        dwarf_dealloc(die.dwarf->debug, names[i], DW_DLA_STRING);
    }
    dwarf_dealloc(die.dwarf->debug, names, DW_DLA_LIST);
}

static void load_lines(struct unit *unit, struct die die)
{
    Dwarf_Unsigned version;
    Dwarf_Line_Context table;
    Dwarf_Line *rows;
    Dwarf_Signed count;
    if (dwarf_srclines_b(die.entry, &version, &(Dwarf_Small){0}, &table, NULL) != DW_DLV_OK)
        return;
    if (dwarf_srclines_from_linecontext(table, &rows, &count, NULL) != DW_DLV_OK)
        count = 0;
    bool starts_sequence = true, discarded = false;
    for (Dwarf_Signed i = 0; i + 1 < count; i++) {
        Dwarf_Addr low = 0, high = 0;
        Dwarf_Unsigned file = 0, number = 0;
        Dwarf_Bool ends = false;
        dwarf_lineaddr(rows[i], &low, NULL);
        dwarf_lineaddr(rows[i + 1], &high, NULL);
        dwarf_lineendsequence(rows[i], &ends, NULL);
        dwarf_line_srcfileno(rows[i], &file, NULL);
        dwarf_lineno(rows[i], &number, NULL);
        if (starts_sequence)
            discarded = low == 0;
        starts_sequence = ends;
        if (!ends && !discarded && low <= high)
            *vector_append(&unit->lines) = (struct line){{low, high}, file, number};
    }
    dwarf_srclines_dealloc_b(table);
    load_files(unit, die, version < 5);
}

static void add_scope(scope_list *scopes, struct die root, struct die die)
{
    address_ranges ranges = {0};
    die_ranges(die, root, &ranges);
    FOR_EACH_ITEM (range, ranges)
        *vector_append(scopes) =
            (struct scope){*range, die_position(die), die_tag(die) == DW_TAG_inlined_subroutine};
    free(ranges.items);
}

/* Adds the functions at or below an entry. Fortran's internal procedures, OpenMP's regions and
 * lambdas are `nested` in a function whose code is elsewhere. */
static void add_functions(scope_list *functions, struct die root, struct die die, bool nested,
                          int depth)
{
    int tag = die_tag(die);
    bool is_group = tag == DW_TAG_namespace || tag == DW_TAG_module;
    bool may_nest = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                    tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
    if (tag == DW_TAG_subprogram)
        add_scope(functions, root, die);
    if (depth == DWARF_DEPTH_LIMIT || !(is_group || (nested && may_nest)))
        return;
    for (struct die child = die_child(die); child.entry; child = die_next(child))
        add_functions(functions, root, child, nested, depth + 1);
}

static const struct scope *last_scope_at(const scope_list *scopes, size_t first, uint64_t address)
{
    for (size_t i = scopes->count; i-- > first;)
        if (contains(scopes->items[i].range, address))
            return &scopes->items[i];
    return NULL;
}

/* Reads no more of the unit than it takes to find the function. NULL if there is none. */
static const struct scope *function_at(struct unit *unit, struct die root, uint64_t address)
{
    const struct scope *found = last_scope_at(&unit->functions, 0, address);
    if (found)
        return found;
    struct die die = die_open(unit->unread);
    for (; die.entry && !found; die = die_next(die)) {
        size_t first = unit->functions.count;
        add_functions(&unit->functions, root, die, false, 0);
        found = last_scope_at(&unit->functions, first, address);
    }
    unit->unread = die_position(die);
    die_close(die);
    if (found || unit->has_nested_functions)
        return found;
    unit->has_nested_functions = true;
    unit->functions.count = 0;
    for (die = die_child(root); die.entry; die = die_next(die))
        add_functions(&unit->functions, root, die, true, 0);
    return last_scope_at(&unit->functions, 0, address);
}

/* Adds the inlined calls below an entry that hold the address. */
static void add_inlined_calls(scope_list *scopes, struct die root, struct die parent,
                              uint64_t address, int depth)
{
    size_t before = scopes->count;
    struct die die = depth < DWARF_DEPTH_LIMIT ? die_child(parent) : (struct die){0};
    for (; die.entry && scopes->count == before; die = die_next(die)) {
        int tag = die_tag(die);
        if (tag == DW_TAG_inlined_subroutine) {
            add_scope(scopes, root, die);
            const struct scope *call = last_scope_at(scopes, before, address);
            if (call)
                scopes->items[before] = *call;
            scopes->count = before + (call != NULL);
        }
        if (tag == DW_TAG_lexical_block || scopes->count > before)
            add_inlined_calls(scopes, root, die, address, depth + 1);
    }
    die_close(die);
}

/* The function at an address, and then the calls that were inlined there. Free the items. */
static scope_list scopes_at(struct unit *unit, uint64_t address)
{
    scope_list scopes = {0};
    struct die root = die_open(unit->position);
    const struct scope *function = function_at(unit, root, address);
    if (function) {
        *vector_append(&scopes) = *function;
        struct die die = die_open(function->position);
        add_inlined_calls(&scopes, root, die, address, 0);
        die_close(die);
    }
    die_close(root);
    return scopes;
}

/* NULL if no unit has the address. It moves when another is loaded. */
static struct unit *unit_at(struct elf_file *file, uint64_t address)
{
    struct die_position position = dwarf_unit_at(dwarf_of(file), address);
    bool is_new;
    struct unit *unit = position.dwarf ? hash_insert(&file->places->units, &is_new,
                                                     {position.dwarf, position.offset})
                                       : NULL;
    if (unit && is_new) {
        struct die die = die_open(unit->position = position), first = die_child(die);
        const char *producer = die_string(die, DW_AT_producer);
        unit->is_by_gcc = producer && !strncmp(producer, "GNU ", 4);
        unit->unread = die_position(first);
        load_lines(unit, die);
        die_close(first);
        die_close(die);
    }
    return unit;
}

struct die_position function_in_file(struct elf_file *file, uint64_t address)
{
    if (!file->places)
        file->places = xcalloc(1, sizeof *file->places);
    struct unit *unit = unit_at(file, address);
    if (!unit)
        return (struct die_position){0};
    struct die root = die_open(unit->position);
    const struct scope *function = function_at(unit, root, address);
    die_close(root);
    return function ? function->position : (struct die_position){0};
}

static char *location_text(const struct unit *unit, uint64_t file, uint64_t line)
{
    if (line == 0 || file >= unit->files.count || !unit->files.items[file])
        return NULL;
    return xasprintf("%s:%llu", basename(unit->files.items[file]), (unsigned long long)line);
}

/* A frame that lacks only its function. */
static struct source_frame frame_at(const struct unit *unit, uint64_t file, uint64_t line)
{
    char *location = location_text(unit, file, line);
    return (struct source_frame){.location = location,
                                 .path = location ? xstrdup(unit->files.items[file]) : NULL};
}

/* The linkage name has the class or the module; the plain one lacks the compiler's suffixes. */
static char *function_name(struct die die, const char *linkage_name)
{
    const char *plain = die_inherited_string(die, DW_AT_name);
    const char *recorded = die_inherited_string(die, DW_AT_linkage_name);
    if (recorded)
        linkage_name = recorded;
    char *name = linkage_name ? readable_name(linkage_name) : NULL;
    if (!plain || (name && strpbrk(name, ":(")))
        return name;
    free(name);
    return xstrdup(plain);
}

/* Tells a real file 0 from a misread file 1. GCC never uses the former; for other compilers, ask
 * where the function was declared. */
static uint64_t file_of(const struct unit *unit, const scope_list *scopes, const struct line *line)
{
    if (!LIBDWARF_MISREADS_FILE_ONE || line->file != 0)
        return line->file;
    uint64_t declared_in = unit->is_by_gcc;
    if (!unit->is_by_gcc && scopes->count) {
        struct die die = die_open(scopes->items[scopes->count - 1].position);
        die_inherited_number(die, DW_AT_decl_file, &declared_in);
        die_close(die);
    }
    return declared_in == 1;
}

static void add_frames(struct place *place, struct unit *unit)
{
    scope_list scopes = unit ? scopes_at(unit, place->address) : (scope_list){0};
    bool is_entry = place->symbol && place->symbol->address == place->address;
    struct source_frame frame = {0};
    for (size_t i = 0; unit && i < unit->lines.count && !frame.location; i++) {
        const struct line *line = &unit->lines.items[i];
        /* Optimised code has several lines at one address, of which only the last has any code. */
        if (is_entry && line->range.low == place->address && !place->entry_location)
            place->entry_location = location_text(unit, file_of(unit, &scopes, line), line->number);
        if (contains(line->range, place->address))
            frame = frame_at(unit, file_of(unit, &scopes, line), line->number);
    }
    struct die function = {0};
    for (size_t i = scopes.count; unit && i-- > 0;) {
        const struct scope *scope = &scopes.items[i];
        struct die die = die_open(scope->position);
        if (!scope->inlined) {
            function = die;
            continue;
        }
        frame.function = function_name(die, NULL);
        *vector_append(&place->frames) = frame;
        uint64_t file = 0, line = 0;
        die_number(die, DW_AT_call_file, &file);
        die_number(die, DW_AT_call_line, &line);
        frame = frame_at(unit, file, line);
        die_close(die);
    }
    frame.function = function_name(function, place->symbol ? place->symbol->name : NULL);
    *vector_append(&place->frames) = frame;
    die_close(function);
    free(scopes.items);
}

const struct place *place_in_file(struct elf_file *file, uint64_t address, bool with_lines)
{
    if (!file->places)
        file->places = xcalloc(1, sizeof *file->places);
    struct place **known = hash_insert(&file->places->by_address, NULL, address);
    if (*known)
        return *known;

    struct place *place = *known = xcalloc(1, sizeof *place);
    place->address = address;
    enum work_step outer = work_step_begin(STEP_DEBUG_INFO, file->path);
    place->symbol = symbol_at(file, address);
    /* Every stack has the entry point, which is in no unit, and to miss costs a look at them all.
     */
    bool is_entry_point = place->symbol && !strcmp(place->symbol->name, "_start");
    add_frames(place, with_lines && !is_entry_point ? unit_at(file, address) : NULL);
    work_step_end(outer);
    return place;
}

void source_frame_deinit(struct source_frame *frame)
{
    free(frame->function);
    free(frame->location);
    free(frame->path);
}

static void destroy_place(struct place *place)
{
    FOR_EACH_ITEM (frame, place->frames)
        source_frame_deinit(frame);
    free(place->frames.items);
    free(place->entry_location);
    free(place);
}

void places_destroy(struct places *places)
{
    if (!places)
        return;
    for (size_t i = 0; i < places->units.count; i++) {
        struct unit *unit = &places->units.items[i].value;
        for (size_t k = 0; k < unit->files.count; k++)
            free(unit->files.items[k]);
        free(unit->files.items);
        free(unit->lines.items);
        free(unit->functions.items);
    }
    hash_deinit(&places->units);
    FOR_EACH_ITEM (known, places->by_address)
        destroy_place(known->value);
    hash_deinit(&places->by_address);
    free(places);
}
