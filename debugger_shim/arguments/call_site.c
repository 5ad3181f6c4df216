#include "debugger_shim/arguments/call_site.h"

#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/arguments/decoder.h"
#include "debugger_shim/arguments/dwarf_values.h"

#include <stdlib.h>

static const struct calling_convention *const conventions[] = {&x86_64_convention};

struct site_key {
    struct elf_file *file;
    uint64_t address;
    uint64_t is_tail_call;
};

struct call_sites {
    HASH_TABLE_OF(struct site_key, struct call_site *) known;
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
    hash_deinit(&sites->known);
    free(sites);
}

static const struct calling_convention *convention_of(const struct elf_file *file)
{
    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        if (conventions[i]->machine == file->header.e_machine &&
            file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
            file->header.e_ident[EI_DATA] == ELFDATA2LSB)
            return conventions[i];
    return NULL;
}

const struct call_site *call_site_at(struct call_sites *sites, struct elf_file *file,
                                     uint64_t address, bool is_tail_call)
{
    const struct calling_convention *convention = convention_of(file);
    if (!convention)
        return NULL;
    struct call_site **known = hash_insert(&sites->known, NULL, {file, address, is_tail_call});
    if (*known)
        return *known;

    struct call_site *site = *known = xcalloc(1, sizeof *site);
    site->convention = convention;
    if (!is_tail_call)
        read_described_arguments(site, file, address + 1);
    decode_call_site(site, file, address, is_tail_call);
    return site;
}
