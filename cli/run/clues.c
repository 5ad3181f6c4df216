/* Tells which MPI a command uses from the files that it names. */
#include "cli/run/preload.h"

#include "debugger_shim/elf/elf_file.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SCRIPT_BYTES = 64 * 1024 };

struct pattern {
    const char *glob;
    enum recorder recorder;
};

/* Each family's ABI has a number of its own. Debian adds the family's name to other libraries. */
static const struct pattern libraries[] = {{"libmpi*.so.40", RECORDER_OPENMPI},
                                           {"libmpi*.so.12", RECORDER_MPICH},
                                           {"lib*-openmpi*.so*", RECORDER_OPENMPI},
                                           {"lib*-mpich*.so*", RECORDER_MPICH},
                                           {0}};

static const struct pattern launchers[] = {
    {"mpiq-sample-run", RECORDER_NONE}, {"orterun", RECORDER_OPENMPI},
    {"prterun", RECORDER_OPENMPI},      {"mpi*.openmpi", RECORDER_OPENMPI},
    {"mpi*.hydra", RECORDER_MPICH},     {"mpi*.mpich", RECORDER_MPICH},
    {"mpirun_rsh", RECORDER_MPICH},     {0}};

static const struct pattern launcher_libraries[] = {{"libopen-pal.so*", RECORDER_OPENMPI}, {0}};

/* The first clue counts. */
static void note(enum recorder *recorder, const struct pattern *patterns, const char *path)
{
    for (; !*recorder && patterns->glob; patterns++)
        if (fnmatch(patterns->glob, basename(path), 0) == 0)
            *recorder = patterns->recorder;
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

static void examine_executable(struct clues *clues, const char *word)
{
    char *path = find_executable(word);
    if (!path)
        return;
    note(&clues->launcher, launchers, path);
    struct file_cache *cache = file_cache_create();
    struct elf_file *file = elf_file_open(cache, "", path, NULL);
    uint64_t offset;
    for (int index = 0; file && elf_file_next_dynamic(file, DT_NEEDED, &index, &offset);) {
        const char *library = elf_file_dynamic_string(file, offset);
        if (library) {
            note(&clues->program, libraries, library);
            note(&clues->launcher, launcher_libraries, library);
            clues->address_sanitizer |= fnmatch("lib*asan*.so*", library, 0) == 0;
        }
    }
    file_cache_destroy(cache);
    free(path);
}

/* Takes the text apart in place. */
static void examine_shell_text(struct clues *clues, char *text)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        line[strcspn(line, "#")] = '\0';
        for (char *word; (word = strsep(&line, " \t\r\"';&|()={}"));)
            if (*word)
                examine_executable(clues, word);
    }
}

static void examine_script(struct clues *clues, const char *word)
{
    char *path = find_executable(word), *text = xcalloc(SCRIPT_BYTES + 1, 1);
    int file = open_regular_file(path ? path : word);
    if (file >= 0) {
        if (read(file, text, SCRIPT_BYTES) > 0)
            examine_shell_text(clues, text);
        close(file);
    }
    free(text);
    free(path);
}

struct clues clues_in_word(const char *word)
{
    struct clues clues = {0};
    examine_executable(&clues, word);
    return clues;
}

struct clues clues_in_command(char *const *words)
{
    struct clues clues = {0};
    for (char *const *word = words; *word; word++)
        examine_executable(&clues, *word);
    /* The job may be started by a script, or by the argument of `sh -c`. */
    for (char *const *word = words; *word && !clues.program && !clues.launcher; word++) {
        char *text = xstrdup(*word);
        examine_shell_text(&clues, text);
        examine_script(&clues, *word);
        free(text);
    }
    return clues;
}
