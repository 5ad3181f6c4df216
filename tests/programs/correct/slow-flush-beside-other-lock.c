/* ranks: 2
 * trap on: mpich recorded
 * lacking on: sample, openmpi
 * probable: allowed; the transfer stands still
 * rank 0: blocked in MPI_Win_flush_all; with a shared lock on rank 1
 * rank 1: blocked in MPI_Barrier; with a shared lock on rank 0, and applying rank 0's accumulate
 * cause: None. Shared locks on different targets exclude nobody, and the flush is merely slow. */
#include "hold.h"

enum { COUNT = 100 };

int main(void)
{
    static int data[COUNT];
    MPI_Win window;
    int rank = start(MPI_THREAD_FUNNELED);
    MPI_Win_create(rank == 1 ? slow_memory() : data, rank == 1 ? SLOW_BYTES : 0, sizeof(int),
                   MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        await_file("ready", NO_TIMEOUT);
        MPI_Accumulate(data, COUNT, MPI_INT, 1, 0, 1, every_other_int(COUNT), MPI_SUM, window);
        MPI_Win_flush_all(window);
    } else {
        create_file("ready");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_unlock(1 - rank, window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
