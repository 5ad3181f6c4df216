/* ranks: 2
 * tested on: mpich ucx recorded, ob1 shared-memory without-sessions
 * verdict: deadlock
 * finding: fence-mismatch
 * behind: none
 * rank 0: blocked in MPI_Win_free, after 3 fences
 * rank 1: blocked in MPI_Finalize, after 2 fences and MPI_Win_free
 * cause: Rank 0 makes one fence more, which rank 1's MPI_Win_free met. Nobody is left for rank 0's MPI_Win_free. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank;
    double *cells = calloc(8, sizeof *cells);
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(cells, 8 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int sweep = rank; sweep < 3; sweep++)
        MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
