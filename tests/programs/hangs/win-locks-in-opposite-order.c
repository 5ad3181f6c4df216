/* ranks: 2
 * verdict: deadlock
 * verdict on ob1 stock: probable; only the recorder follows window calls
 * finding: lock-held
 * finding on ob1 stock: none
 * behind: none
 * rank 0: blocked in MPI_Win_lock on a window, target 1; an MPI that locks lazily may block in MPI_Win_unlock instead
 * rank 1: blocked in MPI_Win_lock on a window, target 0; an MPI that locks lazily may block in MPI_Win_unlock instead
 * cause: Each rank holds the lock of its own memory while it asks for the other's. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, *cell;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, win);
    MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
    MPI_Win_unlock(1 - rank, win);
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
