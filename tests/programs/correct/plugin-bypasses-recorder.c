/* ranks: 2
 * trap on: mpich recorded
 * lacking on: sample, openmpi; there the plugin would miss the program's copy of MPI_COMM_WORLD
 * library: libplugin.so
 * probable: allowed; the transfer stands still
 * rank 0: blocked in MPI_Recv
 * rank 1: blocked in MPI_Recv; unpacking the message
 * cause: None. Rank 0 has sent from a plugin that was opened with RTLD_DEEPBIND, whose calls the recorder does not see. */
#define _GNU_SOURCE
#include "hold.h"

#include <dlfcn.h>

enum { COUNT = 100 };

#ifdef LIBRARY
int publish(void)
{
    static int data[COUNT];
    return MPI_Send(data, COUNT, MPI_INT, 1, QUESTION, MPI_COMM_WORLD) == MPI_SUCCESS;
}
#else
int main(void)
{
    if (start(MPI_THREAD_FUNNELED) == 0) {
        void *plugin = dlopen(getenv("LIBRARY"), RTLD_NOW | RTLD_DEEPBIND);
        ((int (*)(void))dlsym(plugin, "publish"))();
        receive_from(1, ANSWER, MPI_COMM_WORLD);
    } else {
        MPI_Recv(slow_memory(), 1, every_other_int(COUNT), 0, QUESTION, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        send_to(0, ANSWER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
#endif
