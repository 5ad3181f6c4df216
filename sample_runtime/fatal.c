#include "sample_runtime/fatal.h"

#include "sample_runtime/launch.h"
#include "sample_runtime/transport.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fatal(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *rank = getenv(RANK_VARIABLE);
    fprintf(stderr, "mpiq sample runtime, rank %s: %s\n", rank ? rank : "0", message);
    transport_abort(EXIT_FAILURE);
}

void *allocated(void *memory)
{
    if (!memory)
        fatal("out of memory");
    return memory;
}

void *allocate(size_t bytes)
{
    return allocated(calloc(1, bytes ? bytes : 1));
}

void *duplicate(const void *data, size_t bytes)
{
    void *copy = allocate(bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}
