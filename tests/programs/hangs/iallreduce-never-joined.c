/* ranks: 3
 * verdict: deadlock
 * finding: call-order
 * behind: none or 1; that depends on the algorithm
 * rank 0: blocked in MPI_Wait on MPI_COMM_WORLD; for an MPI_Iallreduce
 * rank 1: blocked in MPI_Wait on MPI_COMM_WORLD; for an MPI_Iallreduce
 * rank 2: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 3
 * cause: Rank 2 waits for a message that rank 0 sends only after a reduction that needs rank 2. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 2)
        MPI_Recv(&value, 1, MPI_INT, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Iallreduce(&rank, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 2, 3, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
