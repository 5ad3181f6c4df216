#include "cli/command.h"

#include "support/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int complain(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *margin = "mpiq: ";
    for (char *rest = message, *line; (line = strsep(&rest, "\n")); margin = "      ") {
        char *printable = text_printable(line);
        fprintf(stderr, "%s%s\n", margin, printable);
        free(printable);
    }
    return STATUS_FAILED;
}

/* ASCII only, since a terminal obeys control characters that JSON lets through. */
void print_json(json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(document);
    if (!text)
        exit(complain("out of memory"));
    puts(text);
    free(text);
}

bool wants_colour(void)
{
    const char *off = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(off && *off) && !(terminal && !strcmp(terminal, "dumb"));
}

char *installed_path(const char *relative)
{
    char *prefix = realpath("/proc/self/exe", NULL);
    if (!prefix)
        exit(complain("cannot find its own files, as /proc/self/exe cannot be read: %s",
                      strerror(errno)));
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = '\0';
    char *path = xasprintf("%s/%s", prefix, relative);
    free(prefix);
    return path;
}
