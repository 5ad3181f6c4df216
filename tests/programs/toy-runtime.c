/* The runtime that examples/reader.c reads, as rank 1 of 2 with two receives posted. */
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

struct toy_receive {
    struct toy_receive *next;
    int source, tag;
    size_t bytes;
};

static struct toy_receive second = {NULL, -7, 6, 16}, first = {&second, 0, 5, 8};

struct toy_state {
    int rank, size;
    struct toy_receive *posted;
} toy_state = {1, 2, &first};

char MPIR_dll_name[] = "libmpiq_dll.so";

int main(void)
{
    puts("ready");
    fflush(stdout);
    return pause();
}
