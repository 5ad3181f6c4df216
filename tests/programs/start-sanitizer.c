/* Preloaded into GDB, with -z initfirst. Otherwise ASan starts at the first malloc, which one of
 * GDB's libraries makes while it holds the locale's lock, and GDB hangs. */
#include <stdlib.h>

__attribute__((constructor)) static void start_sanitizer(void)
{
    void *volatile block = malloc(1);
    free(block);
}
