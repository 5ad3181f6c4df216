#include "debugger_shim/process/modules.h"

#include "debugger_shim/process/elf_image.h"
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/stacks/python_frames.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MODULE_LIMIT = 8192, MISSING_FILES_NAMED = 3 };

struct loading {
    struct process *process;
    const struct module_sources *sources;
    size_t missing;
};

char *path_without_deleted(const char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path), mark_length = sizeof mark - 1;
    if (length > mark_length && !strcmp(path + length - mark_length, mark))
        length -= mark_length;
    return xasprintf("%.*s", (int)length, path);
}

/* One module may lie in a gap between the segments of another, as the vDSO does on aarch64. */
const struct module *module_at(const struct process *process, uint64_t address)
{
    const struct module *around = NULL;
    FOR_EACH_ITEM (module, process->modules) {
        if (address < module->start || address >= module->end)
            continue;
        if (module->file && elf_file_segment_at(module->file, address - module->bias))
            return module;
        if (!around || module->start > around->start)
            around = module;
    }
    return around;
}

/* The address of the file's first byte, before the bias. */
static uint64_t first_address(const struct elf_file *file)
{
    const GElf_Phdr *first = elf_file_segment(file, PT_LOAD);
    return first->p_vaddr - first->p_offset;
}

static bool fits_machine(const struct process *process, const struct elf_file *file)
{
    return file && file->header.e_machine == process->machine && elf_file_segment(file, PT_LOAD) &&
           (file->header.e_type == ET_EXEC || file->header.e_type == ET_DYN) &&
           (file->header.e_ident[EI_CLASS] == ELFCLASS64) == (process->facts.pointer_size == 8);
}

/* What to add to a file's addresses: from its mapping, or else as the loader recorded it. */
static uint64_t bias_of(const struct module *module, const struct elf_file *file)
{
    return module->start ? module->start - first_address(file) : module->bias;
}

/* Compares the build-id or, lacking one, the program headers. A core may have neither. */
static bool differs_from_memory(struct process *process, const struct module *module,
                                const struct elf_file *file)
{
    struct bytes expected = file->build_id;
    uint64_t address = file->build_id_address;
    if (expected.size == 0) {
        address = first_address(file) + file->header.e_phoff;
        expected = elf_file_bytes_at(file, address);
        size_t size = (size_t)file->header.e_phnum * file->header.e_phentsize;
        expected.size = size < expected.size ? size : expected.size;
    }
    unsigned char *actual = xcalloc(expected.size + 1, 1);
    bool differs = process_read(process, bias_of(module, file) + address, actual, expected.size) &&
                   !bytes_equal(expected, (struct bytes){actual, expected.size});
    free(actual);
    return differs;
}

/* The file that the process mapped. If only another build is on disk, it is left in *other. */
static struct elf_file *find_on_disk(struct loading *loading, const struct module *module,
                                     const struct mapping *mapping, struct elf_file **other)
{
    struct process *process = loading->process;
    const struct module_sources *sources = loading->sources;
    const char *root = sources->root ? sources->root : "";
    const char *given = module->order == 0 ? sources->executable : NULL;
    /* A core's reader names the very file; a live process's link leads to the one at its path. */
    bool only_given = given && process->facts.is_core;
    char *link = NULL;
    if (!given && sources->links && mapping)
        given = link = xasprintf("%s/%llx-%llx", sources->links, (unsigned long long)mapping->start,
                                 (unsigned long long)mapping->end);
    const struct {
        bool applies;
        const char *root, *path, *source;
    } candidates[] = {
        {given, only_given ? "" : root, only_given ? given : module->path, given},
        {!only_given && *root, root, module->path, NULL},
        {!only_given, "", module->path, NULL},
    };
    struct elf_file *found = NULL;
    for (size_t i = 0; i < COUNT_OF(candidates) && !found; i++) {
        if (!candidates[i].applies)
            continue;
        struct elf_file *file = elf_file_open(process->cache, candidates[i].root,
                                              candidates[i].path, candidates[i].source);
        if (!fits_machine(process, file))
            continue;
        if (!differs_from_memory(process, module, file))
            found = file;
        else if (!*other)
            *other = file;
    }
    free(link);
    return found;
}

