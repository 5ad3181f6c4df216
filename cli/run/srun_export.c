#include "cli/run/srun_export.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The list has items such as "ALL", "NAME" and "NAME=VALUE" between commas. */
static bool has_item(const char *list, const char *name, size_t length)
{
    for (const char *item = list; *item; item += strcspn(item, ","), item += *item == ',') {
        if (strcspn(item, ",=") == length && !strncasecmp(item, name, length))
            return true;
    }
    return false;
}

/* The list with the first `count` of the launch's variables, or NULL if it needs no change. */
static char *extended(const char *list, const struct launch *launch, size_t count)
{
    if (!list || !*list || !count || has_item(list, "ALL", strlen("ALL")))
        return NULL;
    char *result = xstrdup(!strcasecmp(list, "NONE") || !strcasecmp(list, "NIL") ? "" : list);
    for (size_t i = 0; i < count; i++) {
        const char *name = launch->variables.items[i];
        size_t length = strcspn(name, "=");
        if (has_item(result, name, length))
            continue;
        char *longer = xasprintf("%s%s%.*s", result, *result ? "," : "", (int)length, name);
        free(result);
        result = longer;
    }
    return result;
}

/* srun's options end at its program, which is the first word that names an executable file. */
static bool is_program(const char *word)
{
    struct stat status;
    return *word != '-' && stat(word, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_mode & S_IXUSR;
}

static void extend_options(struct launch *launch, size_t count)
{
    static const char option[] = "--export";
    char **words = launch->words.items;
    bool has_srun = false, is_open = false;
    for (size_t i = 0; i < launch->words.count; i++) {
        has_srun |= !strcmp(basename(words[i]), "srun");
        is_open &= !is_program(words[i]);
        is_open |= !strcmp(basename(words[i]), "srun") || (has_srun && !strcmp(words[i], ":"));
        if (!is_open || strncmp(words[i], option, strlen(option)) != 0)
            continue;
        size_t start = sizeof option;
        if (!words[i][strlen(option)] && i + 1 < launch->words.count) {
            i++;
            start = 0;
        } else if (words[i][strlen(option)] != '=') {
            continue;
        }
        is_open = false;
        char *list = extended(words[i] + start, launch, count);
        if (!list)
            continue;
        char *word = xasprintf("%.*s%s", (int)start, words[i], list);
        free(words[i]);
        free(list);
        words[i] = word;
    }
}

void launch_export_through_srun(struct launch *launch)
{
    static const char *const names[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    size_t count = launch->variables.count;
    extend_options(launch, count);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *list = extended(getenv(names[i]), launch, count);
        if (list)
            *vector_append(&launch->variables) = xasprintf("%s=%s", names[i], list);
        free(list);
    }
}
