/* ranks: 3
 * verdict: deadlock
 * finding: receive-cycle
 * behind: none
 * rank 0: blocked in MPI_Recv on MPI_COMM_WORLD, source 2, tag 1
 * rank 1: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 1
 * rank 2: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 1
 * cause: Every rank of a ring receives before it sends. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Recv(&value, 1, MPI_INT, (rank + 2) % 3, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&value, 1, MPI_INT, (rank + 1) % 3, 1, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
