/* Built twice: as a library that subject.c links, and with -DLATE as one that it opens later. */
#ifdef LATE
int defined_twice = 2;
int only_late = 3;
#else
#include <unistd.h>

#ifndef EDITION
#define EDITION "first"
#endif

struct opaque_record {
    char flag;
    long value;
} opaque_instance;

int copied_variable = 1;
int defined_twice = 1;
const char library_text[] = EDITION;

void library_wait(void)
{
    for (;;)
        pause();
}
#endif
