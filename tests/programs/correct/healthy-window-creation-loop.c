/* ranks: 2
 * trap on: ob1 stock
 * lacking on: sample, ob1 tcp; Debian's Open MPI makes no window over TCP
 * probable: never
 * rank 0: running
 * rank 1: running
 * cause: None. The ranks make and free windows, which on a busy host is slow, and looks the same in every sample. */
#include "hold.h"

enum { ARRAYS = 50 };

int main(void)
{
    static double arrays[ARRAYS][64];
    static MPI_Win windows[ARRAYS];
    if (start(MPI_THREAD_SINGLE) == 0)
        say("holding");
    for (int done = 0; !done;) {
        for (int i = 0; i < ARRAYS; i++)
            MPI_Win_create(arrays[i], sizeof arrays[i], sizeof(double), MPI_INFO_NULL,
                           MPI_COMM_WORLD, &windows[i]);
        for (int i = 0; i < ARRAYS; i++)
            MPI_Win_free(&windows[i]);
        done = exists("go");
        MPI_Bcast(&done, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
