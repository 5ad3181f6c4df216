/* ranks: 3
 * verdict: waiting
 * waiting for: rank 0
 * rank 0: outside MPI, sleeping
 * rank 1: blocked in MPI_Bcast on MPI_COMM_WORLD, root 0
 * rank 2: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 4
 * cause: Rank 2 has not come to the broadcast and waits for rank 1, but rank 1 needs only the root, which comes after ten minutes. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        sleep(600);
    if (rank == 2)
        MPI_Recv(&value, 1, MPI_INT, 1, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 2, 4, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
