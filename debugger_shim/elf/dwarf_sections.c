#include "debugger_shim/elf/dwarf_sections.h"

#include <stdlib.h>
#include <string.h>

enum { SECTION_LIMIT = 256 };

struct section {
    const char *name;
    Elf_Scn *section;
    struct bytes part; /* none, or all that libdwarf is to see of it */
};

struct dwarf_sections {
    struct elf_file *file;
    VECTOR_OF(struct section) list; /* as in ELF, the first is empty */
    libdwarf_object object;
};

uint64_t section_size(Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    if (!section || !gelf_getshdr(section, &header))
        return 0;
    if (!(header.sh_flags & SHF_COMPRESSED))
        return header.sh_size;
    return gelf_getchdr(section, &compression) ? compression.ch_size : 0;
}

struct bytes section_contents(Elf_Scn *section)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) ||
        (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
        return (struct bytes){0};
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

static uint64_t size_shown(const struct section *section)
{
    return section->part.size ? section->part.size : section_size(section->section);
}

static int describe(void *context, libdwarf_section_index index, libdwarf_section *description,
                    int *error)
{
    (void)error;
    const struct dwarf_sections *sections = context;
    if (index >= sections->list.count)
        return DW_DLV_NO_ENTRY;
    const struct section *section = &sections->list.items[index];
    *description =
        LIBDWARF_SECTION(section->name, index ? SHT_PROGBITS : SHT_NULL, size_shown(section));
    return DW_DLV_OK;
}

static int load(void *context, libdwarf_section_index index, Dwarf_Small **data, int *error)
{
    const struct dwarf_sections *sections = context;
    if (index == 0 || index >= sections->list.count)
        return DW_DLV_NO_ENTRY; /* libdwarf asks for number 0 where the file lacks a section */
    const struct section *section = &sections->list.items[index];
    uint64_t promised = size_shown(section);
    struct bytes contents = section->part.size ? section->part : section_contents(section->section);
    if (!contents.data || contents.size != promised) {
        *error = DW_DLE_ELF_SECT_ERR;
        return DW_DLV_ERROR;
    }
    *data = (Dwarf_Small *)contents.data;
    return DW_DLV_OK;
}

static libdwarf_byte_order byte_order(void *context)
{
    const struct dwarf_sections *sections = context;
    return LIBDWARF_BYTE_ORDER(sections->file->header.e_ident[EI_DATA] == ELFDATA2MSB);
}

static Dwarf_Small word_size(void *context)
{
    const struct dwarf_sections *sections = context;
    return sections->file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static Dwarf_Unsigned count(void *context)
{
    return ((const struct dwarf_sections *)context)->list.count;
}

/* Without a handler, libdwarf ends the program when a call that takes no error argument fails. */
static void ignore_error(Dwarf_Error error, Dwarf_Ptr context)
{
    (void)error;
    (void)context;
}

static void list_sections(struct dwarf_sections *sections)
{
    Elf *elf = sections->file->elf;
    size_t names;
    *vector_append(&sections->list) = (struct section){.name = ""};
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && sections->list.count < SECTION_LIMIT;) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS
                               ? elf_strptr(elf, names, header.sh_name)
                               : NULL;
        if (name && (!strncmp(name, ".debug_", 7) || !strncmp(name, ".zdebug_", 8)))
            *vector_append(&sections->list) = (struct section){.name = name, .section = section};
    }
}

struct dwarf_sections *dwarf_sections_open(struct elf_file *file, struct bytes info,
                                           Dwarf_Debug *debug)
{
    static const libdwarf_methods methods =
        LIBDWARF_METHODS(describe, byte_order, word_size, count, load);
    struct dwarf_sections *sections = xcalloc(1, sizeof *sections);
    *sections = (struct dwarf_sections){.file = file, .object = {sections, &methods}};
    list_sections(sections);
    FOR_EACH_ITEM (section, sections->list)
        if (!strcmp(section->name, ".debug_info"))
            section->part = info;
    if (dwarf_object_init_b(&sections->object, ignore_error, NULL, DW_GROUPNUMBER_ANY, debug,
                            NULL) == DW_DLV_OK)
        return sections;
    dwarf_sections_close(sections, *debug = NULL);
    return NULL;
}

void dwarf_sections_close(struct dwarf_sections *sections, Dwarf_Debug debug)
{
    if (debug)
        libdwarf_close(debug);
    if (sections)
        free(sections->list.items);
    free(sections);
}
