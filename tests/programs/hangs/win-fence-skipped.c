/* ranks: 2
 * verdict: deadlock
 * verdict on ch4 recorded: probable; a fence need not wait for all, and nothing counts its messages
 * finding: collective-skipped
 * behind: none
 * rank 0: blocked in MPI_Win_fence on a window
 * rank 1: blocked in MPI_Barrier on MPI_COMM_WORLD
 * cause: The rank that puts nothing leaves out the fence that ends the epoch. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, *cell;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) {
        MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
        MPI_Win_fence(0, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
