/* MPICH's extensions that would make the records untrue if they went unnoticed. */
#include "recorder/records.h"

#ifndef OPEN_MPI

static int forward_extension(const char *name, word first, word second, word third)
{
    int (*real)(word, word, word) = library_function(name);
    if (real)
        return real(first, second, third);
    warn("%s was called, but no MPI library in this process has it.", name);
    return MPI_ERR_OTHER;
}

/* The assembler names keep these apart from mpi.h's prototypes. */
#define EXTENSION(name)                                                                            \
    __attribute__((visibility("default"))) int wrap_##name(word, word, word) __asm__(#name);       \
    int wrap_##name(word first, word second, word third)

/* The program's function then runs inside every wait, where it may send. */
EXTENSION(MPIX_Async_start)
{
    give_up_proofs();
    return forward_extension("MPIX_Async_start", first, second, third);
}

/* Several threads then call MPI at once, whatever the thread level. */
EXTENSION(MPIX_Threadcomm_init)
{
    expect_threads();
    return forward_extension("MPIX_Threadcomm_init", first, second, third);
}

#endif
