/* ranks: 2
 * Correct only while small standard sends are buffered. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, in;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(&rank, 1, MPI_INT, 1, 99, MPI_COMM_WORLD);
    else
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 99, &in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    MPI_Recv(&in, 1, MPI_INT, 1 - rank, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
