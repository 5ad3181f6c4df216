#include "cli/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int complain(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("mpiq: ", stderr);
    for (const unsigned char *at = (unsigned char *)message; *at; at++) {
        if (*at == '\n')
            fputs("\n      ", stderr);
        else
            fprintf(stderr, *at < ' ' || *at == 0x7f ? "\\x%02x" : "%c", *at);
    }
    fputc('\n', stderr);
    return STATUS_FAILED;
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