static void set_file(struct module *module, struct elf_file *file)
{
    module->file = file;
    module->bias = bias_of(module, file);
    module->start = module->end = module->bias + first_address(file);
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];
        if (segment->p_type == PT_LOAD)
            module->end = module->bias + segment->p_vaddr + segment->p_memsz;
    }
}

static void find_file(struct loading *loading, struct module *module, const struct mapping *mapping)
{
    struct process *process = loading->process;
    struct elf_file *other = NULL, *file = NULL;
    bool on_disk = module->path[0] != '[';
    if (on_disk)
        file = find_on_disk(loading, module, mapping, &other);
    /* A live process has all of a deleted file in memory, but a core seldom does. */
    bool deleted = mapping && strcmp(mapping->path, module->path) != 0;
    if (file && deleted && !process->facts.is_core && !file->build_id.size &&
        file->identity.inode != mapping->identity.inode)
        file = NULL;
    if (!file && mapping)
        file = elf_file_from_memory(process->cache, process, mapping->start, module->path,
                                    mapping->identity);
    if (!fits_machine(process, file))
        file = process->facts.is_core ? other : NULL;

    if (other && process->facts.is_core && (file == other || file->fd < 0))
        process_warn(process,
                     xasprintf("%s%s is not the build that the process ran (its %s), so what is "
                               "shown may be wrong; give the original with %s",
                               other->root, other->path,
                               other->build_id.size ? "build-id differs" : "segments differ",
                               module->order == 0 ? "--exe" : "--sysroot"));
    if (file)
        set_file(module, file);
    else if (on_disk && module->order != 0 && ++loading->missing <= MISSING_FILES_NAMED)
        process_warn(process, xasprintf("cannot find the library %s%s", module->path,
                                        process->facts.is_core
                                            ? "; give a copy of the job's files with --sysroot"
                                            : ", which the process has mapped"));
}

static void add_module(struct loading *loading, struct module module, const struct mapping *mapping)
{
    module.kind = module.order == 0 ? MODULE_APPLICATION : profile_module_kind(module.path);
    find_file(loading, &module, mapping);
    *vector_append(&loading->process->modules) = module;
}

static bool may_be_elf(struct process *process, const struct mapping *mapping)
{
    char magic[SELFMAG];
    if (process_read(process, mapping->start, magic, SELFMAG))
        return memcmp(magic, ELFMAG, SELFMAG) == 0;
    return process->facts.is_core && strncmp(mapping->path, "/dev/", 5) != 0;
}

/* The last piece of the file that `first` begins. Segments are aligned for the largest size of
 * page, and the kernel puts other mappings in the gaps that it leaves between those that it loads.
 */
static size_t last_piece(const struct mapping *mappings, size_t count, size_t first)
{
    enum { LARGEST_GAP = 2 << 20, MOST_IN_GAP = 64 };
    size_t last = first;
    for (size_t i = first + 1; i < count && i - last <= MOST_IN_GAP; i++) {
        bool follows_directly = i == last + 1;
        if (!follows_directly && mappings[i].start - mappings[last].end > LARGEST_GAP)
            break;
        if (!strcmp(mappings[i].path, mappings[first].path) &&
            (follows_directly || mappings[i].offset != 0))
            last = i;
    }
    return last;
}

/* The loader maps a file in several pieces, from its first byte on; a data file is one piece. */
static void add_mapped_modules(struct loading *loading, const struct mapping *mappings,
                               size_t count)
{
    struct process *process = loading->process;
    bool has_executable = false;
    for (size_t i = 0, next; i < count && process->modules.count < MODULE_LIMIT; i = next) {
        for (next = i + 1; next < count && !strcmp(mappings[next].path, mappings[i].path);)
            next++;
        size_t last = mappings[i].offset == 0 ? last_piece(mappings, count, i) : i;
        if (last == i || !may_be_elf(process, &mappings[i]))
            continue;
        struct module module = {.path = path_without_deleted(mappings[i].path),
                                .start = mappings[i].start,
                                .end = mappings[last].end,
                                .order = MODULE_LIMIT + i};
        if (!has_executable && !strcmp(module.path, process->facts.program)) {
            has_executable = true;
            module.order = 0;
        }
        add_module(loading, module, &mappings[i]);
    }
}

/* Places the executable by the auxiliary vector: its program headers are in its first page. */
static void add_unmapped_executable(struct loading *loading)
{
    enum { PAGE = 4096 };
    struct module module = {.path = xstrdup(loading->process->facts.program),
                            .start = loading->sources->program_headers / PAGE * PAGE};
    add_module(loading, module, NULL);
}

