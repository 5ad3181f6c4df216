/* An executable, a library or a debug file, opened once for all the processes that map it.
 * Addresses here are the file's own, before the loader's bias. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_ELF_FILE_H
#define MPIQ_DEBUGGER_SHIM_ELF_ELF_FILE_H

#include "debugger_shim/elf/file_cache.h"
#include "support/memory.h"

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct bytes {
    const unsigned char *data;
    size_t size;
};

struct file_identity {
    uint64_t device;
    uint64_t inode;
};

struct elf_file {
    struct file_cache *cache;
    struct file_identity identity;
    char *root; /* the directory that stands for "/" where the file was found, or "" */
    char *path; /* below the root */
    int fd;     /* -1 for a file that was rebuilt from a process's memory */
    Elf *elf;
    struct bytes contents;
    GElf_Ehdr header;
    VECTOR_OF(GElf_Phdr) segments;
    struct bytes build_id;
    uint64_t build_id_address;

    /* Each is made on first use, by the source file of that name. */
    bool sought_debug_file;
    struct elf_file *debug_file;
    struct symbols *symbols;
    struct dwarf *dwarf;
    struct types *types;
    struct places *places;
    struct unwind_table *unwind_table;
    struct control_flow *control_flow;
};

struct file_cache {
    VECTOR_OF(struct elf_file *) files;
};

/* Opens a regular file and nothing else, since a core may name a device. -1 and errno if not. */
int open_regular_file(const char *path);

/* Opens `source`, which is `path` below `root` unless given. NULL unless it is an ELF file. */
struct elf_file *elf_file_open(struct file_cache *cache, const char *root, const char *path,
                               const char *source);

/* For files that are rebuilt from memory: a cached file, and a new one that takes over a malloc'ed
 * image. */
struct elf_file *elf_file_find(struct file_cache *cache, struct file_identity identity,
                               struct bytes contents);
struct elf_file *elf_file_adopt(struct file_cache *cache, struct file_identity identity,
                                const char *path, void *image, size_t size);

/* For the cache, once it has destroyed what was made on first use. */
void elf_file_destroy(struct elf_file *file);

/* The first segment of a type, or NULL. */
const GElf_Phdr *elf_file_segment(const struct elf_file *file, unsigned type);
/* The loaded segment that holds an address, or NULL. */
const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t address);
/* The bytes from an address to the end of what its segment takes from the file; may be none. */
struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address);
/* The same in the host's byte order, as `size` bytes of an ELF type; NULL if there are fewer. */
Elf_Data *elf_file_data_at(const struct elf_file *file, uint64_t address, uint64_t size,
                           Elf_Type type);
/* NULL if there is none, or it has no contents. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

/* Finds the next dynamic entry with a tag, from *index on, and leaves *index just past it. */
bool elf_file_next_dynamic(const struct elf_file *file, int64_t tag, int *index, uint64_t *value);
/* The value of the first such entry, or 0. */
uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag);
/* NULL unless the dynamic string table has a terminated string there. */
const char *elf_file_dynamic_string(const struct elf_file *file, uint64_t offset);

/* The separate debug file, by build-id or .gnu_debuglink; NULL if there is none. */
struct elf_file *elf_file_debug_file(struct elf_file *file);
/* The file into which dwz moved what a debug file shares with others, or NULL. */
struct elf_file *elf_file_supplement(struct elf_file *file);

bool bytes_equal(struct bytes a, struct bytes b);
/* The terminated string at an offset, or NULL. */
const char *bytes_string(struct bytes bytes, uint64_t offset);
uint64_t decode_unsigned(const void *bytes, size_t size, bool big_endian);

#endif
