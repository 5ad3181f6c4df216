/* Linked against the real plugin, this one behaves like it, except that it prints to standard
 * output and, on rank 1, does what the variable FAULT says. */
#define _GNU_SOURCE
#include "mqs_interface.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int mqs_setup_process(mqs_process *process, const mqs_process_callbacks *callbacks)
{
    const char *fault = callbacks->mqs_get_global_rank_fp(process) == 1 ? getenv("FAULT") : "";
    puts("noise from the plugin");
    fflush(stdout);
    if (strcmp(fault, "crash") == 0)
        abort();
    if (strcmp(fault, "exit") == 0)
        _exit(0);
    while (strcmp(fault, "loop") == 0)
        sleep(1);
    int (*real)(mqs_process *, const mqs_process_callbacks *);
    *(void **)&real = dlsym(RTLD_NEXT, "mqs_setup_process");
    return real(process, callbacks);
}
