/* Debug information that is there but cannot be read would otherwise look like none at all. */
#include "debugger_shim/elf/debug_info.h"
#include "debugger_shim/process/process_private.h"

static bool is_compressed_with_zstd(const struct elf_file *file)
{
    enum { ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older C libraries do not name */
    Elf_Scn *section = elf_file_section(file, ".debug_info");
    GElf_Chdr header;
    return section && gelf_getchdr(section, &header) && header.ch_type == ZSTD;
}

void modules_warn_of_unread_dwarf(struct process *process)
{
    FOR_EACH_ITEM (module, process->modules) {
        if (module->kind != MODULE_APPLICATION || !module->file)
            continue;
        const struct elf_file *holder = dwarf_holder(module->file);
        if (!holder || !is_compressed_with_zstd(holder))
            continue;
        struct dwarf *dwarf = dwarf_of(module->file);
        if (!dwarf || dwarf_units(dwarf)->count == 0)
            process_warn(process,
                         xasprintf("no source lines for %s: its debug information is compressed "
                                   "with zstd, which this mpiq's libraries cannot read. Link with "
                                   "-gz=zlib, or build mpiq with scripts/install-with-conda",
                                   module->path));
    }
}
