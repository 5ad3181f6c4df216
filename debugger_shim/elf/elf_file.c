#include "debugger_shim/elf/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

const char *bytes_string(struct bytes bytes, uint64_t offset)
{
    if (offset >= bytes.size || !memchr(bytes.data + offset, 0, bytes.size - offset))
        return NULL;
    return (const char *)bytes.data + offset;
}

uint64_t decode_unsigned(const void *bytes, size_t size, bool big_endian)
{
    const unsigned char *byte = bytes;
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | byte[big_endian ? i : size - 1 - i];
    return value;
}

void elf_file_destroy(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    else
        free((void *)file->contents.data);
    free(file->segments.items);
    free(file->root);
    free(file->path);
    free(file);
}

static void find_build_id(struct elf_file *file, Elf_Data *notes, uint64_t address)
{
    GElf_Nhdr note;
    size_t at = 0, name, description;
    while (notes && (at = gelf_getnote(notes, at, &note, &name, &description))) {
        const unsigned char *base = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            !memcmp(base + name, "GNU", 4)) {
            file->build_id = (struct bytes){base + description, note.n_descsz};
            file->build_id_address = address + description;
        }
    }
}

static bool read_headers(struct elf_file *file)
{
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return false;
    GElf_Phdr segment;
    for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++)
        *vector_append(&file->segments) = segment;

    /* A debug file's segments are those of its program, and do not describe its own contents. */
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".note.gnu.build-id");
    if (section && gelf_getshdr(section, &header))
        find_build_id(file, elf_getdata(section, NULL), header.sh_addr);
    for (size_t i = 0; i < file->segments.count && !file->build_id.size; i++) {
        const GElf_Phdr *notes = &file->segments.items[i];
        if (notes->p_type == PT_NOTE)
            find_build_id(file, elf_file_data_at(file, notes->p_vaddr, notes->p_filesz, ELF_T_NHDR),
                          notes->p_vaddr);
    }
    return true;
}

static struct elf_file *add_file(struct elf_file start, const char *root, const char *path)
{
    struct elf_file *file = xcalloc(1, sizeof *file);
    *file = start;
    file->root = xstrdup(root);
    file->path = xstrdup(path);
    if (!read_headers(file)) {
        elf_file_destroy(file);
        return NULL;
    }
    return *vector_append(&file->cache->files) = file;
}

struct elf_file *elf_file_find(struct file_cache *cache, struct file_identity identity,
                               struct bytes contents)
{
    for (size_t i = 0; i < cache->files.count; i++) {
        struct elf_file *file = cache->files.items[i];
        if (file->identity.device == identity.device && file->identity.inode == identity.inode &&
            (identity.inode || bytes_equal(file->contents, contents)))
            return file;
    }
    return NULL;
}

struct elf_file *elf_file_adopt(struct file_cache *cache, struct file_identity identity,
                                const char *path, void *image, size_t size)
{
    return add_file((struct elf_file){.cache = cache,
                                      .identity = identity,
                                      .fd = -1,
                                      .elf = elf_memory(image, size),
                                      .contents = {image, size}},
                    "", path);
}

int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (S_ISREG(status.st_mode))
        return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return -1;
}

static struct elf_file *open_source(struct file_cache *cache, const char *root, const char *path,
                                    const char *source)
{
    struct stat status;
    if (stat(source, &status) != 0 || status.st_size < (off_t)sizeof(Elf32_Ehdr))
        return NULL;
    struct elf_file file = {.cache = cache, .identity = {status.st_dev, status.st_ino}};
    struct elf_file *known = elf_file_find(cache, file.identity, file.contents);
    if (known || (file.fd = open_regular_file(source)) < 0)
        return known;
    file.elf = elf_begin(file.fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(file.elf) == ELF_K_ELF)
        file.contents.data = (unsigned char *)elf_rawfile(file.elf, &file.contents.size);
    return add_file(file, root, path);
}

struct elf_file *elf_file_open(struct file_cache *cache, const char *root, const char *path,
                               const char *source)
{
    char *joined = xasprintf("%s%s%s", root, *root && *path != '/' ? "/" : "", path);
    struct elf_file *file = open_source(cache, root, path, source ? source : joined);
    free(joined);
    return file;
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, unsigned type)
{
    for (size_t i = 0; i < file->segments.count; i++)
        if (file->segments.items[i].p_type == type)
            return &file->segments.items[i];
    return NULL;
}

const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    const GElf_Phdr *segment = elf_file_segment_at(file, address);
    if (!segment || segment->p_offset > file->contents.size ||
        segment->p_filesz > file->contents.size - segment->p_offset ||
        address - segment->p_vaddr >= segment->p_filesz)
        return (struct bytes){0};
    uint64_t skipped = address - segment->p_vaddr;
    return (struct bytes){file->contents.data + segment->p_offset + skipped,
                          segment->p_filesz - skipped};
}

Elf_Data *elf_file_data_at(const struct elf_file *file, uint64_t address, uint64_t size,
                           Elf_Type type)
{
    struct bytes bytes = elf_file_bytes_at(file, address);
    if (size == 0 || size > bytes.size)
        return NULL;
    return elf_getdata_rawchunk(file->elf, bytes.data - file->contents.data, size, type);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(file->elf, names, header.sh_name);
        if (found && !strcmp(found, name))
            return section;
    }
    return NULL;
}

bool elf_file_next_dynamic(const struct elf_file *file, int64_t tag, int *index, uint64_t *value)
{
    const GElf_Phdr *segment = elf_file_segment(file, PT_DYNAMIC);
    struct bytes entries = segment ? elf_file_bytes_at(file, segment->p_vaddr) : (struct bytes){0};
    size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    while ((size_t)*index < entries.size / (2 * word)) {
        const unsigned char *entry = entries.data + (*index)++ * 2 * word;
        int64_t found = decode_unsigned(entry, word, big_endian);
        if (found == DT_NULL)
            break;
        if (found == tag) {
            *value = decode_unsigned(entry + word, word, big_endian);
            return true;
        }
    }
    return false;
}

uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag)
{
    uint64_t value = 0;
    elf_file_next_dynamic(file, tag, &(int){0}, &value);
    return value;
}

const char *elf_file_dynamic_string(const struct elf_file *file, uint64_t offset)
{
    return bytes_string(elf_file_bytes_at(file, elf_file_dynamic(file, DT_STRTAB)), offset);
}
