/* Finds separate debug files, in the places where GDB looks. */
#include "debugger_shim/elf/elf_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BUILD_ID_LIMIT = 64 };

/* What a candidate must have: the build-id or, if there is none, the checksum. */
struct wanted {
    struct bytes build_id;
    uint32_t checksum;
};

static const char *debug_directory(void)
{
    const char *chosen = getenv("MPIQ_DEBUG_DIR");
    return chosen && *chosen ? chosen : "/usr/lib/debug";
}

static bool is_wanted(const struct elf_file *candidate, struct wanted wanted)
{
    if (wanted.build_id.size)
        return bytes_equal(candidate->build_id, wanted.build_id);
    return crc32_z(0, candidate->contents.data, candidate->contents.size) == wanted.checksum;
}

/* Looks below the file's own root, then on this system. Frees the path. */
static struct elf_file *try_path(struct elf_file *file, char *path, struct wanted wanted)
{
    const char *roots[] = {file->root, ""};
    struct elf_file *found = NULL;
    for (size_t i = *file->root ? 0 : 1; i < COUNT_OF(roots) && !found; i++) {
        struct elf_file *candidate = elf_file_open(file->cache, roots[i], path, NULL);
        if (candidate && candidate != file && is_wanted(candidate, wanted))
            found = candidate;
    }
    free(path);
    return found;
}

static struct elf_file *find_by_build_id(struct elf_file *file, struct wanted wanted)
{
    if (wanted.build_id.size < 2 || wanted.build_id.size > BUILD_ID_LIMIT)
        return NULL;
    char hex[2 * BUILD_ID_LIMIT + 1];
    for (size_t i = 0; i < wanted.build_id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", wanted.build_id.data[i]);
    return try_path(file, xasprintf("%s/.build-id/%.2s/%s.debug", debug_directory(), hex, hex + 2),
                    wanted);
}

static struct elf_file *find_by_name(struct elf_file *file, const char *name, struct wanted wanted)
{
    if (*name == '/')
        return try_path(file, xstrdup(name), wanted);
    const char *path = file->path;
    int directory = basename(path) - path;
    struct elf_file *found = try_path(file, xasprintf("%.*s%s", directory, path, name), wanted);
    if (!found)
        found = try_path(file, xasprintf("%.*s.debug/%s", directory, path, name), wanted);
    if (!found)
        found = try_path(file, xasprintf("%s/%.*s%s", debug_directory(), directory, path, name),
                         wanted);
    return found;
}

/* A link section holds a file's name, then what identifies it. */
static const char *read_link(const struct elf_file *file, const char *section, struct bytes *rest)
{
    Elf_Data *data = elf_getdata(elf_file_section(file, section), NULL);
    const char *name = data ? bytes_string((struct bytes){data->d_buf, data->d_size}, 0) : NULL;
    if (name) {
        size_t length = strlen(name) + 1;
        *rest = (struct bytes){(const unsigned char *)name + length, data->d_size - length};
    }
    return name;
}

struct elf_file *elf_file_debug_file(struct elf_file *file)
{
    if (file->sought_debug_file)
        return file->debug_file;
    file->sought_debug_file = true;

    struct wanted wanted = {.build_id = file->build_id};
    struct bytes rest;
    const char *name = read_link(file, ".gnu_debuglink", &rest);
    file->debug_file = find_by_build_id(file, wanted);
    if (!file->debug_file && name && rest.size >= 4) {
        wanted.checksum = decode_unsigned(rest.data + rest.size - 4, 4,
                                          file->header.e_ident[EI_DATA] == ELFDATA2MSB);
        file->debug_file = find_by_name(file, name, wanted);
    }
    return file->debug_file;
}

struct elf_file *elf_file_supplement(struct elf_file *file)
{
    struct wanted wanted = {0};
    const char *name = read_link(file, ".gnu_debugaltlink", &wanted.build_id);
    if (!name)
        return NULL;
    struct elf_file *found = find_by_build_id(file, wanted);
    return found ? found : find_by_name(file, name, wanted);
}
