/* ranks: 3
 * verdict: deadlock
 * finding: wrong-peer
 * behind: 1
 * rank 0: blocked in MPI_Send on MPI_COMM_WORLD, dest 2, tag 5
 * rank 1: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 5; not part of the cycle
 * rank 2: blocked in MPI_Finalize
 * cause: The message that rank 1 waits for is sent to rank 2. */
#include <mpi.h>

enum { N = 1 << 20 };
static int cells[N];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(cells, N, MPI_INT, 2, 5, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(cells, N, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
