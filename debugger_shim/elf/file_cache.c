#include "debugger_shim/elf/file_cache.h"

#include "debugger_shim/elf/control_flow.h"
#include "debugger_shim/elf/debug_info.h"
#include "debugger_shim/elf/places.h"
#include "debugger_shim/elf/symbols.h"
#include "debugger_shim/elf/types.h"
#include "debugger_shim/elf/unwind_table.h"

#include <stdlib.h>

struct file_cache *file_cache_create(void)
{
    elf_version(EV_CURRENT);
    return xcalloc(1, sizeof(struct file_cache));
}

static void destroy_with_indexes(struct elf_file *file)
{
    control_flow_destroy(file->control_flow);
    unwind_table_destroy(file->unwind_table);
    places_destroy(file->places);
    types_destroy(file->types);
    dwarf_destroy(file->dwarf);
    symbols_destroy(file->symbols);
    elf_file_destroy(file);
}

void file_cache_destroy(struct file_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < cache->files.count; i++)
        destroy_with_indexes(cache->files.items[i]);
    free(cache->files.items);
    free(cache);
}
