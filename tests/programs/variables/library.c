/* The part of solver.c that lives in a shared library. */
#include <stdlib.h>

struct hidden {
    long padding;
    int secret;
};

/* The program uses it too, so the loader moves it into the program. */
int library_calls;
static volatile int twice = 22;

struct hidden *library_open(int rank);

struct hidden *library_open(int rank)
{
    static volatile int opened;
    struct hidden *hidden = malloc(sizeof *hidden);
    if (!hidden)
        abort();
    hidden->secret = 878 + twice + rank;
    opened = opened + 1;
    library_calls += 3;
    return hidden;
}
