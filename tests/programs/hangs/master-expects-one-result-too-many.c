/* ranks: 3
 * lacking on: ch4 tcp; there MPICH 5.0 may itself never finish a receive from any source
 * verdict: deadlock
 * finding: missing-send
 * behind: none
 * rank 0: blocked in MPI_Recv on MPI_COMM_WORLD, source MPI_ANY_SOURCE, tag 1
 * rank 1: blocked in MPI_Barrier on MPI_COMM_WORLD
 * rank 2: blocked in MPI_Barrier on MPI_COMM_WORLD
 * cause: The master counts itself among the workers. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, size, result = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; rank == 0 && i < size; i++)
        MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank > 0)
        MPI_Send(&result, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
