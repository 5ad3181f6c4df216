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

static void warn(const char *message)
{
    complain("%s", message);
}

struct collect_request request_for_parts(unsigned parts)
{
    return (struct collect_request){
        .parts = parts, .find_own_plugin = own_plugin_path, .warn = warn};
}

int status_of_totals(const struct collect_totals *totals)
{
    return totals->unread || totals->absent ? STATUS_PARTIAL : STATUS_DONE;
}

struct json_writer *begin_json_document(const char *type)
{
    struct json_writer *writer = json_writer_create(stdout);
    json_begin_object(writer, NULL);
    json_write_text(writer, "type", type);
    json_write_integer(writer, "format", 1);
    return writer;
}

void end_json_document(struct json_writer *writer)
{
    json_end_object(writer);
    json_writer_destroy(writer);
    putchar('\n');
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

char *own_plugin_path(void)
{
    return installed_path("lib/mpiq/libmpiq_dll.so");
}
