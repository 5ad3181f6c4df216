#include "debugger_shim/elf/unwind_table.h"

#include <stdlib.h>
#include <string.h>

static int32_t int32_at(const unsigned char *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static bool use_linkers_table(struct unwind_table *table, const struct elf_file *file)
{
    /* What every linker writes: version 1, a relative pointer, a count, and 32-bit pairs. */
    static const unsigned char usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    enum { COUNT_AT = 8, ENTRIES_AT = 12 };
    const GElf_Phdr *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    struct bytes header = segment ? elf_file_bytes_at(file, segment->p_vaddr) : (struct bytes){0};
    if (header.size < ENTRIES_AT || memcmp(header.data, usual_encodings, 4) != 0)
        return false;
    uint64_t size = (uint32_t)int32_at(header.data + COUNT_AT) * sizeof(struct unwind_entry);
    if (size > header.size - ENTRIES_AT)
        return false;
    table->base = segment->p_vaddr;
    table->entries = (struct bytes){header.data + ENTRIES_AT, size};
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct unwind_entry *a = left, *b = right;
    return (a->code > b->code) - (a->code < b->code);
}

/* A static executable has no table. An FDE begins with its length, a pointer to its CIE that is
 * never 0, and its function's address, which compilers write as 32 bits relative to itself. */
static void build_table(struct unwind_table *table, const struct elf_file *file)
{
    enum { CIE_AT = 4, CODE_AT = 8, HEADER_SIZE = 12 };
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".eh_frame");
    if (!section || !gelf_getshdr(section, &header))
        return;
    struct bytes frames = elf_file_bytes_at(file, header.sh_addr);
    if (frames.size < header.sh_size || header.sh_size > INT32_MAX)
        return;
    for (uint64_t at = 0; at + HEADER_SIZE <= header.sh_size;) {
        const unsigned char *record = frames.data + at;
        if (int32_at(record) != 0 && int32_at(record + CIE_AT) != 0)
            *vector_append(&table->built) =
                (struct unwind_entry){(int32_t)(at + CODE_AT + int32_at(record + CODE_AT)), at};
        at += 4 + (uint64_t)(uint32_t)int32_at(record);
    }
    if (table->built.count == 0)
        return;
    qsort(table->built.items, table->built.count, sizeof *table->built.items, compare_entries);
    table->base = header.sh_addr;
    table->entries = (struct bytes){(unsigned char *)table->built.items,
                                    table->built.count * sizeof *table->built.items};
}

const struct unwind_table *unwind_table_of(struct elf_file *file)
{
    if (!file->unwind_table) {
        file->unwind_table = xcalloc(1, sizeof *file->unwind_table);
        if (!use_linkers_table(file->unwind_table, file))
            build_table(file->unwind_table, file);
    }
    return file->unwind_table;
}

void unwind_table_destroy(struct unwind_table *table)
{
    if (table)
        free(table->built.items);
    free(table);
}

struct code_range unwind_range_at(struct elf_file *file, uint64_t address)
{
    enum { CODE_AT = 8, SIZE_AT = 12, HEADER_SIZE = 16 };
    const struct unwind_table *table = unwind_table_of(file);
    struct unwind_entry entry, nearest = {0};
    size_t low = 0, high = table->entries.size / sizeof entry;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        memcpy(&entry, table->entries.data + middle * sizeof entry, sizeof entry);
        if (table->base + entry.code <= address) {
            nearest = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    uint64_t start = table->base + nearest.code, description = table->base + nearest.description;
    struct bytes header = elf_file_bytes_at(file, description);
    /* Where the start is written in the usual way, the size has the same width. */
    if (low == 0 || header.size < HEADER_SIZE ||
        description + CODE_AT + int32_at(header.data + CODE_AT) != start)
        return (struct code_range){0};
    uint64_t size = (uint32_t)int32_at(header.data + SIZE_AT);
    return address - start < size ? (struct code_range){start, size, description}
                                  : (struct code_range){0};
}
