#include "cli/run/preload.h"

#include "cli/command.h"
#include "cli/run/detect_mpi.h"
#include "cli/run/srun_export.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define ALLOW_ATTACH "libmpiq_allow_attach.so"
#define OPEN_MPI_FORWARDED "OMPI_MCA_mca_base_env_list"

static const char *const recorder_names[] = {[RECORDER_NONE] = "none",
                                             [RECORDER_OPENMPI] = "openmpi",
                                             [RECORDER_MPICH] = "mpich",
                                             [RECORDER_STANDARD] = "standard",
                                             [RECORDER_ANY] = "any"};

enum recorder recorder_named(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(recorder_names); i++)
        if (recorder_names[i] && strcmp(word, recorder_names[i]) == 0)
            return (enum recorder)i;
    return RECORDER_UNDECIDED;
}

/* Adds to the end of a list in the environment, so that the user's own entries come first. */
static void extend(struct launch *launch, const char *name, const char *separator, const char *item)
{
    const char *list = getenv(name);
    *vector_append(&launch->variables) = list && *list
                                             ? xasprintf("%s=%s%s%s", name, list, separator, item)
                                             : xasprintf("%s=%s", name, item);
}

/* The caller frees it. recorder/any/select.c says why "any" comes in two forms. */
static char *recorder_path(enum recorder recorder, enum recorder launcher)
{
    char *file = xasprintf("lib/mpiq/libmpiq_record_%s%s.so", recorder_names[recorder],
                           recorder == RECORDER_ANY && launcher == RECORDER_OPENMPI ? "_mpi3" : "");
    char *path = installed_path(file);
    free(file);
    return path;
}

/* Gives the entry that it has added to LD_PRELOAD, which the caller frees, or NULL. */
static char *preload(struct launch *launch, enum recorder recorder, enum recorder launcher,
                     struct error *error)
{
    char *path = recorder == RECORDER_NONE ? installed_path("lib/mpiq/" ALLOW_ATTACH)
                                           : recorder_path(recorder, launcher);
    char *entry = NULL;
    if (access(path, R_OK) != 0) {
        fail(error,
             "the recorder %s is missing. Build mpiq where that MPI's mpicc is on PATH, or run "
             "without a recorder: --recorder none",
             path);
    } else if (strpbrk(path, ":;")) {
        fail(error, "the loader cannot preload %s, as its path has ':' or ';'. Move mpiq", path);
    } else if (strchr(path, ' ')) { /* which separates LD_PRELOAD's entries */
        entry = xstrdup(strrchr(path, '/') + 1);
        extend(launch, "LD_LIBRARY_PATH", ":", dirname(path));
    } else {
        entry = xstrdup(path);
    }
    if (entry && launch->allows_attach && recorder != RECORDER_NONE) { /* It lies beside it. */
        const char *slash = strrchr(entry, '/');
        char *both =
            xasprintf("%s:%.*s" ALLOW_ATTACH, entry, (int)(slash ? slash + 1 - entry : 0), entry);
        free(entry);
        entry = both;
    }
    if (entry)
        extend(launch, PRELOAD, ":", entry);
    free(path);
    return entry;
}

static bool mentions(char *const *words, const char *text)
{
    while (*words && !strstr(*words, text))
        words++;
    return *words;
}

/* Hydra and srun give every host the whole environment, and Open MPI only what is named. It takes
 * the names from -x options or from a list, but not from both. */
static void forward_through_open_mpi(struct launch *launch, char *const *words)
{
    if (mentions(words, "mca_base_env_list"))
        return;
    char *names = NULL;
    for (size_t i = 0; i < launch->variables.count; i++) {
        const char *variable = launch->variables.items[i];
        char *name = xasprintf("%.*s", (int)strcspn(variable, "="), variable);
        if (getenv(OPEN_MPI_FORWARDED)) {
            char *longer = xasprintf("%s%s%s", names ? names : "", names ? ";" : "", name);
            free(names);
            free(name);
            names = longer;
        } else {
            *vector_append(&launch->words) = xstrdup("-x");
            *vector_append(&launch->words) = name;
        }
    }
    if (names)
        extend(launch, OPEN_MPI_FORWARDED, ";", names);
    free(names);
}

