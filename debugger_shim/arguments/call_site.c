#include "debugger_shim/arguments/call_site.h"

#include "debugger_shim/arguments/calls_around.h"
#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/arguments/decoder.h"
#include "debugger_shim/arguments/dwarf_values.h"
#include "debugger_shim/processors/processor.h"

#include <stdlib.h>

struct site_key {
    struct elf_file *file;
    uint64_t address;
    uint64_t is_tail_call;
};

struct call_sites {
    HASH_TABLE_OF(struct site_key, struct call_site *) known;
    HASH_TABLE_OF(struct site_key, struct calls_around) around;
};

struct call_sites *call_sites_create(void)
{
    return xcalloc(1, sizeof(struct call_sites));
}

void call_sites_destroy(struct call_sites *sites)
{
    if (!sites)
        return;
    FOR_EACH_ITEM (known, sites->known) {
        hash_deinit(&known->value->terms);
        free(known->value->trace.stores.items);
        free(known->value);
    }
    FOR_EACH_ITEM (around, sites->around)
        calls_around_deinit(&around->value);
    hash_deinit(&sites->known);
    hash_deinit(&sites->around);
    free(sites);
}

const struct call_site *call_site_at(struct call_sites *sites, struct elf_file *file,
                                     uint64_t address, bool is_tail_call)
{
    const struct processor *processor = processor_of_file(file);
    if (!processor)
        return NULL;
    struct call_site **known = hash_insert(&sites->known, NULL, {file, address, is_tail_call});
    if (*known)
        return *known;

    struct call_site *site = *known = xcalloc(1, sizeof *site);
    site->convention = processor->convention;
    if (!is_tail_call)
        read_described_arguments(site, file, address + 1);
    decode_call_site(site, file, address, is_tail_call);
    return site;
}

struct calls_around *calls_around_at(struct call_sites *sites, struct elf_file *file,
                                     uint64_t address, bool *is_new)
{
    return hash_insert(&sites->around, is_new, {file, address, false});
}
