/* ranks: 1
 * Opens the plugin that its first argument names, in the way that the second does, and calls it.
 * With -DLIBRARY this is that plugin. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef LIBRARY

void synchronise(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

#else

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (!strcmp(argv[2], "namespace")) { /* it gets an MPI of its own, which is not initialized */
        if (!dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW))
            return puts(dlerror());
    } else {
        void *plugin = dlopen(argv[1], RTLD_LAZY | (strcmp(argv[2], "deep") ? 0 : RTLD_DEEPBIND));
        ((void (*)(void))dlsym(plugin, "synchronise"))();
    }
    puts("ready");
    fflush(stdout);
    for (;;)
        pause();
}

#endif