static int compare_order(const void *left, const void *right)
{
    const struct module *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static void sort_modules(struct process *process)
{
    if (process->modules.count)
        qsort(process->modules.items, process->modules.count, sizeof(struct module), compare_order);
}

/* The address of the loader's first struct link_map, or 0. */
static uint64_t first_link(struct process *process)
{
    const struct module *executable = &process->modules.items[0];
    const GElf_Phdr *dynamic = elf_file_segment(executable->file, PT_DYNAMIC);
    uint64_t word = process->facts.pointer_size, debug = 0, link = 0;
    int next = 0;
    if (elf_file_next_dynamic(executable->file, DT_DEBUG, &next, &debug))
        process_read_word(process, executable->bias + dynamic->p_vaddr + (2 * next - 1) * word,
                          &debug);
    else if (dynamic) /* the loader itself was run */
        process_find_symbol(process, "_r_debug", &debug, NULL);
    process_read_word(process, debug + word, &link); /* r_debug.r_map */
    return link;
}

/* The loader's list has the order in which it looks for symbols. */
static void follow_link_map(struct loading *loading, bool add_unmapped)
{
    struct process *process = loading->process;
    uint64_t word = process->facts.pointer_size, link = first_link(process);
    for (size_t order = 1; link && order < MODULE_LIMIT; order++) {
        /* l_addr, l_name, l_ld, l_next */
        uint64_t bias, name, dynamic;
        if (!process_read_word(process, link, &bias) ||
            !process_read_word(process, link + word, &name) ||
            !process_read_word(process, link + 2 * word, &dynamic) ||
            !process_read_word(process, link + 3 * word, &link))
            break;
        char path[PATH_MAX];
        struct module *known = (struct module *)module_at(process, dynamic);
        if (known && known->order >= MODULE_LIMIT)
            known->order = order;
        else if (!known && add_unmapped && process_read_string(process, name, path, sizeof path) &&
                 strchr(path, '/'))
            add_module(loading,
                       (struct module){.path = xstrdup(path), .bias = bias, .order = order}, NULL);
    }
}

static bool fail_without_executable(struct process *process, const struct module_sources *sources,
                                    struct error *error)
{
    if (!process->facts.is_core)
        return fail(error, "its executable %s cannot be read", process->facts.program);
    if (sources->executable)
        return fail(error,
                    "%s is not an executable for the machine that wrote the core. Give the "
                    "program that the process ran with --exe",
                    sources->executable);
    return fail(error,
                "its executable %s is not here. Give its path with --exe, or a copy of the "
                "job's files with --sysroot",
                process->facts.program);
}

bool modules_load(struct process *process, const struct mapping *mappings, size_t count,
                  const struct module_sources *sources, struct error *error)
{
    struct loading loading = {process, sources, 0};
    add_mapped_modules(&loading, mappings, count);
    sort_modules(process);
    if (process->modules.count == 0 || process->modules.items[0].order != 0)
        add_unmapped_executable(&loading);
    if (sources->vdso) {
        struct mapping vdso = {.start = sources->vdso, .path = "[vdso]"};
        add_module(
            &loading,
            (struct module){.path = xstrdup(vdso.path), .start = vdso.start, .order = SIZE_MAX},
            &vdso);
    }
    sort_modules(process);
    if (!process->modules.items[0].file)
        return fail_without_executable(process, sources, error);

    follow_link_map(&loading, count == 0);
    sort_modules(process);
    modules_confirm_kinds(process);
    modules_warn_of_unread_dwarf(process);
    if (loading.missing > MISSING_FILES_NAMED)
        process_warn(process, xasprintf("%zu more libraries cannot be found",
                                        loading.missing - MISSING_FILES_NAMED));
    return true;
}

const struct place *place_at(const struct module *module, uint64_t address)
{
    static struct source_frame unknown;
    static const struct place nowhere = {.frames = {&unknown, 1, 1}};
    if (!module || !module->file)
        return &nowhere;
    /* Nobody needs lines in libc or in Python, and they take longer to read than all the rest. */
    bool with_lines = module->kind != MODULE_SYSTEM && !module_is_python(module);
    return place_in_file(module->file, address - module->bias, with_lines);
}
