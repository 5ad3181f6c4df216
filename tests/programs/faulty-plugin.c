/* Linked against the real plugin, this one behaves like it, except that
 * it prints to standard output and, for the second process that it is shown, does what FAULT says.
 * FAULT_MARK is a file that counts processes across restarts. */
#define _GNU_SOURCE
#include "mqs_interface.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int mqs_setup_image(mqs_image *image, const mqs_image_callbacks *callbacks)
{
    const char *fault = getenv("FAULT");
    int mark = open(getenv("FAULT_MARK"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    bool second = write(mark, "x", 1) == 1 && lseek(mark, 0, SEEK_CUR) == 2;
    close(mark);
    puts("noise from the plugin");
    fflush(stdout);
    if (second && strcmp(fault, "crash") == 0)
        abort();
    if (second && strcmp(fault, "exit") == 0)
        _exit(0);
    while (second && strcmp(fault, "loop") == 0)
        sleep(1);
    int (*real)(mqs_image *, const mqs_image_callbacks *);
    *(void **)&real = dlsym(RTLD_NEXT, "mqs_setup_image");
    return real(image, callbacks);
}
