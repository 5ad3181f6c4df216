/* Rebuilds an ELF file from a process's memory: the vDSO, or a library that is no longer on disk,
 * whose contents only root could get from /proc/PID/map_files. */
#include "debugger_shim/process/elf_image.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { IMAGE_LIMIT = 256 << 20, SEGMENT_LIMIT = 64 };

struct image_headers {
    ElfW(Ehdr) file;
    ElfW(Phdr) segments[SEGMENT_LIMIT];
    uint64_t bias;
    size_t size;
};

static bool read_image_headers(struct process *process, uint64_t start,
                               struct image_headers *headers)
{
    /* Only files of the host's own word size and byte order have these sizes. */
    ElfW(Ehdr) *file = &headers->file;
    if (!process_read(process, start, file, sizeof *file) ||
        memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_ehsize != sizeof *file ||
        file->e_phentsize != sizeof(ElfW(Phdr)) || file->e_phnum > SEGMENT_LIMIT ||
        !process_read(process, start + file->e_phoff, headers->segments,
                      file->e_phnum * sizeof(ElfW(Phdr))))
        return false;
    for (int i = 0; i < file->e_phnum; i++) {
        const ElfW(Phdr) *segment = &headers->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > IMAGE_LIMIT || segment->p_filesz > IMAGE_LIMIT)
            return false;
        if (headers->size == 0)
            headers->bias = start - (segment->p_vaddr - segment->p_offset);
        if (headers->size < segment->p_offset + segment->p_filesz)
            headers->size = segment->p_offset + segment->p_filesz;
    }
    return headers->size >= sizeof *file;
}

/* glibc's loader adds the bias to the addresses in a writable dynamic section. */
static void undo_relocation(unsigned char *image, const struct image_headers *headers,
                            const ElfW(Phdr) * dynamic)
{
    ElfW(Dyn) entry;
    for (uint64_t at = dynamic->p_offset; at < headers->size - sizeof entry; at += sizeof entry) {
        memcpy(&entry, image + at, sizeof entry);
        if (entry.d_tag == DT_NULL)
            break;
        bool is_address = entry.d_tag == DT_SYMTAB || entry.d_tag == DT_STRTAB ||
                          entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH ||
                          entry.d_tag == DT_JMPREL || entry.d_tag == DT_RELA;
        if (is_address && entry.d_un.d_ptr >= headers->bias)
            entry.d_un.d_ptr -= headers->bias;
        memcpy(image + at, &entry, sizeof entry);
    }
}

static bool read_image(struct process *process, const struct image_headers *headers,
                       unsigned char *image)
{
    const ElfW(Phdr) * segment, *end = headers->segments + headers->file.e_phnum;
    for (segment = headers->segments; segment < end; segment++)
        if (segment->p_type == PT_LOAD &&
            !process_read(process, headers->bias + segment->p_vaddr, image + segment->p_offset,
                          segment->p_filesz))
            return false;
    for (segment = headers->segments; segment < end; segment++)
        if (segment->p_type == PT_DYNAMIC)
            undo_relocation(image, headers, segment);

    /* Section headers are not loaded. */
    ElfW(Ehdr) file = headers->file;
    file.e_shoff = file.e_shnum = file.e_shstrndx = 0;
    memcpy(image, &file, sizeof file);
    return true;
}

struct elf_file *elf_file_from_memory(struct file_cache *cache, struct process *process,
                                      uint64_t start, const char *path,
                                      struct file_identity identity)
{
    struct elf_file *file = elf_file_find(cache, identity, (struct bytes){0});
    struct image_headers headers = {0};
    if (file || !read_image_headers(process, start, &headers))
        return file;
    unsigned char *image = xcalloc(headers.size, 1);
    if (read_image(process, &headers, image)) {
        file = elf_file_find(cache, identity, (struct bytes){image, headers.size});
        if (!file)
            return elf_file_adopt(cache, identity, path, image, headers.size);
    }
    free(image);
    return file;
}
