#include "debugger_shim/elf/places.h"

#include "debugger_shim/elf/debug_info.h"
#include "support/hash_table.h"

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

struct unit {
    struct die_position position;
    address_ranges ranges;
    bool loaded;
    bool is_by_gcc;
    VECTOR_OF(char *) files; /* by DWARF's numbers; may hold NULL */
    VECTOR_OF(struct line) lines;
    VECTOR_OF(struct scope) scopes; /* each before those inside it */
};

struct places {
    VECTOR_OF(struct unit) units;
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

static void load_scopes(struct unit *unit, struct die root, struct die parent, int depth)
{
    for (struct die die = die_child(parent); die.entry; die = die_next(die)) {
        int tag = die_tag(die);
        bool inlined = tag == DW_TAG_inlined_subroutine;
        if (inlined || tag == DW_TAG_subprogram) {
            address_ranges ranges = {0};
            die_ranges(die, root, &ranges);
            for (size_t i = 0; i < ranges.count; i++)
                *vector_append(&unit->scopes) =
                    (struct scope){ranges.items[i], die_position(die), inlined};
            free(ranges.items);
        } else if (tag != DW_TAG_lexical_block && tag != DW_TAG_namespace && tag != DW_TAG_module) {
            continue;
        }
        if (depth < DWARF_DEPTH_LIMIT && !die_has(die, DW_AT_declaration))
            load_scopes(unit, root, die, depth + 1);
    }
}

static const struct unit *unit_at(struct places *places, uint64_t address)
{
    for (size_t i = 0; i < places->units.count; i++) {
        struct unit *unit = &places->units.items[i];
        for (size_t k = 0; k < unit->ranges.count; k++) {
            if (!contains(unit->ranges.items[k], address))
                continue;
            if (!unit->loaded) {
                struct die die = die_open(unit->position);
                const char *producer = die_string(die, DW_AT_producer);
                unit->is_by_gcc = producer && !strncmp(producer, "GNU ", 4);
                load_lines(unit, die);
                load_scopes(unit, die, die, 0);
                die_close(die);
                unit->loaded = true;
            }
            return unit;
        }
    }
    return NULL;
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
static uint64_t file_of(const struct unit *unit, const struct line *line)
{
    if (!LIBDWARF_MISREADS_FILE_ONE || line->file != 0)
        return line->file;
    uint64_t declared_in = unit->is_by_gcc;
    for (size_t i = unit->scopes.count; !unit->is_by_gcc && i-- > 0;) {
        if (contains(unit->scopes.items[i].range, line->range.low)) {
            struct die die = die_open(unit->scopes.items[i].position);
            die_inherited_number(die, DW_AT_decl_file, &declared_in);
            die_close(die);
            break;
        }
    }
    return declared_in == 1;
}

static void add_frames(struct place *place, const struct unit *unit)
{
    bool is_entry = place->symbol && place->symbol->address == place->address;
    struct source_frame frame = {0};
    for (size_t i = 0; unit && i < unit->lines.count && !frame.location; i++) {
        const struct line *line = &unit->lines.items[i];
        /* Optimised code has several lines at one address, of which only the last has any code. */
        if (is_entry && line->range.low == place->address && !place->entry_location)
            place->entry_location = location_text(unit, file_of(unit, line), line->number);
        if (contains(line->range, place->address))
            frame = frame_at(unit, file_of(unit, line), line->number);
    }
    struct die function = {0};
    for (size_t i = unit ? unit->scopes.count : 0; i-- > 0 && !function.entry;) {
        const struct scope *scope = &unit->scopes.items[i];
        if (!contains(scope->range, place->address))
            continue;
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
}

static struct places *places_of(struct elf_file *file, bool with_lines)
{
    if (file->places)
        return file->places;
    struct places *places = file->places = xcalloc(1, sizeof *places);
    const struct dwarf *dwarf = with_lines ? dwarf_of(file) : NULL;
    for (size_t i = 0; dwarf && i < dwarf->units.count; i++) {
        struct unit *unit = vector_append(&places->units);
        struct die die = die_open(unit->position = dwarf->units.items[i]);
        die_ranges(die, die, &unit->ranges);
        die_close(die);
    }
    return places;
}

const struct place *place_in_file(struct elf_file *file, uint64_t address, bool with_lines)
{
    struct places *places = places_of(file, with_lines);
    struct place **known = hash_insert(&places->by_address, NULL, address);
    if (*known)
        return *known;

    struct place *place = *known = xcalloc(1, sizeof *place);
    place->address = address;
    place->symbol = symbol_at(file, address);
    add_frames(place, unit_at(places, address));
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
        struct unit *unit = &places->units.items[i];
        for (size_t k = 0; k < unit->files.count; k++)
            free(unit->files.items[k]);
        free(unit->files.items);
        free(unit->ranges.items);
        free(unit->lines.items);
        free(unit->scopes.items);
    }
    free(places->units.items);
    FOR_EACH_ITEM (known, places->by_address)
        destroy_place(known->value);
    hash_deinit(&places->by_address);
    free(places);
}
