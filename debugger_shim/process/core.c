/* A core file, from the kernel, gcore or qemu, of any word size and byte order. */
#include "debugger_shim/process/process_private.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOTES_LIMIT = 256 << 20, ENVIRONMENT_LIMIT = 8 << 20 };

/* Memory whose contents are in the core. */
struct dumped {
    uint64_t address;
    uint64_t size;
    uint64_t offset;
};

struct core {
    struct process process;
    int fd;
    VECTOR_OF(struct dumped) dumped; /* by address */
    uint64_t random_bytes;           /* AT_RANDOM: on the first stack, below its strings */
};

/* What the notes say, while the core is being opened. */
struct notes {
    VECTOR_OF(struct mapping) mappings;
    struct module_sources sources;
    uint64_t entry;
    uint64_t program_name; /* AT_EXECFN */
    char arguments[81];
};

/* The first part that ends after an address, or NULL. */
static const struct dumped *dumped_from(const struct core *core, uint64_t address)
{
    size_t low = 0, high = core->dumped.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (core->dumped.items[middle].address + core->dumped.items[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < core->dumped.count ? &core->dumped.items[low] : NULL;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* A core leaves out the pages of programs that were never written to. Other files, such as shared
 * memory, may have changed since, so they are not read. Gives the bytes copied, or 0. */
static size_t read_left_out(const struct core *core, uint64_t address, void *buffer, size_t size)
{
    const struct module *module = module_at(&core->process, address);
    if (!module || !module->file)
        return 0;
    struct bytes bytes = elf_file_bytes_at(module->file, address - module->bias);
    if (bytes.size)
        memcpy(buffer, bytes.data, smaller(size, bytes.size));
    return smaller(size, bytes.size);
}

static bool core_read(struct process *process, uint64_t address, void *buffer, size_t size)
{
    const struct core *core = (struct core *)process;
    for (char *into = buffer; size > 0;) {
        const struct dumped *part = dumped_from(core, address);
        ssize_t got;
        if (part && part->address <= address)
            got = pread(core->fd, into, smaller(size, part->address + part->size - address),
                        part->offset + (address - part->address));
        else
            got = read_left_out(core, address, into,
                                part ? smaller(size, part->address - address) : size);
        if (got <= 0)
            return false;
        into += got;
        address += got;
        size -= got;
    }
    return true;
}

static char *core_read_environment(struct process *process, size_t *size)
{
    const struct core *core = (struct core *)process;
    const struct dumped *stack = dumped_from(core, core->random_bytes);
    if (!stack || stack->address > core->random_bytes)
        return NULL;
    size_t length = smaller(stack->address + stack->size - core->random_bytes, ENVIRONMENT_LIMIT);
    char *strings = xcalloc(length, 1);
    if (process_read(process, core->random_bytes, strings, length))
        *size = length;
    return strings;
}

static void core_close(struct process *process)
{
    struct core *core = (struct core *)process;
    if (core->fd >= 0)
        close(core->fd);
    free(core->dumped.items);
}

static const struct process_operations core_operations = {
    .read = core_read,
    .read_environment = core_read_environment,
    .close = core_close,
};

static uint64_t word_in(const struct process *process, struct bytes note, size_t index)
{
    size_t size = process->facts.pointer_size;
    return decode_unsigned(note.data + index * size, size, process->facts.big_endian);
}

/* struct elf_prstatus: signal numbers, two signal sets, four ids, four times, the registers. */
static void take_thread(struct process *process, struct bytes note)
{
    size_t word = process->facts.pointer_size;
    size_t id_at = 16 + 2 * word, registers_at = id_at + 16 + 8 * word;
    if (note.size < registers_at)
        return;
    struct thread *thread = vector_append(&process->threads);
    thread->id = decode_unsigned(note.data + id_at, 4, process->facts.big_endian);
    if (word == sizeof(void *))
        registers_from_kernel(&thread->registers, process->machine, NT_PRSTATUS,
                              (struct bytes){note.data + registers_at, note.size - registers_at});
}

/* A thread's further sets of registers follow its status. */
static void take_register_set(struct process *process, unsigned set, struct bytes note)
{
    if (process->threads.count && process->facts.pointer_size == sizeof(void *))
        registers_from_kernel(&process->threads.items[process->threads.count - 1].registers,
                              process->machine, set, note);
}

/* struct elf_prpsinfo begins differently on each machine, and ends with four ids, the name and
 * the arguments. */
static void take_identity(struct process *process, struct bytes note, struct notes *notes)
{
    enum { IDS = 16, NAME = 16, ARGUMENTS = sizeof notes->arguments - 1 };
    if (note.size < IDS + NAME + ARGUMENTS)
        return;
    const unsigned char *arguments = note.data + note.size - ARGUMENTS;
    process->facts.pid = decode_unsigned(arguments - NAME - IDS, 4, process->facts.big_endian);
    memcpy(notes->arguments, arguments, ARGUMENTS);
}

static void take_auxiliary_vector(struct core *core, struct bytes note, struct notes *notes)
{
    for (size_t i = 0; i + 1 < note.size / core->process.facts.pointer_size; i += 2) {
        uint64_t type = word_in(&core->process, note, i);
        uint64_t value = word_in(&core->process, note, i + 1);
        if (type == AT_ENTRY)
            notes->entry = value;
        else if (type == AT_PHDR)
            notes->sources.program_headers = value;
        else if (type == AT_SYSINFO_EHDR)
            notes->sources.vdso = value;
        else if (type == AT_EXECFN)
            notes->program_name = value;
        else if (type == AT_RANDOM)
            core->random_bytes = value;
    }
}

/* NT_FILE: a count, the page size, each mapping's start, end and page offset, and their paths. */
static void take_mappings(const struct process *process, struct bytes note, struct notes *notes)
{
    size_t words = note.size / process->facts.pointer_size;
    if (words < 2 || word_in(process, note, 0) > (words - 2) / 3)
        return;
    size_t count = word_in(process, note, 0);
    size_t path_at = (2 + 3 * count) * process->facts.pointer_size;
    const char *path;
    for (size_t i = 0; i < count && (path = bytes_string(note, path_at)); i++) {
        *vector_append(&notes->mappings) = (struct mapping){
            .start = word_in(process, note, 2 + 3 * i),
            .end = word_in(process, note, 3 + 3 * i),
            .offset = word_in(process, note, 4 + 3 * i) * word_in(process, note, 1),
            .path = path,
        };
        path_at += strlen(path) + 1;
    }
}

static void take_notes(struct core *core, Elf_Data *data, struct notes *notes)
{
    GElf_Nhdr header;
    size_t at = 0, name, description;
    while (data && (at = gelf_getnote(data, at, &header, &name, &description))) {
        const unsigned char *base = data->d_buf;
        struct bytes note = {base + description, header.n_descsz};
        if (header.n_namesz >= 5 && memcmp(base + name, "LINUX", 5) == 0)
            take_register_set(&core->process, header.n_type, note);
        if (header.n_namesz < 4 || memcmp(base + name, "CORE", 4) != 0)
            continue;
        if (header.n_type == NT_PRSTATUS)
            take_thread(&core->process, note);
        else if (header.n_type == NT_PRPSINFO)
            take_identity(&core->process, note, notes);
        else if (header.n_type == NT_AUXV)
            take_auxiliary_vector(core, note, notes);
        else if (header.n_type == NT_FILE)
            take_mappings(&core->process, note, notes);
    }
}

static bool fail_cut_off(uint64_t size, uint64_t needed, struct error *error)
{
    return fail(error,
                "the core is cut off: it has %llu bytes of at least %llu. Check `ulimit -c` and "
                "the free disk space, then dump or copy it again",
                (unsigned long long)size, (unsigned long long)needed);
}

static int compare_dumped(const void *left, const void *right)
{
    const struct dumped *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static bool read_segments(struct core *core, Elf *elf, const GElf_Ehdr *header, uint64_t size,
                          struct notes *notes, struct error *error)
{
    /* With more segments than e_phnum can count, libelf finds the number in a section header. */
    size_t count = header->e_phnum;
    uint64_t counted_by = header->e_shoff + header->e_shentsize;
    if (count == PN_XNUM && (counted_by > size || elf_getphdrnum(elf, &count) != 0))
        return fail_cut_off(size, counted_by, error);
    uint64_t needed = header->e_phoff + count * header->e_phentsize, notes_size = 0;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        uint64_t end;
        if (!gelf_getphdr(elf, i, &segment) ||
            __builtin_add_overflow(segment.p_offset, segment.p_filesz, &end))
            break;
        if (segment.p_filesz == 0)
            continue;
        needed = end > needed ? end : needed;
        if (segment.p_type == PT_LOAD && segment.p_vaddr + segment.p_filesz > segment.p_vaddr)
            *vector_append(&core->dumped) =
                (struct dumped){segment.p_vaddr, segment.p_filesz, segment.p_offset};
        else if (segment.p_type == PT_NOTE && end <= size &&
                 (notes_size += segment.p_filesz) <= NOTES_LIMIT)
            take_notes(core,
                       elf_getdata_rawchunk(elf, segment.p_offset, segment.p_filesz, ELF_T_NHDR),
                       notes);
    }
    if (needed > size)
        return fail_cut_off(size, needed, error);
    if (core->dumped.count == 0 || core->process.threads.count == 0)
        return fail(error, "the core is damaged: it has no memory or no threads. Dump it again");
    qsort(core->dumped.items, core->dumped.count, sizeof *core->dumped.items, compare_dumped);
    return true;
}

static char *program_path(struct process *process, const struct notes *notes)
{
    for (size_t i = 0; i < notes->mappings.count; i++)
        if (notes->mappings.items[i].start <= notes->entry &&
            notes->entry < notes->mappings.items[i].end)
            return path_without_deleted(notes->mappings.items[i].path);
    char path[PATH_MAX];
    if (process_read_string(process, notes->program_name, path, sizeof path))
        return xstrdup(path);
    return xasprintf("%.*s", (int)strcspn(notes->arguments, " "), notes->arguments);
}

/* The thread that took the signal is dumped first; put the main one there, as when live. */
static void put_main_thread_first(struct process *process)
{
    struct thread *threads = process->threads.items;
    if (process->facts.pid <= 0)
        process->facts.pid = threads[0].id;
    for (size_t i = 1; i < process->threads.count; i++) {
        struct thread thread = threads[i];
        if (thread.id == process->facts.pid) {
            memmove(threads + 1, threads, i * sizeof *threads);
            threads[0] = thread;
            return;
        }
    }
}

static bool fail_not_a_core(const struct core *core, uint64_t size, struct error *error)
{
    char magic[SELFMAG] = "";
    ssize_t got = pread(core->fd, magic, sizeof magic, 0);
    if (got >= 0 && size < sizeof(Elf64_Ehdr) && !memcmp(magic, ELFMAG, got))
        return fail_cut_off(size, sizeof(Elf64_Ehdr), error);
    static const char *const compressors[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zX",
                                              "\x04\x22\x4d\x18", "BZh"};
    for (size_t i = 0; i < COUNT_OF(compressors); i++)
        if (!memcmp(magic, compressors[i], strlen(compressors[i])))
            return fail(error,
                        "it is compressed. Unpack it first, or get it with `coredumpctl dump`");
    return fail(error, "it is not a core file. Make one with `gcore PID`");
}

static bool load(struct core *core, Elf *elf, const struct core_paths *paths, struct error *error)
{
    struct process *process = &core->process;
    struct stat status;
    GElf_Ehdr header;
    if (fstat(core->fd, &status) != 0)
        return fail(error, "%s", strerror(errno));
    if (!gelf_getehdr(elf, &header) || header.e_type != ET_CORE)
        return fail_not_a_core(core, status.st_size, error);
    process->machine = header.e_machine;
    process->facts.pointer_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    process->facts.big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;

    struct notes notes = {.sources = {.root = paths->sysroot, .executable = paths->executable}};
    bool loaded = read_segments(core, elf, &header, status.st_size, &notes, error);
    /* Otherwise variables would be read from the files, and show their initial values. */
    if (loaded && core->random_bytes && !process_read(process, core->random_bytes, &(char){0}, 1))
        loaded = fail(error, "the core lacks the process's own memory. Set bit 0 of "
                             "/proc/PID/coredump_filter, and dump it again");
    if (loaded) {
        put_main_thread_first(process);
        process->facts.program = program_path(process, &notes);
        loaded = modules_load(process, notes.mappings.items, notes.mappings.count, &notes.sources,
                              error);
    }
    free(notes.mappings.items);
    return loaded;
}

static bool check_paths(const struct core_paths *paths, struct error *error)
{
    if (paths->executable && access(paths->executable, R_OK) != 0)
        return fail(error, "--exe %s: %s", paths->executable, strerror(errno));
    if (paths->sysroot && access(paths->sysroot, X_OK) != 0)
        return fail(error, "--sysroot %s: %s", paths->sysroot, strerror(errno));
    return true;
}

struct process *process_open_core(struct file_cache *cache, const struct core_paths *paths,
                                  struct error *error)
{
    if (!check_paths(paths, error))
        return NULL;
    int fd = open_regular_file(paths->core);
    if (fd < 0) {
        fail(error, "%s",
             errno == ESPIPE ? "it is not a regular file. Save the core to one first"
                             : strerror(errno));
        return NULL;
    }
    struct core *core = xcalloc(1, sizeof *core);
    core->process = (struct process){&core_operations, cache, .facts.is_core = true};
    core->fd = fd;
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool loaded = load(core, elf, paths, error);
    elf_end(elf);
    if (loaded)
        return &core->process;
    process_close(&core->process);
    return NULL;
}
