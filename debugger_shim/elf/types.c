#include "debugger_shim/elf/types.h"

#include "debugger_shim/elf/debug_info.h"
#include "debugger_shim/elf/dwarf_sections.h"
#include "debugger_shim/elf/name_traces.h"
#include "support/text_pool.h"
#include "support/work_steps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MEMBER_LIMIT = 1 << 16 };

struct member {
    const char *name;
    int offset;
    struct die_position position;
    struct type *type; /* of the member itself, once a path has gone through it */
};

struct type {
    int size;
    VECTOR_OF(struct member) members;
};

/* A name that a file defines, or that it was asked for. */
struct type_name {
    struct die_position position;
    bool resolved;
    struct type *type;
    const char *declared_tag; /* of a typedef for a struct that its unit only declares */
};

struct types {
    struct text_pool texts;
    HASH_TABLE_OF(const char *, struct type_name) names[NAME_SPACE_COUNT]; /* by interned text */
    HASH_TABLE_OF(const struct dwarf_unit *, bool) indexed;
};

/* The entry moves when another is added. */
static struct type_name *entry_for(struct types *types, const char *name, enum name_space space)
{
    return hash_insert(&types->names[space], NULL, text_intern(&types->texts, name));
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the longest path that was asked for */
static void type_destroy(struct type *type)
{
    if (!type)
        return;
    FOR_EACH_ITEM (member, type->members)
        type_destroy(member->type);
    free(type->members.items);
    free(type);
}

void types_destroy(struct types *types)
{
    if (!types)
        return;
    for (size_t space = 0; space < COUNT_OF(types->names); space++) {
        FOR_EACH_ITEM (entry, types->names[space])
            type_destroy(entry->value.type);
        hash_deinit(&types->names[space]);
    }
    hash_deinit(&types->indexed);
    text_pool_deinit(&types->texts);
    free(types);
}

static void index_unit(struct types *types, const struct dwarf_unit *listed)
{
    struct die unit = die_open(listed->position);
    for (struct die die = die_child(unit); die.entry; die = die_next(die)) {
        int tag = die_tag(die);
        bool has_tag = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
        if (has_tag ? !die_has(die, DW_AT_byte_size)
                    : tag != DW_TAG_typedef && tag != DW_TAG_base_type)
            continue;
        const char *name = die_string(die, DW_AT_name);
        if (!name)
            continue;
        struct type_name *entry = entry_for(types, name, has_tag ? TAG_NAME : TYPEDEF_NAME);
        if (!entry->position.dwarf)
            entry->position = die_position(die);
    }
    die_close(unit);
    *hash_insert(&types->indexed, NULL, listed) = true;
}

/* A struct that is defined with no typedef of its name ends the search for one, too. */
static bool is_found(struct types *types, const char *name, enum name_space space)
{
    return entry_for(types, name, space)->position.dwarf ||
           entry_for(types, name, TAG_NAME)->position.dwarf;
}

/* Indexes those units of a file that may have a name, until one has. Accepts NULL. */
static void search_units(struct types *types, struct dwarf *dwarf, const struct name_traces *traces,
                         enum name_space space)
{
    if (!dwarf)
        return;
    struct bytes info = section_contents(elf_file_section(dwarf->file, ".debug_info"));
    FOR_EACH_ITEM (unit, *dwarf_units(dwarf)) {
        if (is_found(types, traces->name, space))
            return;
        if (!hash_find(&types->indexed, unit) && unit_may_use(traces, info, unit))
            index_unit(types, unit);
    }
}

static void search_file(struct elf_file *file, const char *name, enum name_space space)
{
    struct elf_file *holder = dwarf_holder(file);
    if (!holder || is_found(file->types, name, space))
        return;
    struct name_traces traces = name_traces_of(holder, name);
    struct dwarf *dwarf =
        traces.count || traces.may_be_inline || traces.may_be_anywhere ? dwarf_of(file) : NULL;
    search_units(file->types, dwarf, &traces, space);
    traces.may_be_anywhere = true;
    search_units(file->types, dwarf ? dwarf->supplement : NULL, &traces, space);
}

bool has_large_debug_info(struct elf_file *file)
{
    enum { LARGE = 1 << 20 };
    struct elf_file *holder = dwarf_holder(file);
    return holder && section_size(elf_file_section(holder, ".debug_info")) > LARGE;
}

static void add_members(struct type *type, struct die parent, uint64_t base, int *budget, int depth)
{
    for (struct die die = die_child(parent); die.entry; die = die_next(die)) {
        uint64_t offset;
        if ((die_tag(die) != DW_TAG_member && die_tag(die) != DW_TAG_inheritance) ||
            die_has(die, DW_AT_declaration) || !die_member_offset(die, &offset) ||
            base + offset > INT_MAX || *budget == 0)
            continue;
        --*budget;
        const char *name = die_string(die, DW_AT_name);
        if (name) {
            *vector_append(&type->members) =
                (struct member){name, base + offset, die_position(die), NULL};
        } else if (depth < DWARF_DEPTH_LIMIT) {
            struct die inner = die_strip_aliases(die_reference(die, DW_AT_type));
            add_members(type, inner, base + offset, budget, depth + 1);
            die_close(inner);
        }
    }
}

static bool size_of(struct die die, int depth, uint64_t *size)
{
    Dwarf_Half pointer_size;
    if (die_number(die, DW_AT_byte_size, size))
        return true;
    if (die_tag(die) == DW_TAG_pointer_type &&
        dwarf_get_die_address_size(die.entry, &pointer_size, NULL) == DW_DLV_OK) {
        *size = pointer_size;
        return true;
    }
    if (die_tag(die) != DW_TAG_array_type || depth == DWARF_DEPTH_LIMIT)
        return false;
    struct die element = die_strip_aliases(die_reference(die, DW_AT_type));
    bool known = size_of(element, depth + 1, size);
    die_close(element);
    for (struct die range = die_child(die); range.entry; range = die_next(range)) {
        uint64_t count = 0;
        if (die_number(range, DW_AT_upper_bound, &count))
            count++;
        else
            known &= die_number(range, DW_AT_count, &count);
        known = known && !__builtin_mul_overflow(*size, count, size);
    }
    return known;
}

static void resolve(struct type_name *entry)
{
    struct die die = die_strip_aliases(die_open(entry->position));
    uint64_t size;
    if (size_of(die, 0, &size) && size <= INT_MAX) {
        entry->type = xcalloc(1, sizeof *entry->type);
        entry->type->size = size;
        add_members(entry->type, die, 0, &(int){MEMBER_LIMIT}, 0);
    } else if (die_has(die, DW_AT_declaration)) {
        entry->declared_tag = die_string(die, DW_AT_name);
    }
    die_close(die);
}

static const struct type_name *find_in_file(struct elf_file *file, const char *name,
                                            enum name_space space)
{
    if (!file->types)
        file->types = xcalloc(1, sizeof *file->types);
    struct type_name *entry = entry_for(file->types, name, space);
    if (entry->resolved)
        return entry;
    enum work_step outer = work_step_begin(STEP_DEBUG_INFO, file->path);
    search_file(file, name, space);
    entry = entry_for(file->types, name, space);
    resolve(entry);
    work_step_end(outer);
    entry->resolved = true;
    return entry;
}

const struct type *type_in_file(struct elf_file *file, const char *name, enum name_space space,
                                const char **tag)
{
    const struct type_name *entry = find_in_file(file, name, space);
    if (entry->declared_tag)
        *tag = entry->declared_tag;
    return entry->type;
}

struct die_position tagged_type_position(struct elf_file *file, const char *tag)
{
    return find_in_file(file, tag, TAG_NAME)->position;
}

int type_size(const struct type *type)
{
    return type->size;
}

static const struct type *type_of_member(struct member *member)
{
    if (!member->type) {
        struct die die = die_open(member->position);
        struct die inner = die_strip_aliases(die_reference(die, DW_AT_type));
        member->type = xcalloc(1, sizeof *member->type);
        add_members(member->type, inner, 0, &(int){MEMBER_LIMIT}, 0);
        die_close(inner);
        die_close(die);
    }
    return member->type;
}

static struct member *find_member(const struct type *type, const char *name, size_t length)
{
    FOR_EACH_ITEM (member, type->members)
        if (!strncmp(member->name, name, length) && !member->name[length])
            return member;
    return NULL;
}

/* The name may be a path, such as "recv.tag.sn". */
int type_member_offset(const struct type *type, const char *name)
{
    for (int64_t offset = 0;;) {
        size_t length = strcspn(name, ".");
        struct member *member = find_member(type, name, length);
        if (!member || (offset += member->offset) > INT_MAX)
            return -1;
        if (!name[length])
            return (int)offset;
        type = type_of_member(member);
        name += length + 1;
    }
}
