/* ranks: 3
 * verdict: deadlock
 * finding: collective-skipped
 * behind: 2
 * rank 0: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 8
 * rank 1: blocked in MPI_Comm_split on MPI_COMM_WORLD
 * rank 2: blocked in MPI_Comm_split on MPI_COMM_WORLD
 * cause: The rank that is to be left out skips MPI_Comm_split instead of passing MPI_UNDEFINED. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Comm workers;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank > 0)
        MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &workers);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 8, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