/* A command may set LD_PRELOAD for the ranks itself, which would replace ours: `-x LD_PRELOAD=a`,
 * `env LD_PRELOAD=a`, `--export=ALL,LD_PRELOAD=a` or `-genv LD_PRELOAD a`. */
static char *word_with_recorder(char *const *words, size_t index, const char *entry)
{
    const char *word = words[index], *setting = strstr(word, PRELOAD "=");
    if (entry && setting && (setting == word || strncmp(word, "--export=", 9) == 0)) {
        int end = setting - word + strcspn(setting, ",");
        return xasprintf("%.*s:%s%s", end, word, entry, word + end);
    }
    if (entry && index >= 2 && strcmp(words[index - 1], PRELOAD) == 0 &&
        (strcmp(words[index - 2], "-genv") == 0 || strcmp(words[index - 2], "-env") == 0))
        return xasprintf("%s:%s", word, entry);
    return xstrdup(word);
}

/* Where the command does not name its program, each process must find out for itself. On a
 * processor for which there is no such recorder, the launcher is the best guess. */
static enum recorder pick_recorder(const struct detected_mpi *detected, enum recorder launcher)
{
    if (detected->program != RECORDER_UNDECIDED)
        return detected->program;
    char *path = recorder_path(RECORDER_ANY, launcher);
    bool has_any = access(path, R_OK) == 0;
    free(path);
    if (has_any && detected->launcher != RECORDER_NONE)
        return RECORDER_ANY;
    return launcher == RECORDER_UNDECIDED ? RECORDER_NONE : launcher;
}

bool launch_prepare(struct launch *launch, char *const *words, enum recorder recorder,
                    bool sync_sends, struct error *error)
{
    struct detected_mpi detected = detect_mpi_in_command(words);
    enum recorder launcher = detected.launcher != RECORDER_UNDECIDED
                                 ? detected.launcher
                                 : detect_mpi_in_word("mpiexec").launcher;
    if (recorder == RECORDER_UNDECIDED)
        recorder = pick_recorder(&detected, launcher);
    if (recorder == RECORDER_NONE && sync_sends && detected.launcher != RECORDER_NONE)
        return fail(error, "--sync-sends needs a recorder. Leave out --recorder none");
    bool preloads = recorder != RECORDER_NONE || launch->allows_attach;
    char *entry = preloads ? preload(launch, recorder, launcher, error) : NULL;
    if (!entry && preloads)
        return false;
    if (sync_sends)
        *vector_append(&launch->variables) = xstrdup("MPIQ_SYNC_SENDS=1");
    /* AddressSanitizer otherwise refuses to come second, and a test suite may well use it. */
    if (entry && (detected.address_sanitizer || recorder == RECORDER_ANY))
        extend(launch, "ASAN_OPTIONS", ":", "verify_asan_link_order=0");

    bool forwarded = false;
    for (size_t i = 0; words[i]; i++) {
        *vector_append(&launch->words) = word_with_recorder(words, i, entry);
        struct detected_mpi word = detect_mpi_in_word(words[i]);
        if (!forwarded && word.launcher == RECORDER_OPENMPI && word.program == RECORDER_UNDECIDED) {
            forward_through_open_mpi(launch, words);
            forwarded = true;
        }
    }
    launch_export_through_srun(launch);
    *vector_append(&launch->words) = NULL;
    free(entry);
    return true;
}

void launch_deinit(struct launch *launch)
{
    for (size_t i = 0; i < launch->words.count; i++)
        free(launch->words.items[i]);
    for (size_t i = 0; i < launch->variables.count; i++)
        free(launch->variables.items[i]);
    free(launch->words.items);
    free(launch->variables.items);
}
