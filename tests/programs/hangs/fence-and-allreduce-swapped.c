/* ranks: 2
 * tested on: mpich ucx recorded, ob1 shared-memory without-sessions
 * verdict: deadlock
 * finding: call-order
 * behind: none
 * rank 0: blocked in MPI_Win_fence on a window
 * rank 1: blocked in MPI_Allreduce on MPI_COMM_WORLD
 * cause: Rank 0 ends the epoch before the reduction, and rank 1 after it. Neither call is left out. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, total, *cell;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) {
        MPI_Win_fence(0, win);
        MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    } else {
        MPI_Allreduce(cell, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    }
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
