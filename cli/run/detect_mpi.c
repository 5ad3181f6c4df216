#include "cli/run/detect_mpi.h"

#include "debugger_shim/elf/elf_file.h"
#include "support/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct detected_mpi NOTHING_DETECTED = {RECORDER_UNDECIDED, RECORDER_UNDECIDED, false};

static void keep_first(enum recorder *kept, enum recorder found)
{
    if (*kept == RECORDER_UNDECIDED)
        *kept = found;
}

/* The real path of the executable that a shell would find, or NULL. The caller frees it. */
static char *find_executable(const char *word)
{
    if (strchr(word, '/'))
        return realpath(word, NULL);
    const char *path = getenv("PATH");
    char *directories = xasprintf("%s:.", path ? path : "/usr/bin"), *found = NULL;
    for (char *rest = directories, *directory; !found && (directory = strsep(&rest, ":"));) {
        char *candidate = xasprintf("%s/%s", *directory ? directory : ".", word);
        found = access(candidate, X_OK) == 0 ? realpath(candidate, NULL) : NULL;
        free(candidate);
    }
    free(directories);
    return found;
}

static void examine_executable(struct detected_mpi *detected, const char *word)
{
    char *path = find_executable(word);
    if (!path)
        return;
    keep_first(&detected->launcher, profile_recorder_for_launcher(path));
    struct file_cache *cache = file_cache_create();
    struct elf_file *file = elf_file_open(cache, "", path, NULL);
    uint64_t offset;
    for (int index = 0; file && elf_file_next_dynamic(file, DT_NEEDED, &index, &offset);) {
        const char *library = elf_file_dynamic_string(file, offset);
        if (library) {
            keep_first(&detected->program, profile_recorder_for_library(library));
            keep_first(&detected->launcher, profile_recorder_for_launcher_library(library));
            detected->address_sanitizer |= fnmatch("lib*asan*.so*", library, 0) == 0;
        }
    }
    file_cache_destroy(cache);
    free(path);
}

struct detected_mpi detect_mpi_in_word(const char *word)
{
    struct detected_mpi detected = NOTHING_DETECTED;
    examine_executable(&detected, word);
    return detected;
}

struct detected_mpi detect_mpi_in_command(char *const *words)
{
    struct detected_mpi detected = NOTHING_DETECTED;
    for (char *const *word = words; *word; word++) {
        struct detected_mpi found = detect_mpi_in_word(*word);
        keep_first(&detected.launcher, found.launcher);
        keep_first(&detected.program, found.program);
        if (found.program != RECORDER_UNDECIDED && found.program != detected.program)
            detected.program = RECORDER_ANY;
        detected.address_sanitizer |= found.address_sanitizer;
    }
    return detected;
}
