#include "debugger_shim/elf/symbols.h"

#include <stdlib.h>
#include <string.h>

struct symbols {
    VECTOR_OF(struct symbol) defined, thread_locals;
    Elf_Data *dynamic;
    Elf_Data *relocations[2];
    /* Open addressing: positions in `defined` plus one, in a power of two of buckets. */
    uint32_t *buckets;
    size_t bucket_count;
    const struct symbol **functions; /* by address */
    size_t function_count;
    import_vector imports;
    bool has_indexed_imports;
};

static uint32_t word_at(const struct elf_file *file, uint64_t address, uint32_t otherwise)
{
    struct bytes bytes = elf_file_bytes_at(file, address);
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    return bytes.size < 4 ? otherwise : decode_unsigned(bytes.data, 4, big_endian);
}

/* Without section headers, only the hash table tells how many dynamic symbols there are. */
static uint64_t count_dynamic_symbols(const struct elf_file *file)
{
    uint64_t table = elf_file_dynamic(file, DT_GNU_HASH);
    if (!table)
        return word_at(file, elf_file_dynamic(file, DT_HASH) + 4, 0);
    uint64_t bucket_count = word_at(file, table, 0), first = word_at(file, table + 4, 0);
    uint64_t buckets =
        table + 16 + word_at(file, table + 8, 0) * gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
    if (bucket_count > elf_file_bytes_at(file, buckets).size / 4)
        return 0;
    uint64_t last = 0;
    for (uint64_t i = 0; i < bucket_count; i++) {
        uint32_t chain = word_at(file, buckets + 4 * i, 0);
        last = chain > last ? chain : last;
    }
    if (last < first)
        return first;
    while (!(word_at(file, buckets + 4 * (bucket_count + last - first), 1) & 1))
        last++;
    return last + 1;
}

static void add_symbols(struct symbols *symbols, Elf_Data *table, struct bytes names)
{
    while (names.size && names.data[names.size - 1])
        names.size--;
    GElf_Sym entry;
    for (int i = 1; table && gelf_getsym(table, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || entry.st_name == 0 ||
            entry.st_name >= names.size ||
            !(is_function || type == STT_OBJECT || type == STT_NOTYPE || type == STT_TLS))
            continue;
        struct symbol *symbol = type == STT_TLS ? vector_append(&symbols->thread_locals)
                                                : vector_append(&symbols->defined);
        *symbol =
            (struct symbol){(const char *)names.data + entry.st_name, entry.st_value, entry.st_size,
                            is_function, GELF_ST_BIND(entry.st_info) != STB_LOCAL};
    }
}

static bool add_symbol_table(struct symbols *symbols, const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Scn *section = file ? elf_file_section(file, ".symtab") : NULL;
    if (!section || !gelf_getshdr(section, &header))
        return false;
    Elf_Data *names = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);
    if (names && names->d_buf)
        add_symbols(symbols, elf_getdata(section, NULL),
                    (struct bytes){names->d_buf, names->d_size});
    return true;
}

static Elf_Data *dynamic_table(const struct elf_file *file, int64_t tag, uint64_t size,
                               Elf_Type type)
{
    uint64_t address = elf_file_dynamic(file, tag);
    return address ? elf_file_data_at(file, address, size, type) : NULL;
}

static struct symbols *symbols_of(struct elf_file *file)
{
    if (file->symbols)
        return file->symbols;
    struct symbols *symbols = file->symbols = xcalloc(1, sizeof *symbols);
    symbols->dynamic = elf_getdata(elf_file_section(file, ".dynsym"), NULL);
    if (!symbols->dynamic) {
        uint64_t size = gelf_fsize(file->elf, ELF_T_SYM, count_dynamic_symbols(file), EV_CURRENT);
        symbols->dynamic = dynamic_table(file, DT_SYMTAB, size, ELF_T_SYM);
    }
    symbols->relocations[0] =
        dynamic_table(file, DT_JMPREL, elf_file_dynamic(file, DT_PLTRELSZ), ELF_T_RELA);
    symbols->relocations[1] =
        dynamic_table(file, DT_RELA, elf_file_dynamic(file, DT_RELASZ), ELF_T_RELA);

    struct bytes names = elf_file_bytes_at(file, elf_file_dynamic(file, DT_STRTAB));
    uint64_t names_size = elf_file_dynamic(file, DT_STRSZ);
    names.size = names_size < names.size ? names_size : names.size;
    add_symbols(symbols, symbols->dynamic, names);
    if (!add_symbol_table(symbols, file))
        add_symbol_table(symbols, elf_file_debug_file(file));
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    free(symbols->defined.items);
    free(symbols->thread_locals.items);
    free(symbols->buckets);
    free(symbols->functions);
    free(symbols->imports.items);
    free(symbols);
}

