/* A job that hangs, to try mpiq on: rank 1 sends its halo with another tag than rank 0 expects. */
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 1 << 18, HALO_TAG = 7, RESULT_TAG = 9 };
static double halo[CELLS];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    puts("started");
    fflush(stdout);

    if (rank == 0)
        MPI_Recv(halo, CELLS, MPI_DOUBLE, 1, HALO_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (rank == 1)
        MPI_Send(halo, CELLS, MPI_DOUBLE, 0, RESULT_TAG, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Finalize();
    return 0;
}
