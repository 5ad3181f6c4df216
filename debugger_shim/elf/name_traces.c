#include "debugger_shim/elf/name_traces.h"

#include "debugger_shim/elf/dwarf_sections.h"

#include <string.h>

/* A compiler may keep a name up to this long in its entry, and not in .debug_str. */
enum { INLINE_NAME_LIMIT = 8 };

static const unsigned char *find_string(struct bytes bytes, size_t from, const char *name)
{
    return from < bytes.size ? memmem(bytes.data + from, bytes.size - from, name, strlen(name) + 1)
                             : NULL;
}

struct name_traces name_traces_of(struct elf_file *holder, const char *name)
{
    struct name_traces traces = {.name = name, .may_be_inline = strlen(name) <= INLINE_NAME_LIMIT};
    struct bytes strings = section_contents(elf_file_section(holder, ".debug_str"));
    bool big_endian = holder->header.e_ident[EI_DATA] == ELFDATA2MSB;
    for (const unsigned char *at = find_string(strings, 0, name);
         at && traces.count < REFERENCE_LIMIT;
         at = find_string(strings, at + 1 - strings.data, name), traces.count++) {
        for (int i = 0; i < 4; i++)
            traces.offsets[traces.count][big_endian ? 3 - i : i] = (at - strings.data) >> 8 * i;
    }
    struct elf_file *supplement = elf_file_supplement(holder);
    traces.may_be_anywhere =
        !strings.size || traces.count == REFERENCE_LIMIT ||
        (traces.count && elf_file_section(holder, ".debug_str_offsets")) ||
        (supplement &&
         find_string(section_contents(elf_file_section(supplement, ".debug_str")), 0, name));
    return traces;
}

bool unit_may_use(const struct name_traces *traces, struct bytes info,
                  const struct dwarf_unit *unit)
{
    if (traces->may_be_anywhere || !unit->position.in_info || unit->end > info.size ||
        unit->header >= unit->end)
        return true;
    struct bytes bytes = {info.data + unit->header, unit->end - unit->header};
    for (size_t i = 0; i < traces->count; i++)
        if (memmem(bytes.data, bytes.size, traces->offsets[i], 4))
            return true;
    return traces->may_be_inline && find_string(bytes, 0, traces->name);
}