const struct symbol *symbol_thread_local(struct elf_file *file, const char *name)
{
    const struct symbols *symbols = symbols_of(file);
    FOR_EACH_ITEM (symbol, symbols->thread_locals) {
        if (symbol->is_global && !strcmp(symbol->name, name))
            return symbol;
    }
    return NULL;
}

/* The bucket that holds a name, or the empty one where it belongs. */
static uint32_t *find_bucket(const struct symbols *symbols, const char *name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *letter = name; *letter; letter++)
        hash = (hash ^ (unsigned char)*letter) * 16777619U;
    for (;; hash++) {
        uint32_t *bucket = &symbols->buckets[hash & (symbols->bucket_count - 1)];
        if (!*bucket || !strcmp(symbols->defined.items[*bucket - 1].name, name))
            return bucket;
    }
}

static void index_names(struct symbols *symbols)
{
    for (symbols->bucket_count = 2; symbols->bucket_count < 2 * symbols->defined.count;)
        symbols->bucket_count *= 2;
    symbols->buckets = xcalloc(symbols->bucket_count, sizeof *symbols->buckets);
    for (size_t i = 0; i < symbols->defined.count; i++) {
        const struct symbol *symbol = &symbols->defined.items[i];
        uint32_t *bucket = find_bucket(symbols, symbol->name);
        if (!*bucket || symbol->is_global > symbols->defined.items[*bucket - 1].is_global)
            *bucket = i + 1;
    }
}

const struct symbol *symbol_named(struct elf_file *file, const char *name)
{
    struct symbols *symbols = symbols_of(file);
    if (!symbols->buckets)
        index_names(symbols);
    uint32_t position = *find_bucket(symbols, name);
    return position ? &symbols->defined.items[position - 1] : NULL;
}

/* Of aliases, "poll" is plainer than "__poll", and "MPI_Recv" than "PMPI_Recv". */
static bool is_plainer(const struct symbol *a, const struct symbol *b)
{
    size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
    if (a->is_global != b->is_global)
        return a->is_global;
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) > 0;
}

/* By address, with the plainest of aliases last. */
static int compare_functions(const void *left, const void *right)
{
    const struct symbol *a = *(struct symbol *const *)left, *b = *(struct symbol *const *)right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return is_plainer(a, b) - is_plainer(b, a);
}

static void index_functions(struct symbols *symbols)
{
    symbols->functions = xcalloc(symbols->defined.count + 1, sizeof *symbols->functions);
    for (size_t i = 0; i < symbols->defined.count; i++)
        if (symbols->defined.items[i].is_function && symbols->defined.items[i].size)
            symbols->functions[symbols->function_count++] = &symbols->defined.items[i];
    qsort(symbols->functions, symbols->function_count, sizeof *symbols->functions,
          compare_functions);
}

const struct symbol *symbol_at(struct elf_file *file, uint64_t address)
{
    struct symbols *symbols = symbols_of(file);
    if (!symbols->functions)
        index_functions(symbols);
    size_t low = 0, high = symbols->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->functions[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *nearest = low ? symbols->functions[low - 1] : NULL;
    return nearest && address - nearest->address < nearest->size ? nearest : NULL;
}

static int compare_imports(const void *left, const void *right)
{
    const struct import *a = left, *b = right;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

const import_vector *symbols_imported(struct elf_file *file)
{
    struct symbols *symbols = symbols_of(file);
    import_vector *imports = &symbols->imports;
    if (symbols->has_indexed_imports)
        return imports;
    symbols->has_indexed_imports = true;
    GElf_Rela relocation;
    GElf_Sym entry;
    struct bytes names = elf_file_bytes_at(file, elf_file_dynamic(file, DT_STRTAB));
    for (size_t table = 0; table < COUNT_OF(symbols->relocations); table++) {
        for (int i = 0; gelf_getrela(symbols->relocations[table], i, &relocation); i++) {
            if (!GELF_R_SYM(relocation.r_info) ||
                !gelf_getsym(symbols->dynamic, GELF_R_SYM(relocation.r_info), &entry) ||
                GELF_ST_TYPE(entry.st_info) == STT_OBJECT)
                continue;
            const char *name = bytes_string(names, entry.st_name);
            if (name)
                *vector_append(imports) = (struct import){relocation.r_offset, name};
        }
    }
    if (imports->count)
        qsort(imports->items, imports->count, sizeof *imports->items, compare_imports);
    return imports;
}

const char *symbol_imported_at(struct elf_file *file, uint64_t slot)
{
    const import_vector *imports = symbols_imported(file);
    const struct import *found = NULL, wanted = {.slot = slot};
    if (imports->count)
        found = bsearch(&wanted, imports->items, imports->count, sizeof wanted, compare_imports);
    return found ? found->name : NULL;
}
